//! Writes an innermost loop, with the elements that it uses more than once kept in variables.
//!
//! ```text
//!                                         double x_i = x[i], y_i = y[i];
//!                                         #pragma omp simd reduction(+:y_i)
//! for (j ...) y[i] += a[i][j] * x[i];     for (j ...) y_i += a[i][j] * x_i;
//!                                         y[i] = y_i;
//! ```
//!
//! Legality: the loop runs, the element is accessed in every iteration, and no other access in the loop can be to it.

use hotloop_ir::print::placeholder;
use hotloop_ir::{Loop, Place, Stmt, Storage, VarId};

use super::Writer;
use super::loops::{For, Node};
use super::nest::Header;
use crate::index::{Atom, Condition, Index};
use crate::product::zero;
use crate::scop::{Access, Accumulation, Statement};
use crate::tree::Kind;

struct Instance<'s> {
    piece: usize,
    statement: &'s Statement,
    point: Vec<Index>,
}

/// The accesses of one iteration that have the same subscripts, each with the position of its instance.
struct Element<'s> {
    array: usize,
    subscripts: Vec<Index>,
    uses: Vec<(usize, &'s Access)>,
}

impl Element<'_> {
    fn writes(&self) -> usize {
        self.uses.iter().filter(|(_, access)| access.is_write).count()
    }

    /// Its old value is never read, and so may be indeterminate.
    fn is_overwritten(&self) -> bool {
        let is_sure = |access: &Access| access.is_write && access.is_certain && access.when == Condition::ALWAYS;
        let stored = self.uses.iter().find(|(_, access)| is_sure(access));
        stored.is_some_and(|(first, _)| self.uses.iter().all(|(at, access)| access.is_write || at > first))
    }

    fn may_be(&self, other: &Element) -> bool {
        let differs = |(a, b): (&Index, &Index)| (a - b).as_constant().is_some_and(|distance| distance != 0);
        self.array == other.array && !self.subscripts.iter().zip(&other.subscripts).any(differs)
    }

    /// The operator by which all its uses accumulate.
    fn operator(&self, instances: &[Instance]) -> Option<&'static str> {
        let kind = instances[self.uses[0].0].statement.accumulation?;
        let accumulates = |(at, access): &(usize, &Access)| {
            instances[*at].statement.accumulation == Some(kind) && instances[*at].statement.is_target(access)
        };
        self.uses.iter().all(accumulates).then_some(match kind {
            Accumulation::Sum if self.uses[0].1.place.ty.is_narrow_signed() => return None,
            Accumulation::Sum => "+",
            Accumulation::Min => "min",
            Accumulation::Max => "max",
        })
    }
}

fn elements<'s>(instances: &[Instance<'s>]) -> Vec<Element<'s>> {
    let mut all: Vec<Element> = Vec::new();
    for (at, Instance { statement, point, .. }) in instances.iter().enumerate() {
        for access in &statement.accesses {
            let Some(subscripts) = &access.subscripts else { continue };
            let subscripts: Vec<Index> = subscripts.iter().map(|subscript| subscript.at(point)).collect();
            match all.iter_mut().find(|it| it.array == access.array && it.subscripts == subscripts) {
                Some(known) => known.uses.push((at, access)),
                None => all.push(Element { array: access.array, subscripts, uses: vec![(at, access)] }),
            }
        }
    }
    all
}

impl Writer<'_, '_> {
    /// Each of `copies` has the iterators for one copy of the loop's body.
    pub fn innermost(&mut self, out: &mut Vec<Stmt>, header: Header, repeated: &For, copies: &[Vec<Index>]) {
        let (scop, runs) = (self.scop, repeated.body.iter().flat_map(Node::runs).collect::<Vec<_>>());
        let instance = |outer: &[Index], &(piece, point): &(usize, &[Index])| {
            let point = point.iter().map(|value| value.at(outer)).collect();
            Instance { piece, statement: &scop.statements[self.pieces[piece].statement], point }
        };
        let instances: Vec<Instance> =
            copies.iter().flat_map(|outer| runs.iter().map(|run| instance(outer, run))).collect();
        let elements = elements(&instances);

        let mut kept: Vec<Vec<(Place, VarId)>> = vec![Vec::new(); instances.len()];
        let [mut before, mut start, mut finish, mut after]: [Vec<Stmt>; 4] = Default::default();
        let (mut is_vector, mut clauses) = (repeated.kind == Kind::Vector, String::new());
        for (number, element) in elements.iter().enumerate() {
            let (first, access) = element.uses[0];
            let is_fixed = !element.subscripts.iter().any(|it| it.has(&Atom::Var(header.counter.var)));
            let is_written = element.writes() > 0;
            let rivals = elements.iter().enumerate().filter(|(at, other)| *at != number && element.may_be(other));
            let is_alone = rivals.into_iter().all(|(_, other)| !is_written && other.writes() == 0)
                // A vector loop carries no dependence through them, and one assignment reads before it writes.
                || (repeated.kind == Kind::Vector && instances.len() == 1 && instances[0].statement.target().is_some());
            let is_sure = element.uses.iter().any(|(_, it)| it.is_certain && it.when == Condition::ALWAYS);
            let is_in_memory = access.place.as_var().is_none_or(|var| {
                scop.arrays[element.array].temporary.is_some()
                    || matches!(scop.region.var(var).storage, Storage::Static { .. })
            });
            let is_number = access.place.ty.is_scalar() && !access.place.ty.is_pointer();
            // Bounds and subscripts stay as they are, for the compiler to see through.
            let is_worthwhile = match is_fixed {
                true => {
                    is_written
                        || (is_in_memory && access.place.ty.is_float())
                        || element.subscripts.iter().any(|it| it.as_constant().is_none())
                }
                false => element.writes() > 1,
            };
            let operator = element.operator(&instances).filter(|_| !(self.is_exact && access.place.ty.is_float()));
            let is_kept = is_alone && is_sure && is_number && is_worthwhile;
            is_vector &= !(is_fixed && is_written) || (is_kept && operator.is_some());
            if !is_kept {
                continue;
            }
            // The counter may occur in a subscript that does not change with it, as in `a[i + j]` along a diagonal.
            let outside =
                |atom: &Atom| (is_fixed && *atom == Atom::Var(header.counter.var)).then(|| header.range[0].clone());
            let point: Vec<Index> = instances[first].point.iter().map(|value| value.substitute(&outside)).collect();
            let place = self.place_at(&access.place, instances[first].statement, &point);
            let name = format!("{}_kept", scop.arrays[element.array].name);
            let value = if element.is_overwritten() { zero(&place.ty) } else { place.clone().load() };
            let var = self.declare(if is_fixed { &mut before } else { &mut start }, &name, value);
            if is_written {
                (if is_fixed { &mut after } else { &mut finish }).push(Stmt::assign(place, self.region.read(var)));
            }
            if let Some(operator) = operator.filter(|_| is_fixed) {
                clauses += &format!(" reduction({operator}:{})", placeholder(var));
            }
            element.uses.iter().for_each(|(at, access)| kept[*at].push((access.place.clone(), var)));
        }

        let statements =
            instances.iter().zip(&kept).map(|(it, kept)| self.instance(it.piece, &it.point, kept)).collect();
        let [first, end] = &header.range;
        let runs = if header.counter.step.as_int() > Some(0) { first.below(end) } else { end.below(first) };
        let written = Stmt::counted(header.counter, [start, statements, finish].concat());
        is_vector &= !written.as_loop().is_some_and(Loop::may_divide_alike_in_some_lanes);
        let directive = is_vector.then(|| Stmt::verbatim(format!("#pragma omp simd{clauses}")));
        let code = directive.into_iter().chain([written]).collect();
        out.extend(if before.is_empty() { code } else { self.when(&runs, [before, code, after].concat(), Vec::new()) });
    }
}
