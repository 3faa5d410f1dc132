//! Whether a `double` expression can become a `float` with no effect but on rounding.

use hotloop_ir::{MathFn, Tree};
use hotloop_source::{Constant, Model, NodeId, NodeKind, Role, TypeKind};

use crate::rewrite::written::{is_cpp, may_be_deduced, tokens_in};

pub fn fits_float(value: f64) -> bool {
    value == 0.0 || (value as f32).is_normal()
}

/// The value of arithmetic on literals, and of their powers.
pub fn constant(model: &Model, node: NodeId) -> Option<f64> {
    let it = &model[model.peel(node)];
    match (it.kind, it.value, it.name.as_str(), &it.children[..]) {
        (NodeKind::Literal, Some(Constant::Float(value)), ..) => Some(value),
        (NodeKind::Literal, Some(Constant::Int(value)), ..) => Some(value as f64),
        (NodeKind::Prefix, _, "-", &[operand]) => Some(-constant(model, operand)?),
        (NodeKind::Cast, _, _, &[operand]) => constant(model, operand),
        (NodeKind::Binary, _, symbol, &[left, right]) => {
            let (right, left) = (constant(model, right)?, constant(model, left)?);
            match symbol {
                "+" => Some(left + right),
                "-" => Some(left - right),
                "*" => Some(left * right),
                "/" => Some(left / right),
                _ => None,
            }
        }
        (NodeKind::Call, _, name, &[_, ref arguments @ ..]) => {
            let values: Vec<f64> = arguments.iter().map(|&it| constant(model, it)).collect::<Option<_>>()?;
            match (name, &values[..]) {
                ("pow", &[base, power]) => Some(base.powf(power)),
                ("exp", &[power]) => Some(power.exp()),
                ("exp2", &[power]) => Some(power.exp2()),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The name of the library's math function that `call` calls, if it does so in double precision.
pub fn math_name(model: &Model, call: NodeId) -> Option<&str> {
    let callee = model[call].referenced.filter(|_| model[call].kind == NodeKind::Call)?;
    let (declared, name) = (model.declared(callee), model[callee].name.as_str());
    let is_library = declared.is_system && matches!(declared.qualifier.as_str(), "" | "std::");
    let is_redefined = || {
        let is_definition = |id: NodeId| model[id].name == name && model.body(id).is_some();
        model.units().iter().flat_map(|unit| &model[unit.root].children).any(|&id| is_definition(id))
    };
    let has_numbers = || model[call].children.iter().skip(1).all(|&argument| is_number(model, argument));
    let is_math = MathFn::ALL.iter().any(|function| function.name() == name);
    (is_library && is_math && *model.type_kind(call) == TypeKind::Double && has_numbers() && !is_redefined())
        .then_some(name)
}

/// Follows the value outwards, until something takes a `float` just as it took the `double`.
pub fn may_narrow(model: &Model, node: NodeId) -> bool {
    use NodeKind::*;
    let is_beyond_float = |id: NodeId| {
        let named = model[id].referenced.filter(|_| model[id].kind == Name).and_then(|variable| model[variable].value);
        matches!(named, Some(Constant::Float(value)) if !fits_float(value))
            || constant(model, id).is_some_and(|value| !fits_float(value))
    };
    let is_unevaluated = |outer: NodeId| {
        model[outer].kind == SizeOf
            || (model[outer].kind == OtherDeclaration
                && model[outer]
                    .span
                    .is_some_and(|it| tokens_in(model, it).next().is_some_and(|it| it.text.ends_with(b"_assert"))))
    };
    if model.ancestors(node).any(is_unevaluated) || model.descendants(node).any(is_beyond_float) {
        return false;
    }
    let mut inner = node;
    for outer in model.ancestors(node) {
        let (it, ty) = (&model[outer], model.type_kind(outer));
        let is_last = it.children.last() == Some(&inner);
        let other_stays_double = || it.children.iter().any(|&other| other != inner && stays_double(model, other));
        match (it.kind, it.name.as_str()) {
            (Paren, _) | (Prefix, "+" | "-") => {}
            (Implicit | Conditional, _) if *ty == TypeKind::Double => {}
            (Implicit | Cast, _) => return is_last && is_float(ty) && !becomes_integer(model, outer),
            (Binary, "+" | "-" | "*" | "/") if *ty != TypeKind::Double || is_beyond_float(outer) => return false,
            (Binary, "+" | "-" | "*" | "/") if other_stays_double() => return !becomes_integer(model, outer),
            (Binary, "+" | "-" | "*" | "/") => {}
            (Binary, "<" | "<=" | ">" | ">=" | "==" | "!=") => {
                // A counter would be rounded too.
                let is_exact = |id: NodeId| is_float(model.type_kind(model.peel(id))) || constant(model, id).is_some();
                return it.children.iter().copied().all(is_exact);
            }
            (Binary, "=" | "+=" | "-=" | "*=" | "/=") => return is_float(ty),
            (Variable | Field | Parameter, _) => {
                return model.declared(outer).initializer == Some(inner)
                    && is_float(ty)
                    && !may_be_deduced(model, outer);
            }
            (MemberInitializer, _) => return it.referenced.is_some_and(|field| is_float(model.type_kind(field))),
            (Designated, _) => return is_last && is_plain_list(model, outer),
            (InitList, _) => return is_plain_list(model, outer),
            (Return, _) => return returns_a_fixed_type(model, outer),
            (Call, _) if is_beyond_float(outer) => return false,
            // In C++ the result's type follows the argument's.
            (Call, _) if math_name(model, outer).is_some() => {}
            (Call, "lround" | "llround" | "lrint" | "llrint") => return false,
            (Call | Construct, _) => return takes_any_number(model, outer),
            _ => return false,
        }
        inner = outer;
    }
    false
}

fn is_float(ty: &TypeKind) -> bool {
    matches!(ty, TypeKind::Float | TypeKind::Double)
}

fn is_number(model: &Model, node: NodeId) -> bool {
    let ty = model.type_kind(node);
    is_float(ty) || matches!(ty, TypeKind::Int { .. } | TypeKind::Char { .. })
}

/// Counts, sizes and indices must keep their values, and `float` has too few digits for many.
fn becomes_integer(model: &Model, node: NodeId) -> bool {
    let goes_on = |&id: &NodeId| {
        is_float(model.type_kind(id)) && model[id].kind.is_expression() && !model[id].name.ends_with('=')
    };
    let end = model.ancestors(node).find(|id| !goes_on(id));
    end.is_some_and(|id| {
        let converts = matches!(model[id].kind, NodeKind::Implicit | NodeKind::Cast);
        let updates = matches!(model[id].name.as_str(), "+=" | "-=" | "*=" | "/=");
        (converts || updates) && matches!(model.type_kind(id), TypeKind::Int { .. } | TypeKind::Char { .. })
    })
}

/// Whether `node` is a `double` whatever else is narrowed.
fn stays_double(model: &Model, node: NodeId) -> bool {
    let node = model.peel(node);
    *model.type_kind(node) == TypeKind::Double
        && match (model[node].kind, model[node].name.as_str()) {
            (NodeKind::Name | NodeKind::Member | NodeKind::Subscript, _) | (NodeKind::Prefix, "*") => true,
            (NodeKind::Binary, "+" | "-" | "*" | "/") | (NodeKind::Prefix, "+" | "-") => {
                model[node].children.iter().rev().any(|&operand| stays_double(model, operand))
            }
            _ => false,
        }
}

/// An array, or a struct that is no template, whose type can't be deduced from its elements.
fn is_plain_list(model: &Model, list: NodeId) -> bool {
    let lists = std::iter::once(list).chain(model.ancestors(list));
    let outermost = lists.take_while(|&id| matches!(model[id].kind, NodeKind::InitList | NodeKind::Designated)).last();
    let Some((list, user)) = outermost.and_then(|list| Some((list, model[list].parent?))) else { return false };
    match model.type_kind(list) {
        // Any other array is behind a `std::initializer_list`.
        TypeKind::Array(element, _) => {
            !matches!(model[*element].kind, TypeKind::Int { .. })
                && matches!(model[user].kind, NodeKind::Variable | NodeKind::Field | NodeKind::CompoundLiteral)
        }
        TypeKind::Record { arguments, .. } => arguments.is_empty() && model[user].kind != NodeKind::Call,
        _ => false,
    }
}

fn returns_a_fixed_type(model: &Model, statement: NodeId) -> bool {
    model.ancestors(statement).find(|&outer| model[outer].kind == NodeKind::Function).is_some_and(|function| {
        let is_lambda = model[function].parent.is_some_and(|outer| model[outer].kind == NodeKind::Lambda);
        let is_float =
            matches!(model.type_kind(function), TypeKind::Function { result, .. } if is_float(&model[*result].kind));
        is_float && !is_lambda && !may_be_deduced(model, function)
    })
}

/// A function with no overloads and no deduction, which gets its arguments by value.
fn takes_any_number(model: &Model, call: NodeId) -> bool {
    let Some(callee) = model[call].referenced else { return false };
    let TypeKind::Function { parameters, is_variadic, .. } = model.type_kind(callee) else { return false };
    let declared = model.declared(callee);
    let is_c = !is_cpp(model, call);
    let is_overload = |id: NodeId| {
        model[id].kind == NodeKind::Function
            && model[id].unit == model[callee].unit
            && model[id].name == model[callee].name
            && model[id].ty != model[callee].ty
            && !matches!(model.declared(id).role, Role::CopyConstructor | Role::DefaultConstructor)
    };
    let is_deduced = declared.pattern.is_some() || declared.is_template;
    let binds_number =
        parameters.iter().any(|&ty| matches!(model[ty].kind, TypeKind::Reference(to) if is_float(&model[to].kind)));
    if declared.is_system {
        // Clang's own built-in functions take their types from their arguments.
        !model[callee].name.starts_with("__") && (is_c || *is_variadic)
    } else {
        is_c || !(is_deduced || binds_number || model.node_ids().any(is_overload))
    }
}
