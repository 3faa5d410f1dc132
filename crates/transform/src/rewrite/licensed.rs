//! Asks whether loops may be rearranged, and puts the new code in their place, behind the tests that the proof needs.

use bstr::{BString, ByteSlice};
use hotloop_analysis::{Guard, Licence, Reordering};
use hotloop_ir::print::Printer;
use hotloop_ir::{Expr, Region, Stmt, Storage};
use hotloop_source::{Edit, NodeKind, Pragma, Span};

use super::header::Header;
use super::target::Target;
use super::{Refusal, Rewritten};
use crate::dataflow::mentioned;
use crate::fallback::{Tests, behind};
use crate::layout;
use crate::support::{Support, missing_support};

/// The code for the place of one or more loops.
#[derive(Default)]
pub struct Replacement {
    /// What was done, as a phrase.
    pub step: String,
    pub statements: Vec<BString>,
    /// The statements start with declarations.
    pub declares: bool,
    /// The statements are right only if these hold: that the outermost loop runs, and then that others do.
    pub must_run: Vec<Expr>,
    /// Where a loop does not run, the original still has something to do, such as starting a counter.
    pub keeps_original: bool,
}

impl Replacement {
    pub fn new(step: impl Into<String>, statements: Vec<BString>) -> Replacement {
        Replacement { step: step.into(), statements, ..Replacement::default() }
    }

    /// Counters end as they did only if every loop of the nest runs.
    pub fn keep_live_counters(&mut self, nest: &[Header]) {
        if nest.iter().any(|header| header.is_live_after(&nest[0])) {
            (self.must_run, self.keeps_original) = (nest.iter().map(Header::runs).collect(), true);
        }
    }
}

impl<'p> Target<'_, 'p> {
    /// For `region`, whose root has the loops of `inner` perfectly nested in it.
    pub fn licence(
        &self,
        region: Region<'p>,
        inner: &[Header],
        reordering: Reordering,
    ) -> Result<Licence<'p>, Refusal> {
        let sites: Vec<_> = inner.iter().map(|header| header.target.site).collect();
        let licence = self.subject.analyzer.licence(region, &sites, reordering, self.subject.fp);
        licence.map_err(|dependence| self.blocked_by(&dependence))
    }

    /// A test may name a global variable that only a callee did, to which a `default` clause would then apply.
    fn check_default_sharing(&self, region: &Region, tests: &str) -> Result<(), Refusal> {
        let (model, program) = (self.model(), self.subject.program());
        let around: Vec<Span> = model.ancestors(self.node).filter_map(|outer| model[outer].span).collect();
        let sets_default = |pragma: &&Pragma| {
            let text = pragma.text.replace(' ', "");
            pragma.is_openmp()
                && text.contains("default(")
                && !text.contains("default(shared)")
                && around.iter().any(|&outer| pragma.precedes(outer))
        };
        for pragma in program.pragmas.iter().filter(sets_default) {
            let macros = self.macros();
            let [needed, listed, written] =
                [tests.as_bytes(), pragma.text.as_bytes(), self.text(self.span)].map(|text| macros.words(text).plain);
            let is_new = |name: &String| needed.contains(name) && !listed.contains(name) && !written.contains(name);
            let mut used = mentioned(&region.root.body).into_iter().map(|var| region.var(var));
            if let Some(var) = used.find(|var| matches!(var.storage, Storage::Static { .. }) && is_new(&var.name)) {
                let why =
                    format!("a test at run time needs `{}`, which `#pragma {}` does not share", var.name, pragma.text);
                return Err(self.unsuitable(why));
            }
        }
        Ok(())
    }

    /// For code that needs no tests.
    pub fn replace(&self, span: Span, new: &Replacement) -> Edit {
        let model = self.model();
        let is_in_block = model[self.node].parent.is_some_and(|parent| model[parent].kind == NodeKind::Compound);
        let text = self.stacked(&new.statements);
        // A comment or a directive at the end would swallow what follows the loop on its line.
        let is_open = text.lines().next_back().is_some_and(|line| line.contains_str("//") || line.contains(&b'#'));
        let needs_braces = new.declares || is_open || (new.statements.len() != 1 && !is_in_block);
        let text = if needs_braces { self.block(&new.statements) } else { text };
        self.set(span, new, layout::EDITED, &text)
    }

    fn set(&self, span: Span, new: &Replacement, lines: &str, edited: &BString) -> Edit {
        let lines = layout::comment(std::slice::from_ref(&new.step)) + lines;
        Edit::new(span, layout::set(self.subject.program(), self.site, &lines, self.text(span), edited.as_bstr()))
    }
}

impl<'p> Header<'_, 'p> {
    /// Replaces `span`, which starts with this loop and is the fallback.
    pub fn replace(&self, span: Span, licence: &Licence<'p>, new: &Replacement) -> Rewritten {
        let (target, Licence { region, guards }) = (self.target, licence);
        let is_open = |test: &Expr| self.constant(test) != Some(1);
        let mut guards = guards.clone();
        guards.retain(|guard| !matches!(guard, Guard::Holds(test) if !is_open(test)));
        if guards.is_empty() && !new.must_run.iter().any(is_open) {
            return Ok(vec![target.replace(span, new)]);
        }
        let unprintable = |why: hotloop_ir::print::Unprintable| {
            target.illegal(format!("a test that it needs at run time can't be written, as {why}"))
        };
        let mut printer = Printer::new(region);
        let runs = if is_open(&self.runs()) { printer.expr(&self.runs()).map_err(unprintable)? } else { String::new() };
        let others: Vec<_> = new.must_run.iter().skip(1).filter(|test| is_open(test)).cloned().collect();
        let tests = Tests { runs: &runs, guards: &guards, assumptions: &others, allocations: &[] };
        let (body, falls_back) = (vec![Stmt::verbatim(layout::EDITED)], new.keeps_original || !guards.is_empty());
        let (code, needs_header) =
            behind(&mut printer, region, &tests, Vec::new(), body, falls_back).map_err(unprintable)?;
        let lines = printer.stmts(&code).map_err(unprintable)?;
        target.check_default_sharing(region, &lines)?;

        let support = Support { needs: printer.finish(), guards: needs_header };
        let mut edits = missing_support(region.program, target.site, support);
        edits.push(target.set(span, new, &lines, &target.stacked(&new.statements)));
        Ok(edits)
    }
}
