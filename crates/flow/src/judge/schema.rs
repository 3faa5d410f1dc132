//! The data that both versions have at a site, and that must be the same there.

use std::collections::{BTreeSet, HashMap};

use hotloop_analysis::whole::{Content, Data, Reach, Role};
use hotloop_ir::{Type, VarId};
use hotloop_runner::probe::{Layout, Link};
use hotloop_source::Span;

use super::version::{Named, Version};

/// One element of a block, in both versions.
#[derive(Clone, Default)]
pub struct Element {
    pub sizes: [u64; 2],
    pub numbers: Vec<Numbers>,
    pub links: Vec<Linked>,
    /// Those that it may lie in.
    pub variables: [Vec<VarId>; 2],
}

#[derive(Clone)]
pub struct Numbers {
    pub path: String,
    pub offsets: [u64; 2],
    pub ty: Type,
    pub size: usize,
    pub count: usize,
}

#[derive(Clone)]
pub struct Linked {
    pub path: String,
    pub offsets: [u64; 2],
    pub reaches: [Reach; 2],
    pub element: usize,
}

pub struct Root {
    pub name: String,
    pub variables: [Named; 2],
    pub element: usize,
}

#[derive(Default)]
pub struct Schema {
    pub elements: Vec<Element>,
    pub roots: Vec<Root>,
    /// The edited version writes some data that both have, whether or not it must match.
    pub is_written: bool,
}

impl Schema {
    /// What either version writes within `spans`, which lie in `functions`.
    pub fn at(versions: &[Version; 2], functions: [Span; 2], spans: [Span; 2]) -> Option<Schema> {
        let functions = [versions[0].function_at(functions[0])?, versions[1].function_at(functions[1])?];
        let [original, mut edited] = [0, 1].map(|side| versions[side].variables(functions[side], spans[side]));
        let shared = original.into_iter().filter_map(|(name, own)| Some(([own, edited.remove(&name)?], name)));
        let shared: Vec<([Named; 2], String)> = shared.collect();
        let data = [0, 1].map(|side| {
            let roots: Vec<VarId> = shared.iter().map(|(variables, _)| variables[side].0).collect();
            versions[side].whole().data_after(functions[side], spans[side], &roots)
        });

        let mut joiner = Joiner {
            original: &versions[0],
            data: &data,
            elements: Vec::new(),
            known: HashMap::new(),
            is_written: false,
        };
        let root = |(at, (variables, name))| Root {
            name,
            variables,
            element: joiner.join(data.each_ref().map(|it| it.roots[at])),
        };
        let roots = shared.into_iter().enumerate().map(root).collect();
        let mut schema = Schema { elements: joiner.elements, roots, is_written: joiner.is_written };
        schema.prune();
        Some(schema)
    }

    /// Drops whatever leads to no numbers.
    fn prune(&mut self) {
        let mut wanted = BTreeSet::new();
        let is_wanted = |element: &Element, wanted: &BTreeSet<usize>| {
            !element.numbers.is_empty() || element.links.iter().any(|link| wanted.contains(&link.element))
        };
        loop {
            let before = wanted.len();
            for (position, element) in self.elements.iter().enumerate().rev() {
                wanted.extend(is_wanted(element, &wanted).then_some(position));
            }
            if wanted.len() == before {
                break;
            }
        }
        self.roots.retain(|root| wanted.contains(&root.element));
        for (position, element) in self.elements.iter_mut().enumerate() {
            element.links.retain(|link| wanted.contains(&link.element));
            if !wanted.contains(&position) {
                *element = Element::default();
            }
        }
    }

    /// For a program in which `first` layouts come before these.
    pub fn layouts(&self, side: usize, first: usize) -> impl Iterator<Item = Layout> {
        let link = move |link: &Linked| Link {
            offset: link.offsets[side],
            reach: link.reaches[side],
            layout: first + link.element,
        };
        self.elements.iter().map(move |element| Layout {
            size: element.sizes[side].max(1),
            has_values: !element.numbers.is_empty(),
            links: element.links.iter().map(link).collect(),
        })
    }
}

struct Joiner<'j, 'b> {
    original: &'j Version<'b>,
    data: &'j [Data; 2],
    elements: Vec<Element>,
    known: HashMap<[usize; 2], usize>,
    is_written: bool,
}

impl Joiner<'_, '_> {
    fn join(&mut self, shapes: [usize; 2]) -> usize {
        if let Some(known) = self.known.get(&shapes) {
            return *known;
        }
        let position = self.elements.len();
        self.known.insert(shapes, position);
        self.elements.push(Element::default());
        let shapes = [0, 1].map(|side| &self.data[side].shapes[shapes[side]]);
        let (sizes, variables) = (shapes.map(|shape| shape.size), shapes.map(|shape| shape.variables.clone()));
        let mut element = Element { sizes, variables, ..Element::default() };
        let mut unpaired: Vec<_> = shapes[1].members.iter().collect();
        for member in shapes[0].members.iter().filter(|_| !sizes.contains(&0)) {
            let Some(at) = unpaired.iter().position(|other| other.path == member.path) else { continue };
            let other = unpaired.remove(at);
            let (path, offsets) = (member.path.clone(), [member.offset, other.offset]);
            self.is_written |= matches!(other.content, Content::Numbers { role, .. } if role >= Role::Scratch);
            match (&member.content, &other.content) {
                (
                    Content::Numbers { ty, count, role },
                    Content::Numbers { ty: new_ty, count: new_count, role: new_role },
                ) if ty == new_ty && must_match(*role, *new_role) => {
                    let size = self.original.program.size_of(ty).unwrap_or(1) as usize;
                    let count = *count.min(new_count) as usize;
                    element.numbers.push(Numbers { path, offsets, ty: ty.clone(), size, count });
                }
                (Content::Elements(reach, shape), Content::Elements(new_reach, new_shape)) => {
                    let reaches = common_reach([*reach, *new_reach]);
                    element.links.push(Linked { path, offsets, reaches, element: self.join([*shape, *new_shape]) });
                }
                _ => {}
            }
        }
        self.elements[position] = element;
        position
    }
}

fn must_match(original: Role, edited: Role) -> bool {
    match original {
        Role::Result => true,
        Role::Kept | Role::State => edited >= Role::Scratch,
        Role::Idle | Role::Scratch => false,
    }
}

/// A block must start at the same element in both versions, though less may be known of one's pointer.
fn common_reach(reaches: [Reach; 2]) -> [Reach; 2] {
    match reaches {
        [own, Reach::One | Reach::OneOfMany | Reach::Object] if !matches!(own, Reach::Array(_) | Reach::Vector) => {
            [own; 2]
        }
        _ => reaches,
    }
}
