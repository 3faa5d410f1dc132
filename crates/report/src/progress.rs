//! A flow's events on stderr: a spinner on a terminal, and plain lines elsewhere.

use std::io::Write;
use std::time::Duration;

use hotloop_flow::Event;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress {
    bar: ProgressBar,
    verbose: bool,
}

impl Progress {
    pub fn new(verbose: bool) -> Progress {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix:.bold} {wide_msg}");
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Progress { bar, verbose }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Task(name) if self.bar.is_hidden() || self.verbose => self.line(&name),
            Event::Task(name) => {
                self.bar.set_prefix(name);
                self.bar.set_message("");
            }
            Event::Status(status) if self.bar.is_hidden() => self.line(&format!("  {status}")),
            Event::Status(status) => self.bar.set_message(status),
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
