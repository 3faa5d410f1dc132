//! What an expression does to the scalar that it names.

use hotloop_ir::Tree;
use hotloop_source::{Model, NodeId, NodeKind, TypeKind};

use super::target::calls_library;
use super::written::is_cpp;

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
