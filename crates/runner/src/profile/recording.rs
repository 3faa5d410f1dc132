//! Reads what `runtime/sampler.c` wrote.

const SAMPLE: u64 = 0;

#[derive(Default)]
pub struct Recording {
    pub samples: Vec<Sample>,
    /// Entries and iterations, by loop. Empty if the program skipped its exit handlers.
    pub counts: Vec<[u64; 2]>,
}

pub struct Sample {
    pub seconds: f64,
    /// In the executable, from the innermost call.
    pub addresses: Vec<u64>,
}

impl Recording {
    pub fn parse(bytes: &[u8]) -> Recording {
        let mut words = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        let mut recording = Recording::default();
        while let (Some(kind), Some(length)) = (words.next(), words.next()) {
            let body: Vec<u64> = words.by_ref().take(length as usize).collect();
            match (kind, &body[..]) {
                (SAMPLE, [nanoseconds, addresses @ ..]) => {
                    recording.samples.push(Sample { seconds: *nanoseconds as f64 * 1e-9, addresses: addresses.into() });
                }
                _ => recording.counts = body.as_chunks().0.into(),
            }
        }
        recording
    }
}
