//! What functions do to memory that outlives their calls.

use std::collections::{BTreeMap, BTreeSet};

use hotloop_ir::{ArgumentUse, Call, Callee, Effects, Expr, ExprKind, FunctionId, Node, Place, Stmt, StmtKind, VarId};
use hotloop_source::Span;

use super::pointers::callees_first;
use super::usage::{base, each_own_node, each_stmt, holder, is_null, is_read, is_write, target};
use super::{Purity, WholeProgram};
use crate::Remark;

/// Memory that is not the call's own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Memory {
    Other,
    /// The object that a parameter points into, with the storage of its vectors.
    Parameter(usize),
}

#[derive(Clone, Default)]
struct Summary {
    reads: BTreeSet<Memory>,
    writes: BTreeMap<Memory, Remark>,
}

/// For each function, by its id.
pub fn purities(whole: &WholeProgram) -> Vec<Purity> {
    let mut summaries = vec![Summary::default(); whole.program.functions.len()];
    let (mut order, cycles) = callees_first(&whole.usage);
    order.retain(|function| *function != whole.usage.startup());
    loop {
        let mut has_grown = false;
        for &function in &order {
            let before = &summaries[function.0 as usize];
            let mut scan = Scan { whole, function, summaries: &summaries, found: before.clone() };
            each_stmt(&whole.program[function].body, &mut |stmt| scan.stmt(stmt));
            let mut found = scan.found;
            if whole.program[function].asserted_pure.is_some() {
                found.writes.clear();
                found.reads.insert(Memory::Other);
            }
            has_grown |= found.reads.len() > before.reads.len() || found.writes.len() > before.writes.len();
            summaries[function.0 as usize] = found;
        }
        if !has_grown || cycles.is_empty() {
            break;
        }
    }
    let judge = |summary: Summary| match summary.writes.into_values().next() {
        Some(blame) => Purity::Impure(blame),
        None if summary.reads.is_empty() => Purity::Const,
        None => Purity::ReadOnly,
    };
    summaries.into_iter().map(judge).collect()
}

struct Scan<'a, 'p> {
    whole: &'a WholeProgram<'p>,
    function: FunctionId,
    summaries: &'a [Summary],
    found: Summary,
}

impl Scan<'_, '_> {
    fn stmt(&mut self, stmt: &Stmt) {
        let span = stmt.origin.span.unwrap_or(self.whole.program[self.function].span);
        each_own_node(stmt, &mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Unknown, .. }) => _ = self.found.reads.insert(Memory::Other),
            Node::Expr(Expr {
                kind: ExprKind::Load(place) | ExprKind::VectorData(place) | ExprKind::VectorSize(place),
                ..
            }) if !place.root_var().is_some_and(|var| self.is_constant(var)) => {
                self.found.reads.extend(self.place(place, &mut Vec::new()));
            }
            _ => {}
        });
        let counter = stmt.as_loop().and_then(|repeated| repeated.counter());
        let counter = counter.map(|counter| Place::var(counter.var, self.whole.program[counter.var].ty.clone()));
        if let Some(place) = target(stmt).or(counter.as_ref()) {
            let text = match place.root_var() {
                Some(var) => format!("`{}` is written here", self.whole.program[var].name),
                None => "memory is written here through a pointer".into(),
            };
            self.write(self.place(place, &mut Vec::new()), &Remark { span, text });
        }
        match &stmt.kind {
            StmtKind::Call(call) => self.call(call, span),
            StmtKind::Opaque { what, .. } => {
                self.write([Memory::Other], &Remark { span, text: format!("{what} has unknown effects") });
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, span: Span) {
        let (name, effects) = match &call.callee {
            Callee::External { name, effects, .. } => (name, effects),
            Callee::Function(callee) => {
                let summary = &self.summaries[callee.0 as usize];
                for memory in &summary.reads {
                    self.found.reads.extend(self.passed(*memory, call));
                }
                for (memory, blame) in &summary.writes {
                    self.write(self.passed(*memory, call), blame);
                }
                return;
            }
        };
        let blame = |what: &str| Remark { span, text: format!("`{name}` {what}") };
        let what = match effects {
            Effects::Arguments(uses) => {
                for position in 0..call.args.len() {
                    let usage = uses.get(position).copied().unwrap_or(ArgumentUse::Updates(hotloop_ir::Reach::Array));
                    let memory = self.passed(Memory::Parameter(position), call);
                    if is_read(usage) {
                        self.found.reads.extend(&memory);
                    }
                    if is_write(usage) {
                        self.write(memory, &blame("writes through its argument"));
                    }
                }
                return;
            }
            Effects::AssertedPure => {
                self.found.reads.insert(Memory::Other);
                return;
            }
            Effects::Allocates => "allocates memory",
            Effects::Frees => "frees memory",
            Effects::Ordered(_) => "must be called in order",
            Effects::Terminates => "does not return",
            Effects::Unknown => "has unknown effects",
        };
        self.write([Memory::Other], &blame(what));
    }

    fn write(&mut self, memory: impl IntoIterator<Item = Memory>, blame: &Remark) {
        for memory in memory {
            self.found.writes.entry(memory).or_insert_with(|| blame.clone());
        }
    }

    /// What a callee's memory is to this function.
    fn passed(&self, memory: Memory, call: &Call) -> Vec<Memory> {
        match memory {
            Memory::Parameter(position) if position < call.args.len() => {
                self.pointer(&call.args[position], &mut Vec::new())
            }
            _ => vec![Memory::Other],
        }
    }

    fn is_constant(&self, var: VarId) -> bool {
        let declared = &self.whole.program[var];
        declared.constant.is_some() || (declared.is_const && !declared.is_reference && self.is_unwritten_static(var))
    }

    fn is_unwritten_static(&self, var: VarId) -> bool {
        let usage = &self.whole.usage;
        let writes = usage.var(var).map_or(&[][..], |found| &found.writes);
        usage.is_static(var)
            && writes.iter().all(|site| site.function == usage.startup())
            && self.whole.is_only_written_by_name(var)
    }

    fn is_own(&self, var: VarId) -> bool {
        let usage = &self.whole.usage;
        usage.var(var).is_some_and(|found| {
            let home = found.declaration.map(|site| site.function).or_else(|| Some(usage.parameter(var)?.0));
            !found.is_shared || (!usage.is_static(var) && home == Some(self.function))
        })
    }

    fn place(&self, place: &Place, seen: &mut Vec<VarId>) -> Vec<Memory> {
        match holder(place) {
            Some(pointer) => self.pointer(pointer, seen),
            None if place.root_var().is_some_and(|var| self.is_own(var)) => Vec::new(),
            None => vec![Memory::Other],
        }
    }

    fn pointer(&self, pointer: &Expr, seen: &mut Vec<VarId>) -> Vec<Memory> {
        match &base(pointer).kind {
            _ if is_null(pointer) => Vec::new(),
            ExprKind::Address(place) | ExprKind::VectorData(place) => self.place(place, seen),
            ExprKind::Select(_, then, otherwise) => [self.pointer(then, seen), self.pointer(otherwise, seen)].concat(),
            ExprKind::Load(place) if place.ty.is_pointer() => {
                place.as_var().and_then(|var| self.pointer_var(var, seen)).unwrap_or_else(|| vec![Memory::Other])
            }
            _ => vec![Memory::Other],
        }
    }

    fn pointer_var(&self, var: VarId, seen: &mut Vec<VarId>) -> Option<Vec<Memory>> {
        if seen.contains(&var) {
            return Some(Vec::new());
        }
        seen.push(var);
        let usage = &self.whole.usage;
        let found = usage.var(var).filter(|found| !found.is_shared && !found.is_address_taken)?;
        let mut memory = Vec::from_iter(usage.parameter(var).map(|(_, position)| Memory::Parameter(position)));
        for site in &found.writes {
            match &site.stmt.kind {
                StmtKind::Assign(_, value) => memory.extend(self.pointer(value, seen)),
                StmtKind::Loop(repeated) => memory.extend(self.pointer(&repeated.counter()?.start, seen)),
                StmtKind::Call(call) => memory.extend(self.returned(call, seen)?),
                _ => return None,
            }
        }
        Some(memory)
    }

    /// Follows accessors such as `operator[]`, which return a part of an argument.
    fn returned(&self, call: &Call, seen: &mut Vec<VarId>) -> Option<Vec<Memory>> {
        let Callee::Function(function) = call.callee else { return None };
        (!self.whole.usage.is_recursive(function)).then_some(())?;
        let callee = Scan { whole: self.whole, function, summaries: self.summaries, found: Summary::default() };
        let mut inner = Vec::new();
        each_stmt(&self.whole.program[function].body, &mut |stmt| match &stmt.kind {
            StmtKind::Return(Some(value)) => inner.extend(callee.pointer(value, &mut Vec::new())),
            StmtKind::Opaque { .. } => inner.push(Memory::Other),
            _ => {}
        });
        let outer = inner.into_iter().map(|memory| match memory {
            Memory::Parameter(position) => Some(self.pointer(call.args.get(position)?, seen)),
            Memory::Other => None,
        });
        Some(outer.collect::<Option<Vec<_>>>()?.concat())
    }
}
