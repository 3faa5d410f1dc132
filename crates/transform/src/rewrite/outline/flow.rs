//! Whether a variable's value matters when the loop starts and when it ends. Only its name can reach the variable.
//!
//! This works on the syntax tree, since the typed form has no templates, and hides what it does not model.

use hotloop_ir::Tree;
use hotloop_source::{Model, NodeId, NodeKind, Pragma};

use super::site::Site;
use crate::rewrite::uses::{Use, use_of};

/// What some code does to the value that the variable had before it.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub may_read: bool,
    /// Every path to its end sets the variable.
    pub sets: bool,
    /// A `break` or `continue` may leave it first.
    may_jump: bool,
}

impl Effect {
    fn then(self, next: Effect) -> Effect {
        if self.sets { self } else { Effect { sets: next.sets, ..self.or(next) } }
    }

    fn or(self, other: Effect) -> Effect {
        Effect {
            may_read: self.may_read || other.may_read,
            sets: self.sets && other.sets,
            may_jump: self.may_jump || other.may_jump,
        }
    }

    /// A loop's body, whose jumps end in the loop.
    fn as_body(self) -> Effect {
        Effect { sets: self.sets && !self.may_jump, may_jump: false, ..self }
    }

    fn perhaps(self) -> Effect {
        Effect { sets: false, ..self }
    }
}

pub struct Flow<'a, 'p> {
    site: &'a Site<'a, 'p>,
    model: &'p Model,
    variable: NodeId,
    directives: Vec<&'p Pragma>,
}

impl<'a, 'p> Flow<'a, 'p> {
    pub fn new(site: &'a Site<'a, 'p>, variable: NodeId) -> Flow<'a, 'p> {
        let directives = site.pragmas_in(site.host_span).filter(|it| matches!(it.words().next(), Some("omp" | "acc")));
        Flow { site, model: site.model, variable, directives: directives.collect() }
    }

    pub fn effect(&self, node: NodeId) -> Effect {
        let effect = self.effect_without_directives(node);
        let span = self.model[node].span.filter(|_| self.model[node].kind.is_statement());
        let mut directives = self.directives.iter().filter(|it| span.is_some_and(|span| it.precedes(span))).peekable();
        if directives.peek().is_none() {
            return effect;
        }
        // What is set under a directive may be a private copy.
        Effect { may_read: effect.may_read || directives.any(|it| self.is_read_by(it)), ..effect.perhaps() }
    }

    fn is_read_by(&self, directive: &Pragma) -> bool {
        let name = &self.model[self.variable].name;
        let mut clauses = directive.text.split(')').filter(|clause| !clause.replace(" (", "(").contains(" private("));
        clauses.any(|clause| self.site.macros.words(clause.as_bytes()).plain.contains(name))
    }

    fn effect_without_directives(&self, node: NodeId) -> Effect {
        use NodeKind::*;
        let (it, of) = (&self.model[node], |part: NodeId| self.effect(part));
        let set = Effect { sets: true, ..Effect::default() };
        match (it.kind, it.name.as_str(), &it.children[..]) {
            (Binary, "=", &[target, value]) if self.is_variable(self.model.peel(target)) => of(value).then(set),
            (Binary, "&&" | "||", &[left, right]) => of(left).then(of(right).perhaps()),
            (Binary, symbol, &[left, right]) if symbol != "," => {
                let (left, right) = (of(left), of(right));
                Effect { sets: left.sets || right.sets, ..left.or(right) }
            }
            (Binary | Compound | ExpressionStatement | Paren | Implicit | Extent, _, parts) => self.sequence(parts),
            (If, _, &[init, test, yes, no]) => of(init).then(of(test)).then(of(yes).or(of(no))),
            (For, _, &[init, test, step, body]) => {
                of(init).then(of(test)).then(of(body).as_body().then(of(step)).perhaps())
            }
            (While, _, &[test, body]) | (RangeFor, _, &[_, test, body]) => of(test).then(of(body).as_body().perhaps()),
            (Do, _, &[body, test]) => of(body).as_body().then(of(test).perhaps()),
            (Return, _, parts) => self.sequence(parts).then(set),
            (Break | Continue, ..) => Effect { may_jump: true, ..set },
            _ => {
                let mut effect = Effect::default();
                for id in self.model.descendants(node) {
                    let kind = self.model[id].kind;
                    effect.may_read |= matches!(kind, Goto | OtherStatement | Asm)
                        || (self.is_variable(id) && use_of(self.model, id) != Use::Set);
                    effect.may_jump |= matches!(kind, Break | Continue);
                }
                effect
            }
        }
    }

    fn is_variable(&self, node: NodeId) -> bool {
        self.model[node].kind == NodeKind::Name && self.model[node].referenced == Some(self.variable)
    }

    fn sequence(&self, parts: &[NodeId]) -> Effect {
        parts
            .iter()
            .fold(Effect::default(), |so_far, &part| if so_far.sets { so_far } else { so_far.then(self.effect(part)) })
    }

    /// Each statement around the loop, with its child that leads there, as far as the variable's scope.
    fn outwards(&self) -> Vec<(NodeId, usize)> {
        let mut steps = Vec::new();
        let mut inner = self.site.node;
        for outer in self.site.surroundings() {
            steps.extend(self.model[outer].children.iter().position(|&child| child == inner).map(|at| (outer, at)));
            if self.model.ancestors(self.variable).any(|scope| scope == outer) {
                break;
            }
            inner = outer;
        }
        steps
    }

    /// Whether the value that it has at the loop's normal end may be read.
    pub fn is_live_after(&self) -> bool {
        use NodeKind::*;
        let mut may_have_jumped = false;
        for (outer, at) in self.outwards() {
            let children = &self.model[outer].children;
            let span = self.model[outer].span;
            if self.directives.iter().any(|it| span.is_some_and(|span| it.precedes(span)) && self.is_read_by(it)) {
                return true;
            }
            match self.model[outer].kind {
                Compound => {
                    let rest = self.sequence(&children[at + 1..]);
                    may_have_jumped |= rest.may_jump;
                    if rest.may_read || (rest.sets && !may_have_jumped) {
                        return rest.may_read;
                    }
                }
                kind if kind.is_loop() => {
                    let mut repeated = children.iter().skip(usize::from(kind == For && children.len() > 1));
                    if repeated.any(|&part| self.effect(part).may_read) {
                        return true;
                    }
                    may_have_jumped = false;
                }
                If | Switch | Case | Default | Label | Extent | Function => {}
                _ => return true,
            }
        }
        false
    }

    /// Whether it is sure to have a value when the loop starts.
    pub fn is_set_before(&self) -> bool {
        let model = self.model;
        let fills = |&statement: &NodeId| {
            model.descendants(statement).any(|id| self.is_variable(id) && use_of(model, id) >= Use::Filled)
        };
        let earlier = self.outwards().into_iter().flat_map(|(outer, at)| match model[outer].kind {
            NodeKind::Compound => &model[outer].children[..at],
            NodeKind::For | NodeKind::If => &model[outer].children[..at.min(2)],
            NodeKind::While => &model[outer].children[..at],
            _ => &[],
        });
        let setters = earlier.copied().filter(|it| self.effect(*it).sets || fills(it));
        let initialised = model.declared(self.variable).initializer.map(|_| self.variable);
        let is_given = model[self.variable].kind == NodeKind::Parameter
            || model[self.variable]
                .parent
                .is_some_and(|it| matches!(model[it].kind, NodeKind::RangeFor | NodeKind::Catch));
        is_given || setters.chain(initialised).any(|setter| !self.may_be_skipped(setter))
    }

    /// Whether a jump from before `setter` may land after it.
    fn may_be_skipped(&self, setter: NodeId) -> bool {
        let model = self.model;
        let start = |id: NodeId| model[id].span.map_or(0, |span| span.start);
        let scope = model.ancestors(setter).find(|&it| model[it].kind != NodeKind::Declarations).unwrap_or(setter);
        model.descendants(scope).filter(|&id| start(id) > start(setter) && !self.site.holds(id)).any(|id| {
            let is_earlier = |it: NodeId| start(it) < start(setter);
            match model[id].kind {
                NodeKind::Label => model.descendants(self.site.function).any(|jump| {
                    model[jump].kind == NodeKind::Goto && model[jump].name == model[id].name && is_earlier(jump)
                }),
                NodeKind::Case | NodeKind::Default => {
                    model.ancestors(id).find(|&it| model[it].kind == NodeKind::Switch).is_none_or(is_earlier)
                }
                _ => false,
            }
        })
    }
}
