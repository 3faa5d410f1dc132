//! From the source's tree to the typed form.
//!
//! Whatever is not modelled becomes the smallest `Opaque` statement, `Unknown` value or unknown call that covers it.

mod algorithms;
mod arithmetic;
mod body;
mod calls;
mod classes;
mod containers;
mod counters;
mod expressions;
mod hls_pragmas;
mod initializers;
mod jumps;
mod lambdas;
mod libc;
mod library;
mod loops;
mod objects;
mod operators;
mod sites;
mod statements;
mod symbols;
#[cfg(test)]
mod tests;
mod types;
mod unseen;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use hotloop_source::{Declaration, Model, NodeId, NodeKind, ParseError, TypeId, TypeKind, with_deep_stack};

use crate::{Expr, FunctionId, LoopId, Place, Program, RecordId, Type, Unit, VarId};
pub use libc::math_named;

pub fn lower(model: &Model) -> Program {
    with_deep_stack(|| {
        let mut lowering = Lowering::new(model);
        lowering.find_sites();
        let definitions = model.node_ids().filter(|&node| is_concrete_definition(model, node));
        let functions: Vec<FunctionId> = definitions.filter_map(|node| lowering.function(node)).collect();
        lowering.lower_globals();
        functions.into_iter().for_each(|function| lowering.lower_body(function));
        lowering.mark_unseen_calls();
        lowering.program.is_partial = lowering.lacks_definitions();
        lowering.program.lookups = crate::region::Lookups::of(&lowering.program);
        lowering.program
    })
}

/// Parses and lowers one source that is in no file, as C17 or C++20 by the ending of `file_name`.
pub fn lower_text(file_name: &str, text: impl AsRef<[u8]>) -> Result<Program, ParseError> {
    Ok(lower(&Model::parse_text(file_name, text, &["-std=gnu++20".into()])?))
}

/// The error is what is not modelled, as a noun phrase.
type Lowered<T> = Result<T, &'static str>;

/// The program so far, and what each of the tree's declarations became.
struct Lowering<'m> {
    model: &'m Model,
    program: Program,
    survey: symbols::Survey<'m>,
    types: HashMap<TypeId, Type>,
    /// The lengths of variable-length array types.
    lengths: HashMap<TypeId, Expr>,
    records: HashMap<NodeId, RecordId>,
    records_by_shape: HashMap<String, RecordId>,
    record_sources: Vec<types::RecordSource>,
    /// By spelling.
    opaque_sources: HashMap<String, TypeId>,
    vars: HashMap<NodeId, VarId>,
    /// Those of the survey's `shared`.
    shared_vars: HashSet<VarId>,
    /// What the names of structured bindings stand for.
    bindings: HashMap<NodeId, Place>,
    functions: HashMap<NodeId, FunctionId>,
    function_nodes: Vec<NodeId>,
    started: HashSet<FunctionId>,
    closures: HashMap<NodeId, Rc<lambdas::Closure>>,
    sites: HashMap<NodeId, LoopId>,
    exposed: HashSet<(RecordId, unseen::Exposure)>,
}

impl<'m> Lowering<'m> {
    fn new(model: &'m Model) -> Lowering<'m> {
        let last_of = |choices: [&str; 2]| model.flags().iter().rev().find(|flag| choices.contains(&flag.as_str()));
        let is_set = |on: &str, off: &str| last_of([on, off]).is_some_and(|flag| flag == on);
        let units = model.units().iter().map(|unit| Unit {
            main_file: unit.main_file,
            files: unit.files.clone(),
            language: unit.language,
            own_flags: model.own_flags(unit).to_vec(),
            macros: unit.macros.keys().cloned().collect(),
        });
        let program = Program {
            pragmas: sites::possible_pragmas(model),
            hls_pragmas: hls_pragmas::of(model),
            files: model.files().clone(),
            units: units.collect(),
            strict_aliasing: !is_set("-fno-strict-aliasing", "-fstrict-aliasing"),
            signed_wraps: is_set("-fwrapv", "-fno-wrapv") || is_set("-fno-strict-overflow", "-fstrict-overflow"),
            has_short_pointers: model.units().iter().any(|unit| unit.macros.contains_key("__ILP32__")),
            prefix: hotloop_source::Prefix::of(model),
            ..Program::default()
        };
        Lowering {
            model,
            program,
            survey: symbols::Survey::of(model),
            types: HashMap::new(),
            lengths: HashMap::new(),
            records: HashMap::new(),
            records_by_shape: HashMap::new(),
            record_sources: Vec::new(),
            opaque_sources: HashMap::new(),
            vars: HashMap::new(),
            shared_vars: HashSet::new(),
            bindings: HashMap::new(),
            functions: HashMap::new(),
            function_nodes: Vec::new(),
            started: HashSet::new(),
            closures: HashMap::new(),
            sites: HashMap::new(),
            exposed: HashSet::new(),
        }
    }
}

/// Questions that lowering and rewrites often ask of the tree.
pub trait Tree {
    /// Blank for a node that declares nothing.
    fn declared(&self, node: NodeId) -> &Declaration;
    fn type_kind(&self, node: NodeId) -> &TypeKind;
    /// The declaration of the class that is the node's type.
    fn class_of(&self, node: NodeId) -> Option<NodeId>;
    fn children_of_kind(&self, node: NodeId, kind: NodeKind) -> impl Iterator<Item = NodeId>;
    /// The function that a statement is in, outside any lambda.
    fn outermost_function(&self, node: NodeId) -> NodeId;
    /// It is a template, or is part of one.
    fn is_dependent(&self, node: NodeId) -> bool;
}

impl Tree for Model {
    fn declared(&self, node: NodeId) -> &Declaration {
        static BLANK: std::sync::LazyLock<Declaration> = std::sync::LazyLock::new(Declaration::default);
        self[node].declaration.as_deref().unwrap_or(&BLANK)
    }

    fn type_kind(&self, node: NodeId) -> &TypeKind {
        self[node].ty.map_or(&TypeKind::Other, |ty| &self[ty].kind)
    }

    fn class_of(&self, node: NodeId) -> Option<NodeId> {
        match self.type_kind(node) {
            TypeKind::Record { declaration, .. } => Some(*declaration),
            _ => None,
        }
    }

    fn children_of_kind(&self, node: NodeId, kind: NodeKind) -> impl Iterator<Item = NodeId> {
        self[node].children.iter().copied().filter(move |&child| self[child].kind == kind)
    }

    fn outermost_function(&self, node: NodeId) -> NodeId {
        self.ancestors(node).filter(|&outer| self[outer].kind == NodeKind::Function).last().unwrap_or(node)
    }

    fn is_dependent(&self, node: NodeId) -> bool {
        let owners = std::iter::successors(Some(node), |&inner| self.declared(inner).owner);
        owners.chain(self.ancestors(node)).any(|outer| self.declared(outer).is_template)
    }
}

fn is_concrete_definition(model: &Model, node: NodeId) -> bool {
    model[node].kind == NodeKind::Function && model.body(node).is_some() && !model.is_dependent(node)
}
