//! Variables and functions, linked across units.

use std::collections::{HashMap, HashSet};

use hotloop_source::{Constant, Model, NodeId, NodeKind, Role, Span, TypeKind};

use super::body::Body;
use super::sites::PragmaIndex;
use super::{Lowering, Tree, is_concrete_definition};
use crate::{Expr, Function, FunctionId, FunctionKind, Storage, Type, UnitId, Var, VarId};

/// What one pass over the whole tree finds.
#[derive(Default)]
pub(super) struct Survey<'m> {
    /// The best declaration of each name with linkage.
    linked: HashMap<&'m str, NodeId>,
    /// Variables that are used other than by reading them, each with its last such use.
    pub changed: HashMap<NodeId, NodeId>,
    /// Those of them that can be changed other than by an assignment in their own function.
    pub shared: HashSet<NodeId>,
    /// For each class, its methods that have a body.
    pub methods: HashMap<NodeId, Vec<NodeId>>,
    /// For each closure's class, its lambda expression.
    pub lambdas: HashMap<NodeId, NodeId>,
    /// For each class, those that it is seen to convert to.
    pub ancestors: HashMap<NodeId, Vec<NodeId>>,
    /// The user has made a class that structured bindings take apart with its `get`.
    pub has_own_tuples: bool,
    pub has_handlers: bool,
    /// By signature.
    asserted_pure: HashMap<String, Span>,
    /// The classes that have a size, by name.
    pub complete: HashMap<&'m str, Vec<NodeId>>,
    pub pragmas: PragmaIndex<'m>,
    /// For each unit, the spans of its declarations, in order and without those that an earlier one covers.
    top_levels: Vec<Vec<Span>>,
}

impl<'m> Survey<'m> {
    pub fn of(model: &'m Model) -> Survey<'m> {
        let mut survey = Survey { pragmas: PragmaIndex::of(model.pragmas()), ..Survey::default() };
        for unit in model.units() {
            let mut spans = Vec::from_iter(model[unit.root].children.iter().filter_map(|&child| model[child].span));
            spans.sort();
            spans.dedup_by(|later, earlier| earlier.contains(*later));
            survey.top_levels.push(spans);
        }
        for id in model.node_ids() {
            let (node, declared) = (&model[id], model.declared(id));
            if let Some(name) = &declared.link_name {
                let best = survey.linked.entry(name).or_insert(id);
                *best = if strength(model, id) > strength(model, *best) { id } else { *best };
            }
            match node.kind {
                NodeKind::Name => {
                    let user = model.ancestors(id).find(|&outer| model[outer].kind != NodeKind::Paren);
                    let is_size = |user: NodeId| model[user].kind.is_declaration() && !is_initializer(model, user, id);
                    let is_read = user.is_some_and(|user| {
                        matches!(model[user].kind, NodeKind::Implicit | NodeKind::SizeOf | NodeKind::RangeFor)
                            || is_size(user)
                    });
                    let Some(target) = node.referenced.filter(|_| !is_read) else { continue };
                    survey.changed.insert(target, id);
                    survey.shared.extend(Some(target).filter(|_| !is_assigned_in_place(model, id, target)));
                }
                NodeKind::Function => {
                    if let Some(owner) = declared.owner.filter(|_| model.body(id).is_some()) {
                        survey.methods.entry(owner).or_default().push(id);
                    }
                    let pragma = node
                        .span
                        .and_then(|span| survey.pragmas.before(span).find(|it| it.assertion() == Some("pure")));
                    survey.asserted_pure.extend(pragma.map(|pragma| (signature(model, id), pragma.span)));
                }
                NodeKind::Lambda => survey.lambdas.extend(model.class_of(id).map(|class| (class, id))),
                NodeKind::Implicit => survey.note_conversion(model, id),
                NodeKind::Record => {
                    survey.has_own_tuples |= node.name == "tuple_size" && !declared.is_system;
                    if node.ty.is_some_and(|ty| model[ty].size.is_some()) {
                        survey.complete.entry(&node.name).or_default().push(id);
                    }
                }
                NodeKind::Try => survey.has_handlers = true,
                NodeKind::MemberInitializer if node.referenced.is_none() => {
                    let class = node.parent.and_then(|constructor| model.declared(constructor).owner);
                    if let (Some(class), Some(base)) = (class, model.class_of(id)) {
                        survey.ancestors.entry(class).or_default().push(base);
                    }
                }
                _ => {}
            }
        }
        survey
    }

    fn note_conversion(&mut self, model: &Model, node: NodeId) {
        let class = |node: NodeId| match model.type_kind(node) {
            TypeKind::Pointer(target) => match model[*target].kind {
                TypeKind::Record { declaration, .. } => Some(declaration),
                _ => None,
            },
            _ => model.class_of(node),
        };
        if let (Some(from), Some(to)) = (model[node].children.first().and_then(|&inner| class(inner)), class(node))
            && from != to
        {
            self.ancestors.entry(from).or_default().push(to);
        }
    }
}

fn is_assigned_in_place(model: &Model, name: NodeId, variable: NodeId) -> bool {
    let function = |node: NodeId| model.ancestors(node).find(|&outer| model[outer].kind == NodeKind::Function);
    let assigns = model[name].parent.is_some_and(|user| {
        let symbol = model[user].name.as_str();
        matches!(symbol, "++" | "--")
            || (model[user].kind == NodeKind::Binary && symbol.ends_with('=') && model[user].children[0] == name)
    });
    assigns && function(name) == function(variable)
}

fn is_initializer(model: &Model, declaration: NodeId, value: NodeId) -> bool {
    let initializer = model.declared(declaration).initializer;
    model[declaration].kind == NodeKind::MemberInitializer
        || initializer.is_some_and(|whole| model.peel(whole) == value)
}

/// Which of several declarations of one name says the most.
fn strength(model: &Model, node: NodeId) -> (bool, bool, bool, bool) {
    let declared = model.declared(node);
    let is_defined = model.body(node).is_some() || declared.initializer.is_some() || model[node].value.is_some();
    let is_complete = model[node].ty.is_some_and(|ty| model[ty].size.is_some());
    let is_extern = model[node].kind == NodeKind::Variable
        && model[node].span.is_some_and(|span| model.files().text(span).starts_with(b"extern"));
    (is_defined, !declared.has_hidden_behaviour, is_complete, !is_extern)
}

fn signature(model: &Model, function: NodeId) -> String {
    let (node, declared) = (&model[function], model.declared(function));
    let ty = node.ty.map_or("", |ty| &model[ty].spelling);
    declared.link_name.clone().unwrap_or_else(|| format!("{} {}{} {ty}", node.unit, declared.qualifier, node.name))
}

pub(super) fn constant_expr(value: Constant, ty: Type) -> Option<Expr> {
    match value {
        Constant::Int(value) if ty.is_int() || ty == Type::Bool => Some(Expr::int(value, ty)),
        Constant::Float(value) if ty.is_float() => Some(Expr::float(value, ty)),
        _ => None,
    }
}

impl Lowering<'_> {
    /// The one declaration that stands for all those of the same function or variable.
    pub fn linked(&self, node: NodeId) -> NodeId {
        let model = self.model;
        let Some(&best) = model.declared(node).link_name.as_deref().and_then(|name| self.survey.linked.get(name))
        else {
            return node;
        };
        let is_other_definition = model.body(node).is_some()
            && strength(model, node) == strength(model, best)
            && (model[node].unit == model[best].unit || model[node].span != model[best].span);
        if is_other_definition { node } else { best }
    }

    pub fn add_var(&mut self, var: Var) -> VarId {
        self.program.vars.push(var);
        VarId(self.program.vars.len() as u32 - 1)
    }

    pub fn var(&mut self, node: NodeId) -> VarId {
        let node = self.linked(node);
        if let Some(&var) = self.vars.get(&node) {
            return var;
        }
        let var = self.describe_var(node);
        let var = self.add_var(var);
        self.vars.insert(node, var);
        self.shared_vars.extend(self.survey.shared.contains(&node).then_some(var));
        if self.model[node].kind == NodeKind::Parameter && matches!(self.model.type_kind(node), TypeKind::Array(..)) {
            let bytes = self.model[node].ty.and_then(|ty| self.model[ty].size);
            self.program.declared_bytes.extend(bytes.map(|bytes| (var, bytes)));
        }
        var
    }

    pub fn describe_var(&mut self, id: NodeId) -> Var {
        let model = self.model;
        let (node, declared) = (&model[id], model.declared(id));
        let source = node.ty.map(|ty| &model[ty]);
        let decays = self.is_decayed(id);
        let ty = if decays { self.value_type(id) } else { self.type_of(id) };
        let is_thread_private = || {
            let mut lists =
                self.program.pragmas.iter().filter_map(|pragma| pragma.text.strip_prefix("omp threadprivate"));
            lists.any(|list| list.split(['(', ')', ',', ' ']).any(|name| name == node.name))
        };
        let storage = match node.kind {
            NodeKind::Parameter => Storage::Parameter,
            _ if declared.is_thread_local || (declared.is_static && is_thread_private()) => Storage::ThreadLocal,
            _ if declared.is_static => Storage::Static { is_external: declared.link_name.is_some() },

            _ => Storage::Local,
        };
        let holder = model.ancestors(id).find(|&outer| model[outer].kind != NodeKind::Declarations);
        let holder = holder.filter(|&holder| model[holder].kind.is_statement() || node.kind == NodeKind::Parameter);
        let outer = holder.and_then(|holder| model[holder].span);
        // The object behind structured bindings has no name, so it is in scope nowhere.
        let scope =
            if node.kind == NodeKind::Decomposition { node.span.map(Span::before) } else { outer }.zip(node.span);
        let is_named_restrict =
            || source.and_then(|ty| ty.spelling.split_once('[')).is_some_and(|(_, sizes)| sizes.contains("restrict"));
        Var {
            name: if node.kind == NodeKind::Decomposition || node.name.is_empty() {
                "unnamed".into()
            } else {
                node.name.clone()
            },
            qualifier: if declared.is_static && holder.is_none() { declared.qualifier.clone() } else { String::new() },
            storage,
            span: node.span,
            scope: scope
                .map(|(outer, own)| if outer.contains(own) { Span { start: own.start, ..outer } } else { outer }),
            is_reference: matches!(model.type_kind(id), TypeKind::Reference(_)),
            is_const: !decays && source.is_some_and(|ty| ty.is_const),
            is_restrict: source.is_some_and(|ty| ty.is_restrict) || (decays && is_named_restrict()),
            disguise: node.ty.and_then(|ty| self.disguise(ty)),
            constant: node.value.and_then(|value| constant_expr(value, ty.clone())),
            ty,
        }
    }

    /// Whether a variable is a pointer, though Clang shows it as the array or function that a parameter was.
    fn is_decayed(&self, variable: NodeId) -> bool {
        let model = self.model;
        let is_pointer = |&value: &NodeId| {
            let value = model.peel(value);
            let is_parameter = |target: NodeId| target != variable && self.is_decayed(target);
            match model[value].kind {
                NodeKind::Name => model[value].referenced.is_some_and(is_parameter),
                NodeKind::InitList | NodeKind::String | NodeKind::Construct | NodeKind::CompoundLiteral => false,
                _ => model.declared(variable).initializer.is_some_and(|initializer| model.peel(initializer) == value),
            }
        };
        let has_its_type = |&child: &NodeId| !matches!(model.type_kind(child), TypeKind::Int { .. });
        matches!(model.type_kind(variable), TypeKind::Array(..) | TypeKind::Function { .. })
            && (model[variable].kind == NodeKind::Parameter
                || model[variable].kind == NodeKind::Variable
                    && model[variable].children.iter().filter(|child| has_its_type(child)).any(is_pointer))
    }

    pub fn asserted_pure(&self, function: NodeId) -> Option<Span> {
        let mut patterns = std::iter::successors(Some(function), |&made| self.model.declared(made).pattern);
        patterns.find_map(|node| self.survey.asserted_pure.get(&signature(self.model, node)).copied())
    }

    /// `None` unless one of the sources defines it.
    pub fn function(&mut self, node: NodeId) -> Option<FunctionId> {
        let node = self.linked(node);
        if let Some(&function) = self.functions.get(&node) {
            return Some(function);
        }
        let model = self.model;
        let span = model[node].span.filter(|_| is_concrete_definition(model, node))?;
        let declared = model.declared(node);
        let lambda = self.lambda_of(node);
        let kind = match (lambda, declared.owner.map(|owner| self.type_of(owner))) {
            (Some(_), _) => self.around_lambda(node).map_or(FunctionKind::Free, FunctionKind::Lambda),
            (None, Some(Type::Record(record))) => FunctionKind::Method(record),
            _ => FunctionKind::Free,
        };
        let id = FunctionId(self.program.functions.len() as u32);
        let result = match model.type_kind(node) {
            TypeKind::Function { result, .. } => self.ty(*result),
            _ => Type::Void,
        };
        let is_kernel = hotloop_source::is_opencl(model.files().path(span));
        self.program.functions.push(Function {
            name: model[node].name.clone(),
            qualifier: if lambda.is_some() { String::new() } else { declared.qualifier.clone() },
            kind,
            params: Vec::new(),
            result,
            body: Vec::new(),
            span,
            top_level: self.top_level(node, span),
            unit: UnitId(model[node].unit),
            is_external: declared.link_name.is_some() && lambda.is_none(),
            has_hidden_callers: declared.is_virtual || declared.has_hidden_behaviour || is_kernel,
            asserted_pure: self.asserted_pure(node),
        });
        self.functions.insert(node, id);
        self.function_nodes.push(node);
        if let FunctionKind::Method(record) = kind
            && !declared.is_static
        {
            let this = Var::temporary("this", Type::Record(record).pointer_to());
            let this = self.add_var(Var { storage: Storage::Parameter, span: Some(span), scope: Some(span), ..this });
            self.program.functions[id.0 as usize].params.push(this);
        }
        Some(id)
    }

    fn top_level(&self, node: NodeId, span: Span) -> Span {
        let spans = &self.survey.top_levels[self.model[node].unit as usize];
        let first = spans.get(spans.partition_point(|outer| outer.after() < span.after()));
        let outer = first.copied().filter(|outer| outer.contains(span.after())).unwrap_or(span);
        let leading = self.survey.pragmas.before(outer).find(|pragma| pragma.text != "once");
        leading.map_or(outer, |pragma| pragma.span).before()
    }

    /// The `this` that the body of `function` names.
    pub fn this_of(&self, function: FunctionId) -> Option<VarId> {
        match self.program[function].kind {
            FunctionKind::Lambda(outer) => self.this_of(outer),
            _ => self.program[function].params.first().copied().filter(|&first| {
                self.program[first].name == "this" && self.program[function].kind != FunctionKind::Free
            }),
        }
    }

    pub fn lower_body(&mut self, function: FunctionId) {
        if !self.started.insert(function) {
            return;
        }
        // A lambda may use the lengths of arrays and the bindings of the function around it.
        if let FunctionKind::Lambda(outer) = self.program[function].kind {
            self.lower_body(outer);
        }
        let node = self.function_nodes[function.0 as usize];
        let body = Body::new(self, Some(function)).nested(|body| body.function_body(function, node));
        self.program.functions[function.0 as usize].body = body;
    }

    pub fn lower_globals(&mut self) {
        let model = self.model;
        let is_global = |&node: &NodeId| {
            let declared = model.declared(node);
            let is_local = model[node].parent.is_some_and(|parent| model[parent].kind == NodeKind::Declarations);
            let is_variable = matches!(model[node].kind, NodeKind::Variable | NodeKind::Decomposition);
            is_variable && declared.is_static && !is_local && self.linked(node) == node && !model.is_dependent(node)
        };
        let globals: Vec<NodeId> = model.node_ids().filter(is_global).collect();
        let startup =
            Body::new(self, None).nested(|body| globals.into_iter().for_each(|node| body.static_initializer(node)));
        self.program.startup.extend(startup);
    }

    pub fn role(&self, function: FunctionId) -> Role {
        self.model.declared(self.function_nodes[function.0 as usize]).role
    }
}
