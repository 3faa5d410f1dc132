//! Builds an instrumented copy of the program, runs it, and reads its report.

use std::time::Duration;

use hotloop_runner::{self as runner, Bench, Executable, Recipe, Runtime};
use hotloop_source::Edit;

use crate::{Error, Result};

const HEADER: &str = "hotloop_probes.h";

pub struct Trial {
    pub edits: Vec<Edit>,
    /// C that records what the probes see. It follows `report.c`.
    pub runtime: String,
    /// Whether OpenMP directives take effect. If not, the program runs as it would on one thread.
    pub keeps_openmp: bool,
    /// How many times the bench's limit the run may take.
    pub slowdown: u32,
}

/// Rows of numbers, each under a word that says what it is.
pub struct Report {
    rows: Vec<(String, Vec<u64>)>,
    pub elapsed: Duration,
}

impl Report {
    pub fn rows<const N: usize>(&self, kind: &str) -> impl Iterator<Item = [u64; N]> {
        self.rows.iter().filter(move |(word, _)| word == kind).filter_map(|(_, row)| row[..].try_into().ok())
    }

    pub fn row<const N: usize>(&self, kind: &str) -> Result<[u64; N]> {
        self.rows(kind).next().ok_or(Error::NoReport)
    }
}

impl Trial {
    pub fn run(&self, bench: &Bench) -> Result<Report> {
        let executable = self.build(bench)?;
        let mailbox = bench.sandbox.mailbox();
        let file = tempfile::NamedTempFile::new_in(mailbox).map_err(runner::Error::io("create a file in", mailbox))?;
        let mut environment = vec![("HOTLOOP_REPORT", file.path().as_os_str())];
        environment.extend((!self.keeps_openmp).then_some(("OMP_NUM_THREADS", "1".as_ref())));
        let limit = bench.limit.saturating_mul(self.slowdown);
        let outcome = bench.sandbox.run(&executable, &environment, limit)?.survived()?;

        let text = std::fs::read_to_string(file.path()).map_err(runner::Error::io("read", file.path()))?;
        let row = |line: &str| {
            let mut words = line.split(' ');
            Some((words.next()?.to_owned(), words.map(|word| word.parse().ok()).collect::<Option<_>>()?))
        };
        let report = Report { rows: text.lines().filter_map(row).collect(), elapsed: outcome.elapsed };
        let [has_run] = report.row("end")?;
        // Wrong arguments should not pass for a target that never runs.
        if has_run == 0 {
            outcome.succeeded()?;
        }
        Ok(report)
    }

    fn build(&self, bench: &Bench) -> Result<Executable> {
        let mut tree = bench.recipe.tree.edited(&self.edits)?;
        tree.add(HEADER, include_str!("runtime/hotloop_probes.h"));
        let mut recipe = bench.recipe.clone();
        let mut has_openmp = false;
        for flags in tree.flag_lists().chain([&mut recipe.flags]) {
            has_openmp |= flags.iter().any(|flag| is_openmp(flag));
            flags.retain(|flag| {
                let is_strict = flag.starts_with("-Werror") || flag == "-pedantic-errors";
                // A sanitizer brings its own `malloc`, and so does a static C library.
                let is_in_the_way = flag.starts_with("-fopenmp") || flag.starts_with("-fsanitize") || flag == "-static";
                !is_strict && (self.keeps_openmp || !is_in_the_way)
            });
        }
        if has_openmp && !self.keeps_openmp {
            // The program sees the same `#if`s as the parser did, and may still call the library.
            recipe.flags.push("-D_OPENMP=201511".into());
            recipe.link_flags.push("-fopenmp".into());
        }
        let text = [include_str!("runtime/report.c"), &self.runtime].concat();
        let recipe = Recipe { tree: &tree, ..recipe }.flags(["-w", "-include", HEADER]);
        match bench.builder.build(&recipe.runtime(Runtime { name: "observer.c", text })) {
            Err(runner::Error::DoesNotBuild { log, .. }) => {
                bench.builder.build(&bench.recipe)?;
                Err(Error::ProbesDoNotBuild(log))
            }
            built => Ok(built?),
        }
    }
}

fn is_openmp(flag: &str) -> bool {
    flag == "-fopenmp" || flag.starts_with("-fopenmp=")
}
