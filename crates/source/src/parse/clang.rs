//! Runs Clang on one source.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{Request, error_in, flags, limits};
use crate::{File, Language, ParseError, ffi};

/// Each holds a unit in memory until it is copied, and one thread does all the copying.
const MOST_THREADS: usize = 4;

static LIBRARY_FLAGS: OnceLock<Vec<String>> = OnceLock::new();

/// Loads the libclang that `LIBCLANG_PATH` names now, for a copy that needs `flags` to find its headers. A failure is
/// reported by each parse.
pub fn load_parser(flags: Vec<String>) {
    let _ = (LIBRARY_FLAGS.set(flags), ffi::load());
}

/// How many sources are parsed at once.
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS))
}

impl Request<'_> {
    pub(super) fn run_clang(
        &self,
        source: &Path,
        overlay: &[(PathBuf, Vec<u8>)],
    ) -> Result<(Language, ffi::Unit), ParseError> {
        ffi::load().map_err(ParseError::MissingLibclang)?;
        self.check_text(source, overlay)?;
        let (language, mut arguments) = flags::for_source(source, &self.flags_of(source));
        if std::env::current_dir().ok().as_deref() != Some(self.folder) {
            // Given to the driver, this flag would change the folder of the whole process.
            arguments.extend(["-Xclang".into(), format!("-working-directory={}", self.folder.display())]);
        }
        arguments.extend(LIBRARY_FLAGS.get().into_iter().flatten().cloned());
        arguments.extend(self.is_lenient.then(|| "-ferror-limit=0".into()));
        let refused = || {
            let flags = self.flags_of(source).join(" ");
            let message = format!("Clang could not parse {} with the flags `{flags}`; check them", source.display());
            ParseError::DoesNotCompile(message)
        };
        Ok((language, ffi::Unit::parse(source, &arguments, overlay).ok_or_else(refused)?))
    }

    fn flags_of(&self, source: &Path) -> Vec<String> {
        self.own_flags.get(source).into_iter().flatten().chain(self.flags).cloned().collect()
    }

    /// Refuses what Clang should not be given.
    fn check_text(&self, source: &Path, overlay: &[(PathBuf, Vec<u8>)]) -> Result<(), ParseError> {
        let mut text = Vec::new();
        match overlay.iter().rfind(|(path, _)| path == source) {
            Some((_, unsaved)) => text.extend(unsaved),
            None => {
                std::fs::File::open(self.folder.join(source))
                    .and_then(|file| file.take(limits::MOST_BYTES as u64 + 1).read_to_end(&mut text))
                    .map_err(|error| ParseError::Unreadable { path: source.into(), source: error })?;
            }
        }
        if text.len() > limits::MOST_BYTES {
            return Err(ParseError::TooLarge(source.into()));
        }
        match limits::endless_chain(&text) {
            Some(offset) => Err(error_in(&File::new(source.into(), text.into()), offset, &limits::too_deep())),
            None => Ok(()),
        }
    }
}
