//! The built-in tasks for a GPU.
//!
//! Most tasks only note a wish in their path's state. A [`Job`] keeps whatever is made, built or run for one version of
//! the program, so the paths of the three models share it.

mod bench;
mod choose;
mod describe;
mod draft;
mod estimate;
mod fleet;
mod job;
mod prospects;
mod read_back;
mod repair;
mod trial;

use std::rc::Rc;

pub use estimate::memory_traffic;
use hotloop_analysis::FpMode;
use hotloop_runner::Samples;
use hotloop_targets::gpu::{Device, Model, Settings};
pub use prospects::{Prospect, prospects};
pub use read_back::read_back;

use self::draft::Plan;
use self::fleet::Fleet;
use self::job::Job;
use self::trial::Examiner;
use crate::context::Context;
use crate::engine::Flow;
use crate::offload::{Lab, merged};
use crate::{DeviceOrigin, Error, LoopResult, Options, Placement, Target, choice, cpu};

/// What a path's tasks have asked for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Wishes {
    settings: Settings,
    fits_shapes: bool,
    /// Set once the path owes designs.
    pub(crate) model: Option<Model>,
}

/// What the GPU paths of a run share.
pub struct Desk {
    fleet: Fleet,
    jobs: Vec<Rc<Job>>,
    /// As the first design has them.
    loops: Vec<(LoopResult, Placement)>,
    has_design: bool,
}

impl Desk {
    pub fn new(options: &Options) -> Result<Desk, Error> {
        Ok(Desk { fleet: Fleet::new(options)?, jobs: Vec::new(), loops: Vec::new(), has_design: false })
    }

    /// Those that are named or present, if the options ask for GPU designs.
    pub fn own_devices(&self) -> Result<Vec<Device>, Error> {
        let mut devices: Vec<Device> = Vec::new();
        for model in if self.fleet.is_wanted()? { &Model::ALL[..] } else { &[] } {
            for destination in
                self.fleet.destinations(*model)?.into_iter().filter(|it| it.origin != DeviceOrigin::Default)
            {
                if devices.iter().all(|known| known.name != destination.device.name) {
                    devices.push(destination.device);
                }
            }
        }
        Ok(devices)
    }

    /// `loops`, each with its placement, and those that only the GPU tasks considered.
    pub fn merged_into(self, loops: Vec<LoopResult>) -> Vec<LoopResult> {
        merged(loops, self.loops, |site| &mut site.gpu)
    }
}

pub fn flow() -> Flow<Context> {
    let switch = |turn_on: fn(&mut Settings)| {
        move |context: &mut Context| {
            wish(context, |wishes| turn_on(&mut wishes.settings));
            Ok(())
        }
    };
    let path = |model: Model| {
        let steps = Flow::default()
            .only_if(move |context: &mut Context| {
                let destinations = context.gpu.fleet.destinations(model)?;
                let suits = destinations.iter().any(|it| context.is_chosen(&it.device.name));
                Ok(suits && context.options.allows_model(model.name()) && has_loops(context)?)
            })
            .task("generate", generate)
            .task("block_size", |context| {
                wish(context, |wishes| wishes.fits_shapes = true);
                take_model(context).map(drop)
            })
            .task("check", |context| record_designs(context).and_then(|()| choice::weigh(context)));
        (model.name().into(), steps)
    };
    Flow::default()
        .only_if(|context: &mut Context| choice::takes(context, Target::Gpu, context.gpu.fleet.is_wanted()?))
        .task("offload", |context| has_loops(context).map(drop))
        .task("keep_data", switch(|settings| settings.keeps_data = true))
        .task("pin_memory", switch(|settings| settings.pins_memory = true))
        .task("single_precision", switch(|settings| settings.single_precision = true))
        .task("special_math", switch(|settings| settings.special_math = true))
        .task("share_memory", switch(|settings| settings.shares_memory = true))
        .task("tile_registers", switch(|settings| settings.tiles_registers = true))
        .branch("model", Model::ALL.map(path).into(), None)
}

fn wish(context: &mut Context, change: impl FnOnce(&mut Wishes)) {
    let before = context.path.gpu;
    change(&mut context.path.gpu);
    if context.path.gpu != before && context.path.gpu.model.is_some() {
        context.path.is_recorded = false;
    }
}

/// The model is that of the path's name, so that these tasks work wherever they are moved to.
fn take_model(context: &mut Context) -> Result<Model, Error> {
    let named = |name: &String| Model::ALL.into_iter().find(|model| model.name() == name);
    let model = context.path.route.iter().rev().find_map(named).ok_or_else(|| {
        Error::Refused("`generate`, `block_size` and `check` belong on a path called cuda, hip or opencl".into())
    })?;
    wish(context, |wishes| wishes.model = Some(model));
    Ok(model)
}

/// Whether any loop of the path's program can run on a GPU. If not, the result says so.
fn has_loops(context: &mut Context) -> Result<bool, Error> {
    let job = Job::of(context)?;
    if !context.gpu.has_design {
        context.gpu.loops = job.describe_loops(&job.own.placements);
    }
    let has_loops = job.own.placements.values().any(|placement| placement.on_device);
    if !has_loops {
        let which = if job.census.named.is_some() { "None of the named loops" } else { "No hot loop" };
        context.notes.push(format!("{which} can run on a GPU, so there is no GPU design."));
        context.path.making.target = "cpu".into();
    }
    Ok(has_loops)
}

fn first_plan(context: &Context) -> Plan {
    let (settings, fp) = (context.path.gpu.settings, context.options.fp);
    let is_fast = fp == FpMode::Fast;
    let (single_precision, special_math) = (is_fast && settings.single_precision, is_fast && settings.special_math);
    Plan::new(Settings { fp, single_precision, special_math, ..settings })
}

fn generate(context: &mut Context) -> Result<(), Error> {
    take_model(context)?;
    Job::of(context)?.draft(&first_plan(context));
    Ok(())
}

/// Builds, checks and records the path's design for each of its model's devices.
pub fn record_designs(context: &mut Context) -> Result<(), Error> {
    let model = take_model(context)?;
    if context.path.is_recorded {
        return Ok(());
    }
    if !has_loops(context)? {
        context.path.gpu.model = None;
        context.path.is_recorded |= context.is_original();
        return Ok(());
    }
    let (job, lab) = (Job::of(context)?, Lab::of(context)?);
    let fault = job.fault(context)?;
    let (plan, fleet) = (first_plan(context), &context.gpu.fleet);
    let (destinations, witness) = (fleet.destinations_or_default(model)?, fleet.witness()?);
    let is_named_by_device = fleet.is_several() || destinations.len() > 1;
    let (fits_shapes, runs_here) = (context.path.gpu.fits_shapes, context.path.making.runs_here);
    let examiner = Examiner { job: &job, lab: &lab, fits_shapes, runs_here, fault, witness };

    for destination in context.chosen(destinations, |it| &it.device.name) {
        let name = context.design_name(is_named_by_device.then_some(&destination.device.name));
        let trial = examiner.assess(&plan, &destination)?;
        if let Some(failure) = lab.failure.clone().filter(|_| trial.was_never_entered()) {
            return Err(failure.into());
        }
        let (mut design, files) = describe::design(&job, &lab, &name, &destination, &trial, &mut context.notes);
        if let Some(executable) = trial.executable.as_ref().filter(|_| destination.is_here && trial.ran_on_gpu()) {
            let budget = context.options.budget;
            let contest = context.with_original(|session| {
                cpu::contest(session, &job.compiler, executable, Samples::default(), budget)
            })?;
            describe::add_measurement(&mut design, &contest);
        } else if let Some(executable) = trial.executable.as_ref().filter(|_| trial.status == crate::Status::Verified) {
            let standing = context.with_original(|session| cpu::examine_on_workloads(session, executable, None))?;
            standing.fault.into_iter().for_each(|fault| describe::reject(&mut design, fault));
        }
        context.notes.extend(trial.notes());
        if !std::mem::replace(&mut context.gpu.has_design, true) {
            context.gpu.loops = job.describe_loops(&trial.placements());
        }
        context.record(design, (name, files));
    }
    Ok(())
}
