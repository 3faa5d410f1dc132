//! Statements, and the joining of paths.

use hotloop_ir::{BinaryOp, Expr, Label, Stmt, StmtKind, Type};

use super::values::atom_range;
use super::{Definition, State, Tracer, barrier};
use crate::loops::dormant;
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Cond, Level, Meaning, ScopeId, Symbol};

impl<'a> Tracer<'a, '_, '_> {
    /// Returns whether the end of `body` can be reached.
    pub fn statements(&mut self, body: &'a [Stmt]) -> bool {
        body.iter().all(|stmt| {
            self.span = stmt.origin.span.or(self.span);
            if let Some(refusal) = barrier(stmt, self.span) {
                self.refuse(refusal);
            }
            self.statement(stmt)
        })
    }

    fn statement(&mut self, stmt: &'a Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Declare(var) => self.declare(*var),
            StmtKind::Assign(place, value) => {
                let computed = self.value(value);
                let write = self.store(place, computed);
                self.note_update(write, place, value);
            }
            StmtKind::Call(call) => self.call(call),
            StmtKind::If(test, then, _) if dormant::is_marked(then) => self.rule_out(test),
            StmtKind::If(test, then, otherwise) => return self.branch(test, then, otherwise),
            StmtKind::Loop(inner) => return self.repeat(inner),
            StmtKind::Block(label, body) => return self.block(*label, body),
            StmtKind::Exit(label) => {
                self.exits.push((Some(*label), self.state.clone()));
                return false;
            }
            StmtKind::Return(value) => {
                value.iter().for_each(|value| drop(self.value(value)));
                self.exits.push((None, self.state.clone()));
                return false;
            }
            StmtKind::Verbatim(_) => self.trace.marks.push(self.trace.accesses.len()),
            StmtKind::Opaque { .. } => {}
        }
        true
    }

    fn rule_out(&mut self, test: &'a Expr) {
        let is_possible = self.condition(test) != Cond::TRUE;
        let closed = self.closed(test).map(|closed| closed.cast(Type::Bool));
        let flag = self.named(closed, Symbol::new(Meaning::Term, (0, 1)));
        if is_possible && !self.trace.symbols.varies(flag, 0) {
            self.trace.dormant.push((flag, self.state.scope));
        } else {
            self.refuse(Refusal::unguardable(self.span));
        }
    }

    fn branch(&mut self, test: &'a Expr, then: &'a [Stmt], otherwise: &'a [Stmt]) -> bool {
        let cond = self.condition(test);
        let (entry, exits, first) = (self.state.clone(), self.exits.len(), self.trace.accesses.len());
        let mut ends = Vec::new();
        for (truth, body) in [(true, then), (false, otherwise)] {
            self.state = entry.clone();
            self.assume(&cond, test, truth);
            if self.statements(body) {
                ends.push(self.state.clone());
            }
        }
        if otherwise.is_empty() {
            self.note_selection(test, then, first);
        }
        self.join(entry.scope, ends, self.exits.len() > exits)
    }

    fn block(&mut self, label: Label, body: &'a [Stmt]) -> bool {
        let (entry, exits) = (self.state.scope, self.exits.len());
        let falls_through = self.statements(body);
        let mut ends: Vec<_> =
            self.exits.extract_if(exits.., |(target, _)| *target == Some(label)).map(|exit| exit.1).collect();
        ends.extend(falls_through.then(|| self.state.clone()));
        self.join(entry, ends, self.exits.len() > exits)
    }

    /// Goes on from wherever the paths that started in `entry` end. Returns whether there are any.
    fn join(&mut self, entry: ScopeId, mut ends: Vec<State>, have_some_left: bool) -> bool {
        let Some(last) = ends.pop() else { return false };
        let paths: Vec<_> = ends.iter().chain([&last]).map(|end| self.path(entry, end.scope)).collect();
        let is_plain =
            |path: &[ScopeId]| path.iter().all(|&scope| matches!(self.trace.symbols.level(scope), Level::If(..)));
        let plain: Vec<_> = paths.iter().map(|path| is_plain(path)).collect();
        self.state = last;
        if have_some_left && plain == [true] {
            return true;
        }
        self.state.scope = entry;
        if have_some_left {
            self.assume_unknown();
        }
        for ((end, path), is_plain) in ends.iter().zip(&paths).zip(plain).rev() {
            self.merge_values(end, is_plain.then_some(path));
        }
        self.keep_what_all_did(&paths);
        true
    }

    /// Enters a scope that may or may not run.
    pub fn assume_unknown(&mut self) {
        let cond = Cond::less(&0.into(), &self.opaque(&Type::Bool));
        self.state.scope = self.trace.symbols.enter(Some(self.state.scope), Level::If(cond, None));
    }

    /// The scopes inside `entry`, down to `end`.
    fn path(&self, entry: ScopeId, end: ScopeId) -> Vec<ScopeId> {
        self.trace.symbols.chain(end).into_iter().skip_while(|&scope| scope != entry).skip(1).collect()
    }

    /// Gives variables the values of `other` where its path, if that is one of tests alone, is taken.
    fn merge_values(&mut self, other: &State, path: Option<&Vec<ScopeId>>) {
        self.state.values.retain(|var, _| other.values.contains_key(var));
        for (&var, value) in &other.values {
            let Some(current) = self.state.values.get(&var).filter(|&current| current != value).cloned() else {
                continue;
            };
            let ty = self.trace.region.var(var).ty.clone();
            let merged = match path {
                Some(path) => {
                    let cond = Cond::all(path.iter().map(|&scope| self.trace.symbols.condition(scope).clone()));
                    let [a, b] = [value.clone(), current]
                        .map(|arm| if self.wraps(&ty) { self.fit(arm, atom_range(&ty)) } else { arm });
                    self.choice(cond, &a, &b, &ty, |tracer| {
                        Some(Expr::select(tracer.path_test(path)?, tracer.spell(&a, &ty)?, tracer.spell(&b, &ty)?))
                            .filter(super::terms::is_short)
                    })
                }
                None => self.opaque(&ty),
            };
            self.state.values.insert(var, merged);
        }
    }

    fn path_test(&self, path: &[ScopeId]) -> Option<Expr> {
        let test = |&scope| if let Level::If(_, test) = self.trace.symbols.level(scope) { test.clone() } else { None };
        let tests: Vec<_> = path.iter().map(test).collect::<Option<_>>()?;
        tests.into_iter().reduce(|outer, inner| Expr::binary(BinaryOp::And, outer, inner))
    }

    /// What each path has written or evaluated has been so in the current scope too.
    fn keep_what_all_did(&mut self, paths: &[Vec<ScopeId>]) {
        let (trace, scope) = (&mut self.trace, self.state.scope);
        let made_on = |path: &Vec<ScopeId>| -> Vec<&Definition> {
            trace.definitions.iter().filter(|definition| path.contains(&definition.scope)).collect()
        };
        let made: Vec<_> = paths.iter().map(made_on).collect();
        let is_same = |a: &Definition, b: &Definition| (a.base, &a.offset, a.size) == (b.base, &b.offset, b.size);
        let common: Vec<_> = (made[0].iter())
            .filter(|first| made.iter().all(|others| others.iter().any(|other| is_same(first, other))))
            .map(|&first| Definition { scope, before: trace.accesses.len(), ..first.clone() })
            .collect();
        trace.definitions.extend(common);

        let symbols = &mut trace.symbols;
        let evaluated: Vec<Vec<_>> = paths
            .iter()
            .map(|path| path.iter().flat_map(|&scope| symbols.evaluated(scope).to_vec()).collect())
            .collect();
        for &atom in evaluated[0].iter().filter(|atom| evaluated.iter().all(|others| others.contains(atom))) {
            symbols.note_evaluated(scope, atom);
        }
    }
}
