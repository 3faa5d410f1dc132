//! What each mention of a variable does to it.

use std::collections::{BTreeSet, HashMap};

use hotloop_ir::Tree;
use hotloop_source::{Model, NodeId, NodeKind, Span, TypeKind};

use super::site::Site;
use crate::rewrite::target::calls_library;
use crate::rewrite::written::is_cpp;

/// From the most harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Read,
    /// A plain assignment.
    Set,
    Update,
    /// A library function fills it, and forgets its address.
    Filled,
    /// Something may read it later, by another name.
    Lent,
    /// Something may also write it later.
    Escapes,
}

impl Use {
    pub fn writes(self) -> bool {
        !matches!(self, Use::Read | Use::Lent)
    }
}

const FILLERS: &str = "scanf fscanf sscanf fread read strtol strtoul strtod frexp modf posix_memalign operator>> swap";
/// They take a value by `const` reference, and keep only a copy.
const COPIERS: &str =
    "push_back push_front resize assign fill fill_n make_pair vector operator<< operator[] at find count";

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

/// The node that uses `node`, and its child on the way.
pub fn user_of(model: &Model, mut node: NodeId) -> Option<(NodeId, NodeId)> {
    loop {
        let parent = model[node].parent?;
        if model[parent].kind != NodeKind::Paren {
            return Some((parent, node));
        }
        node = parent;
    }
}

/// What is done to the scalar that `place` designates.
pub fn use_of(model: &Model, place: NodeId) -> Use {
    use NodeKind::*;
    let Some((user, operand)) = user_of(model, place) else { return Use::Escapes };
    let (it, is_first) = (&model[user], model[user].children.first() == Some(&operand));
    let is_const = |id: NodeId| {
        model[id].ty.is_some_and(|ty| model[ty].is_const && !matches!(model[ty].kind, TypeKind::Array(..)))
    };
    // In C++, an assignment designates its target in turn.
    let written = |kind| if is_cpp(model, user) && use_of(model, user) != Use::Read { Use::Escapes } else { kind };
    match (it.kind, it.name.as_str()) {
        (Implicit, _) if is_const(user) => lent(model, user),
        (Implicit, _) => {
            let binds = it.parent.is_some_and(|outer| matches!(model.type_kind(outer), TypeKind::Reference(_)));
            if binds || it.ty.is_some_and(|ty| model[ty].is_volatile) { Use::Escapes } else { Use::Read }
        }
        (ExpressionStatement | For | SizeOf, _) => Use::Read,
        // The length of an array, or the operand of `typeof`.
        (Variable | Parameter | Typedef, _) if model.declared(user).initializer != Some(operand) => Use::Read,
        (Cast, _) if it.children.last() != Some(&operand) => Use::Read,
        (Cast, _) if *model.type_kind(user) == TypeKind::Void => Use::Read,
        (Binary, "=") if is_first => written(Use::Set),
        (Binary, "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=") if is_first => {
            written(Use::Update)
        }
        (Prefix, "++" | "--") => written(Use::Update),
        (Postfix, _) => Use::Update,
        (Binary, ",") if is_first => Use::Read,
        (Binary, ",") | (Conditional, _) => match use_of(model, user) {
            Use::Set => Use::Update,
            kind => kind,
        },
        (Prefix, "&") => {
            let call = model.ancestors(user).find(|&id| !matches!(model[id].kind, Paren | Implicit | Cast));
            if call.is_some_and(|call| calls_one_of(model, call, FILLERS)) { Use::Filled } else { Use::Escapes }
        }
        (Call, _) if calls_one_of(model, user, FILLERS) => Use::Filled,
        (Call | Construct, _) if is_const(place) => lent(model, operand),
        // A template shows no conversions around a dependent operation. Its instantiations are judged too.
        (Binary, ">>") => Use::Escapes,
        (Binary | Subscript, _) | (Prefix, "-" | "+" | "!" | "~" | "*") => Use::Read,
        (Member, _) if matches!(model.type_kind(place), TypeKind::Pointer(_)) => Use::Read,
        _ => Use::Escapes,
    }
}

/// What is done to `bound`, which binds a `const` reference.
fn lent(model: &Model, bound: NodeId) -> Use {
    let is_copied = user_of(model, bound).is_some_and(|(call, _)| {
        calls_one_of(model, call, COPIERS)
            || (calls_one_of(model, call, "min max clamp") && use_of(model, call) == Use::Read)
    });
    if is_copied { Use::Read } else { Use::Lent }
}

fn calls_one_of(model: &Model, call: NodeId, names: &str) -> bool {
    matches!(model[call].kind, NodeKind::Call | NodeKind::Construct)
        && calls_library(model, call)
        && names.split(' ').any(|name| name == model[call].name)
}
