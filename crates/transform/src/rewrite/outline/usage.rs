//! What each mention of a variable does to it.

use std::collections::{BTreeSet, HashMap};

use hotloop_ir::Tree;
use hotloop_source::{Model, NodeId, NodeKind, Span};

use super::site::Site;
use crate::rewrite::uses::{Use, use_of};

#[derive(Clone, Copy)]
pub struct Mention {
    pub node: NodeId,
    pub span: Span,
    pub kind: Use,
}

pub struct Usage<'p> {
    /// By the span and name of the declaration, which all instances share.
    mentions: HashMap<(Option<Span>, &'p str), Vec<Mention>>,
    /// The words of the text that the tree does not show.
    unseen: BTreeSet<String>,
}

impl<'p> Usage<'p> {
    pub fn new(site: &Site<'_, 'p>) -> Usage<'p> {
        let model = site.model;
        let mut usage = Usage { mentions: HashMap::new(), unseen: BTreeSet::new() };
        let shows_every_instance = site.shows_every_instance();
        let hosts = site.instances.iter().map(|&instance| model.outermost_function(instance));
        let hosts: BTreeSet<NodeId> = hosts.chain([model.outermost_function(site.node)]).collect();
        for node in hosts.into_iter().flat_map(|host| model.descendants(host)) {
            let Some(span) = model[node].span else { continue };
            if let Some(end) = unseen_until(model, node) {
                usage.unseen.extend(site.macros.words(site.text(Span { end: end.max(span.start), ..span })).plain);
            }
            let (NodeKind::Name, Some(variable)) = (model[node].kind, model[node].referenced) else { continue };
            let kind = match use_of(model, node) {
                // The instances show what a dependent expression does.
                Use::Escapes if shows_every_instance && site.function_of(node) == Some(site.function) => Use::Read,
                kind if site.function_of(node) == site.function_of(variable) => kind,
                Use::Read if site.function_of(node) == Some(site.function) => Use::Read,
                Use::Read | Use::Lent => Use::Lent,
                _ => Use::Escapes,
            };
            let key = (model[variable].span, model[variable].name.as_str());
            usage.mentions.entry(key).or_default().push(Mention { node, span, kind });
        }
        usage
    }

    pub fn mentions(&self, model: &'p Model, variable: NodeId) -> &[Mention] {
        self.mentions.get(&(model[variable].span, model[variable].name.as_str())).map_or(&[], Vec::as_slice)
    }

    /// Whether there may be more to it than its mentions.
    pub fn is_partly_unseen(&self, model: &Model, variable: NodeId) -> bool {
        self.unseen.contains(&model[variable].name)
            || model[variable].parent.is_none()
            || model.declared(variable).has_hidden_behaviour
    }

    /// Whether an automatic variable has in the loop the value that it had at the offset `from`.
    pub fn is_fixed_after(&self, site: &Site<'_, 'p>, variable: NodeId, from: u32) -> bool {
        let model = site.model;
        let is_between = |span: Span| span.end > from && site.may_precede(span);
        let changes = |it: &Mention| it.kind == Use::Escapes || (it.kind.writes() && is_between(it.span));
        !model.declared(variable).is_static
            && !self.is_partly_unseen(model, variable)
            && !self.mentions(model, variable).iter().any(changes)
    }
}

/// The tree leaves out a header that declares a variable in its condition, and the values of a lambda's captures.
fn unseen_until(model: &Model, node: NodeId) -> Option<u32> {
    let it = &model[node];
    let declares = |capture: NodeId| {
        let variable = model[capture].referenced.and_then(|variable| model[variable].span);
        variable.zip(it.span).is_none_or(|(variable, lambda)| lambda.contains(variable))
    };
    let body = match (it.kind, &it.children[..]) {
        (kind, &[body]) if kind.is_loop() => body,
        (NodeKind::Lambda, [captures @ .., function]) if captures.iter().copied().any(declares) => {
            model.body(*function)?
        }
        _ => return None,
    };
    Some(model[body].span?.start)
}
