//! The scalars that variables hold or lead to, by type, each with its role in a run of statements.

use std::collections::{BTreeSet, HashMap};

use hotloop_ir::{FieldId, FunctionId, StmtKind, Storage, Type, VarId};
use hotloop_source::Span;

use super::graph::{OUTSIDE, PartId, shape};
use super::uses::{Role, Uses};
use crate::whole::WholeProgram;
use crate::whole::liveness::is_named_after;
use crate::whole::usage::{base, is_within};

/// Beyond this many shapes, pointers are not followed.
const MOST_SHAPES: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct Data {
    pub shapes: Vec<Shape>,
    /// The position in `shapes` of each variable's elements.
    pub roots: Vec<usize>,
}

/// One element of an array, an allocation or a vector.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub size: u64,
    /// Without unions, bit-fields and opaque values.
    pub members: Vec<Member>,
    /// Those that it may lie in.
    pub variables: Vec<VarId>,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// As `.position.x`; empty if it is the whole element.
    pub path: String,
    pub offset: u64,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Numbers {
        ty: Type,
        count: u64,
        role: Role,
    },
    /// More elements, by their position in [`Data::shapes`].
    Elements(Reach, usize),
}

/// Where more elements are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// So many, in the member itself.
    Array(u64),
    /// The one that the member points at.
    One,
    /// Likewise, though it is in an array whose ends can't be found.
    OneOfMany,
    /// All of the allocation or variable that the member points into.
    Object,
    Vector,
}

/// Where a value may lie.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Home {
    parts: BTreeSet<PartId>,
    /// With the records that hold them, which may be copied whole.
    covering: BTreeSet<PartId>,
    /// A pointer on the way to it is a result, as after sorting a list, so that other data may now be found here.
    is_rearranged: bool,
}

impl Home {
    fn inner(&self, parts: BTreeSet<PartId>) -> Home {
        Home { covering: &self.covering | &parts, parts, is_rearranged: self.is_rearranged }
    }
}

struct Describer<'a, 'p> {
    whole: &'a WholeProgram<'p>,
    uses: Uses<'a, 'p>,
    shapes: Vec<Shape>,
    known: HashMap<(Type, Home), usize>,
}

pub fn data_after(whole: &WholeProgram, function: FunctionId, span: Span, roots: &[VarId]) -> Data {
    let uses = Uses::new(&whole.pointers, &whole.usage, function, span);
    let mut describer = Describer { whole, uses, shapes: Vec::new(), known: HashMap::new() };
    let roots = roots.iter().map(|var| describer.root(function, span, *var)).collect();
    Data { shapes: describer.shapes, roots }
}

impl Describer<'_, '_> {
    fn root(&mut self, function: FunctionId, span: Span, id: VarId) -> usize {
        let (whole, var) = (self.whole, &self.whole.program[id]);
        let copies = whole.pointers.vars.get(&id).into_iter().flat_map(HashMap::values);
        let home = Home::default().inner(copies.copied().collect());
        let Some(usage) = whole.usage.var(id).filter(|_| var.ty.is_scalar()) else { return self.shape(&var.ty, home) };

        let is_live = || is_named_after(whole, function, span, id) || whole.pointers.is_read_by_address(id, None);
        let role = if usage.is_shared || usage.is_address_taken {
            self.uses.role(&home.parts, Some(is_live()))
        } else {
            match (usage.writes.iter().any(|write| is_within(write.stmt, span)), is_live()) {
                (true, true) => Role::Result,
                (true, false) => Role::Scratch,
                (false, true) => Role::Kept,
                (false, false) => Role::Idle,
            }
        };
        let content = match &var.ty {
            Type::Pointer(element) => {
                let is_cursor = role == Role::Scratch && !self.names_one_allocation(id);
                (!is_cursor)
                    .then(|| self.pointee(element, self.behind(&home, role), var.is_reference || var.name == "this"))
            }
            ty => Some(Content::Numbers { ty: ty.clone(), count: 1, role }),
        };
        let members = content.map(|content| Member { path: String::new(), offset: 0, content });
        let size = whole.program.size_of(&var.ty).unwrap_or(0);
        self.shapes.push(Shape { size, members: members.into_iter().collect(), variables: vec![id] });
        self.shapes.len() - 1
    }

    /// Whether the pointer is only ever set by one call.
    fn names_one_allocation(&self, pointer: VarId) -> bool {
        let Some([write]) = self.whole.usage.var(pointer).map(|usage| &usage.writes[..]) else { return false };
        match &write.stmt.kind {
            StmtKind::Assign(_, value) => {
                base(value).as_var().is_some_and(|from| self.whole.program[from].storage == Storage::Temporary)
            }
            kind => matches!(kind, StmtKind::Call(_)),
        }
    }

    fn shape(&mut self, mut ty: &Type, home: Home) -> usize {
        while let Type::Array(array) = ty {
            ty = &array.element;
        }
        let (key, position) = ((ty.clone(), home.clone()), self.shapes.len());
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        self.known.insert(key, position);
        self.shapes.push(Shape::default());
        let mut members = Vec::new();
        if position < MOST_SHAPES {
            self.add_members(ty, &home, Spot::default(), &mut members);
        }
        let size = self.whole.program.size_of(ty).unwrap_or(0);
        self.shapes[position] = Shape { size, members, variables: self.variables(&home) };
        position
    }

    fn variables(&self, home: &Home) -> Vec<VarId> {
        let pointers = &self.whole.pointers;
        let holds = |own: &PartId| home.parts.iter().any(|part| pointers.overlap(*own, *part));
        pointers.vars.iter().filter(|(_, copies)| copies.values().any(holds)).map(|(var, _)| *var).collect()
    }

    fn add_members(&mut self, ty: &Type, home: &Home, at: Spot, out: &mut Vec<Member>) {
        let (program, graph) = (self.whole.program, &self.whole.pointers.graph);
        let role = match self.uses.role(&home.covering, None) {
            Role::Idle | Role::Kept if home.is_rearranged => Role::Result,
            role => role,
        };
        let content = match ty {
            Type::Bool | Type::Int(_) | Type::Float(_) => Content::Numbers { ty: ty.clone(), count: 1, role },
            Type::Pointer(_) if role == Role::Scratch => return,
            Type::Pointer(element) => self.pointee(element, self.behind(home, role), at.is_reference),
            Type::Vector(element) => Content::Elements(Reach::Vector, self.shape(element, self.behind(home, role))),
            Type::Array(_) => {
                let element = shape(ty);
                let sizes = program.size_of(ty).zip(program.size_of(&element));
                let Some(count) = sizes.and_then(|(all, one)| all.checked_div(one)) else { return };
                match element {
                    Type::Bool | Type::Int(_) | Type::Float(_) => Content::Numbers { ty: element, count, role },
                    _ => Content::Elements(Reach::Array(count), self.shape(ty, home.clone())),
                }
            }
            // The system's records, such as `FILE`, hold no results.
            Type::Record(record) if !program[*record].is_union && !is_the_systems(&program[*record]) => {
                for (index, field) in (0..).zip(&program[*record].fields).filter(|(_, field)| !field.is_bit_field) {
                    let id = FieldId { record: *record, index };
                    let inner = home.inner(home.parts.iter().filter_map(|part| graph.find_member(*part, id)).collect());
                    let dot = if field.name.is_empty() { "" } else { "." };
                    let (path, offset) = (format!("{}{dot}{}", at.path, field.name), at.offset + field.offset);
                    self.add_members(&field.ty, &inner, Spot { path, offset, is_reference: field.is_reference }, out);
                }
                return;
            }
            Type::Record(_) | Type::Void | Type::Opaque(_) => return,
        };
        out.push(Member { path: at.path, offset: at.offset, content });
    }

    /// Where a pointer or a vector with this role leads.
    fn behind(&self, home: &Home, role: Role) -> Home {
        let targets = home.parts.iter().filter_map(|part| self.whole.pointers.graph.contents(*part)).flatten();
        Home { is_rearranged: role == Role::Result, ..Home::default() }.inner(targets.copied().collect())
    }

    fn pointee(&mut self, element: &Type, home: Home, is_reference: bool) -> Content {
        let (program, graph) = (self.whole.program, &self.whole.pointers.graph);
        let parts = &home.parts;
        let is_retyped = |part: &PartId| graph.shape_of(*part).is_some_and(|own| *own != shape(element));
        let is_class = matches!(element, Type::Record(record) if !program[*record].is_trivial);
        let count = program.size_of(element).zip(program.size_of(&shape(element)));
        let reach = if is_reference && count.is_some_and(|(all, one)| all == one) {
            Reach::One
        } else if is_reference && parts.iter().all(|part| !graph.is_member(*part) && !is_retyped(part)) {
            Reach::Object
        } else if parts.iter().any(|part| !graph.is_array(*part)) || (is_class && parts.contains(&OUTSIDE)) {
            Reach::One
        } else if parts.iter().any(|part| graph.is_member(*part) || is_retyped(part)) {
            Reach::OneOfMany
        } else {
            Reach::Object
        };
        Content::Elements(reach, self.shape(element, home))
    }
}

/// A place within an element.
#[derive(Default)]
struct Spot {
    path: String,
    offset: u64,
    is_reference: bool,
}

fn is_the_systems(record: &hotloop_ir::Record) -> bool {
    record.span.is_none() && record.spelling.as_ref().is_some_and(|spelling| !spelling.starts_with("std::"))
}
