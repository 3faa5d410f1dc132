//! The call of the device in the user's source, where the user's code stays as the fallback.
//!
//! ```text
//! /* hotloop: on the FPGA. */                      int sum(int *a, int n) {
//! {                                                    /* hotloop: on the FPGA. */
//!     int hl_left = hl_fpga_scale_line12(n, y);        {
//!     if (hl_left != HL_NOTHING) {                         ...
//!         the user's loop                                  if (hl_left == HL_THE_WORK_TO_COMPARE)
//!     }                                                        result = sum(a, n), hl_fpga_compare();
//!     if (hl_left == HL_THE_WORK_TO_COMPARE)               if (hl_left != HL_THE_WORK)
//!         hl_fpga_compare();                                   return result;
//! }                                                    }
//! ```

use bstr::{BString, ByteSlice};
use hotloop_ir::print::{KEYWORDS, Needs, Printer, Unprintable};
use hotloop_ir::{Function, FunctionId, FunctionKind, Language, LoopId, Program, Type, Var};
use hotloop_source::lex::{Token, code_tokens};
use hotloop_source::{Edit, Span};
use hotloop_transform::layout;

use super::{Offload, Subject};
use crate::common::stand_ins::StandIns;
use crate::common::text::{fitted, indented, listed};

/// Those of `hotloop_fpga.h`.
const NAMES: [&str; 4] = ["HL_NOTHING", "HL_THE_WORK", "HL_THE_WORK_TO_COMPARE", "hl_fpga_compare"];

/// The error is a clause.
pub fn call(offload: &Offload) -> Result<(Vec<Edit>, Needs), String> {
    let mut printer = Printer::new(&offload.region);
    let mut stand_ins = StandIns { are_set: true, ..StandIns::default() };
    let argument = |it: &hotloop_ir::closed::Argument| stand_ins.argument(&offload.region, &mut printer, &it.value);
    let arguments: Result<Vec<_>, _> = offload.handover.arguments.iter().map(argument).collect();
    let clause = |error: Unprintable| match offload.subject {
        Subject::Loop(_) => error.0,
        Subject::Function(_) => error.0.replace("the loop", "the start of the function"),
    };
    let hl = printer.prefix().apply("hl_");
    let call = listed(&format!("{hl}fpga_{}", offload.kernel.name), &arguments.map_err(clause)?);
    let left = printer.fresh_name(&format!("{hl}left"));
    let call = fitted(&format!("int {left} = {call};"));
    let comment = layout::comment(&[vec!["on the FPGA".into()], offload.steps.clone()].concat());
    let edits = match offload.subject {
        Subject::Loop(site) => around_loop(offload, site, &comment, &call, &left, stand_ins),
        Subject::Function(function) => {
            let result = offload.result.map(|var| printer.name(var)).transpose().map_err(clause)?;
            ahead_of_body(offload, function, &comment, &call, &left, result)?
        }
    };
    Ok((edits, printer.finish()))
}

fn around_loop(
    offload: &Offload,
    site: LoopId,
    comment: &str,
    call: &str,
    left: &str,
    stand_ins: StandIns,
) -> Vec<Edit> {
    let (program, written) = (offload.region.program, &offload.region.program[site]);
    // The compiler's pragmas stay next to the loop.
    let start = written.pragmas.iter().map(|it| it.start).fold(written.span.start, u32::min);
    let span = Span { start, ..written.span };
    let StandIns { declarations, after_loop, after_call, .. } = stand_ins;
    let [nothing, _, to_compare, compare] = NAMES.map(|usual| program.prefix.apply(usual));
    let work = format!("if ({left} != {nothing}) {{\n\t{}\n{after_loop}}}\n", layout::ORIGINAL);
    let lines = format!("{declarations}{call}{work}if ({left} == {to_compare})\n\t{compare}();\n{after_call}");
    let original = program.files.text(span);
    vec![Edit::new(
        span,
        layout::set_at(program, span, &format!("{comment}{{\n{}}}\n", indented(&lines)), original, original),
    )]
}

fn ahead_of_body(
    offload: &Offload,
    id: FunctionId,
    comment: &str,
    call: &str,
    left: &str,
    result: Option<String>,
) -> Result<Vec<Edit>, String> {
    let (program, at) = (offload.region.program, offload.region.span);
    let (function, file) = (&program[id], &program.files[at.file]);
    if at == function.span {
        return Err("its body is written inside a macro".into());
    }
    let language = program[function.unit].language;
    let params = function.params.iter().map(|&it| &program[it]);
    let params = params.filter(|it| it.name != "this" || function.kind == FunctionKind::Free);
    // The CPU must work on the elements that the device was given, not on a copy.
    let params = Vec::from_iter(params.map(|Var { name, ty, .. }| match (ty, language) {
        (Type::Vector(_), Language::Cpp(2011..)) => format!("static_cast<__typeof__({name}) &&>({name})"),
        _ => name.clone(),
    }));
    let (callee, ahead) = own_name(program, function, at)?;
    let again = listed(&format!("{callee}{}", template_arguments(program, function)?), &params);
    let [_, the_work, to_compare, compare] = NAMES.map(|usual| program.prefix.apply(usual));
    let hl = program.prefix.apply("hl_");
    let (declaration, work) = match (&result, &function.result, language) {
        (None, ..) => (String::new(), again),
        // A class need have no default constructor, and no assignment.
        (Some(name), Type::Record(_), Language::Cpp(_)) => (
            format!(
                "typedef __typeof__({again}) {hl}type;\n\
                 char {hl}room[sizeof({hl}type)] __attribute__((aligned(__alignof__({hl}type))));\n\
                 {hl}type &{name} = *({hl}type *)(void *){hl}room;\n"
            ),
            format!("__builtin_memcpy({hl}room, &static_cast<const {hl}type &>({again}), sizeof {hl}room)"),
        ),
        (Some(name), ..) => (format!("__typeof__({again}) {name};\n"), format!("{name} = {again}")),
    };
    // The arguments last to the end of the expression.
    let check = format!("if ({left} == {to_compare})\n\t{work}, {compare}();\n");
    let value = result.map_or(String::new(), |name| format!(" {name}"));
    let lines = format!("{declaration}{call}{check}if ({left} != {the_work})\n\treturn{value};\n");
    // C89 wants declarations at the start of a block.
    let is_old = matches!(language, Language::C(year) if year < 1999);
    let lines = format!("{comment}{{\n{}}}\n{}", indented(&fitted(&lines)), if is_old { "{" } else { "" });

    let (margin, body) = (file.indentation(function.span.start), Span { end: function.span.end, ..at });
    let unit = layout::indentation_unit(program.files.text(body), margin);
    let mut text = BString::default();
    for line in lines.lines() {
        let content = line.trim_start_matches('\t');
        let indentation = unit.repeat(1 + line.len() - content.len());
        text.extend(bstr::concat([file.newline().as_bytes(), margin.as_bytes(), &indentation, content.as_bytes()]));
    }
    let end = function.span.after();
    Ok(ahead.into_iter().chain([Edit::new(at, text)]).chain(is_old.then(|| Edit::new(end, "}"))).collect())
}

/// What the function calls itself by at that place, where a variable may hide its name, and the edit that declares that.
fn own_name(program: &Program, function: &Function, at: Span) -> Result<(String, Option<Edit>), String> {
    let (name, before) = (&function.name, Span { end: at.start, ..function.span });
    let is_hidden = program.vars.iter().any(|var| var.name == *name && var.span.is_some_and(|it| before.contains(it)));
    let is_cpp = matches!(program[function.unit].language, Language::Cpp(_));
    match function.kind {
        FunctionKind::Free if !is_hidden => Ok((name.clone(), None)),
        FunctionKind::Free if is_cpp => {
            Ok((format!("::{}{name}", function.qualifier.replace("(anonymous namespace)::", "")), None))
        }
        FunctionKind::Free => {
            let text = program.files.text(function.span);
            let last = code_tokens(text, 0).take_while(|it| it.text != b"{").last().filter(|it| it.text == b")");
            let head = &text[..last.ok_or(format!("its variable `{name}` hides its name"))?.range.end];
            let newline = program.files[at.file].newline();
            let own = program.prefix.apply("hl_own_") + name;
            let alias = format!(";{newline}static __typeof__({name}) *const {own} = {name};{newline}");
            let start = Span { end: before.start, ..before };
            Ok((own, Some(Edit::new(start, bstr::concat([head, alias.as_bytes()])))))
        }
        // A method's class is named, or the call would go to an override.
        _ => match class_of(&function.qualifier) {
            "" if is_hidden => Ok((format!("this->{name}"), None)),
            class => Ok((format!("{class}{name}"), None)),
        },
    }
}

/// `Grid::` of `sim::Grid::`, and nothing of a template, whose spelling varies.
fn class_of(qualifier: &str) -> &str {
    let start = qualifier.trim_end_matches("::").rfind("::").map_or(0, |at| at + 2);
    if qualifier.contains(['<', '(']) { "" } else { &qualifier[start..] }
}

/// `<T, N>` for `template <class T, int N = 4> void name(...)`, since a call may not deduce the same ones.
fn template_arguments(program: &Program, function: &Function) -> Result<String, String> {
    let start = if function.top_level.file == function.span.file { function.top_level.start } else { 0 };
    let text = program.files.text(Span { start: start.min(function.span.start), ..function.span });
    let is_ahead = |it: &Token| (it.range.start as u32) < function.span.start.saturating_sub(start);
    let tokens: Vec<_> = code_tokens(text, 0).collect();
    let first =
        tokens.iter().rposition(|it| is_ahead(it) && matches!(it.text, b";" | b"{" | b"}")).map_or(0, |at| at + 1);
    let head: Vec<_> = tokens[first..].iter().map(|it| it.text).take_while(|&word| word != b"{").collect();
    let lists: Vec<_> = (0..head.len()).filter(|&at| head[at] == b"template").collect();
    // The lists of the classes around it come first.
    let is_outside = head.windows(2).any(|pair| pair[1] == function.name.as_bytes() && pair[0].ends_with(b":"));
    let of_classes = if is_outside { function.qualifier.matches(">::").count() } else { 0 };
    let Some(&own) = lists.get(of_classes) else { return Ok(String::new()) };
    let (mut depth, mut names, mut is_default) = (0, Vec::new(), false);
    for pair in head[own..].windows(2) {
        if depth == 1 && matches!(pair[1], b"," | b">" | b"=") && !std::mem::replace(&mut is_default, pair[1] == b"=") {
            names.push(pair[0].to_str_lossy());
        }
        depth += i32::from(matches!(pair[1], b"<" | b"(")) - i32::from(matches!(pair[1], b">" | b")"));
        if depth == 0 {
            break;
        }
    }
    let is_name = |word: &str| {
        word.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !KEYWORDS.split(' ').any(|it| it == word)
    };
    let is_plain = depth == 0 && !names.is_empty() && names.iter().all(|it| is_name(it));
    is_plain.then(|| format!("<{}>", names.join(", "))).ok_or("its template's parameters are not all named".into())
}
