//! Questions about how a node is written.

use hotloop_ir::Tree;
use hotloop_source::lex::{Token, code_tokens};
use hotloop_source::{Language, Model, NodeId, NodeKind, Span};

/// `path:line`, for a message.
pub fn place_of(model: &Model, node: NodeId) -> String {
    let main_file = || model.files()[model.units()[model[node].unit as usize].main_file].path.display().to_string();
    model[node].span.map_or_else(main_file, |span| model.files().describe(span))
}

pub fn is_cpp(model: &Model, node: NodeId) -> bool {
    matches!(model.units()[model[node].unit as usize].language, Language::Cpp(_))
}

/// Whether `node` is in a template itself, rather than in an instantiation or in plain code.
pub fn is_in_template(model: &Model, node: NodeId) -> bool {
    model.is_dependent(node) || model.is_dependent(model.outermost_function(node))
}

/// The tokens of `span`, without directives.
pub fn tokens_in(model: &Model, span: Span) -> impl Iterator<Item = Token<'_>> {
    code_tokens(&model.files()[span.file].bytes()[..span.end as usize], span.start as usize)
}

/// The tokens of a declaration, up to its initialiser or its body.
pub fn head_of(model: &Model, declaration: NodeId) -> impl Iterator<Item = Token<'_>> {
    let rest = model.declared(declaration).initializer.or(model.body(declaration)).and_then(|rest| model[rest].span);
    let head = |whole: Span| Span { end: rest.map_or(whole.end, |rest| rest.start), ..whole };
    model[declaration].span.map(head).into_iter().flat_map(|span| tokens_in(model, span))
}

/// `keyword` in the head of a declaration, or in that of the first declarator of its statement, which has the type.
pub fn find_keyword<'m>(model: &'m Model, declaration: NodeId, keyword: &str) -> Option<Token<'m>> {
    let statement = model[declaration].parent.filter(|&it| model[it].kind == NodeKind::Declarations);
    let first = statement.and_then(|it| model.children_of_kind(it, NodeKind::Variable).next());
    first.into_iter().chain([declaration]).flat_map(|it| head_of(model, it)).find(|it| it.text == keyword.as_bytes())
}

pub fn has_keyword(model: &Model, declaration: NodeId, keyword: &str) -> bool {
    find_keyword(model, declaration, keyword).is_some()
}

/// Whether the type of a variable, or of a function's result, may be deduced. A macro may hide `auto`.
pub fn may_be_deduced(model: &Model, declaration: NodeId) -> bool {
    let statement = model[declaration].parent.filter(|&it| model[it].kind == NodeKind::Declarations);
    (model[statement.unwrap_or(declaration)].in_macro && (is_cpp(model, declaration) || !model[declaration].editable))
        || ["auto", "__auto_type"].iter().any(|keyword| has_keyword(model, declaration, keyword))
}
