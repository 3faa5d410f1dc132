//! The `return`s and `goto`s that leave the loop.
//!
//! They stay as they are written, in macros too: the new function returns what its caller would, and has the same
//! labels. It tells the caller through a flag whether it came to the loop's end or to a label instead.

use std::collections::BTreeSet;

use hotloop_ir::Tree;
use hotloop_source::{Constant, Edit, Model, NodeId, NodeKind, Role, TypeId, TypeKind};

use super::parameters::Builder;
use super::site::{Site, is_local_variable};
use super::spelling::{declare, hole, indirect, is_spellable};
use crate::rewrite::Refusal;
use crate::rewrite::written::may_be_deduced;

pub struct Exits<'p> {
    pub returns: Vec<NodeId>,
    pub labels: BTreeSet<&'p str>,
    /// Only a `return` ends the loop, so that no flag is needed.
    pub always_returns: bool,
}

/// How a returned value gets through the new function.
pub struct Carrier {
    pub ty: String,
    /// What the function returns when the loop does not.
    pub blank: String,
    /// What the caller returns, with `{}` for the function's result.
    pub value: &'static str,
    pub header: Option<&'static str>,
}

impl<'p> Exits<'p> {
    pub fn new(site: &Site<'_, 'p>) -> Exits<'p> {
        let of_kind = |kind| site.own_nodes().filter(move |&id| site.model[id].kind == kind);
        let names = |kind| of_kind(kind).map(|id| site.model[id].name.as_str()).collect::<BTreeSet<_>>();
        let returns: Vec<NodeId> = of_kind(NodeKind::Return).collect();
        let labels = &names(NodeKind::Goto) - &names(NodeKind::Label);
        let always_returns = !returns.is_empty() && labels.is_empty() && is_endless(site);
        Exits { returns, labels, always_returns }
    }

    pub fn needs_flag(&self) -> bool {
        !self.is_empty() && !self.always_returns
    }

    pub fn is_empty(&self) -> bool {
        self.returns.is_empty() && self.labels.is_empty()
    }

    /// `None` where no value is returned.
    pub fn carrier(&self, builder: &mut Builder) -> Result<Option<Carrier>, Refusal> {
        let (site, model) = (builder.decider.site, builder.decider.site.model);
        let result = result_of(model, site.function).filter(|&ty| model[ty].kind != TypeKind::Void);
        let (Some(&first), Some(result)) = (self.returns.first(), result) else { return Ok(None) };
        let written = &model.declared(site.function).written_type;
        let is_plain = written[hole(written)..].starts_with('(') && !may_be_deduced(model, site.function);
        let written = is_plain.then(|| written[..hole(written)].trim_end()).filter(|_| site.function == site.host);
        let ty = builder.choose(written, Some(&model[result].spelling), site.node)?;
        let ty = ty.ok_or_else(|| site.refusal(first, "the type of the value that it returns has no name"))?;
        let carrier =
            |ty: String, blank: &str, value| Ok(Some(Carrier { ty, blank: blank.into(), value, header: None }));

        let instances = site.instances.iter().filter_map(|&it| result_of(model, site.function_of(it)?));
        let makings = instances.filter(|_| self.needs_flag()).map(|ty| making(model, ty, &mut BTreeSet::new()));
        let making = makings.max().unwrap_or(Making::Free);
        match &model[result].kind {
            kind if self.always_returns && (!site.is_cpp || matches!(kind, TypeKind::Reference(_))) => {
                carrier(ty, "", "{}")
            }
            TypeKind::Reference(_) if ty.ends_with("&&") || !ty.ends_with('&') => {
                Err(site.refusal(first, format!("it returns a `{ty}`, which no pointer can stand for")))
            }
            TypeKind::Reference(to) => {
                let is_class = matches!(model[*to].kind, TypeKind::Record { .. } | TypeKind::Other);
                let is_overloaded =
                    is_class && model.node_ids().any(|id| model[id].name == "operator&" && model[id].span.is_some());
                self.wrap_values(builder, |_| {
                    Some((if is_overloaded { "__builtin_addressof(" } else { "&(" }.into(), ")"))
                })?;
                carrier(indirect(ty.trim_end_matches('&'), "*"), "0", "*{}")
            }
            TypeKind::Record { .. } if !site.is_cpp => {
                let blank = site.fresh_name("nothing", builder.function_name);
                builder.interface.locals.push(format!("static {};", declare(&ty, &blank)));
                carrier(ty, &blank, "{}")
            }
            TypeKind::Record { .. } | TypeKind::Other if site.is_cpp => {
                if making == Making::Observed || (making == Making::NeedsArguments && !site.is_cpp_since(2017)) {
                    return Err(
                        site.refusal(first, format!("it returns a `{ty}`, whose copies the program could notice"))
                    );
                }
                let is_optional = making == Making::NeedsArguments;
                self.wrap_values(builder, |value| match moved_type(site, value) {
                    Some(own) => Some((format!("static_cast<{own} &&>("), ")")),
                    None => (is_optional && site.text(model[value].span?).starts_with(b"{")).then(|| (ty.clone(), "")),
                })?;
                if is_optional {
                    let (ty, blank) = (format!("std::optional<{ty}>"), "std::nullopt".into());
                    return Ok(Some(Carrier { ty, blank, value: "std::move(*{})", header: Some("optional") }));
                }
                let blank = if site.is_cpp_since(2011) { "{}".into() } else { format!("{ty}()") };
                carrier(ty, &blank, "{}")
            }
            _ if site.is_cpp && model[result].is_enum => carrier(ty.clone(), &format!("static_cast<{ty}>(0)"), "{}"),
            _ => carrier(ty, "0", "{}"),
        }
    }

    /// Puts the text that `around` gives before and after each returned value.
    fn wrap_values(
        &self,
        builder: &mut Builder,
        around: impl Fn(NodeId) -> Option<(String, &'static str)>,
    ) -> Result<(), Refusal> {
        let (site, model) = (builder.decider.site, builder.decider.site.model);
        for &value in self.returns.iter().filter_map(|&it| model[it].children.first()) {
            let Some((before, after)) = around(value) else { continue };
            let span = model[value].span.filter(|_| model[value].editable);
            let span = span.ok_or_else(|| site.refusal(value, "this `return` must change, but is inside a macro"))?;
            builder.interface.loop_edits.extend([Edit::new(span.before(), before), Edit::new(span.after(), after)]);
        }
        Ok(())
    }
}

fn is_endless(site: &Site) -> bool {
    let model = site.model;
    let test = match (model[site.node].kind, &model[site.node].children[..]) {
        (NodeKind::For, &[_, test, _, _]) | (NodeKind::While, &[test, _]) | (NodeKind::Do, &[_, test]) => {
            &model[model.peel(test)]
        }
        _ => return false,
    };
    let target =
        |jump: NodeId| model.ancestors(jump).find(|&it| model[it].kind.is_loop() || model[it].kind == NodeKind::Switch);
    (test.kind == NodeKind::Absent || (test.kind == NodeKind::Literal && test.value == Some(Constant::Int(1))))
        && !site.own_nodes().any(|id| model[id].kind == NodeKind::Break && target(id) == Some(site.node))
}

fn result_of(model: &Model, function: NodeId) -> Option<TypeId> {
    match model.type_kind(function) {
        TypeKind::Function { result, .. } => Some(*result),
        _ => None,
    }
}

/// The type of the variable that `return value;` moves from, if the new function has only a reference to it.
fn moved_type<'p>(site: &Site<'_, 'p>, value: NodeId) -> Option<&'p str> {
    let model = site.model;
    let mut name = model.peel(value);
    while let (NodeKind::Construct, &[source]) = (model[name].kind, &model[name].children[..]) {
        name = model.peel(source);
    }
    let is_whole = model[name].kind == NodeKind::Name && model[name].span == model[value].span;
    let variable = model[name].referenced.filter(|&it| is_whole && is_local_variable(model, it))?;
    let is_own = site.function_of(variable) == Some(site.function) && !model.declared(variable).is_static;
    let is_object = model.class_of(variable).is_some() && model[variable].kind != NodeKind::Binding;
    let ty = model[model[variable].ty?].spelling.as_str();
    (is_own && is_object && !site.holds(variable) && site.is_cpp_since(2011) && is_spellable(ty)).then_some(ty)
}

/// What it takes to make an extra object of a type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Making {
    /// A default one can be made, moved and dropped with no effect.
    Free,
    /// It can be moved and dropped with no effect.
    NeedsArguments,
    /// The user's code would run.
    Observed,
}

fn making(model: &Model, ty: TypeId, seen: &mut BTreeSet<TypeId>) -> Making {
    let (class, arguments) = match &model[ty].kind {
        TypeKind::Array(element, _) => return making(model, *element, seen),
        TypeKind::Reference(_) => return Making::NeedsArguments,
        TypeKind::Record { declaration, arguments } if seen.insert(ty) => (*declaration, arguments),
        _ => return Making::Free,
    };
    let declared = model.declared(class);
    let holds_by_pointer =
        matches!(model[class].name.as_str(), "vector" | "unique_ptr" | "shared_ptr" | "map" | "list");
    let members = &model[declared.pattern.unwrap_or(class)].children;
    let bases = members.iter().copied().filter(|&id| model[id].kind == NodeKind::Base);
    let parts = declared.fields.iter().copied().chain(bases).filter_map(|part| model[part].ty);
    let parts: Vec<TypeId> = parts.chain(arguments.iter().copied().filter(|_| !holds_by_pointer)).collect();

    let runs_code = |member: NodeId| {
        let role = model.declared(member).role;
        let is_written = !model.declared(member).is_defaulted;
        match model[member].kind {
            NodeKind::Function if is_written && matches!(role, Role::CopyConstructor | Role::Destructor) => {
                Making::Observed
            }
            NodeKind::Function if is_written && role.is_constructor() => Making::NeedsArguments,
            NodeKind::Field
                if model.declared(member).initializer.is_some_and(|it| model[model.peel(it)].value.is_none()) =>
            {
                Making::NeedsArguments
            }
            _ => Making::Free,
        }
    };
    let own = members.iter().map(|&member| runs_code(member));
    own.chain(parts.into_iter().map(|part| making(model, part, seen))).max().unwrap_or(Making::Free)
}
