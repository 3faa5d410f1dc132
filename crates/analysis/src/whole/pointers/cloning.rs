//! Which functions are analysed anew for each call, so that their allocations and arguments stay apart.

use std::collections::HashSet;

use hotloop_ir::{FunctionId, Node, walk};

use crate::whole::usage::Usage;

/// The largest function, with its cloned callees, that is cloned, in places named. Each is tried in turn.
const LIMITS: [u64; 5] = [u64::MAX, 2000, 400, 100, 30];
/// Cloning may add this many places, and twice the size of the program.
const ALLOWANCE: u64 = 20_000;

pub fn cloned_functions(usage: &Usage) -> HashSet<FunctionId> {
    let own_size = |function| {
        let mut places = 1;
        walk(usage.body(function), &mut |node| places += u64::from(matches!(node, Node::Place(_))));
        places
    };
    let own: Vec<u64> = usage.functions().map(own_size).collect();
    let budget = ALLOWANCE + 3 * own.iter().sum::<u64>();
    let (order, cycle_heads) = callees_first(usage);
    for limit in LIMITS {
        let (mut sizes, mut cloned, mut total) = (own.clone(), HashSet::new(), 0u64);
        for &function in &order {
            let inner = usage.callees(function).iter().filter(|callee| cloned.contains(*callee));
            let size =
                inner.fold(own[function.0 as usize], |size, callee| size.saturating_add(sizes[callee.0 as usize]));
            sizes[function.0 as usize] = size;
            if size <= limit && !cycle_heads.contains(&function) {
                cloned.insert(function);
            }
            if !cloned.contains(&function) || !usage.has_known_callers(function) {
                total = total.saturating_add(size);
            }
        }
        if total <= budget {
            return cloned;
        }
    }
    HashSet::new()
}

/// The functions in post-order, and some through which every cycle of calls passes.
pub fn callees_first(usage: &Usage) -> (Vec<FunctionId>, HashSet<FunctionId>) {
    let (mut order, mut cycle_heads) = (Vec::new(), HashSet::new());
    let (mut entered, mut finished) = (HashSet::new(), HashSet::new());
    for root in usage.functions() {
        let mut path = Vec::from_iter(entered.insert(root).then(|| (root, usage.callees(root).iter())));
        while let Some((function, callees)) = path.last_mut() {
            match callees.next() {
                Some(&callee) if entered.insert(callee) => path.push((callee, usage.callees(callee).iter())),
                Some(callee) if finished.contains(callee) => {}
                Some(&callee) => _ = cycle_heads.insert(callee),
                None => {
                    finished.insert(*function);
                    order.push(*function);
                    path.pop();
                }
            }
        }
    }
    (order, cycle_heads)
}
