//! Loops, counted wherever their header allows it.

use hotloop_source::lex::code_tokens;
use hotloop_source::{NodeId, NodeKind};

use super::arithmetic::*;
use super::body::{Body, unknown};
use super::{Tree, sites};
use crate::*;

impl Body<'_, '_> {
    pub fn lower_loop(&mut self, id: NodeId) {
        let model = self.model;
        let site = self.lowering.sites.get(&id).copied();
        if let (Some(site), Some(function)) = (site, self.function) {
            let functions = &mut self.lowering.program.loops[site.0 as usize].functions;
            functions.extend(Some(function).filter(|function| !functions.contains(function)));
        }
        match (model[id].kind, &model[id].children[..]) {
            (NodeKind::For, &[init, test, step, body]) => self.for_loop(
                id,
                [init, test, step].map(|part| Some(part).filter(|&part| model[part].kind != NodeKind::Absent)),
                body,
            ),
            (NodeKind::While, &[test, body]) => self.for_loop(id, [None, Some(test), None], body),
            (NodeKind::RangeFor, &[variable, range, body]) => self.range_loop(id, variable, range, body),
            (NodeKind::Do, &[body, _]) if sites::runs_once(model, id) => {
                self.with_target(NodeKind::Break, id, |lowering| {
                    lowering.with_target(NodeKind::Continue, id, |lowering| lowering.statement(body));
                });
            }
            (NodeKind::Do, &[body, test]) => self.emit_loop(id, |lowering| {
                let (mut statements, _) = lowering.iteration(id, |lowering| lowering.statement(body));
                statements.extend(lowering.nested(|lowering| {
                    let test = lowering.in_header(|lowering| lowering.condition(test));
                    lowering.break_when(not(test));
                }));
                (Header::While(Expr::truth(true)), statements)
            }),
            _ => self.unknown_loop(id),
        }
    }

    fn site(&mut self, id: NodeId) -> Option<&mut LoopSite> {
        Some(&mut self.lowering.program.loops[self.lowering.sites.get(&id)?.0 as usize])
    }

    fn emit_loop(&mut self, id: NodeId, make: impl FnOnce(&mut Self) -> (Header, Vec<Stmt>)) {
        let mut before = Vec::new();
        let (repeated, _) = self.capture(|lowering| {
            lowering.with_target(NodeKind::Break, id, |lowering| {
                let (setup, (header, body)) = lowering.capture(make);
                before = setup;
                let site = lowering.lowering.sites.get(&id).copied();
                lowering.emit(StmtKind::Loop(Box::new(Loop { site, header, body })));
            })
        });
        self.out.extend(before.into_iter().chain(repeated));
    }

    /// A loop's body, with whether it has a `continue`.
    fn iteration(&mut self, id: NodeId, work: impl FnOnce(&mut Self)) -> (Vec<Stmt>, bool) {
        self.capture(|lowering| lowering.with_target(NodeKind::Continue, id, |lowering| lowering.scoped(work)))
    }

    fn in_header<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.inlines_accessors, true);
        let result = work(self);
        self.inlines_accessors = outer;
        result
    }

    /// A loop whose header the tree does not show, and which may use any variable in scope.
    fn unknown_loop(&mut self, id: NodeId) {
        let model = self.model;
        let root = model.ancestors(id).last().unwrap_or(id);
        let declared = model
            .descendants(root)
            .filter(|&node| matches!(model[node].kind, NodeKind::Variable | NodeKind::Parameter));
        let mut mentions: Vec<VarId> = declared.filter(|&node| node < id).map(|node| self.lowering.var(node)).collect();
        mentions.extend(self.variables_in(root));
        if let Some(span) = model[id].span {
            let words: Vec<_> = code_tokens(model.files().text(span), 0).map(|token| token.text).collect();
            for node in model.node_ids().filter(|&node| words.contains(&model[node].name.as_bytes())) {
                if let Some(function) = self.lowering.function(node) {
                    self.lowering.hide_callers(function);
                } else if model[node].kind == NodeKind::Variable
                    && model.declared(node).is_static
                    && !model.is_dependent(node)
                {
                    mentions.push(self.lowering.var(node));
                }
            }
        }
        self.site(id).into_iter().for_each(|site| not_canonical(site));
        self.opaque("an unusual loop header", mentions.clone());
        self.emit_loop(id, |lowering| {
            let (body, _) = lowering.iteration(id, |lowering| {
                lowering.opaque("an unusual loop header", mentions);
                model.body(id).into_iter().for_each(|body| lowering.statement(body));
            });
            (Header::While(unknown(Type::Bool)), body)
        });
    }

    fn for_loop(&mut self, id: NodeId, [init, test, step]: [Option<NodeId>; 3], body: NodeId) {
        let (mut setup, ()) = self
            .capture(|lowering| lowering.in_header(|lowering| init.into_iter().for_each(|init| lowering.clause(init))));
        self.emit_loop(id, |lowering| {
            let mut condition = Expr::truth(true);
            let mut statements = lowering.nested(|lowering| {
                let Some(test) = test else { return };
                let holds = lowering.at(test, |lowering| lowering.in_header(|lowering| lowering.condition(test)));
                if lowering.out.is_empty() { condition = holds } else { lowering.break_when(not(holds)) }
            });
            let (work, continues) = lowering.iteration(id, |lowering| lowering.statement(body));
            statements.extend(work);
            let mut steps = lowering.nested(|lowering| {
                step.into_iter().for_each(|step| {
                    lowering.at(step, |lowering| lowering.in_header(|lowering| lowering.effects(step)))
                });
            });
            // `while (i < n) { ...; i++; }` counts too.
            let movable = if step.is_none() && !continues { statements.len().min(1) } else { steps.len() };
            let is_single_step = steps.len() == 1;
            statements.append(&mut steps);
            let mut counter = take_counter(&condition, &mut statements, movable);
            counter.iter_mut().for_each(|counter| take_start(counter, &mut setup));
            let is_canonical = counter.as_ref().is_some_and(|counter| {
                setup.is_empty() && is_single_step && lowering.is_written_canonically(counter, id)
            });
            let init =
                init.and_then(|init| lowering.model[init].span.map(|span| (span, lowering.model[init].editable)));
            if let Some(site) = lowering.site(id) {
                if !is_canonical {
                    not_canonical(site);
                }
                match init.filter(|_| !setup.is_empty()) {
                    Some((span, true)) => site.setup = Some(span),
                    Some((_, false)) => site.frozen = Some("its header is written inside a macro".into()),
                    None => {}
                }
            }
            lowering.out.append(&mut setup);
            (counter.map_or(Header::While(condition), Header::Counted), statements)
        });
    }

    fn is_written_canonically(&self, counter: &Counter, id: NodeId) -> bool {
        let model = self.model;
        let [init, test, step, _] = model[id].children[..] else { return false };
        let through_implicit = |node: NodeId| {
            let inner = |&outer: &NodeId| {
                model[outer].children.first().copied().filter(|_| model[outer].kind == NodeKind::Implicit)
            };
            std::iter::successors(Some(node), inner).last().unwrap_or(node)
        };
        let is_counter = |&node: &NodeId| {
            let node = &model[through_implicit(node)];
            node.kind == NodeKind::Name
                && node
                    .referenced
                    .is_some_and(|target| self.lowering.vars.get(&self.lowering.linked(target)) == Some(&counter.var))
        };
        let operates = |node: NodeId| {
            let node = &model[through_implicit(node)];
            matches!(node.kind, NodeKind::Binary | NodeKind::Prefix | NodeKind::Postfix)
                && node.children.iter().any(is_counter)
        };
        let has_equals = model[init]
            .span
            .is_some_and(|span| code_tokens(model.files().text(span), 0).any(|token| token.text == b"="));
        let starts = match model[init].children[..] {
            [only] => has_equals && (model[only].kind == NodeKind::Variable || operates(only)),
            _ => false,
        };
        let bound_is_whole = model[through_implicit(test)].children.iter().all(|&side| {
            !matches!(self.model.type_kind(side), hotloop_source::TypeKind::Float | hotloop_source::TypeKind::Double)
        });
        !model[id].in_macro
            && starts
            && operates(test)
            && operates(step)
            && bound_is_whole
            && counter.test != BinaryOp::Ne
    }

    fn range_loop(&mut self, id: NodeId, variable: NodeId, range: NodeId, body: NodeId) {
        let mark = self.out.len();
        let elements = self.in_header(|lowering| lowering.range(range));
        let work = |lowering: &mut Self, element: Option<Expr>| {
            lowering
                .iteration(id, |lowering| {
                    lowering.element = element;
                    lowering.statement(variable);
                    lowering.statement(body);
                })
                .0
        };
        let Some((object, elements)) = elements.1.map(|found| (elements.0.clone(), found)) else {
            let address = elements.0.address();
            self.unknown_call("begin", vec![address.clone()], None);
            return self.emit_loop(id, |lowering| {
                let mut statements =
                    lowering.nested(|lowering| lowering.unknown_call("an iterator", vec![address], None));
                statements.extend(work(lowering, None));
                (Header::While(unknown(Type::Bool)), statements)
            });
        };
        let counter = self.lowering.add_var(Var::temporary("i", Type::LONG));
        let index = self.var_place(counter).load();
        let (mut first, mut count) = elements;
        if self.may_move(&object, range, body) {
            (first, count) = (self.keep("first", first), self.keep("count", count));
        }
        if let (true, Some(site)) = (self.out.len() > mark, self.site(id)) {
            site.frozen.get_or_insert_with(|| "its range is worked out in its header".into());
        }
        let element = if matches!(object.ty, Type::Array(_)) && first == decay(object.clone()) {
            object.index(index).address()
        } else {
            offset(first, index)
        };
        let header = Counter::upward(counter, Expr::int(0, Type::LONG), convert(count, &Type::LONG));
        self.emit_loop(id, |lowering| (Header::Counted(header), work(lowering, Some(element))));
    }

    /// Whether the body might make the expression `range` name another object, or other elements.
    fn may_move(&self, object: &Place, range: NodeId, body: NodeId) -> bool {
        let model = self.model;
        let is_owner = matches!(object.ty, Type::Array(_) | Type::Vector(_));
if !is_owner && self.lowering.library_class(&object.ty).is_none() {
    return true;
}
        let mut read = Vec::new();
        Node::Place(object).walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Load(place), .. }) = node {
                read.push(place.as_var().filter(|&var| {
                    matches!(
                        self.lowering.program[var].storage,
                        Storage::Local | Storage::Parameter | Storage::Temporary
                    )
                }));
            }
        });
        let is_written = |&name: &NodeId| {
            model[name].kind == NodeKind::Name
                && model[name].parent.is_none_or(|user| model[user].kind != NodeKind::Implicit)
        };
        let is_rebindable = |target: NodeId| !matches!(model.type_kind(target), hotloop_source::TypeKind::Reference(_));
        let used: Vec<NodeId> = model
            .descendants(range)
            .filter_map(|name| model[name].referenced)
            .filter(|&target| is_rebindable(target))
            .collect();
        let matters = |target: &NodeId| {
            used.contains(target) && (!is_owner || read.contains(&self.lowering.vars.get(target).copied()))
        };
        read.contains(&None)
            || used.iter().any(|target| is_owner && matters(target) && self.lowering.survey.shared.contains(target))
            || model
                .descendants(body)
                .filter(is_written)
                .any(|name| model[name].referenced.as_ref().is_some_and(matters))
    }

    pub fn assert_extents(&mut self, id: NodeId, operands: &[NodeId], subject: NodeId) {
        let model = self.model;
        let mut inner = std::iter::successors(Some(subject), |&outer| model[outer].children.last().copied());
        let Some(repeated) = inner.find(|&node| model[node].kind != NodeKind::Extent) else { return };
        let start = model[id].span.map(|span| span.before());
        let Some(pragma) = model.pragmas().iter().find(|pragma| Some(pragma.span.before()) == start) else { return };
        for &[pointer, start, count] in operands.as_chunks().0 {
            let (effects, [pointer, start, count]) = self.capture(|lowering| {
                [pointer, start, count].map(|node| lowering.in_header(|lowering| lowering.value(node)))
            });
            let is_sound = effects.is_empty() && pointer.ty.is_pointer() && start.ty.is_int() && count.ty.is_int();
            if let (true, Some(site)) = (is_sound, self.site(repeated)) {
                site.asserted_extents.push(AssertedExtent { pointer, start, count, span: pragma.span });
            }
        }
    }
}

fn not_canonical(site: &mut LoopSite) {
    if let LoopForm::For { is_canonical } = &mut site.form {
        *is_canonical = false;
    }
}

fn uncast(value: &Expr) -> &Expr {
    match &value.kind {
        ExprKind::Cast(inner) if !value.ty.is_pointer() => inner,
        _ => value,
    }
}

fn mentions(value: &Expr, var: VarId) -> bool {
    Node::Expr(value).mentions(&|used| used == var)
}

fn reads_memory(value: &Expr) -> bool {
    Node::Expr(value).any(
        &mut |node| matches!(node, Node::Expr(Expr { kind: ExprKind::Load(place), .. }) if place.as_var().is_none()),
    )
}

/// The step by which `stmt` advances `var`.
fn step_of(stmt: &Stmt, var: VarId) -> Option<Expr> {
    let StmtKind::Assign(place, value) = &stmt.kind else { return None };
    let sum = uncast(value);
    let ExprKind::Binary(op, left, right) = &sum.kind else { return None };
    let is_wide_enough = match (&place.ty, &sum.ty) {
        (Type::Int(own), Type::Int(wide)) => own.bits() <= wide.bits() && wide.bits() <= 64,
        (own, wide) => own.is_pointer() && own == wide,
    };
    let is_var = |value: &Expr| uncast(value).as_var() == Some(var);
    let signed = |step: &Expr| {
        let step = as_index(step.clone());
        match constant_of(&step).and_then(|number| i32::try_from(number).ok()) {
            Some(number) if step.origin.spelling.is_none() || step.ty != Type::INT => {
                Expr::int(number.into(), Type::INT)
            }
            _ if matches!(step.ty, Type::Int(int) if int.signed) => step,
            _ => convert(step, &Type::LONG),
        }
    };
    let step = match op {
        _ if place.as_var() != Some(var) || !is_wide_enough => return None,
        BinaryOp::Add | BinaryOp::Offset if is_var(left) => signed(right),
        BinaryOp::Add if is_var(right) => signed(left),
        BinaryOp::Sub if is_var(left) => backwards(signed(right)),
        _ => return None,
    };
    (!mentions(&step, var)).then_some(step)
}

/// The ways to read `condition` as `var test bound`.
fn comparisons(condition: &Expr) -> Vec<(VarId, BinaryOp, Expr)> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return Vec::new() };
    let mirrored = match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Gt => BinaryOp::Lt,
        BinaryOp::Ge => BinaryOp::Le,
        BinaryOp::Ne => BinaryOp::Ne,
        _ => return Vec::new(),
    };
    let read = |(side, test, bound): (&Expr, BinaryOp, &Expr)| {
        let (var, bound) = match uncast(side).as_var() {
            Some(var) if bound.ty.is_float() => (var, whole_bound(bound, &uncast(side).ty)?),
            Some(var) => (var, bound.clone()),
            None => without_margin(side, test, bound)?,
        };
        (!mentions(&bound, var)).then_some((var, test, bound))
    };
    [(&**left, *op, &**right), (right, mirrored, left)].into_iter().filter_map(read).collect()
}

/// The `1e6` of `i < 1e6`, as an integer.
fn whole_bound(bound: &Expr, counter: &Type) -> Option<Expr> {
    let ExprKind::Float(bits) = bound.kind else { return None };
    let number = f64::from_bits(bits);
    let is_exact = number.fract() == 0.0 && number >= 0.0 && number < if bound.ty == Type::FLOAT { 16e6 } else { 2e9 };
    (is_exact && counter.is_int()).then(|| Expr::int(number as i128, promoted(counter)))
}

/// `i + 1 < n` as a bound on `i` alone.
fn without_margin(side: &Expr, test: BinaryOp, bound: &Expr) -> Option<(VarId, Expr)> {
    let ExprKind::Binary(BinaryOp::Add, counter, margin) = &side.kind else { return None };
    let (var, margin) = (counter.as_var()?, constant_of(margin).filter(|margin| (0..1 << 20).contains(margin))?);
    let Type::Int(int) = side.ty else { return None };
    let less = |bound: Expr, margin| {
        let margin = Expr::int(margin, bound.ty.clone());
        Expr::binary(BinaryOp::Sub, bound, margin)
    };
    // An unsigned sum is taken not to pass 2^64: no loop counts that far.
    match (test, int.signed, int.bits()) {
        (BinaryOp::Lt | BinaryOp::Le, true, 32) => Some((var, less(convert(bound.clone(), &Type::LONG), margin))),
        (BinaryOp::Lt, _, 64) => {
            let is_large = Expr::binary(BinaryOp::Gt, bound.clone(), Expr::int(margin, bound.ty.clone()));
            (!int.signed).then(|| (var, Expr::select(is_large, less(bound.clone(), margin), zero(&bound.ty))))
        }
        _ => None,
    }
}

/// Takes the step of a counter out of the last `movable` statements.
fn take_counter(condition: &Expr, statements: &mut Vec<Stmt>, movable: usize) -> Option<Counter> {
    for (var, test, bound) in comparisons(condition) {
        let mut tail = statements.iter().enumerate().rev().take(movable);
        let Some((position, step)) = tail.find_map(|(position, stmt)| Some((position, step_of(stmt, var)?))) else {
            continue;
        };
        let commutes = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Assign(place, value) => {
                place.as_var().is_some_and(|other| other != var && !mentions(&step, other))
                    && !mentions(value, var)
                    && !reads_memory(value)
                    && !reads_memory(&step)
            }
            _ => false,
        };
        let is_local =
            statements.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(local) if mentions(&step, local)));
        if !is_local && statements[position + 1..].iter().all(commutes) {
            let StmtKind::Assign(place, _) = statements.remove(position).kind else { return None };
            return Some(Counter { var, declares: false, start: place.load(), test, bound, step });
        }
    }
    None
}

/// Moves the counter's start from `setup` into the header, or copies it if `setup` does more.
fn take_start(counter: &mut Counter, setup: &mut Vec<Stmt>) {
    let start_in = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign(place, value) if place.as_var() == Some(counter.var) => Some(value.clone()),
        _ => None,
    };
    let Some((position, start)) =
        setup.iter().enumerate().rev().find_map(|(position, stmt)| Some((position, start_in(stmt)?)))
    else {
        return;
    };
    let declares = position == 1 && setup[0].kind == StmtKind::Declare(counter.var);
    let leaves_start = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Declare(_) => true,
        StmtKind::Assign(place, _) => place.as_var().is_some_and(|other| !mentions(&start, other)),
        _ => false,
    };
    if setup.len() == 1 || (declares && setup.len() == 2) {
        (counter.start, counter.declares) = (start, declares);
        setup.clear();
    } else if !mentions(&start, counter.var) && !reads_memory(&start) && setup[position + 1..].iter().all(leaves_start)
    {
        counter.start = start;
    }
}
