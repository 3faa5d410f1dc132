//! The header of a counted `for` loop, as text and in the typed form.

use bstr::{BString, ByteSlice};
use hotloop_ir::print::Printer;
use hotloop_ir::{BinaryOp, Counter, Expr, IntType, Node, Region, Type};
use hotloop_source::{NodeId, NodeKind, Span, TypeKind};

use super::Refusal;
use super::target::{Target, calls_library, has_effects, names};
use super::written::tokens_in;
use crate::dataflow::address_taken;
use crate::kernel::evaluate;
use crate::make;

/// `for (init; test; step)`, where `test` compares an integer that only `step` changes.
pub struct Header<'s, 'p> {
    pub target: Target<'s, 'p>,
    pub region: Region<'p>,
    pub counter: Counter,
    pub name: &'p str,
    /// The counter's declaration.
    pub variable: NodeId,
    /// The counter's type, and the one in which it is compared.
    pub ty: IntType,
    pub compared: IntType,
    /// With its `;`. `None` if the loop starts from wherever its counter is.
    pub init: Option<Span>,
    pub test: Span,
    pub step: Span,
    start: Option<NodeId>,
    /// `None` unless the test's other side is the counter alone.
    bound: Option<NodeId>,
}

impl<'s, 'p> Header<'s, 'p> {
    pub fn of(target: Target<'s, 'p>) -> Result<Self, Refusal> {
        let header = Header::parse(target, target.region()?).ok_or_else(|| {
            target.unsuitable("its header is not like `for (i = start; i < end; i += step)`, with an integer `i`")
        })?;
        let (model, whole, var) = (target.model(), &target.subject.analyzer.whole, header.counter.var);
        let runs_other_code = |node: NodeId| match model[node].kind {
            NodeKind::Call => !calls_library(model, node),
            kind => matches!(kind, NodeKind::Construct | NodeKind::Lambda),
        };
        // An address that only inlined calls took is gone from the region.
        let is_exposed = match header.counter.declares {
            true => address_taken(&header.region.root.body).contains(&var) || target.holds(NodeKind::Lambda),
            false => whole.is_address_taken(var) || model.descendants(target.node).any(runs_other_code),
        };
        if is_exposed && !whole.is_unshared(var) {
            return Err(target.unsuitable(format!("other code may use its counter `{}`", header.name)));
        }
        Ok(header)
    }

    /// Likewise, for a loop that sets its own counter.
    pub fn with_start(target: Target<'s, 'p>) -> Result<Self, Refusal> {
        let header = Header::of(target)?;
        header.start_node().map(|_| header)
    }

    fn parse(target: Target<'s, 'p>, region: Region<'p>) -> Option<Self> {
        let model = target.model();
        let (NodeKind::For, &[init, test, step, _]) = (model[target.node].kind, &model[target.node].children[..])
        else {
            return None;
        };
        let counter = region.root.counter().filter(|_| region.program[target.site].setup.is_none())?.clone();
        let (&stepped, amount) = model[model.peel(step)].children.split_first()?;
        let stepped = &model[model.peel(stepped)];
        let (variable, name) = (stepped.referenced?, stepped.name.as_str());
        let is_counter = |node| {
            model[model.peel(node)].kind == NodeKind::Name && model[model.peel(node)].referenced == Some(variable)
        };
        let is_plain = stepped.kind == NodeKind::Name && target.text(stepped.span?) == name;
        if !is_plain || region.var(counter.var).name != name || amount.iter().any(|&part| has_effects(model, part)) {
            return None;
        }
        let start = match (model[init].kind, &model[init].children[..]) {
            (NodeKind::Absent, _) => None,
            (NodeKind::Declarations, &[only]) if only == variable => Some(*model[only].children.last()?),
            (NodeKind::ExpressionStatement, &[only]) => match model[model.peel(only)].children[..] {
                [left, value] if model[model.peel(only)].name == "=" && is_counter(left) => Some(value),
                _ => return None,
            },
            _ => return None,
        };
        let start = start.map(|start| match (model[start].kind, &model[start].children[..]) {
            (NodeKind::InitList, &[only]) => only,
            _ => start,
        });
        let bound = match model[model.peel(test)].children[..] {
            [left, right] if is_counter(left) => Some(right),
            [left, right] if is_counter(right) => Some(left),
            _ => None,
        };
        let is_whole = |&node: &NodeId| !matches!(source_type(target, node), Some(TypeKind::Float | TypeKind::Double));
        let is_own = |node: NodeId| model[node].editable && model[node].kind != NodeKind::InitList;
        let restarts = start.is_some_and(|start| names(model, start).any(|used| model[used].name == name));
        let (Type::Int(ty), Type::Int(compared)) = (&counter.start.ty, &counter.bound.ty) else { return None };
        let are_own = [test, step].into_iter().chain(start).chain(start.map(|_| init)).all(is_own);
        // An attribute is not a part of the declaration's text.
        let before_init =
            model[init].span.filter(|_| start.is_some()).map(|init| Span { end: init.start, ..target.head });
        let has_attribute = before_init.is_some_and(|span| tokens_in(model, span).count() > 2);
        (are_own && !has_attribute && !restarts && ty.bits().max(compared.bits()) <= 64).then_some(())?;
        Some(Header {
            target,
            name,
            variable,
            ty: *ty,
            compared: *compared,
            init: start.and(model[init].span),
            test: model[test].span?,
            step: model[step].span?,
            start,
            bound: bound.filter(|bound| is_own(*bound) && is_whole(bound)),
            counter,
            region,
        })
    }

    fn start_node(&self) -> Result<NodeId, Refusal> {
        self.start.ok_or_else(|| self.target.unsuitable(format!("its header does not start `{}`", self.name)))
    }

    fn bound_node(&self) -> Result<NodeId, Refusal> {
        self.bound.ok_or_else(|| self.target.unsuitable(format!("its test is not like `{} < end`", self.name)))
    }

    fn span_of(&self, node: NodeId) -> Span {
        self.target.model()[node].span.unwrap_or(self.target.head)
    }

    pub fn start_span(&self) -> Result<Span, Refusal> {
        self.start_node().map(|node| self.span_of(node))
    }

    pub fn constant(&self, expr: &Expr) -> Option<i128> {
        evaluate(&self.region, expr)
    }

    /// The step, which must be a constant that leads towards the bound, and which stays an `int` when multiplied.
    pub fn stride(&self, factor: u32) -> Result<i128, Refusal> {
        let fits = |step: &i128| (1..1 << 30).contains(&(step.abs() * i128::from(factor)));
        let is_towards = |&step: &i128| match self.counter.test {
            BinaryOp::Ne => step.abs() == 1,
            test => (step > 0) == matches!(test, BinaryOp::Lt | BinaryOp::Le),
        };
        let stride = self.constant(&self.counter.step).filter(fits).filter(is_towards);
        stride.ok_or_else(|| self.target.unsuitable("its step is not a constant towards its bound, or is too large"))
    }

    pub fn is_inclusive(&self) -> bool {
        matches!(self.counter.test, BinaryOp::Le | BinaryOp::Ge)
    }

    /// The counter is declared outside the loop, and may be read after `outermost` has ended.
    pub fn is_live_after(&self, outermost: &Header) -> bool {
        !self.counter.declares && self.target.subject.analyzer.whole.is_live_after(&outermost.region, self.counter.var)
    }

    /// That there is a first iteration.
    pub fn runs(&self) -> Expr {
        make::continues(&self.counter, self.counter.start.clone())
    }

    /// Whether any part of this header names the counter of `other`, or would if it were moved.
    pub fn mentions(&self, other: &Header) -> bool {
        let parts = &self.target.model()[self.target.node].children[..3];
        parts.iter().any(|&part| other.is_named_in(part))
            || [&self.counter.start, &self.counter.bound, &self.counter.step]
                .into_iter()
                .any(|part| Node::Expr(part).mentions(&|var| var == other.counter.var))
    }

    pub fn start_mentions(&self, other: &Header) -> bool {
        self.start.is_none_or(|start| other.is_named_in(start))
    }

    pub fn bound_mentions(&self, other: &Header) -> bool {
        self.bound.is_none_or(|bound| other.is_named_in(bound))
    }

    fn is_named_in(&self, node: NodeId) -> bool {
        let model = self.target.model();
        names(model, node).any(|used| model[used].name == self.name)
    }

    /// The counter's type as the user wrote it, where that can start another declaration.
    pub fn type_name(&self) -> Result<String, Refusal> {
        let written = self.target.model()[self.variable].declaration.as_ref().map(|it| it.written_type.clone());
        let is_plain = |name: &String| !name.is_empty() && !name.contains("auto") && !name.contains('(');
        written.filter(is_plain).map_or_else(|| self.spell(self.ty), Ok)
    }

    pub fn spell(&self, ty: IntType) -> Result<String, Refusal> {
        let spelled = Printer::new(&self.region).declarator(&Type::Int(ty), "");
        spelled.map(|text| text.trim().to_owned()).map_err(|why| self.target.unsuitable(why.0))
    }

    /// The counter's first value, fit to be the left operand of `+`.
    pub fn first(&self) -> Result<BString, Refusal> {
        self.converted(self.start_node()?, &self.counter.start, self.ty)
    }

    /// The value that the counter is compared with, likewise.
    pub fn limit(&self) -> Result<BString, Refusal> {
        self.converted(self.bound_node()?, &self.counter.bound, self.compared)
    }

    /// The value of the start or the bound if it is a plain number, which unlike a macro can't be redefined.
    pub fn literal_first(&self) -> Option<i128> {
        self.literal(self.start?, &self.counter.start)
    }

    pub fn literal_limit(&self) -> Option<i128> {
        self.literal(self.bound?, &self.counter.bound)
    }

    fn literal(&self, node: NodeId, value: &Expr) -> Option<i128> {
        let is_number = self.target.text(self.span_of(node)).iter().all(u8::is_ascii_digit);
        self.constant(value).filter(|&value| is_number && value < 1 << 30)
    }

    /// The text of `node`, with a cast wherever its conversion to `ty` may change its value.
    fn converted(&self, node: NodeId, value: &Expr, ty: IntType) -> Result<BString, Refusal> {
        let (model, text) = (self.target.model(), self.target.text(self.span_of(node)));
        let written = &model[model.peel(node)];
        let bits = written.ty.and_then(|own| model[own].size).map(|size| size as u32 * 8);
        let is_small = self.constant(value).is_some_and(|value| (0..1 << 31).contains(&value));
        let keeps_value = match source_type(self.target, node) {
            Some(&TypeKind::Int { signed, .. }) => {
                is_small || (signed == ty.signed && bits <= Some(ty.bits())) || (ty.signed && bits < Some(ty.bits()))
            }
            _ => false,
        };
        let is_primary = match written.kind {
            NodeKind::Binary | NodeKind::Conditional | NodeKind::Call => {
                let implicit = |&outer: &NodeId| {
                    model[outer].children.first().copied().filter(|_| model[outer].kind == NodeKind::Implicit)
                };
                std::iter::successors(Some(node), implicit).any(|outer| model[outer].kind == NodeKind::Paren)
                    || (written.kind == NodeKind::Call && !written.name.starts_with("operator"))
            }
            kind => kind != NodeKind::OtherExpression,
        };
        let is_sum = written.kind == NodeKind::Binary && matches!(written.name.as_str(), "+" | "-" | "*" | "/" | "%");
        let cast = if keeps_value { String::new() } else { format!("({})", self.spell(ty)?) };
        let (open, close) = if is_primary || (is_sum && keeps_value) { ("", "") } else { ("(", ")") };
        Ok([cast.as_bytes(), open.as_bytes(), text.as_bytes(), close.as_bytes()].concat().into())
    }
}

/// The type of an expression before any implicit conversion.
fn source_type<'p>(target: Target<'_, 'p>, node: NodeId) -> Option<&'p TypeKind> {
    let model = target.model();
    model[model.peel(node)].ty.map(|ty| &model[ty].kind)
}
