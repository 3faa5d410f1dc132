//! Gives each thread its own copy of a histogram or a scratch buffer, or else makes the updates atomic.

use hotloop_analysis::{Buffer, ReductionOp};
use hotloop_ir::{BinaryOp, Expr, ExprKind, Node, NodeMut, Place, PlaceKind, Stmt, StmtKind, Type, VarId};

use super::Team;
use crate::dataflow::{any_node, bodies_mut};
use crate::kernel::{Facts, Kernel};
use crate::make::{self, bind, declare};

/// A copy up to this size goes on the thread's stack.
const STACK_BYTES: i128 = 32 << 10;
/// Half of the smallest stack that a thread gets by default.
const PRIVATE_BYTES: i128 = 1 << 20;
/// Copies are this many elements apart at least, so that no two share a cache line.
const GAP: i128 = 64;

pub struct Copy {
    pub buffer: Buffer,
    /// An array, or a pointer.
    pub var: VarId,
    /// Members of one array of records share a copy, and so a cache line: this one's position, and their number.
    slot: (usize, usize),
}

impl Copy {
    fn at(&self, kernel: &Kernel, index: Expr) -> Place {
        let whole = kernel.region.place(self.var);
        let index = match self.slot {
            (_, 1) => index,
            (position, members) => {
                let start = make::apply(make::long(index), BinaryOp::Mul, make::int(members as i128));
                make::apply(start, BinaryOp::Add, make::int(position as i128))
            }
        };
        if whole.ty.is_pointer() { whole.load().at(index) } else { whole.index(index) }
    }

    /// Whether the copy's elements are numbered as the buffer's.
    pub fn is_alone(&self) -> bool {
        self.buffer.member.is_empty() && self.slot.1 == 1
    }

    /// What stands in the copy for `used`, one of the buffer's uses.
    pub fn of(&self, kernel: &Kernel, used: &Place) -> Option<Place> {
        let mut element = used;
        for _ in &self.buffer.member {
            let PlaceKind::Field(whole, _) = &element.kind else { return None };
            element = whole;
        }
        let first = &self.buffer.first;
        let index = match self.subscript(element) {
            Some((_, index)) => index.clone(),
            None if element.clone().address().ty != first.ty => return None,
            None => Expr::binary(BinaryOp::Distance, element.clone().address(), first.clone()),
        };
        Some(self.at(kernel, index))
    }

    /// The array and the index, where `element` is written as a subscript of the buffer's start.
    pub fn subscript<'a>(&self, element: &'a Place) -> Option<(Node<'a>, &'a Expr)> {
        match &element.kind {
            PlaceKind::Deref(Expr { kind: ExprKind::Binary(BinaryOp::Offset, base, index), .. }) => {
                (**base == self.buffer.first).then_some((Node::Expr(base), index))
            }
            PlaceKind::Index(array, index) => match &self.buffer.first.clone().deref().kind {
                PlaceKind::Index(start, zero) if start == array && zero.as_int() == Some(0) => {
                    Some((Node::Place(array), index))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

/// Sets up and merges the copies; the caller makes the loop use them. `None` if an extent is unknown.
pub fn copy_buffers(kernel: &mut Kernel, team: &mut Team, facts: &Facts) -> Option<Vec<Copy>> {
    let histograms = facts.histograms.iter().map(|(buffer, op)| (buffer, Some(*op)));
    let scratch = facts.scratch.iter().filter(|scratch| scratch.workspace.is_none());
    let buffers: Vec<_> = histograms.chain(scratch.map(|scratch| (&scratch.buffer, None))).collect();
    let mut copies: Vec<Copy> = Vec::new();
    for &(buffer, op) in &buffers {
        let (count, ty) = (buffer.count.clone()?, buffer.uses.first()?.ty.clone());
        let is_sibling = |other: &Buffer| {
            (&other.first, &other.count) == (&buffer.first, &buffer.count)
                && other.uses.first().is_some_and(|used| used.ty == ty)
        };
        let members = buffers.iter().filter(|(other, _)| is_sibling(other)).count();
        let earlier: Vec<VarId> = copies.iter().filter(|copy| is_sibling(&copy.buffer)).map(|copy| copy.var).collect();
        let scalars = make::apply(count.clone(), BinaryOp::Mul, make::int(members as i128));
        let name = make::hint(&kernel.region, buffer.uses.first()?);
        let var = earlier.first().copied().unwrap_or_else(|| allocate(kernel, &name, &scalars, &ty));
        let copy = Copy { buffer: buffer.clone(), var, slot: (earlier.len(), members) };
        if let Some(op) = op {
            let index = kernel.region.temporary("k", Type::LONG);
            let own = copy.at(kernel, kernel.region.read(index));
            let shared = (buffer.member.iter())
                .fold(buffer.first.clone().at(kernel.region.read(index)), |whole, field| {
                    whole.field(*field, kernel.region.program[*field].ty.clone())
                });
            let (start, merge) = start_and_merge(op, shared, own.clone().load());
            kernel.thread_setup.push(make::repeat(index, count.clone(), vec![Stmt::assign(own, start)]));
            team.merge.push(make::repeat(index, count, vec![merge]));
        }
        kernel.did(format!("a copy of `{}` for each thread", buffer.name));
        copies.push(copy);
    }
    Some(copies)
}

/// What an element of a thread's copy starts from, and how its value `own` joins the original.
fn start_and_merge(op: ReductionOp, shared: Place, own: Expr) -> (Expr, Stmt) {
    // An element that the program never set may be no valid `bool`, so it is not read.
    if shared.ty == Type::Bool && matches!(op, ReductionOp::And | ReductionOp::Or) {
        let start = i128::from(op == ReductionOp::And);
        let has_changed = Expr::binary(BinaryOp::Ne, own.clone().cast(Type::INT), Expr::int(start, Type::INT));
        return (Expr::int(start, Type::Bool), Stmt::when(has_changed, vec![Stmt::assign(shared, own)]));
    }
    let start = make::identity(op, &shared.ty).unwrap_or_else(|| shared.clone().load());
    (start, make::combine(op, shared, own))
}

/// Leaves to the original loop an input for which the copy of a variable-length array might not fit on a stack.
pub fn limit_private_arrays(kernel: &mut Kernel) {
    for private in kernel.shared_facts().privates {
        if let (Some(var), None) = (private.place.as_var(), kernel.region.program.size_of(&private.place.ty)) {
            let size = make::text(&kernel.region, &format!("sizeof {}", kernel.name(var)), Type::LONG);
            kernel.assume(make::apply(size, BinaryOp::Le, make::int(PRIVATE_BYTES)));
        }
    }
}

/// Makes `code` use the copies.
pub fn use_copies(kernel: &mut Kernel, code: &mut [Stmt], copies: &[Copy]) -> Result<(), String> {
    let is_use = |place: &Place| copies.iter().any(|copy| copy.buffer.uses.contains(place));
    let mut pairs = Vec::new();
    for (copy, used) in copies.iter().flat_map(|copy| copy.buffer.uses.iter().map(move |used| (copy, used))) {
        let is_present = any_node(code, &mut |node| matches!(node, Node::Place(place) if place == used));
        let own = copy.of(kernel, used).filter(|_| is_present);
        pairs.push((
            used.clone(),
            own.ok_or_else(|| format!("`{}` can't be copied for each thread", copy.buffer.name))?,
        ));
    }
    // A subscript may itself be read from a buffer. The original's address, from which an index is worked out, stays.
    fn replace(node: NodeMut, pairs: &[(Place, Place)], is_use: &dyn Fn(&Place) -> bool) -> bool {
        let NodeMut::Place(place) = node else { return false };
        let Some((_, own)) = pairs.iter().find(|(used, _)| used == place) else { return false };
        *place = own.clone();
        make::descend(NodeMut::Place(place), &mut |node| match node {
            NodeMut::Expr(Expr { kind: ExprKind::Load(read), .. }) if is_use(read) => {
                replace(NodeMut::Place(read), pairs, is_use)
            }
            _ => false,
        });
        true
    }
    kernel.replace(code, &mut |node| replace(node, &pairs, &is_use));
    Ok(())
}

/// An array or a pointer, declared by each thread.
pub(super) fn allocate(kernel: &mut Kernel, name: &str, count: &Expr, ty: &Type) -> VarId {
    let name = name.trim_end_matches('_');
    let size = i128::from(kernel.region.program.size_of(ty).unwrap_or(u64::MAX));
    if let Some(length) =
        kernel.constant(count).filter(|length| *length > 0 && length.saturating_mul(size) <= STACK_BYTES)
    {
        let array = kernel.region.temporary(format!("{name}_own"), ty.clone().array_of(make::int(length)));
        kernel.thread_setup.push(declare(array));
        return array;
    }
    kernel.assume(make::apply(count.clone(), BinaryOp::Ge, make::int(0)));
    // Half a copy lies unused after each, or a prefetcher that walks down its columns would take the next thread's lines.
    let spaced = make::apply(make::long(count.clone()), BinaryOp::Mul, make::int(3));
    let stride = make::apply(make::apply(spaced, BinaryOp::Div, make::int(2)), BinaryOp::Add, make::int(GAP));
    let call =
        |kernel: &Kernel, usual| make::text(&kernel.region, &kernel.region.program.prefix.apply(usual), Type::INT);
    let threads = kernel.thread_count.map_or("hl_max_threads()".into(), |count| count.to_string());
    let total = make::apply(stride.clone(), BinaryOp::Mul, call(kernel, &threads));
    let all = kernel.allocate(&format!("{name}_copies"), ty.clone(), total);
    let offset = make::apply(stride, BinaryOp::Mul, call(kernel, "hl_thread_num()"));
    let own = Expr::binary(BinaryOp::Offset, kernel.region.read(all), offset);
    bind(&mut kernel.region, &mut kernel.thread_setup, &format!("{name}_own"), own).as_var().unwrap_or(all)
}

/// Makes each update of the histograms atomic. `None` if one is not of the form `h[k] += value`.
pub fn make_atomic(body: &mut Vec<Stmt>, histograms: &[(Buffer, ReductionOp)]) -> Option<()> {
    let is_element = |place: &Place| histograms.iter().any(|(buffer, _)| buffer.uses.contains(place));
    let touches = |node: Node| node.any(&mut |node| matches!(node, Node::Place(place) if is_element(place)));
    for mut stmt in std::mem::take(body) {
        match &stmt.kind {
            StmtKind::Assign(place, value) if is_element(place) => {
                use BinaryOp::{Add, BitAnd, BitOr, BitXor, Mul, Sub};
                let ExprKind::Binary(Add | Sub | Mul | BitAnd | BitOr | BitXor, old, operand) = &value.kind else {
                    return None;
                };
                (old.as_place() == Some(place) && !touches(Node::Expr(operand))).then_some(())?;
                body.push(Stmt::verbatim("#pragma omp atomic"));
            }
            StmtKind::Assign(..) | StmtKind::Call(_) if touches(Node::Stmt(&stmt)) => return None,
            StmtKind::If(condition, ..) if touches(Node::Expr(condition)) => return None,
            _ => bodies_mut(&mut stmt).into_iter().try_for_each(|inner| make_atomic(inner, histograms))?,
        }
        body.push(stmt);
    }
    Some(())
}
