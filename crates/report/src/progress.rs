//! A flow's events on stderr: a spinner on a terminal, and plain lines elsewhere.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hotloop_flow::Event;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

pub struct Progress {
    bar: ProgressBar,
    verbose: bool,
    expected_end: Arc<Mutex<Option<Instant>>>,
}

/// Such as " (about 4 min left)". A short wait needs no words.
fn time_left(expected_end: &Mutex<Option<Instant>>) -> String {
    let end = expected_end.lock().ok().and_then(|end| *end);
    match end.map_or(0, |end| end.saturating_duration_since(Instant::now()).as_secs()) {
        0..5 => String::new(),
        seconds @ 5..90 => format!(" (about {} s left)", seconds.next_multiple_of(5)),
        seconds => format!(" (about {} min left)", (seconds + 30) / 60),
    }
}

impl Progress {
    pub fn new(verbose: bool) -> Progress {
        let expected_end = Arc::new(Mutex::new(None));
        let end = expected_end.clone();
        let left = move |_: &ProgressState, out: &mut dyn std::fmt::Write| _ = out.write_str(&time_left(&end));
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}{left} {prefix:.bold} {wide_msg}");
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()).with_key("left", left))
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Progress { bar, verbose, expected_end }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Task(name) if self.bar.is_hidden() || self.verbose => self.line(&name),
            Event::Task(name) => {
                self.bar.set_prefix(name);
                self.bar.set_message("");
            }
            Event::Status(status) if self.bar.is_hidden() => {
                self.line(&format!("  {status}{}", time_left(&self.expected_end)))
            }
            Event::Status(status) => self.bar.set_message(status),
            Event::TimeLeft(left) => {
                if let Ok(mut end) = self.expected_end.lock() {
                    *end = left.and_then(|left| Instant::now().checked_add(left));
                }
            }
            Event::Note(note) => self.line(&format!("note: {note}")),
            Event::Detail(detail) if self.verbose => self.line(&format!("    {detail}")),
            Event::Detail(_) => {}
        }
    }

    fn line(&self, text: &str) {
        // The bar is locked while it is suspended.
        let seconds = self.bar.elapsed().as_secs_f64();
        // Progress that cannot be shown is no reason to stop.
        let _ = self.bar.suspend(|| writeln!(std::io::stderr(), "[{seconds:5.1}s] {text}"));
    }
}
