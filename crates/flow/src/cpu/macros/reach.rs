//! The macros that a loop's meaning rests on: in its own text, and in that of whatever it names, and so on.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;
use hotloop_source::lex::tokens;
use hotloop_source::{Model, NodeId, NodeKind, Span, TranslationUnit, TypeKind, is_own_header};

#[derive(Default)]
pub struct Reach {
    /// The user's macros that the text expands.
    pub used: BTreeSet<String>,
    /// The words of the `#if`s that chose it.
    pub tested: BTreeSet<String>,
}

/// Of the loop at `site` in `unit`. It may also run the code at `elsewhere`, in other units.
pub fn reach(model: &Model, unit: &TranslationUnit, site: Span, elsewhere: &[Span]) -> Reach {
    let origins = Origins::of(model, unit);
    let (mut nodes, mut spans) = (origins.loops_at(site), elsewhere.to_vec());
    let (mut seen, mut read, mut words, mut used) = (HashSet::new(), BTreeSet::new(), HashSet::new(), BTreeSet::new());
    while !(nodes.is_empty() && spans.is_empty()) {
        if let Some(node) = nodes.pop().filter(|&node| seen.insert(node) && model[node].span.is_some()) {
            spans.extend(model[node].span);
            nodes.extend(origins.sources.get(&node).into_iter().flatten());
            nodes.extend(model[node].parent.filter(|_| model[node].kind == NodeKind::Enumerator));
            nodes.extend(model.descendants(node).filter_map(|inner| model[inner].referenced));
        }
        let is_users = |span: &Span| !is_own_header(model.files()[span.file].bytes());
        let Some(span) = spans.pop().filter(|span| is_users(span) && read.insert(*span)) else { continue };
        let names = tokens(model.files().text(span), 0).filter_map(|token| token.text.to_str().ok());
        for name in names.filter(|name| words.insert(*name)) {
            nodes.extend(origins.types.get(name).into_iter().flatten());
            let definitions = model.macro_definitions(unit, name);
            used.extend((!definitions.is_empty()).then(|| name.to_owned()));
            spans.extend(definitions.iter().filter_map(|definition| definition.span));
        }
    }
    let mut tested = BTreeSet::new();
    for file in BTreeSet::from_iter(read.iter().map(|span| span.file)) {
        for (range, words) in conditionals(model.files()[file].bytes()) {
            let holds = |span: &Span| span.file == file && range.contains(&(span.start as usize));
            tested.extend(words.into_iter().filter(|_| !holds(&site) && read.iter().any(holds)));
        }
    }
    Reach { used, tested }
}

/// Where a unit's names get their meanings, beside their declarations.
struct Origins<'m> {
    model: &'m Model,
    loops: Vec<NodeId>,
    types: HashMap<&'m str, Vec<NodeId>>,
    /// The values that are assigned to a variable or passed to a parameter, from which a proof may know it.
    sources: HashMap<NodeId, Vec<NodeId>>,
}

impl<'m> Origins<'m> {
    fn of(model: &'m Model, unit: &TranslationUnit) -> Origins<'m> {
        let mut origins = Origins { model, loops: Vec::new(), types: HashMap::new(), sources: HashMap::new() };
        for id in unit.node_ids().filter(|&id| model[id].span.is_some()) {
            let node = &model[id];
            match (node.kind, &node.children[..]) {
                (kind, _) if kind.is_loop() => origins.loops.push(id),
                (NodeKind::Typedef | NodeKind::Record | NodeKind::OtherDeclaration, _) => {
                    origins.types.entry(&node.name).or_default().push(id);
                }
                (NodeKind::Binary, &[target, value]) if node.name == "=" => {
                    origins.add(model[model.peel(target)].referenced, value);
                }
                (NodeKind::Call | NodeKind::Construct, arguments) => {
                    let parts = node.referenced.iter().flat_map(|&callee| &model[callee].children);
                    let parameters = parts.filter(|&&part| model[part].kind == NodeKind::Parameter);
                    // What comes before the arguments depends on the kind of call.
                    for (&parameter, &value) in parameters.rev().zip(arguments.iter().rev()) {
                        origins.add(Some(parameter), value);
                    }
                }
                _ => {}
            }
        }
        origins
    }

    /// No proof follows a floating-point value through a variable.
    fn add(&mut self, variable: Option<NodeId>, value: NodeId) {
        let is_float = |id: NodeId| self.model[id].ty.is_some_and(|ty| matches!(self.model[ty].kind, TypeKind::Float));
        if let Some(variable) = variable.filter(|&variable| !is_float(variable)) {
            self.sources.entry(variable).or_default().push(value);
        }
    }

    /// One for each instance of a template.
    fn loops_at(&self, site: Span) -> Vec<NodeId> {
        self.loops.iter().copied().filter(|&id| self.model[id].span == Some(site)).collect()
    }
}

/// Each `#if` up to its `#endif`, with the words that choose among its branches. A header's guard and a macro's default
/// choose nothing.
fn conditionals(text: &[u8]) -> Vec<(Range<usize>, Vec<String>)> {
    let (mut open, mut closed) = (Vec::<(usize, Vec<String>)>::new(), Vec::new());
    for directive in tokens(text, 0).filter(|token| token.is_directive()) {
        let mut words = tokens(directive.text, 1).map(|word| word.text.to_str_lossy().into_owned());
        match (words.next().unwrap_or_default().as_str(), open.last_mut()) {
            ("if" | "ifdef" | "ifndef", _) => open.push((directive.range.start, words.collect())),
            ("elif" | "elifdef" | "elifndef", Some((_, tested))) => tested.extend(words),
            ("define", Some((_, tested))) => {
                let defined = words.next();
                tested.retain(|word| Some(word) != defined.as_ref());
            }
            ("endif", _) => closed.extend(open.pop().map(|(start, tested)| (start..directive.range.end, tested))),
            _ => {}
        }
    }
    closed
}
