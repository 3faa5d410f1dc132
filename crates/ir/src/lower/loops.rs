//! Loops, counted wherever their header allows it.

use hotloop_source::lex::code_tokens;
use hotloop_source::{NodeId, NodeKind};

use super::arithmetic::*;
use super::body::{Body, unknown};
use super::counters::{take_counter, take_start};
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
        let root = model.outermost_function(id);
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
        self.site(id).into_iter().for_each(not_canonical);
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
        // GCC takes no `int i = {0}` under a directive.
        let has_braces =
            |node: NodeId| model[node].children.iter().any(|&value| model[value].kind == NodeKind::InitList);
        let starts = match model[init].children[..] {
            [only] => has_equals && !has_braces(only) && (model[only].kind == NodeKind::Variable || operates(only)),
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
        if self.may_change(&first, body) || self.may_change(&count, body) {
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

    /// Whether the statement `body` might change a value that a range's start or length is made of.
    fn may_change(&self, value: &Expr, body: NodeId) -> bool {
        let (model, lowering) = (self.model, &*self.lowering);
        let is_written = |&name: &NodeId| {
            model[name].kind == NodeKind::Name
                && model[name].parent.is_none_or(|user| model[user].kind != NodeKind::Implicit)
        };
        let written = model.descendants(body).filter(is_written).filter_map(|name| model[name].referenced);
        let changing: Vec<VarId> = written.filter_map(|node| lowering.vars.get(&node)).copied().collect();
        let is_steady = |id: VarId| {
            let var = &lowering.program[id];
            let is_local = matches!(var.storage, Storage::Local | Storage::Parameter | Storage::Temporary);
            var.is_reference
                || var.is_const
                || (is_local && !changing.contains(&id) && !lowering.shared_vars.contains(&id))
        };
        Node::Expr(value).any(&mut |node| node_load(node).is_some_and(|place| !place.root_var().is_some_and(is_steady)))
    }

    pub fn assert_extents(&mut self, id: NodeId, operands: &[NodeId], subject: NodeId) {
        let model = self.model;
        let mut inner = std::iter::successors(Some(subject), |&outer| model[outer].children.last().copied());
        let Some(repeated) = inner.find(|&node| model[node].kind != NodeKind::Extent) else { return };
        let Some(pragma) = model[id].span.and_then(|span| self.lowering.survey.pragmas.within(span).next()) else {
            return;
        };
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
