//! Replaces calls by copies of their callees.

use crate::simplify::{Renaming, any_holds, declared, for_each_list};
use crate::{
    Call, Callee, Function, FunctionId, FunctionKind, Label, Node, Place, Region, Stmt, StmtKind, Storage, Type, walk,
};

/// The most statements that a callee may have, and that all the copies in a region may have together.
const LARGEST_CALLEE: usize = 600;
const BUDGET: usize = 4000;

pub(super) fn inline_calls(region: &mut Region, body: &mut Vec<Stmt>) {
    let active = vec![region.function];
    Inliner { region, active, budget: BUDGET }.calls_in(body, &Renaming::default());
}

struct Inliner<'a, 'p> {
    region: &'a mut Region<'p>,
    /// The functions being copied, outermost first.
    active: Vec<FunctionId>,
    budget: usize,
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
        if size > LARGEST_CALLEE.min(self.budget) || self.active.contains(id) || !self.can_copy(callee, call) {
            return None;
        }
        self.budget -= size;

        // `restrict` speaks of one call, and a region holds many.
        let mut renaming = outer.clone();
        renaming.add(self.region, &declared(&callee.body), |var| (var.is_restrict, var.scope) = (false, None));
        renaming.add(self.region, &callee.params, |var| {
            (var.is_restrict, var.scope, var.storage) = (false, None, Storage::Temporary);
        });
        let mut body = renaming.copy(self.region, &callee.body);
        let end = self.region.label();
        replace_returns(&mut body, call.result.as_ref(), end);
        self.active.push(*id);
        self.calls_in(&mut body, &renaming);
        self.active.pop();

        // A call that stays must not recurse, nor reach a lambda that names the originals of these variables.
        let has_lambda = program.functions.iter().any(|function| function.kind == FunctionKind::Lambda(*id));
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
            let value = arg.clone().cast(place.ty.clone());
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
        callee.asserted_pure.is_none()
            && callee.params.len() == call.args.len()
            && callee.params.iter().all(|&param| is_assignable(&program[param].ty))
            && is_assignable(&callee.result)
            && !any_holds(&callee.body, &|kind| matches!(kind, StmtKind::Opaque { .. }))
    }
}

fn replace_returns(body: &mut Vec<Stmt>, result: Option<&Place>, end: Label) {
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
