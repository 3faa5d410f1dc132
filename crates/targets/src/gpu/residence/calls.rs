//! Writes the calls of `hotloop_gpu.h` into the user's source.

use std::collections::{BTreeMap, HashSet};

use hotloop_ir::FunctionId;
use hotloop_source::instrument::{Pending, Position};
use hotloop_source::lex::{self, Token};
use hotloop_source::{Edit, Language, Model, NodeKind, Span};
use hotloop_transform::layout::indentation_unit;

use super::groups::Mask;
use super::parts::Part;
use super::statements::{Form, Statement};
use super::survey::Survey;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub text: usize,
    pub statement: usize,
}

/// In the order in which they stand around one statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    /// A release ahead of a jump.
    Leave,
    Keep,
    Writes,
    Reads,
    /// A `try` around the statement, whose handler releases.
    Catch,
    /// After the statement.
    Release,
}

#[derive(Default)]
pub struct Calls {
    around: BTreeMap<Spot, BTreeMap<Call, Mask>>,
    /// With whether it stores.
    inside: BTreeMap<(Spot, Part), (Mask, bool)>,
}

impl Calls {
    pub fn add(&mut self, spot: Spot, call: Call, group: Mask) {
        *self.around.entry(spot).or_default().entry(call).or_default() |= group;
    }

    pub fn add_part(&mut self, spot: Spot, part: Part, group: Mask, stores: bool) {
        let known = self.inside.entry((spot, part)).or_default();
        *known = (known.0 | group, known.1 || stores);
    }

    /// With the place and function of each. Some of the calls would be worse than none.
    pub fn into_edits(self, survey: &Survey, macros: &[String]) -> (Vec<Edit>, Vec<(Span, FunctionId)>) {
        let spots = self.around.keys().chain(self.inside.keys().map(|(spot, _)| spot));
        let callers = spots.map(|&spot| (statement(survey, spot).span, survey.texts[spot.text].function)).collect();
        let mut pending = Pending::default();
        for (spot, calls) in self.around {
            for (position, lines) in code(survey, spot, &calls, macros) {
                if instrument(survey, &mut pending, spot, position, &lines.join("\n")).is_none() {
                    return Default::default();
                }
            }
        }
        let mut edits = pending.edits();
        for ((_, part), (mask, stores)) in self.inside {
            edits.extend(part.edits(survey.model, &survey.program.prefix, &named(mask, macros), stores));
        }
        (edits, callers)
    }
}

fn named(mask: Mask, macros: &[String]) -> String {
    let own = macros.iter().enumerate().filter(|(group, _)| mask >> group & 1 == 1);
    own.map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(" | ")
}

fn code(survey: &Survey, spot: Spot, calls: &BTreeMap<Call, Mask>, macros: &[String]) -> Vec<(Position, Vec<String>)> {
    let (own, files) = (statement(survey, spot), &survey.program.files);
    let hl = survey.program.prefix.apply("hl_");
    let mut parts = [Position::Before, Position::Begin, Position::After].map(|position| (position, Vec::new()));
    for (&call, &mask) in calls {
        let written = if call == Call::Reads { calls.get(&Call::Writes).copied().unwrap_or(0) } else { 0 };
        let data = named(mask & !written, macros);
        let ahead = usize::from(own.form == Form::Block);
        let (part, verb) = match call {
            _ if data.is_empty() => continue,
            Call::Leave => (0, "release"),
            Call::Keep => (0, "keep"),
            Call::Writes => (ahead, "host_writes"),
            Call::Reads => (ahead, "host_reads"),
            Call::Release => (2, "release"),
            Call::Catch => {
                let unit = indentation_unit(files.text(own.span), files[own.span.file].indentation(own.span.start));
                let unit = String::from_utf8_lossy(unit);
                parts[0].1.push("try {".into());
                parts[2].1.push(format!("}} catch (...) {{\n{unit}{hl}gpu_release({data});\n{unit}throw;\n}}"));
                continue;
            }
        };
        let line = format!("{hl}gpu_{verb}({data})");
        parts[part].1.push(match is_among_declarations(survey, spot, parts[part].0) {
            true => format!("int {hl}{verb}_{} __attribute__((unused)) = ({line}, 0);", spot.statement),
            false => format!("{line};"),
        });
    }
    parts.into_iter().filter(|(_, lines)| !lines.is_empty()).collect()
}

fn statement<'a>(survey: &'a Survey, spot: Spot) -> &'a Statement {
    &survey.texts[spot.text].statements[spot.statement]
}

fn instrument(survey: &Survey, pending: &mut Pending, spot: Spot, position: Position, code: &str) -> Option<()> {
    let own = statement(survey, spot);
    let item = survey.outline.item_of(survey.model, own.node).filter(|&item| survey.outline[item].span == own.span)?;
    pending.instrument(survey.model, &survey.outline, item, position, code.as_bytes()).ok()
}

pub fn can_hold_call(survey: &Survey, spot: Spot) -> bool {
    let (own, statements) = (statement(survey, spot), &survey.texts[spot.text].statements);
    let function = &statements[0];
    let body = function.arms.first().map_or(function.span.end, |&body| statements[body].span.start);
    let head = survey.program.files.text(Span { end: body, ..function.span });
    let is_constant = lex::code_tokens(head, 0).any(|token| survey.constant_words.contains(token.text));
    own.form != Form::Function
        && survey.model[own.node].editable
        && !is_constant
        && instrument(survey, &mut Pending::default(), spot, Position::Before, "hl_call();").is_some()
}

/// `constexpr` and `consteval`, with the user's macros that hold one of them.
pub fn constant_words(model: &Model) -> HashSet<&[u8]> {
    let mut words = HashSet::from([&b"constexpr"[..], b"consteval"]);
    let directives =
        model.files().iter().flat_map(|(_, file)| lex::tokens(file.bytes(), 0).filter(Token::is_directive));
    for directive in directives {
        if let [b"define", name, body @ ..] = &Vec::from_iter(lex::tokens(directive.text, 1).map(|it| it.text))[..] {
            words.extend(body.iter().any(|word| words.contains(word)).then_some(name));
        }
    }
    words
}

fn languages(survey: &Survey, spot: Spot) -> Vec<Language> {
    let file = statement(survey, spot).span.file;
    survey.program.units.iter().filter(|unit| unit.files.contains(&file)).map(|unit| unit.language).collect()
}

pub fn is_cpp(survey: &Survey, spot: Spot) -> bool {
    languages(survey, spot).into_iter().all(|language| matches!(language, Language::Cpp(_)))
}

/// Whether a statement there would come before a declaration in C89, which allows none to.
fn is_among_declarations(survey: &Survey, spot: Spot, position: Position) -> bool {
    let (own, statements) = (statement(survey, spot), &survey.texts[spot.text].statements);
    let block = own.parent.map(|parent| &statements[parent]).filter(|parent| parent.form == Form::Block);
    let next = match position {
        Position::Begin => own.arms.first().copied(),
        Position::After => block.and_then(|block| block.arms.iter().copied().find(|&arm| arm > spot.statement)),
        _ => Some(spot.statement),
    };
    next.is_some_and(|next| survey.model[statements[next].node].kind == NodeKind::Declarations)
        && languages(survey, spot).into_iter().any(|language| matches!(language, Language::C(year) if year < 1999))
}
