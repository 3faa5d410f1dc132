//! Probes functions, statements and declarations.

use hotloop_source::lex::code_tokens;
use hotloop_source::{NodeId, NodeKind, Role, Span, TypeKind};

use super::Subject;
use super::expressions::Use;
use super::origins::returns_reference;
use super::prober::{Prober, READ, WRITE, has_ellipsis};
use super::shapes::{Shape, Shapes};
use super::slots::is_lambda;
use super::tables::{PathId, Step};
use crate::guard::{begin_function, begin_statement, drop_constexpr, find_keyword, guard};
use crate::target::function_of;

impl Prober<'_> {
    pub fn function(&mut self, function: NodeId) -> crate::Result<()> {
        let model = self.model;
        let Some((body, span)) = model.body(function).and_then(|body| Some((body, model[body].span?))) else {
            return Ok(());
        };
        let is_target = model[self.target.body].span == Some(span);
        let is_constexpr = find_keyword(model, function, "constexpr").is_some();
        self.has_met_constexpr |= is_constexpr;
        if find_keyword(model, function, "consteval").is_some() {
            return Ok(());
        } else if is_constexpr && self.spares_constexpr && !is_target {
            self.note_unseen(function, format!("the constexpr function {}", model[function].name));
            return Ok(());
        } else if !model[body].editable || model[body].in_macro {
            self.hidden.push(body);
            return Ok(());
        }
        drop_constexpr(model, function, &mut self.wraps);

        let parts = &model[function].children;
        let parameters = parts.iter().copied().filter(|&part| model[part].kind == NodeKind::Parameter);
        let is_method = model.facts(function).is_some_and(|facts| facts.role != Role::Free && !facts.is_static);
        let mut needs_frame = is_method && !is_lambda(model, function);
        if needs_frame {
            self.this_slot(function);
        }
        for parameter in parameters.clone() {
            self.variable_slot(parameter);
        }
        needs_frame |= model.descendants(function).any(|it| model[it].kind.is_declaration() && self.is_carrier(it));
        if needs_frame {
            begin_function(model, function, &format!("HOTLOOP_FRAME({})", self.tables.frame(span)), &mut self.wraps);
        }
        if is_target {
            guard(&self.target, "HOTLOOP_ENTRY", &mut self.wraps)?;
        }
        for parameter in parameters {
            if let Some(probe) = self.value_probe(parameter, READ) {
                begin_function(model, function, &probe, &mut self.wraps);
            }
        }
        for &initializer in parts.iter().filter(|&&part| model[part].kind == NodeKind::MemberInitializer) {
            let binds = model[initializer].referenced.is_some_and(|field| model.is_reference(field));
            model[initializer].children.iter().for_each(|&value| self.expression(value, Use::binding(binds)));
        }
        self.statement(body);
        Ok(())
    }

    pub fn statement(&mut self, node: NodeId) {
        let model = self.model;
        match (model[node].kind, &model[node].children[..]) {
            (NodeKind::Variable | NodeKind::Decomposition, _) => self.declaration(node),
            (NodeKind::ExpressionStatement, &[value]) => self.expression(value, Use::Place),
            (NodeKind::Return, &[value]) => {
                let binds = function_of(model, node).is_some_and(|function| returns_reference(model, function));
                self.expression(value, Use::binding(binds));
            }
            (NodeKind::For, &[init, test, step, body]) => {
                [init, test].into_iter().for_each(|part| self.statement(part));
                self.expression(step, Use::Place);
                self.statement(body);
            }
            (NodeKind::RangeFor, &[variable, range, body]) => self.range_loop(node, variable, range, body),
            (NodeKind::RangeFor | NodeKind::For | NodeKind::While, &[body]) => {
                self.note_unseen(node, "an unusual loop header");
                self.statement(body);
            }
            (NodeKind::Case | NodeKind::Extent, &[.., last]) => self.statement(last),
            (NodeKind::Asm, _) => self.note_unseen(node, "inline assembly"),
            (kind, _) if kind.is_expression() => self.expression(node, Use::Value),
            (kind, parts) if kind.is_statement() => parts.iter().for_each(|&part| self.statement(part)),
            _ => {}
        }
    }

    fn declaration(&mut self, variable: NodeId) {
        let model = self.model;
        let Some(facts) = model.facts(variable).filter(|facts| !facts.is_static) else { return };
        let Some(value) = facts.initializer else { return };
        let statement = model[variable].parent.filter(|&statement| {
            let is_in_block = model[statement].parent.is_some_and(|outer| model[outer].kind == NodeKind::Compound);
            model[statement].kind == NodeKind::Declarations && is_in_block
        });
        if let Some((statement, probe)) = statement.zip(self.value_probe(variable, WRITE)) {
            self.wrap(statement, &probe, "", probe.clone());
        }
        if model[variable].value.is_some() || find_keyword(model, variable, "constexpr").is_some() {
            return;
        }
        if self.is_carrier(variable) {
            let (slot, path) = (self.variable_slot(variable), self.carried(variable, value));
            let is_chosen = self.tables.root(path).is_some_and(|root| self.choices.contains_key(&root));
            let mut operand = model.peel(value);
            while let (NodeKind::Construct | NodeKind::InitList, &[first, ..]) =
                (model[operand].kind, &model[operand].children[..])
            {
                operand = model.peel(first);
            }
            match statement.filter(|_| !is_chosen) {
                Some(statement) => {
                    self.wrap(statement, &format!("bind {slot}"), format!("hotloop_bind({slot}, {path});"), "")
                }
                None if self.tables.root(path).is_some() => self.announce(operand, "bind", slot, path),
                None => {}
            }
        }
        self.expression(value, Use::binding(model.is_reference(variable)));
    }

    /// A statement that records the value that a number has just been given.
    fn value_probe(&mut self, variable: NodeId, how: usize) -> Option<String> {
        let model = self.model;
        let name = &model[variable].name;
        let is_number = model.shape(variable) == Shape::Number && !model.is_reference(variable);
        // The parameters of a pack share a name.
        let is_pack = model[variable].span.is_some_and(|span| has_ellipsis(model.files().text(span)));
        (self.subject == Subject::Values && is_number && !name.is_empty() && !is_pack).then_some(())?;
        let slot = self.variable_slot(variable);
        let path = self.slot_path(slot, variable);
        Some(format!("HOTLOOP_SEE({name}, {how}, {path})"))
    }

    fn range_loop(&mut self, repeated: NodeId, variable: NodeId, range: NodeId, body: NodeId) {
        let model = self.model;
        let elements = if model.shape(range) == Shape::Record { self.referent(range) } else { self.pointee(range) };
        let slot = self.variable_slot(variable);
        let has_name = self.tables.root(elements).is_some();
        if model.is_reference(variable) {
            let path = if has_name { elements } else { self.referent(range) };
            if self.text_of(body).is_some() {
                begin_statement(model, body, &format!("hotloop_bind({slot}, {path});"), &mut self.wraps);
            }
        } else if has_name {
            self.copy_of_element(repeated, variable, range, elements);
        }
        self.expression(range, Use::Place);
        self.statement(body);
    }

    /// `for (T x : range)` reads each element where no source shows it. This names the element, and declares `x` in
    /// the body.
    fn copy_of_element(&mut self, repeated: NodeId, variable: NodeId, range: NodeId, elements: PathId) -> Option<()> {
        let model = self.model;
        let mut element = model.peel(model.facts(variable)?.initializer?);
        while let (NodeKind::Construct, &[source, ..]) = (model[element].kind, &model[element].children[..]) {
            element = model.peel(source);
        }
        let is_plain = model.value_type(element).is_some_and(|ty| model.is_plain(ty));
        if !is_plain || (model[element].kind == NodeKind::Call && !self.call_parts(element).returns_lvalue(model)) {
            self.note_unseen(variable, format!("the copy of each element to {}", model[variable].name));
            return None;
        }
        let body = model.body(repeated)?;
        let (whole, end) = (self.text_of(repeated)?, self.text_of(range)?.start as usize);
        self.text_of(body)?;
        if model[repeated].in_macro {
            self.hidden.push(variable);
            return None;
        }
        let header = code_tokens(model.files()[whole.file].bytes(), whole.start as usize);
        let header: Vec<_> = header.take_while(|token| token.range.start < end).collect();
        let [_, open, .., colon] = &header[..] else { return None };
        let span = Span { start: open.range.end as u32, end: colon.range.start as u32, ..whole };

        let mut text = String::new();
        if let Some(arguments) = self.probe_arguments(element, READ, elements) {
            text += &format!("hotloop_probe(__builtin_addressof(hotloop_element), {arguments});");
        }
        if self.is_carrier(variable) {
            let is_pointer = model[variable].ty.is_some_and(|ty| matches!(model[ty].kind, TypeKind::Pointer(_)));
            let path = if is_pointer { self.tables.path(Step::Loaded(elements)) } else { elements };
            text += &format!("hotloop_bind({}, {path});", self.variable_slot(variable));
        }
        self.wraps.replace(span, "auto &&hotloop_element ");
        let declaration = format!("{} = hotloop_element;", model.files().text(span));
        begin_statement(model, body, &declaration, &mut self.wraps);
        begin_statement(model, body, &text, &mut self.wraps);
        Some(())
    }
}
