//! An outline in closed code: all that the host does for one loop, and its kernels.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use hotloop_analysis::{Footprint, Guard, Remark, Touched, Walk};
use hotloop_ir::closed::{Argument, Closed, Closing, Obstacle, Space, Spaces};
use hotloop_ir::{Expr, ExprKind, Node, NodeMut, Stmt, VarId, simplify};
use hotloop_transform::make;

use super::arrays::{Array, arrays};
use super::function::Function;
use super::outline::{Draft, Outline, Scratch, launched};
use super::pointers::{self, Pointers};
use super::totals::Total;
use crate::gpu::kernel::{Axis, Kernel};
use crate::gpu::{Settings, precision, print, tiling};

/// Its parts are in the order in which they run.
pub struct Unit {
    pub name: String,
    pub closed: Closed,
    pub arguments: Vec<Argument>,
    /// In the user's terms, what the host reads from memory.
    pub host_pointers: Vec<Expr>,
    pub opening: Vec<Stmt>,
    /// The loop has iterations.
    pub runs: Expr,
    pub preamble: Vec<Stmt>,
    pub guards: Vec<Guard>,
    pub setup: Vec<Stmt>,
    pub arrays: Vec<Array>,
    pub host: Vec<Stmt>,
    pub functions: Vec<Function>,
    /// Each with the user's name, its address and its value.
    pub results: Vec<(String, Expr, Expr)>,
    pub spaces: Spaces,
    /// The parameter that holds the rows of each table.
    pub rows: BTreeMap<Space, VarId>,
    pub steps: Vec<String>,
}

fn remark(Obstacle { span, text }: Obstacle) -> Remark {
    Remark { span, text }
}

impl Unit {
    pub fn new(outline: &Outline, name: String, runs: &Expr, settings: &Settings) -> Result<Unit, Remark> {
        let (memory, region) = (&outline.memory, &outline.memory.region);
        let refuse = |text| Remark { span: region.program[region.site].span, text };
        let mut closed = Closed::default();
        closed.reserve(print::reserved_names());
        let mut closing = Closing::new(region, closed, &memory.read_only);
        closing.trust(runs);
        let closed_runs = closing.expr(runs).map_err(remark)?;
        let opening = std::mem::take(&mut closing.preamble);
        for touched in memory.touched.iter().filter(|it| !matches!(it.footprint.walk.first(), Some(Walk::When(_)))) {
            match touched.footprint.walk.first() {
                Some(Walk::For(counter)) => closing.trust(&counter.bound),
                _ => touched.footprint.parts().into_iter().for_each(|part| closing.trust(part)),
            }
        }

        // What runs ahead of the kernels goes first, as they take some of the user's variables for their own.
        let tests = memory.tests.iter().cloned().map(Guard::Holds);
        let (cheap, rest) =
            outline.guards.split_at(outline.guards.iter().take_while(|it| matches!(it, Guard::Holds(_))).count());
        let all_guards: Vec<Guard> = cheap.iter().cloned().chain(tests).chain(rest.iter().cloned()).collect();
        let guards = close_guards(&mut closing, &all_guards).map_err(remark)?;
        let touched = |it: &Touched| Ok(Touched { footprint: footprint(&mut closing, &it.footprint)?, ..it.clone() });
        let touched: Vec<Result<Touched, Obstacle>> = memory.touched.iter().map(touched).collect();
        let setup = closing.stmts(&outline.setup).map_err(remark)?;
        let result = |(place, value): &(hotloop_ir::Place, Expr)| {
            Ok((make::hint(region, place), closing.expr(&place.clone().address())?, closing.expr(value)?))
        };
        let results = outline.results.iter().map(result).collect::<Result<_, _>>().map_err(remark)?;
        let host = closing.stmts(&outline.host).map_err(remark)?;
        let drafts = outline.kernels.iter().map(|draft| close_draft(&mut closing, draft));
        let drafts: Vec<Draft> = drafts.collect::<Result<_, _>>().map_err(remark)?;
        let touched: Vec<Touched> = touched.into_iter().collect::<Result<_, _>>().map_err(remark)?;

        let Closing { closed, arguments, preamble, read_only, .. } = closing;
        let loaded = simplify::declared(&[opening.clone(), preamble.clone()].concat());
        let scratch = drafts.iter().flat_map(|draft| &draft.scratch).map(|it| it.pointer);
        let mut spaces = Spaces::new(arguments.iter().map(|it| it.var).chain(loaded).chain(scratch));
        [&setup, &host].into_iter().chain(drafts.iter().map(|draft| &draft.body)).for_each(|body| spaces.follow(body));
        let mut unit = Unit {
            name,
            closed,
            arguments,
            host_pointers: host_pointers(outline, runs, &all_guards),
            opening,
            runs: closed_runs,
            preamble,
            guards,
            setup,
            arrays: Vec::new(),
            host,
            functions: Vec::new(),
            results,
            spaces,
            rows: BTreeMap::new(),
            steps: outline.steps.clone(),
        };
        let mut dereferenced = BTreeSet::new();
        let count = drafts.len();
        for (number, draft) in drafts.into_iter().enumerate() {
            let name = if count == 1 { unit.name.clone() } else { format!("{}_{}", unit.name, number + 1) };
            dereferenced.extend(
                unit.add_kernel(name, draft, &read_only, memory.assumptions.is_empty(), settings).map_err(refuse)?,
            );
        }
        unit.arrays = arrays(&unit, &dereferenced, &memory.touched, touched).map_err(refuse)?;
        Ok(unit)
    }

    /// Returns the spaces that it uses. The error is a clause.
    fn add_kernel(
        &mut self,
        name: String,
        draft: Draft,
        read_only: &[hotloop_ir::Place],
        are_apart: bool,
        settings: &Settings,
    ) -> Result<BTreeSet<Space>, String> {
        let Draft { axes, mut body, totals, scratch } = draft;
        // Its value on the device means nothing to the host.
        if let Some(var) = totals.iter().flat_map(|total| &total.host).find(|&&it| self.closed.var(it).ty.is_pointer())
        {
            let name = self.closed.var(*var).name.trim_end_matches("_total");
            return Err(format!("the pointer `{name}` is used after it"));
        }
        let own: HashSet<VarId> =
            simplify::declared(&body).into_iter().chain(scratch.iter().map(|it| it.pointer)).collect();
        let mut tests = pointers::hoist_comparisons(&mut self.closed, &mut body, &own);
        tests.extend(pointers::anchor_bounds(&mut self.closed, &self.spaces, &mut body, &own));
        let number = self.functions.len();
        simplify::for_each_list(&mut self.host, &mut |list| {
            if let Some(at) = list.iter().position(|stmt| launched(stmt) == Some(number)) {
                list.splice(at..at, tests.clone());
            }
        });
        self.closed.edit(|region| simplify::remove_dead_code(region, &mut body));

        let (mut used, written) = pointers::used(&self.spaces, &body);
        used.retain(|space| *space != Space::Private && !scratch.iter().any(|it| *space == Space::Root(it.pointer)));
        let mut pointers = Pointers { closed: &mut self.closed, spaces: &self.spaces, rows: &mut self.rows };
        let is_loaded = |place: &&hotloop_ir::Place| {
            body.iter().any(|stmt| Node::Stmt(stmt).any(&mut |node| matches!(node, Node::Place(it) if it == *place)))
        };
        let mut read_only: Vec<_> = read_only.iter().filter(is_loaded).cloned().collect();
        read_only.retain_mut(|place| pointers.translate(NodeMut::Place(place)).is_ok());
        body.iter_mut().try_for_each(|stmt| pointers.translate(NodeMut::Stmt(stmt)))?;

        let is_constant = |var: &VarId| {
            let rows = self.rows.iter().filter(|(_, rows)| *rows == var).map(|(space, _)| space.clone());
            let spaces: BTreeSet<Space> = self.spaces.of_var(*var).into_iter().chain(rows).collect();
            self.closed.var(*var).ty.is_pointer() && !own.contains(var) && spaces.is_disjoint(&written)
        };
        let constant_arrays: Vec<VarId> = super::function::mentioned(&body).into_iter().filter(is_constant).collect();
        let mut pointers = Vec::from_iter(super::function::mentioned(&body));
        pointers.retain(|var| self.closed.var(*var).ty.is_pointer() && !own.contains(var));
        let is_separate = |&var: &VarId| {
            let spaces = self.spaces.of_var(var);
            let is_apart = |&other: &VarId| other == var || self.spaces.of_var(other).is_disjoint(&spaces);
            are_apart && !spaces.is_empty() && pointers.iter().all(is_apart)
        };
        let separate_arrays = pointers.iter().copied().filter(is_separate).collect();
        let axis = |(&(index, count), along): (&(VarId, VarId), &str)| {
            let (name, ty) = (self.closed.var(index).name.replace("_index", ""), self.closed.var(index).ty.clone());
            let first = self.closed.temporary(format!("{name}_first"), ty.clone());
            Axis { index, count, first, thread: self.closed.temporary(format!("thread_{along}"), ty) }
        };
        let axes = axes.iter().zip(["x", "y", "z"]).map(axis).collect();
        let accumulators = totals.iter().flat_map(|total| total.thread.clone()).collect();
        let mut kernel =
            Kernel { axes, body, accumulators, constant_arrays, separate_arrays, read_only, approximates: false };
        let mut steps = precision::relax(&mut self.closed, &mut kernel, settings);

        // Points that run side by side on one thread would share its scratch.
        let plain = Settings { shares_memory: false, tiles_registers: false, ..*settings };
        let block = tiling::arrange(&mut self.closed, &kernel, if scratch.is_empty() { settings } else { &plain });
        steps.extend(block.steps.clone());
        let mut function = Function {
            name,
            builtins: Vec::new(),
            block,
            shapes: Vec::new(),
            body: Vec::new(),
            params: Vec::new(),
            counts: kernel.axes.iter().map(|axis| axis.count).collect(),
            totals,
            parts: None,
            scratch,
            constant_arrays: kernel.constant_arrays,
            approximates: kernel.approximates,
        };
        function.assemble(&mut self.closed, &kernel.axes)?;
        self.functions.push(function);
        for step in steps {
            if !self.steps.contains(&step) {
                self.steps.push(step);
            }
        }
        Ok(used)
    }
}

pub fn guard_parts(guard: &Guard) -> Vec<&Expr> {
    match guard {
        Guard::Holds(test) => vec![test],
        Guard::Apart { written, others } => others.iter().chain([written]).flat_map(Footprint::parts).collect(),
        Guard::Distinct(footprint) => footprint.parts(),
        Guard::Rehearsed(rehearsal) => vec![&rehearsal.first],
    }
}

fn footprint(closing: &mut Closing, user: &Footprint) -> Result<Footprint, Obstacle> {
    let level = |level: &Walk| match level {
        Walk::For(counter) => {
            closing.counter(&hotloop_ir::Counter { declares: true, ..counter.clone() }).map(Walk::For)
        }
        Walk::When(test) => closing.expr(test).map(Walk::When),
    };
    let walk = user.walk.iter().map(level).collect::<Result<_, _>>()?;
    let range = user.range.as_ref().map(|(start, end)| Ok((closing.expr(start)?, closing.expr(end)?))).transpose()?;
    Ok(Footprint { name: user.name.clone(), walk, base: closing.expr(&user.base)?, range })
}

fn close_guards(closing: &mut Closing, guards: &[Guard]) -> Result<Vec<Guard>, Obstacle> {
    let (mut closed, mut tests) = (Vec::new(), HashSet::new());
    for guard in guards {
        closed.push(match guard {
            Guard::Holds(test) => match simplify::fold(closing.expr(test)?) {
                test if test.as_int() == Some(1) || !tests.insert(test.clone()) => continue,
                test => Guard::Holds(test),
            },
            Guard::Apart { written, others } => Guard::Apart {
                written: footprint(closing, written)?,
                others: others.iter().map(|other| footprint(closing, other)).collect::<Result<_, _>>()?,
            },
            Guard::Distinct(rows) => Guard::Distinct(footprint(closing, rows)?),
            // Its buffer has no count, so the loop was refused for that. If not, it stays on the host.
            Guard::Rehearsed(_) => Guard::Holds(Expr::truth(false)),
        });
    }
    Ok(closed)
}

fn close_draft(closing: &mut Closing, draft: &Draft) -> Result<Draft, Obstacle> {
    let mut closed = Draft::default();
    for &(index, count) in &draft.axes {
        closed.axes.push((closing.declare(index)?, closing.declared(count)?));
    }
    for &Scratch { pointer, count } in &draft.scratch {
        closed.scratch.push(Scratch { pointer: closing.declare(pointer)?, count: closing.declared(count)? });
    }
    for total in &draft.totals {
        let host = total.host.iter().map(|&var| closing.declared(var)).collect::<Result<_, _>>()?;
        let thread = total.thread.iter().map(|&var| closing.declare(var)).collect::<Result<_, _>>()?;
        closed.totals.push(Total { rule: total.rule, host, thread });
    }
    closed.body = closing.stmts(&draft.body)?;
    Ok(closed)
}

fn host_pointers(outline: &Outline, runs: &Expr, guards: &[Guard]) -> Vec<Expr> {
    let footprints = outline.memory.touched.iter().flat_map(|it| it.footprint.parts());
    let results = outline.results.iter().map(|(_, value)| value);
    let values = footprints.chain(guards.iter().flat_map(guard_parts)).chain(results).chain([runs]).map(Node::Expr);
    let (mut pointers, mut addressed) = (Vec::new(), HashSet::new());
    hotloop_ir::walk(&outline.memory.region.root.body, &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Address(place), .. }) = node {
            addressed.extend(place.as_var());
        }
    });
    for node in values.chain(outline.setup.iter().chain(&outline.host).map(Node::Stmt)) {
        node.walk(&mut |node| {
            if let Node::Expr(Expr {
                kind: ExprKind::Load(it) | ExprKind::VectorData(it) | ExprKind::VectorSize(it),
                ..
            }) = node
                && it.as_var().is_none_or(|var| addressed.contains(&var))
                && !pointers.contains(&(**it).clone().address())
            {
                pointers.push((**it).clone().address());
            }
        });
    }
    pointers
}
