//! The scalars in memory that a variable can stand in for while a loop runs.

use hotloop_ir::{Node, Type};

use super::Decision;
use super::carried::Evidence;
use super::overlap::{Meeting, Order};
use super::reorder::Answer;
use crate::loops::symbolic::Cond;
use crate::loops::trace::Combine;
use crate::{Accumulation, Licence, ReductionOp};

impl<'p> Decision<'_, '_, 'p> {
    /// A scalar that another access may touch is left out, and is the error if no other is found.
    pub fn accumulations(
        mut self,
        is_wanted: &dyn Fn(&Accumulation) -> bool,
    ) -> Answer<(Vec<Accumulation>, Licence<'p>)> {
        self.check_obstacles().map_err(|refusal| self.effect(refusal))?;
        let (mut found, mut obstacle) = (Vec::new(), None);
        for write in self.shared_where(|access| access.is_write && self.is_fixed(access)) {
            let store = self.access(write);
            let is_own = |at: usize| (self.access(at).base, &self.access(at).offset) == (store.base, &store.offset);
            let (uses, others): (Vec<usize>, Vec<usize>) = self.shared.iter().partition(|&&at| is_own(at));
            let is_first = uses.iter().find(|&&at| self.access(at).is_write) == Some(&write);
            let Some(accumulation) = self.accumulation(write, &uses, &others).filter(|it| is_first && is_wanted(it))
            else {
                continue;
            };
            let clash = others.iter().find(|&&other| {
                let (b, mut own) = (self.access(other), uses.iter().map(|&at| self.access(at)));
                own.any(|a| self.trace.may_meet(a, b) && !matches!(self.meeting(a, b, Order::Any), Meeting::Never))
            });
            match clash {
                Some(&other) => obstacle = obstacle.or(Some((write, other))),
                None => found.push(accumulation),
            }
        }
        if let Some((write, other)) = obstacle.filter(|_| found.is_empty()) {
            return Err(self.dependence(write, other, Evidence::Subscripts(&Cond::TRUE)).into());
        }
        if !found.is_empty() {
            self.test_requirements().map_err(|refusal| self.effect(refusal))?;
            self.guard_pointers()?;
        }
        Ok((found, self.into_licence()))
    }

    /// The scalar that `write` stores into, if `uses` all spell it out, in text that stands for none of `others`.
    fn accumulation(&self, write: usize, uses: &[usize], others: &[usize]) -> Option<Accumulation> {
        let store = self.access(write);
        let place = store.place.filter(|place| place.ty.is_scalar() && place.as_var().is_none())?;
        let span_of = |at: usize| self.access(at).place?.origin.span;
        let spans = |wanted: &dyn Fn(usize) -> bool| {
            let mut spans: Vec<_> =
                uses.iter().filter(|&&at| wanted(at)).map(|&at| span_of(at)).collect::<Option<_>>()?;
            spans.sort();
            spans.dedup();
            Some(spans)
        };
        let (all, stores) = (spans(&|_| true)?, spans(&|at| self.access(at).is_write)?);
        let is_plain = uses
            .iter()
            .map(|&at| self.access(at))
            .all(|access| access.ty == place.ty && access.ty != Type::Void && self.is_inside(access.scope));
        let is_ambiguous = others
            .iter()
            .any(|&at| self.access(at).ty == place.ty && span_of(at).is_some_and(|span| all.contains(&span)));
        let is_read = uses.iter().any(|&at| !self.access(at).is_write);
        (is_plain && is_read && !is_ambiguous && self.is_nameable(Node::Place(place))).then(|| Accumulation {
            place: place.clone(),
            uses: all,
            stores,
            is_unconditional: uses.iter().any(|&at| self.access(at).scope == self.pass.scope),
            is_always_stored: uses
                .iter()
                .any(|&at| self.access(at).is_write && self.access(at).scope == self.pass.scope),
            is_sum: self.combination(uses) == Some(Combine::Reduce(ReductionOp::Sum)),
        })
    }
}
