//! Builds the program with a switch over variants in the place of each chosen loop.

use std::collections::BTreeMap;

use hotloop_ir::Program;
use hotloop_runner::replay::{self, Site, blamed_variants};
use hotloop_runner::{Error, Executable};
use hotloop_targets::cpu::Knobs;
use hotloop_transform::support::Support;
use hotloop_transform::watch::copy_name;

use super::choose::HotLoop;
use super::lab::Lab;
use super::search::FIRST_CANDIDATE;
use crate::judge::first_error;

/// A harness's text, before any compiler has seen it.
#[derive(Clone)]
pub struct Draft {
    /// With what each variant needs. Variant 0 stands for the code that describes the results.
    sites: Vec<(hotloop_ir::LoopId, Site, BTreeMap<u32, Support>)>,
}

pub struct Harness {
    /// Or the error that no variant is to blame for.
    pub executable: Result<Executable, Error>,
    /// The sites and variants that were left out, each with its compiler's error.
    pub broken: BTreeMap<(usize, u32), String>,
}

impl Draft {
    /// A loop and those inside it can't be in one harness, so this has either those that have a rival or the others.
    pub fn new(program: &Program, loops: &[HotLoop], are_inner: bool, with_candidates: bool) -> Draft {
        let draft = |(number, hot): (usize, &HotLoop)| {
            let knobs = Knobs {
                schedule: Some("runtime".into()),
                thread_limit: Some(replay::THREADS.into()),
                thread_count: None,
                marker: Some(replay::MARKER.into()),
                forces_threads: Some(replay::FORCES_THREADS.into()),
                iterations: hot.iterations.map(|_| replay::ITERATIONS.into()),
            };
            let mut variants = Vec::new();
            let mut supports = BTreeMap::from([(0, Support { needs: hot.watch.needs.clone(), ..Support::default() })]);
            if let Some(first) = hot.candidates.first().filter(|_| hot.iterations.is_some()) {
                variants.extend(first.render_original(&knobs).map(|text| (1, text)));
            }
            for (variant, candidate) in (FIRST_CANDIDATE..).zip(&hot.candidates).filter(|_| with_candidates) {
                let rewrite = candidate.render(&knobs);
                variants.push((variant, rewrite.text));
                supports.insert(variant, rewrite.support);
            }
            let copies = hot.watch.copied.iter().enumerate().map(|(index, var)| (var.clone(), copy_name(index)));
            let (span, setup, watch) = (program[hot.id].span, program[hot.id].setup, hot.watch.calls.clone());
            (hot.id, Site { number, span, setup, copies: copies.collect(), watch, variants }, supports)
        };
        Draft {
            sites: loops.iter().enumerate().filter(|(_, hot)| hot.rival.is_some() == are_inner).map(draft).collect(),
        }
    }

    /// Leaves out what does not compile, and tries again.
    pub fn build(mut self, program: &Program, lab: &Lab, compiler: usize, flags: &[String]) -> Harness {
        let mut broken = BTreeMap::new();
        loop {
            let edits = self.sites.iter().map(|(_, site, _)| site.edit(&program.files)).collect();
            let supports = self.sites.iter().flat_map(|(id, _, supports)| supports.values().map(|each| (*id, each)));
            let tree = lab.edited(program, edits, &supports.collect::<Vec<_>>());
            let executable = tree.and_then(|(tree, _)| lab.build_harness(&tree, compiler, flags));
            let Err(Error::DoesNotBuild { log: diagnostics, .. }) = &executable else {
                return Harness { executable, broken };
            };
            let mut blamed: Vec<_> = blamed_variants(diagnostics).into_iter().filter(|&key| self.has(key)).collect();
            if blamed.is_empty() {
                blamed = self.most_demanding();
            }
            if blamed.is_empty() {
                return Harness { executable, broken };
            }
            for key in blamed {
                self.remove(key);
                broken.insert(key, first_error(diagnostics));
            }
        }
    }

    fn has(&self, (number, variant): (usize, u32)) -> bool {
        let mut sites = self.sites.iter().filter(|(_, site, _)| site.number == number);
        sites.any(|(_, site, _)| variant == 0 || site.variants.iter().any(|(other, _)| *other == variant))
    }

    /// Where an error names no variant, as a linker's or one in a header: those that need a header, or else the later
    /// half of each loop's.
    fn most_demanding(&self) -> Vec<(usize, u32)> {
        let keys = |keep: &dyn Fn(&Support, usize, usize) -> bool| -> Vec<(usize, u32)> {
            let of_site = |(_, site, supports): &(_, Site, BTreeMap<u32, Support>)| {
                let candidates = supports.range(FIRST_CANDIDATE..).enumerate();
                let kept = candidates.filter(|(index, (_, support))| keep(support, *index, supports.len() - 1));
                kept.map(|(_, (&variant, _))| (site.number, variant)).collect::<Vec<_>>()
            };
            self.sites.iter().flat_map(of_site).collect()
        };
        let with_math = keys(&|support, _, _| !support.needs.vector_math.is_empty());
        if with_math.is_empty() { keys(&|_, index, count| index >= count / 2) } else { with_math }
    }

    fn remove(&mut self, (number, variant): (usize, u32)) {
        self.sites.retain(|(_, site, _)| site.number != number || variant >= FIRST_CANDIDATE);
        for (_, site, supports) in self.sites.iter_mut().filter(|(_, site, _)| site.number == number) {
            site.variants.retain(|(other, _)| *other != variant);
            supports.remove(&variant);
        }
    }
}
