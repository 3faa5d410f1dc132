//! Each loop's verdict, as diagnostics that point at the source, or as JSON.

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use bstr::ByteSlice;
use hotloop_analysis::{LoopFacts, Remark, Verdict};
use hotloop_ir::{LoopId, Program};
use hotloop_source::{FileId, Files, Span};
use serde_json::json;

use crate::words;

/// What is told of a loop's facts.
pub struct LoopVerdict {
    span: Span,
    header: Span,
    function: String,
    verdict: Verdict,
    reason: String,
    blame: Vec<Remark>,
    advice: Option<String>,
    assumptions: Vec<Remark>,
}

impl LoopVerdict {
    pub fn new(program: &Program, id: LoopId, facts: LoopFacts) -> LoopVerdict {
        let site = &program[id];
        let LoopFacts { verdict, reason, blame, advice, assumptions, .. } = facts;
        let has_header = site.span.contains(site.body) && site.span.start < site.body.start;
        let header = Span { end: if has_header { site.body.start } else { site.span.end }, ..site.span };
        let function = site.functions.first().map(|function| program[*function].name.clone()).unwrap_or_default();
        LoopVerdict { span: site.span, header, function, verdict, reason, blame, advice, assumptions }
    }
}

pub fn verdicts_json(files: &Files, loops: &[LoopVerdict]) -> String {
    let placed = |span: Span, mut value: serde_json::Value| {
        let position = files.position(span);
        value["file"] = files.path(span).to_string_lossy().into();
        value["line"] = position.line.into();
        value["column"] = position.column.into();
        value
    };
    let remarks = |remarks: &[Remark]| -> Vec<_> {
        remarks.iter().map(|remark| placed(remark.span, json!({"text": remark.text}))).collect()
    };
    let entry = |site: &LoopVerdict| {
        let facts = json!({
            "function": site.function, "verdict": site.verdict, "reason": site.reason, "advice": site.advice,
            "blame": remarks(&site.blame), "assumptions": remarks(&site.assumptions),
        });
        placed(site.span, facts)
    };
    format!("{:#}\n", json!({"loops": loops.iter().map(entry).collect::<Vec<_>>()}))
}

/// With colour codes, for a stream that drops them where they do not belong.
pub fn diagnostics(files: &Files, loops: &[LoopVerdict]) -> String {
    let mut text: String = loops.iter().map(|site| diagnostic(files, site) + "\n\n").collect();
    let tally = [Verdict::Parallel, Verdict::Guarded, Verdict::Serial, Verdict::Unknown].map(|verdict| {
        format!("{} {}", loops.iter().filter(|site| site.verdict == verdict).count(), words::verdict(verdict))
    });
    text += &match loops.len() {
        0 => "no loops\n".into(),
        count => format!("{count} loop{}: {}\n", if count == 1 { "" } else { "s" }, tally.join(", ")),
    };
    text
}

type Mark<'a> = (AnnotationKind, Span, Option<&'a str>);

fn diagnostic(files: &Files, site: &LoopVerdict) -> String {
    let mut marks: BTreeMap<(bool, FileId), Vec<Mark>> = BTreeMap::new();
    let remarks = site.blame.iter().chain(&site.assumptions);
    let remarks = remarks.map(|remark| (AnnotationKind::Context, remark.span, Some(remark.text.as_str())));
    for mark in std::iter::once((AnnotationKind::Primary, site.header, None)).chain(remarks) {
        // The loop's own file comes first.
        marks.entry((mark.1.file != site.span.file, mark.1.file)).or_default().push(mark);
    }
    let level = match site.verdict {
        Verdict::Parallel | Verdict::Guarded => Level::NOTE,
        Verdict::Serial | Verdict::Unknown => Level::WARNING,
    };
    let title = level.with_name(words::verdict(site.verdict)).primary_title(&site.reason);
    let group = title.elements(marks.iter().map(|((_, file), marks)| snippet(files, *file, marks)));
    Renderer::styled().render(&[group.elements(site.advice.iter().map(|advice| Level::HELP.message(advice)))])
}

fn snippet<'a>(files: &Files, id: FileId, marks: &[Mark<'a>]) -> Snippet<'a, Annotation<'a>> {
    let file = &files[id];
    let bytes = file.bytes().as_bytes();
    let line_end = |from: usize| bytes[from..].find_byteset(b"\r\n").map_or(bytes.len(), |length| from + length);
    let offsets = || marks.iter().map(|(_, span, _)| span.start);
    let start = file.line_start(offsets().min().unwrap_or(0)) as usize;
    let start = if start == 0 && bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { start };
    let text = readable(&bytes[start..line_end((offsets().max().unwrap_or(0) as usize).max(start))]);
    // Only the first line of each span is underlined.
    let underlined = |span: Span| -> Range<usize> {
        let from = (span.start as usize).max(start);
        let shown = bytes[from..line_end(from).min(span.end as usize).max(from)].trim_ascii_end();
        from - start..from - start + shown.len()
    };
    let annotations: Vec<_> =
        marks.iter().map(|(kind, span, label)| kind.span(underlined(*span)).label(*label)).collect();
    let first_line = file.position(start as u32).line as usize;
    Snippet::source(text).line_start(first_line).path(file.path.display().to_string()).annotations(annotations)
}

/// UTF-8 text of the same length, whose lines end in LF or CRLF.
fn readable(bytes: &[u8]) -> String {
    let text: String = ByteSlice::utf8_chunks(bytes)
        .map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len()))
        .collect();
    if text.contains('\n') { text } else { text.replace('\r', "\n") }
}
