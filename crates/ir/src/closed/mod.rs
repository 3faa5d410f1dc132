//! Code that stands on its own, apart from the user's program: what a device can be given.
//!
//! It has only numbers, pointers, arrays of constant length and plain records, and calls nothing of the user's.

mod closing;
mod records;
mod spaces;
mod values;

use std::collections::BTreeMap;

pub use closing::{Argument, Closing, Obstacle};
use hotloop_source::{File, Span};
pub use records::{BYTE, holds_pointers, innermost, is_vector_field, plain_record};
pub use spaces::{Space, Spaces, slot_of};
pub use values::first_element;

use crate::{
    Expr, Function, FunctionId, FunctionKind, Label, Language, LoopForm, LoopSite, Place, Program, Record, RecordId,
    Region, Stmt, Type, Unit, UnitId, Var, VarId,
};

/// The variables, records and labels of closed code. Its statements are kept by whoever builds them.
#[derive(Clone, Debug)]
pub struct Closed {
    /// Holds the records, and an empty place to print at.
    program: Program,
    vars: Vec<Var>,
    next_label: u32,
    /// Where the user's variables are declared that some of these stand for.
    declarations: BTreeMap<VarId, Span>,
}

impl Default for Closed {
    fn default() -> Closed {
        let mut program = Program::default();
        let file = program.files.add(File::new("closed".into(), Default::default()));
        let span = Span { file, start: 0, end: 0 };
        let (language, macros) = (Language::Cpp(2011), Default::default());
        program.units.push(Unit { own_flags: Vec::new(), main_file: file, files: vec![file], language, macros });
        program.functions.push(Function {
            name: "closed".into(),
            qualifier: String::new(),
            kind: FunctionKind::Free,
            params: Vec::new(),
            result: Type::Void,
            body: Vec::new(),
            span,
            top_level: span,
            unit: UnitId(0),
            is_external: false,
            has_hidden_callers: false,
            asserted_pure: None,
        });
        program.loops.push(LoopSite {
            span,
            body: span,
            form: LoopForm::While,
            setup: None,
            functions: vec![FunctionId(0)],
            frozen: None,
            has_openmp: false,
            may_have_openmp: false,
            pragmas: Vec::new(),
            asserted_parallel: None,
            asserted_extents: Vec::new(),
        });
        Closed { program, vars: Vec::new(), next_label: 0, declarations: BTreeMap::new() }
    }
}

impl Closed {
    /// For the records and the sizes of types.
    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn var(&self, id: VarId) -> &Var {
        &self.vars[id.0 as usize]
    }

    pub fn var_mut(&mut self, id: VarId) -> &mut Var {
        &mut self.vars[id.0 as usize]
    }

    /// The variables that stand for the one that the user declares there.
    pub fn standing_for(&self, declaration: Span) -> impl Iterator<Item = VarId> {
        self.declarations.iter().filter(move |(_, span)| **span == declaration).map(|(var, _)| *var)
    }

    /// A new variable, printed as `name` or as near to it as is free.
    pub fn temporary(&mut self, name: impl Into<String>, ty: Type) -> VarId {
        self.vars.push(Var::temporary(name, ty));
        VarId(self.vars.len() as u32 - 1)
    }

    pub fn add_record(&mut self, record: Record) -> RecordId {
        self.program.records.push(record);
        RecordId(self.program.records.len() as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.next_label += 1;
        Label(self.next_label - 1)
    }

    pub fn place(&self, id: VarId) -> Place {
        Place::var(id, self.var(id).ty.clone())
    }

    pub fn read(&self, id: VarId) -> Expr {
        self.place(id).load()
    }

    /// Appends `T name = value;` to `out`.
    pub fn bind(&mut self, out: &mut Vec<Stmt>, name: &str, value: Expr) -> VarId {
        let var = self.temporary(name, value.ty.clone());
        out.extend([Stmt::new(crate::StmtKind::Declare(var)), Stmt::assign(self.place(var), value)]);
        var
    }

    /// Keeps printed code from declaring these names.
    pub fn reserve(&mut self, names: impl IntoIterator<Item = String>) {
        self.program.units[0].macros.extend(names);
    }

    fn is_reserved(&self, name: &str) -> bool {
        self.program.units[0].macros.contains(name) || crate::print::KEYWORDS.split(' ').any(|word| word == name)
    }

    /// A region with an empty loop and these variables, to print closed statements with.
    pub fn region(&self) -> Region<'_> {
        Region::detached(&self.program, self.vars.clone(), self.next_label)
    }

    /// A copy with the variables and labels that have been added to its [`Closed::region`].
    pub fn with_vars_of(&self, region: Region) -> Closed {
        let (vars, next_label) = region.into_added();
        Closed { program: self.program.clone(), vars, next_label, declarations: self.declarations.clone() }
    }

    /// Runs passes that take a region, such as [`crate::simplify`]'s, and keeps the variables that they add.
    pub fn edit<T>(&mut self, work: impl FnOnce(&mut Region) -> T) -> T {
        let mut region = Region::detached(&self.program, std::mem::take(&mut self.vars), self.next_label);
        let result = work(&mut region);
        (self.vars, self.next_label) = region.into_added();
        result
    }
}
