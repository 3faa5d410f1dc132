//! What a stretch of one version's text runs, and which variables it can name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use bstr::ByteSlice;
use hotloop_analysis::whole::WholeProgram;
use hotloop_ir::{Callee, Effects, FunctionId, Language, Node, Program, StmtKind, Storage, Type, VarId, walk};
use hotloop_runner::Bench;
use hotloop_source::{Model, NodeId, NodeKind, Span};

pub struct Version<'b> {
    pub model: &'b Model,
    pub program: &'b Program,
    whole: OnceLock<WholeProgram<'b>>,
    /// Sorted by their spans.
    deeds: Vec<(Span, Deed)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deed {
    Calls(FunctionId),
    /// It may call any function that has hidden callers.
    CallsUnseen,
    Loops,
    ReadsClock,
    UsesFloat,
}

/// A variable, with an expression that names it.
pub type Named = (VarId, String);

impl<'b> Version<'b> {
    pub fn new(bench: &Bench<'b>) -> Version<'b> {
        let mut deeds = Vec::new();
        for function in &bench.program.functions {
            let mut span = function.span;
            walk(&function.body, &mut |node| {
                if let Node::Stmt(stmt) = node {
                    span = stmt.origin.span.unwrap_or(span);
                }
                deeds.extend(deed(node).map(|deed| (span, deed)));
            });
        }
        deeds.sort();
        deeds.dedup();
        Version { model: bench.model, program: bench.program, whole: OnceLock::new(), deeds }
    }

    pub fn whole(&self) -> &WholeProgram<'b> {
        self.whole.get_or_init(|| WholeProgram::new(self.program))
    }

    /// What the statements within `span` do, with their callees.
    pub fn deeds(&self, span: Span) -> BTreeSet<Deed> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![span]);
        while let Some(span) = waiting.pop() {
            let from = &self.deeds[self.deeds.partition_point(|(own, _)| *own < span.before())..];
            let starting = from.iter().take_while(|(own, _)| *own < span.after());
            let mut deeds: Vec<Deed> = starting.filter(|(own, _)| span.contains(*own)).map(|each| each.1).collect();
            if deeds.contains(&Deed::CallsUnseen) {
                deeds.extend(self.function_ids().filter(|id| self.program[*id].has_hidden_callers).map(Deed::Calls));
            }
            for deed in deeds {
                if let (true, Deed::Calls(callee)) = (found.insert(deed), deed) {
                    waiting.push(self.program[callee].span);
                }
            }
        }
        found
    }

    /// `span`, and the functions that it may call.
    pub fn reach(&self, span: Span) -> Vec<Span> {
        let callee = |deed| if let Deed::Calls(id) = deed { Some(self.program[id].span) } else { None };
        std::iter::once(span).chain(self.deeds(span).into_iter().filter_map(callee)).collect()
    }

    pub fn does_anywhere(&self, deed: Deed) -> bool {
        self.deeds.iter().any(|(_, own)| *own == deed)
    }

    fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.program.functions.len() as u32).map(FunctionId)
    }

    pub fn is_main(&self, function: FunctionId) -> bool {
        self.program[function].name == "main" && self.program[function].qualifier.is_empty()
    }

    /// `None` where the text stands for several, as a template may.
    pub fn function_at(&self, span: Span) -> Option<FunctionId> {
        let mut found = self.function_ids().filter(|id| self.program[*id].span == span);
        found.next().filter(|_| found.next().is_none())
    }

    /// The variables that can be named at the end of `span`, by their qualified names.
    pub fn variables(&self, function: FunctionId, span: Span) -> BTreeMap<String, Named> {
        let vars = || (0..).map(VarId).zip(&self.program.vars).filter(|(_, var)| var.storage != Storage::Temporary);
        let unit = &self.model.units()[self.program[function].unit.0 as usize];
        let prefix = if matches!(unit.language, Language::Cpp(_)) { "::" } else { "" };
        let mut globals = Vec::new();
        self.globals_before(unit.root, self.program[function].span, &mut globals);
        // A header may be included where less is declared.
        globals.retain(|id| span.file == unit.main_file || self.model[*id].span.is_some_and(|it| it.file == span.file));

        let mut found = BTreeMap::new();
        for node in globals.into_iter().map(|id| &self.model[id]) {
            let Some(declared) = &node.declaration else { continue };
            let mut namesakes = vars().filter(|(_, var)| var.name == node.name && var.qualifier == declared.qualifier);
            let is_it = |var: &hotloop_ir::Var| match var.storage {
                Storage::Static { is_external: true } => declared.link_name.is_some(),
                _ => var.span == node.span,
            };
            if let Some((id, var)) = namesakes.find(|(_, var)| is_it(var)) {
                let name = format!("{}{}", var.qualifier, var.name);
                found.insert(name.clone(), (id, format!("{prefix}{name}")));
            }
        }
        let end = span.after();
        let is_in_scope = |var: &hotloop_ir::Var| {
            var.scope.is_some_and(|scope| scope.contains(end) && scope.end > end.end)
                && var.span.is_some_and(|own| own.start < end.start)
        };
        // Lowering makes up a name for a parameter that has none.
        let is_named = |var: &hotloop_ir::Var| {
            var.name == "this" || var.span.is_some_and(|own| self.program.files.text(own).contains_str(&var.name))
        };
        let mut locals: Vec<_> = vars().filter(|(_, var)| is_named(var) && is_in_scope(var)).collect();
        // The command line is no result, though any unknown call might write it.
        locals.retain(|(id, _)| !(self.is_main(function) && self.program[function].params.contains(id)));
        locals.sort_by_key(|(_, var)| var.span);
        found.extend(locals.into_iter().map(|(id, var)| (var.name.clone(), (id, var.name.clone()))));
        found
    }

    /// Returns whether `function` was reached.
    fn globals_before(&self, scope: NodeId, function: Span, out: &mut Vec<NodeId>) -> bool {
        self.model[scope].children.iter().any(|&id| {
            let node = &self.model[id];
            let is_member = |owner: NodeId| self.model[owner].kind == NodeKind::Record;
            if node.kind == NodeKind::Variable
                && !node.declaration.as_ref().and_then(|it| it.owner).is_some_and(is_member)
            {
                out.push(id);
            }
            (node.kind == NodeKind::Namespace && self.globals_before(id, function, out))
                || node.span.is_some_and(|span| span.contains(function))
        })
    }
}

fn deed(node: Node) -> Option<Deed> {
    match node {
        Node::Expr(expr) => (expr.ty == Type::FLOAT).then_some(Deed::UsesFloat),
        Node::Place(_) => None,
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::Loop(_) => Some(Deed::Loops),
            StmtKind::Opaque { .. } => Some(Deed::CallsUnseen),
            StmtKind::Call(call) => match &call.callee {
                Callee::Function(callee) => Some(Deed::Calls(*callee)),
                Callee::External { name, .. } if is_clock(name) => Some(Deed::ReadsClock),
                Callee::External { effects, .. } => (*effects == Effects::Unknown).then_some(Deed::CallsUnseen),
            },
            _ => None,
        },
    }
}

fn is_clock(name: &str) -> bool {
    const CLOCKS: [&str; 9] = [
        "time",
        "times",
        "clock",
        "clock_gettime",
        "gettimeofday",
        "timespec_get",
        "getrusage",
        "omp_get_wtime",
        "now",
    ];
    name.rsplit("::").next().is_some_and(|last| CLOCKS.contains(&last))
}
