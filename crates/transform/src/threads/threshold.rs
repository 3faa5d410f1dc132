//! The amount of work below which starting threads costs more than they save.

use hotloop_ir::{BinaryOp, Expr, Node, Stmt, Type};

use crate::dataflow::{Vars, bodies, changed_by, has_loop, one};
use crate::kernel::{Kernel, Nest};
use crate::scalar::may_fault;
use crate::{cost, make};

/// Simple operations that take about as long as waking a team and joining it again, a few times over.
const WORTH_THREADS: f64 = 20_000.0;
/// The iterations taken for an inner loop whose count is not known ahead.
const GUESSED_TRIPS: f64 = 32.0;
const OPERATIONS_PER_SECOND: f64 = 1e9;

/// Threads pay when the product of `factors` is at least `least`.
#[derive(Clone)]
pub struct Threshold {
    factors: Vec<Expr>,
    least: f64,
}

/// The work of one iteration: `unit` times the product of `factors`.
#[derive(Default)]
struct Work {
    factors: Vec<Expr>,
    unit: f64,
}

pub fn threshold(nest: &Nest, seconds_per_iteration: Option<f64>) -> Threshold {
    let root = &nest.proof.region.root;
    let Work { mut factors, mut unit } = work(&Kernel::new(nest), &root.body, &changed_by(root));
    if let Some(seconds) = seconds_per_iteration.filter(|_| factors.is_empty()) {
        unit = unit.max(seconds * OPERATIONS_PER_SECOND);
    }
    factors.insert(0, make::trip_count(&nest.counter));
    Threshold { factors, least: WORTH_THREADS / unit.max(1.0) }
}

fn work(kernel: &Kernel, body: &[Stmt], changing: &Vars) -> Work {
    let mut total = Work::default();
    let mut straight = 0.0;
    for stmt in body {
        if !has_loop(one(stmt)) {
            straight += cost::of_straight_code(one(stmt));
            continue;
        }
        for inner in bodies(stmt) {
            let mut part = work(kernel, inner, changing);
            if let Some(repeated) = stmt.as_loop() {
                let is_known = |count: &Expr| {
                    kernel.stability.is_invariant(Node::Expr(count), changing) && !may_fault(kernel, count)
                };
                match repeated.counter().map(make::trip_count).filter(is_known) {
                    Some(count) => match kernel.constant(&count) {
                        Some(count) => part.unit *= count.max(0) as f64,
                        None => part.factors.insert(0, count),
                    },
                    None => part.unit *= GUESSED_TRIPS,
                }
            }
            let size = |work: &Work| work.unit * GUESSED_TRIPS.powi(work.factors.len() as i32);
            if size(&part) > size(&total) {
                total = part;
            }
        }
    }
    total.unit += straight / GUESSED_TRIPS.powi(total.factors.len() as i32);
    total
}

impl Threshold {
    /// Threads start however little work there is.
    pub const NONE: Threshold = Threshold { factors: Vec::new(), least: 0.0 };

    /// `None` where any two iterations are worth it.
    pub fn condition(&self, is_vectorised: bool) -> Option<Expr> {
        let least = self.least * if is_vectorised { 2.0 } else { 1.0 };
        let magnitude = 10f64.powf(least.log10().floor()).max(1.0);
        let least = (least / magnitude).round() * magnitude;
        let plain = |count: &Expr| match &count.kind {
            hotloop_ir::ExprKind::Cast(inner) => (**inner).clone(),
            _ => count.clone(),
        };
        match self.factors.as_slice() {
            _ if least <= 2.0 => None,
            [count] => Some(make::apply(plain(count), BinaryOp::Ge, make::int(least as i128))),
            factors => {
                let factors = factors.iter().map(|count| plain(count).cast(Type::DOUBLE));
                let product = factors.reduce(|left, right| Expr::binary(BinaryOp::Mul, left, right))?;
                Some(Expr::binary(BinaryOp::Ge, product, Expr::float(least, Type::DOUBLE)))
            }
        }
    }
}
