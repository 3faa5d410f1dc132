//! From addresses in an executable to the loops that they are in.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use addr2line::{Loader, Location};
use hotloop_ir::{LoopId, Program};
use hotloop_source::Position;

use crate::{Builder, Error, Executable, Result, Tree};

/// Clang gives no line to an instruction that several share. One this near before it stands in.
const MAX_BYTES_BACK: u64 = 256;

pub struct Locator<'a> {
    debug_info: Loader,
    builder: &'a Builder,
    /// Outer loops come before the loops in them.
    loops: HashMap<PathBuf, Vec<(Range<Position>, LoopId)>>,
    known: HashMap<u64, Vec<LoopId>>,
}

impl<'a> Locator<'a> {
    pub fn new(program: &Program, tree: &Tree, builder: &'a Builder, executable: &Executable) -> Result<Locator<'a>> {
        let debug_info = Loader::new(&executable.path)
            .map_err(|cause| Error::Io(format!("cannot read the program's debug information: {cause}")))?;
        let mut loops: HashMap<PathBuf, Vec<_>> = HashMap::new();
        for (file, _) in program.files.iter() {
            let text = tree.file(file);
            for id in program.loop_ids().filter(|id| program[*id].span.file == file) {
                let span = tree.moved(program[id].span, false);
                let extent = text.position(span.start)..text.position(span.end);
                loops.entry(text.path.clone()).or_default().push((extent, id));
            }
        }
        Ok(Locator { debug_info, builder, loops, known: HashMap::new() })
    }

    /// The loops around a call stack, outermost first. Under recursion each appears once.
    pub fn loops_around(&mut self, addresses: &[u64]) -> Vec<LoopId> {
        let mut chain = Vec::new();
        for &address in addresses.iter().rev() {
            if !self.known.contains_key(&address) {
                let nearby = (address.saturating_sub(MAX_BYTES_BACK)..=address).rev();
                let loops = nearby.into_iter().find_map(|address| self.loops_at(address));
                self.known.insert(address, loops.unwrap_or_default());
            }
            for id in &self.known[&address] {
                if !chain.contains(id) {
                    chain.push(*id);
                }
            }
        }
        chain
    }

    /// Through inlined calls too. `None` if one of them has no line.
    fn loops_at(&self, address: u64) -> Option<Vec<LoopId>> {
        let mut frames = self.debug_info.find_frames(address).ok()?;
        let mut loops = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            loops.splice(..0, self.loops_of(&frame.location?)?);
        }
        Some(loops)
    }

    fn loops_of(&self, location: &Location) -> Option<Vec<LoopId>> {
        let line = location.line.filter(|&line| line > 0)?;
        let holds = |extent: &Range<Position>| match location.column.filter(|&column| column > 0) {
            Some(column) => extent.contains(&Position { line, column }),
            None => (extent.start.line..=extent.end.line).contains(&line),
        };
        let loops = self.builder.path_in_tree(Path::new(location.file?)).and_then(|path| self.loops.get(&path));
        Some(loops.into_iter().flatten().filter(|(extent, _)| holds(extent)).map(|(_, id)| *id).collect())
    }
}
