//! Chooses which loops of a nest run on vector units, and how.

mod access;
mod borders;
mod lanes;
mod linear;
mod pack;
mod simd;

use hotloop_ir::{Loop, Node, Stmt, StmtKind, walk};

use lanes::{Traffic, WIDE};
pub use simd::{has_only_clauses, reduction_clauses};

use self::access::{Access, Strides};
use crate::dataflow::{
    any_stmt, assigned, bodies, bodies_mut, changed_by, declared, each_stmt, has_loop, height, may_leave, target,
};
use crate::kernel::{Facts, Kernel, narrow_scopes};
use crate::scalar::hoist_from;
use crate::{cost, make};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vectors {
    /// How many levels of loops should run inside the vector loop: 0 vectorises innermost loops where they allow it.
    pub level: usize,
    /// The lanes of a block, in vectors of the widest type; `None` for [`WIDE`] blocks.
    pub registers: Option<usize>,
    pub vector_bytes: usize,
    pub skips_idle_branches: bool,
    pub packs_members: bool,
}

/// What came of vectorising a nest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vectorised {
    pub simd_loops: usize,
    pub lane_loops: usize,
    pub traffic: Traffic,
    /// The lanes of a block; 0 if there are only `simd` loops.
    pub width: usize,
    /// An inner vector loop ends by combining its lanes, which costs the more the shorter it is.
    pub sums_across_lanes: bool,
    pub has_costly_branch: bool,
    /// The innermost loops do so little that they wait on their own results, unless many lanes are in flight.
    pub is_light: bool,
    pub is_packed: bool,
}

impl Vectorised {
    pub fn loops(&self) -> usize {
        self.simd_loops + self.lane_loops
    }
}

/// The cost of a loop's body, in simple operations, below which it is light and from which it is heavy.
const LIGHT: f64 = 16.0;
const HEAVY: f64 = 60.0;

struct Pass<'k, 'p> {
    kernel: &'k mut Kernel<'p>,
    options: Vectors,

    /// The shared loop's iterations use data that only exists inside the team of threads.
    has_thread_data: bool,
    done: Vectorised,
}

pub fn vectorise(kernel: &mut Kernel, code: &mut Vec<Stmt>, options: Vectors) -> Vectorised {
    let is_packed = options.packs_members && pack::pack_members(kernel, code);
    let has_thread_data = !kernel.thread_setup.is_empty();
    let mut pass = Pass {
        kernel,
        options,
        has_thread_data,
        done: Vectorised { is_packed, is_light: true, ..Vectorised::default() },
    };
    pass.body(code);
    pass.done
}

impl Pass<'_, '_> {
    /// The facts of a loop that can be vectorised.
    fn usable(&self, repeated: &Loop) -> Option<Facts> {
        let facts = self.kernel.facts_of(repeated)?;
        let (body, inside) = (&repeated.body, declared(&repeated.body));
        let mut is_settled = facts.privates.is_empty() && facts.inductions.is_empty() && repeated.counter()?.declares;
        each_stmt(body, &mut |stmt| {
            let outer = target(stmt).and_then(|it| it.as_var()).or(crate::dataflow::counter_of(stmt));
            is_settled &= outer
                .is_none_or(|var| inside.contains(&var) || facts.accumulators().any(|it| it.as_var() == Some(var)));
        });
        let is_plain = !any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Call(_) | StmtKind::Opaque { .. }))
            && !body.iter().any(may_leave)
            && !repeated.may_divide_alike_in_some_lanes()
            && !assigned(body).contains(&repeated.counter()?.var);
        (is_settled
            && is_plain
            && facts.accumulators().all(|place| place.as_var().is_some())
            && (self.kernel.may_round || !facts.rounds() || lanes::keeps_order(repeated, facts))
            && (simd::suits_simd(self.kernel, repeated, facts) || lanes::fits_lanes(self.kernel, repeated, facts)))
        .then(|| facts.clone())
    }

    /// Whether a loop on a deepest path through `body` can be vectorised with `level` loops inside it.
    fn has_deeper_choice(&self, body: &[Stmt], level: usize) -> bool {
        let deepest = height(body);
        body.iter().filter(|stmt| deepest > level && height(std::slice::from_ref(stmt)) == deepest).any(|stmt| {
            stmt.as_loop().is_some_and(|inner| self.usable(inner).is_some())
                || bodies(stmt).into_iter().any(|inner| self.has_deeper_choice(inner, level))
        })
    }

    fn body(&mut self, body: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(body) {
            let chosen = stmt.as_loop().and_then(|repeated| {
                let facts =
                    self.usable(repeated).filter(|_| !self.has_deeper_choice(&repeated.body, self.options.level))?;
                Some((repeated.clone(), facts))
            });
            match chosen {
                Some((repeated, facts)) => body.extend(self.repeat(repeated, &facts)),
                None => {
                    bodies_mut(&mut stmt).into_iter().for_each(|inner| self.body(inner));
                    body.push(stmt);
                }
            }
        }
    }

    fn repeat(&mut self, repeated: Loop, facts: &Facts) -> Vec<Stmt> {
        let is_shared = self.kernel.is_shared(&repeated);
        let split =
            if is_shared && self.has_thread_data { None } else { borders::peel_borders(self.kernel, &repeated) };
        let (mut before, mut repeated, after) = match split {
            Some(split) => (split.before, split.interior, split.after),
            None => (Vec::new(), repeated, Vec::new()),
        };
        narrow_scopes(self.kernel, &mut repeated.body);
        if !before.is_empty() {
            hoist_from(self.kernel, &mut repeated.body);
        }
        let facts = &self.kernel.facts_of(&repeated).unwrap_or(facts).clone();
        self.done.has_costly_branch |= lanes::has_costly_branch(&repeated.body);
        self.done.sums_across_lanes |= !is_shared && !has_loop(&repeated.body) && !facts.reductions.is_empty();
        each_stmt(&[make::as_stmt(repeated.clone())], &mut |stmt| {
            if let Some(inner) = stmt.as_loop().filter(|inner| !has_loop(&inner.body)) {
                self.done.is_light &= cost::of_straight_code(&inner.body) < LIGHT;
            }
        });
        // Threads do better with whole blocks of a costly loop than with odd stretches of it.
        let is_heavy = is_shared && cost::of_straight_code(&repeated.body) >= HEAVY;
        let prefers_lanes =
            (self.options.skips_idle_branches || is_heavy) && lanes::fits_lanes(self.kernel, &repeated, facts);
        let traffic = if simd::suits_simd(self.kernel, &repeated, facts) && !prefers_lanes {
            self.done.simd_loops += 1;
            let traffic = traffic_of(&repeated);
            before.extend(simd::mark_simd(self.kernel, repeated, facts));
            traffic
        } else {
            self.done.lane_loops += 1;
            let is_long_run = !has_loop(&repeated.body) && cost::of_straight_code(&repeated.body) >= HEAVY;
            let width = self.width(&repeated);
            let shape = lanes::Shape {
                width: if is_long_run && !self.options.skips_idle_branches { (2 * width).min(WIDE) } else { width },
                stays_in_registers: !is_long_run && width < WIDE,
                separates_gathers: is_long_run,
                skips_idle_branches: self.options.skips_idle_branches,
            };
            self.done.width = self.done.width.max(shape.width);
            let (code, traffic) = lanes::spread_over_lanes(self.kernel, repeated, facts, shape);
            before.extend(code);
            traffic
        };
        self.done.traffic.contiguous += traffic.contiguous;
        self.done.traffic.scattered += traffic.scattered;
        self.done.traffic.has_uneven_loops |= traffic.has_uneven_loops;
        [before, after].concat()
    }

    /// So many vectors of the data that the loop computes with, and at least one of the narrowest that it touches.
    fn width(&self, repeated: &Loop) -> usize {
        let Some(registers) = self.options.registers else { return WIDE };
        let (mut widest, mut narrowest) = (4, 4);
        walk(&repeated.body, &mut |node| {
            if let Node::Place(place) = node
                && let Some(size) = self.kernel.region.program.size_of(&place.ty).map(|size| size as usize)
            {
                widest = if place.ty.is_float() { widest.max(size.min(8)) } else { widest };
                narrowest = if place.ty.is_int() && place.as_var().is_none() { narrowest.min(size) } else { narrowest };
            }
        });
        let bytes = self.options.vector_bytes;
        (registers * bytes / widest).max(bytes / narrowest).min(WIDE / 2)
    }
}

fn traffic_of(repeated: &Loop) -> Traffic {
    let Some(counter) = repeated.counter() else { return Traffic::default() };
    let accesses = Strides::new(repeated, counter.var, &changed_by(repeated)).accesses(&repeated.body);
    let count = |wanted| accesses.iter().filter(|(_, access)| *access == wanted).count();
    Traffic { contiguous: count(Access::Contiguous), scattered: count(Access::Scattered), has_uneven_loops: false }
}
