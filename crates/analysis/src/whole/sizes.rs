//! Sizes of allocations, as products.

use hotloop_ir::{Expr, ExprKind, Node, Type, VarId};

/// A number of bytes: a constant times integer expressions of variables.
#[derive(Clone)]
pub struct Size {
    pub scale: i128,
    pub factors: Vec<Expr>,
}

/// `Some(None)` is the size of a pointer that only comes from itself, which agrees with any other.
pub type Found = Option<Option<Size>>;

impl Size {
    pub fn vars(&self) -> Vec<VarId> {
        let mut vars = Vec::new();
        for factor in &self.factors {
            Node::Expr(factor)
                .walk(&mut |node| vars.extend(if let Node::Place(place) = node { place.as_var() } else { None }));
        }
        vars
    }

    pub fn equals(&self, other: &Size) -> bool {
        let count = |size: &Size, factor: &Expr| size.factors.iter().filter(|found| *found == factor).count();
        self.scale == other.scale
            && self.factors.iter().chain(&other.factors).all(|factor| count(self, factor) == count(other, factor))
    }
}

pub fn agree(sizes: Vec<Option<Size>>) -> Found {
    let mut sizes = sizes.into_iter().flatten();
    let Some(first) = sizes.next() else { return Some(None) };
    sizes.all(|size| size.equals(&first)).then_some(Some(first))
}

/// `count` without the conversions that keep every size that can be allocated.
pub fn widened(count: &Expr) -> &Expr {
    let ExprKind::Cast(inner) = &count.kind else { return count };
    match (&inner.ty, &count.ty) {
        (Type::Int(from), Type::Int(to)) if to.bits() == 64 && from.bits() <= 64 => widened(inner),
        _ => count,
    }
}
