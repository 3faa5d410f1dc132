//! Parses the result, and holds the moved loop against the original.
//!
//! Moved text can come to mean something else and still compile: another overload, a type of another size, a macro
//! that makes a string of a changed name. So each expression must still be there, with its type, value and callee.

use hotloop_ir::Tree;
use hotloop_source::{Constant, Edit, Model, NodeId, NodeKind, TranslationUnit, TypeId, TypeKind};

use super::site::{Site, is_local_variable};
use crate::rewrite::Refusal;

#[derive(PartialEq)]
struct Fact<'m> {
    kind: NodeKind,
    name: &'m str,
    ty: String,
    /// With its size, for a variable.
    value: String,
    /// The namespace, type and constness of what it names.
    target: Option<(&'m str, String, bool)>,
}

pub fn means_the_same(site: &Site, name: &str, edits: &[Edit]) -> Result<(), Refusal> {
    let model = site.model;
    let is_affected = |unit: &TranslationUnit| edits.iter().any(|edit| unit.files.contains(&edit.span.file));
    let result = model.edited(edits, &[], is_affected).map_err(|why| {
        let why = why.to_string();
        let error = why.lines().next().and_then(|line| line.split_once("error: ")).map_or(&why[..], |(_, error)| error);
        site.refusal(site.node, format!("it would not compile there: {error}"))
    })?;

    let functions = result.node_ids().filter(|&id| result[id].name == name);
    let moved: Vec<Vec<Fact>> = functions
        .filter_map(|id| result.body(id))
        .map(|body| facts(&result, body).map(|(_, fact)| fact).collect())
        .collect();
    for &instance in &site.instances {
        let first_missing = |found: &Vec<Fact>| {
            let mut found = found.iter();
            facts(model, instance).find(|(_, fact)| !found.any(|other| other == fact)).map(|(node, _)| node)
        };
        let missing: Option<Vec<NodeId>> = moved.iter().map(first_missing).collect();
        if let Some(missing) = missing {
            let node = missing.into_iter().max().unwrap_or(site.node);
            let text = model[node].span.map(|span| site.text(span).to_string()).unwrap_or_default();
            let text = text.lines().next().unwrap_or_default();
            return Err(site.refusal(node, format!("`{text}` would mean something else there")));
        }
    }
    Ok(())
}

/// What must not change, in order. The rewrite adds dereferences and conversions, and renames local variables.
fn facts(model: &Model, root: NodeId) -> impl Iterator<Item = (NodeId, Fact<'_>)> {
    use NodeKind::*;
    model.descendants(root).filter_map(move |id| {
        let it = &model[id];
        let is_in_assertion = || model.ancestors(id).any(|outer| model[outer].name == "__assert_fail");
        let is_returned = || {
            let user = model.ancestors(id).find(|&outer| !matches!(model[outer].kind, Implicit | Construct));
            user.is_some_and(|user| model[user].kind == Return)
        };
        let is_skipped = match it.kind {
            Implicit | Paren | Omitted | Lambda | Capture => true,
            Construct | InitList => is_returned(),
            String => is_in_assertion(),
            Name => it.referenced.is_some_and(|variable| is_local_variable(model, variable)),
            kind => !kind.is_expression() && kind != Variable,
        };
        let target = it.referenced.map(|target| {
            let declared = model.declared(target);
            let is_global = declared.owner.is_none() && model[target].kind != Enumerator;
            (
                if is_global { &declared.qualifier[..] } else { "" },
                shape(model, model[target].ty),
                declared.is_const_method,
            )
        });
        // A literal in a macro may be `__LINE__`.
        let value = it.value.filter(|_| {
            !(it.in_macro && matches!(it.value, Some(Constant::Int(_))) && it.kind != SizeOf && it.kind != Name)
        });
        let size = it.ty.filter(|_| it.kind == Variable).and_then(|ty| model[ty].size);
        let value = format!("{value:?} {size:?}");
        (!is_skipped).then(|| (id, Fact { kind: it.kind, name: &it.name, ty: shape(model, it.ty), value, target }))
    })
}

/// A type, without the scopes and places that its spelling may hold.
fn shape(model: &Model, ty: Option<TypeId>) -> String {
    let Some(ty) = ty.map(|ty| &model[ty]) else { return String::new() };
    let of = |inner: &TypeId| shape(model, Some(*inner));
    match &ty.kind {
        TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => format!("*{}", of(inner)),
        TypeKind::Reference(inner) => format!("&{}{}", if model[*inner].is_const { "const " } else { "" }, of(inner)),
        TypeKind::Function { result, parameters, .. } => {
            format!("({}){}", parameters.iter().map(of).collect::<Vec<_>>().join(","), of(result))
        }
        TypeKind::Record { declaration, .. } => model[*declaration].name.clone(),
        kind => format!("{kind:?}{:?}", ty.size),
    }
}
