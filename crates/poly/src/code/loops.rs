//! The loops that scan a schedule's instances, as isl generates them.

use hotloop_isl::Ast;

use crate::Refusal;
use crate::index::{Atom, Condition, Index, dim, param};
use crate::notation::{Sets, number, read_condition, read_index, tuple};
use crate::product::Extent;
use crate::scop::{LARGEST_PARAM, Scop};
use crate::tree::{Kind, Piece, Tree};

/// Beyond this the code is not readable, and takes long to compile.
const MOST_NODES: usize = 400;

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
        let (sets, mut context) = (Sets::new(params), scop.context());
        let mut limit = Condition::ALWAYS;
        if stops_early {
            limit = dim(0).below(scop.first_iteration() + param(params - 1));
            context = context.and(param(params - 1).at_least(1));
        }
        let (pieces, mut domains, mut extents) = (tree.pieces(), Vec::new(), Vec::new());
        for (at, piece) in pieces.iter().enumerate() {
            let statement = &scop.statements[piece.statement];
            let domain = statement.domain.and(limit.clone());
            let (own, name) = (domain.and(piece.part.clone()), instance(scop, at, piece));
            let extent = |axes| Extent::new(params, &context, &domain, statement.depth(), piece, axes);
            extents.push(piece.product.as_ref().map(|product| extent(&product.axes)).transpose()?);
            domains.push(if piece.product.is_some() {
                shadow(&name, &own, statement.depth(), piece)
            } else {
                format!("{name} : {own}")
            });
        }
        let mut text = Text { sets: &sets, scop, pieces: &pieces, kinds: Vec::new() };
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

fn instance(scop: &Scop, at: usize, piece: &Piece) -> String {
    let dims = if piece.product.is_some() { piece.rows.len() } else { scop.statements[piece.statement].depth() };
    tuple(&format!("S{at}"), dims)
}

/// The iterations of the loops around a product in which it has instances.
fn shadow(name: &str, domain: &Condition, dims: usize, piece: &Piece) -> String {
    let own: Vec<Index> = (piece.rows.len()..piece.rows.len() + dims).map(dim).collect();
    let rows = piece.rows.iter().enumerate().map(|(at, row)| dim(at).equals(row.at(&own)));
    let names: Vec<String> = (0..dims).map(|at| format!("c{}", piece.rows.len() + at)).collect();
    format!("{name} : exists ({} : {})", names.join(", "), domain.at(&own).and(Condition::all(rows)))
}

/// A tree in isl's notation, with a mark above each loop.
struct Text<'a> {
    sets: &'a Sets,
    scop: &'a Scop<'a>,
    pieces: &'a [&'a Piece],
    /// By the mark, with the loop's depth.
    kinds: Vec<(usize, Kind)>,
}

impl Text<'_> {
    /// The pieces of `tree` start at `first`.
    fn child(&mut self, tree: &Tree, first: usize, depth: usize) -> String {
        let own =
            |first: usize, tree: &Tree| self.pieces.iter().copied().enumerate().skip(first).take(tree.pieces().len());
        match tree {
            Tree::Leaf(_) => String::new(),
            Tree::Sequence(parts) => {
                let (mut filters, mut next) = (Vec::new(), first);
                let (sets, scop, pieces) = (self.sets, self.scop, self.pieces);
                for part in parts {
                    let count = part.pieces().len();
                    let filter = sets.union((next..next + count).map(|at| instance(scop, at, pieces[at])));
                    filters.push(format!("{{ filter: \"{filter}\"{} }}", self.child(part, next, depth)));
                    next += count;
                }
                format!(", child: {{ sequence: [{}] }}", filters.join(", "))
            }
            Tree::Loop(kind, body) => {
                let rows = own(first, tree).map(|(at, piece)| {
                    let row = if piece.product.is_some() { dim(depth) } else { piece.rows[depth].clone() };
                    format!("{} -> [({row})]", instance(self.scop, at, piece))
                });
                let rows = self.sets.union(rows).replacen('{', "[{", 1) + "]";
                // Conditions are kept out of innermost loops. Elsewhere they cost less than the code that avoids them.
                let option = if body.is_straight() { "separate" } else { "atomic" };
                self.kinds.push((depth, *kind));
                let mark = self.kinds.len() - 1;
                let inside = self.child(body, first, depth + 1);
                format!(
                    ", child: {{ mark: \"L{mark}\", child: {{ schedule: \"{rows}\", options: \"{{ {option}[0] }}\"{inside} }} }}"
                )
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
