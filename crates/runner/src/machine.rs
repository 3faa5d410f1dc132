//! The processors that hotloop may use.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// As the affinity mask and the control group's quota allow.
    pub cores: usize,
    /// What an OpenMP program should use: `OMP_NUM_THREADS` if set, or else `cores`.
    pub threads: usize,
}

impl Machine {
    pub fn detect() -> Machine {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Machine::with(cores, std::env::var("OMP_NUM_THREADS").ok().as_deref())
    }

    fn with(cores: usize, omp_num_threads: Option<&str>) -> Machine {
        let outermost = omp_num_threads.and_then(|levels| levels.split(',').next()?.trim().parse().ok());
        Machine { cores, threads: outermost.filter(|&count| count > 0).unwrap_or(cores) }
    }
}

#[test]
fn omp_num_threads_overrides_the_cores() {
    for (setting, threads) in [(None, 8), (Some("3"), 3), (Some(" 4,2"), 4), (Some("0"), 8), (Some("many"), 8)] {
        assert_eq!(Machine::with(8, setting).threads, threads, "{setting:?}");
    }
}
