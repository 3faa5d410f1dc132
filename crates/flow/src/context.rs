//! What the tasks of one run share, and what each path has of its own.

use std::any::Any;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use hotloop_ir::LoopId;
use hotloop_source::versions::{Changes, Mark};

use crate::cpu::{self, Heat, Session, Workshop};
use crate::engine::Journey;
use crate::offload::Lab;
use crate::publish::Folder;
use crate::{
    DesignResult, Error, Event, Listener, LoopResult, Options, Outcome, ProgramResult, Source, Status, choice, fpga,
    gpu,
};

/// How a path's design is built and described.
#[derive(Clone, Debug, PartialEq)]
pub struct Making {
    /// After the user's own.
    pub flags: Vec<String>,
    /// `None` is the run's own choice.
    pub compiler: Option<String>,
    pub target: String,
    pub model: String,
    /// If not, it is only written out.
    pub runs_here: bool,
    /// The check compares the data that changed code writes, beside the output.
    pub compares_data: bool,
}

#[derive(Clone)]
pub struct PathState {
    source: Arc<Source>,
    /// What the CPU tasks made of `source`. It is parsed only if a later task asks.
    tuned: Option<Arc<Changes>>,
    pub making: Making,
    /// The design of the path as it stands is recorded already.
    pub(crate) is_recorded: bool,
    /// The paths that led here.
    pub route: Vec<String>,
    /// The loops for the built-in tasks, in the place of the hot ones.
    pub selection: Option<Vec<Mark>>,
    /// The paths that were abandoned, and why.
    pub over_budget: BTreeMap<String, String>,
    /// Whatever the user's tasks keep.
    pub facts: Option<Arc<dyn Any + Send + Sync>>,
    pub gpu: gpu::Wishes,
    pub fpga: fpga::Wishes,
    /// The machines that the built-in strategy has chosen, if it has.
    pub(crate) devices: Option<Vec<String>>,
    pub(crate) position: choice::Position,
    /// The designs made along this path, by their index.
    designs: Vec<usize>,
}

/// A version, the flags after the user's, and the compiler.
type WorkshopKey = (u32, Vec<String>, Option<String>);

pub struct Context {
    pub options: Options,
    pub path: PathState,
    original: Arc<Source>,
    pub(crate) listener: Listener,
    /// For each version and way of building that the built-in tasks have worked on.
    workshops: Vec<(WorkshopKey, Workshop)>,
    pub(crate) judge: Option<crate::judge::Judge>,
    pub(crate) lab: Option<Rc<Lab>>,
    pub(crate) choice: choice::Desk,
    pub(crate) gpu: gpu::Desk,
    pub(crate) fpga: fpga::Desk,
    /// Only `hotloop synth` takes sources that are no whole program.
    pub(crate) can_run: bool,
    designs: Vec<(DesignResult, Folder)>,
    pub(crate) loops: Option<Vec<LoopResult>>,
    pub notes: Vec<String>,
}

impl Context {
    /// Paths start from `source`, and designs are held against version 0.
    pub(crate) fn new(source: Arc<Source>, options: Options, listener: Listener) -> Result<Context, Error> {
        let making = Making {
            flags: Vec::new(),
            compiler: None,
            target: "cpu".into(),
            model: "source".into(),
            runs_here: true,
            compares_data: true,
        };
        let (route, over_budget, designs) = Default::default();
        let original = source.checkout(0)?;
        let is_recorded = source.number() == 0;
        let path = PathState {
            source,
            tuned: None,
            making,
            is_recorded,
            route,
            selection: None,
            over_budget,
            facts: None,
            gpu: gpu::Wishes::default(),
            fpga: fpga::Wishes::default(),
            devices: None,
            position: choice::Position::default(),
            designs,
        };
        let (workshops, judge, lab, designs, loops, notes) = Default::default();
        let (gpu, fpga, can_run) = (gpu::Desk::new(&options)?, fpga::Desk::new(&options)?, true);
        Ok(Context {
            choice: choice::Desk::new(&options)?,
            options,
            path,
            original,
            listener,
            workshops,
            judge,
            lab,
            gpu,
            fpga,
            can_run,
            designs,
            loops,
            notes,
        })
    }

    /// The program as this path has it.
    pub fn source(&mut self) -> Result<Arc<Source>, Error> {
        if let Some(changes) = self.path.tuned.take() {
            self.path.source = self.path.source.commit(&changes, "tune")?;
        }
        Ok(self.path.source.clone())
    }

    /// Has the path go on with another version, or another way to build it.
    pub fn revise(&mut self, source: Arc<Source>, making: Making) {
        self.path.is_recorded &= source.number() == self.path.source.number() && making == self.path.making;
        (self.path.source, self.path.making, self.path.tuned) = (source, making, None);
    }

    pub(crate) fn revise_by_tuning(&mut self, changes: Changes, making: Making) {
        (self.path.tuned, self.path.making, self.path.is_recorded) = (Some(Arc::new(changes)), making, false);
    }

    pub fn designs(&self) -> impl Iterator<Item = &DesignResult> {
        self.designs.iter().map(|(design, _)| design)
    }

    pub(crate) fn designs_of_path(&self) -> impl Iterator<Item = &DesignResult> {
        self.path.designs.iter().map(|&index| &self.designs[index].0)
    }

    /// Whether the path is to have designs for the device of that name.
    pub(crate) fn is_chosen(&self, device: &str) -> bool {
        self.path.devices.as_ref().is_none_or(|chosen| chosen.iter().any(|name| name == device))
    }

    /// Those of `all` whose devices are chosen, or all if the flow has taken a model that suits none of those.
    pub(crate) fn chosen<T>(&self, mut all: Vec<T>, device: fn(&T) -> &str) -> Vec<T> {
        if all.iter().any(|each| self.is_chosen(device(each))) {
            all.retain(|each| self.is_chosen(device(each)));
        }
        all
    }

    /// The profile of the path's program, if a task has taken it.
    pub fn heats(&self) -> Option<BTreeMap<LoopId, Heat>> {
        let key = (self.path.source.number(), self.path.making.flags.clone(), self.path.making.compiler.clone());
        let (_, workshop) = self.workshops.iter().find(|(other, _)| *other == key && self.path.tuned.is_none())?;
        workshop.with_dependent(|_, session| session.heats())
    }

    /// Whether the path still has the user's program, built in the user's way.
    pub(crate) fn is_original(&self) -> bool {
        let PathState { source, tuned, making, .. } = &self.path;
        source.number() == 0 && tuned.is_none() && making.flags.is_empty() && making.compiler.is_none()
    }

    /// Runs `work` on what the built-in tasks know of the path's program.
    pub(crate) fn with_session<T>(&mut self, work: impl FnOnce(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        let source = self.source()?;
        let follow = |mark: &Mark| source.history.follow(mark, &source.snapshot).and_then(|item| source.loop_id(item));
        let selection = self.path.selection.as_ref().map(|marks| marks.iter().map(follow).collect::<Option<_>>());
        let lost = || Error::Refused("a selected loop has been edited away; select the loops after that edit".into());
        let selection = selection.map(|loops| loops.ok_or_else(lost)).transpose()?;
        let Making { flags, compiler, .. } = self.path.making.clone();
        self.workshop(&source, flags, compiler)?.with_dependent_mut(|_, session| {
            session.select(selection)?;
            work(session)
        })
    }

    pub(crate) fn with_original<T>(&mut self, work: impl FnOnce(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        let can_run = self.can_run;
        self.workshop(&self.original.clone(), Vec::new(), None)?.with_dependent_mut(|_, session| {
            if can_run {
                session.ensure_run()?;
            }
            work(session)
        })
    }

    fn workshop(
        &mut self,
        source: &Arc<Source>,
        flags: Vec<String>,
        compiler: Option<String>,
    ) -> Result<&mut Workshop, Error> {
        let key = (source.number(), flags, compiler);
        let known = self.workshops.iter().position(|(other, _)| *other == key);
        if known.is_none() {
            let (flags, link_flags) = source.flags(source.added_flags(&key.1));
            let options = Options {
                flags,
                link_flags,
                compiler: key.2.clone().or(self.options.compiler.clone()),
                ..self.options.clone()
            };
            self.workshops.push((key, cpu::workshop(source.clone(), options, self.listener.clone())?));
        }
        let index = known.unwrap_or(self.workshops.len() - 1);
        Ok(&mut self.workshops[index].1)
    }

    /// A free name for the path's design, which is safe as a folder's.
    pub(crate) fn design_name(&self, suffix: Option<&str>) -> String {
        let name = match (&self.path.route[..], suffix) {
            ([], None) => "edited".into(),
            ([], Some(suffix)) => format!("cpu-{suffix}"),
            (route, None) => route.join("-"),
            (route, Some(suffix)) => format!("{}-{suffix}", route.join("-")),
        };
        let name: String = name.replace(|letter: char| !letter.is_alphanumeric() && !"+_=".contains(letter), "-");
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let is_free =
            |name: &String| !name.is_empty() && name != cpu::ORIGINAL && self.designs().all(|it| it.name != *name);
        std::iter::once(name.clone()).chain(numbered).find(is_free).unwrap_or_default()
    }

    pub(crate) fn record(&mut self, design: DesignResult, folder: Folder) {
        // Its checks may have been cut short.
        if !hotloop_runner::was_interrupted() {
            self.add_design(design, folder);
        }
    }

    pub(crate) fn add_design(&mut self, mut design: DesignResult, folder: Folder) {
        self.choice.appraise(&mut design, &folder);
        self.choice.trail.add_design(&self.path.position, &design.name, design.device.as_deref());
        self.path.designs.push(self.designs.len());
        self.path.is_recorded = true;
        self.designs.push((design, folder));
    }

    pub(crate) fn conclude(mut self) -> Result<(Outcome, Vec<Folder>), Error> {
        let (mut original, notes) =
            self.with_original(|session| Ok((cpu::original_design(session)?, session.notes().to_vec())))?;
        self.choice.appraise(&mut original.0, &original.1);
        let function = self.fpga.function.take();
        let loops = self.fpga.merged_into(self.gpu.merged_into(self.loops.unwrap_or_default()));
        for (design, folder) in self.designs.iter_mut().filter(|(design, _)| design.device.is_none()) {
            design.changes = crate::apply::changes(&original.1, folder);
        }
        let (designs, folders) = std::iter::once(original).chain(self.designs).unzip();
        let mut seen = std::collections::HashSet::new();
        let notes = notes.into_iter().chain(self.notes).filter(|note| seen.insert(note.clone())).collect();
        let (best, recommended) = Default::default();
        let mut outcome = Outcome {
            format: Outcome::FORMAT,
            best,
            recommended,
            interrupted: hotloop_runner::was_interrupted(),
            fp: self.options.fp,
            program: ProgramResult::new(self.original.model().files(), &self.original.tree(&[])?, &self.options),
            function,
            loops,
            designs,
            notes,
            choice: self.choice.conclude(&self.options.policy, &self.original),
        };
        outcome.rank();
        // Its time beside a design is a better figure than that of its first run.
        let measured = outcome.designs[1..].iter().filter(|design| !design.is_estimated());
        let best_first = measured.clone().filter(|design| design.name == outcome.best).chain(measured);
        let beside = best_first.filter_map(|design| Some(design.seconds? * design.gain()?)).next();
        if let Some(seconds) = beside {
            outcome.retime_original(seconds);
        }
        Ok((outcome, folders))
    }
}

impl Journey for Context {
    type State = PathState;

    fn state(&mut self) -> &mut PathState {
        &mut self.path
    }

    fn announce(&self, event: Event) {
        (self.listener)(event);
    }

    fn reach(&mut self, branch: &str, paths: &[&str]) {
        self.choice.trail.reach(&mut self.path.position, branch, paths);
    }

    fn enter(&mut self, branch: &str, path: &str) {
        self.choice.trail.enter(&mut self.path.position, path);
        if branch == crate::builtin::TARGET {
            self.path.making.target = path.into();
        }
        self.path.route.retain(|earlier| earlier != path);
        self.path.route.push(path.into());
    }

    fn arrive(&mut self) -> Result<(), Error> {
        if self.path.gpu.model.is_some() {
            gpu::record_designs(self)?;
        }
        if self.path.fpga.model.is_some() {
            fpga::record_designs(self)?;
        }
        if self.path.is_recorded { Ok(()) } else { crate::proposal::record(self, None, Vec::new()) }
    }

    fn abandon(&mut self, fork: &mut PathState, path: &str, reason: &str) {
        for &index in self.path.designs.iter().filter(|index| !fork.designs.contains(index)) {
            let design = &mut self.designs[index].0;
            (design.status, design.reason) = (Status::Rejected, Some(format!("it is over budget: {reason}")));
        }
        self.choice.trail.abandon(&self.path.position, path, reason);
        self.notes.push(format!("The path `{path}` is over budget: {reason}."));
        fork.over_budget.insert(path.into(), reason.into());
    }
}
