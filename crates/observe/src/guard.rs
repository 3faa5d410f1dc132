//! Puts a declaration where it lives just as long as a loop or a function runs. Its cleanup marks every way out.

use hotloop_source::lex::{Token, code_tokens, tokens};
use hotloop_source::{Model, NodeId, NodeKind, Pragma, Role, Span};

use crate::Result;
use crate::target::{Target, function_of};
use crate::wraps::Wraps;

/// The OpenMP constructs that must be followed directly by a loop, or by another of them.
const LOOP_CONSTRUCTS: [&str; 9] =
    ["for", "simd", "taskloop", "distribute", "loop", "tile", "unroll", "teams", "target"];
/// The pragmas that must come first in their block.
const BLOCK_PRAGMAS: [&str; 3] = ["STDC", "clang fp", "float_control"];

pub fn guard(target: &Target, declaration: &str, wraps: &mut Wraps) -> Result<()> {
    let model = target.model;
    drop_constexpr(model, target.function(), wraps);
    if !target.is_loop() {
        begin_function(model, target.node, declaration, wraps);
    } else if is_jumped_into(model, target.node) {
        return Err(target.refusal("a `goto` or a `case` leads into it"));
    } else {
        begin_statement(model, target.node, declaration, wraps);
    }
    Ok(())
}

/// `text` runs first in the function's body, which is written out.
pub fn begin_function(model: &Model, function: NodeId, text: &str, wraps: &mut Wraps) {
    // The handlers of these must stay the function's own.
    let role = model[function].declaration.as_ref().map(|facts| facts.role);
    let is_special = role.is_some_and(|role| role.is_constructor() || role == Role::Destructor);
    let block = model.body(function).and_then(|body| match model[body].kind {
        NodeKind::Try if is_special => model[body].children.first().copied(),
        _ => Some(body),
    });
    if let Some(span) = block.and_then(|block| model[block].span) {
        wraps.wrap(span, text, format!("{{ {text}"), "}");
    }
}

/// Makes a block of `text` and the statement.
pub fn begin_statement(model: &Model, statement: NodeId, text: &str, wraps: &mut Wraps) {
    if let Some((span, line_end)) = with_pragmas(model, statement) {
        wraps.wrap(span, text, format!("{{ {text}{line_end}"), "}");
    }
}

/// A statement with the pragmas that must stay next to it, and what must end text that is put before them.
pub fn with_pragmas(model: &Model, statement: NodeId) -> Option<(Span, &'static str)> {
    let span = model[statement].span?;
    let start = start_with_pragmas(model, statement, span).unwrap_or(span.start);
    let file = &model.files()[span.file];
    Some((Span { start, ..span }, if file.bytes().get(start as usize) == Some(&b'#') { file.newline() } else { "" }))
}

/// The OpenMP directives that apply to the loop at `span`.
pub fn loop_directives(model: &Model, span: Span) -> impl Iterator<Item = &Pragma> {
    model.pragmas().iter().filter(move |pragma| pragma.precedes(span) && pragma.is_openmp() && needs_its_loop(pragma))
}

fn needs_its_loop(pragma: &Pragma) -> bool {
    let construct = || pragma.text.split('(').next().unwrap_or_default().split(' ');
    match pragma.is_openmp() {
        true => construct().any(|word| LOOP_CONSTRUCTS.contains(&word)),
        false => !BLOCK_PRAGMAS.iter().any(|start| pragma.text.starts_with(start)),
    }
}

/// It lies before any `#if` that chooses among the pragmas, as the compiler may choose otherwise than the parser.
fn start_with_pragmas(model: &Model, statement: NodeId, span: Span) -> Option<u32> {
    let leading: Vec<&Pragma> = model.pragmas().iter().filter(|pragma| pragma.precedes(span)).collect();
    let pragma_at =
        |token: &Token| leading.iter().find(|pragma| pragma.span.range().contains(&token.range.start)).copied();
    let around = model.ancestors(statement).filter(|&outer| model[outer].kind != NodeKind::Extent);
    let outer = around.filter_map(|outer| model[outer].span).find(|outer| outer.start < span.start);
    let from = outer.filter(|outer| outer.file == span.file)?.start as usize;
    let before: Vec<Token> = tokens(model.files()[span.file].bytes(), from)
        .take_while(|token| token.range.start < span.start as usize)
        .collect();
    let (mut start, mut depth) = (None, 0);
    for token in before.iter().rev() {
        let directive = token.is_directive().then(|| tokens(token.text, 1).next()).flatten().map(|word| word.text);
        match (pragma_at(token), directive) {
            (Some(pragma), _) if !needs_its_loop(pragma) => break,
            (Some(_), _) => {}
            (None, Some(b"endif")) => depth += 1,
            (None, Some(b"if" | b"ifdef" | b"ifndef")) if depth > 0 => depth -= 1,
            (None, Some(_)) if depth > 0 => {}
            _ => break,
        }
        if depth == 0 {
            start = Some(token.range.start as u32);
        }
    }
    start
}

fn is_jumped_into(model: &Model, repeated: NodeId) -> bool {
    let is_inside = |node: NodeId| model.ancestors(node).any(|outer| outer == repeated);
    model.descendants(repeated).any(|inner| match model[inner].kind {
        NodeKind::Case | NodeKind::Default => {
            model.ancestors(inner).find(|&outer| model[outer].kind == NodeKind::Switch).is_none_or(|it| !is_inside(it))
        }
        NodeKind::Label => function_of(model, repeated).into_iter().flat_map(|it| model.descendants(it)).any(|jump| {
            model[jump].kind == NodeKind::Goto && model[jump].name == model[inner].name && !is_inside(jump)
        }),
        _ => false,
    })
}

/// Where `keyword` stands in a function's definition or a variable's declaration, before its body or value.
pub fn find_keyword(model: &Model, declaration: NodeId, keyword: &str) -> Option<Span> {
    let span = model[declaration].span?;
    let end = model[declaration].children.last().and_then(|&last| model[last].span)?.start as usize;
    let head = code_tokens(model.files()[span.file].bytes(), span.start as usize);
    let found = head.take_while(|token| token.range.start < end).find(|token| token.text == keyword.as_bytes())?;
    Some(Span { start: found.range.start as u32, end: found.range.end as u32, ..span })
}

/// A probe is no constant expression. The program still builds unless it needs the function's value to compile.
pub fn drop_constexpr(model: &Model, function: NodeId, wraps: &mut Wraps) {
    if let Some(keyword) = find_keyword(model, function, "constexpr") {
        let is_lambda = model[function].parent.is_some_and(|outer| model[outer].kind == NodeKind::Lambda);
        let is_inline = is_lambda || find_keyword(model, function, "inline").is_some();
        wraps.replace(keyword, if is_inline { "" } else { "inline" });
    }
}
