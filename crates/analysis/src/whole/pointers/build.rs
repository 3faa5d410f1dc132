//! Turns statements into constraints.

use std::collections::{HashMap, HashSet};

use hotloop_ir::{
    BinaryOp, Call, Callee, Expr, ExprKind, FieldId, FunctionId, FunctionKind, Header, Loop, Place, PlaceKind, Program,
    Stmt, StmtKind, Type, VarId,
};

use super::cloning::cloned_functions;
use super::graph::{ESCAPED, Graph, NULL, SetId, UNKNOWN, holds_pointers};
use super::{Access, Context, Nest, Pointers, Step};
use crate::whole::usage::{Site, Usage, is_null};

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub function: FunctionId,
    context: Context,
    /// The address of the returned value.
    result: SetId,
    nest: Option<usize>,
}

pub(super) struct Builder<'a, 'p> {
    usage: &'a Usage<'p>,
    pub program: &'p Program,
    pub found: Pointers<'p>,
    pub frame: Frame,
    stmt: Option<&'p Stmt>,
    cloned: HashSet<FunctionId>,
    common_frames: HashMap<FunctionId, Frame>,
    waiting: Vec<Frame>,
    context_count: u32,
    addresses: HashMap<(Option<Context>, VarId), SetId>,
    /// The targets and sources of `memcpy`, until the type of either is known.
    pub byte_copies: Vec<(SetId, SetId)>,
    /// The targets and sources of copies that C++ may elide, which makes them one object.
    elided_copies: Vec<(SetId, SetId)>,
}

impl<'p> Pointers<'p> {
    pub fn new(usage: &Usage<'p>) -> Pointers<'p> {
        let found = Pointers {
            graph: Graph::new(usage.program),
            contexts: HashMap::new(),
            vars: HashMap::new(),
            declared_at: HashMap::new(),
            allocations: HashMap::new(),
            nests: Vec::new(),
            accesses: Vec::new(),
            accesses_of: HashMap::new(),
            steps: HashMap::new(),
            releases: HashMap::new(),
            places: HashMap::new(),
            swapped: HashSet::new(),
            byte_copied: Vec::new(),
            stores: Vec::new(),
        };
        let mut builder = Builder {
            usage,
            program: usage.program,
            found,
            frame: Frame { function: usage.startup(), context: Context(0), result: NULL, nest: None },
            stmt: None,
            cloned: cloned_functions(usage),
            common_frames: HashMap::new(),
            waiting: Vec::new(),
            context_count: 0,
            addresses: HashMap::new(),
            byte_copies: Vec::new(),
            elided_copies: Vec::new(),
        };
        usage.functions().filter(|function| !usage.has_known_callers(*function)).for_each(|root| builder.enter(root));
        // What is left is only called from cycles that nothing enters.
        for function in usage.functions() {
            if !builder.found.contexts.contains_key(&function) {
                builder.enter(function);
            }
        }
        builder.destroy_statics();
        builder.solve()
    }
}

impl<'p> Builder<'_, 'p> {
    /// Unknown code calls `function`.
    fn enter(&mut self, function: FunctionId) {
        self.frame.nest = None;
        let frame = self.frame_for(function);
        if let Some(definition) = self.program.functions.get(function.0 as usize) {
            for &param in &definition.params {
                let address = self.var_address(frame.context, param);
                self.copy(address, UNKNOWN, &self.program[param].ty);
            }
            self.copy(UNKNOWN, frame.result, &definition.result);
        }
        self.run_waiting();
    }

    /// Static objects are destroyed at the exit, where no statement shows it.
    fn destroy_statics(&mut self) {
        let (program, usage) = (self.program, self.usage);
        let destructors =
            Vec::from_iter(usage.functions().zip(&program.functions).filter(|it| it.1.name.starts_with('~')));
        for var in (0..program.vars.len() as u32).map(VarId).filter(|var| usage.is_static(*var)) {
            if program[var].ty.is_scalar() {
                continue;
            }
            let address = self.var_address(Context(0), var);
            let anatomy = self.anatomy(address, &program[var].ty);
            for &(id, function) in &destructors {
                if let (FunctionKind::Method(record), &[this]) = (function.kind, &function.params[..])
                    && let Some(&objects) = anatomy.get(&Type::Record(record))
                {
                    self.frame.nest = None;
                    let context = self.frame_for(id).context;
                    let this = self.var_address(context, this);
                    self.store(this, objects, None);
                }
            }
        }
        self.run_waiting();
    }

    fn run_waiting(&mut self) {
        while let Some(frame) = self.waiting.pop() {
            self.frame = frame;
            self.block(self.usage.body(frame.function));
        }
    }

    fn frame_for(&mut self, function: FunctionId) -> Frame {
        if let Some(frame) = self.common_frames.get(&function) {
            return *frame;
        }
        let is_cloned = self.cloned.contains(&function);
        let ty = self.program.functions.get(function.0 as usize).map(|definition| &definition.result);
        let result = self.found.graph.object(ty);
        let result = self.found.graph.set_of(result);
        self.context_count += 1;
        let context = Context(self.context_count);
        let frame = Frame { function, context, result, nest: self.frame.nest.filter(|_| is_cloned) };
        self.found.contexts.entry(function).or_default().push(context);
        self.waiting.push(frame);
        if !is_cloned {
            self.common_frames.insert(function, frame);
        }
        frame
    }

    fn solve(mut self) -> Pointers<'p> {
        self.found.graph.solve();
        while self.type_byte_copies() | self.expose_elided_copies() {
            self.found.graph.solve();
        }
        let mut found = self.found;
        for (position, access) in found.accesses.iter().enumerate() {
            for part in found.graph.parts(access.pointer) {
                found.accesses_of.entry(found.graph.object_of(*part)).or_default().push(position);
            }
        }
        found
    }

    fn type_byte_copies(&mut self) -> bool {
        let before = self.byte_copies.len();
        for (to, from) in std::mem::take(&mut self.byte_copies) {
            let graph = &mut self.found.graph;
            let mut parts = graph.parts(from).iter().chain(graph.parts(to)).filter(|part| !graph.has_escaped(**part));
            match parts.find_map(|part| graph.shape_of(*part)).cloned() {
                Some(ty) => {
                    graph.view(to, &ty);
                    graph.view(from, &ty);
                    self.copy(to, from, &ty);
                    self.found.byte_copied.push(ty);
                }
                None => self.byte_copies.push((to, from)),
            }
        }
        self.byte_copies.len() < before
    }

    /// A pointer to an object that is built in place of its copy is a pointer to the copy.
    fn expose_elided_copies(&mut self) -> bool {
        if self.elided_copies.is_empty() {
            return false;
        }
        let graph = &self.found.graph;
        let kept = graph.objects_kept_by_members();
        let is_kept = |set: SetId| graph.parts(set).iter().any(|part| kept.contains(&graph.object_of(*part)));
        let (exposed, rest): (Vec<_>, _) = self.elided_copies.iter().partition(|(_, from)| is_kept(*from));
        self.elided_copies = rest;
        for (to, from) in &exposed {
            self.found.graph.flow(*to, ESCAPED);
            self.found.graph.flow(*from, ESCAPED);
        }
        !exposed.is_empty()
    }

    fn block(&mut self, body: &'p [Stmt]) {
        body.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &'p Stmt) {
        let site = Site { function: self.frame.function, stmt };
        self.stmt = Some(stmt);
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                let address = self.access(place, true);
                self.assign(address, &place.ty, value, Some(site));
            }
            StmtKind::Call(call) => match &call.callee {
                Callee::Function(callee) => self.call(*callee, call, site),
                Callee::External { effects, .. } => self.library_call(call, effects, site),
            },
            StmtKind::If(condition, then, otherwise) => {
                self.value(condition);
                self.block(then);
                self.block(otherwise);
            }
            StmtKind::Loop(repeated) => self.repeat(repeated),
            StmtKind::Block(_, body) => self.block(body),
            StmtKind::Return(Some(value)) => {
                let ty = self.result_type().unwrap_or(&value.ty);
                self.assign(self.frame.result, ty, value, None);
            }
            StmtKind::Opaque { mentions, .. } => {
                for var in mentions {
                    let address = self.var_address(self.frame.context, *var);
                    self.found.graph.flow(address, ESCAPED);
                }
                self.copy(self.frame.result, UNKNOWN, self.result_type().unwrap_or(&Type::Void));
            }
            StmtKind::Declare(_) | StmtKind::Exit(_) | StmtKind::Return(None) | StmtKind::Verbatim(_) => {}
        }
    }

    fn result_type(&self) -> Option<&'p Type> {
        self.program.functions.get(self.frame.function.0 as usize).map(|function| &function.result)
    }

    fn repeat(&mut self, repeated: &'p Loop) {
        match &repeated.header {
            Header::Counted(counter) => {
                let ty = &self.program[counter.var].ty;
                let address = self.var_address(self.frame.context, counter.var);
                if self.usage.is_static(counter.var) {
                    self.note_access(address, true, true);
                }
                self.assign(address, ty, &counter.start, None);
                self.value(&counter.bound);
                self.value(&counter.step);
                if let Type::Pointer(element) = ty {
                    let pointer = self.found.graph.load(address);
                    self.found.graph.view(pointer, element);
                    self.found.graph.step(pointer);
                }
            }
            Header::While(condition) => _ = self.value(condition),
        }
        let outer = self.frame.nest;
        if let Some(site) = repeated.site {
            self.frame.nest = Some(self.found.nests.len());
            self.found.nests.push(Nest { context: self.frame.context, site, outer });
        }
        self.block(&repeated.body);
        self.frame.nest = outer;
    }

    fn call(&mut self, callee: FunctionId, call: &'p Call, site: Site<'p>) {
        let frame = self.frame_for(callee);
        self.note_step(Step::Call(frame.context));
        let definition = &self.program[callee];
        for (position, arg) in call.args.iter().enumerate() {
            match definition.params.get(position) {
                Some(&param) => {
                    let address = self.var_address(frame.context, param);
                    self.assign(address, &self.program[param].ty, arg, None);
                }
                None => self.assign(UNKNOWN, &arg.ty, arg, None),
            }
        }
        let Some(place) = &call.result else { return };
        let address = self.access(place, true);
        if place.ty.is_pointer() && definition.result.is_pointer() {
            let value = self.found.graph.load(frame.result);
            self.store(address, value, Some(site));
        } else if place.ty == definition.result {
            self.copy_or_elide(address, frame.result, &place.ty);
        } else {
            self.copy(UNKNOWN, frame.result, &definition.result);
            self.copy(address, UNKNOWN, &place.ty);
        }
    }

    pub fn assign(&mut self, address: SetId, ty: &Type, value: &'p Expr, site: Option<Site<'p>>) {
        let set = self.value(value);
        match (ty.is_pointer(), value.ty.is_pointer()) {
            (true, true) => self.store(address, set, site),
            (false, false) if *ty == value.ty => self.copy_or_elide(address, set, ty),
            (false, true) => {
                self.found.graph.flow(set, ESCAPED);
                self.copy(address, UNKNOWN, ty);
            }
            (_, false) => {
                self.copy(UNKNOWN, set, &value.ty);
                self.copy(address, UNKNOWN, ty);
            }
        }
    }

    pub fn store(&mut self, address: SetId, value: SetId, site: Option<Site<'p>>) {
        if value != NULL {
            self.found.graph.store(address, value);
            self.found.stores.push((address, site));
        }
    }

    fn copy_or_elide(&mut self, to: SetId, from: SetId, ty: &Type) {
        if matches!(ty, Type::Record(record) if !self.program[*record].is_trivial) {
            self.elided_copies.push((to, from));
        }
        self.copy(to, from, ty);
    }

    /// Copies the pointers of a `ty` between two addresses. Vectors may be moved, so their storage goes along.
    pub fn copy(&mut self, to: SetId, from: SetId, ty: &Type) {
        match ty {
            Type::Pointer(_) | Type::Vector(_) => {
                let value = self.found.graph.load(from);
                self.store(to, value, None);
            }
            Type::Array(array) => self.copy(to, from, &array.element),
            Type::Record(record) => {
                for (index, field) in self.program[*record].fields.iter().enumerate() {
                    if holds_pointers(self.program, &field.ty) {
                        let id = FieldId { record: *record, index: index as u32 };
                        let (to, from) = (self.found.graph.member(to, id), self.found.graph.member(from, id));
                        self.copy(to, from, &field.ty);
                    }
                }
            }
            _ => {}
        }
    }

    /// What a pointer points at, or where a value of another type that holds pointers lies.
    pub fn value(&mut self, expr: &'p Expr) -> SetId {
        match &expr.kind {
            ExprKind::Int(0) | ExprKind::Float(_) => NULL,
            ExprKind::Int(_) | ExprKind::Constant(_) | ExprKind::Unknown => UNKNOWN,
            ExprKind::Load(place) if place.ty.is_pointer() => self.load(place),
            ExprKind::Load(place) | ExprKind::VectorSize(place) => self.access(place, false),
            ExprKind::VectorData(place) => self.load(place),
            ExprKind::Address(place) => self.address(place),
            ExprKind::Binary(BinaryOp::Offset, pointer, offset) => {
                let set = self.value(pointer);
                self.value(offset);
                if offset.as_int() != Some(0) {
                    let element = pointer.ty.element().filter(|element| **element != Type::Void);
                    self.found.graph.view(set, element.unwrap_or(&super::library::BYTE));
                    self.found.graph.step(set);
                }
                set
            }
            ExprKind::Cast(inner) => {
                let set = self.value(inner);
                match (&inner.ty, &expr.ty) {
                    _ if is_null(inner) => return NULL,
                    (Type::Pointer(_), Type::Pointer(_)) => return set,
                    (_, Type::Bool | Type::Void) => {}
                    (Type::Pointer(_), _) => self.found.graph.flow(set, ESCAPED),
                    (from, _) => self.copy(UNKNOWN, set, from),
                }
                UNKNOWN
            }
            ExprKind::Select(condition, then, otherwise) => {
                self.value(condition);
                let arms = [self.value(then), self.value(otherwise)];
                if holds_pointers(self.program, &expr.ty) { self.found.graph.union(&arms) } else { NULL }
            }
            ExprKind::Unary(_, operand) => self.computed([&**operand]),
            ExprKind::Binary(_, left, right) => self.computed([&**left, &**right]),
            ExprKind::Math(_, args) => self.computed(args),
        }
    }

    fn computed(&mut self, operands: impl IntoIterator<Item = &'p Expr>) -> SetId {
        operands.into_iter().for_each(|operand| _ = self.value(operand));
        UNKNOWN
    }

    fn load(&mut self, place: &'p Place) -> SetId {
        let address = self.access(place, false);
        self.found.graph.load(address)
    }

    pub fn access(&mut self, place: &'p Place, is_write: bool) -> SetId {
        let is_plain = |var| self.usage.var(var).is_some_and(|found| !found.is_address_taken && !found.is_shared);
        if place.ty.is_scalar() && !place.ty.is_pointer() && place.as_var().is_some_and(is_plain) {
            return NULL;
        }
        let pointer = self.address(place);
        self.found.places.insert(self.found.accesses.len(), place);
        self.note_access(pointer, is_write, place.root_var().is_some());
        pointer
    }

    pub fn note_access(&mut self, pointer: SetId, is_write: bool, is_by_name: bool) {
        self.note_step(Step::Access(self.found.accesses.len()));
        self.found.accesses.push(Access { pointer, is_write, is_by_name, nest: self.frame.nest });
    }

    pub fn note_release(&mut self, stmt: &'p Stmt, pointer: SetId) {
        self.found.releases.entry(self.frame.context).or_default().push((stmt, pointer));
    }

    fn note_step(&mut self, step: Step) {
        self.found.steps.entry(self.frame.context).or_default().extend(self.stmt.map(|stmt| (stmt, step)));
    }

    fn address(&mut self, place: &'p Place) -> SetId {
        match &place.kind {
            PlaceKind::Var(var) => self.var_address(self.frame.context, *var),
            PlaceKind::Deref(pointer) => {
                let set = self.value(pointer);
                self.found.graph.view(set, &place.ty);
                set
            }
            PlaceKind::Field(whole, field) => {
                let set = self.address(whole);
                self.found.graph.member(set, *field)
            }
            PlaceKind::Index(array, index) => {
                self.value(index);
                self.address(array)
            }
        }
    }

    fn var_address(&mut self, context: Context, var: VarId) -> SetId {
        let context = self.usage.var(var).filter(|found| !found.is_shared).map(|_| context);
        *self.addresses.entry((context, var)).or_insert_with(|| {
            let part = self.found.graph.object(Some(&self.program[var].ty));
            if let Some(span) = self.usage.program[var].span.filter(|_| !self.found.vars.contains_key(&var)) {
                self.found.declared_at.entry(span).or_default().push(var);
            }
            self.found.vars.entry(var).or_default().insert(context, part);
            let address = self.found.graph.set_of(part);
            if self.usage.is_named_unseen(var) {
                self.found.graph.flow(address, ESCAPED);
            }
            address
        })
    }
}
