//! Places as addresses, and the loads and stores made at them.

pub use hotloop_ir::closed::first_element;
use hotloop_ir::{Expr, Place, PlaceKind, Storage, Type, VarId};

use super::values::{atom_range, is_integral};
use super::{Access, Definition, Tracer};
use crate::loops::explain::Refusal;
use crate::loops::symbolic::{Atom, Cond, LONG_RANGE, Meaning, Poly, Side, Symbol};

/// No vector has more elements than this.
const MAX_LENGTH: i128 = 1 << 56;

#[derive(Clone)]
pub struct Location<'a> {
    pub address: Poly,
    /// `None` if it is not known.
    pub size: Option<i128>,
    pub pointer: Option<&'a Expr>,
    pub ty: Type,
    pub object: Type,
    /// It is a member of a union, which may be read as another.
    pub is_punned: bool,
    /// A store may leave some of the bytes as they were.
    pub is_partial: bool,
    pub facts: Vec<Poly>,
    /// The address and size of each array that it stays within.
    pub cells: Vec<(Poly, i128)>,
}

impl<'a> Tracer<'a, '_, '_> {
    /// Only its name reaches this variable in the region.
    pub fn is_register(&self, var: VarId) -> bool {
        self.trace.region.var(var).ty.is_scalar() && !self.trace.addressed.contains(&var)
    }

    pub fn is_tracked(&self, var: VarId) -> bool {
        self.is_register(var) && is_integral(&self.trace.region.var(var).ty)
    }

    pub fn declare(&mut self, var: VarId) {
        if matches!(self.trace.region.var(var).storage, Storage::Static { .. } | Storage::ThreadLocal) {
            return;
        }
        let loops = self.running.iter().copied().collect();
        self.declared.insert(var, self.trace.symbols.add(Symbol { loops, ..Symbol::pointer(Meaning::Variable(var)) }));
        if self.is_tracked(var) {
            let value = self.opaque(&self.trace.region.var(var).ty.clone());
            self.state.values.insert(var, value);
        }
    }

    pub fn variable(&mut self, var: VarId) -> Location<'a> {
        let place = self.trace.region.place(var);
        if self.trace.region.var(var).storage == Storage::ThreadLocal {
            self.refuse(Refusal::thread_local(&self.trace.region.var(var).name, self.span));
        }
        let ty = place.ty.clone();
        let base = self.declared.get(&var).copied().unwrap_or_else(|| {
            self.trace.symbols.intern(Symbol {
                expr: Some(first_element(place).address()),
                ..Symbol::pointer(Meaning::Variable(var))
            })
        });
        self.location(base.into(), None, &ty)
    }

    pub fn location(&self, address: Poly, pointer: Option<&'a Expr>, ty: &Type) -> Location<'a> {
        Location {
            address,
            size: self.constant_size(ty),
            pointer,
            ty: ty.clone(),
            object: ty.clone(),
            is_punned: false,
            is_partial: false,
            facts: Vec::new(),
            cells: Vec::new(),
        }
    }

    /// Records the accesses that computing the address makes.
    pub fn locate(&mut self, place: &'a Place) -> Location<'a> {
        let program = self.trace.region.program;
        let mut location = match &place.kind {
            PlaceKind::Var(var) => return self.variable(*var),
            PlaceKind::Deref(pointer) => {
                let address = self.value(pointer);
                return self.location(address, Some(pointer), &place.ty);
            }
            PlaceKind::Field(whole, field) => {
                let mut location = self.locate(whole);
                let (record, member) = (&program[field.record], &program[*field]);
                location.address = location.address.plus(member.offset.into());
                location.is_punned |= record.is_union;
                if member.is_bit_field {
                    let later = record.fields.iter().map(|other| other.offset).filter(|&offset| offset > member.offset);
                    let size = later.min().unwrap_or(record.size).saturating_sub(member.offset).max(1);
                    return Location {
                        size: Some(size.into()),
                        is_partial: true,
                        is_punned: true,
                        ty: place.ty.clone(),
                        ..location
                    };
                }
                location
            }
            PlaceKind::Index(array, index) => {
                let location = self.locate(array);
                let index = self.exact(index);
                let index = self.unwrapped(&index);
                self.element(location, array, &index)
            }
        };
        (location.size, location.ty) = (self.constant_size(&place.ty), place.ty.clone());
        location
    }

    /// A subscript is taken to stay within its array, as C requires, unless it visibly does not.
    fn element(&mut self, mut location: Location<'a>, array: &Place, index: &Poly) -> Location<'a> {
        let length = self.length_of(&array.ty).filter(|length| !is_open_ended(array, length));
        if let Some(length) = length {
            let facts: Vec<_> = [index.clone(), (&length - index).plus(-1)]
                .into_iter()
                .filter(|fact| self.is_plausible(fact))
                .collect();
            match location.size.filter(|_| facts.len() == 2) {
                Some(size) => location.cells.push((location.address.clone(), size)),
                None => location.cells.clear(),
            }
            location.facts.extend(facts.into_iter().filter(|fact| Cond::non_negative(fact) != Cond::TRUE));
        } else {
            location.cells.clear();
        }
        let offset = match array.ty.element().and_then(|element| self.size_of(element)) {
            Some(size) => Some(index * &size).filter(Poly::is_modest),
            None => None,
        };
        location.address = &location.address + &offset.unwrap_or_else(|| self.opaque(&Type::LONG));
        location
    }

    /// Whether `fact >= 0` is not broken by the counters alone.
    fn is_plausible(&mut self, fact: &Poly) -> bool {
        let (symbols, scope) = (&self.trace.symbols, self.state.scope);
        let is_data =
            |atom| !symbols.varies(atom, 0) || matches!(symbols.get(atom).meaning, Meaning::Term | Meaning::Opaque);
        symbols.interval(fact).0 >= 0
            || *self.plausible.entry((fact.clone(), scope)).or_insert_with(|| {
                let least = symbols.bound(fact, Side::Lower, scope, &[], &is_data);
                least.and_then(|least| least.as_constant()).is_none_or(|least| least >= 0)
            })
    }

    fn constant_size(&self, ty: &Type) -> Option<i128> {
        self.trace.region.program.size_of(ty).map(i128::from)
    }

    pub fn size_of(&mut self, ty: &Type) -> Option<Poly> {
        match ty {
            Type::Array(array) => Some(&self.size_of(&array.element)? * &self.length_of(ty)?),
            Type::Void => Some(1.into()),
            _ => self.constant_size(ty).map(Poly::from),
        }
    }

    fn length_of(&mut self, ty: &Type) -> Option<Poly> {
        let Type::Array(array) = ty else { return None };
        let mut length = array.length.as_ref()?;
        while let hotloop_ir::ExprKind::Cast(inner) = &length.kind {
            length = inner;
        }
        match (length.as_int(), length.as_var()) {
            (Some(constant), _) => Some(constant.into()),
            (_, Some(var)) if self.assigned.contains(&var) => self.state.values.get(&var).cloned(),
            (_, var) => Some(self.initial_length(var?)),
        }
    }

    pub fn load(&mut self, place: &'a Place, expr: &'a Expr) -> Poly {
        let location = self.read(place);
        match place.as_var().filter(|&var| self.is_register(var)) {
            _ if !is_integral(&place.ty) => Poly::default(),
            Some(var) if !self.assigned.contains(&var) => self.initial_value(var),
            Some(var) => self.state.values.get(&var).cloned().unwrap_or_else(|| self.opaque(&place.ty)),
            None => {
                let slot = Some(location.address).filter(|_| place.ty.is_pointer());
                self.term(expr, Symbol { slot, ..Symbol::new(Meaning::Term, atom_range(&place.ty)) }).into()
            }
        }
    }

    pub fn vector_size(&mut self, vector: &'a Place, expr: &'a Expr) -> Poly {
        self.read(vector);
        self.term(expr, Symbol::new(Meaning::Term, (0, MAX_LENGTH))).into()
    }

    pub fn vector_data(&mut self, vector: &'a Place, expr: &'a Expr) -> Poly {
        let slot = self.read(vector).address;
        let closed = self.closed(expr);
        self.storage(slot, closed).into()
    }

    /// The elements of the vector at `slot`, wherever they are moved to.
    pub fn storage(&mut self, slot: Poly, expr: Option<Expr>) -> Atom {
        let may_trap = expr.as_ref().is_some_and(|expr| self.may_trap(expr));
        let symbol = Symbol { expr, may_trap, slot: Some(slot.clone()), ..Symbol::pointer(Meaning::Storage(slot)) };
        let atom = self.trace.symbols.intern(symbol);
        self.trace.symbols.note_evaluated(self.state.scope, atom);
        atom
    }

    fn read(&mut self, place: &'a Place) -> Location<'a> {
        let location = self.locate(place);
        self.reads.insert(place, self.trace.accesses.len());
        self.record(location.clone(), Some(place), false);
        location
    }

    /// Returns the number of the access.
    pub fn store(&mut self, place: &'a Place, value: Poly) -> usize {
        let location = self.locate(place);
        if let Some(var) = place.as_var().filter(|&var| self.is_tracked(var)) {
            self.state.values.insert(var, value);
        }
        self.record(location, Some(place), true)
    }

    pub fn record(&mut self, location: Location<'a>, place: Option<&'a Place>, is_write: bool) -> usize {
        let (base, mut offset) = self
            .trace
            .symbols
            .split(&location.address)
            .unwrap_or_else(|| (self.named(None, Symbol::pointer(Meaning::Opaque)), Poly::default()));
        let symbols = &self.trace.symbols;
        let slot_of = |pointer: Atom| symbols.split(symbols.get(pointer).slot.as_ref()?);
        let mut slots: Vec<_> = std::iter::successors(slot_of(base), |(table, _)| slot_of(*table)).collect();
        slots.reverse();
        let start = Poly::from(base);
        let cells: Vec<_> = location.cells.iter().map(|(address, size)| (address - &start, *size)).collect();
        let (number, scope) = (self.trace.accesses.len(), self.state.scope);
        match location.size {
            None => offset = &offset + &self.named(None, Symbol::new(Meaning::Opaque, LONG_RANGE)).into(),
            Some(size) if is_write && !location.is_partial => {
                self.trace.definitions.push(Definition {
                    base,
                    offset: offset.clone(),
                    size,
                    cells: cells.clone(),
                    scope,
                    before: number + 1,
                });
            }
            Some(_) => {}
        }
        self.trace.accesses.push(Access {
            place,
            pointer: location.pointer,
            span: place.and_then(|place| place.origin.span).or(self.span),
            is_write,
            slots,
            base,
            offset,
            size: location.size.unwrap_or(1).max(1),
            ty: if location.is_punned { Type::Void } else { location.ty },
            object: location.object,
            scope,
            facts: location.facts,
            cells,
            update: None,
        });
        number
    }
}

/// Two old idioms index past the end on purpose: a short last member, and the first row as the whole matrix.
fn is_open_ended(array: &Place, length: &Poly) -> bool {
    match &array.kind {
        PlaceKind::Field(..) => length.as_constant().is_some_and(|length| length <= 1),
        PlaceKind::Index(_, row) => row.as_int() == Some(0),
        _ => false,
    }
}
