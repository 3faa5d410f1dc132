//! Lambdas, whose bodies name the variables around them directly. A closure itself holds nothing.

use std::rc::Rc;

use bstr::ByteSlice;
use hotloop_source::{NodeId, NodeKind, TypeKind};

use super::body::Body;
use super::objects::Copying;
use super::{Lowering, Tree};
use crate::*;

#[derive(Default)]
pub(super) struct Closure {
    /// The variables from outside that it names, and those that its captures declare.
    variables: Vec<NodeId>,
    /// For those that it captures by value and that may change, the copy.
    copies: Vec<(NodeId, VarId)>,
    uses_this: bool,
    /// A call may run its body on the variables as they are now: it can't outlive them, and has no state to copy.
    pub is_direct: bool,
}

impl Lowering<'_> {
    /// The lambda expression that `function` is the body of.
    pub fn lambda_of(&self, function: NodeId) -> Option<NodeId> {
        self.survey.lambdas.get(&self.model.declared(function).owner?).copied()
    }

    pub fn around_lambda(&mut self, function: NodeId) -> Option<FunctionId> {
        let outer = self
            .model
            .ancestors(self.lambda_of(function)?)
            .find(|&outer| self.model[outer].kind == NodeKind::Function)?;
        self.function(outer)
    }

    pub fn closure_class(&self, ty: &Type) -> Option<NodeId> {
        Some(self.opaque_class(ty)?.0).filter(|class| self.survey.lambdas.contains_key(class))
    }

    pub fn closure(&mut self, lambda: NodeId) -> Rc<Closure> {
        if !self.closures.contains_key(&lambda) {
            let closure = self.describe_closure(lambda).unwrap_or_default();
            self.closures.insert(lambda, Rc::new(closure));
        }
        self.closures[&lambda].clone()
    }

    fn describe_closure(&mut self, lambda: NodeId) -> Option<Closure> {
        let model = self.model;
        let (class, span) = (model.class_of(lambda)?, model[lambda].span?);
        let fields = &model.declared(class).fields;
        let by_value = |field: &&NodeId| !matches!(model.type_kind(**field), TypeKind::Reference(_));
        let is_outer = |&target: &NodeId| {
            matches!(model[target].kind, NodeKind::Variable | NodeKind::Parameter | NodeKind::Binding)
                && !model.declared(target).is_static
                && !model[target].name.starts_with("__begin")
                && !model.ancestors(target).any(|outer| outer == lambda)
        };
        let mut closure = Closure { is_direct: true, ..Closure::default() };
        for used in model.descendants(lambda) {
            closure.uses_this |= model[used].kind == NodeKind::This
                || (model[used].kind == NodeKind::Member && model[used].children.is_empty());
            let Some(variable) = model[used].referenced.filter(is_outer) else { continue };
            if !closure.variables.contains(&variable) {
                closure.variables.push(variable);
            }
            // A capture's field stands where it is written, or where the variable is first used.
            let is_here = |field: &&NodeId| {
                model[**field].span.map(|span| span.before()) == model[used].span.map(|span| span.before())
            };
            let is_copied = fields.iter().filter(is_here).any(|field| by_value(&field));
            closure.is_direct &= !is_copied || fields.iter().filter(is_here).all(|field| by_value(&field));
            if is_copied
                && !self.is_own_capture(variable)
                && !self.is_settled(variable, lambda)
                && closure.copies.iter().all(|&(known, _)| known != variable)
            {
                let original = self.describe_var(variable);
                let ty = if original.is_reference { original.ty.element()?.clone() } else { original.ty.clone() };
                let copy = Var {
                    ty,
                    storage: Storage::Local,
                    scope: Some(span),
                    is_reference: false,
                    is_restrict: false,
                    ..original
                };
                closure.copies.push((variable, self.add_var(copy)));
            }
        }
        let is_mutable = model
            .children_of_kind(lambda, NodeKind::Function)
            .any(|operator| !model.declared(operator).is_const_method);
        let introducer = model.files().text(span).split(|&byte| byte == b']').next()?.replace(" ", "");
        let has_state = (is_mutable && fields.iter().any(|field| by_value(&field))) || introducer.contains_str("*this");
        let ty = self.type_of(lambda);
        let results: Vec<Type> = self.program.functions.iter().map(|function| function.result.clone()).collect();
        let is_returned = results.iter().any(|result| self.reachable_types(result).contains(&ty));
        closure.is_direct &= fields.is_empty() || !(has_state || is_returned);
        Some(closure)
    }

    /// Whether a capture such as `[x = 1]` declares it.
    fn is_own_capture(&self, variable: NodeId) -> bool {
        self.model[variable].kind == NodeKind::Variable && self.model[variable].parent.is_none()
    }

    /// Whether a variable keeps its value for as long as the closure of `lambda` lives.
    fn is_settled(&mut self, variable: NodeId, lambda: NodeId) -> bool {
        let var = self.describe_var(variable);
        let changes_later = self.survey.shared.contains(&variable)
            || self.survey.changed.get(&variable).is_some_and(|&last| last > lambda);
        let is_only_read = var.ty.is_scalar() && self.model.class_of(variable).is_none() && !changes_later;
        self.model[variable].kind != NodeKind::Binding && !var.is_reference && (var.is_const || is_only_read)
    }
}

impl Body<'_, '_> {
    /// The copy of a variable that the lambda being lowered, or one around it, holds.
    pub fn captured_copy(&mut self, variable: NodeId) -> Option<VarId> {
        let mut function = self.function?;
        while let FunctionKind::Lambda(outer) = self.lowering.program[function].kind {
            let lambda = self.lowering.lambda_of(self.lowering.function_nodes[function.0 as usize])?;
            if let Some(&(_, copy)) =
                self.lowering.closure(lambda).copies.iter().find(|&&(original, _)| original == variable)
            {
                return Some(copy);
            }
            function = outer;
        }
        None
    }

    pub fn make_closure(&mut self, lambda: NodeId) {
        let model = self.model;
        let closure = self.lowering.closure(lambda);
        for variable in
            model.children_of_kind(lambda, NodeKind::Capture).filter_map(|capture| model[capture].referenced)
        {
            let is_here = model[lambda].span.zip(model[variable].span).is_some_and(|(whole, own)| whole.contains(own));
            if is_here && self.lowering.is_own_capture(variable) {
                self.statement(variable);
                let var = self.lowering.var(variable);
                self.lowering.program.vars[var.0 as usize].scope = model[lambda].span;
            }
        }
        for &(variable, copy) in &closure.copies {
            self.emit(StmtKind::Declare(copy));
            if let Some(original) = self.variable(variable) {
                self.copy(&self.var_place(copy), &original, Copying { is_new: true, moves: false });
            }
        }
        if !closure.is_direct {
            let mentions = self.mentions(lambda);
            self.opaque("a lambda that keeps its own state", mentions);
        }
    }

    /// The addresses of the variables that unknown code could reach through the closures in a `ty`.
    pub fn captured_by(&mut self, ty: &Type) -> Vec<Expr> {
        let (mut addresses, mut pending, mut seen) = (Vec::new(), vec![ty.clone()], Vec::new());
        while let Some(ty) = pending.pop().filter(|_| !self.lowering.survey.lambdas.is_empty()) {
            for part in self.lowering.reachable_types(&ty) {
                let Some(class) = self.lowering.closure_class(&part).filter(|class| !seen.contains(class)) else {
                    continue;
                };
                seen.push(class);
                self.lowering.expose_closure(class);
                let lambda = self.lowering.survey.lambdas[&class];
                let closure = self.lowering.closure(lambda);
                for &variable in &closure.variables {
                    let copy = closure.copies.iter().find(|&&(original, _)| original == variable);
                    let place = copy.map(|&(_, copy)| self.var_place(copy)).or_else(|| self.variable(variable));
                    pending.extend(place.iter().map(|place| place.ty.clone()));
                    addresses.extend(place.map(Place::address));
                }
                let outer = self.model.ancestors(lambda).find(|&outer| self.model[outer].kind == NodeKind::Function);
                let this = outer
                    .and_then(|outer| self.lowering.function(outer))
                    .and_then(|outer| self.lowering.this_of(outer));
                addresses.extend(this.filter(|_| closure.uses_this).map(|this| self.var_place(this).load()));
            }
        }
        addresses
    }
}
