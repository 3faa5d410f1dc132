//! The loops that scan a schedule's instances, as isl generates them.

use std::collections::BTreeSet;
use std::time::Duration;

use hotloop_isl::Ast;

use crate::Refusal;
use crate::index::{Atom, Condition, Index, dim, param};
use crate::notation::{Sets, number, read_condition, read_index, tuple};
use crate::product::Extent;
use crate::scop::{LARGEST_PARAM, Scop};
use crate::tree::{Kind, Piece, Tree};

/// Beyond this the code is not readable, and takes long to compile.
const MOST_NODES: usize = 400;
const MOST_TIME: Duration = Duration::from_secs(4);

/// In these, a dimension is the iterator of the loop at that depth of the schedule.
#[derive(Clone, Debug)]
pub enum Node {
    For(For),
    If(Condition, Vec<Node>, Vec<Node>),
    /// An instance of a piece, by its position in the tree. For a product, the point is that of the loops around it.
    Run(usize, Vec<Index>),
}

#[derive(Clone, Debug)]
pub struct For {
    pub depth: usize,
    pub kind: Kind,
    pub first: Index,
    pub last: Index,
    pub step: i128,
    pub body: Vec<Node>,
}

#[derive(Clone)]
pub struct Loops {
    pub nodes: Vec<Node>,
    /// For each piece that is a product.
    pub extents: Vec<Option<Extent>>,
    /// The parameters that the assumptions don't keep from being very negative.
    pub unbounded: Vec<usize>,
}

impl Node {
    /// Each instance in it, with its piece.
    pub fn runs(&self) -> Vec<(usize, &[Index])> {
        match self {
            Node::For(inner) => inner.body.iter().flat_map(Node::runs).collect(),
            Node::If(_, then, otherwise) => then.iter().chain(otherwise).flat_map(Node::runs).collect(),
            Node::Run(piece, point) => vec![(*piece, point)],
        }
    }
}

impl Loops {
    /// With `stops_early`, one more parameter is the number of iterations of the user's outermost loop to run.
    pub fn new(scop: &Scop, tree: &Tree, stops_early: bool) -> Result<Loops, Refusal> {
        let params = scop.params.len() + usize::from(stops_early);
        let (sets, mut context) = (Sets::within(params, MOST_TIME), scop.context());
        let mut limit = Condition::ALWAYS;
        if stops_early {
            limit = dim(0).below(scop.first_iteration() + param(params - 1));
            context = context.and(param(params - 1).at_least(1));
        }
        let (mut scanned, mut extents) = (Vec::new(), Vec::new());
        for (at, piece) in tree.pieces().into_iter().enumerate() {
            let statement = &scop.statements[piece.statement];
            let domain = statement.domain.and(limit.clone());
            let extent = |axes| Extent::new(params, &context, &domain, statement.depth(), piece, axes);
            extents.push(piece.product.as_ref().map(|product| extent(&product.axes)).transpose()?);
            scanned.push(Scanned::new(&format!("S{at}"), &domain, statement.depth(), piece));
        }
        let mut text = Text { sets: &sets, pieces: &scanned, kinds: Vec::new() };
        let domains = scanned.iter().map(|it| format!("{} : {}", it.tuple, it.domain));
        let schedule = format!("{{ domain: \"{}\"{} }}", sets.union(domains), text.child(tree, 0, 0));
        let ast = Ast::generate(&sets.params(&context)?, &schedule)?;
        let mut reader = Reader { kinds: text.kinds, marked: Vec::new(), count: 0 };

        let mut unbounded = Vec::new();
        for at in 0..scop.params.len() {
            unbounded.extend(sets.is_possible(0, &context.and(param(at).below(-LARGEST_PARAM)))?.then_some(at));
        }
        Ok(Loops { nodes: reader.nodes(&ast)?, extents, unbounded })
    }
}

/// A piece as isl is to scan it.
struct Scanned {
    tuple: String,
    domain: String,
    rows: Vec<Index>,
}

impl Scanned {
    /// Each tile's number becomes a coordinate after the piece's own, as isl can take very long over sums of quotients.
    fn new(name: &str, domain: &Condition, dims: usize, piece: &Piece) -> Scanned {
        let tiles = BTreeSet::from_iter(piece.rows.iter().flat_map(Index::terms).filter_map(|(atom, _)| match atom {
            Atom::Floor(inner, size) => Some((atom, inner, *size)),
            _ => None,
        }));
        let number = |atom: &Atom| tiles.iter().position(|tile| tile.0 == atom).map(|at| dim(dims + at));
        let inside = tiles.iter().enumerate().map(|(at, (_, inner, size))| {
            inner.at_least(dim(dims + at) * *size).and(inner.below((dim(dims + at) + 1) * *size))
        });
        let domain = Condition::all(inside.chain([domain.clone(), piece.part.substitute(&number)]));
        let (rows, dims) =
            (piece.rows.iter().map(|row| row.substitute(&number)).collect::<Vec<_>>(), dims + tiles.len());
        if piece.product.is_none() {
            return Scanned { tuple: tuple(name, dims), domain: domain.to_string(), rows };
        }
        // A product is scanned as the iterations of the loops around it in which it has instances.
        let own: Vec<Index> = (rows.len()..rows.len() + dims).map(dim).collect();
        let outer = Condition::all(rows.iter().enumerate().map(|(at, row)| dim(at).equals(row.at(&own))));
        let names: Vec<String> = (0..dims).map(|at| format!("c{}", rows.len() + at)).collect();
        let domain = format!("exists ({} : {})", names.join(", "), domain.at(&own).and(outer));
        Scanned { tuple: tuple(name, rows.len()), domain, rows: (0..rows.len()).map(dim).collect() }
    }
}

/// A tree in isl's notation, with a mark above each loop.
struct Text<'a> {
    sets: &'a Sets,
    pieces: &'a [Scanned],
    /// By the mark, with the loop's depth.
    kinds: Vec<(usize, Kind)>,
}

impl Text<'_> {
    /// The pieces of `tree` start at `first`.
    fn child(&mut self, tree: &Tree, first: usize, depth: usize) -> String {
        let (sets, pieces) = (self.sets, self.pieces);
        let own = |first: usize, tree: &Tree| pieces[first..first + tree.pieces().len()].iter();
        match tree {
            Tree::Leaf(_) => String::new(),
            Tree::Sequence(parts) => {
                let (mut filters, mut next) = (Vec::new(), first);
                for part in parts {
                    let filter = sets.union(own(next, part).map(|piece| piece.tuple.clone()));
                    filters.push(format!("{{ filter: \"{filter}\"{} }}", self.child(part, next, depth)));
                    next += part.pieces().len();
                }
                format!(", child: {{ sequence: [{}] }}", filters.join(", "))
            }
            Tree::Loop(kind, body) => {
                let rows = own(first, tree).map(|piece| format!("{} -> [({})]", piece.tuple, piece.rows[depth]));
                let rows = sets.union(rows).replacen('{', "[{", 1) + "]";
                // Conditions are kept out of innermost loops. Elsewhere they cost less than the code that avoids them.
                let option = if body.is_straight() { "separate" } else { "atomic" };
                self.kinds.push((depth, *kind));
                let (mark, inside) = (self.kinds.len() - 1, self.child(body, first, depth + 1));
                let band = format!("schedule: \"{rows}\", options: \"{{ {option}[0] }}\"{inside}");
                format!(", child: {{ mark: \"L{mark}\", child: {{ {band} }} }}")
            }
        }
    }
}

struct Reader {
    kinds: Vec<(usize, Kind)>,
    marked: Vec<(usize, Kind)>,
    count: usize,
}

impl Reader {
    fn nodes(&mut self, ast: &Ast) -> Result<Vec<Node>, Refusal> {
        self.count += usize::from(!matches!(ast, Ast::Block(_) | Ast::Mark(..)));
        if self.count > MOST_NODES {
            return Err(Refusal::TooComplex);
        }
        Ok(vec![match ast {
            Ast::Block(parts) => {
                return Ok(parts.iter().map(|part| self.nodes(part)).collect::<Result<Vec<_>, _>>()?.concat());
            }
            Ast::Mark(name, inner) => {
                self.marked.push(*self.kinds.get(number(name)?).ok_or(Refusal::TooComplex)?);
                let nodes = self.nodes(inner);
                self.marked.pop();
                return nodes;
            }
            Ast::Call(name, point) => Node::Run(number(name)?, point.iter().map(read_index).collect::<Result<_, _>>()?),
            Ast::If(condition, then, otherwise) => {
                let otherwise = otherwise.as_ref().map(|it| self.nodes(it)).transpose()?.unwrap_or_default();
                Node::If(read_condition(condition)?, self.nodes(then)?, otherwise)
            }
            Ast::For { iterator, start, condition, step, body } => {
                let depth = number(iterator)?;
                let kind = self.marked.iter().rfind(|(own, _)| *own == depth).map_or(Kind::Serial, |(_, kind)| *kind);
                let step = read_index(step)?.as_constant().ok_or(Refusal::TooComplex)?;
                let last = last_value(&read_condition(condition)?, depth)?;
                Node::For(For { depth, kind, first: read_index(start)?, last, step, body: self.nodes(body)? })
            }
        }])
    }
}

fn last_value(condition: &Condition, depth: usize) -> Result<Index, Refusal> {
    match condition {
        Condition::All(parts) if !parts.is_empty() => {
            Ok(Index::least(parts.iter().map(|part| last_value(part, depth)).collect::<Result<Vec<_>, _>>()?))
        }
        Condition::NotNegative(value) => {
            let factor = -value.slope(&Atom::Dim(depth)).filter(|&slope| slope < 0).ok_or(Refusal::TooComplex)?;
            Ok((value + dim(depth) * factor).floor(factor))
        }
        _ => Err(Refusal::TooComplex),
    }
}
