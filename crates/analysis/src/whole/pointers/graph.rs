//! The inclusion constraints and their solver.
//!
//! A pointer points at a *part* of an object: the object itself or a member, with all elements of an array as one.
//! That is exact only while the object is used with one type. An object used with another is *punned*: the pointers in
//! it escape, and those read from it are unknown. An unknown pointer may lead into any object that escaped.

use std::collections::{BTreeSet, HashMap};

use hotloop_ir::{FieldId, Program, RecordId, Type};

/// A set of parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SetId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PartId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(u32);

/// All memory that unknown code can reach.
pub const OUTSIDE: PartId = PartId(0);
/// Holds only [`OUTSIDE`].
pub const UNKNOWN: SetId = SetId(0);
pub const ESCAPED: SetId = SetId(1);
pub const NULL: SetId = SetId(2);

#[derive(Default)]
struct Object {
    is_punned: bool,
    has_escaped: bool,
    cells: Vec<(PartId, SetId)>,
    /// For a vector's storage: the part that is that vector.
    vector: Option<PartId>,
}

struct Part {
    object: ObjectId,
    /// The whole object, where this is a member.
    root: PartId,
    /// An allocation takes the type of its first use.
    shape: Option<Type>,
    /// A pointer to it may be stepped without leaving it.
    is_array: bool,
    /// What the pointer or vector here points at.
    cell: Option<SetId>,
}

/// What is done with each member of a set.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Use {
    View(Type),
    Step,
    /// So many bytes are used from there.
    Span(Option<u64>),
    Member(FieldId),
    Load,
    Store(SetId),
    Flow(SetId),
}

#[derive(Default)]
struct Set {
    members: BTreeSet<PartId>,
    /// Each use, with the set that takes its results.
    uses: Vec<(Use, SetId)>,
}

pub struct Graph<'p> {
    pub program: &'p Program,
    objects: Vec<Object>,
    parts: Vec<Part>,
    sets: Vec<Set>,
    members: HashMap<(PartId, FieldId), PartId>,
    results: HashMap<(SetId, Use), SetId>,
    /// A part, and the set and position of a use that has yet to see it.
    pending: Vec<(PartId, SetId, usize)>,
}

/// The type of the parts that a `ty` is made of.
pub fn shape(ty: &Type) -> Type {
    match ty {
        Type::Array(array) => shape(&array.element),
        Type::Pointer(_) => Type::Void.pointer_to(),
        _ => ty.clone(),
    }
}

/// Whether it holds a pointer or a vector that is followed. Those in an opaque value have all escaped.
pub fn holds_pointers(program: &Program, ty: &Type) -> bool {
    match ty {
        Type::Pointer(_) | Type::Vector(_) => true,
        Type::Array(array) => holds_pointers(program, &array.element),
        Type::Record(record) => program[*record].fields.iter().any(|field| holds_pointers(program, &field.ty)),
        _ => false,
    }
}

impl<'p> Graph<'p> {
    pub fn new(program: &'p Program) -> Graph<'p> {
        let mut graph = Graph {
            program,
            objects: Vec::new(),
            parts: Vec::new(),
            sets: [UNKNOWN, ESCAPED, NULL].map(|_| Set::default()).into(),
            members: HashMap::new(),
            results: HashMap::new(),
            pending: Vec::new(),
        };
        graph.object(None);
        graph.insert(UNKNOWN, OUTSIDE);
        graph.insert(ESCAPED, OUTSIDE);
        graph
    }

    pub fn object(&mut self, ty: Option<&Type>) -> PartId {
        let (object, root) = (ObjectId(self.objects.len() as u32), PartId(self.parts.len() as u32));
        self.objects.push(Object::default());
        self.parts.push(Part { object, root, shape: ty.map(shape), is_array: true, cell: None });
        root
    }

    pub fn set(&mut self) -> SetId {
        self.sets.push(Set::default());
        SetId(self.sets.len() as u32 - 1)
    }

    pub fn set_of(&mut self, part: PartId) -> SetId {
        let set = self.set();
        self.insert(set, part);
        set
    }

    pub fn union(&mut self, sets: &[SetId]) -> SetId {
        let all = self.set();
        sets.iter().for_each(|set| self.flow(*set, all));
        all
    }

    pub fn flow(&mut self, from: SetId, to: SetId) {
        self.add_use(from, Use::Flow(to));
    }

    /// The parts are used as values of type `ty`.
    pub fn view(&mut self, pointer: SetId, ty: &Type) {
        if *ty != Type::Void {
            self.add_use(pointer, Use::View(shape(ty)));
        }
    }

    pub fn step(&mut self, pointer: SetId) {
        self.add_use(pointer, Use::Step);
    }

    pub fn span(&mut self, pointer: SetId, bytes: Option<u64>) {
        self.add_use(pointer, Use::Span(bytes));
    }

    pub fn member(&mut self, pointer: SetId, field: FieldId) -> SetId {
        self.add_use(pointer, Use::Member(field))
    }

    pub fn load(&mut self, pointer: SetId) -> SetId {
        self.add_use(pointer, Use::Load)
    }

    pub fn store(&mut self, pointer: SetId, value: SetId) {
        self.add_use(pointer, Use::Store(value));
    }

    fn add_use(&mut self, set: SetId, what: Use) -> SetId {
        if set == NULL {
            return NULL;
        }
        let key = (set, what);
        if let Some(result) = self.results.get(&key) {
            return *result;
        }
        let result = if matches!(key.1, Use::Member(_) | Use::Load) { self.set() } else { NULL };
        let found = &mut self.sets[set.0 as usize];
        self.pending.extend(found.members.iter().map(|part| (*part, set, found.uses.len())));
        found.uses.push((key.1.clone(), result));
        self.results.insert(key, result);
        result
    }

    fn insert(&mut self, set: SetId, part: PartId) {
        let found = &mut self.sets[set.0 as usize];
        if !found.members.insert(part) {
            return;
        }
        self.pending.extend((0..found.uses.len()).map(|position| (part, set, position)));
        if set == ESCAPED {
            self.owner_mut(part).has_escaped = true;
            self.pun(part);
        }
    }

    pub fn solve(&mut self) {
        while let Some((part, set, position)) = self.pending.pop() {
            let (what, result) = self.sets[set.0 as usize].uses[position].clone();
            self.apply(what, part, result);
        }
    }

    fn apply(&mut self, what: Use, part: PartId, result: SetId) {
        let found = &self.parts[part.0 as usize];
        match what {
            Use::Flow(to) => self.insert(to, part),
            Use::View(ty) => self.expect(part, ty),
            Use::Step if found.is_array => {}
            Use::Step => self.pun(part),
            Use::Span(bytes) => {
                let size = found.shape.as_ref().and_then(|ty| self.program.size_of(ty));
                if !found.is_array && bytes.zip(size).is_none_or(|(bytes, size)| bytes > size) {
                    self.pun(part);
                }
            }
            Use::Member(field) => {
                let member = self.member_part(part, field);
                self.insert(result, member);
            }
            Use::Load if self.is_punned(part) => self.insert(result, OUTSIDE),
            Use::Load => {
                let cell = self.cell(part);
                self.flow(cell, result);
            }
            Use::Store(value) if self.is_punned(part) => self.flow(value, ESCAPED),
            Use::Store(value) => {
                let cell = self.cell(part);
                self.flow(value, cell);
            }
        }
    }

    fn expect(&mut self, part: PartId, ty: Type) {
        if *self.parts[part.0 as usize].shape.get_or_insert_with(|| ty.clone()) != ty {
            self.pun(part);
        }
    }

    fn pun(&mut self, part: PartId) {
        let object = self.owner_mut(part);
        if !std::mem::replace(&mut object.is_punned, true) {
            for (_, cell) in object.cells.clone() {
                self.flow(UNKNOWN, cell);
                self.flow(cell, ESCAPED);
            }
        }
    }

    fn member_part(&mut self, whole: PartId, field: FieldId) -> PartId {
        let record = Type::Record(field.record);
        if self.program[field.record].is_union && holds_pointers(self.program, &record) {
            self.pun(whole);
        }
        self.expect(whole, record);
        let Part { object, root, .. } = self.parts[whole.0 as usize];
        if self.is_punned(whole) {
            return root;
        }
        let ty = &self.program[field].ty;
        *self.members.entry((whole, field)).or_insert_with(|| {
            let is_array = matches!(ty, Type::Array(_));
            self.parts.push(Part { object, root, shape: Some(shape(ty)), is_array, cell: None });
            PartId(self.parts.len() as u32 - 1)
        })
    }

    fn cell(&mut self, part: PartId) -> SetId {
        if let Some(cell) = self.parts[part.0 as usize].cell {
            return cell;
        }
        let cell = self.set();
        self.parts[part.0 as usize].cell = Some(cell);
        self.owner_mut(part).cells.push((part, cell));
        if let Some(Type::Vector(element)) = self.shape_of(part).cloned() {
            let storage = self.storage(part, &element);
            self.insert(cell, storage);
        }
        cell
    }

    /// The vectors of a recursive type share the storage of the outermost, or there would be no end to them.
    fn storage(&mut self, vector: PartId, element: &Type) -> PartId {
        let mut inner = vector;
        while let Some(outer) = self.owner(inner).vector {
            if self.shape_of(outer) == self.shape_of(vector) {
                return self.parts[inner.0 as usize].root;
            }
            inner = outer;
        }
        let storage = self.object(Some(element));
        self.owner_mut(storage).vector = Some(vector);
        storage
    }

    fn owner(&self, part: PartId) -> &Object {
        &self.objects[self.object_of(part).0 as usize]
    }

    fn owner_mut(&mut self, part: PartId) -> &mut Object {
        let object = self.object_of(part);
        &mut self.objects[object.0 as usize]
    }

    pub fn object_of(&self, part: PartId) -> ObjectId {
        self.parts[part.0 as usize].object
    }

    pub fn shape_of(&self, part: PartId) -> Option<&Type> {
        self.parts[part.0 as usize].shape.as_ref()
    }

    pub fn is_member(&self, part: PartId) -> bool {
        self.parts[part.0 as usize].root != part
    }

    pub fn is_array(&self, part: PartId) -> bool {
        self.parts[part.0 as usize].is_array
    }

    pub fn is_punned(&self, part: PartId) -> bool {
        self.owner(part).is_punned
    }

    pub fn is_punned_anywhere(&self, record: RecordId) -> bool {
        let mut uses =
            self.results.keys().filter(|(_, what)| matches!(what, Use::Member(field) if field.record == record));
        uses.any(|(set, _)| self.parts(*set).iter().any(|part| self.is_punned(*part)))
    }

    pub fn has_escaped(&self, part: PartId) -> bool {
        self.owner(part).has_escaped
    }

    pub fn parts(&self, set: SetId) -> &BTreeSet<PartId> {
        &self.sets[set.0 as usize].members
    }

    /// `part`, and the storage of the vectors in its object, at any depth.
    pub fn with_storage(&self, part: PartId) -> BTreeSet<PartId> {
        let (mut found, mut waiting) = (BTreeSet::from([part]), vec![part]);
        while let Some(holder) = waiting.pop() {
            let vectors =
                self.owner(holder).cells.iter().filter(|(at, _)| matches!(self.shape_of(*at), Some(Type::Vector(_))));
            waiting.extend(vectors.flat_map(|(_, cell)| self.parts(*cell)).filter(|storage| found.insert(**storage)));
        }
        found
    }

    /// The objects that have escaped, or that a member of some record points into.
    pub fn objects_kept_by_members(&self) -> BTreeSet<ObjectId> {
        let cells = self.members.values().filter_map(|member| self.parts[member.0 as usize].cell);
        cells.chain([ESCAPED]).flat_map(|cell| self.parts(cell)).map(|part| self.object_of(*part)).collect()
    }

    /// `None` if the program never names that member there.
    pub fn find_member(&self, whole: PartId, field: FieldId) -> Option<PartId> {
        if self.is_punned(whole) { Some(whole) } else { self.members.get(&(whole, field)).copied() }
    }

    /// What the pointer or vector in `part` points at; `None` if the program never uses it as one.
    pub fn contents(&self, part: PartId) -> Option<&BTreeSet<PartId>> {
        Some(self.parts(if self.is_punned(part) { UNKNOWN } else { self.parts[part.0 as usize].cell? }))
    }
}
