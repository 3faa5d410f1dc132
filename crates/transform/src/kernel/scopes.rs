//! Moves each declaration to the smallest scope that needs it, one variable for each use of a name.
//!
//! ```text
//! int j; double t;
//! for (j = 0; j < n; j++) { t = a[j]; s += t; }       for (int j = 0; j < n; j++) { double t = a[j]; s += t; }
//! ```
//!
//! Legality: no value of the variable flows into the new scope or out of it, and its address is not taken.

use hotloop_ir::{Header, Stmt, StmtKind, VarId};

use super::Kernel;
use crate::dataflow::{Fate, address_taken, bodies_mut, fate, mentions, reads};
use crate::make::declare;

pub fn narrow_scopes(kernel: &mut Kernel, body: &mut Vec<Stmt>) {
    let taken = address_taken(body);
    let is_movable = |var: &VarId| {
        let info = kernel.region.var(*var);
        info.ty.is_scalar() && !info.is_reference && !taken.contains(var) && !kernel.stability.is_a_length(*var)
    };
    let declared = body.iter().filter_map(|stmt| match stmt.kind {
        StmtKind::Declare(var) => Some(var),
        _ => None,
    });
    let vars: Vec<VarId> = declared.filter(is_movable).collect();
    for stmt in body.iter_mut() {
        bodies_mut(stmt).into_iter().for_each(|inner| narrow_scopes(kernel, inner));
    }
    for var in vars {
        body.retain(|stmt| stmt.kind != StmtKind::Declare(var));
        place(kernel, body, var, &mut false);
    }
}

/// Declares `var`, which is dead on entry to `body` and on every way out. `is_taken` once a scope has claimed it.
fn place(kernel: &mut Kernel, body: &mut Vec<Stmt>, var: VarId, is_taken: &mut bool) {
    let mut rest = std::mem::take(body);
    while let Some(first) = rest.iter().position(|stmt| mentions(stmt, var)) {
        body.extend(rest.drain(..first));
        let end = (1..rest.len()).find(|&at| fate(&rest[at..], var) != Fate::MayBeRead).unwrap_or(rest.len());
        let mut web: Vec<Stmt> = rest.drain(..end).collect();
        if !(end == 1 && sink(kernel, &mut web[0], var, is_taken)) {
            let own = claim(kernel, &mut web, var, is_taken);
            body.push(declare(own));
        }
        body.extend(web);
    }
    body.extend(rest);
}

fn claim(kernel: &mut Kernel, scope: &mut [Stmt], var: VarId, is_taken: &mut bool) -> VarId {
    if !std::mem::replace(is_taken, true) {
        return var;
    }
    let (old, own) = (kernel.region.place(var), kernel.twin(var));
    kernel.redirect(scope, &old, own);
    own
}

fn sink(kernel: &mut Kernel, stmt: &mut Stmt, var: VarId, is_taken: &mut bool) -> bool {
    let stays_inside = match &stmt.kind {
        StmtKind::If(condition, ..) => !reads(condition, var),
        StmtKind::Block(..) => true,
        StmtKind::Loop(inner) => match &inner.header {
            Header::Counted(counter) if counter.var == var => {
                claim(kernel, std::slice::from_mut(stmt), var, is_taken);
                if let StmtKind::Loop(inner) = &mut stmt.kind
                    && let Header::Counted(counter) = &mut inner.header
                {
                    counter.declares = true;
                }
                return true;
            }
            Header::Counted(counter) => {
                ![&counter.start, &counter.bound, &counter.step].iter().any(|part| reads(part, var))
                    && fate(&inner.body, var) != Fate::MayBeRead
            }
            Header::While(condition) => !reads(condition, var) && fate(&inner.body, var) != Fate::MayBeRead,
        },
        _ => false,
    };
    if stays_inside {
        bodies_mut(stmt).into_iter().for_each(|inner| place(kernel, inner, var, is_taken));
    }
    stays_inside
}
