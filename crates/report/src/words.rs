//! How figures and states are spelled, the same in every report.

use hotloop_analysis::Verdict;
use hotloop_flow::{DesignResult, RewriteResult, Status};

pub const NOTHING: &str = "-";

pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Parallel => "parallel",
        Verdict::Guarded => "guarded",
        Verdict::Unknown => "unknown",
        Verdict::Serial => "serial",
    }
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Verified => "verified",
        Status::Rejected => "rejected",
        Status::Built => "built",
        Status::Generated => "generated",
    }
}

pub fn seconds(seconds: Option<f64>) -> String {
    match seconds {
        Some(seconds) if seconds > 0.0 && seconds < 1e-4 => format!("{:.1} µs", seconds * 1e6),
        Some(seconds) if seconds < 1.0 => format!("{:.1} ms", seconds * 1e3),
        Some(seconds) => format!("{seconds:.2} s"),
        None => NOTHING.into(),
    }
}

pub fn speedup(factor: Option<f64>) -> String {
    factor.map_or(NOTHING.into(), |factor| format!("{factor:.2}x"))
}

pub fn share(fraction: Option<f64>) -> String {
    fraction.map_or(NOTHING.into(), |fraction| format!("{:.0}%", fraction * 100.0))
}

pub fn error(relative: Option<f64>) -> String {
    relative.map_or(NOTHING.into(), |relative| if relative == 0.0 { "0".into() } else { format!("{relative:.1e}") })
}

/// Marks a figure of a design whose time is a model's.
pub fn labelled(design: &DesignResult, figure: String) -> String {
    if design.is_estimated() { format!("{figure} (estimated)") } else { figure }
}

pub fn bytes(count: Option<u64>) -> String {
    count.map_or(NOTHING.into(), |count| indicatif::DecimalBytes(count).to_string())
}

/// What was done to a loop, as one line.
pub fn rewrite(rewrite: &RewriteResult) -> String {
    let mut parts = if rewrite.steps.is_empty() { vec![rewrite.candidate.clone()] } else { rewrite.steps.clone() };
    parts.extend(rewrite.schedule.as_ref().map(|schedule| format!("schedule({schedule})")));
    parts.extend(rewrite.thread_limit.map(|limit| match limit {
        1 => "on one thread".into(),
        _ => format!("at most {limit} threads"),
    }));
    parts.extend(
        rewrite.vectorised.map(|did| {
            if did { "the compiler vectorised it" } else { "the compiler reports no vector loop" }.to_owned()
        }),
    );
    parts.join("; ")
}
