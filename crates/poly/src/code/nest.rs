//! Writes the generated loops, each over one of the user's counters where that is possible.

use hotloop_ir::{Counter, Stmt, StmtKind};

use super::Writer;
use super::loops::{For, Node};
use crate::index::{Atom, Index, dim};
use crate::plan::WORTH_THREADS;
use crate::tree::Kind;
use crate::{Refusal, product};

/// A loop's header, with the value of the schedule's iterator in terms of its counter.
pub struct Header {
    pub counter: Counter,
    pub iterator: Index,
    pub range: [Index; 2],
}

/// `outer` with a value for the iterator at `depth`. Loops that isl leaves out have none.
pub fn with(outer: &[Index], depth: usize, value: Index) -> Vec<Index> {
    let mut values = outer.to_vec();
    values.resize(depth, 0.into());
    values.push(value);
    values
}

impl Writer<'_, '_> {
    /// `outer` has the values of the iterators around.
    pub fn nodes(&mut self, nodes: &[Node], outer: &[Index]) -> Result<Vec<Stmt>, Refusal> {
        let mut out = Vec::new();
        for node in nodes {
            match node {
                Node::For(repeated) => self.for_loop(&mut out, repeated, outer)?,
                Node::If(condition, then, otherwise) => {
                    let (then, otherwise) = (self.nodes(then, outer)?, self.nodes(otherwise, outer)?);
                    out.extend(self.when(&condition.at(outer), then, otherwise));
                }
                Node::Run(piece, point) => {
                    let point: Vec<Index> = point.iter().map(|value| value.at(outer)).collect();
                    match &self.loops.extents[*piece] {
                        Some(extent) => out.extend(product::write(self, self.pieces[*piece], &extent.inside(&point))?),
                        None => out.push(self.instance(*piece, &point, &[])),
                    }
                }
            }
        }
        Ok(out)
    }

    fn for_loop(&mut self, out: &mut Vec<Stmt>, repeated: &For, outer: &[Index]) -> Result<(), Refusal> {
        let header = self.header(out, repeated, outer);
        let inside = with(outer, repeated.depth, header.iterator.clone());
        match (repeated.kind, &repeated.body[..]) {
            (Kind::Threads { chunk }, _) => {
                // Without `monotonic`, Clang assumes that iterations share none of their thread's own memory.
                let schedule = chunk.map_or("static".into(), |chunk| format!("monotonic: dynamic, {chunk}"));
                let is_large = self.worth_threads(repeated);
                out.push(Stmt::verbatim(format!(
                    "#pragma omp parallel for schedule({schedule}){}",
                    self.team(is_large)
                )));
                self.is_in_threads = true;
                out.push(Stmt::counted(header.counter, self.nodes(&repeated.body, &inside)?));
                self.is_in_threads = false;
            }
            (Kind::Jam(count), [Node::For(inner)]) if can_jam(repeated, inner) => {
                self.jam(out, header, count.into(), inner, &inside);
            }
            _ if is_innermost(repeated) && !self.has_product(repeated) => {
                self.innermost(out, header, repeated, &[inside])
            }
            _ => out.push(Stmt::counted(header.counter, self.nodes(&repeated.body, &inside)?)),
        }
        Ok(())
    }

    fn has_product(&self, repeated: &For) -> bool {
        repeated.body.iter().flat_map(Node::runs).any(|(piece, _)| self.pieces[piece].product.is_some())
    }

    /// Whole groups of `count` iterations of the loop of `header`, and then the rest one by one.
    fn jam(&mut self, out: &mut Vec<Stmt>, header: Header, count: i128, inner: &For, inside: &[Index]) {
        let Header { counter, range: [_, end], .. } = header;
        let (var, sign) = (counter.var, counter.step.as_int().unwrap_or(1));
        out.extend([Stmt::new(StmtKind::Declare(var)), Stmt::assign(self.region.place(var), counter.start)]);
        for count in [count, 1] {
            let later = |by: i128| {
                let moved = |value: &Index| {
                    value.substitute(&|atom| (*atom == Atom::Var(var)).then(|| Index::from(var) + by * sign))
                };
                inside.iter().map(moved).collect::<Vec<_>>()
            };
            let mut body = Vec::new();
            let header = self.header(&mut body, inner, inside);
            let copies: Vec<_> = (0..count).map(|by| with(&later(by), inner.depth, header.iterator.clone())).collect();
            self.innermost(&mut body, header, inner, &copies);
            let rest = self.counter("", [&var.into(), &(&end - (count - 1) * sign)], count * sign);
            out.push(Stmt::counted(Counter { var, declares: false, ..rest }, body));
        }
    }

    pub fn header(&mut self, out: &mut Vec<Stmt>, repeated: &For, outer: &[Index]) -> Header {
        let (name, sign, shift) = self.disguise(repeated);
        let shift = shift.at(outer);
        let [first, end] = [repeated.first.clone(), &repeated.last + 1].map(|value| value.at(outer) * sign + &shift);
        let range = [self.bound(out, &format!("{name}_first"), &first), self.bound(out, &format!("{name}_end"), &end)];
        let counter = self.counter(&name, [&range[0], &range[1]], repeated.step * sign);
        Header { iterator: (Index::from(counter.var) - shift) * sign, counter, range }
    }

    /// The name of a loop's counter, which is `sign` times the iterator plus a shift.
    fn disguise(&self, repeated: &For) -> (String, i128, Index) {
        let mut runs: Vec<_> = repeated.body.iter().flat_map(Node::runs).collect();
        runs.sort_by_key(|(piece, _)| std::cmp::Reverse(self.pieces[*piece].work));
        let Some(&(piece, point)) = runs.first() else { return ("c".into(), 1, 0.into()) };
        let (piece, own) = (self.pieces[piece], Atom::Dim(repeated.depth));
        let statement = &self.scop.statements[piece.statement];
        let name = |at: usize| self.region.var(statement.loops[at].counter).name.clone();
        let row = piece.rows.get(repeated.depth).cloned().unwrap_or(dim(statement.depth() - 1));
        let last = (0..statement.depth()).rfind(|&at| row.has(&Atom::Dim(at)));
        match row.terms().filter(|(atom, _)| matches!(atom, Atom::Floor(..))).count() {
            0 => {}
            1 => return (format!("{}_tile", last.map_or("c".into(), name)), 1, 0.into()),
            _ => return ("wave".into(), 1, 0.into()),
        }
        if piece.product.is_some() {
            return (last.map_or("c".into(), name), 1, 0.into());
        }
        for (at, dimension) in statement.loops.iter().enumerate() {
            let value = dimension.value.at(point);
            let is_inner = |atom: &Atom| matches!(atom, Atom::Dim(depth) if *depth > repeated.depth);
            if let Some(sign @ (1 | -1)) = value.slope(&own).filter(|_| !value.mentions(&is_inner)) {
                return (name(at), sign, value - dim(repeated.depth) * sign);
            }
        }
        let is_diagonal = row.terms().filter(|(atom, _)| matches!(atom, Atom::Dim(_))).count() > 1;
        (last.filter(|_| !is_diagonal).map_or("diagonal".into(), |at| format!("{}_step", name(at))), 1, 0.into())
    }

    /// Counts the instances of the loop's heaviest piece as if they filled a box.
    fn worth_threads(&mut self, repeated: &For) -> hotloop_ir::VarId {
        let pieces = repeated.body.iter().flat_map(Node::runs).map(|(piece, _)| self.pieces[piece]);
        let (mut factors, mut each) = (Vec::new(), 1.0);
        if let Some(piece) = pieces.max_by_key(|piece| piece.work) {
            let statement = &self.scop.statements[piece.statement];
            let inside = (0..statement.depth()).filter(|&at| !piece.rows[..repeated.depth].contains(&dim(at)));
            factors = inside.map(|at| &statement.bounds[at][1] - &statement.bounds[at][0] + 1).collect();
            each = (piece.work as f64 / statement.loops.iter().map(|it| it.extent).product::<f64>()).max(1.0);
        }
        let test = self.is_large(&factors, WORTH_THREADS / each);
        self.threshold(test)
    }
}

fn is_innermost(repeated: &For) -> bool {
    repeated.body.iter().all(|node| matches!(node, Node::Run(..)))
}

fn can_jam(outer: &For, inner: &For) -> bool {
    let varies = [&inner.first, &inner.last].iter().any(|bound| bound.has(&Atom::Dim(outer.depth)));
    inner.depth == outer.depth + 1 && outer.step == 1 && !varies && is_innermost(inner)
}
