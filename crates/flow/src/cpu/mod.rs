//! The built-in tasks for a multi-core CPU.

mod balance;
mod choose;
mod conclude;
mod contest;
mod design;
mod forecast;
mod harness;
mod instances;
mod lab;
mod macros;
mod named;
mod nesting;
mod original;
mod plain;
mod search;
mod stages;
mod tune;
mod warnings;
mod workloads;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use choose::{Heat, LEAST_SHARE, describe_loop};
pub use conclude::{OPENMP, ORIGINAL, findings, folder, original_design};
pub use contest::{Contest, contest};
use hotloop_analysis::{Analyzer, FpMode};
use hotloop_ir::{LoopId, Program};
use hotloop_runner::{Bench, Compiler, Family, Recipe, Sandbox, clock};
pub use lab::describe_machine;
pub use named::functions_named;
pub use nesting::{loops_inside, loops_under};
pub use original::Census;
pub use workloads::{Other as OtherWorkload, examine as examine_on_workloads};

use self::choose::HotLoop;
use self::design::Design;
use self::lab::Lab;
use self::named::named_loops;
use self::original::Original;
use self::stages::Stage;
use self::tune::Tuning;
use crate::judge::{Expectation, NO_CONTRACTION};
use crate::source::openmp_flags;
use crate::{Error, Event, Listener, LoopResult, Options, Source};

pub struct Ground {
    source: Arc<Source>,
    options: Options,
    listener: Listener,
}

self_cell::self_cell!(
    /// A session with the program that it is about.
    pub struct Workshop {
        owner: Ground,
        #[not_covariant]
        dependent: Session,
    }
);

pub fn workshop(source: Arc<Source>, options: Options, listener: Listener) -> Result<Workshop, Error> {
    Workshop::try_new(Ground { source, options, listener }, |ground| Session::new(ground))
}

/// What the tasks share. Each field is filled by the task named beside it.
pub struct Session<'p> {
    options: &'p Options,
    listener: &'p Listener,
    source: &'p Source,
    analyzer: Analyzer<'p>,
    program: &'p Program,
    lab: Lab,
    /// The loops that the user asked for.
    named: Option<BTreeSet<LoopId>>,
    notes: Vec<String>,
    stage: Stage,
    /// `run`
    original: Option<Original>,
    /// `profile`
    heats: BTreeMap<LoopId, Heat>,
    /// In their place, of a run that is too short to time.
    counts: BTreeMap<LoopId, Heat>,
    is_profiled: bool,
    /// `choose`
    hot: Vec<HotLoop<'p>>,
    loops: BTreeMap<LoopId, LoopResult>,
    /// `reference`
    expectation: Option<Expectation>,
    /// `tune`
    deadline: Option<Instant>,
    tunings: Vec<Tuning>,
    /// `check`; `time` puts the one to keep first.
    designs: Vec<Design>,
    /// Designs may use fused multiply-adds.
    is_contracted: bool,
    /// The flags have changed since the candidates were checked.
    must_tune: bool,
}

impl<'p> Session<'p> {
    fn new(Ground { source, options, listener }: &'p Ground) -> Result<Self, Error> {
        let program = source.program();
        let named = named_loops(program, options)?;
        let lab = Lab::new(program, options)?;
        if options.keep_scratch {
            listener(Event::Note(format!("The scratch folder is {}.", lab.scratch.display())));
        }
        let contraction = options.flags.iter().rfind(|flag| flag.starts_with("-ffp-contract="));
        Ok(Session {
            is_contracted: options.fp != FpMode::Exact && contraction.is_none_or(|flag| flag != NO_CONTRACTION),
            must_tune: true,
            options,
            listener,
            source,
            analyzer: Analyzer::new(program, options.fp),
            program,
            lab,
            stage: Stage::Fresh,
            is_profiled: false,
            named,
            notes: Vec::new(),
            original: None,
            heats: BTreeMap::new(),
            counts: BTreeMap::new(),
            hot: Vec::new(),
            loops: BTreeMap::new(),
            expectation: None,
            deadline: None,
            tunings: Vec::new(),
            designs: Vec::new(),
        })
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn heats(&self) -> Option<BTreeMap<LoopId, Heat>> {
        (!self.heats.is_empty()).then(|| self.heats.clone())
    }

    /// The one that builds the original.
    pub fn compiler(&self) -> &Compiler {
        &self.lab.compilers[0]
    }

    pub fn options(&self) -> &Options {
        self.options
    }

    pub fn bench(&self) -> Bench<'_> {
        let Lab { tree, builder, sandbox, .. } = &self.lab;
        let (model, recipe) = (self.source.model(), Recipe::new(self.compiler(), tree));
        Bench { model, program: self.program, recipe, builder, sandbox, limit: self.time_limit() }
    }

    pub fn sandbox(&self) -> Arc<Sandbox> {
        self.lab.sandbox.clone()
    }

    pub fn other_workloads(&self) -> Rc<[OtherWorkload]> {
        self.original.as_ref().map(|original| original.others.clone()).unwrap_or_default()
    }

    pub fn scratch(&self) -> &Path {
        &self.lab.scratch
    }

    fn status(&self, text: impl Into<String>) {
        (self.listener)(Event::Status(text.into()));
    }

    fn detail(&self, text: impl Into<String>) {
        (self.listener)(Event::Detail(text.into()));
    }

    fn place(&self, id: LoopId) -> String {
        self.program.files.describe(self.program[id].span)
    }

    pub fn original_time(&self) -> Duration {
        self.original.as_ref().map_or(Duration::ZERO, |original| original.outcome.elapsed)
    }

    fn time_limit(&self) -> Duration {
        crate::judge::time_limit(self.original_time())
    }

    /// A run of the whole program costs much beside the budget, so none is made that can be done without.
    fn is_long(&self) -> bool {
        self.original_time() > self.options.budget / 6
    }

    fn time_left(&self) -> Duration {
        self.deadline.map_or(self.options.budget.min(tune::LONGEST_BUDGET), |deadline| {
            deadline.saturating_duration_since(clock::now())
        })
    }

    /// `evidence` is a clause that says what went wrong.
    fn forbid_contraction(&mut self, evidence: &str) {
        self.notes.push(format!(
            "The program seems sensitive to rounding, so it is built with -ffp-contract=off, and gives the results of the \
             original built that way. Without that flag, {evidence}."
        ));
        self.is_contracted = false;
        self.must_tune = true;
    }

    /// What a design adds to the user's flags.
    fn design_flags(&self, compiler: usize) -> Vec<String> {
        let whole = &self.analyzer.whole;
        let sets_width = self.options.flags.iter().any(|flag| flag.starts_with("-mprefer-vector-width="));
        let candidates = || self.hot.iter().flat_map(|hot| &hot.candidates);
        let (has_lanes, has_vector_math) =
            (candidates().any(|it| it.has_lanes), candidates().any(|it| it.has_vector_math));
        let is_clang = self.lab.compilers[compiler].family == Family::Clang;
        let has_x86_math = cfg!(target_arch = "x86_64") && has_vector_math;

        let flags = [
            ("-fno-math-errno", !whole.reads_errno()),
            ("-fno-trapping-math", !whole.uses_fp_environment()),
            ("-mprefer-vector-width=512", self.lab.machine.vector_bytes == 64 && !sets_width),
            (NO_CONTRACTION, !self.is_contracted),
            // It applies to the user's other loops too, so exact candidates would not be.
            ("-fveclib=libmvec", is_clang && has_x86_math && self.is_contracted),
            // Interleaves the long, independent chains of several math functions.
            ("-fschedule-insns -fsched-pressure", !is_clang && has_x86_math),
            // These passes take a short loop over lanes apart before the vectoriser sees it.
            ("-fno-loop-unroll-and-jam -fno-tree-loop-distribute-patterns", !is_clang && has_lanes),
            ("-mllvm -unroll-full-max-count=7", is_clang && has_lanes),
        ];
        let flags = flags.into_iter().filter(|(_, applies)| *applies).flat_map(|(flags, _)| flags.split(' '));
        openmp_flags(self.source.model(), &self.options.flags).into_iter().chain(flags.map(String::from)).collect()
    }
}
