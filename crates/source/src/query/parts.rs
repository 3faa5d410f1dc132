//! The named parts of a construct: a loop's condition, a call's arguments.

use crate::{Constant, Model, NodeId, NodeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A loop's first clause, a range loop's variable, or a declaration's initialiser.
    Init,
    Condition,
    Increment,
    Range,
    /// Of a function, lambda, loop or `switch`, or the first arm of an `if`.
    Body,
    Else,
    /// Of an operator, or the array of a subscript.
    Left,
    /// Of an operator, or the index of a subscript.
    Right,
}

/// A `for` header that reads `counter = start; counter test bound; counter += step`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count {
    /// The variable's declaration.
    pub counter: NodeId,
    pub start: Option<NodeId>,
    pub bound: Option<NodeId>,
    pub step: Option<i128>,
}

impl Model {
    pub fn part(&self, node: NodeId, part: Part) -> Option<NodeId> {
        use NodeKind as Kind;
        let is_indexing = self[node].name == "operator[]";
        let found = match (self[node].kind, part, &self[node].children[..]) {
            (Kind::For | Kind::If, Part::Init, &[init, _, _, _]) => init,
            (Kind::RangeFor | Kind::Switch, Part::Init, &[init, _, _]) => init,
            (_, Part::Init, _) => self[node].declaration.as_ref()?.initializer?,
            (Kind::For | Kind::If, Part::Condition, &[_, condition, _, _])
            | (Kind::Switch, Part::Condition, &[_, condition, _])
            | (Kind::While, Part::Condition, &[condition, _])
            | (Kind::Do, Part::Condition, &[_, condition])
            | (Kind::Conditional, Part::Condition, &[condition, ..]) => condition,
            (Kind::For, Part::Increment, &[_, _, increment, _]) => increment,
            (Kind::RangeFor, Part::Range, &[_, range, _]) => range,
            (Kind::If, Part::Body, &[_, _, body, _]) | (Kind::Switch, Part::Body, &[_, _, body]) => body,
            (Kind::Lambda, Part::Body, &[.., function]) => self.body(function)?,
            (_, Part::Body, _) => self.body(node)?,
            (Kind::If, Part::Else, &[_, _, _, otherwise]) => otherwise,
            (Kind::Binary | Kind::Subscript, Part::Left, &[left, _]) => left,
            (Kind::Binary | Kind::Subscript, Part::Right, &[_, right]) => right,
            (Kind::Call, Part::Left, &[_, left, _]) if is_indexing => left,
            (Kind::Call, Part::Right, &[_, _, right]) if is_indexing => right,
            _ => return None,
        };
        Some(found).filter(|&found| self[found].kind != Kind::Absent)
    }

    /// Those written in a call; none for any other node.
    pub fn arguments(&self, node: NodeId) -> &[NodeId] {
        match (self[node].kind, &self[node].children[..]) {
            (NodeKind::Call, [_, arguments @ ..]) | (NodeKind::Construct, arguments) => arguments,
            _ => &[],
        }
    }

    /// The value of a literal or of a constant expression, with or without a sign.
    pub fn constant(&self, node: NodeId) -> Option<Constant> {
        let inner = self.peel(node);
        let is_wrapper = |outer: &NodeId| matches!(self[*outer].kind, NodeKind::Paren | NodeKind::Implicit);
        let mut same = std::iter::once(inner).chain(self.ancestors(inner).take_while(is_wrapper));
        same.find_map(|node| self[node].value).or_else(|| {
            match (self[inner].kind, &*self[inner].name, &self[inner].children[..]) {
                (NodeKind::Prefix, "-", &[operand]) => self.constant(operand).map(|value| match value {
                    Constant::Int(value) => Constant::Int(-value),
                    Constant::Float(value) => Constant::Float(-value),
                }),
                _ => None,
            }
        })
    }

    /// What a name, member or call refers to, as the user wrote it: a template for its instance, and a definition in
    /// any unit for a function's declaration.
    pub fn declaration(&self, node: NodeId) -> Option<NodeId> {
        let patterns = std::iter::successors(self[node].referenced, |&it| {
            self[it].declaration.as_ref()?.pattern.filter(|&other| other != it)
        });
        let found = patterns.last()?;
        if let Some(lambda) = self[found]
            .parent
            .filter(|&outer| self[outer].kind == NodeKind::Lambda && self[found].kind == NodeKind::Function)
        {
            return Some(lambda);
        }
        let declared =
            self[found].declaration.as_ref().filter(|it| !it.is_definition && !it.is_system && it.link_name.is_some());
        let defines = |other: &NodeId| {
            self[*other]
                .declaration
                .as_ref()
                .zip(declared)
                .is_some_and(|(it, declared)| it.is_definition && it.link_name == declared.link_name)
        };
        Some(declared.and_then(|_| self.node_ids().find(defines)).unwrap_or(found))
    }

    /// By the header's syntax alone: the body may still change the counter or the bound.
    pub fn count(&self, the_loop: NodeId) -> Option<Count> {
        let increment = self.peel(self.part(the_loop, Part::Increment)?);
        let variable =
            |node: NodeId| self[self.peel(node)].referenced.filter(|_| self[self.peel(node)].kind == NodeKind::Name);
        let integer = |node: NodeId| match self.constant(node)? {
            Constant::Int(value) => Some(value),
            Constant::Float(_) => None,
        };
        let (counter, step) = match (self[increment].name.as_str(), &self[increment].children[..]) {
            ("++", &[counter]) => (counter, Some(1)),
            ("--", &[counter]) => (counter, Some(-1)),
            ("operator++", &[_, counter, ..]) => (counter, Some(1)),
            ("operator--", &[_, counter, ..]) => (counter, Some(-1)),
            ("=", &[counter, sum]) => match (&*self[self.peel(sum)].name, &self[self.peel(sum)].children[..]) {
                ("+", &[left, step]) if variable(left) == variable(counter) => (counter, integer(step)),
                ("+", &[step, right]) if variable(right) == variable(counter) => (counter, integer(step)),
                ("-", &[left, step]) if variable(left) == variable(counter) => {
                    (counter, integer(step).map(|step| -step))
                }
                _ => (counter, None),
            },
            ("+=", &[counter, step]) => (counter, integer(step)),
            ("-=", &[counter, step]) => (counter, integer(step).map(|step| -step)),
            (.., &[counter, _]) if self[increment].name.ends_with('=') => (counter, None),
            _ => return None,
        };
        let counter = variable(counter)?;
        // What the counter is set to or compared with by `operation`.
        let other_side = |operation: NodeId| match *if self[operation].kind == NodeKind::Call {
            self.arguments(operation)
        } else {
            &self[operation].children
        } {
            [left, right] if variable(left) == Some(counter) => Some(right),
            [left, right] if variable(right) == Some(counter) && self[operation].name != "=" => Some(left),
            _ => None,
        };
        let start =
            self.part(the_loop, Part::Init).into_iter().flat_map(|init| self.descendants(init)).find_map(|id| {
                if id == counter { self.part(id, Part::Init) } else { other_side(id).filter(|_| self[id].name == "=") }
            });
        let test = self.part(the_loop, Part::Condition).map(|test| self.peel(test));
        let bound = test
            .filter(|&test| matches!(self[test].name.trim_start_matches("operator"), "<" | "<=" | ">" | ">=" | "!="))
            .and_then(other_side);
        let unbraced = |value: NodeId| match (self[value].kind, &self[value].children[..]) {
            (NodeKind::InitList, &[only]) => only,
            _ => value,
        };
        Some(Count { counter, start: start.map(unbraced), bound, step })
    }
}
