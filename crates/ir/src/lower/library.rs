//! Calls into the C++ library that are not written out: what they do follows from their class and their parameters.

use hotloop_source::{NodeId, NodeKind, TypeKind};

use super::body::{Body, Operand, external};
use super::calls::{CallSite, Receiver};
use super::classes::Family;
use super::unseen::Exposure;
use super::{Lowered, Tree};
use crate::*;

/// Free functions that touch only their arguments, when those are of the library's own value types.
const PURE_FUNCTIONS: &str = "real imag abs arg norm conj proj polar exp log log10 pow sqrt sin cos tan asin acos \
    atan sinh cosh tanh hypot lerp midpoint gcd lcm popcount countl_zero countr_zero rotl rotr bit_cast to_string \
    stoi stol stoll stoul stoull stof stod generate_canonical setw setprecision setfill setbase duration_cast \
    make_tuple get swap cyl_bessel_j cyl_bessel_i sph_bessel legendre assoc_legendre beta expint riemann_zeta";

/// Distributions whose call operator is not `const`, though it changes nothing but the engine.
const STATELESS: [&str; 4] =
    ["uniform_real_distribution", "uniform_int_distribution", "bernoulli_distribution", "exponential_distribution"];

impl Body<'_, '_> {
    /// `None` if nothing is known of the function; then nothing has been emitted.
    pub fn call_library(&mut self, site: &CallSite) -> Lowered<Option<Operand>> {
        let declared = self.model.declared(site.function);
        if site.object.is_none()
            && let Some(result) = self.call_libc(site)?
        {
            return Ok(Some(result));
        }
        if !declared.is_system
            || !(declared.qualifier.starts_with("std::") || declared.qualifier.starts_with("__gnu_cxx::"))
        {
            return Ok(None);
        }
        let class = declared.owner.and_then(|owner| self.lowering.standard_name(owner));
        let written_out = match class {
            Some("numeric_limits") => self.known_value(site.node).map(Operand::Value),
            Some("_Bit_reference") => self.packed_flag(site)?,
            Some(class) if site.object.is_some() => self.container_method(site, class)?,
            Some(_) => None,
            None => self.algorithm(site)?,
        };
        if written_out.is_some() {
            return Ok(written_out);
        }
        let has_stream = site.arguments.iter().any(|&node| self.family_of(node) == Some(Family::Stream));
        let family = declared.owner.and_then(|owner| self.lowering.family_of_class(owner));
        let is_clock = site.name == "now" && declared.qualifier.starts_with("std::chrono::");
        let is_ordered = has_stream || is_clock || family == Some(Family::Stream);
        let is_pure =
            site.name.starts_with("operator") || PURE_FUNCTIONS.split_whitespace().any(|name| name == site.name);
        let is_known = is_ordered || if class.is_some() { family.is_some() } else { is_pure };
        let result = self.lowering.type_of(site.node);
        let object = declared.owner.filter(|_| site.object.is_some()).map(|owner| self.lowering.type_of(owner));
        let holds_elements = matches!(object, Some(Type::Vector(_))) || (class.is_none() && site.name == "swap");
        let is_contained = self.are_contained(site.arguments, object.iter().chain([&result]), holds_elements);
        if !is_known || !is_contained {
            return Ok(None);
        }
        let is_const = declared.is_const_method
            || (site.name == "operator()" && class.is_some_and(|class| STATELESS.contains(&class)));
        let object = site.object.map(|_| self.receiver(site)).transpose()?;
        let used = if is_const { ArgumentUse::Reads(Reach::Object) } else { ArgumentUse::Updates(Reach::Object) };
        let (args, uses) =
            self.library_arguments(object.map(|object| (object.address(), used)), site.function, site.arguments);
        let callee =
            self.plain_callee(site, if is_ordered { Effects::Ordered(uses) } else { Effects::Arguments(uses) });
        // Streams and assignments return their first operand.
        let returns_first = self.returns_reference(site.function)
            && (self.lowering.family(&result) == Some(Family::Stream)
                || (site.name.ends_with('=') && site.object.is_some()));
        if let Some(first) = args.first().cloned().filter(|_| returns_first) {
            self.emit(StmtKind::Call(Call { result: None, callee, args }));
            return Ok(Some(Operand::Place(first.deref())));
        }
        let ty = self.result_type(site);
        Ok(Some(self.finish_call(site, callee, args, ty)))
    }

    fn family_of(&self, node: NodeId) -> Option<Family> {
        self.lowering.family_of_class(self.model.class_of(node)?)
    }

    /// Whether the library can use these arguments and types without keeping a pointer or running code with effects.
    fn are_contained<'t>(
        &mut self,
        arguments: &[NodeId],
        others: impl Iterator<Item = &'t Type>,
        holds_elements: bool,
    ) -> bool {
        let mut types: Vec<Type> = others.cloned().collect();
        for &node in arguments.iter().filter(|&&node| self.model[self.model.peel(node)].kind != NodeKind::Omitted) {
            let named = self.model[self.model.peel(node)].referenced;
            let is_manipulator = named.is_some_and(|named| {
                self.model[named].kind == NodeKind::Function && self.model.declared(named).is_system
            });
            if !is_manipulator || self.model[self.model.peel(node)].kind != NodeKind::Name {
                types.push(self.lowering.value_type(node));
            }
        }
        types.iter().all(|ty| {
            let is_list = self.lowering.library_class(ty) == Some("initializer_list");
            let parts = if is_list || ty.is_pointer() { self.lowering.parts(ty) } else { vec![ty.clone()] };
            parts.iter().all(|part| {
                if holds_elements {
                    self.lowering.expose(part, Exposure::Lifetime);
                }
                self.lowering.family(part) == Some(Family::Stream)
                    || (self.lowering.is_self_contained(part) && (holds_elements || self.lowering.is_all_library(part)))
            })
        })
    }

    fn library_arguments(
        &mut self,
        object: Option<(Expr, ArgumentUse)>,
        function: NodeId,
        arguments: &[NodeId],
    ) -> (Vec<Expr>, Vec<ArgumentUse>) {
        let model = self.model;
        let given = arguments.iter().take_while(|&&node| model[model.peel(node)].kind != NodeKind::Omitted).count();
        let parameters = self.parameter_types(function);
        let values = self.arguments(&arguments[..given], parameters);
        let described = values.into_iter().enumerate().map(|(position, value)| {
            let parameter = parameters.get(position).map(|&ty| &model[ty].kind);
            let is_array = matches!(model.type_kind(arguments[position]), TypeKind::Array(..));
            match (parameter, value.kind) {
                (Some(&TypeKind::Reference(target)), kind) => {
                    let reach = if value.ty.element().is_some_and(Type::is_pointer) && !is_array {
                        Reach::Array
                    } else {
                        Reach::Object
                    };
                    (
                        Expr { kind, ..value },
                        if model[target].is_const { ArgumentUse::Reads(reach) } else { ArgumentUse::Updates(reach) },
                    )
                }
                // The elements of an `initializer_list`.
                (_, ExprKind::Cast(elements)) if elements.ty.is_pointer() && !value.ty.is_scalar() => {
                    (*elements, ArgumentUse::Reads(Reach::Array))
                }
                (_, kind @ (ExprKind::Constant(_) | ExprKind::Int(_))) => (Expr { kind, ..value }, ArgumentUse::Value),
                (_, kind) if value.ty.is_pointer() => {
                    let is_const = matches!(parameter, Some(&TypeKind::Pointer(target)) if model[target].is_const);
                    // A container only reads through iterators, but for its own, which it changes as a whole.
                    let is_read = is_const || model.declared(function).qualifier.starts_with("std::vector<");
                    (
                        Expr { kind, ..value },
                        if is_read { ArgumentUse::Reads(Reach::Array) } else { ArgumentUse::Updates(Reach::Array) },
                    )
                }
                (_, kind) => (Expr { kind, ..value }, ArgumentUse::Value),
            }
        });
        object.into_iter().chain(described).unzip()
    }

    pub fn construct_library(&mut self, target: &Place, node: NodeId, constructor: NodeId) -> Lowered<()> {
        let arguments = &self.model[node].children;
        if self.construct_view(target, arguments)? {
            return Ok(());
        }
        let is_vector = matches!(target.ty, Type::Vector(_));
        let family = if is_vector { Some(Family::Owner) } else { self.lowering.family(&target.ty) };
        let is_contained = family.is_some() && self.are_contained(arguments, [&target.ty].into_iter(), is_vector);
        let object = (target.clone().address(), ArgumentUse::Writes(Reach::Object));
        let (args, uses) = self.library_arguments(Some(object), constructor, arguments);
        let name = format!("std::{0}::{0}", self.model[constructor].name);
        let effects = match family {
            _ if !is_contained => {
                self.unknown_call(&name, args, None);
                return Ok(());
            }
            Some(Family::Stream) => Effects::Ordered(uses),
            _ => Effects::Arguments(uses),
        };
        self.emit(StmtKind::Call(Call { result: None, callee: external(name, effects), args }));
        Ok(())
    }

    /// A class of the library, from numbers in braces or a string.
    pub fn construct_library_from(&mut self, target: &Place, arguments: &[NodeId]) -> Lowered<()> {
        let mut args = vec![target.clone().address()];
        args.extend(arguments.iter().map(|&node| self.value(node)));
        let is_plain =
            |arg: &Expr| (arg.ty.is_scalar() && !arg.ty.is_pointer()) || matches!(arg.kind, ExprKind::Constant(_));
        if !args[1..].iter().all(is_plain) || !self.lowering.is_self_contained(&target.ty) {
            return Err("a constructor that Clang does not show");
        }
        let mut uses = vec![ArgumentUse::Value; args.len()];
        uses[0] = ArgumentUse::Writes(Reach::Object);
        self.lowering.expose(&target.ty, Exposure::Lifetime);
        self.emit(StmtKind::Call(Call {
            result: None,
            callee: external("a constructor", Effects::Arguments(uses)),
            args,
        }));
        Ok(())
    }

    /// An element of a `std::vector<bool>` shares its word with others, so using one uses the whole vector.
    fn packed_flag(&mut self, site: &CallSite) -> Lowered<Option<Operand>> {
        let model = self.model;
        let proxy = match site.object {
            Some(Receiver::Member(member)) => model[member].children.first().copied(),
            Some(Receiver::Operand(operand)) => Some(operand),
            None => None,
        };
        let Some(element) = proxy.map(|proxy| &model[model.peel(proxy)]) else { return Ok(None) };
        let ("operator[]", &[_, vector, index]) = (element.name.as_str(), &element.children[..]) else {
            return Ok(None);
        };
        let is_read = site.name == "operator bool";
        let takes_truth = site.arguments.iter().all(|&node| *model.type_kind(node) == TypeKind::Bool);
        if self.family_of(vector) != Some(Family::Owner)
            || !(is_read || (takes_truth && site.want == super::expressions::Want::Effects))
        {
            return Ok(None);
        }
        let values = self.arguments(site.arguments, &[]);
        let args: Vec<Expr> = [self.place(vector).address(), self.value(index)].into_iter().chain(values).collect();
        let mut uses = vec![ArgumentUse::Value; args.len()];
        uses[0] = if is_read { ArgumentUse::Reads(Reach::Object) } else { ArgumentUse::Updates(Reach::Object) };
        let callee = external("std::vector<bool>::operator[]", Effects::Arguments(uses));
        Ok(Some(self.finish_call(site, callee, args, if is_read { Type::Bool } else { Type::Void })))
    }
}
