//! The declarations of the function that the loop needs: variables to pass, and types and constants to take along.

use std::collections::BTreeSet;

use hotloop_ir::Tree;
use hotloop_source::{Model, NodeId, NodeKind, TypeKind};

use super::obstacles::outer_declaration;
use super::passing::{is_scalar, is_variable_length, levels};
use super::site::{Site, is_local_variable};
use super::usage::Usage;
use crate::rewrite::Refusal;
use crate::rewrite::uses::{Use, use_of};
use crate::rewrite::written::has_keyword;

pub struct Needs<'a, 'p> {
    site: &'a Site<'a, 'p>,
    usage: &'a Usage<'p>,
    pub variables: BTreeSet<NodeId>,
    /// Statements that the new function repeats.
    pub repeated: BTreeSet<NodeId>,
    /// Statements, or the types that they define, that move in front of both functions: a repeated `struct` would be
    /// another type.
    pub hoisted: BTreeSet<NodeId>,
}

impl<'a, 'p> Needs<'a, 'p> {
    pub fn of_loop(site: &'a Site<'a, 'p>, usage: &'a Usage<'p>) -> Result<Needs<'a, 'p>, Refusal> {
        let model = site.model;
        let mut needs = Needs { site, usage, variables: [].into(), repeated: [].into(), hoisted: [].into() };
        let names =
            model.descendants(site.node).filter(|&id| matches!(model[id].kind, NodeKind::Name | NodeKind::Capture));
        for variable in names.filter_map(|name| model[name].referenced) {
            if is_local_variable(model, variable) && !site.holds(variable) {
                needs.add(variable, false)?;
            }
        }
        // The tree does not show the names of types, nor those in pragmas and in the arguments of templates.
        let inner_names = site.inner_names();
        for declaration in site.words.plain.iter().flat_map(|word| look_up(site, site.node, word)) {
            if !is_local_variable(model, declaration) || !inner_names.contains(model[declaration].name.as_str()) {
                needs.add(declaration, false)?;
            }
        }
        using_directives(site, site.node).try_for_each(|directive| needs.add(directive, false))?;
        Ok(needs)
    }

    /// Makes `spelling`, a type as named at `at`, valid outside the function. False if it names a local alias.
    pub fn expose(&mut self, spelling: &str, at: NodeId) -> Result<bool, Refusal> {
        let model = self.site.model;
        let outside_brackets: String = spelling.split(['[', ']']).step_by(2).collect();
        let words = self.site.macros.words(outside_brackets.as_bytes()).plain;
        let mut named: Vec<NodeId> = words.iter().flat_map(|word| look_up(self.site, at, word)).collect();
        let follows_keyword =
            |name: &str| ["struct", "union", "enum"].iter().any(|it| spelling.contains(&format!("{it} {name}")));
        named.retain(|&id| !(is_local_variable(model, id) && follows_keyword(&model[id].name)));
        let is_distinct_type =
            |id: &NodeId| statement_of(model, *id).is_some_and(|it| defined_type(model, it).is_some());
        if !named.iter().all(|id| is_distinct_type(id) && !is_local_variable(model, *id)) {
            return Ok(false);
        }
        named.into_iter().try_for_each(|id| self.add(id, true)).map(|()| true)
    }

    fn add(&mut self, declaration: NodeId, must_hoist: bool) -> Result<(), Refusal> {
        let (site, model) = (self.site, self.site.model);
        let name = &model[declaration].name;
        let statement = statement_of(model, declaration);
        let variables = || {
            statement.into_iter().flat_map(|it| model[it].children.iter().copied()).filter(|&it| is_object(model, it))
        };
        if is_local_variable(model, declaration)
            && !variables().next().is_some_and(|_| variables().all(|it| self.is_constant(it)))
        {
            if must_hoist {
                return Err(site.refusal(declaration, format!("a type that it uses depends on the variable `{name}`")));
            }
            self.variables.insert(declaration);
            return Ok(());
        }
        let Some(statement) = statement else { return Ok(()) };
        let defined = defined_type(model, statement);
        let part = if variables().any(|it| !self.is_constant(it)) { defined } else { Some(statement) };
        let is_movable = |&part: &NodeId| model[part].editable && (part == statement || !is_unnamed(model, part));
        let Some((part, span)) = part.filter(is_movable).and_then(|part| Some((part, model[part].span?))) else {
            return Err(site.refusal(declaration, format!("the declaration of `{name}` can't be taken along")));
        };
        let hoists = must_hoist || defined.is_some();
        if self.hoisted.contains(&part) || !(if hoists { &mut self.hoisted } else { &mut self.repeated }).insert(part) {
            return Ok(());
        }
        if hoists {
            self.repeated.remove(&part);
            self.check_names_are_free(part)?;
        }
        let is_own =
            |word: &str| model.descendants(part).any(|id| model[id].name == word && model[id].kind.is_declaration());
        for word in site.macros.words(site.text(span)).plain {
            let named = look_up(site, statement, &word);
            if !hoists && !is_own(&word) && named != look_up(site, site.node, &word) {
                return Err(
                    site.refusal(declaration, format!("`{name}` is made from a `{word}` that a later one hides"))
                );
            }
            for other in named.into_iter().filter(|&other| !(is_local_variable(model, other) && is_own(&word))) {
                self.add(other, hoists)?;
            }
        }
        self.check_lengths(statement)
    }

    /// A repeated `typedef` works out its variable lengths anew.
    fn check_lengths(&self, statement: NodeId) -> Result<(), Refusal> {
        let (site, model) = (self.site, self.site.model);
        let start = model[statement].span.map_or(0, |span| span.start);
        let may_differ = |id: NodeId| match (model[id].kind, model[id].referenced) {
            (NodeKind::Name, Some(it)) if is_local_variable(model, it) => {
                !matches!(model.type_kind(it), TypeKind::Int { .. }) || !self.usage.is_fixed_after(site, it, start)
            }
            (NodeKind::Name, Some(it)) => model[it].kind != NodeKind::Enumerator && model[it].value.is_none(),
            _ => false,
        };
        let mut aliases = model.children_of_kind(statement, NodeKind::Typedef);
        match aliases
            .find(|&it| levels(model, model[it].ty).any(is_variable_length) && model.descendants(it).any(may_differ))
        {
            Some(it) => Err(site.refusal(it, format!("the size of `{}` may have changed since", model[it].name))),
            None => Ok(()),
        }
    }

    fn check_names_are_free(&self, part: NodeId) -> Result<(), Refusal> {
        let (site, model) = (self.site, self.site.model);
        let is_rival = |id: NodeId, name: &str| {
            model[id].kind.is_declaration()
                && model[id].kind != NodeKind::Field
                && model[id].name == name
                && id != part
                && model.ancestors(id).all(|outer| outer != part)
        };
        let is_using = |id: NodeId| model[id].kind == NodeKind::OtherDeclaration;
        let has_code = model.descendants(part).any(|id| model[id].kind == NodeKind::Call);
        if declared_by(model, part).into_iter().any(is_using)
            || (has_code && using_directives(site, part).next().is_some())
        {
            return Err(site.refusal(part, "a type that it uses depends on a `using` in its function"));
        }
        for declaration in declared_by(model, part).into_iter().filter(|&id| !is_unnamed(model, id)) {
            let name = &model[declaration].name;
            let shares_names = |id: NodeId| site.is_cpp || is_tag(model, id) == is_tag(model, declaration);
            let mut rivals = model.descendants(site.host).filter(|&id| is_rival(id, name) && shares_names(id));
            if rivals.next().or_else(|| outer_declaration(site, name)).is_some() {
                let why = format!("`{name}` would have to move out of its function, where that name is taken");
                return Err(site.refusal(declaration, why));
            }
        }
        Ok(())
    }

    /// A C++ variable that may be used where a constant is required, and whose address the loop does not take.
    fn is_constant(&self, variable: NodeId) -> bool {
        let model = self.site.model;
        let is_known = |id: NodeId| match model[id].kind {
            NodeKind::Name => model[id].referenced.is_some_and(|named| {
                let is_local = is_local_variable(model, named);
                matches!(model[named].kind, NodeKind::Enumerator | NodeKind::OtherDeclaration)
                    || if is_local { named < variable && self.is_constant(named) } else { model[named].value.is_some() }
            }),
            NodeKind::Binary => {
                matches!(model[id].name.as_str(), "+" | "-" | "*" | "/" | "%" | "<<" | ">>" | "&" | "|")
            }
            kind => matches!(kind, NodeKind::Literal | NodeKind::Paren | NodeKind::Implicit | NodeKind::Cast),
        };
        let value = model.declared(variable).initializer.filter(|_| model[variable].kind == NodeKind::Variable);
        let is_const = model[variable].ty.is_some_and(|ty| model[ty].is_const);
        let is_number = is_scalar(model, variable) && !matches!(model.type_kind(variable), TypeKind::Pointer(_));
        let is_only_read = self
            .usage
            .mentions(model, variable)
            .iter()
            .all(|it| use_of(model, it.node) == Use::Read || !self.site.span.contains(it.span));
        let has_pure_value = |value| {
            let is_evaluated = |id: &NodeId| {
                model[*id].kind != NodeKind::SizeOf && model.ancestors(*id).all(|it| model[it].kind != NodeKind::SizeOf)
            };
            let is_folded =
                model[variable].value.is_some() && model.descendants(value).filter(is_evaluated).all(is_known);
            has_keyword(model, variable, "constexpr") || is_folded || model.descendants(value).all(is_known)
        };
        self.site.is_cpp && is_const && is_number && is_only_read && value.is_some_and(has_pure_value)
    }
}

fn using_directives<'a>(site: &'a Site, at: NodeId) -> impl Iterator<Item = NodeId> + 'a {
    visible(site, at).into_iter().filter(|&id| {
        let it = &site.model[id];
        it.kind == NodeKind::OtherDeclaration && it.name.is_empty() && has_keyword(site.model, id, "using")
    })
}

fn is_object(model: &Model, node: NodeId) -> bool {
    model[node].kind == NodeKind::Decomposition || is_local_variable(model, node)
}

fn is_tag(model: &Model, node: NodeId) -> bool {
    matches!(model[node].kind, NodeKind::Record | NodeKind::Enum)
}

fn is_unnamed(model: &Model, node: NodeId) -> bool {
    model[node].name.is_empty() || model[node].name.contains('(')
}

fn statement_of(model: &Model, declaration: NodeId) -> Option<NodeId> {
    let outer =
        model.ancestors(declaration).find(|&id| !matches!(model[id].kind, NodeKind::Enum | NodeKind::Record))?;
    (model[outer].kind == NodeKind::Declarations).then_some(outer)
}

/// The class or enumeration that a statement defines, unless it only defines enumerators.
fn defined_type(model: &Model, statement: NodeId) -> Option<NodeId> {
    let parts = &model[statement].children;
    parts.iter().copied().find(|&id| match model[id].kind {
        NodeKind::Enum => parts.len() > 1 || !is_unnamed(model, id),
        kind => kind == NodeKind::Record,
    })
}

/// The declarations that `node` brings into the scope that it is in.
pub fn declared_by(model: &Model, node: NodeId) -> Vec<NodeId> {
    let parts = || model[node].children.iter().flat_map(|&part| declared_by(model, part));
    match model[node].kind {
        NodeKind::Declarations | NodeKind::Label | NodeKind::Case | NodeKind::Default | NodeKind::Decomposition => {
            parts().collect()
        }
        NodeKind::Enum => parts().chain([node]).collect(),
        kind => kind.is_declaration().then_some(node).into_iter().collect(),
    }
}

/// The host's declarations that are in scope at `at`, the latest first.
fn visible(site: &Site, at: NodeId) -> Vec<NodeId> {
    let model = site.model;
    let path = std::iter::once(at).chain(model.ancestors(at)).take_while(|&inner| inner != site.host);
    let earlier = path.flat_map(|inner| {
        let siblings = model[inner].parent.map_or(&[][..], |outer| &model[outer].children);
        siblings[..siblings.iter().position(|&id| id == inner).unwrap_or(0)].iter().rev()
    });
    earlier.flat_map(|&sibling| declared_by(model, sibling).into_iter().rev()).collect()
}

/// What `word` may name at `at`: a tag, and something else, or the overloads that `using` brings in.
pub fn look_up(site: &Site, at: NodeId, word: &str) -> Vec<NodeId> {
    let model = site.model;
    let named = visible(site, at).into_iter().filter(|&id| model[id].name == word);
    let (tags, mut others): (Vec<_>, Vec<_>) = named.partition(|&id| is_tag(model, id));
    let is_overload = |id: &NodeId| matches!(model[*id].kind, NodeKind::Function | NodeKind::OtherDeclaration);
    others.truncate(others.iter().take_while(|id| is_overload(id)).count().max(1));
    others.extend(tags.first());
    others
}
