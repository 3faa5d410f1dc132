//! Takes out of the host the declarations that have moved.

use std::collections::BTreeSet;

use hotloop_ir::Tree;
use hotloop_source::{Edit, NodeId, NodeKind, Span, TypeKind};

use super::declarations::{Needs, declared_by};
use super::site::Site;
use crate::rewrite::written::tokens_in;

/// `moved` are the variables that the new function declares anew.
pub fn leftovers(site: &Site, needs: &Needs, moved: &[NodeId]) -> Vec<Edit> {
    let model = site.model;
    let mut edits = Vec::new();
    for (&part, span) in needs.hoisted.iter().filter_map(|part| Some((part, model[*part].span?))) {
        let keyword = tokens_in(model, span).next().map_or(&[][..], |token| token.text);
        edits.push(match model[part].kind {
            NodeKind::Declarations => removal(site, span),
            _ => Edit::new(span, [keyword, b" ", model[part].name.as_bytes()].concat()),
        });
    }
    let statements: BTreeSet<NodeId> =
        moved.iter().filter_map(|&it| model[it].parent).chain(needs.repeated.clone()).collect();
    // From the last, as it may be all that uses an earlier one.
    for &statement in statements.iter().rev() {
        let is_in_block = model[statement].parent.is_some_and(|outer| model[outer].kind == NodeKind::Compound);
        let Some(span) = model[statement].span.filter(|_| model[statement].editable && is_in_block) else { continue };
        let mut gone = [Edit::new(site.span, ""), Edit::new(span, "")].to_vec();
        gone.extend(edits.iter().cloned());
        let Ok(rest) = model.files().edited_text(site.host_span, &gone) else { continue };
        let used = site.macros.words(&rest).plain;
        let is_unused = |id: NodeId| {
            let is_inert =
                model.declared(id).initializer.is_none_or(|it| model[model.peel(it)].kind == NodeKind::Literal);
            let is_object = matches!(model[id].kind, NodeKind::Variable | NodeKind::Typedef);
            let is_named_inside = model.descendants(statement).any(|it| model[it].referenced == Some(id));
            let has_moved =
                needs.repeated.contains(&statement) || (moved.contains(&id) && is_inert && !is_named_inside);
            is_object && has_moved && !used.contains(&model[id].name)
        };
        let declarations = declared_by(model, statement);
        if declarations.iter().all(|&id| is_unused(id)) {
            edits.push(removal(site, span));
        } else if !needs.repeated.contains(&statement)
            && !model.descendants(statement).skip(2).any(|id| model[id].in_macro && model[id].kind.is_declaration())
        {
            edits.extend(declarator_removals(site, &declarations, is_unused));
        }
    }
    edits
}

/// Each of `int i, j, k;` goes with one of its commas, so that other loops can take the others.
fn declarator_removals(site: &Site, declarations: &[NodeId], is_unused: impl Fn(NodeId) -> bool) -> Vec<Edit> {
    let model = site.model;
    let is_plain = |&id: &NodeId| model[id].kind == NodeKind::Variable;
    let spans: Vec<Span> = declarations.iter().filter(|id| is_plain(id)).filter_map(|&id| model[id].span).collect();
    if spans.len() != declarations.len() {
        return Vec::new();
    }
    let is_number = |id: NodeId| !matches!(model.type_kind(id), TypeKind::Pointer(_) | TypeKind::Array(..));
    let leading = declarations.iter().take_while(|&&id| is_unused(id) && is_number(declarations[0])).count();
    let name = tokens_in(model, spans[0]).find(|token| token.text == model[declarations[0]].name.as_bytes());
    let kept = leading
        .checked_sub(1)
        .and_then(|last| tokens_in(model, Span { start: spans[last].end, ..spans[leading] }).nth(1));
    let first = name.zip(kept).map(|(name, kept)| site.range(name.range.start, kept.range.start));
    let later = (leading + 1..spans.len()).filter(|&at| is_unused(declarations[at]));
    let later = later.map(|at| Span { start: spans[at - 1].end, ..spans[at] });
    first.into_iter().chain(later).map(|span| Edit::new(span, "")).collect()
}

/// With its line, if it has that to itself.
fn removal(site: &Site, span: Span) -> Edit {
    let file = site.file();
    let start = file.line_start(span.start);
    let is_alone =
        file.starts_line(span.start) && file.bytes()[span.end as usize..].starts_with(file.newline().as_bytes());
    Edit::new(if is_alone { Span { start, end: span.end + file.newline().len() as u32, ..span } } else { span }, "")
}
