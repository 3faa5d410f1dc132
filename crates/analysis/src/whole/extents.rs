//! The size of the allocation that a pointer points at the start of.

use std::collections::HashMap;

use hotloop_ir::{
    BinaryOp, Call, Callee, Effects, Expr, ExprKind, FunctionId, Node, NodeMut, Place, PlaceKind, StmtKind, Storage,
    Type, VarId,
};

use super::WholeProgram;
use super::constants::Constants;
use super::later::{Event, Point, Search};
use super::liveness::reading;
use super::sizes::{Found, Size, agree, widened};
use super::usage::{Site, as_call, each_stmt, each_written_var, is_null, library_name, target, uncast};

/// How many definitions one question may follow.
const FUEL: u32 = 400;

pub struct Extents<'a, 'p> {
    whole: &'a WholeProgram<'p>,
    constants: Constants<'a, 'p>,
    /// The pointers being followed: the size assumed for each, and whether that was used.
    open: HashMap<VarId, (Option<Size>, bool)>,
    fuel: u32,
    /// The pointer is known to be valid, so it did not come from a null or unset one.
    pub is_surely_set: bool,
}

/// `pointer` without casts and offsets of zero.
pub fn start_of(pointer: &Expr) -> &Expr {
    match &uncast(pointer).kind {
        ExprKind::Binary(BinaryOp::Offset, inner, offset) if is_null(offset) => start_of(inner),
        ExprKind::Address(place) => match &outermost_array(place).kind {
            PlaceKind::Deref(inner) => start_of(inner),
            _ => uncast(pointer),
        },
        _ => uncast(pointer),
    }
}

fn outermost_array(place: &Place) -> &Place {
    match &place.kind {
        PlaceKind::Index(array, index) if is_null(index) => outermost_array(array),
        _ => place,
    }
}

impl<'a, 'p> Extents<'a, 'p> {
    pub fn new(whole: &'a WholeProgram<'p>) -> Extents<'a, 'p> {
        Extents {
            whole,
            constants: Constants::new(whole, None),
            open: HashMap::new(),
            fuel: FUEL,
            is_surely_set: false,
        }
    }

    /// The size in terms of the variables' values wherever `pointer` is evaluated.
    pub fn pointer(&mut self, pointer: &Expr) -> Found {
        self.fuel = self.fuel.checked_sub(1)?;
        match &start_of(pointer).kind {
            ExprKind::Address(place) => {
                let mut ty = &outermost_array(place).ty;
                let is_member = matches!(outermost_array(place).kind, PlaceKind::Field(..));
                (outermost_array(place).as_var().is_some() || is_member && matches!(ty, Type::Array(_)))
                    .then_some(())?;
                let mut lengths = Vec::new();
                while let Type::Array(array) = ty {
                    // A last member of one element or none may stand for more.
                    lengths.push(array.length.clone().filter(|length| !is_member || length.as_int() > Some(1))?);
                    ty = &array.element;
                }
                lengths.push(Expr::int(self.whole.program.size_of(ty)?.into(), Type::LONG));
                self.product(1, &lengths).map(Some)
            }
            ExprKind::Load(place) => self.var(place.as_var()?),
            ExprKind::Select(_, then, otherwise) => agree(vec![self.pointer(then)?, self.pointer(otherwise)?]),
            _ => None,
        }
    }

    /// Where pointers are swapped, a first round guesses the size and a second proves it.
    fn var(&mut self, var: VarId) -> Found {
        if let Some((assumed, is_used)) = self.open.get_mut(&var) {
            *is_used = true;
            return Some(assumed.clone());
        }
        self.open.insert(var, (None, false));
        let mut found = self.definitions(var);
        if let (Some(Some(guess)), Some((_, true))) = (&found, self.open.get(&var)) {
            let guess = guess.clone();
            self.open.insert(var, (Some(guess.clone()), true));
            found = self.definitions(var).filter(|size| size.as_ref().is_some_and(|size| size.equals(&guess)));
        }
        self.open.remove(&var);
        found
    }

    fn definitions(&mut self, var: VarId) -> Found {
        let usage = &self.whole.usage;
        let found = usage.var(var).filter(|_| self.whole.is_only_written_by_name(var))?;
        let is_static = usage.is_static(var);
        (is_static || !found.is_shared).then_some(())?;
        (self.is_surely_set || self.is_always_allocated(var)).then_some(())?;
        let mut sizes = Vec::new();
        for site in &found.writes {
            let size = match &site.stmt.kind {
                StmtKind::Assign(_, value) if is_null(value) => continue,
                StmtKind::Assign(_, value) => self.pointer(value)?,
                StmtKind::Call(call) => self.call(call)?,
                _ => return None,
            };
            size.iter().flat_map(Size::vars).all(|factor| self.stays(factor, var, *site)).then_some(())?;
            sizes.push(size);
        }
        if let Some((function, position)) = usage.parameter(var) {
            usage.has_known_callers(function).then_some(())?;
            for site in usage.callers(function) {
                let call = as_call(site.stmt)?;
                let Some(size) = self.pointer(call.args.get(position)?)? else { continue };
                let statics = size.vars().into_iter().filter(|factor| usage.is_static(*factor));
                statics.into_iter().all(|factor| !self.is_written_in(factor, function)).then_some(())?;
                let spelled_out =
                    |this: &mut Self| this.spelled_out(&size).and_then(|size| this.passed(&size, function, call));
                sizes.push(Some(self.passed(&size, function, call).or_else(|| spelled_out(self))?));
            }
        }
        agree(sizes)
    }

    /// Whether no read finds the pointer unset, null or freed.
    fn is_always_allocated(&self, var: VarId) -> bool {
        let usage = &self.whole.usage;
        let is_static = usage.is_static(var);
        let frees = |stmt| {
            as_call(stmt).is_some_and(|call| {
                matches!(call.callee, Callee::External { effects: Effects::Frees, .. })
                    && call.args.first().and_then(|arg| uncast(arg).as_var()) == Some(var)
            })
        };
        let event = |point| match point {
            Point::Run(stmt) if frees(stmt) => Event::Nothing,
            _ => reading(point, var, is_static),
        };
        let empties = |point| match point {
            Point::Run(stmt) => match &stmt.kind {
                StmtKind::Declare(declared) => *declared == var && !is_static,
                StmtKind::Assign(place, value) => place.as_var() == Some(var) && is_null(value),
                _ => frees(stmt),
            },
            _ => false,
        };
        let mut search = Search::of_variable(usage, var, &event);
        let Some(found) = usage.var(var) else { return true };
        let is_concerned = |function: &FunctionId| {
            let mut is_emptied = false;
            each_stmt(found.lifetime.unwrap_or(usage.body(*function)), &mut |stmt| {
                is_emptied |= empties(Point::Run(stmt))
            });
            is_emptied
        };
        let mut functions =
            found.namers.iter().copied().take(if is_static { usize::MAX } else { 1 }).filter(is_concerned);
        let may_be_unset = is_static && search.hits_from_start();
        !may_be_unset && !functions.any(|function| search.hits_after(function, &empties))
    }

    /// Whether `factor` keeps its value for as long as `pointer` keeps the one that `site` gave it.
    fn stays(&self, factor: VarId, pointer: VarId, site: Site<'p>) -> bool {
        let usage = &self.whole.usage;
        let is_static = usage.is_static(factor);
        let is_captured = usage.var(factor).is_none_or(|found| found.is_shared && !is_static);
        if is_captured || (usage.is_static(pointer) && !is_static) || !self.whole.is_only_written_by_name(factor) {
            return false;
        }
        // A pointer that is declared within the factor's scope ends when the factor does.
        let within = usage.program[pointer].scope.or(site
            .stmt
            .origin
            .span
            .filter(|_| usage.program[pointer].storage == Storage::Temporary));
        let ends_together =
            !is_static && usage.program[factor].scope.zip(within).is_some_and(|(outer, inner)| outer.contains(inner));
        let event = |point| {
            let (Point::Run(stmt) | Point::Repeat(stmt)) = point else { return Event::Nothing };
            let mut is_written = false;
            each_written_var(stmt, &mut |var| is_written |= var == factor);
            let is_replaced =
                stmt.kind == StmtKind::Declare(pointer) || target(stmt).and_then(Place::as_var) == Some(pointer);
            match (is_written, (is_replaced && !is_static) || (ends_together && stmt.kind == StmtKind::Declare(factor)))
            {
                (true, _) => Event::Hit,
                (_, true) => Event::Reset,
                _ => Event::Nothing,
            }
        };
        let mut search = if is_static || ends_together {
            Search::of_variable(usage, factor, &event)
        } else {
            Search::new(usage, false, &event)
        };
        !search.hits_after_stmt(site)
    }

    fn is_written_in(&self, var: VarId, function: FunctionId) -> bool {
        let usage = &self.whole.usage;
        let writes = usage.var(var).map_or(&[][..], |found| &found.writes);
        !self.whole.is_only_written_by_name(var)
            || writes.iter().any(|site| {
                usage.is_called_unseen(site.function) || usage.reached_from(function).contains(&site.function)
            })
    }

    pub fn call(&mut self, call: &Call) -> Found {
        let bytes = match (&call.callee, library_name(call)) {
            (Callee::Function(callee), _) => return self.returned(*callee, call),
            (_, Some("realloc" | "reallocarray")) => call.args.get(1..)?,
            (Callee::External { effects: Effects::Allocates, .. }, _) if !call.args.is_empty() => &call.args,
            _ => return None,
        };
        self.product(1, bytes).map(Some)
    }

    fn returned(&mut self, function: FunctionId, call: &Call) -> Found {
        let usage = &self.whole.usage;
        let mut sizes = Vec::new();
        each_stmt(usage.body(function), &mut |stmt| match &stmt.kind {
            StmtKind::Return(Some(value)) if self.is_surely_set && is_null(value) => {}
            StmtKind::Return(Some(value)) => sizes.push(self.pointer(value)),
            StmtKind::Opaque { .. } => sizes.push(None),
            _ => {}
        });
        let size = agree(sizes.into_iter().collect::<Option<_>>()?)??;
        let argument = |var| {
            let position = usage.params(function).iter().position(|param| *param == var)?;
            call.args.get(position).filter(|arg| self.is_unchanged(var) && arg.ty == usage.program[var].ty)
        };
        let is_kept = |var| !usage.is_static(var) || !self.is_written_in(var, function);
        let is_known = |var| match argument(var) {
            Some(arg) => !Node::Expr(arg).mentions(&|var| !is_kept(var)),
            None => usage.is_static(var),
        };
        size.vars().into_iter().all(is_known).then_some(())?;
        let mut factors = size.factors;
        for factor in &mut factors {
            NodeMut::Expr(factor).rewrite(&mut |node| {
                if let NodeMut::Expr(expr) = node
                    && let Some(arg) = expr.as_var().and_then(argument)
                {
                    *expr = arg.clone();
                }
            });
        }
        self.product(size.scale, &factors).map(Some)
    }

    fn is_unchanged(&self, param: VarId) -> bool {
        self.whole.usage.var(param).is_some_and(|found| found.writes.is_empty())
            && self.whole.is_only_written_by_name(param)
    }

    /// `size` with each factor such as `pixels` replaced by the `width * height` that it was set to.
    fn spelled_out(&mut self, size: &Size) -> Option<Size> {
        let usage = &self.whole.usage;
        let definition = |factor: &Expr| {
            let var = factor.as_var().filter(|var| usage.parameter(*var).is_none())?;
            let [site] = usage.var(var).filter(|found| !found.is_shared)?.writes[..] else { return None };
            let StmtKind::Assign(_, value) = &site.stmt.kind else { return None };
            let is_changing = |input| usage.is_static(input) || !self.stays(input, var, site);
            (!Node::Expr(value).mentions(&is_changing) && !Node::Expr(value).any(&mut is_beyond_variables))
                .then(|| value.clone())
        };
        let factors: Vec<Expr> =
            size.factors.iter().map(|factor| definition(factor).unwrap_or_else(|| factor.clone())).collect();
        self.product(size.scale, &factors)
    }

    /// A caller's size, in terms of the callee's parameters.
    fn passed(&mut self, size: &Size, function: FunctionId, call: &Call) -> Option<Size> {
        let usage = &self.whole.usage;
        let mut bound = Vec::new();
        for (arg, &param) in call.args.iter().zip(usage.params(function)) {
            let ty = &usage.program[param].ty;
            if ty.is_int() && arg.ty == *ty && self.is_unchanged(param) {
                bound.push((arg, Place::var(param, ty.clone()).load()));
            }
        }
        self.translated(size, &bound)
    }

    /// `size` in terms of the second of each pair, which holds the value of the first.
    pub fn translated(&mut self, size: &Size, bound: &[(&Expr, Expr)]) -> Option<Size> {
        let factors: Option<Vec<Expr>> = size.factors.iter().map(|factor| self.renamed(factor, bound)).collect();
        if let Some(factors) = factors.filter(|factors| !factors.is_empty()) {
            return Some(Size {
                scale: size.scale,
                factors: factors.iter().map(|factor| widened(factor).clone()).collect(),
            });
        }
        // An argument may be the product of all the factors, and calls with different constants may agree by it.
        let by_argument = bound.iter().find_map(|(arg, param)| {
            let count = self.product(1, std::slice::from_ref(arg)).filter(|count| count.scale > 0)?;
            let scale = size.scale / count.scale;
            let is_whole = Size { scale: scale * count.scale, ..count }.equals(size);
            is_whole.then(|| Size { scale, factors: vec![param.clone()] })
        });
        by_argument.or_else(|| size.factors.is_empty().then(|| size.clone()))
    }

    fn renamed(&self, expr: &Expr, bound: &[(&Expr, Expr)]) -> Option<Expr> {
        if let Some((_, param)) = bound.iter().find(|(arg, _)| widened(arg) == expr || *arg == expr) {
            return Some(param.clone().cast(expr.ty.clone()));
        }
        let inner = |operand: &Expr| self.renamed(operand, bound).map(Box::new);
        let kind = match &expr.kind {
            ExprKind::Cast(operand) => ExprKind::Cast(inner(operand)?),
            ExprKind::Binary(op, left, right) => ExprKind::Binary(*op, inner(left)?, inner(right)?),
            ExprKind::Int(_) => return Some(expr.clone()),
            _ => return expr.as_var().is_some_and(|var| self.whole.usage.is_static(var)).then(|| expr.clone()),
        };
        Some(Expr::new(kind, expr.ty.clone()))
    }

    fn product(&mut self, scale: i128, factors: &[Expr]) -> Option<Size> {
        let mut size = Size { scale, factors: Vec::new() };
        let mut waiting: Vec<&Expr> = factors.iter().rev().collect();
        while let Some(factor) = waiting.pop() {
            let inner = widened(factor);
            // A product that wraps is not the product of its factors; one of 64 bits would not be allocated.
            let is_exact = matches!(inner.ty, Type::Int(int) if int.bits() == 64 || int.signed && !self.whole.program.signed_wraps);
            match (self.constants.expr(factor), &inner.kind) {
                (Some(value), _) => {
                    size.scale = size.scale.checked_mul(value).filter(|bytes| (0..1 << 62).contains(bytes))?
                }
                (_, ExprKind::Binary(BinaryOp::Mul, left, right)) if is_exact => waiting.extend([&**right, &**left]),
                _ if Node::Expr(inner).any(&mut is_beyond_variables) => return None,
                _ => size.factors.push(inner.clone()),
            }
        }
        Some(size)
    }
}

fn is_beyond_variables(node: Node) -> bool {
    match node {
        Node::Place(place) => place.as_var().is_none() || !place.ty.is_int(),
        Node::Expr(expr) => matches!(expr.kind, ExprKind::Unknown | ExprKind::Constant(_) | ExprKind::Address(_)),
        Node::Stmt(_) => true,
    }
}
