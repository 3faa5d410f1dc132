//! How each variable gets into the new function, and back.

use hotloop_analysis::{LastValue, Verdict};
use hotloop_ir::Tree;
use hotloop_source::{ArrayLength, Model, NodeId, NodeKind, Pragma, TypeId, TypeKind};

use super::flow::Flow;
use super::site::Site;
use super::usage::{Mention, Usage};
use crate::rewrite::uses::{Use, use_of, user_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// The function declares it anew.
    Local,
    Value,
    /// The function works on a copy, which keeps the loop as easy to analyse as it was. `is_set` if the variable has a
    /// value at the call, without which it must not be an argument.
    Copy {
        reads: bool,
        writes: bool,
        is_set: bool,
    },
    /// By pointer or reference.
    Shared,
}

pub struct Decider<'a, 'p> {
    pub site: &'a Site<'a, 'p>,
    pub usage: &'a Usage<'p>,
    /// A `goto` leaves the loop.
    pub has_gotos: bool,
}

/// An array or function parameter is a pointer.
pub fn is_scalar(model: &Model, variable: NodeId) -> bool {
    match model.type_kind(variable) {
        TypeKind::Array(..) | TypeKind::Function { .. } => model[variable].kind == NodeKind::Parameter,
        TypeKind::Void | TypeKind::Reference(_) | TypeKind::Record { .. } | TypeKind::Atomic | TypeKind::Other => false,
        _ => model[variable].kind != NodeKind::Binding && model[variable].ty.is_some_and(|ty| !model[ty].is_volatile),
    }
}

/// A type, what it points to or is an array of, and so on.
pub fn levels(model: &Model, ty: Option<TypeId>) -> impl Iterator<Item = &TypeKind> {
    std::iter::successors(ty.map(|ty| &model[ty].kind), |kind| match kind {
        TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => Some(&model[*inner].kind),
        _ => None,
    })
}

pub fn is_variable_length(kind: &TypeKind) -> bool {
    matches!(kind, TypeKind::Array(_, ArrayLength::Variable))
}

impl Decider<'_, '_> {
    pub fn passing(&self, variable: NodeId) -> Passing {
        let (site, model) = (self.site, self.site.model);
        let (inside, outside): (Vec<&Mention>, Vec<&Mention>) =
            self.usage.mentions(model, variable).iter().partition(|it| site.span.contains(it.span));
        if self.usage.is_partly_unseen(model, variable) {
            return Passing::Shared;
        }
        if !is_scalar(model, variable) && !self.is_always_scalar(variable) {
            return if outside.is_empty() && self.is_scratch(variable) { Passing::Local } else { Passing::Shared };
        }
        let is_array = matches!(model.type_kind(variable), TypeKind::Array(..));
        let is_const = model[variable].ty.is_some_and(|ty| model[ty].is_const) && !is_array;
        let is_written = inside.iter().any(|it| it.kind.writes());
        let may_change_unseen = model.declared(variable).is_static
            || outside.iter().any(|it| it.kind == Use::Escapes || (it.kind == Use::Lent && is_written))
            || self.may_be_shared_by_threads(variable);
        if inside.iter().any(|it| it.kind >= Use::Lent) || (may_change_unseen && !is_const) {
            return Passing::Shared;
        }
        if is_const || site.function_of(variable) != Some(site.function) {
            return if is_written { Passing::Shared } else { Passing::Value };
        }

        let flow = Flow::new(site, variable);
        let effect = flow.effect(site.node);
        let is_wanted = !outside.is_empty() || effect.may_read || self.is_in_outer_directive(variable);
        let writes = is_written && is_wanted && (self.has_gotos || flow.is_live_after());
        let reads = effect.may_read || !is_written || (writes && !effect.sets);
        // An exception would skip the copy back.
        let is_caught = site.surroundings().any(|outer| model[outer].kind == NodeKind::Try);
        match (reads, writes, flow.is_set_before()) {
            _ if is_written && is_wanted && is_caught => Passing::Shared,
            (false, false, _) => Passing::Local,
            (true, false, true) => Passing::Value,
            (.., is_set) => Passing::Copy { reads, writes, is_set },
        }
    }

    /// A variable whose type depends on a template's parameters, and is a scalar's in each instance.
    fn is_always_scalar(&self, variable: NodeId) -> bool {
        let (site, model) = (self.site, self.site.model);
        let is_twin = |id: NodeId| {
            let (twin, it) = (&model[id], &model[variable]);
            (twin.kind, twin.span, &twin.name) == (it.kind, it.span, &it.name)
        };
        let twin_in = |instance: NodeId| model.descendants(model.outermost_function(instance)).find(|&id| is_twin(id));
        site.shows_every_instance()
            && site.instances.iter().all(|&instance| twin_in(instance).is_some_and(|twin| is_scalar(model, twin)))
    }

    fn is_in_outer_directive(&self, variable: NodeId) -> bool {
        let mut outer = self.site.pragmas_in(self.site.host_span).filter(|it| !self.site.span.contains(it.span));
        outer.any(|it| self.site.macros.words(it.text.as_bytes()).plain.contains(&self.site.model[variable].name))
    }

    /// It is declared outside an OpenMP construct around the loop, and is written in it.
    fn may_be_shared_by_threads(&self, variable: NodeId) -> bool {
        let (site, model) = (self.site, self.site.model);
        let directives = site.enclosing_directives();
        let declared = model[variable].span.map_or(0, |span| span.start);
        let later: Vec<_> = directives.into_iter().filter(|it| it.span.start > declared).collect();
        let Some(region) = later.first() else { return false };
        let lists_it = |directive: &Pragma| {
            let lists = directive.text.split(" private").skip(1).filter_map(|clause| clause.split(')').next());
            lists.flat_map(|list| list.split([' ', '(', ','])).any(|name| name == model[variable].name)
        };
        let team = later.iter().rfind(|it| it.words().any(|word| word == "parallel" || word.starts_with("task")));
        let mut own =
            site.pragmas_in(site.span).filter(|it| model[site.node].span.is_some_and(|span| it.precedes(span)));
        let is_own_copy = |it: &Pragma| {
            lists_it(it) || (it.is_openmp() && !it.text.contains("collapse") && site.counts_under(it, variable))
        };
        let is_private =
            team.is_some_and(|it| lists_it(it)) || (own.any(is_own_copy) && !Flow::new(site, variable).is_live_after());
        let is_written = |it: &Mention| it.kind.writes() && it.span.start > region.span.start;
        !is_private && self.usage.mentions(model, variable).iter().any(is_written)
    }

    /// An array that the proof of the loop's independence shows to carry nothing into or out of an iteration.
    fn is_scratch(&self, variable: NodeId) -> bool {
        let (subject, model) = (self.site.subject, self.site.model);
        let declared = model.declared(variable);
        let is_plain = |kind: &TypeKind| !matches!(kind, TypeKind::Record { .. } | TypeKind::Other);
        let is_candidate = matches!(model.type_kind(variable), TypeKind::Array(..))
            && levels(model, model[variable].ty).all(is_plain)
            && !declared.is_static
            && declared.initializer.is_none()
            && self.site.function_of(variable) == Some(self.site.function);
        let Some(id) = subject.site(self.site.node).filter(|_| is_candidate) else { return false };
        let facts = subject.analyzer.analyze(id);
        facts.verdict <= Verdict::Guarded
            && facts.proofs.iter().all(|proof| {
                let is_it = |var| {
                    proof.region.var(var).span == model[variable].span
                        && proof.region.var(var).name == model[variable].name
                };
                let mut dead = proof.privates.iter().filter(|it| it.last_value == LastValue::Dead);
                // Where a guard fails, the loop might read what its last run left.
                (proof.guards.is_empty() || !self.site.may_precede(self.site.span.after()))
                    && dead.any(|it| it.place.as_var().is_some_and(is_it))
            })
    }

    /// `restrict` would promise too much if another pointer that the loop uses had been made from this one.
    pub fn keeps_restrict(&self, pointer: NodeId) -> bool {
        let model = self.site.model;
        let is_access = |name: NodeId| {
            let is_on_the_way = |&id: &NodeId| {
                let is_pointer = matches!(model.type_kind(id), TypeKind::Pointer(_) | TypeKind::Array(..));
                is_pointer && matches!(model[id].kind, NodeKind::Paren | NodeKind::Implicit | NodeKind::Subscript)
            };
            model.ancestors(name).find(|id| !is_on_the_way(id)).is_some_and(|element| {
                let is_number = user_of(model, element).is_some() && is_scalar(model, element);
                model[element].kind == NodeKind::Subscript && is_number && use_of(model, element) < Use::Lent
            })
        };
        self.usage
            .mentions(model, pointer)
            .iter()
            .all(|it| self.site.span.contains(it.span) || !self.site.may_precede(it.span) || is_access(it.node))
    }
}
