//! Whether something may happen after a point of the program, before something else makes it moot.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};

use hotloop_ir::{Call, Callee, Effects, FunctionId, Label, Loop, Stmt, StmtKind, VarId};

use super::usage::{Site, Usage};

#[derive(Clone, Copy)]
pub enum Point<'p> {
    /// A simple statement, the condition of an `If`, or the start of a loop.
    Run(&'p Stmt),
    /// A loop's test and step.
    Repeat(&'p Stmt),
    /// The start of an `If`'s first or second arm.
    Arm(&'p Stmt, bool),
    /// Where control leaves a loop.
    Leave(&'p Stmt),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    /// What is looked for.
    Hit,
    /// Nothing later counts.
    Reset,
    Nothing,
}

pub struct Search<'a, 'p> {
    usage: &'a Usage<'p>,
    event: &'a dyn Fn(Point<'p>) -> Event,
    /// Calls and returns are followed.
    is_global: bool,
    /// Unknown code may lead to a hit.
    hits_unseen: bool,
    /// The functions that have a hit, or call one that may.
    reach_hits: BTreeSet<FunctionId>,
    /// No hit follows a point of the function outside these statements.
    stretch: Option<(FunctionId, &'p [Stmt])>,
    on_entry: HashMap<(FunctionId, bool), bool>,
    on_return: HashMap<FunctionId, bool>,
}

/// One backward pass over a function. Each truth value says whether a hit may follow.
struct Pass<'a, 'p> {
    /// Is told of each point that a hit may follow.
    told: Option<&'a dyn Fn(Point<'p>)>,
    on_return: bool,
    /// For the enclosing blocks, and with no label for the starts and ends of the enclosing loops.
    exits: Vec<(Option<Label>, bool)>,
    /// For a jump to any other block.
    on_other_exit: bool,
}

impl<'a, 'p> Search<'a, 'p> {
    pub fn new(usage: &'a Usage<'p>, is_global: bool, event: &'a dyn Fn(Point<'p>) -> Event) -> Search<'a, 'p> {
        Search::among(usage, is_global, usage.sites(), event)
    }

    /// For hits that all name `var`, and events in which its declaration is a reset unless it is static.
    pub fn of_variable(usage: &'a Usage<'p>, var: VarId, event: &'a dyn Fn(Point<'p>) -> Event) -> Search<'a, 'p> {
        let namings = usage.var(var).into_iter().flat_map(|found| found.named_by.iter().copied());
        let stretch = usage.var(var).and_then(|found| Some((*found.namers.first()?, found.lifetime?)));
        Search { stretch, ..Search::among(usage, usage.is_static(var), namings, event) }
    }

    fn among(
        usage: &'a Usage<'p>,
        is_global: bool,
        with_events: impl Iterator<Item = Site<'p>>,
        event: &'a dyn Fn(Point<'p>) -> Event,
    ) -> Search<'a, 'p> {
        let (reach_hits, stretch, on_entry, on_return) = Default::default();
        let mut search =
            Search { usage, event, is_global, hits_unseen: false, reach_hits, stretch, on_entry, on_return };
        if is_global {
            search.reach_hits = usage.reaching(with_events.filter(|&Site { stmt, .. }| {
                event(Point::Run(stmt)) == Event::Hit
                    || (stmt.as_loop().is_some() && event(Point::Repeat(stmt)) == Event::Hit)
            }));
            let mut callbacks =
                search.reach_hits.clone().into_iter().filter(|function| usage.is_called_unseen(*function));
            search.hits_unseen = usage.has_handlers || callbacks.any(|function| search.on_entry(function, false));
            search.on_entry.clear();
        }
        search
    }

    /// Whether a hit may follow any of the `asked` points of `function`.
    pub fn hits_after(&mut self, function: FunctionId, asked: &dyn Fn(Point<'p>) -> bool) -> bool {
        let answer = Cell::new(false);
        self.each_before_a_hit(function, &|point| answer.set(answer.get() || asked(point)));
        answer.get()
    }

    /// Tells of the points of `function` that a hit may follow.
    pub fn each_before_a_hit(&mut self, function: FunctionId, told: &dyn Fn(Point<'p>)) {
        let stretch = self.stretch.filter(|it| it.0 == function).map(|it| it.1);
        let on_return = self.is_global && self.on_return(function);
        let mut pass = Pass { told: Some(told), on_return, exits: Vec::new(), on_other_exit: stretch.is_none() };
        self.list(stretch.unwrap_or(self.usage.body(function)), on_return, &mut pass);
    }

    pub fn hits_after_stmt(&mut self, site: Site<'p>) -> bool {
        self.hits_after(site.function, &|point| matches!(point, Point::Run(stmt) if std::ptr::eq(stmt, site.stmt)))
    }

    pub fn hits_from_start(&mut self) -> bool {
        let Some(main) = self.usage.main else { return true };
        let in_main = self.on_entry(main, self.hits_unseen);
        self.on_entry(self.usage.startup(), in_main)
    }

    fn on_entry(&mut self, function: FunctionId, on_return: bool) -> bool {
        if let Some(known) = self.on_entry.get(&(function, on_return)) {
            return *known;
        }
        // What a recursive call is taken to do.
        self.on_entry.insert((function, on_return), true);
        let mut pass = Pass { told: None, on_return, exits: Vec::new(), on_other_exit: true };
        let hits =
            (on_return || self.reaches_hit(function)) && self.list(self.usage.body(function), on_return, &mut pass);
        self.on_entry.insert((function, on_return), hits);
        hits
    }

    /// Whether anything that `function` runs, in any order, may be a hit.
    fn reaches_hit(&self, function: FunctionId) -> bool {
        self.reach_hits.contains(&function) || (self.hits_unseen && self.usage.reach_unseen.contains(&function))
    }

    fn on_return(&mut self, function: FunctionId) -> bool {
        if let Some(known) = self.on_return.get(&function) {
            return *known;
        }
        self.on_return.insert(function, true);
        let usage = self.usage;
        let mut callers: Vec<FunctionId> = usage.callers(function).iter().map(|site| site.function).collect();
        callers.dedup();
        let calls = |point| matches!(point, Point::Run(Stmt { kind: StmtKind::Call(call), .. }) if call.callee == Callee::Function(function));
        let hits = match usage.main {
            Some(main) if function == usage.startup() => self.on_entry(main, self.hits_unseen),
            // Unknown code that cannot name the variable can only go on by calling a function.
            None => {
                self.hits_unseen
                    || callers.into_iter().any(|caller| self.hits_after(caller, &calls))
                    || usage.program.functions.get(function.0 as usize).is_some_and(|found| found.has_hidden_callers)
            }
            Some(_) if usage.is_called_unseen(function) => true,
            Some(_) => {
                (self.hits_unseen && !usage.has_known_callers(function))
                    || callers.into_iter().any(|caller| self.hits_after(caller, &calls))
            }
        };
        self.on_return.insert(function, hits);
        hits
    }

    fn list(&mut self, body: &'p [Stmt], after: bool, pass: &mut Pass<'_, 'p>) -> bool {
        body.iter().rev().fold(after, |after, stmt| self.stmt(stmt, after, pass))
    }

    fn stmt(&mut self, stmt: &'p Stmt, after: bool, pass: &mut Pass<'_, 'p>) -> bool {
        let after = match &stmt.kind {
            StmtKind::If(_, then, otherwise) => {
                let (then, otherwise) = (self.list(then, after, pass), self.list(otherwise, after, pass));
                self.point(Point::Arm(stmt, true), then, pass) | self.point(Point::Arm(stmt, false), otherwise, pass)
            }
            StmtKind::Loop(repeated) => self.repeat(stmt, repeated, after, pass),
            StmtKind::Block(label, body) => {
                pass.exits.push((Some(*label), after));
                let before = self.list(body, after, pass);
                pass.exits.pop();
                before
            }
            StmtKind::Exit(label) => {
                pass.exits.iter().rfind(|exit| exit.0 == Some(*label)).map_or(pass.on_other_exit, |exit| exit.1)
            }
            StmtKind::Return(_) => pass.on_return,
            StmtKind::Opaque { .. } => {
                let jumps = self.usage.has_goto || pass.on_return || pass.exits.iter().any(|exit| exit.1);
                after || jumps || self.hits_unseen
            }
            StmtKind::Call(call) => return self.call(stmt, call, after, pass),
            StmtKind::Declare(_) | StmtKind::Assign(..) | StmtKind::Verbatim(_) => after,
        };
        self.point(Point::Run(stmt), after, pass)
    }

    fn call(&mut self, stmt: &'p Stmt, call: &Call, after: bool, pass: &mut Pass<'_, 'p>) -> bool {
        let returns = !matches!(call.callee, Callee::External { effects: Effects::Terminates, .. });
        let after = (after && returns) || (self.usage.has_handlers && !returns);
        // The call's own event may be in its arguments or in its result.
        let around = self.point(Point::Run(stmt), after, pass);
        match call.callee {
            Callee::Function(callee) if self.is_global => {
                let is_hit = (self.event)(Point::Run(stmt)) == Event::Hit;
                if let Some(told) = pass.told.filter(|_| is_hit) {
                    told(Point::Run(stmt));
                }
                is_hit || self.on_entry(callee, around)
            }
            _ => around || (self.hits_unseen && runs_unseen_code(stmt)),
        }
    }

    fn repeat(&mut self, stmt: &'p Stmt, repeated: &'p Loop, after: bool, pass: &mut Pass<'_, 'p>) -> bool {
        if let Some(told) = pass.told.filter(|_| after || self.leaves_early(repeated, pass)) {
            told(Point::Leave(stmt));
        }
        // A path that goes round again passes the header twice, so one round finds every hit.
        let told = pass.told.take();
        let header = self.round(stmt, repeated, false, after, pass);
        pass.told = told;
        if told.is_some() {
            self.round(stmt, repeated, header, after, pass);
        }
        header
    }

    fn round(
        &mut self,
        stmt: &'p Stmt,
        repeated: &'p Loop,
        header: bool,
        after: bool,
        pass: &mut Pass<'_, 'p>,
    ) -> bool {
        pass.exits.push((None, header || after));
        let body = self.list(&repeated.body, header, pass);
        pass.exits.pop();
        self.point(Point::Repeat(stmt), body || after, pass)
    }

    /// Whether a hit may follow a jump out of the loop.
    fn leaves_early(&self, repeated: &'p Loop, pass: &Pass) -> bool {
        let mut hits = false;
        super::usage::each_stmt(&repeated.body, &mut |stmt| {
            hits |= match &stmt.kind {
                StmtKind::Exit(label) => pass.exits.contains(&(Some(*label), true)),
                StmtKind::Return(_) => pass.on_return || (self.event)(Point::Run(stmt)) == Event::Hit,
                StmtKind::Opaque { .. } => true,
                _ => false,
            };
        });
        hits
    }

    fn point(&self, point: Point<'p>, after: bool, pass: &mut Pass<'_, 'p>) -> bool {
        if let Some(told) = pass.told.filter(|_| after) {
            told(point);
        }
        match (self.event)(point) {
            Event::Hit => true,
            Event::Reset => false,
            Event::Nothing => after,
        }
    }
}

pub fn runs_unseen_code(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Call(Call { callee: Callee::External { effects, .. }, .. }) => {
            matches!(effects, Effects::Unknown | Effects::Terminates | Effects::AssertedPure)
        }
        kind => matches!(kind, StmtKind::Opaque { .. }),
    }
}
