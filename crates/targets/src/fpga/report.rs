//! The report that a design's program writes to `HOTLOOP_FPGA_REPORT`.

/// One for each kernel that the program entered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KernelReport {
    pub name: String,
    pub entries: u64,
    /// The entries that the device ran whole.
    pub on_device: u64,
    /// Those that the budget left to the CPU, though the device may have run a part of one.
    pub skipped: u64,
    /// How many results were compared.
    pub compared: u64,
    pub largest_error: f64,
    /// Of the entries that ran whole.
    pub cycles: u64,
    pub transfer_cycles: u64,
    /// The outer loop's iterations in those entries, and in all that did not fall back. Zero if it can't be cut short.
    pub trips: u64,
    pub all_trips: u64,
    pub part: Option<Part>,
    pub arrays: Vec<ArrayReport>,
    /// Each reason, with how many entries ran on the CPU for it.
    pub fallbacks: Vec<(u64, String)>,
    /// The arrays that overlapped, for [`Options::overlapping`](super::Options::overlapping).
    pub overlapping: Vec<(String, String)>,
    pub mismatches: Vec<String>,
}

/// The longest run of only the first iterations of an outer loop.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Part {
    pub trips: u64,
    pub of: u64,
    pub cycles: u64,
    pub transfer_cycles: u64,
    /// Of the whole entry, if each further iteration adds what the last ones did.
    pub extended_cycles: u64,
    pub extended_transfer_cycles: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ArrayReport {
    pub name: String,
    /// Of its largest window, and of those of all entries together, skipped ones too.
    pub most_bytes: u64,
    pub all_bytes: u64,
}

impl KernelReport {
    /// The device ran, and its results were compared and matched.
    pub fn is_verified(&self) -> bool {
        (self.on_device > 0 || self.part.is_some()) && self.compared > 0 && self.mismatches.is_empty()
    }

    /// The budget kept some of the work from being simulated.
    pub fn is_bounded(&self) -> bool {
        self.skipped > 0
    }

    /// Of all entries that did not fall back: counted, or scaled up if the run [is bounded](Self::is_bounded).
    pub fn all_cycles(&self) -> f64 {
        self.scaled(self.cycles, self.part.map_or(0, |it| it.extended_cycles))
    }

    pub fn all_transfer_cycles(&self) -> f64 {
        self.scaled(self.transfer_cycles, self.part.map_or(0, |it| it.extended_transfer_cycles))
    }

    fn scaled(&self, whole: u64, of_part: u64) -> f64 {
        let part = self.part.map_or(0, |it| it.of);
        let (cycles, done, all) = match self.all_trips {
            _ if !self.is_bounded() => return whole as f64,
            1.. if self.trips > 0 || part > 0 => {
                (whole.saturating_add(of_part), self.trips.saturating_add(part), self.all_trips)
            }
            _ => (whole, self.on_device, self.on_device.saturating_add(self.skipped)),
        };
        cycles as f64 * all as f64 / done.max(1) as f64
    }
}

/// Lines that it does not know are passed over.
pub fn read_report(text: &str) -> Vec<KernelReport> {
    let mut kernels: Vec<KernelReport> = Vec::new();
    for line in text.lines() {
        let fields: Vec<&str> = line.split('\t').collect();
        let word = |at: usize| fields.get(at).copied().unwrap_or_default().to_owned();
        let number = |at: usize| word(at).parse().unwrap_or(0);
        if fields[0] == "kernel" {
            kernels.push(KernelReport { name: word(1), ..KernelReport::default() });
        }
        let Some(kernel) = kernels.last_mut() else { continue };
        match fields[0] {
            "entries" => kernel.entries = number(1),
            "on device" => kernel.on_device = number(1),
            "skipped" => kernel.skipped = number(1),
            "compared" => kernel.compared = number(1),
            "largest error" => kernel.largest_error = word(1).parse().unwrap_or(f64::INFINITY),
            "cycles" => kernel.cycles = number(1),
            "transfer cycles" => kernel.transfer_cycles = number(1),
            "outer iterations" => (kernel.trips, kernel.all_trips) = (number(1), number(2)),
            "part" => {
                kernel.part = Some(Part {
                    trips: number(1),
                    of: number(2),
                    cycles: number(3),
                    transfer_cycles: number(4),
                    extended_cycles: number(5),
                    extended_transfer_cycles: number(6),
                });
            }
            "array" => kernel.arrays.push(ArrayReport { name: word(1), most_bytes: number(2), all_bytes: number(3) }),
            "fallback" => kernel.fallbacks.push((number(1), word(2))),
            "overlapping" => kernel.overlapping.push((word(1), word(2))),
            "mismatch" => kernel.mismatches.push(word(1)),
            _ => {}
        }
    }
    kernels
}
