//! Copies of statements.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{ArrayType, Expr, Header, Label, NodeMut, PlaceKind, Region, Stmt, StmtKind, Type, Var, VarId, rewrite};

/// A copy of `body` with new variables for those that it declares and new labels for its blocks.
pub fn fresh_copy(region: &mut Region, body: &[Stmt]) -> Vec<Stmt> {
    let mut renaming = Renaming::default();
    renaming.add(region, &super::declared(body), |var| {
        // A thread's copy of a static variable is a local one.
        if matches!(var.storage, crate::Storage::Static { .. } | crate::Storage::Parameter) {
            *var = Var::temporary(var.name.clone(), var.ty.clone());
        }
    });
    renaming.copy(region, body)
}

/// Puts `value` in the place of every read of `var`.
pub fn substitute(body: &mut [Stmt], var: VarId, value: &Expr) {
    rewrite(body, &mut |node| match node {
        NodeMut::Expr(expr) if expr.as_var() == Some(var) => *expr = value.clone(),
        _ => {}
    });
}

#[derive(Clone, Default)]
pub(crate) struct Renaming {
    vars: HashMap<VarId, VarId>,
    /// What variables stand for in the lengths of arrays.
    lengths: HashMap<VarId, Expr>,
}

impl Renaming {
    /// Gives each of `vars` a double, changed by `adjust`. Lengths come before the arrays that have them.
    pub fn add(&mut self, region: &mut Region, vars: &[VarId], adjust: impl Fn(&mut Var)) {
        let first = region.next_var().0;
        self.vars.extend(vars.iter().copied().zip((first..).map(VarId)));
        for &id in vars {
            let mut var = region.var(id).clone();
            self.ty(&mut var.ty);
            adjust(&mut var);
            region.add_var(var);
        }
    }

    pub fn set_length(&mut self, var: VarId, length: Expr) {
        self.lengths.insert(var, length);
    }

    pub fn var(&self, var: VarId) -> VarId {
        self.vars.get(&var).copied().unwrap_or(var)
    }

    pub fn copy(&self, region: &mut Region, body: &[Stmt]) -> Vec<Stmt> {
        let mut copy = body.to_vec();
        rewrite(&mut copy, &mut |node| self.rename(node));
        relabel(region, &mut copy, &mut Vec::new());
        copy
    }

    fn rename(&self, node: NodeMut) {
        match node {
            NodeMut::Expr(expr) => self.ty(&mut expr.ty),
            NodeMut::Place(place) => {
                self.ty(&mut place.ty);
                if let PlaceKind::Var(var) = &mut place.kind {
                    *var = self.var(*var);
                }
            }
            NodeMut::Stmt(stmt) => match &mut stmt.kind {
                StmtKind::Declare(var) => *var = self.var(*var),
                StmtKind::Loop(inner) => {
                    if let Header::Counted(counter) = &mut inner.header {
                        counter.var = self.var(counter.var);
                    }
                }
                StmtKind::Opaque { mentions, .. } => mentions.iter_mut().for_each(|var| *var = self.var(*var)),
                StmtKind::Verbatim(line) => *line = crate::print::rename_placeholders(line, |var| self.var(var)),
                _ => {}
            },
        }
    }

    fn ty(&self, ty: &mut Type) {
        change_lengths(ty, &mut |length| match length.as_var().and_then(|var| self.lengths.get(&var)) {
            Some(known) => *length = known.clone(),
            None => NodeMut::Expr(length).rewrite(&mut |node| self.rename(node)),
        });
    }
}

/// Calls `each` on the lengths of the variable-length arrays in `ty`.
fn change_lengths(ty: &mut Type, each: &mut dyn FnMut(&mut Expr)) {
    if !has_variable_length(ty) {
        return;
    }
    match ty {
        Type::Pointer(element) | Type::Vector(element) => change_lengths(Arc::make_mut(element), each),
        Type::Array(array) => {
            let ArrayType { element, length, .. } = Arc::make_mut(array);
            length.iter_mut().for_each(&mut *each);
            change_lengths(element, each);
        }
        _ => {}
    }
}

pub(super) fn has_variable_length(ty: &Type) -> bool {
    matches!(ty, Type::Array(array) if array.length.as_ref().is_some_and(|length| length.as_int().is_none()))
        || ty.element().is_some_and(has_variable_length)
}

fn relabel(region: &mut Region, body: &mut [Stmt], open: &mut Vec<(Label, Label)>) {
    for stmt in body {
        match &mut stmt.kind {
            StmtKind::Block(label, inner) => {
                let new = region.label();
                open.push((std::mem::replace(label, new), new));
                relabel(region, inner, open);
                open.pop();
            }
            StmtKind::Exit(label) => {
                *label = open.iter().rfind(|(old, _)| old == label).map_or(*label, |(_, new)| *new)
            }
            StmtKind::If(_, then, otherwise) => {
                relabel(region, then, open);
                relabel(region, otherwise, open);
            }
            StmtKind::Loop(inner) => relabel(region, &mut inner.body, open),
            _ => {}
        }
    }
}
