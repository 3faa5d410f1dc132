//! Gathers what the strategies decide by. It is the part of choosing that runs programs.

use std::collections::BTreeSet;

use hotloop_ir::LoopId;
use hotloop_runner::Calibration;
use hotloop_targets::devices::Device;

use super::decision::Candidate;
use super::load::{Load, Run};
use super::predict::Mapping;
use super::shape::{self, Hotspot};
use super::{LEAST_SHARE, growth};
use crate::offload::Nests;
use crate::{Context, Error, Event, Growth, Options, Prediction, Roofline, cpu, fpga, gpu};

pub struct Study {
    pub hotspot: Hotspot,
    /// The hotspot's.
    pub load: Load,
    /// This machine first.
    pub candidates: Vec<Candidate>,
    pub rooflines: Vec<Roofline>,
    pub growth: Option<Growth>,
}

impl Study {
    /// `None` if the profile shows no hot loop.
    pub fn of(context: &mut Context, devices: &[Device]) -> Result<Option<Study>, Error> {
        let (source, listener) = (context.source()?, context.listener.clone());
        let census = context.with_session(|session| session.census())?;
        let nests = Nests { program: source.program(), census: &census };
        let (parallel, hotspot) = source.with_subject(|subject| {
            let parallel = shape::parallel_loops(subject.analyzer, nests);
            let hotspot = shape::hotspot(subject.analyzer, nests, &parallel);
            (parallel, hotspot)
        });
        let Some(hotspot) = hotspot else { return Ok(None) };

        listener(Event::Task("predict".into()));
        listener(Event::Status("measuring this machine".into()));
        let (machine, options) = context.with_session(|session| {
            Ok((Calibration::of_this_machine(session.compiler(), &session.options().flags)?, session.options().clone()))
        })?;
        let on_gpu =
            if devices.iter().any(|it| matches!(it, Device::Gpu(_))) { gpu::prospects(context)? } else { Vec::new() };
        let mut mappings = vec![Mapping::Cpu(machine, parallel.clone())];
        for device in devices.iter().cloned() {
            mappings.push(match device {
                Device::Gpu(device) => Mapping::Gpu(device, on_gpu.clone()),
                Device::Fpga(device) => {
                    listener(Event::Status(format!("scheduling pipelines for {}", device.name)));
                    let cycles = fpga::prospects(context, &device)?;
                    Mapping::Fpga(device, cycles)
                }
            });
        }

        let on_fpga =
            mappings.iter().flat_map(|it| if let Mapping::Fpga(_, Ok(loops)) = it { &loops[..] } else { &[] });
        let all = parallel.iter().map(|it| it.id).chain(on_gpu.iter().map(|it| it.id)).chain(on_fpga.map(|it| it.0));
        let loops: BTreeSet<LoopId> = all.filter(|&id| nests.share(id) >= LEAST_SHARE).chain([hotspot.id]).collect();
        listener(Event::Status("tracing the hot loops' data".into()));
        let run = context.with_session(|session| Run::of(session, &loops))?;
        let Some(load) = run.loads.get(&hotspot.id).cloned() else { return Ok(None) };
        for mapping in &mut mappings {
            let Mapping::Fpga(_, Ok(loops)) = mapping else { continue };
            for (id, cycles) in loops {
                *cycles *= run.loads.get(id).map_or(0.0, |load| load.entries / load.effort().max(1.0));
            }
        }

        let candidates = mappings.iter().map(|mapping| candidate(context, mapping, &run)).collect();
        let rooflines = mappings.iter().map(|mapping| mapping.roofline(&run)).collect();
        let mut runs = vec![(options.args.clone(), run)];
        for args in options.policy.sizes.iter().filter(|args| **args != options.args) {
            let words = args.join(" ".as_ref()).to_string_lossy().into_owned();
            listener(Event::Status(format!("running the original with {words}")));
            let options = Options { args: args.clone(), check: None, other_workloads: Vec::new(), ..options.clone() };
            let run = cpu::workshop(source.clone(), options, listener.clone())?.with_dependent_mut(|_, session| {
                let run = Run::of(session, &loops)?;
                // The usual run may fail too, and designs must then do the same.
                session.failure().filter(|_| !run.loads.contains_key(&hotspot.id)).map_or(Ok(run), |it| Err(it.into()))
            });
            match run {
                Ok(run) if run.loads.get(&hotspot.id).is_some_and(|load| load.seconds > 0.0) => {
                    runs.push((args.clone(), run))
                }
                Ok(_) => context.notes.push(format!("The run with `{words}` is too short to time, so no fit has it.")),
                Err(error @ Error::Runner(hotloop_runner::Error::Interrupted)) => return Err(error),
                Err(error) => return Err(Error::Refused(format!("with the arguments `{words}`: {error}"))),
            }
        }
        let growth = growth::fit(&mappings, &runs, hotspot.id);
        if growth.is_none() && !options.policy.sizes.is_empty() {
            context.notes.push("The growth is not fitted, as that takes timed runs at two sizes or more.".into());
        }
        Ok(Some(Study { hotspot, load, candidates, rooflines, growth }))
    }
}

fn candidate(context: &Context, mapping: &Mapping, run: &Run) -> Candidate {
    let (terms, limit) = match mapping.predict(run) {
        Ok((terms, limit)) => (Some(terms), limit.into()),
        Err(why) => (None, why),
    };
    let cost = context.choice.rates(mapping.device().as_ref()).of_run(terms.map(|terms| terms.total()));
    Candidate {
        target: mapping.target(),
        link_gb_per_second: mapping.roofline(run).link_gb_per_second,
        prediction: Prediction { device: mapping.name(), target: mapping.target().name().into(), terms, limit, cost },
    }
}
