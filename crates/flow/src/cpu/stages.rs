//! The order of the CPU tasks. Each is done once, after those that it needs.

use std::collections::BTreeSet;

use hotloop_ir::LoopId;

use super::choose::Chooser;
use super::forecast::Step;
use super::named::named_loops;
use super::{Session, design, original, tune};
use crate::{Error, Event};

/// How far the work on the selected loops has come.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    Fresh,
    Chosen,
    Tuned,
    Timed,
}

impl Session<'_> {
    /// Starts again from the choice of loops if they are others. `None` leaves them to the options.
    pub fn select(&mut self, loops: Option<BTreeSet<LoopId>>) -> Result<(), Error> {
        let named = if loops.is_some() { loops } else { named_loops(self.program, self.options)? };
        if named != self.named {
            (self.named, self.stage, self.must_tune) = (named, Stage::Fresh, true);
            (self.expectation, self.deadline, self.tunings, self.designs) = Default::default();
        }
        Ok(())
    }

    pub fn ensure_run(&mut self) -> Result<(), Error> {
        if self.original.is_none() { original::run(self) } else { Ok(()) }
    }

    pub fn ensure_profiled(&mut self) -> Result<(), Error> {
        self.ensure_run()?;
        if !self.is_profiled && original::needs_profile(self) {
            original::profile(self, self.named.is_some())?;
        }
        Ok(())
    }

    pub fn ensure_chosen(&mut self) -> Result<(), Error> {
        self.advance(Stage::Chosen, Self::ensure_profiled, |session| {
            let Session { analyzer, options, heats, lab, .. } = &*session;
            let chooser = Chooser { analyzer, options, heats, machine: lab.machine };
            (session.hot, session.loops) = chooser.choose(session.named.as_ref());
            super::instances::spare_foreign_instances(session)?;
            for hot in &session.hot {
                let names: Vec<&str> = hot.candidates.iter().map(|candidate| &*candidate.name).collect();
                session.detail(format!("{} has the candidates {}", session.place(hot.id), names.join(", ")));
            }
            Ok(())
        })
    }

    /// Tuning ends with designs that are checked.
    pub fn ensure_tuned(&mut self) -> Result<(), Error> {
        self.advance(Stage::Tuned, Self::ensure_chosen, |session| {
            if session.hot.is_empty() {
                return Ok(());
            }
            super::plain::check_dormant_design(session)?;
            super::plain::check_dormant_threads(session)?;
            session.forecast(Step::Reference);
            session.status("recording the original's results");
            original::record_reference(session)?;
            while session.must_tune {
                session.forecast(Step::Tuning);
                tune::tune(session)?;
                if !session.must_tune {
                    (session.listener)(Event::Task("check".into()));
                    session.forecast(Step::Check);
                    design::check(session)?;
                }
            }
            Ok(())
        })
    }

    pub fn ensure_timed(&mut self) -> Result<(), Error> {
        self.advance(Stage::Timed, Self::ensure_tuned, |session| {
            if session.designs.iter().any(|design| design.rejection.is_none()) {
                session.forecast(Step::Timing);
                design::time(session)?;
            }
            (session.listener)(Event::TimeLeft(None));
            Ok(())
        })
    }

    /// Ends an interrupted search. A design stays if it can be judged with no further build or run, which a project's
    /// never can, as it is yet to be tried without its flags.
    pub fn cut_short(&mut self) {
        self.deadline = Some(hotloop_runner::clock::now());
        if self.stage < Stage::Tuned || self.options.project.is_some() || self.ensure_timed().is_err() {
            (self.stage, self.designs) = (Stage::Fresh, Vec::new());
        }
    }

    fn advance(&mut self, stage: Stage, earlier: Work<Self>, work: Work<Self>) -> Result<(), Error> {
        if self.stage < stage {
            earlier(self)?;
            work(self)?;
            self.stage = stage;
        }
        Ok(())
    }
}

type Work<S> = fn(&mut S) -> Result<(), Error>;
