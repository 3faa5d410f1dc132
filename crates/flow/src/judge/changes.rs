//! Lines up the statements of two versions of a program. In every pair, the original comes first.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use hotloop_source::lex::{code_tokens, tokens};
use hotloop_source::{Model, NodeId, NodeKind, Span};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Statements that stand for each other.
pub struct Row {
    /// From the end of the statement before, so that it has their pragmas and code can be put at either end.
    pub spans: [Span; 2],
    pub statements: [Vec<NodeId>; 2],
    pub is_changed: bool,
    pub is_loop: bool,
    /// The blocks inside a statement whose other parts are unchanged.
    pub blocks: Vec<Vec<Row>>,
}

pub struct FunctionPair {
    pub spans: [Span; 2],
    pub rows: Vec<Row>,
}

#[derive(Default)]
pub struct Changes {
    pub functions: Vec<FunctionPair>,
    /// The original's functions that are gone, or that changed and can't be lined up.
    pub lost: Vec<Span>,
}

impl Changes {
    pub fn between(models: [&Model; 2]) -> Changes {
        let [originals, edited] = models.map(definitions);
        let mut changes = Changes::default();
        for (signature, namesakes) in &originals {
            for &(span, original) in namesakes {
                let others = edited.get(signature).map_or(&[][..], Vec::as_slice);
                let is_unique = namesakes.len() == 1 && others.len() == 1;
                let is_beside = |other: Span| models[1].files().path(other) == models[0].files().path(span);
                let Some(&(other_span, other)) = others.iter().find(|(other, _)| is_unique || is_beside(*other)) else {
                    changes.lost.push(span);
                    continue;
                };
                let (nodes, spans, aligner) = ([original, other], [span, other_span], Aligner { models });
                match aligner.function(nodes, spans) {
                    Some(rows) => changes.functions.push(FunctionPair { spans, rows }),
                    None if aligner.agree(nodes, spans, &[]) => {}
                    None => changes.lost.push(span),
                }
            }
        }
        changes
    }

    /// The rows that differ, each with its function.
    pub fn changed_rows(&self) -> Vec<(&FunctionPair, &Row)> {
        let mut waiting: Vec<_> =
            self.functions.iter().flat_map(|pair| pair.rows.iter().map(move |row| (pair, row))).collect();
        let mut changed = Vec::new();
        while let Some((pair, row)) = waiting.pop() {
            waiting.extend(row.blocks.iter().flatten().map(|inner| (pair, inner)));
            changed.extend(row.is_changed.then_some((pair, row)));
        }
        changed.sort_by_key(|(_, row)| row.spans[0]);
        changed
    }
}

/// The functions as written, by name and type.
fn definitions(model: &Model) -> BTreeMap<String, Vec<(Span, NodeId)>> {
    let mut found: BTreeMap<String, Vec<(Span, NodeId)>> = BTreeMap::new();
    let mut waiting: Vec<NodeId> = model.units().iter().map(|unit| unit.root).collect();
    while let Some(id) = waiting.pop() {
        let node = &model[id];
        if matches!(node.kind, NodeKind::Unit | NodeKind::Namespace | NodeKind::Record) {
            waiting.extend(&node.children);
        } else if let (Some(span), Some(declared), Some(_)) = (node.span, &node.declaration, model.body(id)) {
            let namesakes = found.entry(format!("{}{} {}", declared.qualifier, node.name, spelling(model, id)));
            let namesakes = namesakes.or_default();
            namesakes.extend(namesakes.iter().all(|(other, _)| *other != span).then_some((span, id)));
        }
    }
    found
}

/// Without the position that Clang gives in the name of an unnamed type.
fn spelling(model: &Model, node: NodeId) -> &str {
    model[node].ty.and_then(|ty| model[ty].spelling.split(" at ").next()).unwrap_or_default()
}

/// Covers the tokens of `span` and what they mean in `node`, since a macro or a type may have changed elsewhere.
fn fingerprint(model: &Model, node: NodeId, span: Span, left_out: &[NodeId]) -> u64 {
    let mut hasher = DefaultHasher::new();
    let holes: Vec<Span> = left_out.iter().filter_map(|hole| model[*hole].span).collect();
    let is_kept = |at: usize| !holes.iter().any(|hole| hole.range().contains(&(span.start as usize + at)));
    tokens(model.files().text(span), 0).filter(|token| is_kept(token.range.start)).for_each(|token| {
        token.text.hash(&mut hasher);
    });
    let mut waiting = vec![node];
    while let Some(id) = waiting.pop() {
        let node = &model[id];
        if left_out.contains(&id) || tells_its_line(model, id) {
            continue;
        }
        (node.kind, &node.name, spelling(model, id), node.value.map(|value| format!("{value:?}"))).hash(&mut hasher);
        let declared = node.referenced.and_then(|target| model[target].declaration.as_ref());
        let initializer = declared.filter(|it| it.is_static).and_then(|it| model[it.initializer?].span);
        initializer.map(|span| model.files().text(span)).hash(&mut hasher);
        waiting.extend(&node.children);
    }
    hasher.finish()
}

fn tells_its_line(model: &Model, node: NodeId) -> bool {
    let first = |span| code_tokens(model.files().text(span), 0).next();
    let expansion = model[node].span.filter(|_| model[node].in_macro);
    expansion.and_then(first).is_some_and(|token| matches!(token.text, b"assert" | b"__LINE__"))
}

/// A block that statements can be put into.
struct Block {
    statements: Vec<NodeId>,
    /// Where its first statement may start, and where each ends.
    bounds: Vec<u32>,
    span: Span,
}

impl Block {
    fn of(model: &Model, node: NodeId) -> Option<Block> {
        let span = model[node].span.filter(|_| model[node].kind == NodeKind::Compound && model[node].editable)?;
        let statements = model[node].children.clone();
        let ends = statements.iter().map(|id| model[*id].span.filter(|own| span.contains(*own)).map(|own| own.end));
        let bounds: Vec<u32> = std::iter::once(Some(span.start + 1)).chain(ends).collect::<Option<_>>()?;
        (model.files().text(span).starts_with(b"{") && bounds.is_sorted()).then_some(Block { statements, bounds, span })
    }

    fn stretch(&self, range: &std::ops::Range<usize>) -> Span {
        Span { start: self.bounds[range.start], end: self.bounds[range.end], ..self.span }
    }

    fn fingerprints(&self, model: &Model) -> Vec<u64> {
        let of = |(at, node): (usize, &NodeId)| fingerprint(model, *node, self.stretch(&(at..at + 1)), &[]);
        self.statements.iter().enumerate().map(of).collect()
    }
}

struct Aligner<'m> {
    models: [&'m Model; 2],
}

impl Aligner<'_> {
    fn agree(&self, nodes: [NodeId; 2], spans: [Span; 2], left_out: &[[NodeId; 2]]) -> bool {
        let [original, edited] = [0, 1].map(|side| {
            let left_out: Vec<NodeId> = left_out.iter().map(|pair| pair[side]).collect();
            fingerprint(self.models[side], nodes[side], spans[side], &left_out)
        });
        original == edited
    }

    fn function(&self, nodes: [NodeId; 2], spans: [Span; 2]) -> Option<Vec<Row>> {
        let bodies = [self.models[0].body(nodes[0])?, self.models[1].body(nodes[1])?];
        let blocks = self.blocks(bodies)?;
        // Such a function may call no probe.
        let is_constant = |side: usize| {
            let head = Span { end: blocks[side].span.start.max(spans[side].start), ..spans[side] };
            code_tokens(self.models[side].files().text(head), 0)
                .any(|it| matches!(it.text, b"constexpr" | b"consteval"))
        };
        if is_constant(0) || is_constant(1) {
            return None;
        }
        let whole = blocks.each_ref().map(|block| 0..block.statements.len());
        Some(if self.agree(nodes, spans, &[bodies]) { self.rows(&blocks) } else { vec![row(&blocks, &whole, true)] })
    }

    fn blocks(&self, nodes: [NodeId; 2]) -> Option<[Block; 2]> {
        Some([Block::of(self.models[0], nodes[0])?, Block::of(self.models[1], nodes[1])?])
    }

    fn rows(&self, blocks: &[Block; 2]) -> Vec<Row> {
        let [original, edited] = [0, 1].map(|side| blocks[side].fingerprints(self.models[side]));
        let (mut rows, mut next) = (Vec::new(), [0, 0]);
        for step in capture_diff_slices(Algorithm::Patience, &original, &edited) {
            let (tag, old, new) = step.as_tag_tuple();
            let ranges = [next[0]..next[0] + old.len(), next[1]..next[1] + new.len()];
            next = ranges.each_ref().map(|range| range.end);
            let singles = ranges[0].clone().zip(ranges[1].clone()).map(|(old, new)| [old..old + 1, new..new + 1]);
            let opened = singles.map(|single| {
                let opened = self.open(row(blocks, &single, false));
                opened.or_else(|| (tag == DiffTag::Equal).then(|| row(blocks, &single, false)))
            });
            match opened.collect::<Option<Vec<Row>>>().filter(|_| old.len() == new.len()) {
                Some(opened) => rows.extend(opened),
                None => rows.push(row(blocks, &ranges, true)),
            }
        }
        rows
    }

    /// The row of one statement with its blocks lined up, if all else in it is unchanged.
    fn open(&self, row: Row) -> Option<Row> {
        let nodes = [*row.statements[0].first()?, *row.statements[1].first()?];
        let [original, edited] = [0, 1].map(|side| inner_blocks(self.models[side], nodes[side]));
        let pairs: Vec<[NodeId; 2]> = original.iter().zip(&edited).map(|(a, b)| [*a, *b]).collect();
        // Threads may be running in the subject of a directive, and its loops may have to stay perfectly nested.
        let in_block =
            |span: Span| original.iter().any(|id| self.models[0][*id].span.is_some_and(|b| b.contains(span)));
        let mut directives = self.models[0].pragmas().iter().filter(|pragma| pragma.is_openmp());
        let has_directive = directives.any(|pragma| row.spans[0].contains(pragma.span) && !in_block(pragma.span));
        if pairs.is_empty() || has_directive || !self.agree(nodes, row.spans, &pairs) {
            return None;
        }
        let blocks = pairs.iter().map(|pair| Some(self.rows(&self.blocks(*pair)?))).collect::<Option<_>>()?;
        let holds_block = |id: NodeId| original.iter().any(|block| self.models[0].ancestors(*block).any(|it| it == id));
        let is_loop =
            self.models[0].descendants(nodes[0]).any(|id| self.models[0][id].kind.is_loop() && holds_block(id));
        Some(Row { blocks, is_loop, ..row })
    }
}

fn row(blocks: &[Block; 2], ranges: &[std::ops::Range<usize>; 2], is_changed: bool) -> Row {
    Row {
        spans: [0, 1].map(|side| blocks[side].stretch(&ranges[side])),
        statements: [0, 1].map(|side| blocks[side].statements[ranges[side].clone()].to_vec()),
        is_changed,
        is_loop: false,
        blocks: Vec::new(),
    }
}

/// The outermost blocks of a statement that control enters only at their start, unlike that of a `switch`.
fn inner_blocks(model: &Model, node: NodeId) -> Vec<NodeId> {
    match model[node].kind {
        NodeKind::Compound => vec![node],
        kind if kind.is_loop() || matches!(kind, NodeKind::If | NodeKind::Try | NodeKind::Extent) => {
            model[node].children.iter().flat_map(|child| inner_blocks(model, *child)).collect()
        }
        _ => Vec::new(),
    }
}
