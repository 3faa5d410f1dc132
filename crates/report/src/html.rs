//! `report.html`: one page that needs no other file.

use std::path::Path;

use hotloop_flow::{Error, Outcome, RewriteResult};
use minijinja::value::ViaDeserialize;
use minijinja::{Environment, context};

use crate::{summary, words};

/// Adds the page to a result's folder.
pub fn write_html(outcome: &Outcome, folder: &Path) -> Result<(), Error> {
    let (patch, page) =
        (std::fs::read(folder.join("best/changes.patch")).unwrap_or_default(), folder.join("report.html"));
    let failure = |cause: &dyn std::error::Error| Error::Refused(format!("cannot write {}: {cause}", page.display()));
    let text = html(outcome, &String::from_utf8_lossy(&patch)).map_err(|cause| failure(&cause))?;
    std::fs::write(&page, text).map_err(|cause| failure(&cause))
}

/// `patch` is the best design's.
fn html(outcome: &Outcome, patch: &str) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.add_filter("seconds", words::seconds);
    environment.add_filter("speedup", words::speedup);
    environment.add_filter("share", words::share);
    environment.add_filter("error", words::error);
    environment.add_filter("whole", words::count);
    environment.add_filter("steps", |rewrite: ViaDeserialize<RewriteResult>| words::rewrite(&rewrite));
    let fates: Vec<String> = outcome.loops.iter().map(|site| summary::fate(outcome, site)).collect();
    let page =
        context! { outcome, fates, headline => summary::headline(outcome), patch => patch.lines().collect::<Vec<_>>() };
    // The name's ending turns escaping on.
    environment.render_named_str("report.html", include_str!("../templates/report.html"), page)
}
