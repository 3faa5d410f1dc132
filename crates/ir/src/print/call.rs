//! Calls of the functions that were not inlined.

use super::{Printer, Unprintable, conversion, text::words};
use crate::{Call, Callee, Expr, Function, FunctionId, FunctionKind};

const HEADERS: [(&str, &str); 3] = [
    ("stdlib.h", "malloc calloc realloc free abs labs exit abort rand"),
    ("string.h", "memcpy memmove memset memcmp strlen strcmp"),
    ("stdio.h", "printf fprintf puts putchar"),
];

impl Printer<'_> {
    /// The call as a value of its result's type.
    pub(super) fn call(&mut self, call: &Call) -> Result<String, Unprintable> {
        match &call.callee {
            Callee::Function(function) => self.user_call(*function, call),
            Callee::External { name, is_plain: false, .. } => Err(Unprintable(format!("it calls `{name}`"))),
            Callee::External { name, .. } => {
                let bare = name.rsplit("::").next().unwrap_or(name);
                let header = HEADERS.iter().find(|(_, names)| names.split(' ').any(|known| known == bare));
                let is_generated = name.starts_with("hl_") || self.prefix().starts(name);
                let is_declared = self.site.declares(name) || name.starts_with("__builtin_") || is_generated;
                if self.site.redefines(name) || (!is_declared && header.is_none()) {
                    return Err(Unprintable(format!("`{name}` is not declared ahead of the loop")));
                }
                self.needs.headers.extend(header.filter(|_| !is_declared).map(|(header, _)| header));
                let args: Result<Vec<_>, _> = call.args.iter().map(|arg| self.expr(arg)).collect();
                Ok(format!("{name}({})", args?.join(", ")))
            }
        }
    }

    fn user_call(&mut self, id: FunctionId, call: &Call) -> Result<String, Unprintable> {
        let program = self.region.program;
        let callee = &program[id];
        let is_overloaded = self.check_callable(callee)?;
        let has_object = callee.params.first().is_some_and(|&first| program[first].name == "this");
        let mut text = match call.args.first() {
            Some(object) if has_object => self.before_member(&object.clone().deref())? + &callee.name,
            _ => self.site.callee(id)?,
        };
        let mut args = Vec::new();
        for (position, arg) in call.args.iter().enumerate().skip(has_object.into()) {
            args.push(match callee.params.get(position) {
                Some(&param) if program[param].is_reference => self.place(&arg.clone().deref())?,
                Some(_) if !is_overloaded && self.site.is_cpp() => self.expr(&conversion::assigned(arg))?,
                _ => self.exactly(arg)?,
            });
        }
        text = format!("{text}({})", args.join(", "));
        Ok(if call.result.is_some() && self.returns_reference(callee) { format!("&{text}") } else { text })
    }

    /// A value that is not promoted, for overloads to choose by.
    fn exactly(&mut self, arg: &Expr) -> Result<String, Unprintable> {
        let code = self.value(arg)?;
        let is_narrow = arg.ty.is_int() && conversion::promoted(&arg.ty) != arg.ty && arg.as_place().is_none();
        Ok(if is_narrow && self.site.is_cpp() { self.cast(code, &arg.ty)?.text } else { code.text })
    }

    /// Whether it has overloads, if its name and its arguments' types are enough to find it.
    fn check_callable(&self, callee: &Function) -> Result<bool, Unprintable> {
        let program = self.region.program;
        let types = |function: &Function| function.params.iter().map(|&param| &program[param].ty).collect::<Vec<_>>();
        let overloads: Vec<_> = (program.functions.iter())
            .filter(|other| self.site.is_cpp() && other.name == callee.name && other.qualifier == callee.qualifier)
            .collect();
        let class = callee.qualifier.trim_end_matches(':').split('<').next().and_then(|path| path.rsplit("::").next());
        let is_special = match callee.kind {
            FunctionKind::Free => false,
            FunctionKind::Method(_) => callee.name.starts_with('~') || callee.name.split('<').next() == class,
            FunctionKind::Lambda(_) => true,
        };
        let is_template = [callee.span, callee.top_level]
            .iter()
            .any(|&span| words(program.files.text(span)).next() == Some("template"));
        if is_special || is_template || overloads.iter().filter(|other| types(other) == types(callee)).count() > 1 {
            return Err(Unprintable(format!("it calls `{}`, which could not be inlined", callee.name)));
        }
        Ok(overloads.len() > 1)
    }

    /// The typed form returns a pointer either way, so the function's text decides.
    pub(super) fn returns_reference(&self, function: &Function) -> bool {
        let text = self.region.program.files.text(function.span);
        let head = text.split(|byte| *byte == b'(').next().unwrap_or_default();
        function.result.is_pointer() && head.iter().rev().find(|byte| matches!(byte, b'&' | b'*')) == Some(&b'&')
    }
}
