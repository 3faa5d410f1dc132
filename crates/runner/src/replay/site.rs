//! The switch over a loop's variants that stands in its place in a harness.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use hotloop_source::{Edit, Files, Span};

/// The most loops that one harness can hold, as in `server.c`.
pub const MOST_SITES: usize = 256;
/// Variants are numbered from 1 to below this. Number 0 is the loop as the user wrote it.
pub const MOST_VARIANTS: u32 = 64;

/// Each variant gets line numbers of its own, far above any real ones, by which a compiler's error names it.
const LINES_EACH: u32 = 50_000;

/// C text for a variant to use: an `int` limit on threads.
pub const THREADS: &str = "hl_replay_threads";
/// A `long` limit on iterations.
pub const ITERATIONS: &str = "hl_replay_iterations";
/// A truth value: start threads, however little work there is.
pub const FORCES_THREADS: &str = "hl_replay_forces_threads";
/// The statement by which a variant shows that its rewritten path ran.
pub const MARKER: &str = "hl_replay_marker = 1;";

/// A loop to replay.
#[derive(Clone)]
pub struct Site {
    /// Below [`MOST_SITES`].
    pub number: usize,
    pub span: Span,
    /// A first clause of the loop that `watch` depends on. It runs once, before the program stops, and is taken out of
    /// the loop and of each variant.
    pub setup: Option<Span>,
    /// Scalar variables, each with the name of the copy that `watch` describes in its place.
    pub copies: Vec<(String, String)>,
    /// Statements that describe the loop's results, by the calls of `replay.h`.
    pub watch: String,
    /// Statements to run in the loop's place, each with its number.
    pub variants: Vec<(u32, BString)>,
}

impl Site {
    pub fn edit(&self, files: &Files) -> Edit {
        // Templates take text, and sources are any bytes: each byte travels as the character of its value.
        let widen = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
        let line_of = |variant: u32| ((self.number as u32 + 1) * MOST_VARIANTS + variant) * LINES_EACH;
        let setup = self.setup.map(|span| files.text(span));
        let rest = |text: &[u8]| setup.map_or(widen(text), |setup| widen(&text.replacen(setup, ";", 1)));
        let variants = self.variants.iter().map(|(number, text)| (number, line_of(*number), rest(text)));
        let text = minijinja::render!(
            include_str!("site.c.j2"),
            number => self.number,
            copies => self.copies.iter().map(|(var, copy)| (widen(var.as_bytes()), copy)).collect::<Vec<_>>(),
            watch => widen(self.watch.as_bytes()),
            watch_line => line_of(0),
            variants => variants.collect::<Vec<_>>(),
            setup => widen(setup.unwrap_or_default()),
            original => rest(files.text(self.span)),
            first_line => files.position(self.span).line,
            last_line => files.position(self.span.after()).line,
        );
        Edit::new(self.span, text.chars().map(|wide| wide as u8).collect::<Vec<u8>>())
    }
}

/// The sites and variants that a compiler's diagnostics point at. Variant 0 stands for the harness's own code.
pub fn blamed_variants(diagnostics: &str) -> BTreeSet<(usize, u32)> {
    let blocks = diagnostics.split(':').filter_map(|word| word.parse::<u32>().ok()).map(|line| line / LINES_EACH);
    let ours = blocks.filter(|&block| block >= MOST_VARIANTS);
    ours.map(|block| ((block / MOST_VARIANTS - 1) as usize, block % MOST_VARIANTS)).collect()
}
