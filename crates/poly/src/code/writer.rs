//! What all parts of code generation share: new variables, arithmetic that can't overflow, and directives.

use std::collections::HashMap;

use hotloop_ir::print::placeholder;
use hotloop_ir::{BinaryOp, Counter, Expr, ExprKind, Region, Stmt, StmtKind, Type, VarId};

use super::{Allocation, Loops, Settings};
use crate::arithmetic::Arithmetic;
use crate::index::{Atom, Condition, Index};
use crate::scop::{Param, Scop};
use crate::tree::{Piece, Tree};

/// The size of the parameters at which the magnitudes of bounds are worked out. They grow no faster than it.
const REFERENCE_SIZE: f64 = (1 << 20) as f64;

pub struct Writer<'a, 'p> {
    pub scop: &'a Scop<'p>,
    pub pieces: Vec<&'a Piece>,
    pub loops: &'a Loops,
    pub is_exact: bool,
    pub region: Region<'p>,
    pub params: Vec<Param>,
    /// Of counters and their bounds: the user's `int`, or else `long`.
    pub ty: Type,
    pub allocations: Vec<Allocation>,
    /// Declarations for the top of the code.
    pub preamble: Vec<Stmt>,
    pub needs_omp: bool,
    pub is_in_threads: bool,
    /// Where each temporary is kept, by its array.
    pub temporaries: HashMap<usize, VarId>,
    settings: &'a Settings,
    /// The tests of whether there is enough work for threads.
    thresholds: Vec<(Expr, VarId)>,
    magnitudes: HashMap<VarId, f64>,
    largest: f64,
}

impl<'a, 'p> Writer<'a, 'p> {
    pub fn new(scop: &'a Scop<'p>, tree: &'a Tree, is_exact: bool, loops: &'a Loops, settings: &'a Settings) -> Self {
        let mut counters = scop.statements.iter().flat_map(|statement| &statement.loops);
        Writer {
            ty: if counters.all(|it| scop.region.var(it.counter).ty == Type::INT) { Type::INT } else { Type::LONG },
            pieces: tree.pieces(),
            is_exact,
            region: scop.region.clone(),
            params: scop.params.clone(),
            allocations: Vec::new(),
            preamble: Vec::new(),
            needs_omp: false,
            is_in_threads: false,
            temporaries: HashMap::new(),
            thresholds: Vec::new(),
            magnitudes: HashMap::new(),
            largest: REFERENCE_SIZE,
            scop,
            loops,
            settings,
        }
    }

    fn arithmetic(&self) -> Arithmetic<'_> {
        Arithmetic { region: &self.region, params: &self.params, ty: self.ty.clone() }
    }

    /// Does `work` with arithmetic in `long`.
    pub fn widely<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let own = std::mem::replace(&mut self.ty, Type::LONG);
        let result = work(self);
        self.ty = own;
        result
    }

    pub fn value(&mut self, index: &Index) -> Expr {
        self.magnitude(index);
        self.arithmetic().value(index)
    }

    pub fn truth(&mut self, condition: &Condition) -> Expr {
        self.note(condition);
        self.arithmetic().truth(condition)
    }

    fn note(&mut self, condition: &Condition) {
        match condition {
            Condition::NotNegative(value) | Condition::Zero(value) => {
                _ = self.magnitude(&(value + value.constant.signum()))
            }
            Condition::All(parts) | Condition::Any(parts) => parts.iter().for_each(|part| self.note(part)),
        }
    }

    /// A bound on `index`, which is noted together with those on its parts.
    fn magnitude(&mut self, index: &Index) -> f64 {
        let mut sum = index.constant.abs() as f64;
        for (atom, factor) in index.terms() {
            sum += factor.abs() as f64
                * match atom {
                    Atom::Var(var) => self.magnitudes.get(var).copied().unwrap_or(0.0),
                    Atom::Param(_) | Atom::Dim(_) => REFERENCE_SIZE,
                    Atom::Floor(inner, by) => {
                        self.magnitude(&(inner + inner.constant.signum() * by)) / *by as f64 + 2.0
                    }
                    Atom::Min(all) | Atom::Max(all) => all.iter().map(|each| self.magnitude(each)).fold(0.0, f64::max),
                    Atom::Select(condition, a, b) => {
                        self.note(condition);
                        self.magnitude(a).max(self.magnitude(b))
                    }
                    Atom::Product(_) | Atom::Quotient(..) => f64::INFINITY,
                };
        }
        if self.ty == Type::INT {
            self.largest = self.largest.max(sum);
        }
        sum
    }

    /// The largest power of two that parameters may reach without an `int` overflowing.
    pub fn largest_param(&self) -> Option<i128> {
        // Half of the range is left for a counter's last step.
        let room = f64::from(1 << 30) / self.largest;
        (room >= 1.0).then(|| (REFERENCE_SIZE as i128) << room.log2() as u32)
    }

    /// C text that stands for a value at the nest.
    pub fn text(&self, code: &str, ty: Type) -> Expr {
        let mut value = Expr::new(ExprKind::Constant(code.into()), ty);
        value.origin.span = Some(self.region.program[self.region.site].span);
        value
    }

    /// Appends `T name = value;` to `out`.
    pub fn declare(&mut self, out: &mut Vec<Stmt>, name: &str, value: Expr) -> VarId {
        let var = self.region.temporary(name, value.ty.clone());
        out.extend([Stmt::new(StmtKind::Declare(var)), Stmt::assign(self.region.place(var), value)]);
        var
    }

    /// Something short that equals `index`: itself, or a new variable.
    pub fn bind(&mut self, out: &mut Vec<Stmt>, name: &str, index: &Index) -> Index {
        if index.terms().count() <= 1 && index.terms().all(|(atom, _)| matches!(atom, Atom::Var(_) | Atom::Param(_))) {
            return index.clone();
        }
        let (sign, all) = [1, -1]
            .map(|sign| (sign, index.alternatives(sign)))
            .into_iter()
            .max_by_key(|(_, all)| all.len())
            .unwrap_or_default();
        let pick = |all: &[Index]| if sign > 0 { Index::greatest(all.to_vec()) } else { Index::least(all.to_vec()) };
        let value = self.value(&pick(&all[..all.len().min(2)]));
        let var = self.declare(out, name, value);
        let magnitude = self.magnitude(index);
        self.magnitudes.insert(var, magnitude);
        for next in all.iter().skip(2) {
            let value = self.value(&pick(&[var.into(), next.clone()]));
            out.push(Stmt::assign(self.region.place(var), value));
        }
        var.into()
    }

    /// As [`Writer::bind`], but sums stay where they are used.
    pub fn bound(&mut self, out: &mut Vec<Stmt>, name: &str, index: &Index) -> Index {
        let is_plain = index.terms().all(|(atom, _)| !matches!(atom, Atom::Min(_) | Atom::Max(_) | Atom::Select(..)));
        if is_plain { index.clone() } else { self.bind(out, name, index) }
    }

    /// A new counter that goes from `first` to just before `end`, upward or downward.
    pub fn counter(&mut self, name: &str, [first, end]: [&Index; 2], step: impl Into<Index>) -> Counter {
        let (var, step) = (self.region.temporary(name, self.ty.clone()), step.into());
        let magnitude = self.magnitude(first).max(self.magnitude(end));
        self.magnitudes.insert(var, magnitude);
        let (test, bound) = match (step.constant < 0, end.constant) {
            (true, _) => (BinaryOp::Ge, end + 1),
            (false, 1) if end.as_constant().is_none() => (BinaryOp::Le, end - 1),
            (false, _) => (BinaryOp::Lt, end.clone()),
        };
        let step = step.as_constant().map_or_else(|| self.value(&step), |step| Expr::int(step, Type::INT));
        Counter { var, declares: true, start: self.value(first), test, bound: self.value(&bound), step }
    }

    pub fn repeat(
        &mut self,
        name: &str,
        range: [&Index; 2],
        step: impl Into<Index>,
        body: impl FnOnce(&mut Self, Index) -> Vec<Stmt>,
    ) -> Stmt {
        let counter = self.counter(name, range, step);
        let body = body(self, counter.var.into());
        Stmt::counted(counter, body)
    }

    pub fn when(&mut self, condition: &Condition, then: Vec<Stmt>, otherwise: Vec<Stmt>) -> Vec<Stmt> {
        match condition {
            _ if *condition == Condition::ALWAYS => then,
            _ if *condition == Condition::NEVER => otherwise,
            _ => vec![Stmt::new(StmtKind::If(self.truth(condition), then, otherwise))],
        }
    }

    /// Whether the product of `factors` is at least `least`.
    pub fn is_large(&mut self, factors: &[Index], least: f64) -> Expr {
        let unit = 10f64.powf(least.log10().floor());
        let factors = factors.iter().map(|factor| match self.value(factor) {
            Expr { kind: ExprKind::Cast(narrow), .. } => narrow.cast(Type::DOUBLE),
            value => value.cast(Type::DOUBLE),
        });
        let product =
            factors.reduce(|a, b| Expr::binary(BinaryOp::Mul, a, b)).unwrap_or(Expr::float(1.0, Type::DOUBLE));
        Expr::binary(BinaryOp::Ge, product, Expr::float((least / unit).round() * unit, Type::DOUBLE)).cast(Type::INT)
    }

    /// A variable for a test that only parameters decide.
    pub fn threshold(&mut self, test: Expr) -> VarId {
        if let Some((_, var)) = self.thresholds.iter().find(|(known, _)| *known == test) {
            return *var;
        }
        let mut preamble = std::mem::take(&mut self.preamble);
        let var = self.declare(&mut preamble, "is_large", test.clone());
        self.preamble = preamble;
        self.thresholds.push((test, var));
        var
    }

    /// The clauses of a `parallel` directive.
    pub fn team(&mut self, is_large: VarId) -> String {
        let forced = self.settings.forces_threads.as_ref().map_or(String::new(), |forced| format!("{forced} || "));
        let mut clauses = format!(" if({forced}{})", placeholder(is_large));
        if let Some(limit) = &self.settings.thread_limit {
            let all = self.region.program.prefix.apply("hl_max_threads()");
            clauses += &format!(" num_threads({all} < ({limit}) ? {all} : ({limit}))");
            self.needs_omp = true;
        }
        clauses
    }
}
