//! Ends the user's loop after its first iterations, so that a long one can be tuned on a part of it.

use bstr::BString;
use hotloop_ir::print::Printer;
use hotloop_ir::{BinaryOp, Counter, Expr, ExprKind, LoopForm, Node, Region, Type};
use hotloop_poly::Scop;
use hotloop_source::{Edit, Span};

use crate::dataflow::changed_by;
use crate::kernel::Nest;
use crate::{Knobs, make};

/// A loop that counts up by one from a start that does not change, with the text of its bound.
pub struct Shortening<'s> {
    region: &'s Region<'s>,
    counter: &'s Counter,
    bound: Span,
}

impl<'s> Shortening<'s> {
    pub fn of(nest: &'s Nest) -> Option<Shortening<'s>> {
        let region = &nest.proof.region;
        let is_fixed = nest.stability().is_invariant(Node::Expr(&nest.counter.start), &changed_by(&region.root));
        Shortening::new(region, &nest.counter).filter(|_| is_fixed)
    }

    pub fn of_nest(scop: &'s Scop) -> Option<Shortening<'s>> {
        Shortening::new(&scop.region, scop.region.root.counter()?)
            .filter(|it| scop.epilogue.is_empty() && it.counter.test == BinaryOp::Lt)
    }

    fn new(region: &'s Region<'s>, counter: &'s Counter) -> Option<Shortening<'s>> {
        let site = &region.program[region.site];
        let written = region.as_lowered()?.counter().filter(|it| it.var == counter.var)?;
        let mut bound = &written.bound;
        while let (ExprKind::Cast(inner), false) = (&bound.kind, bound.origin.editable) {
            bound = inner;
        }
        let header = Span { end: site.body.start, ..site.span };
        let bound = bound.origin.span.filter(|span| bound.origin.editable && header.contains(*span))?;
        let is_plain = site.form == LoopForm::For { is_canonical: true }
            && counter.test != BinaryOp::Ne
            && make::unit_end(counter).is_some();
        Some(Shortening { region, counter, bound }).filter(|it| is_plain && it.end("1").is_some())
    }

    /// The user's loop, changed only to obey [`Knobs::iterations`].
    pub fn original(&self, knobs: &Knobs) -> BString {
        let (files, span) = (&self.region.program.files, self.region.program[self.region.site].span);
        files.edited_text(span, &self.edits(knobs)).unwrap_or_else(|_| files.text(span).into())
    }

    pub(crate) fn edits(&self, knobs: &Knobs) -> Vec<Edit> {
        knobs.iterations.iter().filter_map(|count| self.end(count)).map(|(edit, _)| edit).collect()
    }

    /// The bound at which the loop ends after `count` iterations, as an edit of its text and as a value.
    pub(crate) fn end(&self, count: &str) -> Option<(Edit, Expr)> {
        let (count, counter) = (make::text(self.region, count, Type::LONG), self.counter);
        let is_longer = Expr::binary(BinaryOp::Gt, make::trip_count(counter), count.clone());
        let beyond = make::apply(make::long(counter.start.clone()), BinaryOp::Add, count);
        let early = make::apply(beyond, BinaryOp::Sub, make::int((counter.test == BinaryOp::Le).into()));
        let early = early.cast(counter.bound.ty.clone());
        let value = Expr::select(is_longer, early, counter.bound.clone());
        let mut printer = Printer::new(self.region);
        let text = printer.expr(&value).ok().filter(|_| printer.finish().accessors.is_empty())?;
        Some((Edit::new(self.bound, format!("({text})")), value))
    }
}
