//! The new function's parameters and locals, and the loop's own text where it must reach a variable by pointer.

use std::collections::BTreeMap;

use hotloop_ir::Tree;
use hotloop_source::{Edit, NodeId, NodeKind, Span, TypeKind};

use super::declarations::{Needs, look_up};
use super::obstacles;
use super::passing::{Decider, Passing, is_scalar, is_variable_length, levels};
use super::site::{Site, is_local_variable};
use super::spelling::{Style, decayed, declare, hole, indirect, is_spellable, lengths, without_restrict};
use crate::rewrite::Refusal;
use crate::rewrite::macros::words_of;
use crate::rewrite::uses::user_of;
use crate::rewrite::written::{find_keyword, has_keyword, may_be_deduced};

#[derive(Default)]
pub struct Interface {
    /// Each with its argument.
    pub parameters: Vec<(String, String)>,
    pub type_parameters: Vec<String>,
    pub locals: Vec<String>,
    pub write_backs: Vec<String>,
    /// The type and name of a variable whose last value is the function's result.
    pub result: Option<(String, String)>,
    /// Macros that stand for variables, with their bodies.
    pub aliases: Vec<(String, String)>,
    pub loop_edits: Vec<Edit>,
    pub host_edits: Vec<Edit>,
    /// The variables that the host no longer needs for the loop.
    pub moved: Vec<NodeId>,
}

pub struct Builder<'a, 'p> {
    pub decider: Decider<'a, 'p>,
    pub needs: Needs<'a, 'p>,
    pub style: Style,
    pub function_name: &'a str,
    pub interface: Interface,
}

impl<'a, 'p> Builder<'a, 'p> {
    fn site(&self) -> &'a Site<'a, 'p> {
        self.decider.site
    }

    /// `may_return` if the function's result is free to carry a variable.
    pub fn pass_variables(&mut self, may_return: bool) -> Result<(), Refusal> {
        let model = self.site().model;
        let sizes: Vec<NodeId> =
            self.needs.variables.iter().filter_map(|&it| self.size_variables(it)).flatten().collect();
        self.needs.variables.extend(sizes);
        let position = |id: NodeId| (model[id].span.map(|span| span.end), id);
        let passings: BTreeMap<_, _> =
            self.needs.variables.iter().map(|&it| (position(it), self.decider.passing(it))).collect();
        let is_returnable =
            |passing: &Passing| matches!(*passing, Passing::Copy { reads, writes: true, is_set } if is_set || !reads);
        let returns =
            may_return && passings.values().filter(|it| matches!(it, Passing::Copy { writes: true, .. })).count() == 1;
        for (&(_, variable), passing) in &passings {
            self.pass(variable, *passing, returns && is_returnable(passing))?;
        }
        Ok(())
    }

    fn pass(&mut self, variable: NodeId, passing: Passing, is_result: bool) -> Result<(), Refusal> {
        let (site, model) = (self.site(), self.site().model);
        let name = model[variable].name.clone();
        // The host keeps an array that it must measure, and the stack may have no room for two.
        let is_measured =
            levels(model, model[variable].ty).any(is_variable_length) && self.size_variables(variable).is_none();
        let passing = if passing == Passing::Local && is_measured && !is_scalar(model, variable) {
            Passing::Shared
        } else {
            passing
        };

        if let Some(element) = model.declared(variable).written_type.strip_suffix("...") {
            let element = if is_spellable(element) { element.trim_end_matches([' ', '&']) } else { "auto" };
            self.interface.parameters.push((format!("{element} &...{name}"), format!("{name}...")));
            return Ok(());
        }
        let may_name_class = passing == Passing::Shared || matches!(model.type_kind(variable), TypeKind::Pointer(_));
        let ty = if self.style == Style::Deduced && may_name_class { None } else { self.spell(variable)? };
        if passing == Passing::Shared || (ty.is_none() && passing != Passing::Value) {
            obstacles::check_shared(site, variable)?;
        }
        let ty = match ty {
            Some(ty) => ty,
            _ if site.is_cpp => return self.deduce(variable, passing),
            _ => return Err(site.refusal(variable, format!("the type of `{name}` has no name"))),
        };
        let ty = self.with_lengths(variable, &ty)?;
        let ty =
            if self.decider.keeps_restrict(variable) && passing == Passing::Value { ty } else { without_restrict(&ty) };
        let is_pointer = model[variable].kind == NodeKind::Parameter && passing != Passing::Value;
        let ty = if is_pointer { decayed(&ty) } else { ty };
        // Before C++20, a `constexpr` function has no variables without values.
        let blank = if has_keyword(model, site.host, "constexpr") { " = {}" } else { "" };
        let local = format!("{}{blank};", declare(&ty, &name));
        match passing {
            Passing::Local => {
                self.interface.locals.push(local);
                self.interface.moved.extend((!is_measured).then_some(variable));
            }
            Passing::Value => self.interface.parameters.push((declare(&ty, &name), name)),
            Passing::Copy { reads, .. } if is_result => {
                match reads {
                    true => self.interface.parameters.push((declare(&ty, &name), name.clone())),
                    false => self.interface.locals.push(local),
                }
                self.interface.result = Some((ty, name));
            }
            Passing::Copy { reads, writes, .. } => {
                let suffix = [if reads { "in" } else { "" }, if writes { "out" } else { "" }].concat();
                let outer = site.fresh_name(&format!("{name}_{suffix}"), self.function_name);
                let place = self.add_indirect(variable, &ty, &outer);
                self.interface.locals.push(if reads { format!("{} = {place};", declare(&ty, &name)) } else { local });
                self.interface.write_backs.extend(writes.then(|| format!("{place} = {name};")));
            }
            Passing::Shared => self.share(variable, &ty)?,
        }
        Ok(())
    }

    /// The variable's type, as the new function can name it.
    fn spell(&mut self, variable: NodeId) -> Result<Option<String>, Refusal> {
        let model = self.site().model;
        let canonical = model[variable].ty.map(|ty| model[ty].spelling.as_str());
        let written = model.declared(variable).written_type.as_str();
        let hides_shape = match model.type_kind(variable) {
            TypeKind::Array(..) | TypeKind::Function { .. } => hole(written) == written.len() && written != "va_list",
            _ => levels(model, model[variable].ty).any(is_variable_length) && lengths(written).is_empty(),
        };
        let is_inferred = may_be_deduced(model, variable) || model[variable].kind == NodeKind::Binding;
        let written = Some(written).filter(|_| !hides_shape && !is_inferred);
        self.choose(written, canonical, variable)
    }

    pub fn choose(
        &mut self,
        written: Option<&str>,
        canonical: Option<&str>,
        at: NodeId,
    ) -> Result<Option<String>, Refusal> {
        let order = if self.style == Style::Written { [written, canonical] } else { [canonical, written] };
        for ty in order.into_iter().flatten().filter(|ty| is_spellable(ty)) {
            if self.needs.expose(ty, at)? {
                return Ok(Some(ty.into()));
            }
        }
        Ok(None)
    }

    fn deduce(&mut self, variable: NodeId, passing: Passing) -> Result<(), Refusal> {
        let name = self.site().model[variable].name.clone();
        let ty = self.site().fresh_name(&format!("{name}_type"), self.function_name);
        let sign = if passing == Passing::Value { "" } else { "&" };
        self.interface.parameters.push((format!("{ty} {sign}{name}"), name));
        self.interface.type_parameters.push(format!("class {ty}"));
        Ok(())
    }

    /// The variables that give the lengths of its arrays, if they still have the values that they had then.
    fn size_variables(&self, array: NodeId) -> Option<Vec<NodeId>> {
        let (site, model) = (self.site(), self.site().model);
        let (ty, start) = (&model[model[array].ty?].spelling, model[array].span?.start);
        levels(model, model[array].ty).any(is_variable_length).then_some(())?;
        let named = model.descendants(array).any(|id| model[id].kind == NodeKind::Name);
        let words = lengths(ty).into_iter().flat_map(|length| words_of(ty[length].as_bytes()));
        let words = words.filter(|word| !matches!(word.text, "restrict" | "__restrict" | "const" | "static"));
        let resolve = |word: &str| {
            let size = *look_up(site, site.node, word).first()?;
            let is_same = model.descendants(array).any(|id| model[id].referenced == Some(size));
            let is_integer = matches!(model.type_kind(size), TypeKind::Int { .. }) && is_local_variable(model, size);
            let is_fixed = self.decider.usage.is_fixed_after(site, size, start);
            (named && is_same && is_integer && is_fixed && self.decider.passing(size) == Passing::Value).then_some(size)
        };
        words.map(|word| resolve(word.text)).collect()
    }

    /// Where the variables that gave an array its lengths may have changed, the caller measures it.
    fn with_lengths(&mut self, variable: NodeId, ty: &str) -> Result<String, Refusal> {
        let (site, model) = (self.site(), self.site().model);
        let name = &model[variable].name;
        let depths = levels(model, model[variable].ty).enumerate();
        let arrays: Vec<_> = depths.filter(|(_, kind)| matches!(kind, TypeKind::Array(..))).collect();
        if site.is_cpp && arrays.iter().any(|(depth, kind)| *depth > 0 && is_variable_length(kind)) {
            return Err(site.refusal(variable, format!("C++ can't pass the variable-length rows of `{name}`")));
        }
        if site.is_cpp || self.size_variables(variable).is_some() {
            return Ok(ty.into());
        }
        let mut ty = ty.to_string();
        for (range, (depth, kind)) in lengths(&ty).into_iter().zip(arrays).rev() {
            if depth == 0 && model[variable].kind == NodeKind::Parameter && is_variable_length(kind) {
                ty.replace_range(range, "");
            } else if is_variable_length(kind) {
                let length = site.fresh_name(&format!("{name}_length{depth}"), self.function_name);
                let array = format!("{name}{}", "[0]".repeat(depth));
                let measure = format!("sizeof {array} / sizeof {array}[0]");
                self.interface.parameters.push((format!("long {length}"), measure));
                ty.replace_range(range, &length);
            }
        }
        Ok(ty)
    }

    /// Adds a parameter that leads to `variable`, and returns what designates the variable through it.
    fn add_indirect(&mut self, variable: NodeId, ty: &str, parameter: &str) -> String {
        let (site, name) = (self.site(), &self.site().model[variable].name);
        if site.is_cpp {
            self.interface.parameters.push((declare(&indirect(ty, "&"), parameter), name.clone()));
            return parameter.into();
        }
        self.interface.parameters.push((declare(&indirect(ty, "*"), parameter), format!("&{name}")));
        // A `register` variable has no address.
        let keyword = find_keyword(site.model, variable, "register");
        self.interface.host_edits.extend(keyword.map(|keyword| {
            let blanks = site.file().bytes()[keyword.range.end..].iter().take_while(|&&byte| byte == b' ').count();
            Edit::new(site.range(keyword.range.start, keyword.range.end + blanks), "")
        }));
        format!("*{parameter}")
    }

    fn share(&mut self, variable: NodeId, ty: &str) -> Result<(), Refusal> {
        let (site, model) = (self.site(), self.site().model);
        let name = model[variable].name.clone();
        let mentions = self.decider.usage.mentions(model, variable).iter().filter(|it| site.span.contains(it.span));
        let uses: Vec<NodeId> = mentions.map(|it| it.node).collect();
        let kind = model.type_kind(variable);
        let only_decays = matches!(kind, TypeKind::Array(..))
            && !is_scalar(model, variable)
            && uses
                .iter()
                .all(|&it| user_of(model, it).is_some_and(|(user, _)| model[user].kind == NodeKind::Implicit));
        let is_pasted = |&it: &NodeId| {
            model[it].span.is_none_or(|span| words_of(site.text(span)).iter().all(|word| word.text != name))
        };
        if only_decays && (!site.is_cpp || is_variable_length(kind)) {
            let ty = if site.is_cpp { decayed(ty) } else { ty.into() };
            self.interface.parameters.push((declare(&ty, &name), name));
        } else if site.is_cpp {
            let (before, after) = ty.split_at(hole(ty));
            let is_const = |id: NodeId| model[id].ty.is_some_and(|ty| model[ty].is_const);
            let ty = match kind {
                TypeKind::Reference(_) => before.strip_suffix("&&").map_or(ty.into(), |rest| format!("{rest}&{after}")),
                // A lambda's copy of a variable is `const`.
                _ if !is_const(variable)
                    && uses.iter().any(|&it| is_const(it) && site.function_of(it) == Some(site.function)) =>
                {
                    indirect(ty, "const &")
                }
                _ => indirect(ty, "&"),
            };
            self.interface.parameters.push((declare(&ty, &name), name));
        } else if site.words.hidden.contains(&name) || uses.iter().any(is_pasted) {
            let pointer = site.fresh_name(&format!("{name}_at"), self.function_name);
            let place = self.add_indirect(variable, ty, &pointer);
            self.interface.aliases.push((name, format!("({place})")));
        } else {
            self.add_indirect(variable, ty, &name);
            let is_shadowed = site.inner_names().contains(name.as_str());
            let spans =
                if is_shadowed { uses.iter().filter_map(|&it| model[it].span).collect() } else { vec![site.span] };
            self.interface.loop_edits.extend(spans.into_iter().flat_map(|span| dereferences(site, span, &name)));
        }
        Ok(())
    }
}

/// `x.a` becomes `x->a`, and any other `x` becomes `(*x)`.
fn dereferences(site: &Site, span: Span, name: &str) -> Vec<Edit> {
    let (text, offset) = (site.text(span), span.start as usize);
    let words = words_of(text);
    let is_tag = |at: usize| {
        at > 0
            && matches!(words[at - 1].text, "struct" | "union" | "enum" | "goto")
            && text[words[at - 1].range.end..words[at].range.start].trim_ascii().is_empty()
    };
    let in_pragma = |edit: &Edit| site.pragmas_in(site.span).any(|pragma| pragma.span.contains(edit.span));
    let uses = words.iter().enumerate().filter(|(at, word)| word.text == name && !word.is_qualified && !is_tag(*at));
    let edits = uses.map(|(_, word)| match text.get(word.range.end) {
        Some(b'.') => {
            Edit::new(site.range(offset + word.range.start, offset + word.range.end + 1), format!("{name}->"))
        }
        _ => Edit::new(site.range(offset + word.range.start, offset + word.range.end), format!("(*{name})")),
    });
    edits.filter(|edit| !in_pragma(edit)).collect()
}
