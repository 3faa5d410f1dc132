//! Holds a design to the user's check, and to the original on the workloads that it was not tuned on.

use std::rc::Rc;
use std::time::Duration;

use hotloop_ir::{Node, Type, walk};
use hotloop_runner::{Closeness, Executable, Outcome, Samples, Sandbox, Workload, clock, race};

use super::Session;
use crate::judge::{Expectation, NO_CONTRACTION, failure_clause, time_limit};
use crate::offload::without_messages;
use crate::{Error, WorkloadResult};

/// Starting threads may take this long, which says nothing of the loops.
const LEAST_LOSS: f64 = 0.002;
/// Below this a design counts as slower, however noisy its times are.
const LEAST_SPEEDUP: f64 = 0.9;
const SHORTEST_RACE: Duration = Duration::from_secs(2);

/// A workload after the first, and what the original does on it.
pub struct Other {
    pub name: String,
    pub sandbox: Sandbox,
    pub expectation: Expectation,
    pub elapsed: Duration,
}

/// What the workloads say of a design.
#[derive(Clone, Default)]
pub struct Standing {
    /// Of its run on each of the others, up to a fault.
    elapsed: Vec<Duration>,
    pub results: Vec<WorkloadResult>,
    /// How it is wrong, as a clause.
    pub fault: Option<String>,
    /// Where it is slower, likewise.
    pub loss: Option<String>,
}

/// `outcome` is the original's on the first workload.
pub fn run_original(session: &mut Session, executable: &Executable, outcome: &Outcome) -> Result<Rc<[Other]>, Error> {
    accept(session, &session.lab.sandbox, outcome)?;
    let mut others = Vec::new();
    for (number, workload) in (2..).zip(&session.options.other_workloads) {
        let name = if workload.name.is_empty() { number.to_string() } else { workload.name.clone() };
        session.status(format!("running the original on the workload `{name}`"));
        others.push(prepare(session, executable, workload, number, &name).map_err(|error| match error {
            Error::Runner(hotloop_runner::Error::Interrupted) => error,
            _ => Error::Refused(format!("on the workload `{name}`: {error}")),
        })?);
    }
    Ok(others.into())
}

fn accept(session: &Session, sandbox: &Sandbox, outcome: &Outcome) -> Result<(), Error> {
    let Some(why) = sandbox.objection(outcome, session.options.time_limit)? else { return Ok(()) };
    outcome.clone().succeeded()?;
    Err(Error::Refused(format!("the original itself is not accepted: {why}")))
}

fn prepare(
    session: &mut Session,
    original: &Executable,
    workload: &Workload,
    number: u32,
    name: &str,
) -> Result<Other, Error> {
    let (lab, limit) = (&session.lab, session.options.time_limit);
    let sandbox = Sandbox::new(&lab.scratch.join(format!("runs-{number}")), workload)?;
    let first = sandbox.run(original, &[], limit)?.survived()?;
    accept(session, &sandbox, &first)?;
    let reference = sandbox.run(&lab.build(&lab.tree, 0, &[NO_CONTRACTION.into()])?, &[], limit)?;
    let mut expectation = Expectation { reference, closeness: closeness(session), unstable: None };
    let chance = expectation.allow_for_chance(&first, || sandbox.run(original, &[], limit))?;
    session.notes.extend(chance.map(|note| format!("On the workload `{name}`: {note}")));
    if first.clone().succeeded().is_err() {
        session
            .notes
            .push(format!("On the workload `{name}` the original ends with {}, so designs must too.", first.ending));
    }
    Ok(Other { name: name.into(), sandbox, expectation, elapsed: first.elapsed })
}

/// That of the first workload, where the tuned loops have settled it.
fn closeness(session: &Session) -> Closeness {
    session.expectation.as_ref().map(|known| known.closeness).unwrap_or_else(|| {
        let mut has_float = false;
        for function in &session.program.functions {
            walk(&function.body, &mut |node| has_float |= matches!(node, Node::Expr(expr) if expr.ty == Type::FLOAT));
        }
        session.options.terms().closeness(has_float, true)
    })
}

/// `design` has matched the original on the first workload. `first` is that run, if it is at hand.
pub fn examine(session: &Session, design: &Executable, first: Option<&Outcome>) -> Result<Standing, Error> {
    let (mut standing, Some(original)) = (Standing::default(), &session.original) else {
        return Ok(Standing::default());
    };
    let fault_of = |attempt: hotloop_runner::Result<Option<String>>| attempt.or_else(|it| failure_clause(it).map(Some));
    let (sandbox, patience) = (&session.lab.sandbox, session.options.time_limit);
    if sandbox.has_check() {
        session.status("running the check");
        let outcome = first.cloned().map_or_else(|| sandbox.run(design, &[], session.time_limit()), Ok);
        standing.fault = fault_of(outcome.and_then(|outcome| sandbox.objection(&outcome, patience)))?;
    }
    for other in original.others.iter() {
        if standing.fault.is_some() {
            break;
        }
        let (name, mut elapsed) = (&other.name, Duration::ZERO);
        session.status(format!("comparing the design with the original on the workload `{name}`"));
        let fault = other.sandbox.run(design, &[], time_limit(other.elapsed)).and_then(|mut outcome| {
            elapsed = outcome.elapsed;
            outcome.stderr = without_messages(&outcome.stderr, &other.expectation.reference.stderr);
            match other.expectation.check_within(&outcome, closeness(session)) {
                Ok(()) => other.sandbox.objection(&outcome, patience),
                Err(difference) => Ok(Some(difference.0)),
            }
        });
        standing.fault = fault_of(fault)?.map(|clause| format!("on the workload `{name}`, {clause}"));
        standing.elapsed.extend(standing.fault.is_none().then_some(elapsed));
    }
    Ok(standing)
}

impl Standing {
    /// Times `design` beside the original on the workloads that it is right on.
    pub fn add_times(&mut self, session: &Session, design: &Executable) -> Result<(), Error> {
        let Some(original) = &session.original else { return Ok(()) };
        for (other, &elapsed) in original.others.iter().zip(&self.elapsed) {
            let name = &other.name;
            session.status(format!("timing the design against the original on the workload `{name}`"));
            let [own, base] = other.time([design, &original.executable], elapsed)?;
            let speedup = own.speedup_over(&base);
            if (base.is_faster_than(&own) || speedup < LEAST_SPEEDUP) && own.seconds() - base.seconds() > LEAST_LOSS {
                self.loss
                    .get_or_insert(format!("on the workload `{name}` it is slower than the original: {speedup:.2}x"));
            }
            self.results.push(WorkloadResult { name: name.clone(), seconds: own.seconds(), speedup });
        }
        Ok(())
    }
}

impl Other {
    /// The design and the original. A long run that clearly gains is not repeated.
    fn time(&self, contenders: [&Executable; 2], first: Duration) -> hotloop_runner::Result<[Samples; 2]> {
        let (known, round) = ([first, self.elapsed].map(|it| Samples(vec![it.as_secs_f64()])), first + self.elapsed);
        if round > SHORTEST_RACE && known[0].is_faster_than(&known[1]) {
            return Ok(known);
        }
        let deadline = clock::now() + round.mul_f64(3.5).max(SHORTEST_RACE);
        let time = |index: usize| self.sandbox.time_among(contenders[index], &contenders, time_limit(self.elapsed));
        let times = race(2, deadline, time);
        Ok([times[0].clone()?, times[1].clone()?])
    }
}
