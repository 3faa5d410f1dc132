//! What the tasks for a device know of one version of the program, and where they build and run its designs.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use hotloop_ir::LoopId;
use hotloop_runner::{Compiler, Recording, Sandbox, Tree, Workshop};

use super::Nests;
use crate::context::{Context, Making};
use crate::cpu::{Census, OtherWorkload, describe_loop};
use crate::judge::Expectation;
use crate::{Error, Event, Listener, LoopResult, Options, Placement, Source, proposal};

/// What designs are built in and held against.
pub struct Lab {
    workshop: hotloop_runner::Result<Workshop>,
    pub sandbox: Arc<Sandbox>,
    pub recording: Recording,
    pub expectation: Expectation,
    pub other_workloads: Rc<[OtherWorkload]>,
    /// The user's sources, and the time of their own build.
    pub original: Tree,
    pub original_time: Duration,
    /// How that build's output differs from the reference's, which has no fused multiply-adds.
    pub sensitivity: Option<String>,
    /// If the original exits with an error.
    pub failure: Option<hotloop_runner::Error>,
}

impl Lab {
    /// Without `make` there is none, but designs can still be written.
    pub fn workshop(&self) -> hotloop_runner::Result<&Workshop> {
        self.workshop.as_ref().map_err(Clone::clone)
    }

    pub fn of(context: &mut Context) -> Result<Rc<Lab>, Error> {
        if let Some(lab) = &context.lab {
            return Ok(lab.clone());
        }
        let lab = context.with_original(|session| {
            let (expectation, difference) = session.reference()?;
            Ok(Lab {
                workshop: Workshop::new(&session.scratch().join("device")),
                sandbox: session.sandbox(),
                recording: session.sandbox().recording()?,
                expectation,
                other_workloads: session.other_workloads(),
                original: session.bench().recipe.tree.clone(),
                original_time: session.original_time(),
                sensitivity: difference.map(|difference| difference.0),
                failure: session.failure(),
            })
        })?;
        Ok(context.lab.insert(Rc::new(lab)).clone())
    }
}

/// `Own` is what only one kind of device keeps.
pub struct Job<Own> {
    pub source: Arc<Source>,
    pub making: Making,
    pub options: Options,
    pub listener: Listener,
    /// Without any code for a device.
    pub tree: Tree,
    pub compiler: Compiler,
    pub census: Census,
    pub own: Own,
    fault: OnceCell<Option<String>>,
}

impl<Own> Job<Own> {
    /// For the path's program as it now is. `jobs` gives those that are known.
    pub fn find(
        context: &mut Context,
        jobs: fn(&mut Context) -> &mut Vec<Rc<Self>>,
        own: impl FnOnce(&Source, &Census) -> Own,
    ) -> Result<Rc<Self>, Error> {
        let (source, making, can_run) = (context.source()?, context.path.making.clone(), context.can_run);
        let (census, compiler) = context.with_session(|session| {
            Ok((if can_run { session.census()? } else { Census::default() }, session.compiler().clone()))
        })?;
        let is_it = |job: &&Rc<Self>| {
            (job.source.number(), &job.making.flags, &job.compiler, &job.census.named)
                == (source.number(), &making.flags, &compiler, &census.named)
        };
        if let Some(job) = jobs(context).iter().find(is_it) {
            return Ok(job.clone());
        }
        let (options, listener, tree) =
            (context.options.clone(), context.listener.clone(), source.tree(&making.flags)?);
        let (own, fault) = (own(&source, &census), OnceCell::new());
        let job = Rc::new(Job { source, making, options, listener, tree, compiler, census, own, fault });
        jobs(context).push(job.clone());
        Ok(job)
    }

    pub fn nests(&self) -> Nests<'_> {
        Nests { program: self.source.program(), census: &self.census }
    }

    /// How the program differs from the original before anything is offloaded. A design's own check sees its loops'
    /// results only beside those of the edited loops.
    pub fn fault(&self, context: &mut Context) -> Result<Option<String>, Error> {
        if context.is_original() || !context.can_run || !context.path.making.runs_here {
            return Ok(None);
        }
        if self.fault.get().is_none() {
            self.status("comparing the edited program with the original");
            let (difference, notes) = proposal::difference(context)?;
            context.notes.extend(notes);
            context.notes.push(crate::builtin::EDITED_LINES.into());
            _ = self.fault.set(difference);
        }
        Ok(self.fault.get().cloned().flatten())
    }

    pub fn describe_loops(&self, placements: &BTreeMap<LoopId, Placement>) -> Vec<(LoopResult, Placement)> {
        self.source.with_subject(|subject| {
            let describe = |(&id, placement): (&LoopId, &Placement)| {
                let heat = self.census.heats.get(&id);
                let found = describe_loop(self.source.program(), id, heat, subject.analyzer.analyze(id));
                (LoopResult { share: found.share.filter(|_| self.census.is_timed), ..found }, placement.clone())
            };
            placements.iter().map(describe).collect()
        })
    }

    pub fn status(&self, text: impl Into<String>) {
        (self.listener)(Event::Status(text.into()));
    }

    pub fn detail(&self, text: String) {
        (self.listener)(Event::Detail(text));
    }
}
