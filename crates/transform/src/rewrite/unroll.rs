//! Repeats a loop's body in its text.
//!
//! ```text
//! for (i = 0; i < n; i++)                     for (i = 0; i < n - 1L; i += 2) {
//!     y[i] += x[i];                               y[i] += x[i];
//!                                                 y[i + 1] += x[i + 1];
//!                                             }
//!                                             for (; i < n; i++)
//!                                                 y[i] += x[i];
//! ```
//!
//! Legality: the order is kept, so it is enough that the body changes neither the counter nor the bound, and does not
//! leave early. Any other loop keeps its step and its test between the copies, which is always legal.

use bstr::{BString, ByteSlice};
use hotloop_analysis::{Guard, Reordering};
use hotloop_ir::print::Printer;
use hotloop_ir::{Expr, Rank, Type};
use hotloop_source::{Edit, NodeId, NodeKind};

use super::copies::Continue;
use super::header::Header;
use super::licensed::Replacement;
use super::sheet::piece;
use super::target::{Target, rewrite_loop};
use super::{Refusal, Rewritten, Subject};
use crate::make;

const MOST_COPIES: u32 = 4096;

/// A bound with a longer text gets a name rather than being written twice in one test.
const LONGEST_REPEATED: usize = 16;

/// `None` unrolls completely, which takes a constant trip count.
pub fn unroll(subject: Subject, the_loop: NodeId, factor: Option<u32>) -> Rewritten {
    rewrite_loop(subject, the_loop, "unroll", |target| {
        let new = match factor {
            None => completely(&steady_header(target)?)?,
            Some(1) => return Ok(Vec::new()),
            Some(factor @ 2..=MOST_COPIES) => steady_header(target)
                .and_then(|header| with_remainder(&header, factor))
                .or_else(|_| with_tests(target, factor))?,
            Some(_) => return Err(target.unsuitable(format!("the factor must be from 1 to {MOST_COPIES}"))),
        };
        Ok(vec![target.replace(target.span, &new)])
    })
}

/// The header, if it alone decides which iterations run.
fn steady_header<'s, 'p>(target: Target<'s, 'p>) -> Result<Header<'s, 'p>, Refusal> {
    let (model, header) = (target.model(), Header::of(target)?);
    let licence = target.licence(header.region.clone(), &[], Reordering::None)?;
    // The other guards rule out wrapping, which the copies do just as the loop did.
    if licence.guards.iter().any(|guard| !matches!(guard, Guard::Holds(_))) {
        return Err(target.illegal("a store in it may change what its header reads"));
    }
    let is_caught = !header.counter.declares && model.ancestors(target.node).any(|it| model[it].kind == NodeKind::Try);
    if is_caught || target.holds(NodeKind::Goto) || target.has_jump(NodeKind::Break) {
        return Err(target.illegal("it can end early"));
    } else if header.ty.bits() < 32 {
        return Err(target.unsuitable("its counter is narrower than an `int`"));
    }
    Ok(header)
}

fn completely(header: &Header) -> Result<Replacement, Refusal> {
    let (target, counter) = (header.target, &header.counter);
    let unknown = || target.unsuitable(format!("its trip count is not a constant up to {MOST_COPIES}; give a factor"));
    header.start_span()?;
    let (stride, mut value) = (header.stride(1)?, header.constant(&counter.start).ok_or_else(unknown)?);
    let mut statements = Vec::new();
    loop {
        let number = Expr::int(value, Type::Int(header.ty));
        header.constant(&number).filter(|_| statements.len() <= MOST_COPIES as usize).ok_or_else(unknown)?;
        if header.constant(&make::continues(counter, number)).ok_or_else(unknown)? == 0 {
            break;
        }
        statements.push(header.copy_with(&literal(header, value), Continue::EndOfCopy)?);
        value += stride;
    }
    if header.is_live_after(header) {
        statements.push(format!("{} = {};", header.name, literal(header, value)).into());
    }
    statements.retain(|statement| !statement.is_empty());
    // A lone `if` would take an `else` that follows the loop.
    let needs_braces = statements.len() < 2;
    let step = format!("the loop over {} unrolled completely", header.name);
    Ok(Replacement::new(step, if needs_braces { vec![target.block(&statements)] } else { statements }))
}

/// A constant of the counter's type.
fn literal(header: &Header, value: i128) -> String {
    let sign = if header.ty.signed { "" } else { "U" };
    let size = match header.ty.rank {
        Rank::Long => "L",
        Rank::LongLong => "LL",
        _ => "",
    };
    let is_least = value == -1 << (header.ty.bits() - 1);
    if is_least { format!("{}{size} - 1", value + 1) } else { format!("{value}{sign}{size}") }
}

fn with_remainder(header: &Header, factor: u32) -> Result<Replacement, Refusal> {
    let (target, name, stride) = (header.target, header.name, header.stride(factor)?);
    let sign = if stride > 0 { '+' } else { '-' };
    let copy = |number: u32| match stride.abs() * i128::from(number) {
        0 => header.copy_with(name, Continue::EndOfCopy),
        offset => header.copy_with(&format!("{name} {sign} {offset}"), Continue::EndOfCopy),
    };
    let copies = (0..factor).map(copy).collect::<Result<Vec<_>, _>>()?;
    let mut edits = vec![Edit::new(header.step, format!("{name} {sign}= {}", stride.abs() * i128::from(factor)))];
    let step = format!("the loop over {name} unrolled by {factor}");
    if trip_count(header, stride).is_some_and(|trips| trips % i128::from(factor) == 0) {
        return Ok(Replacement::new(step, vec![target.around(target.edited(target.head, &edits)?.as_bstr(), &copies)]));
    }

    let mut statements = Vec::new();
    edits.push(Edit::new(header.test, has_room(header, stride, factor, &mut statements)?));
    if let Some(init) = header.init.filter(|_| header.counter.declares) {
        statements.push(format!("{} {name};", header.type_name()?).into());
        edits.push(Edit::new(init, piece!(name, " = ", target.text(header.start_span()?), ";")));
    }
    let declares = !statements.is_empty();
    statements.push(target.around(target.edited(target.head, &edits)?.as_bstr(), &copies));
    let goes_on: Vec<_> = header.init.iter().map(|&init| Edit::new(init, ";")).collect();
    statements.push(target.edited(target.span, &goes_on)?);
    Ok(Replacement { declares, ..Replacement::new(step, statements) })
}

/// Of a loop that is written with plain numbers, and stays clear of zero if it counts down.
fn trip_count(header: &Header, stride: i128) -> Option<i128> {
    let (first, limit) = (header.literal_first()?, header.literal_limit()?);
    let span = (limit - first) * stride.signum() + i128::from(header.is_inclusive());
    let trips = (span + stride.abs() - 1) / stride.abs();
    (span > 0 && (header.compared.signed && header.ty.signed || first + trips * stride >= 0)).then_some(trips)
}

/// A test that holds only if the next `factor` iterations all run, and that cannot overflow. Near the end of the type's
/// range it may fail although they do, which leaves them to the remainder loop.
fn has_room(header: &Header, stride: i128, factor: u32, declarations: &mut Vec<BString>) -> Result<BString, Refusal> {
    let (name, mut limit, compared) = (header.name, header.limit()?, header.compared);
    let margin = stride.abs() * i128::from(factor - 1) - i128::from(header.is_inclusive());
    let (test, sign) = if stride > 0 { (" < ", " - ") } else { (" > ", " + ") };
    let is_clear = |value: i128| value.abs() < 1 << 30 && (compared.signed || stride < 0 || value >= margin);
    let end = match header.literal_limit().filter(|&value| is_clear(value)) {
        _ if margin == 0 => limit,
        Some(value) => (value - margin * stride.signum()).to_string().into(),
        None if compared.signed && header.constant(&header.counter.bound).is_some_and(is_clear) => {
            piece!(limit, sign, margin.to_string())
        }
        None if compared.signed && compared.bits() < 64 => piece!(limit, sign, format!("{margin}L")),
        None => {
            if limit.len() > LONGEST_REPEATED {
                let end = header.target.fresh_name(&mut Printer::new(&header.region), &format!("{name}_end"));
                declarations.push(piece!("const ", header.spell(compared)?, " ", end, " = ", limit, ";"));
                limit = end.into();
            }
            let is_safe = if stride > 0 { format!(" > {margin}") } else { format!(" < {}", i32::MAX - margin as i32) };
            let stop = if stride > 0 && !compared.signed { "0".into() } else { header.first()? };
            piece!("(", limit, is_safe, " ? ", limit, sign, margin.to_string(), " : ", stop, ")")
        }
    };
    Ok(piece!(name, test, end))
}

fn with_tests(target: Target, factor: u32) -> Result<Replacement, Refusal> {
    let model = target.model();
    let unusual = || target.unsuitable("only `for (;;)` and `while` loops with plain headers are unrolled");
    let (test, step) = match (model[target.node].kind, &model[target.node].children[..]) {
        (NodeKind::For, &[_, test, step, _]) => (test, Some(step)),
        (NodeKind::While, &[test, _]) => (test, None),
        _ => return Err(unusual()),
    };
    let text = |part: Option<NodeId>| match part.map(|part| &model[part]).filter(|part| part.kind != NodeKind::Absent) {
        Some(part) => part.span.filter(|_| part.editable && part.kind.is_expression()).map(Some).ok_or_else(unusual),
        None => Ok(None),
    };
    let mut between: Vec<BString> = text(step)?.map(|step| piece!(target.text(step), ";")).into_iter().collect();
    between.extend(text(Some(test))?.map(|test| piece!("if (!(", target.text(test), ")) break;")));
    let copies = vec![vec![target.copy(&[], Continue::NextIteration)?]; factor as usize].join(&between[..]);
    let step = format!("unrolled by {factor}, with the loop's test between the copies");
    Ok(Replacement::new(step, vec![target.around(target.text(target.head), &copies)]))
}
