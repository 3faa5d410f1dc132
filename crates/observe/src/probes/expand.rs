//! Writes out the macros that hide accesses, so that probes can go inside them.
//!
//! The parser does the expanding: it is given each use of a macro as the argument of one that makes a string of it.

use std::collections::BTreeMap;

use bstr::BString;
use hotloop_source::{Edit, Model, NodeId, NodeKind, Span};

use crate::guard::with_pragmas;
use crate::target::Target;

const QUOTING: [&str; 2] = ["-DHOTLOOP_QUOTE(...)=#__VA_ARGS__", "-DHOTLOOP_TEXT(...)=HOTLOOP_QUOTE(__VA_ARGS__)"];
const MARK: &str = "hotloop expansion ";

/// The same program, line for line.
pub struct Expanded {
    pub model: Model,
    /// In source order.
    edits: Vec<Edit>,
}

impl Expanded {
    /// `None` if there is nothing to write out, or the result does not parse.
    pub fn new(model: &Model, hidden: &[NodeId]) -> Option<Expanded> {
        let mut uses: BTreeMap<Span, (Span, &str)> = BTreeMap::new();
        for &node in hidden {
            let Some((span, host)) = model[node].span.zip(host_of(model, node)) else { continue };
            let overlaps = |other: &&Span| other.file == span.file && other.start < span.end && span.start < other.end;
            uses.extend(
                model.units()[model[node].unit as usize].expansions.iter().filter(overlaps).map(|&it| (it, host)),
            );
        }
        let question = |(index, (&used, &(host, line_end))): (usize, (&Span, &(Span, &str)))| {
            let open = format!(" \"{MARK}{index} \" HOTLOOP_TEXT(");
            Edit::new(host.before(), [open.as_bytes(), model.files().text(used), b");", line_end.as_bytes()].concat())
        };
        let questions: Vec<Edit> = uses.iter().enumerate().map(question).collect();
        let answers = parse(model, Some(&questions).filter(|all| !all.is_empty())?, &QUOTING)?;

        let spans: Vec<Span> = uses.into_keys().collect();
        let answer = |node: NodeId| {
            let quoted = answers[node].name.strip_prefix('"')?.strip_suffix('"')?;
            let (index, text) = quoted.strip_prefix(MARK)?.split_once(' ')?;
            let span = *spans.get(index.parse::<usize>().ok()?)?;
            let file = &model.files()[span.file];
            let lines = file.position(span.end).line - file.position(span.start).line;
            Some((span, [b" ", &unescaped(text)[..], b" ", file.newline().repeat(lines as usize).as_bytes()].concat()))
        };
        let texts: BTreeMap<Span, Vec<u8>> = answers.node_ids().filter_map(answer).collect();
        let edits: Vec<Edit> = texts.into_iter().map(|(span, text)| Edit::new(span, text)).collect();
        Some(Expanded { model: parse(model, &edits, &[])?, edits })
    }

    /// The same loop or function in the new model.
    pub fn target(&self, original: &Target) -> Option<Target<'_>> {
        let model = &self.model;
        let (kind, body) = (original.model[original.node].kind, original.model[original.body].span);
        let is_same = |&node: &NodeId| {
            model[node].kind == kind
                && model.body(node).and_then(|it| model[it].span).map(|it| self.original(it)) == body
        };
        Target::new(model, model.node_ids().find(is_same)?).ok()
    }

    /// Where `span` of the new text is in the user's. Inside a macro, its whole use.
    pub fn original(&self, span: Span) -> Span {
        let back = |offset: u32, is_end: bool| {
            let mut offset = offset;
            for edit in self.edits.iter().filter(|edit| edit.span.file == span.file) {
                if offset <= edit.span.start {
                    break;
                } else if offset < edit.span.start + edit.text.len() as u32 {
                    return if is_end { edit.span.end } else { edit.span.start };
                }
                offset = offset + edit.span.range().len() as u32 - edit.text.len() as u32;
            }
            offset
        };
        Span { start: back(span.start, false), end: back(span.end, true), ..span }
    }
}

/// The statement before which another can be put, where macros mean what they do at `node`.
fn host_of(model: &Model, node: NodeId) -> Option<(Span, &'static str)> {
    let is_open =
        |block: NodeId| model[block].kind == NodeKind::Compound && model[block].editable && !model[block].in_macro;
    let mut outwards = std::iter::once(node).chain(model.ancestors(node));
    with_pragmas(model, outwards.find(|&statement| model[statement].parent.is_some_and(is_open))?)
}

fn parse(model: &Model, edits: &[Edit], more_flags: &[&str]) -> Option<Model> {
    let parsed = model.edited(edits, more_flags, |_| true).ok()?;
    let paths = |model: &Model| model.files().iter().map(|(_, file)| file.path.clone()).collect::<Vec<_>>();
    (paths(&parsed) == paths(model)).then_some(parsed)
}

/// The bytes of a string as Clang prints it.
fn unescaped(printed: &str) -> BString {
    let (mut rest, mut bytes) = (printed.as_bytes(), BString::default());
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', high @ b'0'..=b'3', middle, low, ..] => ((high & 3) << 6 | (middle & 7) << 3 | low & 7, 4),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped, ..] => (*escaped, 2),
            [plain, ..] => (*plain, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
