//! How an access moves through memory from one iteration of a loop to the next.

use hotloop_ir::{BinaryOp, Expr, ExprKind, Loop, Node, NodeMut, Place, PlaceKind, Stmt, VarId, walk};

use super::linear::Linear;
use crate::dataflow::{Vars, declared, definitions, target};
use crate::make;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// All iterations touch the same element.
    Uniform,
    Contiguous,
    /// Strided or indirect: a vector needs shuffles, or a load for each lane.
    Scattered,
}

pub struct Strides {
    counter: VarId,
    step: i64,
    varying: Vars,
    private: Vars,
    definitions: Vec<(VarId, Expr)>,
}

impl Strides {
    /// `varying` are the variables whose values differ between iterations.
    pub fn new(repeated: &Loop, counter: VarId, varying: &Vars) -> Strides {
        let step = repeated.counter().and_then(|it| it.step.as_int()).filter(|step| step.abs() == 1).map_or(2, |_| 1);
        let mut definitions = definitions(&repeated.body);
        definitions.retain(|(var, value)| varying.contains(var) && (value.ty.is_int() || value.ty.is_pointer()));
        Strides { counter, step, varying: varying.clone(), private: declared(&repeated.body), definitions }
    }

    /// The loads and stores in `body` that are not of a variable, or of an iteration's own array.
    pub fn accesses<'a>(&self, body: &'a [Stmt]) -> Vec<(&'a Place, Access)> {
        let mut places = Vec::new();
        walk(body, &mut |node| match node {
            Node::Expr(expr) => places.extend(expr.as_place()),
            Node::Stmt(stmt) => places.extend(target(stmt)),
            Node::Place(_) => {}
        });
        places
            .retain(|place| place.as_var().is_none() && !place.root_var().is_some_and(|it| self.private.contains(&it)));
        places.into_iter().map(|place| (place, self.of(place))).collect()
    }

    pub fn of(&self, place: &Place) -> Access {
        let mut place = place.clone();
        for (var, value) in self.definitions.iter().rev() {
            make::substitute(NodeMut::Place(&mut place), *var, value);
        }
        match self.place(&place).map(|stride| (stride * self.step).abs()) {
            Some(0) => Access::Uniform,
            Some(1) => Access::Contiguous,
            _ => Access::Scattered,
        }
    }

    fn place(&self, place: &Place) -> Option<i64> {
        let unmoved = |whole: &Place| self.place(whole).filter(|stride| *stride == 0);
        match &place.kind {
            PlaceKind::Var(_) => Some(0),
            PlaceKind::Deref(pointer) => self.value(pointer),
            PlaceKind::Field(whole, _) => unmoved(whole),
            PlaceKind::Index(array, index) => unmoved(array).and(self.value(index)),
        }
    }

    fn value(&self, value: &Expr) -> Option<i64> {
        match &value.kind {
            _ if !Node::Expr(value).mentions(&|var| self.varying.contains(&var)) => Some(0),
            _ if value.as_var() == Some(self.counter) => Some(1),
            ExprKind::Binary(BinaryOp::Offset, pointer, index) => Some(self.value(pointer)? + self.value(index)?),
            ExprKind::Address(place) => self.place(place),
            _ => {
                let linear = Linear::of(value, &|_| None);
                let strides = linear
                    .terms
                    .iter()
                    .map(|(term, factor)| (term != value).then(|| self.value(term))?.map(|it| it * factor));
                strides.sum()
            }
        }
    }
}
