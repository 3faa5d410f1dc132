//! Writes a plan as a loop over blocks of iterations.

use std::collections::BTreeMap;

use hotloop_ir::print::placeholder;
use hotloop_ir::{BinaryOp, Counter, Expr, Header, Loop, NodeMut, Place, PlaceKind, Stmt, StmtKind, Type, VarId};

use super::partial::Parts;
use super::plan::{Piece, Plan};
use super::{Shape, Traffic};
use crate::dataflow::{
    Fate, Vars, any_stmt, assigned, bodies_mut, declared, fate, mentioned, mentions, reads, target, vars_in,
};
use crate::kernel::{Kernel, narrow_scopes};
use crate::make::{self, bind, declare};

/// How many lanes a run works on.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// A whole block.
    Full,
    /// As many as there are iterations left.
    Remaining,
    /// A whole block, in which spare lanes repeat the last iteration. Fine until something is stored.
    Padded,
}

struct Emitter<'k, 'p> {
    kernel: &'k mut Kernel<'p>,
    counter: &'k Counter,
    recomputed: Vec<(VarId, Expr)>,
    /// The array that holds each variable's value in each lane.
    arrays: BTreeMap<VarId, VarId>,
    width: Expr,
    /// The counter's value in the first lane.
    first: Expr,
    lanes: Expr,
}

pub fn blocks(
    kernel: &mut Kernel,
    repeated: &Loop,
    counter: &Counter,
    plan: Plan,
    parts: &Parts,
    shape: Shape,
    traffic: Traffic,
) -> Vec<Stmt> {
    let is_shared = kernel.is_shared(repeated);
    let mut before = Vec::new();
    let mut iterations = make::trip_count(counter);
    if !kernel.stability.is_fixed(&iterations) || !matches!(iterations.kind, hotloop_ir::ExprKind::Cast(_)) {
        let place = bind(&mut kernel.region, &mut before, "iterations", iterations.clone());
        place.as_var().filter(|_| is_shared).into_iter().for_each(|var| kernel.bind_outside(var, iterations.clone()));
        iterations = place.load();
    }
    let (block, width) = (kernel.region.temporary("block", Type::LONG), make::int(shape.width as i128));
    let lanes = kernel.region.temporary("lanes", Type::INT);
    let first = kernel.region.temporary(format!("{}_first", kernel.name(counter.var)), counter.start.ty.clone());
    let mut crossing = Piece::crossing(kernel, &plan.pieces);
    crossing.retain(|var| !plan.recomputed.iter().any(|(known, _)| known == var));
    let mut arrays = BTreeMap::new();
    let mut array_for = |var: &VarId| {
        let name = format!("{}_lanes", kernel.name(*var).trim_end_matches('_'));
        let array = kernel.region.temporary(name, widened(&kernel.region.var(*var).ty, &width));
        arrays.insert(*var, array);
        declare(array)
    };
    let declarations: Vec<Stmt> = crossing.iter().map(&mut array_for).collect();
    let mut setup: Vec<Stmt> = parts.lasting.vars.iter().map(&mut array_for).collect();

    let define = |var: VarId, value: Expr| vec![declare(var), Stmt::assign(Place::var(var, value.ty.clone()), value)];
    // The first lane's counter is in a variable, so that the compiler sees lanes add to it in its own type, unwrapped.
    let start_at =
        |iteration: Expr| [define(first, make::counter_at(counter, iteration)), declarations.clone()].concat();
    let (at, lanes_value) = (kernel.region.read(block), kernel.region.read(lanes));
    let is_whole = Expr::binary(BinaryOp::Eq, lanes_value.clone(), width.clone());
    let left = make::min(make::apply(iterations.clone(), BinaryOp::Sub, at.clone()), width.clone()).cast(Type::INT);
    let (first, lanes_var, lanes) = (kernel.region.read(first), lanes, lanes_value);
    let mut emitter =
        Emitter { kernel, counter, recomputed: plan.recomputed, arrays, width: width.clone(), first, lanes };
    setup.extend(emitter.run(&parts.lasting.start, true, Extent::Full));
    let finish = [parts.lasting.prepare.clone(), emitter.run(&parts.lasting.merge, true, Extent::Full)].concat();

    let (mut end, mut tail) = (iterations.clone(), Vec::new());
    let comment = Stmt::verbatim("/* The same, for the iterations that are left. */");
    let body = match emitter.body(&plan.pieces, shape, traffic) {
        (any, None) => [define(lanes_var, left), start_at(at), any].concat(),
        (whole, Some(rest)) if is_shared => {
            let choice = Stmt::new(StmtKind::If(is_whole, whole, [vec![comment], rest].concat()));
            [define(lanes_var, left), start_at(at), vec![choice]].concat()
        }
        // With the last block outside the loop, what lanes keep from block to block can stay in registers.
        (whole, Some(rest)) => {
            let spare = make::apply(iterations.clone(), BinaryOp::Rem, width.clone());
            end = make::apply(iterations, BinaryOp::Sub, spare.clone());
            let rest = [vec![comment], define(lanes_var, spare.clone().cast(Type::INT)), start_at(end.clone()), rest];
            tail.push(Stmt::when(make::apply(spare, BinaryOp::Gt, make::int(0)), rest.concat()));
            [start_at(at), whole].concat()
        }
    };

    let header = Counter { step: width, ..Counter::upward(block, Expr::int(0, Type::LONG), end) };
    let site = repeated.site.filter(|_| is_shared);
    let blocks = [vec![make::as_stmt(Loop { site, header: Header::Counted(header), body })], tail].concat();
    if is_shared {
        let facts = kernel.shared_facts();
        kernel.shared_counter = block;
        kernel.facts.insert((kernel.region.site, block), facts);
    }
    if parts.lasting.is_per_thread {
        kernel.thread_setup.extend(setup);
        kernel.thread_finish.extend(finish);
        return [before, blocks].concat();
    }
    [before, setup, blocks, finish].concat()
}

/// `ty` with a last dimension for the lanes. Compilers vectorise no arrays of `bool`.
fn widened(ty: &Type, width: &Expr) -> Type {
    match ty {
        Type::Array(array) => widened(&array.element, width).array_of(array.length.clone().unwrap_or(make::int(1))),
        Type::Bool => Type::INT.array_of(width.clone()),
        _ => ty.clone().array_of(width.clone()),
    }
}

fn has_loops(pieces: &[Piece]) -> bool {
    let mut found = false;
    Piece::each(pieces, &mut |piece| found |= matches!(piece, Piece::Loop(..)));
    found
}

impl Emitter<'_, '_> {
    /// The code for any block; or for a whole block, and for one that is not.
    fn body(&mut self, pieces: &[Piece], shape: Shape, traffic: Traffic) -> (Vec<Stmt>, Option<Vec<Stmt>>) {
        let last_loop = pieces.iter().rposition(|piece| has_loops(std::slice::from_ref(piece)));
        let (head, tail) = pieces.split_at(last_loop.map_or(0, |at| at + 1));
        if !shape.stays_in_registers {
            return (self.pieces(pieces, Extent::Remaining), None);
        }
        if !head.is_empty() && traffic.contiguous == 0 && !self.has_effects(head) {
            let comment =
                Stmt::verbatim("/* In the last block, spare lanes repeat the last iteration and store nothing. */");
            return (
                [vec![comment], self.pieces(head, Extent::Padded), self.pieces(tail, Extent::Remaining)].concat(),
                None,
            );
        }
        (self.pieces(pieces, Extent::Full), Some(self.pieces(pieces, Extent::Remaining)))
    }

    fn has_effects(&self, pieces: &[Piece]) -> bool {
        let mut found = false;
        Piece::each(pieces, &mut |piece| {
            if let Piece::Run { stmts, in_order } = piece {
                let own = declared(stmts);
                let is_private = |var: VarId| self.arrays.contains_key(&var) || own.contains(&var);
                found |= *in_order
                    || any_stmt(stmts, &|stmt| target(stmt).is_some_and(|it| !it.root_var().is_some_and(is_private)));
            }
        });
        found
    }

    fn pieces(&mut self, pieces: &[Piece], extent: Extent) -> Vec<Stmt> {
        let mut out = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Uniform(stmt) => out.push(stmt.clone()),
                Piece::Run { stmts, in_order } => out.extend(self.run(stmts, *in_order, extent)),
                Piece::Any { flag, mask } => {
                    let lane = self.kernel.region.temporary("lane", Type::INT);
                    let (place, element) = (self.kernel.region.place(*flag), self.element(*mask, lane));
                    let gather = Expr::binary(BinaryOp::BitOr, place.clone().load(), element.load());
                    out.extend([
                        declare(*flag),
                        Stmt::assign(place.clone(), make::number(0, &place.ty)),
                        Stmt::verbatim(format!("#pragma omp simd reduction(|:{})", placeholder(*flag))),
                        make::repeat(lane, self.count(extent), vec![Stmt::assign(place, gather)]),
                    ]);
                }
                Piece::If(condition, then, otherwise) => {
                    let arms = (self.pieces(then, extent), self.pieces(otherwise, extent));
                    out.push(Stmt::new(StmtKind::If(condition.clone(), arms.0, arms.1)));
                }
                Piece::Loop(label, header, body) => {
                    let repeated =
                        make::as_stmt(Loop { site: None, header: header.clone(), body: self.pieces(body, extent) });
                    out.push(match label {
                        Some(label) => Stmt::new(StmtKind::Block(*label, vec![repeated])),
                        None => repeated,
                    });
                }
            }
        }
        out
    }

    fn count(&self, extent: Extent) -> Expr {
        if extent == Extent::Remaining { self.lanes.clone() } else { self.width.clone() }
    }

    fn element(&self, var: VarId, lane: VarId) -> Place {
        let array = self.arrays.get(&var).copied().unwrap_or(var);
        self.kernel.region.place(array).index(self.kernel.region.read(lane))
    }

    /// One loop over lanes. Its scalars are loaded first and stored last whatever the mask, so that branches become
    /// selections and no store needs a mask.
    fn run(&mut self, stmts: &[Stmt], in_order: bool, extent: Extent) -> Vec<Stmt> {
        let mut stmts = stmts.to_vec();
        let born = declared(&stmts);
        let elsewhere: Vars = self.arrays.keys().chain(self.recomputed.iter().map(|(var, _)| var)).copied().collect();
        let own: Vec<VarId> = undeclare(&mut stmts).into_iter().filter(|var| !elsewhere.contains(var)).collect();
        if stmts.is_empty() {
            return Vec::new();
        }
        let lane = self.kernel.region.temporary("lane", Type::INT);
        let (used, written) = (mentioned(&stmts), assigned(&stmts));
        let mut body = self.subscripts(&used, lane, extent);
        let mut stores = Vec::new();
        for var in self.arrays.keys().copied().filter(|var| used.contains(var)).collect::<Vec<_>>() {
            let place = self.kernel.region.place(var);
            if !place.ty.is_scalar() {
                self.transpose(&mut stmts, var, lane);
                continue;
            }
            let element = self.element(var, lane);
            if store_directly(&mut stmts, var, &element) {
                continue;
            }
            body.push(declare(var));
            if fate(&stmts, var) != Fate::Overwritten {
                let value = if born.contains(&var) {
                    make::number(0, &place.ty)
                } else {
                    element.clone().load().cast(place.ty.clone())
                };
                body.push(Stmt::assign(place.clone(), value));
            }
            if written.contains(&var) {
                stores.push(Stmt::assign(element.clone(), place.load().cast(element.ty)));
            }
        }
        let mut body = [body, own.into_iter().map(declare).collect(), stmts, stores].concat();
        narrow_scopes(self.kernel, &mut body);
        let repeated = make::repeat(lane, self.count(extent), body);
        if in_order { vec![repeated] } else { vec![Stmt::verbatim("#pragma omp simd"), repeated] }
    }

    /// The definitions of the counter and of the subscripts that `used` needs.
    fn subscripts(&self, used: &Vars, lane: VarId, extent: Extent) -> Vec<Stmt> {
        let mut lane = self.kernel.region.read(lane);
        if extent == Extent::Padded {
            lane = make::min(lane, make::apply(self.lanes.clone(), BinaryOp::Sub, make::int(1)));
        }
        let value = make::advance(self.first.clone(), make::apply(lane, BinaryOp::Mul, self.counter.step.clone()));
        let (mut needed, mut out) = (used.clone(), Vec::new());
        for (var, value) in self.recomputed.iter().rev().chain([&(self.counter.var, value)]) {
            if needed.contains(var) {
                needed.extend(vars_in(hotloop_ir::Node::Expr(value)));
                out.splice(0..0, [declare(*var), Stmt::assign(self.kernel.region.place(*var), value.clone())]);
            }
        }
        out
    }

    /// Turns `a[i][j]` into `a_lanes[i][j][lane]`.
    fn transpose(&self, stmts: &mut [Stmt], var: VarId, lane: VarId) {
        fn rebuilt(place: &Place, array: &Place) -> Place {
            match &place.kind {
                PlaceKind::Index(whole, index) => rebuilt(whole, array).index(index.clone()),
                _ => array.clone(),
            }
        }
        let Some(array) = self.arrays.get(&var).map(|array| self.kernel.region.place(*array)) else { return };
        hotloop_ir::rewrite(stmts, &mut |node| match node {
            NodeMut::Place(place) if place.ty.is_scalar() && place.root_var() == Some(var) => {
                *place = rebuilt(place, &array).index(self.kernel.region.read(lane));
            }
            // An element that was `bool` is now an `int`.
            NodeMut::Expr(expr) => {
                if let Some(place) = expr.as_place().filter(|place| place.ty != expr.ty) {
                    *expr = place.clone().load().cast(expr.ty.clone());
                }
            }
            NodeMut::Stmt(Stmt { kind: StmtKind::Assign(place, value), .. })
                if place.ty != value.ty && value.ty == Type::Bool =>
            {
                *value = value.clone().cast(place.ty.clone());
            }
            _ => {}
        });
    }
}

/// Removes the declarations outside any inner loop, and returns their variables.
fn undeclare(body: &mut Vec<Stmt>) -> Vec<VarId> {
    let mut vars = Vec::new();
    body.retain_mut(|stmt| {
        if let StmtKind::Declare(var) = stmt.kind {
            vars.push(var);
            return false;
        }
        if let StmtKind::If(..) = stmt.kind {
            bodies_mut(stmt).into_iter().for_each(|arm| vars.extend(undeclare(arm)));
        }
        !matches!(&stmt.kind, StmtKind::If(_, then, otherwise) if then.is_empty() && otherwise.is_empty())
    });
    vars
}

/// Stores straight to `element` a value that is only set, and tells whether it did.
fn store_directly(stmts: &mut [Stmt], var: VarId, element: &Place) -> bool {
    let mut users = stmts.iter_mut().filter(|stmt| mentions(stmt, var));
    if let (Some(Stmt { kind: StmtKind::Assign(place, value), .. }), None) = (users.next(), users.next())
        && place.as_var() == Some(var)
        && place.ty == element.ty
        && !reads(value, var)
    {
        *place = element.clone();
        return true;
    }
    false
}
