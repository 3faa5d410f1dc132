//! The code that can use a part of kept data and leave the rest on the device: one element, or a copy or fill.

use hotloop_source::{Edit, Model, NodeId, NodeKind, Prefix, Span, TypeId, TypeKind, lex};

/// Their methods below take no number by reference, as those of a map do.
const CONTAINERS: &[&str] = &["vector", "array", "span", "unique_ptr", "__normal_iterator"];
/// The library's functions that lead to an element, and touch none.
const ELEMENTS: &[&str] = &["operator[]", "operator*", "at", "front", "back"];
/// Those that touch none either, and give no element.
const POSITIONS: &[&str] = &["size", "data", "get", "begin", "end", "cbegin", "cend", "operator+", "operator-"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// Of `memcpy`, `std::fill` or the like, with the parenthesis after its name.
    Call {
        call: NodeId,
        name: Span,
        open: Span,
    },
    /// `target = source`, for vectors.
    Assignment {
        whole: Span,
        sign: Span,
    },
    Element(Span),
}

impl Part {
    /// Whether it may leave its result on the device.
    pub fn is_bulk(self) -> bool {
        !matches!(self, Part::Element(_))
    }

    /// `data` names the groups.
    pub fn edits(self, model: &Model, prefix: &Prefix, data: &str, stores: bool) -> Vec<Edit> {
        // It must not run into a keyword, as in `return*p`.
        let word = |span: Span, usual: String| {
            let text = prefix.apply(&usual);
            let before = model.files()[span.file].bytes()[..span.start as usize].last();
            Edit::new(span, if before.is_some_and(u8::is_ascii_alphabetic) { format!(" {text}") } else { text })
        };
        match self {
            Part::Call { call, name, open } => {
                vec![word(name, format!("hl_gpu_{}", model[call].name)), Edit::new(open, format!("({data}, "))]
            }
            Part::Assignment { whole, sign } => vec![
                word(whole.before(), format!("hl_gpu_assign({data}, ")),
                Edit::new(sign, ","),
                Edit::new(whole.after(), ")"),
            ],
            Part::Element(span) => {
                let verb = if stores { "WRITES" } else { "READS" };
                vec![word(span.before(), format!("HL_HOST_{verb}({data}, ")), Edit::new(span.after(), ")")]
            }
        }
    }
}

/// The numbers in memory that a statement names outside its arms, each of which a macro can go around.
pub fn elements(model: &Model, statement: NodeId, arms: &[NodeId]) -> Vec<NodeId> {
    let (mut found, mut waiting) = (Vec::new(), vec![statement]);
    while let Some(id) = waiting.pop() {
        let node = &model[id];
        let is_plain = match node.kind {
            NodeKind::Lambda | NodeKind::StatementExpression | NodeKind::SizeOf => false,
            NodeKind::Declarations | NodeKind::ExpressionStatement | NodeKind::Variable => true,
            kind => kind.is_expression() || id == statement,
        };
        // A constant may have to stay one.
        if is_plain && !arms.contains(&id) && node.value.is_none() {
            waiting.extend(&node.children);
            found.extend(is_element(model, id).then_some(id));
        }
    }
    found
}

/// Whether `decltype(auto)` could see it, and would make a reference of the macro where it makes a copy of a member.
pub fn is_bare_member(model: &Model, element: NodeId) -> bool {
    let is_step = |kind| matches!(kind, NodeKind::Implicit | NodeKind::InitList);
    let user = model.ancestors(element).map(|outer| model[outer].kind).find(|&kind| !is_step(kind));
    model[element].kind == NodeKind::Member && matches!(user, Some(NodeKind::Variable | NodeKind::Return))
}

/// One that captures nothing may run at compile time with no word to say so.
pub fn is_closed_lambda(model: &Model, function: NodeId) -> bool {
    let lambda = model[function].parent.filter(|&outer| model[outer].kind == NodeKind::Lambda);
    let text = lambda.and_then(|lambda| model[lambda].span).map(|span| model.files().text(span));
    text.is_some_and(|text| lex::code_tokens(text, 0).nth(1).is_some_and(|token| token.text == b"]"))
}

/// The element, and the assignments to it that stand for it, as `a[1] = 0` does in `a[0] = a[1] = 0`.
pub fn names_of(model: &Model, element: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(element), |&inner| {
        let outer = &model[model[inner].parent?];
        let is_assignment = outer.kind == NodeKind::Binary && outer.name == "=" && outer.children[0] == inner;
        model[inner].parent.filter(|_| is_assignment)
    })
}

fn is_element(model: &Model, id: NodeId) -> bool {
    let node = &model[id];
    let Some((span, ty)) = node.span.zip(node.ty) else { return false };
    let (inner, text) = (model.peel(id), model.files().text(span));
    let mut depth = 0;
    let is_one_argument = lex::code_tokens(text, 0).all(|token| {
        depth += i32::from(token.text == b"(") - i32::from(token.text == b")");
        depth > 0 || token.text != b","
    });
    node.editable
        && node.kind != NodeKind::Implicit
        && model[inner].kind != NodeKind::Name
        && is_number(model, ty)
        && has_address(model, inner, model[ty].alignment.unwrap_or(1))
        && is_one_argument
        // The macro repeats it where neither may stand.
        && !model.descendants(id).any(|it| matches!(model[it].kind, NodeKind::Lambda | NodeKind::StatementExpression))
        && !text.contains(&b'#')
}

/// Whether `&` can take the expression's address, and a plain pointer with that alignment hold it.
fn has_address(model: &Model, id: NodeId, alignment: u64) -> bool {
    let node = &model[id];
    let declared = |id: NodeId| model[id].declaration.as_deref();
    let operand = node.children.first().map(|&first| model.peel(first));
    let kind_of = |id: NodeId| model[id].ty.map(|ty| &model[ty].kind);
    let leads_on = |inner: NodeId| match kind_of(inner) {
        Some(TypeKind::Pointer(_)) => true,
        Some(TypeKind::Array(..) | TypeKind::Record { .. }) => has_address(model, inner, alignment),
        _ => false,
    };
    match node.kind {
        NodeKind::Name => true,
        NodeKind::Prefix => node.name == "*" && operand.is_some_and(leads_on),
        NodeKind::Subscript => operand.is_some_and(leads_on),
        NodeKind::Member => {
            let field = node.referenced.and_then(declared);
            let is_fit = |owner: NodeId| {
                declared(owner).is_some_and(|it| !it.is_union)
                    && model[owner].ty.is_some_and(|ty| model[ty].alignment >= Some(alignment))
            };
            field.is_some_and(|it| {
                !it.is_bit_field && it.bit_offset % (8 * alignment) == 0 && it.owner.is_some_and(is_fit)
            }) && operand.is_none_or(leads_on)
        }
        NodeKind::Call => node.referenced.is_some_and(|function| {
            let gives_reference = matches!(kind_of(function), Some(TypeKind::Function { result, .. })
                if matches!(model[*result].kind, TypeKind::Reference(_)) && !model[*result].spelling.ends_with("&&"));
            gives_reference && (!is_system(model, id) || ELEMENTS.contains(&node.name.as_str()))
        }),
        _ => false,
    }
}

/// The library's call that is all of a statement, if its arguments call nothing of the library's that touches an element.
fn lone_call(model: &Model, statement: NodeId) -> Option<NodeId> {
    let &[expression] = &model[statement].children[..] else { return None };
    let call = model.peel(expression);
    let is_lone = model[statement].kind == NodeKind::ExpressionStatement
        && model[call].kind == NodeKind::Call
        && is_system(model, call)
        && model[call].children.iter().flat_map(|&it| model.descendants(it)).all(|it| touches_no_element(model, it));
    is_lone.then_some(call)
}

/// The element that the statement appends to a container, which takes it by reference.
pub fn appended(model: &Model, statement: NodeId) -> Option<Part> {
    let call = &model[lone_call(model, statement)?];
    let ("push_back" | "emplace_back", &[_, argument]) = (call.name.as_str(), &call.children[..]) else { return None };
    let element = model.peel(argument);
    model[element].span.filter(|_| is_element(model, element)).map(Part::Element)
}

/// The copy or fill that is all of a statement.
pub fn bulk(model: &Model, statement: NodeId) -> Option<Part> {
    let id = lone_call(model, statement)?;
    let (call, files) = (&model[id], model.files());
    let (&callee, arguments) = call.children.split_first()?;
    let whole = call.span.filter(|&span| call.editable && !files.text(span).contains(&b'#'))?;
    let token_after = |span: Span, wanted: &[u8]| {
        let token = lex::code_tokens(files[span.file].bytes(), span.end as usize).next()?;
        (token.text == wanted).then_some(Span { start: token.range.start as u32, end: token.range.end as u32, ..span })
    };
    let types: Vec<_> = arguments.iter().map(|&it| model[it].ty).collect::<Option<_>>()?;
    let numbers = |at: usize| numbers_behind(model, types[at]);
    let is_count = |at: usize| matches!(model[types[at]].kind, TypeKind::Int { .. });
    let qualifier = &model[call.referenced?].declaration.as_ref()?.qualifier;
    let is_known = match (call.name.as_str(), arguments) {
        ("memcpy" | "memmove" | "memset", [_, _, _]) => qualifier.is_empty(),
        _ if !qualifier.starts_with("std::") => false,
        ("copy", [_, _, _]) => numbers(0).is_some() && numbers(0) == numbers(2),
        ("copy_n", [_, _, _]) => numbers(0).is_some() && numbers(0) == numbers(2) && is_count(1),
        ("fill", [_, _, _]) => numbers(0).is_some() && is_number(model, types[2]),
        ("fill_n", [_, _, _]) => numbers(0).is_some() && is_count(1) && is_number(model, types[2]),
        ("operator=", &[target, source]) => {
            let is_vector = |side: NodeId| {
                let inner = model.peel(side);
                model[inner].ty.is_some_and(|ty| is_vector_of_numbers(model, ty))
                    && has_address(model, inner, 1)
                    // C++17 orders the sides of an assignment, and not the arguments of a call.
                    && !model.descendants(inner).any(|node| may_have_effects(model, node))
            };
            let left = model[target].span.filter(|_| is_vector(target) && is_vector(source))?;
            let sign = token_after(left, b"=").filter(|_| model[target].editable && model[source].editable)?;
            let gap = files.text(Span { start: left.end, end: sign.start, ..left });
            let start = if gap == b" " { left.end } else { sign.start };
            return Some(Part::Assignment { whole, sign: Span { start, ..sign } });
        }
        _ => false,
    };
    let name = model[callee].span.filter(|_| is_known && !model[callee].in_macro)?;
    let open = token_after(name, b"(").filter(|_| files.text(name).ends_with(call.name.as_bytes()))?;
    Some(Part::Call { call: id, name, open })
}

fn touches_no_element(model: &Model, id: NodeId) -> bool {
    let node = &model[id];
    match node.kind {
        NodeKind::Call if is_system(model, id) => is_accessor(model, id),
        // Its own statements say what it does.
        NodeKind::Call => node.referenced.is_some_and(|function| model.body(function).is_some()),
        NodeKind::Construct => node.ty.is_some_and(|ty| numbers_behind(model, ty).is_some()),
        kind => {
            use NodeKind::*;
            matches!(kind, Literal | Name | This | Member | Paren | Implicit | Cast | SizeOf | Subscript)
                || matches!(kind, Prefix | Postfix | Binary | Conditional)
        }
    }
}

fn is_accessor(model: &Model, call: NodeId) -> bool {
    let name = model[call].name.as_str();
    let Some(function) = model[call].referenced.and_then(|it| model[it].declaration.as_ref()) else { return false };
    match function.owner {
        Some(class) => {
            CONTAINERS.contains(&model[class].name.as_str()) && [ELEMENTS, POSITIONS].concat().contains(&name)
        }
        None => POSITIONS.contains(&name) && (!name.starts_with("operator") || function.qualifier == "__gnu_cxx::"),
    }
}

fn may_have_effects(model: &Model, id: NodeId) -> bool {
    let name = model[id].name.as_str();
    match model[id].kind {
        NodeKind::Call => !is_system(model, id),
        NodeKind::Prefix | NodeKind::Postfix => matches!(name, "++" | "--"),
        kind => kind == NodeKind::Binary && name.ends_with('='),
    }
}

/// Also if the callee is not known.
fn is_system(model: &Model, call: NodeId) -> bool {
    let declaration = model[call].referenced.and_then(|function| model[function].declaration.as_ref());
    declaration.is_none_or(|it| it.is_system)
}

fn is_number(model: &Model, ty: TypeId) -> bool {
    use TypeKind::*;
    matches!(model[ty].kind, Bool | Char { .. } | Int { .. } | Float | Double) && !model[ty].is_volatile
}

/// The type of the numbers that a pointer or a vector's iterator leads to.
fn numbers_behind(model: &Model, ty: TypeId) -> Option<TypeId> {
    match &model[ty].kind {
        &(TypeKind::Pointer(element) | TypeKind::Array(element, _)) => {
            is_number(model, element).then_some(model[element].unqualified)
        }
        TypeKind::Record { declaration, arguments } if model[*declaration].name == "__normal_iterator" => {
            numbers_behind(model, *arguments.first()?)
        }
        _ => None,
    }
}

/// With the usual allocator. One of `bool` packs them.
fn is_vector_of_numbers(model: &Model, ty: TypeId) -> bool {
    let standard = |ty: TypeId, name: &str| match &model[ty].kind {
        TypeKind::Record { declaration, arguments } => {
            let is_standard = model[*declaration].declaration.as_ref().is_some_and(|it| it.qualifier == "std::");
            (is_standard && model[*declaration].name == name).then_some(&arguments[..])
        }
        _ => None,
    };
    matches!(standard(ty, "vector"), Some(&[element, allocator])
        if is_number(model, element) && model[element].kind != TypeKind::Bool && standard(allocator, "allocator").is_some())
}
