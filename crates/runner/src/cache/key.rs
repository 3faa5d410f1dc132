//! What is known of a trial before it runs, as a digest.

use std::hash::{Hash, Hasher};
use std::path::Path;

pub type Digest = blake3::Hash;

/// Variables that differ from one login or job to the next, and that no tool's result depends on. Those that end in `_`
/// stand for all that start so.
const INCIDENTAL: &str = "_ PWD OLDPWD SHLVL TERM TERM_ COLORTERM COLUMNS LINES LS_COLORS DISPLAY WINDOWID XAUTHORITY \
    STY TMUX TMUX_ SSH_ SLURM_ SLURMD_ XDG_SESSION_ DBUS_ GNOME_ KONSOLE_ KITTY_ VSCODE_ WT_ INVOCATION_ID \
    JOURNAL_STREAM SYSTEMD_EXEC_PID GPG_TTY LIBCLANG_NOTHREADS HOTLOOP_CACHE HOTLOOP_CACHE_SIZE HOTLOOP_SHARE_CORES";

#[derive(Clone)]
pub struct Key(blake3::Hasher);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.finalize().as_bytes().first_chunk().copied().map_or(0, u64::from_le_bytes)
    }
}

impl Key {
    pub fn new(kind: &str) -> Key {
        Key(blake3::Hasher::new()).with(kind)
    }

    pub fn with(mut self, part: impl Hash) -> Key {
        part.hash(&mut self);
        self
    }

    pub fn finish(self) -> Digest {
        self.0.finalize()
    }

    /// With hotloop's variables. An incidental one counts only if `program`, an executable's bytes, has its name.
    pub fn with_environment(self, program: &[u8]) -> Key {
        let is_incidental = |name: &[u8]| {
            let stands_for =
                |own: &[u8]| name == own || (own.len() > 1 && own.ends_with(b"_") && name.starts_with(own));
            INCIDENTAL.split_whitespace().map(str::as_bytes).any(stands_for)
        };
        // A run has a PWD of its own, and any executable has an underscore.
        let is_named = |name: &[u8]| {
            !matches!(name, b"_" | b"PWD") && bstr::ByteSlice::contains_str(program, [name, b"\0"].concat())
        };
        let matters = |name: &[u8]| !is_incidental(name) || is_named(name);
        let mut variables = Vec::from_iter(std::env::vars_os().filter(|(name, _)| matters(name.as_encoded_bytes())));
        variables.sort();
        self.with(variables)
    }
}

/// For the key of a build: the quarter of an hour, in which no zone's date changes, if the sources ask for the date.
pub fn date_in<'t>(mut texts: impl Iterator<Item = &'t [u8]>) -> Option<u64> {
    let asks = texts.any(|text| bstr::ByteSlice::contains_str(text, "__DATE__"));
    std::time::UNIX_EPOCH.elapsed().ok().filter(|_| asks).map(|time| time.as_secs() / 900)
}

pub fn digest_of(path: &Path) -> std::io::Result<Digest> {
    Ok(blake3::Hasher::new().update_reader(std::fs::File::open(path)?)?.finalize())
}

/// The file that holds this code: the command, or Python's module.
pub fn own_file() -> Option<std::path::PathBuf> {
    let (address, maps) = (own_file as *const () as usize, std::fs::read("/proc/self/maps").ok()?);
    let holds_it = |line: &str| {
        let (first, end) = line.split(' ').next()?.split_once('-')?;
        let range = usize::from_str_radix(first, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then(|| line.find('/').map(|start| line[start..].into()))?
    };
    let mapped = String::from_utf8_lossy(&maps).lines().find_map(holds_it);
    mapped.filter(|path: &std::path::PathBuf| path.exists()).or_else(|| Some("/proc/self/exe".into()))
}
