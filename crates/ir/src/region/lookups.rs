//! What closing a loop asks about the program, worked out once so that no loop pays for the size of its function.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::surroundings::Surroundings;
use crate::{FunctionId, FunctionKind, LoopId, Program, Stmt};

/// For each list of statements on the way down: which of its parent's lists it is, and a position in it.
type Path = Vec<(usize, usize)>;

#[derive(Clone, Debug, Default)]
pub struct Lookups {
    /// A function shares its own with its lambdas.
    surroundings: HashMap<FunctionId, Arc<Surroundings>>,
    with_lambdas: HashSet<FunctionId>,
    paths: HashMap<(FunctionId, LoopId), Path>,
}

impl Lookups {
    pub(crate) fn of(program: &Program) -> Lookups {
        let (mut lookups, mut families) = (Lookups::default(), HashMap::<_, Vec<_>>::new());
        for (id, function) in (0..).map(FunctionId).zip(&program.functions) {
            families.entry(outermost(program, id)).or_default().push(id);
            if let FunctionKind::Lambda(outer) = function.kind {
                lookups.with_lambdas.insert(outer);
            }
            lookups.note_loops(id, &function.body, 0, &mut Path::new());
        }
        for (top, members) in families {
            let shared = Arc::new(Surroundings::of(program, top, &members));
            lookups.surroundings.extend(members.into_iter().map(|member| (member, shared.clone())));
        }
        lookups
    }

    fn note_loops(&mut self, function: FunctionId, body: &[Stmt], arm: usize, path: &mut Path) {
        for (at, stmt) in body.iter().enumerate() {
            path.push((arm, at));
            if let Some(site) = super::loop_in(stmt).and_then(|found| found.site) {
                self.paths.entry((function, site)).or_insert_with(|| path.clone());
            }
            stmt.lists().into_iter().enumerate().for_each(|(arm, inner)| self.note_loops(function, inner, arm, path));
            path.pop();
        }
    }
}

impl Program {
    pub(super) fn surroundings(&self, function: FunctionId) -> Arc<Surroundings> {
        self.lookups.surroundings[&function].clone()
    }

    pub(super) fn has_lambda(&self, function: FunctionId) -> bool {
        self.lookups.with_lambdas.contains(&function)
    }

    /// The statement of a loop, after those that come before it in its list.
    pub fn locate(&self, site: LoopId, function: FunctionId) -> Option<(&[Stmt], &Stmt)> {
        self.way_to(site, function).last()
    }

    /// Likewise for each statement around the loop, from the outside in, and last for the loop.
    pub fn way_to(&self, site: LoopId, function: FunctionId) -> impl Iterator<Item = (&[Stmt], &Stmt)> {
        let path = self.lookups.paths.get(&(function, site)).into_iter().flatten();
        path.scan([&self[function].body[..], &[]], |lists, &(arm, at)| {
            let list = lists[arm];
            *lists = list[at].lists();
            Some((&list[..at], &list[at]))
        })
    }
}

fn outermost(program: &Program, function: FunctionId) -> FunctionId {
    match program[function].kind {
        FunctionKind::Lambda(outer) => outermost(program, outer),
        _ => function,
    }
}
