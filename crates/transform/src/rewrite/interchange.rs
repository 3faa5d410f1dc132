//! Swaps two loops of a perfect nest.
//!
//! ```text
//! for (j = 0; j < m; j++)                     for (i = 0; i < n; i++)
//!     for (i = 0; i < n; i++)                     for (j = 0; j < m; j++)
//!         a[i][j] += b[j];                            a[i][j] += b[j];
//! ```
//!
//! Legality: the body changes nothing that the headers read, and the first direction that is not `=` of every
//! dependence is still `<` after the swap.

use bstr::BString;
use hotloop_analysis::Reordering;
use hotloop_ir::{BinaryOp, Expr, ExprKind, Node, Type, UnaryOp};
use hotloop_source::{Edit, NodeId};

use super::header::Header;
use super::licensed::Replacement;
use super::sheet::piece;
use super::target::{Target, rewrite_loop};
use super::tile::check_rectangular;
use super::{Refusal, Rewritten, Subject};
use crate::scalar::may_fault_in;

/// `inner` may be any loop of the perfect nest that starts at `outer`. `None` is the one directly inside.
pub fn interchange(subject: Subject, outer: NodeId, inner: Option<NodeId>) -> Rewritten {
    rewrite_loop(subject, outer, "interchange", |target| {
        let nest = nest_down_to(target, inner)?;
        let (outer, inner) = (&nest[0], &nest[nest.len() - 1]);
        let [new_outer, new_inner] = match (check_rectangular(&nest), &nest[..]) {
            (Ok(()), _) => [inner, outer].map(|header| target.text(header.target.head).into()),
            (Err(refusal), [_, _]) => triangle(outer, inner)?.ok_or(refusal)?,
            (Err(refusal), _) => return Err(refusal),
        };
        let licence = target.licence(outer.region.clone(), &nest[1..], Reordering::Interchange)?;
        let edits = [Edit::new(target.head, new_outer), Edit::new(inner.target.head, new_inner)];
        let step = format!("the loops over {} and {} interchanged", outer.name, inner.name);
        let mut new = Replacement::new(step, vec![target.edited(target.span, &edits)?]);
        if nest[1..].iter().any(|header| needs_outer_loops(header, outer)) {
            new.must_run = nest[..nest.len() - 1].iter().map(Header::runs).collect();
        }
        new.keep_live_counters(&nest);
        outer.replace(target.span, &licence, &new)
    })
}

fn nest_down_to<'s, 'p>(outer: Target<'s, 'p>, inner: Option<NodeId>) -> Result<Vec<Header<'s, 'p>>, Refusal> {
    let last = inner.map(|inner| outer.other(inner)).transpose()?;
    if last.is_some_and(|last| !outer.body_span.contains(last.span)) {
        return Err(outer.unsuitable("the other loop is not inside it"));
    }
    let mut nest = vec![Header::with_start(outer)?];
    loop {
        let next = nest[nest.len() - 1].target.nested()?;
        nest.push(Header::with_start(next)?);
        if last.is_none_or(|last| last.site == next.site) {
            return Ok(nest);
        }
    }
}

/// Whether the loop might crash, overflow or never end in a state in which the loops around it do not run.
fn needs_outer_loops(header: &Header, outer: &Header) -> bool {
    let counter = &header.counter;
    let may_wrap = !header.ty.signed || header.ty != header.compared;
    let is_constant = header.constant(&counter.bound).is_some();
    let may_miss_end = match header.stride(1) {
        Ok(_) if counter.test == BinaryOp::Ne => true,
        Ok(stride) => may_wrap && !is_constant && (header.is_inclusive() || stride.abs() > 1),
        Err(_) => true,
    };
    let may_fault = |part: &Expr| may_fault_in(&header.region, part, &|divisor| header.constant(divisor));
    let may_go_wrong = |part: &Expr| {
        // The diagonal of a triangle is written anew.
        let is_vouched_for = [&outer.counter.start, &outer.counter.bound].contains(&part)
            || Node::Expr(part).mentions(&|var| var == outer.counter.var);
        may_fault(part) || (!is_vouched_for && may_overflow(header, part))
    };
    may_miss_end || [&counter.start, &counter.bound, &counter.step].into_iter().any(may_go_wrong)
}

/// As the unsigned `n - 1` does where `n` is zero, which makes a loop all but endless.
fn may_overflow(header: &Header, value: &Expr) -> bool {
    Node::Expr(value).any(&mut |node| {
        let Node::Expr(part @ Expr { ty: Type::Int(to), .. }) = node else { return false };
        let is_unsafe = match &part.kind {
            ExprKind::Binary(op, ..) => {
                matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl | BinaryOp::Shr)
            }
            ExprKind::Cast(inner) => !matches!(inner.ty, Type::Int(from) if to.signed || !from.signed),
            kind => matches!(kind, ExprKind::Unary(UnaryOp::Negate, _)),
        };
        is_unsafe && header.constant(part).is_none()
    })
}

/// The new heads, outer first, where the inner loop starts or ends on the diagonal or next to it.
fn triangle(outer: &Header, inner: &Header) -> Result<Option<[BString; 2]>, Refusal> {
    let is_plain = |header: &Header| {
        header.stride(1) == Ok(1)
            && header.counter.test != BinaryOp::Ne
            && (header.ty, header.compared) == (outer.ty, outer.ty)
    };
    if !is_plain(outer) || !is_plain(inner) || outer.mentions(inner) {
        return Ok(None);
    }
    let offset = |value: &Expr| match &value.kind {
        ExprKind::Binary(BinaryOp::Add, left, right) if left.as_var() == Some(outer.counter.var) => {
            outer.constant(right)
        }
        _ => (value.as_var() == Some(outer.counter.var)).then_some(0),
    };
    let end = offset(&inner.counter.bound).map(|offset| offset + i128::from(inner.is_inclusive()));
    let edits = match (offset(&inner.counter.start), end) {
        (None, Some(end @ 0..=1)) if !inner.start_mentions(outer) => below_diagonal(outer, inner, end == 1)?,
        (Some(start @ 0..=1), None) if !inner.bound_mentions(outer) => above_diagonal(outer, inner, start == 0)?,
        _ => return Ok(None),
    };
    if let Some(live) = [outer, inner].into_iter().find(|header| header.is_live_after(outer)) {
        return Err(outer.target.illegal(format!("`{}` is read after the nest, and would end differently", live.name)));
    }
    Ok(Some([outer.target.edited(inner.target.head, &edits)?, outer.target.edited(outer.target.head, &edits)?]))
}

/// `j < i` or `j <= i`: the new outer loop goes as far as `i` did, and `i` starts from `j`.
fn below_diagonal(outer: &Header, inner: &Header, has_diagonal: bool) -> Result<[Edit; 2], Refusal> {
    let (first, test) = (outer.first()?, if outer.is_inclusive() { " <= " } else { " < " });
    let diagonal = if has_diagonal { inner.name.to_owned() } else { format!("{} + 1", inner.name) };
    let starts = outer.literal_first().zip(inner.literal_first());
    let is_later = outer.counter.start == inner.counter.start
        || starts.is_some_and(|(outer, inner)| outer <= inner + i128::from(!has_diagonal));
    let start = if is_later { diagonal.into() } else { piece!(diagonal, " > ", first, " ? ", diagonal, " : ", first) };
    Ok([Edit::new(inner.test, piece!(inner.name, test, outer.limit()?)), Edit::new(outer.start_span()?, start)])
}

/// `j = i` or `j = i + 1`: the new outer loop starts where `i` did, and `i` ends at `j`.
fn above_diagonal(outer: &Header, inner: &Header, has_diagonal: bool) -> Result<[Edit; 2], Refusal> {
    let (i, j, limit) = (outer.name, inner.name, outer.limit()?);
    let is_earlier = (outer.counter.test, &outer.counter.bound) == (inner.counter.test, &inner.counter.bound);
    let test = match (has_diagonal, outer.is_inclusive()) {
        (true, _) if is_earlier => piece!(i, " <= ", j),
        (false, _) if is_earlier => piece!(i, " < ", j),
        (true, true) => piece!(i, " <= (", j, " < ", limit, " ? ", j, " : ", limit, ")"),
        (true, false) => piece!(i, " < (", j, " < ", limit, " ? ", j, " + 1 : ", limit, ")"),
        (false, true) => piece!(i, " < (", j, " <= ", limit, " ? ", j, " : ", limit, " + 1)"),
        (false, false) => piece!(i, " < (", j, " < ", limit, " ? ", j, " : ", limit, ")"),
    };
    Ok([Edit::new(inner.start_span()?, outer.first()?), Edit::new(outer.test, test)])
}
