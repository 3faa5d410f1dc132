//! Takes snapshots of a program's data as it runs, at the calls of `probe.h` that edits have put into it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hotloop_analysis::whole::Reach;
use hotloop_source::Edit;

use crate::{Bench, Error, Executable, Outcome, Recipe, Result, Runtime, Sandbox, paths};

/// Marks and probes are each numbered below this, as in `probe.c`.
pub const MOST_PROBES: usize = 4096;
/// What memory holds until the program sets it. As a `float` or a `double` it is neither negligible nor overwhelming.
pub const FRESH_BYTE: u8 = 0x3f;

const HEADER_NAME: &str = "hotloop_probe.h";
const RUNTIME: &str = concat!(include_str!("../replay/objects.c"), include_str!("probe.h"), include_str!("probe.c"));

/// One element of a block of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Above zero.
    pub size: u64,
    /// Its bytes are wanted, and not only what it leads to.
    pub has_values: bool,
    pub links: Vec<Link>,
}

/// A member that holds or leads to another block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub offset: u64,
    pub reach: Reach,
    pub layout: usize,
}

/// The elements that one variable, or one link of one element, stands for.
#[derive(Debug)]
pub struct Block {
    /// The position of an earlier block. `None` for a variable, whose position among the variables is then `link`.
    pub parent: Option<usize>,
    pub link: usize,
    pub element: usize,
    pub layout: usize,
    pub count: usize,
    /// Some of it, or of what it leads to, is left out.
    pub is_partial: bool,
    pub bytes: Vec<u8>,
}

#[derive(Debug)]
pub struct Recording {
    pub outcome: Outcome,
    /// Those that ran.
    pub marks: BTreeSet<usize>,
    /// By the probe and its entry, which is counted from 1.
    pub snapshots: BTreeMap<(usize, usize), Vec<Block>>,
}

/// Builds the bench's program with `edits`, and with `flags` after its own.
pub fn build(bench: &Bench, edits: &[Edit], flags: &[&str]) -> Result<Executable> {
    let mut tree = bench.recipe.tree.edited(edits)?;
    tree.add(HEADER_NAME, include_str!("probe.h"));
    let runtime = Runtime { name: "probe.c", text: format!("#define FRESH_BYTE {FRESH_BYTE}\n{RUNTIME}") };
    let recipe = Recipe { tree: &tree, ..bench.recipe.clone() }.flags(flags).flags(["-w", "-include", HEADER_NAME]);
    bench.builder.build(&recipe.pinned().runtime(runtime))
}

pub fn run(sandbox: &Sandbox, executable: &Executable, layouts: &[Layout], limit: Duration) -> Result<Recording> {
    let folder = tempfile::tempdir_in(sandbox.mailbox()).map_err(Error::io("write to", sandbox.mailbox()))?;
    let folder = folder.path();
    let table: Vec<u8> = layouts.iter().flat_map(words).flat_map(u64::to_ne_bytes).collect();
    paths::write(&folder.join("layouts-0-0"), &table)?;
    let outcome = sandbox.run(executable, &[("HOTLOOP_PROBES", folder.as_os_str())], limit)?.survived()?;

    let mut recording = Recording { outcome, marks: BTreeSet::new(), snapshots: BTreeMap::new() };
    for file in folder.read_dir().map_err(Error::io("read", folder))?.flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        let numbers: Vec<usize> = name.split('-').flat_map(str::parse).collect();
        match numbers[..] {
            [mark, _] if name.starts_with("mark") => _ = recording.marks.insert(mark),
            [probe, entry] if name.starts_with("data") => {
                recording.snapshots.insert((probe, entry), blocks(&paths::read(&file.path())?));
            }
            _ => {}
        }
    }
    Ok(recording)
}

fn words(layout: &Layout) -> impl Iterator<Item = u64> {
    let link = |link: &Link| {
        let (reach, count) = match link.reach {
            Reach::Array(count) => (0, count),
            Reach::One => (1, 0),
            Reach::OneOfMany => (2, 0),
            Reach::Object => (3, 0),
            Reach::Vector => (4, 0),
        };
        [link.offset, reach, count, link.layout as u64]
    };
    [layout.size, layout.has_values.into(), layout.links.len() as u64]
        .into_iter()
        .chain(layout.links.iter().flat_map(link))
}

fn blocks(mut rest: &[u8]) -> Vec<Block> {
    let next = || {
        let mut header = [0; 7];
        for word in &mut header {
            *word = usize::from_ne_bytes(rest.split_off(..8)?.try_into().ok()?);
        }
        let [parent, link, element, layout, count, is_partial, size] = header;
        let (parent, bytes) = ((parent != usize::MAX).then_some(parent), rest.split_off(..size)?.to_vec());
        Some(Block { parent, link, element, layout, count, is_partial: is_partial != 0, bytes })
    };
    std::iter::from_fn(next).collect()
}
