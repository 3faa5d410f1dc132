//! Sorts the device's data into groups, of which no two share an object.

use hotloop_analysis::whole::{Objects, WholeProgram, holds_pointers};
use hotloop_ir::{BinaryOp, Expr, ExprKind, Node, Place, Region};

use super::Visitor;

/// One bit for each group.
pub type Mask = u64;

#[derive(Default)]
struct Group {
    objects: Objects,
    /// The positions of its pointers among those of all visitors.
    pointers: Vec<usize>,
}

struct Pointer<'a> {
    value: &'a Expr,
    name: &'a str,
    objects: Objects,
}

pub struct Groups<'a> {
    whole: &'a WholeProgram<'a>,
    list: Vec<Group>,
    /// For each visitor, the group of each of its `device` pointers.
    pub of_pointers: Vec<Vec<usize>>,
    pointers: Vec<Pointer<'a>>,
}

impl Group {
    fn absorb(&mut self, other: Group) {
        self.objects.add(&other.objects);
        self.pointers.extend(other.pointers);
        self.pointers.sort();
    }
}

impl<'a> Groups<'a> {
    pub fn new(whole: &'a WholeProgram, visitors: &'a [Visitor]) -> Groups<'a> {
        let (mut list, mut pointers) = (Vec::<Group>::new(), Vec::new());
        for visitor in visitors {
            for (pointer, name, _) in &visitor.device {
                let objects = whole.objects_behind(visitor.region, pointer);
                let mut group = Group { objects: objects.clone(), pointers: vec![pointers.len()] };
                list.extract_if(.., |other| other.objects.meet(&objects)).for_each(|other| group.absorb(other));
                list.push(group);
                pointers.push(Pointer { value: pointer, name, objects });
            }
        }
        list.sort_by_key(|group| group.pointers[0]);
        let most = Mask::BITS as usize;
        for (position, group) in list.split_off(most.min(list.len())).into_iter().enumerate() {
            list[position % most].absorb(group);
        }
        let mut found = (0..).map_while(|pointer| list.iter().position(|group| group.pointers.contains(&pointer)));
        let of_pointers = visitors.iter().map(|visitor| found.by_ref().take(visitor.device.len()).collect()).collect();
        Groups { whole, list, of_pointers, pointers }
    }

    pub fn meeting(&self, objects: &Objects) -> Mask {
        self.list.iter().enumerate().filter(|(_, group)| group.objects.meet(objects)).map(|(at, _)| 1 << at).sum()
    }

    /// Those whose data an access to `objects` may touch, at `place` if that is known.
    pub fn accessed(&self, objects: &Objects, place: Option<&Place>) -> Mask {
        let is_touched = |&pointer: &usize| {
            let Pointer { value, objects: own, .. } = &self.pointers[pointer];
            own.meet(objects) && place.is_none_or(|place| self.whole.may_be_element(place, value))
        };
        let touched =
            self.among(self.meeting(objects)).filter(|&group| self.list[group].pointers.iter().any(is_touched));
        touched.map(|group| 1 << group).sum()
    }

    /// Those whose data an access through a region's pointer may touch.
    pub fn behind(&self, region: &Region, pointer: &Expr) -> Mask {
        self.accessed(&self.whole.objects_behind(region, pointer), Some(&pointer.clone().deref()))
    }

    /// Those that hold no pointer, which the host would take to be the same on both sides.
    pub fn plain(&self) -> Mask {
        let is_plain = |&pointer: &usize| {
            let element = self.pointers[pointer].value.ty.element();
            element.is_some_and(|element| !holds_pointers(self.whole.program, element))
        };
        self.among(Mask::MAX).filter(|&at| self.list[at].pointers.iter().all(is_plain)).map(|at| 1 << at).sum()
    }

    pub fn among(&self, mask: Mask) -> impl Iterator<Item = usize> + use<> {
        (0..self.list.len()).filter(move |group| mask >> group & 1 == 1)
    }

    /// The user's names for the data, each once.
    pub fn names(&self, mask: Mask) -> Vec<&str> {
        let mut names = Vec::new();
        for &pointer in self.among(mask).flat_map(|group| &self.list[group].pointers) {
            names.extend(Some(self.pointers[pointer].name).filter(|name| !names.contains(name)));
        }
        names
    }

    pub fn macros(&self) -> Vec<String> {
        let mut macros = Vec::new();
        for group in &self.list {
            let name = last_word(self.pointers[group.pointers[0]].name).to_ascii_uppercase();
            let stem = self.whole.program.prefix.apply("HL_DATA_") + &name;
            let is_row = Node::Expr(self.pointers[group.pointers[0]].value)
                .any(&mut |node| matches!(node, Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Offset, ..), .. })));
            let stem = if is_row { stem + "_ROWS" } else { stem };
            let mut choices = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
            macros.extend(choices.find(|name| !macros.contains(name)));
        }
        macros
    }
}

/// `value` for `rows[k]->value_.data()`.
fn last_word(name: &str) -> &str {
    let (mut depth, mut last) = (0, "array");
    for piece in name.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_') {
        let word = piece.trim_matches(|letter: char| !letter.is_ascii_alphanumeric());
        if depth == 0 && !word.is_empty() && !piece.ends_with('(') {
            last = word;
        }
        depth += i32::from(piece.ends_with('[')) - i32::from(piece.ends_with(']'));
    }
    last
}
