//! Joins two neighbouring loops with the same iterations.
//!
//! ```text
//! for (i = 0; i < n; i++)                     for (i = 0; i < n; i++) {
//!     a[i] = f(i);                                a[i] = f(i);
//! for (j = 0; j < n; j++)                         b[i] = a[i] * 2;
//!     b[j] = a[j] * 2;                        }
//! ```
//!
//! Legality: neither body changes what the headers read, and no iteration of the second loop depends on a later
//! iteration of the first.

use hotloop_analysis::Reordering;
use hotloop_ir::{Counter, NodeMut, PlaceKind, Region};
use hotloop_source::{NodeId, NodeKind, Span};

use super::copies::Continue;
use super::distribute::cut;
use super::header::Header;
use super::licensed::Replacement;
use super::target::{Target, declared_names, is_declared_in, names, rewrite_loop};
use super::{Refusal, Rewritten, Subject};
use crate::dataflow::assigned;

/// `second` must be the statement after `first`, which `None` stands for.
pub fn fuse(subject: Subject, first: NodeId, second: Option<NodeId>) -> Rewritten {
    rewrite_loop(subject, first, "fuse", |target| {
        let (first, second) = (Header::with_start(target)?, Header::with_start(neighbour(target, second)?)?);
        let gap = Span { start: target.span.end, end: second.target.span.start, ..target.span };
        target.check_no_directives(gap)?;
        check_counters(&first, &second)?;
        let region = fused(&first, &second).ok_or_else(|| target.unsuitable("the fused loop can't be analysed"))?;
        let licence = target.licence(region, &[], Reordering::Fusion(second.target.site))?;

        let bodies = [
            target.copy(&[], Continue::EndOfCopy)?,
            target.lifted(gap, &[])?,
            second.copy_with(first.name, Continue::NextIteration)?,
        ];
        let new = Replacement::new("two loops fused", vec![target.around(target.text(target.head), &bodies)]);
        first.replace(Span { end: second.target.span.end, ..target.span }, &licence, &new)
    })
}

fn neighbour<'s, 'p>(first: Target<'s, 'p>, second: Option<NodeId>) -> Result<Target<'s, 'p>, Refusal> {
    let model = first.model();
    let block = model[first.node].parent.map(|parent| &model[parent]).filter(|block| block.kind == NodeKind::Compound);
    let next = block.and_then(|block| block.children.iter().skip_while(|&&child| child != first.node).nth(1));
    let next = next
        .filter(|&&next| model[next].kind.is_loop() && model[next].span.is_some_and(|it| it.file == first.span.file));
    let next = first.other(*next.ok_or_else(|| first.unsuitable("the next statement is not a loop"))?)?;
    match second.map(|second| first.other(second)).transpose()? {
        Some(second) if second.site != next.site => Err(first.unsuitable("the other loop is not the next statement")),
        _ => Ok(next),
    }
}

/// The first loop's counter can do the work of both.
fn check_counters(first: &Header, second: &Header) -> Result<(), Refusal> {
    let (target, model) = (first.target, first.target.model());
    let alike = Counter { var: first.counter.var, declares: first.counter.declares, ..second.counter.clone() };
    let is_another = |used: NodeId| {
        model[used].name == first.name
            && model[used].referenced != Some(second.variable)
            && !is_declared_in(model, used, second.target.span)
    };
    // The tree does not show the names in a type.
    let is_in_a_type = || {
        target.macros().words(target.text(second.target.body_span)).plain.contains(first.name)
            && !declared_names(model, second.target.node).any(|name| name == first.name)
            && first.name != second.name
    };
    if alike != first.counter {
        let [own, other] = [first, second].map(|header| target.text(header.target.head));
        Err(target.unsuitable(format!("`{own}` and `{other}` may not have the same iterations")))
    } else if assigned(&second.region.root.body).contains(&second.counter.var) {
        Err(target.illegal(format!("the second loop's body changes its counter `{}`", second.name)))
    } else if first.counter.var != second.counter.var && second.is_live_after(second) {
        Err(target.illegal(format!("`{}` is read after the second loop, which would no longer set it", second.name)))
    } else if names(model, second.target.body).any(is_another) || is_in_a_type() {
        Err(target.illegal(format!("the second loop uses `{}`, which the first one counts", first.name)))
    } else {
        Ok(())
    }
}

fn fused<'p>(first: &Header<'_, 'p>, second: &Header) -> Option<Region<'p>> {
    let mut later = second.region.as_lowered()?.body.clone();
    hotloop_ir::rewrite(&mut later, &mut |node| match node {
        NodeMut::Place(place) if place.as_var() == Some(second.counter.var) => {
            place.kind = PlaceKind::Var(first.counter.var)
        }
        _ => {}
    });
    first.region.with_body([first.region.as_lowered()?.body.clone(), vec![cut()], later].concat())
}
