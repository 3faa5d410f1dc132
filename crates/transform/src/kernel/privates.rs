//! Gives each iteration its own private variables and induction variables.
//!
//! ```text
//! for (i = 0; i < n; i++) {       for (int i = 0; i < n - 1; i++) {
//!     t = f(a[i]);                    int k = k_start + 2 * i;
//!     b[k] = t; k += 2;               double t = f(a[i]);
//! }                                   b[k] = t; k += 2;
//! use(t);                         }
//!                                 /* the last iteration, on the original t */
//! ```
//!
//! Legality: the loop's proof lists these variables as written before they are read, or as advanced by a fixed step.

use hotloop_analysis::{LastValue, Selection};
use hotloop_ir::{BinaryOp, Counter, Expr, Header, Loop, Node, Place, Stmt, Type};

use super::{Facts, Kernel, key};
use crate::dataflow::{address_taken, bodies_mut, changed_by, counter_of, mentioned, target};
use crate::make::{self, bind, declare};

/// The code for an independent loop; the loop unchanged, as the error, where its last values can't be kept.
pub fn privatise(kernel: &mut Kernel, mut repeated: Box<Loop>) -> Result<Vec<Stmt>, Box<Loop>> {
    let (Some(old_key), Some(mut counter)) = (key(&repeated), repeated.counter().cloned()) else {
        return Err(repeated);
    };
    let Some(mut facts) = kernel.facts.get(&old_key).cloned() else { return Err(repeated) };
    let is_shared = kernel.is_shared(&repeated);
    let taken = address_taken(&repeated.body);
    let is_traceable = |place: &Place| place.ty.is_scalar() && !place.root_var().is_some_and(|it| taken.contains(&it));
    // Only the shared loop is known to run, which keeping last values relies on.
    let keeps_values = facts.has_last_values() || facts.counter_is_live || facts.inductions.iter().any(|it| it.is_live);
    if (!is_shared && (facts.has_last_values() || !facts.scratch.is_empty()))
        || facts.privates.iter().any(|it| it.last_value == LastValue::Conditional && !is_traceable(&it.place))
    {
        return Err(repeated);
    }

    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut saved = Vec::new();
    let mut save = |kernel: &mut Kernel, name: &str, value: Expr| {
        let place = bind(&mut kernel.region, &mut saved, name, value.clone());
        place.as_var().filter(|_| is_shared).into_iter().for_each(|var| kernel.bind_outside(var, value.clone()));
        place.load()
    };
    let has_final = (facts.privates.iter().map(|it| it.last_value))
        .chain(facts.scratch.iter().filter(|it| it.workspace.is_none()).map(|it| it.last_value))
        .any(|value| value == LastValue::Final);
    let original = (counter.var, repeated.body.clone());
    let mut trips = make::trip_count(&counter);
    if keeps_values {
        let count = match (is_shared, has_final) {
            (true, true) => make::apply(trips, BinaryOp::Sub, make::int(1)),
            (true, false) => trips,
            (false, _) => make::max(trips, make::int(0)),
        };
        trips = save(kernel, "iterations", count);
    }
    if !kernel.stability.is_invariant(Node::Expr(&counter.start), &changed_by(&repeated)) {
        counter.start = save(kernel, "start", counter.start);
    }
    if !counter.declares {
        let (outer, own) = (kernel.region.place(counter.var), kernel.twin(counter.var));
        kernel.redirect(&mut repeated.body, &outer, own);
        facts.nodes(&mut |node| make::substitute(node, counter.var, &kernel.region.read(own)));
        (counter.var, counter.declares) = (own, true);
    }
    if is_shared {
        kernel.shared_counter = counter.var;
    }
    let new_key = (old_key.0, counter.var);
    let iteration = make::iteration(&counter, kernel.region.read(counter.var));
    let (privates, inductions) = (std::mem::take(&mut facts.privates), std::mem::take(&mut facts.inductions));
    kernel.facts.insert(new_key, Facts { counter_is_live: false, ..facts.clone() });
    repeated.header = Header::Counted(counter.clone());

    // Redirecting in the whole statement keeps the loop's own facts in step.
    let mut code = [make::as_stmt(*repeated)];
    let (mut prologue, mut epilogue) = (Vec::new(), Vec::new());
    for induction in inductions {
        let (outer, own) = (kernel.region.place(induction.var), kernel.twin(induction.var));
        let name = format!("{}_start", kernel.name(own));
        let start = save(kernel, &name, outer.clone().load());
        let at = |count: &Expr| {
            make::advance(start.clone(), make::apply(count.clone(), BinaryOp::Mul, induction.step.clone()))
        };
        kernel.redirect(&mut code, &outer, own);
        prologue.extend([declare(own), Stmt::assign(kernel.region.place(own), at(&iteration))]);
        if induction.is_live || has_final {
            after.push(Stmt::assign(outer, at(&trips)));
        }
    }
    for private in privates {
        let own = match private.place.as_var() {
            Some(var) => kernel.twin(var),
            None => {
                let name = make::hint(&kernel.region, &private.place);
                kernel.region.temporary(name, private.place.ty.clone())
            }
        };
        kernel.redirect(&mut code, &private.place, own);
        if mentioned(&code).contains(&own) {
            prologue.push(declare(own));
        }
        if private.last_value == LastValue::Conditional {
            let own = kernel.region.place(own);
            let latest = bind(&mut kernel.region, &mut before, "written_at", Expr::int(-1, Type::LONG));
            let written = bind(&mut kernel.region, &mut prologue, "written", make::int(0));
            bodies_mut(&mut code[0]).into_iter().for_each(|body| flag_stores(body, &own, &written));
            let keep =
                vec![Stmt::assign(latest.clone(), iteration.clone()), Stmt::assign(private.place.clone(), own.load())];
            epilogue.push(Stmt::when(make::is_set(written.load()), keep));
            let selection = Selection { key: latest, test: BinaryOp::Gt, companions: vec![private.place] };
            kernel.facts.entry(new_key).or_default().selections.push(selection);
        }
    }

    let [mut stmt] = code;
    if let hotloop_ir::StmtKind::Loop(repeated) = &mut stmt.kind {
        repeated.body = [prologue, std::mem::take(&mut repeated.body), epilogue].concat();
        if has_final {
            let last = make::counter_at(&counter, trips.clone());
            let test = if make::counts_down(&counter) { BinaryOp::Gt } else { BinaryOp::Lt };
            repeated.header = Header::Counted(Counter { test, bound: last.clone(), ..counter.clone() });
            after.extend(last_iteration(kernel, original.0, original.1, last, counter.var));
            trips = make::apply(trips, BinaryOp::Add, make::int(1));
        }
    }
    if facts.counter_is_live {
        after.push(Stmt::assign(kernel.region.place(original.0), make::counter_at(&counter, trips)));
    }
    Ok([saved, before, vec![stmt], after].concat())
}

/// The body once more, on the user's own variables, so that they keep its values.
fn last_iteration(
    kernel: &mut Kernel,
    counter: hotloop_ir::VarId,
    mut body: Vec<Stmt>,
    value: Expr,
    own_counter: hotloop_ir::VarId,
) -> Vec<Stmt> {
    forget_sites(&mut body);
    kernel.freshen(&mut body);
    let (outer, last) = (kernel.region.place(counter), kernel.twin(own_counter));
    kernel.redirect(&mut body, &outer, last);
    kernel.did("last iteration apart, for the values that it leaves");
    let comment = Stmt::verbatim("/* The last iteration leaves its values in the original variables. */");
    [vec![comment, declare(last), Stmt::assign(kernel.region.place(last), value)], body].concat()
}

/// Marks the loops in `body` as copies about which nothing is known.
pub fn forget_sites(body: &mut [Stmt]) {
    hotloop_ir::rewrite(body, &mut |node| {
        if let hotloop_ir::NodeMut::Stmt(Stmt { kind: hotloop_ir::StmtKind::Loop(inner), .. }) = node {
            inner.site = None;
        }
    });
}

/// Sets `flag` at each store to `place`, and at each loop that it counts.
pub fn flag_stores(body: &mut Vec<Stmt>, place: &Place, flag: &Place) {
    for mut stmt in std::mem::take(body) {
        bodies_mut(&mut stmt).into_iter().for_each(|inner| flag_stores(inner, place, flag));
        let set = Stmt::assign(flag.clone(), make::int(1));
        if counter_of(&stmt).is_some_and(|var| place.as_var() == Some(var)) {
            body.extend([set, stmt]);
        } else if target(&stmt) == Some(place) {
            body.extend([stmt, set]);
        } else {
            body.push(stmt);
        }
    }
}
