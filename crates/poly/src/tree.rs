//! A schedule: the order in which a nest's instances run, and how each loop runs them.

use crate::index::{Condition, Index};
use crate::product::Product;

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a tree has few nodes, and many are leaves")]
pub enum Tree {
    /// Runs the instances below it in the order of their next row.
    Loop(Kind, Box<Tree>),
    Sequence(Vec<Tree>),
    Leaf(Piece),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Serial,
    /// `chunk` iterations go to whichever thread is free; with `None`, each thread gets an equal stretch.
    Threads {
        chunk: Option<u32>,
    },
    /// An innermost loop whose iterations at most accumulate into the same scalars.
    Vector,
    /// This many iterations at a time go through the innermost loop that is its whole body.
    Jam(u32),
}

/// Some of the instances of a statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub statement: usize,
    pub part: Condition,
    /// One for each loop around it.
    pub rows: Vec<Index>,
    /// It runs all the instances that have the same rows. Otherwise there is one.
    pub product: Option<Product>,
    /// A guess at the operations of all its instances.
    pub work: u64,
}

impl Tree {
    pub fn repeat(kind: Kind, body: Tree) -> Tree {
        Tree::Loop(kind, Box::new(body))
    }

    pub fn sequence(mut parts: Vec<Tree>) -> Tree {
        if parts.len() == 1 { parts.remove(0) } else { Tree::Sequence(parts) }
    }

    pub fn pieces(&self) -> Vec<&Piece> {
        match self {
            Tree::Loop(_, body) => body.pieces(),
            Tree::Sequence(parts) => parts.iter().flat_map(Tree::pieces).collect(),
            Tree::Leaf(piece) => vec![piece],
        }
    }

    /// It has no loop, and no product.
    pub fn is_straight(&self) -> bool {
        match self {
            Tree::Loop(..) => false,
            Tree::Sequence(parts) => parts.iter().all(Tree::is_straight),
            Tree::Leaf(piece) => piece.product.is_none(),
        }
    }

    pub fn uses_threads(&self) -> bool {
        self.has_loop(&|kind| matches!(kind, Kind::Threads { .. }))
            || self.pieces().iter().any(|piece| piece.product.as_ref().is_some_and(|it| it.uses_threads))
    }

    pub fn has_loop(&self, test: &dyn Fn(Kind) -> bool) -> bool {
        match self {
            Tree::Loop(kind, body) => test(*kind) || body.has_loop(test),
            Tree::Sequence(parts) => parts.iter().any(|part| part.has_loop(test)),
            Tree::Leaf(_) => false,
        }
    }
}
