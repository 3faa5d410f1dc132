//! Runs a perfect nest tile by tile.
//!
//! ```text
//! for (int i = 0; i < n; i++)         for (long i_tile = 0; i_tile < n; i_tile += 32)
//!     a[i] = f(i);                        for (int i = (int)i_tile; i < (i_tile + 32 < n ? i_tile + 32 : n); i++)
//!                                             a[i] = f(i);
//! ```
//!
//! Legality: the nest is rectangular, its body changes nothing that its headers read, and no dependence points
//! backwards in any of its loops.

use bstr::BString;
use hotloop_analysis::{Guard, Reordering};
use hotloop_ir::print::Printer;
use hotloop_ir::{BinaryOp, Counter, Expr, ExprKind, Language, Type};
use hotloop_source::{Edit, NodeId, NodeKind};

use super::header::Header;
use super::licensed::Replacement;
use super::sheet::piece;
use super::target::rewrite_loop;
use super::{Refusal, Rewritten, Subject};
use crate::make;

/// Tiles the `sizes.len()` loops from `outer` inwards. One size strip-mines a loop.
pub fn tile(subject: Subject, outer: NodeId, sizes: &[u32]) -> Rewritten {
    rewrite_loop(subject, outer, "tile", |target| {
        if sizes.is_empty() || sizes.contains(&0) {
            return Err(target.unsuitable("it takes one size, of at least 1, for each loop to tile"));
        }
        let mut nest = vec![Header::with_start(target)?];
        while nest.len() < sizes.len() {
            nest.push(Header::with_start(nest[nest.len() - 1].target.nested()?)?);
        }
        check_rectangular(&nest)?;
        if nest[nest.len() - 1].target.has_jump(NodeKind::Break) {
            return Err(target.illegal("a `break` can end it early, and would leave only one tile"));
        }
        let reordering = if nest.len() == 1 { Reordering::None } else { Reordering::Tiling };
        let mut licence = target.licence(nest[0].region.clone(), &nest[1..], reordering)?;

        let mut printer = Printer::new(&nest[0].region);
        let is_c = matches!(subject.model.units()[subject.model[outer].unit as usize].language, Language::C(_));
        let declares_first = is_c && nest.iter().any(|header| !header.counter.declares);
        let (mut statements, mut heads, mut edits) = (Vec::new(), Vec::new(), Vec::new());
        for (header, &size) in nest.iter().zip(sizes) {
            let tiles = Tiles::new(header, size, target.fresh_name(&mut printer, &format!("{}_tile", header.name)))?;
            statements.extend(declares_first.then(|| format!("{} {};", tiles.ty, tiles.name).into()));
            heads.push(tiles.head(!declares_first)?);
            edits.extend(tiles.point_loop()?);
            let tests = tiles.guards();
            if !tests.is_empty() {
                // An inner loop's bound may be unsafe to evaluate unless the loops around it run.
                let around = nest.iter().skip(1).take(heads.len().saturating_sub(2)).map(Header::runs);
                licence.guards.extend(around.chain(tests).map(Guard::Holds));
            }
        }
        let points = target.edited(target.span, &edits)?;
        statements.push(heads.iter().rfold(points, |inner, head| piece!(head, target.nested_in(&inner))));
        let sizes: Vec<_> = nest.iter().zip(sizes).map(|(header, size)| format!("{} by {size}", header.name)).collect();
        let mut new = Replacement::new(format!("tiled {}", sizes.join(", ")), statements);
        new.declares = declares_first;
        new.keep_live_counters(&nest);
        nest[0].replace(target.span, &licence, &new)
    })
}

/// No header depends on another loop's counter, or would hide it.
pub fn check_rectangular(nest: &[Header]) -> Result<(), Refusal> {
    for header in nest {
        if let Some(other) = nest.iter().find(|other| other.target.node != header.target.node && header.mentions(other))
        {
            let why = format!("the nest is not rectangular, as the loop over `{}` uses `{}`", header.name, other.name);
            return Err(nest[0].target.unsuitable(why));
        }
    }
    Ok(())
}

/// The loop over the tiles of one loop.
struct Tiles<'h, 's, 'p> {
    header: &'h Header<'s, 'p>,
    name: String,
    ty: String,
    /// Its counter is a `long` and the loop's is not, so that the step past the last tile does not overflow.
    is_widened: bool,
    /// What its counter advances by.
    width: i128,
}

impl<'h, 's, 'p> Tiles<'h, 's, 'p> {
    fn new(header: &'h Header<'s, 'p>, size: u32, name: String) -> Result<Self, Refusal> {
        let (width, compared) = (header.stride(size)? * i128::from(size), header.compared);
        if width < 0 && !compared.signed && compared.bits() == 64 {
            return Err(header.target.unsuitable("a tile's end would wrap around, as an unsigned counter counts down"));
        }
        let is_near = header.constant(&header.counter.bound).is_some_and(|bound| bound.abs() < 1 << 30);
        let has_room = is_near && header.ty.bits() == 32 && (width > 0 || (header.ty.signed && compared.signed));
        let is_widened = header.ty.bits() < 64 && !has_room;
        let ty = if is_widened { "long".into() } else { header.type_name()? };
        Ok(Tiles { header, name, ty, is_widened, width })
    }

    fn comparison(&self) -> &'static str {
        match (self.width > 0, self.header.is_inclusive()) {
            (true, false) => " < ",
            (true, true) => " <= ",
            (false, false) => " > ",
            (false, true) => " >= ",
        }
    }

    fn sign(&self) -> char {
        if self.width > 0 { '+' } else { '-' }
    }

    fn head(&self, declares: bool) -> Result<BString, Refusal> {
        let (Tiles { header, name, ty, .. }, sign) = (self, self.sign());
        let counter = if declares { format!("{ty} {name}") } else { name.clone() };
        let step = format!("{name} {sign}= {}", self.width.abs());
        Ok(piece!(
            "for (",
            counter,
            " = ",
            header.first()?,
            "; ",
            name,
            self.comparison(),
            header.limit()?,
            "; ",
            step,
            ")"
        ))
    }

    /// The edits that keep the user's loop within one tile.
    fn point_loop(&self) -> Result<[Edit; 2], Refusal> {
        let Tiles { header, name, width, .. } = self;
        let first = if self.is_widened { format!("({}){name}", header.type_name()?) } else { name.clone() };
        let inclusive = i128::from(header.is_inclusive());
        let (edge, limit) = (format!("{name} {} {}", self.sign(), width.abs() - inclusive), header.limit()?);
        let span = header.literal_first().zip(header.literal_limit()).map(|(first, limit)| (limit - first).abs());
        let end = match span.is_some_and(|span| (span + inclusive) % width == 0) {
            true => edge.into(),
            false => piece!("(", edge, if *width > 0 { " < " } else { " > " }, limit, " ? ", edge, " : ", limit, ")"),
        };
        Ok([
            Edit::new(header.start_span()?, first),
            Edit::new(header.test, piece!(header.name, self.comparison(), end)),
        ])
    }

    /// That a counter of 64 bits does not wrap, on its way to the bound or in the step past the last tile. A loop can't
    /// count that far from a small start.
    fn guards(&self) -> Vec<Expr> {
        let (header, bound) = (self.header, &self.header.counter.bound);
        let is_small = |value: &Expr| match &value.kind {
            ExprKind::VectorSize(_) => true,
            ExprKind::Cast(inner) => {
                matches!(inner.ty, Type::Int(int) if int.bits() < 64 && (header.compared.signed || !int.signed))
            }
            _ => header.constant(value).is_some_and(|value| value.abs() < 1 << 62),
        };
        let (test, end) = if self.width > 0 { (BinaryOp::Lt, 1 << 62) } else { (BinaryOp::Gt, -1 << 62) };
        let is_safe = header.ty.bits() < 64 || is_small(&header.counter.start) || is_small(bound);
        let is_near = (!is_safe).then(|| Expr::binary(test, bound.clone(), Expr::int(end, bound.ty.clone())));
        let may_start_beyond = header.counter.test == BinaryOp::Ne
            && !header.compared.signed
            && header.constant(&header.counter.start) != Some(0);
        let ascending = Counter { test, ..header.counter.clone() };
        is_near
            .into_iter()
            .chain(may_start_beyond.then(|| make::continues(&ascending, ascending.start.clone())))
            .collect()
    }
}
