//! The calls that a region could not inline.

use std::collections::HashSet;

use hotloop_ir::{
    ArgumentUse, Call, Callee, Effects, Expr, ExprKind, FunctionId, FunctionKind, Node, Place, PlaceKind, Reach, Stmt,
    StmtKind, Storage, Type, walk,
};
use hotloop_source::Span;

use super::Tracer;
use super::places::Location;
use super::values::is_integral;
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Cond, LONG_RANGE, Level, LoopShape, Meaning, Poly, Symbol};
use crate::whole::Purity;

/// These end the program as a crash does, which any iteration of a parallel loop may do too.
const CRASHES: &[&str] = &["__assert_fail", "abort", "__builtin_trap", "__builtin_unreachable"];

/// Types that own themselves, as a tree of vectors does, are followed this far.
const MAX_OWNERSHIP: u32 = 4;

/// What the statement itself does that no order of iterations but their own allows.
pub fn barrier(stmt: &Stmt, span: Option<Span>) -> Option<Refusal> {
    match &stmt.kind {
        StmtKind::Opaque { what, .. } => Some(Refusal::opaque(what, span)),
        StmtKind::Call(Call { callee: Callee::External { name, effects, .. }, .. }) => match effects {
            Effects::Terminates if !CRASHES.contains(&name.as_str()) => Some(Refusal::terminates(name, span)),
            Effects::Ordered(_) => Some(Refusal::ordered(name, span)),
            Effects::Unknown => Some(Refusal::unknown_call(name, span)),
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Tracer<'a, '_, '_> {
    pub fn call(&mut self, call: &'a Call) {
        let values: Vec<_> = call.args.iter().map(|arg| self.exact(arg)).collect();
        let mut result = None;
        match &call.callee {
            Callee::Function(function) => self.call_defined(*function),
            Callee::External { name, effects, .. } => match effects {
                Effects::Arguments(uses) => {
                    // What a call reads, it reads before it writes.
                    for is_write in [false, true] {
                        (0..uses.len()).for_each(|at| self.use_argument(&call.args, &values, at, uses[at], is_write));
                    }
                    if uses
                        .iter()
                        .filter(|usage| matches!(usage, ArgumentUse::Writes(_) | ArgumentUse::Updates(_)))
                        .count()
                        > 1
                    {
                        self.forget_storage();
                    }
                }
                Effects::Allocates => {
                    let loops = self.running.iter().copied().collect();
                    result = Some(self.trace.symbols.add(Symbol { loops, ..Symbol::pointer(Meaning::Fresh) }).into());
                }
                Effects::Frees => self.use_argument(&call.args, &values, 0, ArgumentUse::Updates(Reach::Array), true),
                Effects::AssertedPure => {
                    self.trace.pure_calls.push((name.clone(), self.span));
                    (0..values.len()).for_each(|at| {
                        self.use_argument(&call.args, &values, at, ArgumentUse::Reads(Reach::Array), false)
                    });
                }
                Effects::Terminates | Effects::Ordered(_) | Effects::Unknown => {}
            },
        }
        if let Some(place) = &call.result {
            let value =
                result.unwrap_or_else(|| if is_integral(&place.ty) { self.opaque(&place.ty) } else { Poly::default() });
            self.store(place, value);
        }
    }

    /// A swap or a move hands a vector's elements to another, so pointers to them no longer say whose they are.
    fn forget_storage(&mut self) {
        for (var, value) in self.state.values.clone() {
            if self.trace.symbols.split(&value).is_some_and(|(base, _)| self.trace.is_storage(base)) {
                let unknown = self.opaque(&self.trace.region.var(var).ty.clone());
                self.state.values.insert(var, unknown);
            }
        }
    }

    fn use_argument(&mut self, args: &'a [Expr], values: &[Poly], at: usize, usage: ArgumentUse, is_write: bool) {
        let (reach, is_partial) = match (usage, is_write) {
            (ArgumentUse::Reads(reach), false) | (ArgumentUse::Updates(reach), _) => (reach, true),
            (ArgumentUse::Writes(reach), true) => (reach, false),
            _ => return,
        };
        let Some((pointer, address)) = args.get(at).zip(values.get(at)).filter(|(arg, _)| arg.ty.is_pointer()) else {
            return;
        };
        let mut typed = pointer;
        while let ExprKind::Cast(inner) = &typed.kind
            && inner.ty.is_pointer()
        {
            typed = inner;
        }
        if matches!(typed.kind, ExprKind::Constant(_) | ExprKind::Int(_)) {
            return;
        }
        let ty = typed.ty.element().cloned().unwrap_or(Type::Void);
        let mut location = Location { is_partial, ..self.location(address.clone(), Some(pointer), &ty) };
        let bytes = match reach {
            Reach::Object => return self.touch(location, is_write, 0),
            Reach::Bytes(at) => values.get(at).map(|bytes| self.unwrapped(bytes)),
            Reach::Until(at) => values.get(at).map(|end| end - address),
            Reach::Array => None,
        };
        location.is_punned = !matches!(reach, Reach::Until(_));
        match bytes {
            Some(bytes) => self.touch_each(location, &bytes, is_write),
            None => self.touch(Location { size: None, ..location }, is_write, 0),
        }
    }

    /// Accesses `bytes` from a location on, as a loop over its elements would.
    fn touch_each(&mut self, mut location: Location<'a>, bytes: &Poly, is_write: bool) {
        let is_whole = |&size: &i128| size > 0 && bytes.shrunk(size).times(size) == *bytes;
        let size = location.size.filter(is_whole).unwrap_or(1);
        let walker = self.trace.region.temporary("element", Type::LONG);
        let (outside, symbols) = (self.state.scope, &mut self.trace.symbols);
        let (number, end) = (symbols.loops.len(), bytes.shrunk(size));
        let symbol = Symbol::new(Meaning::Counter(number), (0, LONG_RANGE.1));
        let counter =
            symbols.add(Symbol { expr: Some(self.trace.region.read(walker)), loops: [number].into(), ..symbol });
        let domain = Cond::less(&counter.into(), &end);
        symbols.loops.push(LoopShape { counter, walker, end: Some(end), stride: 1.into(), domain });
        self.state.scope = symbols.enter(Some(outside), Level::Loop(number));
        self.running.push(number);
        (location.address, location.size) = (&location.address + &Poly::from(counter).times(size), Some(size));
        self.touch(location, is_write, 0);
        self.running.pop();
        self.state.scope = outside;
    }

    /// Accesses an object and the elements of the vectors in it.
    fn touch(&mut self, location: Location<'a>, is_write: bool, depth: u32) {
        let mut address = location.address.clone();
        if location.size.is_none() {
            address = &address + &self.opaque(&Type::LONG);
        }
        let ty = location.ty.clone();
        self.record(location, None, is_write);
        self.touch_owned(&address, &ty, is_write, depth);
    }

    fn touch_owned(&mut self, address: &Poly, ty: &Type, is_write: bool, depth: u32) {
        let program = self.trace.region.program;
        match ty {
            Type::Vector(_) if depth == MAX_OWNERSHIP => {
                self.refuse(Refusal::opaque("a deeply nested container", self.span))
            }
            Type::Vector(element) => {
                let storage = self.storage(address.clone(), None);
                self.touch(
                    Location { size: None, ..self.location(storage.into(), None, element) },
                    is_write,
                    depth + 1,
                );
            }
            Type::Record(record) if !program[*record].is_trivial => {
                for field in &program[*record].fields {
                    self.touch_owned(&address.plus(field.offset.into()), &field.ty, is_write, depth);
                }
            }
            Type::Array(array) if !array.element.is_scalar() => {
                let any = &self.opaque(&Type::LONG) + address;
                self.touch_owned(&any, &array.element, is_write, depth);
            }
            _ => {}
        }
    }

    fn call_defined(&mut self, function: FunctionId) {
        let callee = &self.trace.region.program[function];
        match self.trace.whole.purity(function) {
            Purity::Const => return,
            Purity::ReadOnly => {}
            Purity::Impure(_) if callee.asserted_pure.is_some() => {
                self.trace.pure_calls.push((callee.name.clone(), callee.asserted_pure));
            }
            Purity::Impure(cause) => return self.refuse(Refusal::impure_call(&callee.name, self.span, cause)),
        }
        self.read_as(function, &mut HashSet::new());
    }

    /// Records what a function that writes nothing may read, by the pointers and types that its body uses.
    fn read_as(&mut self, function: FunctionId, seen: &mut HashSet<FunctionId>) {
        if !seen.insert(function) {
            return;
        }
        let callee = &self.trace.region.program[function];
        let captures = matches!(callee.kind, FunctionKind::Lambda(_));
        walk(&callee.body, &mut |node| match node {
            Node::Expr(Expr {
                kind: ExprKind::Load(place) | ExprKind::VectorData(place) | ExprKind::VectorSize(place),
                ..
            }) => {
                self.read_somewhere(place, captures);
            }
            Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) => match call.callee {
                Callee::Function(inner) => self.read_as(inner, seen),
                Callee::External { .. } => {
                    for arg in call.args.iter().filter(|arg| arg.ty.is_pointer()) {
                        let address = self.opaque(&arg.ty);
                        // Without the pointer, this stands for whatever the argument owns too.
                        let pointer = Some(arg).filter(|_| arg.ty.element().is_some_and(Type::is_scalar));
                        self.record(self.location(address, pointer, &Type::Void), None, false);
                    }
                }
            },
            _ => {}
        });
    }

    fn read_somewhere(&mut self, place: &'a Place, captures: bool) {
        let (mut root, mut is_punned) = (place, false);
        while let PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) = &root.kind {
            is_punned |= matches!(whole.ty, Type::Record(record) if self.trace.region.program[record].is_union);
            root = whole;
        }
        let location = match &root.kind {
            PlaceKind::Deref(pointer) => {
                let address = self.opaque(&pointer.ty);
                self.location(address, Some(pointer), &root.ty)
            }
            PlaceKind::Var(var) => {
                let storage = self.trace.region.var(*var).storage;
                if !captures && !matches!(storage, Storage::Static { .. } | Storage::ThreadLocal) {
                    return;
                }
                if self.assigned.contains(var) && self.is_tracked(*var) {
                    self.refuse(Refusal::read_by_callee(&self.trace.region.var(*var).name, self.span));
                }
                let location = self.variable(*var);
                self.record(location, None, false);
                return;
            }
            _ => return,
        };
        self.record(Location { size: None, is_punned, ty: place.ty.clone(), ..location }, None, false);
    }
}
