//! The typed form as C or C++ that is valid where a region's loop stands.

mod call;
mod constant;
mod constness;
mod control;
mod conversion;
mod expr;
mod names;
mod place;
mod site;
mod stmt;
mod text;
mod types;
mod verbatim;
mod wrap;

use std::collections::{BTreeSet, HashMap, HashSet};

use hotloop_source::{Edit, FileId, Span};

pub use site::KEYWORDS;

use crate::{Expr, Field, FieldId, Label, Place, Program, Region, Stmt, VarId};

/// Encloses the number of a variable in a placeholder.
const MARK: char = '\u{1}';

/// Why something can't be written at the loop, as a clause: "`table` is static in another file".
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unprintable(pub String);

/// What printed code needs beside itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// System headers, as `math.h`.
    pub headers: BTreeSet<&'static str>,
    /// Fields that are not public, each reached through a method that must be added to its class.
    pub accessors: BTreeSet<FieldId>,
    /// Calls printed as `hl_exp`, `hl_expf` and so on, by their C names.
    pub vector_math: BTreeSet<String>,
    /// Those of `hotloop_hls.h`.
    pub hls_macros: bool,
    /// That of `hotloop_macros.h`.
    pub compares_macros: bool,
}

/// How closed code is spelled for a device, on which a pointer that is kept in memory is a `long`.
#[derive(Clone, Debug, Default)]
pub struct Device {
    /// What stands before the type of a pointer into the device's memory: `__global `.
    pub address_space: &'static str,
    /// The pointers that lead into a thread's own variables instead.
    pub private_pointers: HashSet<VarId>,
}

pub struct Printer<'r> {
    region: &'r Region<'r>,
    site: site::Site<'r>,
    names: names::Names,
    needs: Needs,
    vector_math: &'static [&'static str],
    /// The text is for a reader, so that nothing is unprintable and conversions matter less.
    is_message: bool,
    keeps_text: bool,
    has_hls_idioms: bool,
    device: Option<Device>,
    /// How many blocks of printed code are open.
    depth: usize,
    jumps: HashMap<Label, control::Jump>,
    constness: constness::Constness,
    const_pointers: HashSet<VarId>,
    /// Counters that are declared ahead of their loops, for C89.
    early_counters: HashSet<VarId>,
}

impl<'r> Printer<'r> {
    pub fn new(region: &'r Region<'r>) -> Printer<'r> {
        Printer {
            region,
            site: site::Site::new(region),
            names: names::Names::default(),
            needs: Needs::default(),
            vector_math: &[],
            is_message: false,
            keeps_text: false,
            has_hls_idioms: false,
            device: None,
            depth: 0,
            jumps: HashMap::new(),
            constness: constness::Constness::default(),
            const_pointers: HashSet::new(),
            early_counters: HashSet::new(),
        }
    }

    pub fn prefix(&self) -> &'r hotloop_source::Prefix {
        &self.region.program.prefix
    }

    /// Prints calls of the math functions with these C names as `hl_NAME`.
    pub fn use_vector_math(&mut self, names: &'static [&'static str]) {
        self.vector_math = names;
    }

    /// Prints the lesser and the greater of two integers with `HL_MIN` and `HL_MAX`, and a `while` loop that ends with a
    /// step as a `for` loop.
    pub fn use_hls_idioms(&mut self) {
        self.has_hls_idioms = true;
    }

    pub fn use_device(&mut self, device: Device) {
        self.device = Some(device);
    }

    /// Prints statements as the user wrote them where it can. To that end, variables in inner scopes may take the names
    /// of those of `unused`, which printed code must not mention.
    pub fn keep_text(&mut self, unused: &[VarId]) {
        self.keeps_text = true;
        let is_local = |var: &&crate::Var| var.scope.is_some() || !self.site.is_cpp();
        let names = unused.iter().map(|&var| self.region.var(var)).filter(is_local).map(|var| var.name.clone());
        self.names.released = names.filter(|name| !self.site.is_macro(name)).collect();
    }

    /// What is printed from now on goes into the user's text of the loop, where its counter has the name that it is written with.
    pub fn enter_written_loop(&mut self) {
        if let Some(counter) = self.region.root.counter() {
            self.names.pin(counter.var, &self.region.var(counter.var).name);
        }
    }

    /// The name that `var` is printed by. One that is declared in printed code gets a name that hides nothing in use.
    pub fn name(&mut self, var: VarId) -> Result<String, Unprintable> {
        let hint = &self.region.var(var).name;
        if self.is_message {
            Ok(hint.clone())
        } else if self.is_new(var) {
            Ok(self.names.of(&self.site, var, hint))
        } else {
            self.site.var(var)
        }
    }

    /// Printed code declares it. That may be a private copy of a variable from outside the loop.
    fn is_new(&self, var: VarId) -> bool {
        self.site.is_new(var) || self.names.in_scope(var).is_some()
    }

    /// A name like `hint` that is free at the loop, for code that is written as text.
    pub fn fresh_name(&mut self, hint: &str) -> String {
        self.names.fresh(&self.site, hint)
    }

    pub fn expr(&mut self, expr: &Expr) -> Result<String, Unprintable> {
        Ok(self.value(expr)?.text)
    }

    pub fn place(&mut self, place: &Place) -> Result<String, Unprintable> {
        Ok(self.location(place)?.text)
    }

    /// Lines that end in `\n`, with one leading tab for each level of nesting. In a `Verbatim` line, a
    /// [`placeholder`] becomes its variable's name. `Verbatim` lines that end in `{` and start with `}` enclose a scope.
    pub fn stmts(&mut self, body: &[Stmt]) -> Result<String, Unprintable> {
        self.constness = constness::Constness::of(body);
        self.depth = 0;
        self.jumps.clear();
        self.names.open();
        let lines = self.list(&control::items(body, false));
        self.names.close_all();
        lines
    }

    pub fn finish(self) -> Needs {
        self.needs
    }
}

/// Stands for the name of `var` in a `Verbatim` line.
pub fn placeholder(var: VarId) -> String {
    format!("{MARK}{}{MARK}", var.0)
}

/// The variables that a `Verbatim` line names.
pub fn placeholders(line: &str) -> impl Iterator<Item = VarId> {
    line.split(MARK).skip(1).step_by(2).filter_map(|number| number.parse().ok().map(VarId))
}

pub(crate) fn rename_placeholders(line: &str, rename: impl Fn(VarId) -> VarId) -> String {
    let part = |(position, part): (usize, &str)| match part.parse() {
        Ok(id) if position % 2 == 1 => placeholder(rename(VarId(id))),
        _ => part.into(),
    };
    line.split(MARK).enumerate().map(part).collect()
}

fn accessor_name(program: &Program, field: &Field) -> String {
    program.prefix.apply("hl_") + field.name.trim_matches('_')
}

/// The edit that adds to a class the method through which printed code reaches `field`.
pub fn accessor(program: &Program, field: FieldId) -> Edit {
    // A record without a span never gets into `Needs::accessors`.
    let Some(class) = program[field.record].span else {
        return Edit::new(Span { file: FileId(0), start: 0, end: 0 }, "");
    };
    let (file, name, method) =
        (&program.files[class.file], &program[field].name, accessor_name(program, &program[field]));
    let brace = class.end.saturating_sub(1);
    let margin = file.indentation(brace);
    let starts_line = file.line_start(brace) + margin.len() as u32 == brace;
    let at = if starts_line { file.line_start(brace) } else { brace };
    let signatures = match program[field].is_reference {
        true => vec![format!("__typeof__({name}) &{method}() const")],
        false => vec![format!("__typeof__({name}) &{method}()"), format!("__typeof__({name}) const &{method}() const")],
    };
    let newline = file.newline();
    let mut text = format!("{}{margin}public:{newline}", if starts_line { "" } else { newline });
    for signature in signatures {
        text += &format!("{margin}    {signature} {{ return {name}; }}{newline}");
    }
    Edit::new(Span { file: class.file, start: at, end: at }, text)
}

/// `expr` as C for a message, whether or not it is valid at the loop.
pub fn describe(region: &Region, expr: &Expr) -> String {
    Printer { is_message: true, ..Printer::new(region) }.expr(expr).unwrap_or_else(|_| "...".into())
}
