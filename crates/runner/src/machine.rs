//! The processors that hotloop may use.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// As the affinity mask and the control group's quota allow.
    pub cores: usize,
    /// What an OpenMP program should use: `OMP_NUM_THREADS` if set, or else `cores`.
    pub threads: usize,
    /// The bytes of data that the first two caches of one core hold.
    pub caches: [u32; 2],
}

/// For a system that does not tell.
const USUAL_CACHES: [u32; 2] = [32 << 10, 512 << 10];

impl Machine {
    pub fn detect() -> Machine {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let caches = [0, 1].map(|level| cache_bytes(level + 1).unwrap_or(USUAL_CACHES[level]));
        Machine { caches, ..Machine::with(cores, std::env::var("OMP_NUM_THREADS").ok().as_deref()) }
    }

    fn with(cores: usize, omp_num_threads: Option<&str>) -> Machine {
        let outermost = omp_num_threads.and_then(|levels| levels.split(',').next()?.trim().parse().ok());
        Machine { cores, threads: outermost.filter(|&count| count > 0).unwrap_or(cores), caches: USUAL_CACHES }
    }
}

fn cache_bytes(level: usize) -> Option<u32> {
    (0..8).find_map(|index| {
        let read =
            |name| std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}")).ok();
        let is_wanted = read("level")?.trim() == level.to_string() && read("type")?.trim() != "Instruction";
        let kilobytes: u32 = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
        kilobytes.checked_mul(1024).filter(|&bytes| is_wanted && bytes > 0)
    })
}

#[test]
fn omp_num_threads_overrides_the_cores() {
    for (setting, threads) in [(None, 8), (Some("3"), 3), (Some(" 4,2"), 4), (Some("0"), 8), (Some("many"), 8)] {
        assert_eq!(Machine::with(8, setting).threads, threads, "{setting:?}");
    }
}
