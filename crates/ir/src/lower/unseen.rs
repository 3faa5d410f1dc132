//! The user's code that runs where no call shows it: from a library, or in an instantiation that only a library makes.

use std::collections::HashSet;

use hotloop_source::{NodeId, NodeKind, Role};

use super::{Lowering, Tree};
use crate::{FunctionId, FunctionKind, Stmt, StmtKind, Type};

/// Which of a class's methods a library may call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Exposure {
    /// Those that make, copy and destroy it.
    Lifetime,
    Any,
}

impl Lowering<'_> {
    pub fn hide_callers(&mut self, function: FunctionId) {
        self.program.functions[function.0 as usize].has_hidden_callers = true;
    }

    /// Notes that a library gets a value of `ty`.
    pub fn expose(&mut self, ty: &Type, exposure: Exposure) {
        for part in self.reachable_types(ty) {
            if let Type::Record(record) = part {
                self.exposed.insert((record, exposure));
            } else if let Some(class) = self.closure_class(&part) {
                self.expose_closure(class);
            }
        }
    }

    pub fn expose_closure(&mut self, class: NodeId) {
        for method in self.survey.methods.get(&class).cloned().unwrap_or_default() {
            if let Some(function) = self.function(method) {
                self.hide_callers(function);
            }
        }
    }

    /// Whether a function or variable of the user's is used, and defined in none of the sources.
    pub fn lacks_definitions(&self) -> bool {
        let model = self.model;
        let text = |node: NodeId| model[node].span.map_or(&[][..], |span| model.files().text(span));
        // Clang does not count C's `int n;` as a definition.
        let is_tentative = |node: NodeId| {
            model[node].kind == NodeKind::Variable
                && model.declared(node).owner.is_none()
                && !text(node).starts_with(b"extern")
        };
        let tentative: HashSet<_> =
            model.node_ids().filter(|&node| is_tentative(node)).map(|node| self.linked(node)).collect();
        model.node_ids().filter_map(|id| model[id].referenced).map(|target| self.linked(target)).any(|node| {
            let declared = model.declared(node);
            let is_pure_virtual = declared.is_virtual && text(node).ends_with(b"0");
            let is_defined = declared.is_definition || model[node].value.is_some() || tentative.contains(&node);
            let needs_none = declared.is_defaulted || is_pure_virtual || model[node].name.starts_with("__builtin_");
            declared.link_name.is_some()
                && !declared.is_system
                && !is_defined
                && !needs_none
                && !model.is_dependent(node)
        })
    }

    pub fn mark_unseen_calls(&mut self) {
        let called_by_name = self.scan_unseen_patterns();
        for function in (0..self.program.functions.len() as u32).map(FunctionId) {
            let defined = &self.program[function];
            let is_exposed = |record, exposure| self.exposed.contains(&(record, exposure));
            let takes_exposed = || {
                defined.params.iter().any(|&param| {
                    let ty = &self.program[param].ty;
                    matches!(ty.element().unwrap_or(ty), Type::Record(record) if is_exposed(*record, Exposure::Any))
                })
            };
            let is_operator = defined.name.starts_with("operator");
            let is_hidden = match defined.kind {
                _ if defined.name.starts_with("operator new") || defined.name.starts_with("operator delete") => true,
                FunctionKind::Method(record) => {
                    let is_special =
                        !matches!(self.role(function), Role::Method | Role::Free) || defined.name == "operator=";
                    is_exposed(record, Exposure::Any) || (is_special && is_exposed(record, Exposure::Lifetime))
                }
                _ => (is_operator || matches!(defined.name.as_str(), "swap" | "begin" | "end")) && takes_exposed(),
            };
            if is_hidden || defined.qualifier.starts_with("std::") || called_by_name.contains(&defined.name) {
                self.hide_callers(function);
            }
        }
    }

    /// Finds the templates that only a library can have instantiated, marks the static variables that they name, and
    /// returns the names that they may call.
    fn scan_unseen_patterns(&mut self) -> HashSet<String> {
        let model = self.model;
        let patterns =
            |&node: &NodeId| std::iter::successors(model.declared(node).pattern, |&made| model.declared(made).pattern);
        let seen: HashSet<_> =
            self.function_nodes.iter().flat_map(patterns).map(|pattern| model[pattern].span).collect();
        let mut dormant: Vec<NodeId> = model
            .node_ids()
            .filter(|&node| {
                model[node].kind == NodeKind::Function && model.body(node).is_some() && model.is_dependent(node)
            })
            .collect();
        let (mut names, mut mentions) = (HashSet::new(), Vec::new());
        let runs_unseen = |node: NodeId, names: &HashSet<String>| {
            let declared = model.declared(node);
            let is_implicit = declared.is_virtual
                || !matches!(declared.role, Role::Free | Role::Method | Role::Constructor)
                || model[node].name.starts_with("operator");
            let in_template =
                model.ancestors(node).any(|outer| model[outer].kind == NodeKind::Function && model.is_dependent(outer));
            (is_implicit && !in_template && !seen.contains(&model[node].span)) || names.contains(&model[node].name)
        };
        while let Some(position) = dormant.iter().position(|&node| runs_unseen(node, &names)) {
            for id in model.descendants(dormant.swap_remove(position)) {
                match model[id].referenced.filter(|&target| model[target].kind == NodeKind::Variable) {
                    Some(variable) => {
                        let is_shared = model.declared(variable).is_static && model[variable].value.is_none();
                        if is_shared && !model.is_dependent(variable) {
                            mentions.push(self.var(variable));
                        }
                    }
                    None if model[id].kind == NodeKind::Call => {
                        names.insert(model[id].name.clone());
                    }
                    None => {}
                }
            }
        }
        if !mentions.is_empty() {
            let what = "a template that only a library uses".into();
            self.program.startup.push(Stmt::new(StmtKind::Opaque { what, mentions }));
        }
        names
    }
}
