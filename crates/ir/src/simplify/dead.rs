//! Removes what computes nothing that is used.

use std::collections::HashSet;

use super::census::{Census, each_var};
use super::clone::has_variable_length;
use super::{for_each_list, holds, is_barrier};
use crate::{Node, Region, Stmt, StmtKind, Type, VarId};

/// Removes unread variables, overwritten stores and empty branches, and moves each declaration to its first use.
pub fn remove_dead_code(region: &Region, body: &mut Vec<Stmt>) {
    let census = Census::of(region, body);
    // Creating and destroying an object of the library's is more than the typed form shows.
    let is_unread = |var: VarId| census.is_unread(var) && !matches!(region.var(var).ty, Type::Vector(_));
    for_each_list(body, &mut |list| {
        list.retain_mut(|stmt| match &mut stmt.kind {
            StmtKind::Declare(var) => !is_unread(*var),
            StmtKind::Assign(place, value) => {
                !place.root_var().is_some_and(is_unread)
                    && (place.as_var().is_none() || place.as_var() != value.as_var())
            }
            StmtKind::Call(call) => {
                call.result.take_if(|place| place.root_var().is_some_and(is_unread));
                true
            }
            StmtKind::If(_, then, otherwise) => !then.is_empty() || !otherwise.is_empty(),
            _ => true,
        });
        remove_overwritten(&census, list);
        sink_declarations(region, list);
    });
}

fn remove_overwritten(census: &Census, list: &mut Vec<Stmt>) {
    let declares = |stmt: &Stmt| match stmt.kind {
        StmtKind::Declare(var) => Some(var),
        _ => None,
    };
    let own: HashSet<_> = list.iter().filter_map(declares).collect();
    let mut dead = own.clone();
    list.reverse();
    list.retain(|stmt| {
        match &stmt.kind {
            StmtKind::Assign(place, value) if place.as_var().is_some_and(|var| census.is_local(var)) => {
                if place.as_var().is_some_and(|var| !dead.insert(var)) {
                    return false;
                }
                each_var(Node::Expr(value), &mut |var| _ = dead.remove(&var));
            }
            _ if holds(stmt, is_barrier) => dead.clear(),
            _ => {
                each_var(Node::Stmt(stmt), &mut |var| _ = dead.remove(&var));
                if holds(stmt, |kind| matches!(kind, StmtKind::Exit(_))) {
                    dead.retain(|var| own.contains(var));
                }
            }
        }
        true
    });
    list.reverse();
}

fn sink_declarations(region: &Region, list: &mut Vec<Stmt>) {
    let mut waiting: Vec<Stmt> = Vec::new();
    for stmt in std::mem::take(list) {
        match stmt.kind {
            StmtKind::Declare(var) if region.var(var).ty.is_scalar() && !has_variable_length(&region.var(var).ty) => {
                waiting.push(stmt);
                continue;
            }
            // These may name a variable where no place shows it: in a type, in text or in a lambda.
            StmtKind::Declare(var) if has_variable_length(&region.var(var).ty) => list.append(&mut waiting),
            _ if waiting.is_empty() => {}
            _ if holds(&stmt, |kind| matches!(kind, StmtKind::Verbatim(_) | StmtKind::Opaque { .. })) => {
                list.append(&mut waiting)
            }
            _ => {
                let mut named = HashSet::new();
                each_var(Node::Stmt(&stmt), &mut |var| named.extend([var]));
                if holds(&stmt, |kind| matches!(kind, StmtKind::Call(_))) {
                    named.extend(region.captured());
                }
                list.extend(
                    waiting
                        .extract_if(.., |early| matches!(early.kind, StmtKind::Declare(var) if named.contains(&var))),
                );
            }
        }
        list.push(stmt);
    }
    list.append(&mut waiting);
}
