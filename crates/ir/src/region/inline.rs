//! Replaces calls by copies of their callees.

use std::collections::HashSet;

use crate::simplify::{Renaming, any_holds, declared, fold, for_each_list, lengths};
use crate::{
    Call, Callee, Expr, ExprKind, Function, FunctionId, Label, Node, Place, Region, Stmt, StmtKind, Storage, Type, walk,
};

/// The most statements that a callee may have, and that all the copies in a region may have together.
const LARGEST_CALLEE: usize = 600;
const BUDGET: usize = 4000;
/// Both limits, where every call must go.
const DEVICE_BUDGET: usize = 40_000;

pub(super) fn inline_calls(region: &mut Region, body: &mut Vec<Stmt>) {
    let active = vec![region.function];
    Inliner { region, active, budget: BUDGET, takes_all: false }.calls_in(body, &Renaming::default());
}

pub(super) fn inline_all(region: &mut Region, body: &mut Vec<Stmt>) {
    let active = vec![region.function];
    Inliner { region, active, budget: DEVICE_BUDGET, takes_all: true }.calls_in(body, &Renaming::default());
}

struct Inliner<'a, 'p> {
    region: &'a mut Region<'p>,
    /// The functions being copied, outermost first.
    active: Vec<FunctionId>,
    budget: usize,
    takes_all: bool,
}

impl Inliner<'_, '_> {
    /// `renaming` covers the variables of all the active functions, which a lambda may name.
    fn calls_in(&mut self, body: &mut Vec<Stmt>, renaming: &Renaming) {
        for_each_list(body, &mut |list| {
            for stmt in std::mem::take(list) {
                match self.copy_for(&stmt, renaming) {
                    Some(copy) => list.extend(copy),
                    None => list.push(stmt),
                }
            }
        });
    }

    fn copy_for(&mut self, stmt: &Stmt, outer: &Renaming) -> Option<Vec<Stmt>> {
        let StmtKind::Call(call @ Call { callee: Callee::Function(id), .. }) = &stmt.kind else { return None };
        let program = self.region.program;
        let callee = &program[*id];
        let mut size = 1;
        walk(&callee.body, &mut |node| size += usize::from(matches!(node, Node::Stmt(_))));
        let largest = if self.takes_all { self.budget } else { LARGEST_CALLEE.min(self.budget) };
        if size > largest || self.active.contains(id) || !self.can_copy(callee, call) {
            return None;
        }
        self.budget -= size;

        let mut renaming = outer.clone();
        bind_lengths(callee, call, &mut renaming);
        // `restrict` speaks of one call, and a region holds many.
        renaming.add(self.region, &callee.params, |var| {
            (var.is_restrict, var.scope, var.storage) = (false, None, Storage::Temporary);
        });
        renaming.add(self.region, &declared(&callee.body), |var| (var.is_restrict, var.scope) = (false, None));
        let mut body = renaming.copy(self.region, &callee.body);
        let end = self.region.label();
        replace_returns(&mut body, call.result.as_ref(), end);
        self.active.push(*id);
        self.calls_in(&mut body, &renaming);
        self.active.pop();

        // A call that stays must not recurse, nor reach a lambda that names the originals of these variables.
        let has_lambda = program.has_lambda(*id);
        let is_obstacle = |kind: &StmtKind| match kind {
            StmtKind::Call(Call { callee: Callee::Function(inner), .. }) => has_lambda || inner == id,
            StmtKind::Call(Call { callee: Callee::External { is_plain, .. }, .. }) => has_lambda && !is_plain,
            _ => false,
        };
        if any_holds(&body, &is_obstacle) {
            return None;
        }
        let mut kinds = Vec::new();
        for (&param, arg) in callee.params.iter().zip(&call.args) {
            let place = self.region.place(renaming.var(param));
            let value = without_pointer_cast(arg).clone().cast(place.ty.clone());
            kinds.extend([StmtKind::Declare(renaming.var(param)), StmtKind::Assign(place, value)]);
        }
        kinds.push(StmtKind::Block(end, body));
        Some(kinds.into_iter().map(|kind| Stmt { kind, origin: stmt.origin.clone() }).collect())
    }

    fn can_copy(&self, callee: &Function, call: &Call) -> bool {
        let program = self.region.program;
        let is_assignable = |ty: &Type| match ty {
            Type::Record(record) => program[*record].is_trivial,
            _ => !matches!(ty, Type::Vector(_)),
        };
        (self.takes_all || callee.asserted_pure.is_none())
            && callee.params.len() == call.args.len()
            && callee.params.iter().all(|&param| is_assignable(&program[param].ty))
            && is_assignable(&callee.result)
            && !any_holds(&callee.body, &|kind| matches!(kind, StmtKind::Opaque { .. }))
    }
}

/// Gives the lengths in `double a[n][n]` in the caller's terms where those are fixed, so that the types of argument
/// and parameter agree.
fn bind_lengths(callee: &Function, call: &Call, renaming: &mut Renaming) {
    let mut fixed = HashSet::new();
    call.args.iter().for_each(|arg| lengths(&without_pointer_cast(arg).ty, &mut fixed));
    for (&param, arg) in callee.params.iter().zip(&call.args) {
        match fold(arg.clone()) {
            Expr { kind: ExprKind::Int(length), .. } => renaming.set_length(param, Expr::int(length, Type::LONG)),
            length if length.as_var().is_some_and(|var| fixed.contains(&var)) => renaming.set_length(param, length),
            _ => {}
        }
    }
}

/// The type that a pointer is converted to may name the callee's parameters.
fn without_pointer_cast(arg: &Expr) -> &Expr {
    match &arg.kind {
        ExprKind::Cast(inner) if arg.ty.is_pointer() && inner.ty.is_pointer() => inner,
        _ => arg,
    }
}

/// Makes each `return` store its value and go to the end of the block `end`.
pub fn replace_returns(body: &mut Vec<Stmt>, result: Option<&Place>, end: Label) {
    for_each_list(body, &mut |list| {
        for stmt in std::mem::take(list) {
            let StmtKind::Return(value) = stmt.kind else {
                list.push(stmt);
                continue;
            };
            let store =
                result.zip(value).map(|(place, value)| StmtKind::Assign(place.clone(), value.cast(place.ty.clone())));
            list.extend(
                store.into_iter().chain([StmtKind::Exit(end)]).map(|kind| Stmt { kind, origin: stmt.origin.clone() }),
            );
        }
    });
}
