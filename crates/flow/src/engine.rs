//! Runs named tasks over a shared context, in sequences and through branch points.

use crate::{Error, Event};

/// Receives a flow's events.
pub type Listener<'l> = &'l dyn Fn(Event);

type Work<'f, Context> = Box<dyn Fn(&mut Context) -> Result<(), Error> + 'f>;
type Choice<'f, Context> = Box<dyn Fn(&Context) -> bool + 'f>;

enum Step<'f, Context> {
    Task { name: String, work: Work<'f, Context> },
    Branch(Vec<(Choice<'f, Context>, Flow<'f, Context>)>),
    Repeat { body: Flow<'f, Context>, again: Choice<'f, Context> },
}

/// A sequence of steps. The first task that fails ends it.
pub struct Flow<'f, Context> {
    steps: Vec<Step<'f, Context>>,
}

impl<Context> Default for Flow<'_, Context> {
    fn default() -> Self {
        Flow { steps: Vec::new() }
    }
}

/// One way out of a branch point.
pub struct Path<'f, Context>(Choice<'f, Context>, Flow<'f, Context>);

impl<'f, Context> Flow<'f, Context> {
    pub fn task(mut self, name: impl Into<String>, work: impl Fn(&mut Context) -> Result<(), Error> + 'f) -> Self {
        self.steps.push(Step::Task { name: name.into(), work: Box::new(work) });
        self
    }

    /// This flow as a path that is taken if `condition` holds at the branch point.
    pub fn when(self, condition: impl Fn(&Context) -> bool + 'f) -> Path<'f, Context> {
        Path(Box::new(condition), self)
    }

    /// A branch point: it picks any number of its paths, and then runs them in order.
    pub fn branch(mut self, paths: impl IntoIterator<Item = Path<'f, Context>>) -> Self {
        self.steps.push(Step::Branch(paths.into_iter().map(|Path(choice, flow)| (choice, flow)).collect()));
        self
    }

    /// Runs `body`, and runs it again for as long as `again` holds.
    pub fn repeat(mut self, body: Self, again: impl Fn(&Context) -> bool + 'f) -> Self {
        self.steps.push(Step::Repeat { body, again: Box::new(again) });
        self
    }

    pub fn run(&self, context: &mut Context, listener: Listener) -> Result<(), Error> {
        for step in &self.steps {
            match step {
                Step::Task { name, work } => {
                    listener(Event::Task(name.clone()));
                    work(context)?;
                }
                Step::Branch(paths) => {
                    let taken: Vec<_> = paths.iter().filter(|(is_taken, _)| is_taken(context)).collect();
                    taken.into_iter().try_for_each(|(_, path)| path.run(context, listener))?;
                }
                Step::Repeat { body, again } => {
                    body.run(context, listener)?;
                    while again(context) {
                        body.run(context, listener)?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    fn halve_or_fail() -> Flow<'static, u32> {
        let halve = Flow::default().task("halve", |number: &mut u32| {
            *number /= 2;
            Ok(())
        });
        let fail = Flow::default().task("fail", |_: &mut u32| Err(Error::Refused("odd".into())));
        let step = Flow::default().branch([halve.when(|number| number % 2 == 0), fail.when(|number| number % 2 == 1)]);
        Flow::default().repeat(step, |&number| number > 1).task("end", |_| Ok(()))
    }

    fn check(mut number: u32, expected: &[&str]) {
        let events = RefCell::new(Vec::new());
        let result = halve_or_fail().run(&mut number, &|event| events.borrow_mut().push(event));
        assert_eq!(events.take(), expected.iter().map(|name| Event::Task(name.to_string())).collect::<Vec<_>>());
        assert_eq!(result.is_ok(), expected.last() == Some(&"end"));
    }

    #[test]
    fn paths_are_picked_before_any_runs() {
        check(4, &["halve", "halve", "end"]);
    }

    #[test]
    fn a_failed_task_ends_the_flow() {
        check(6, &["halve", "fail"]);
    }
}
