//! Compares two runs' snapshots of one site, by type.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hotloop_analysis::whole::Reach;
use hotloop_runner::probe::{Block, Recording};

use super::numbers::{float, is_unset, show, significant};
use super::schema::{Element, Linked, Numbers, Schema};

const MAGNITUDE_SAMPLES: usize = 1024;

/// One member of all the elements of one kind that a variable leads to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Series {
    pub root: usize,
    element: usize,
    /// `None` for the lengths of vectors, and whether pointers are null.
    numbers: Option<usize>,
}

pub struct Mismatch {
    pub clause: String,
    pub may_be_rounding: bool,
}

/// Of one entry.
#[derive(Default)]
pub struct Comparison {
    /// With the largest error of each, if it is of floating-point values.
    pub compared: BTreeMap<Series, Option<f64>>,
    /// The first of each series.
    pub mismatches: BTreeMap<Series, Mismatch>,
    /// The roots of which some data is missing.
    pub partial: BTreeSet<usize>,
}

/// A snapshot, with the root and the element in the schema of each block.
struct Snapshot<'r> {
    blocks: &'r [Block],
    kinds: Vec<(usize, usize)>,
}

impl<'r> Snapshot<'r> {
    fn new(blocks: &'r [Block], schema: &Schema) -> Option<Snapshot<'r>> {
        let mut kinds: Vec<(usize, usize)> = Vec::new();
        for block in blocks {
            kinds.push(match block.parent {
                None => (block.link, schema.roots.get(block.link)?.element),
                Some(parent) => {
                    let (root, element) = *kinds.get(parent)?;
                    (root, schema.elements[element].links.get(block.link)?.element)
                }
            });
        }
        Some(Snapshot { blocks, kinds })
    }
}

pub struct Comparer<'r> {
    schema: &'r Schema,
    site: usize,
    /// For `float`, and for wider types. Zero asks for the same bits.
    tolerances: [f64; 2],
    /// By entry.
    expected: BTreeMap<usize, Snapshot<'r>>,
    magnitudes: HashMap<Series, f64>,
}

impl<'r> Comparer<'r> {
    pub fn new(schema: &'r Schema, site: usize, reference: &'r Recording, tolerances: [f64; 2]) -> Comparer<'r> {
        let snapshots = reference.snapshots.range((site, 0)..(site + 1, 0));
        let expected = snapshots.filter_map(|((_, entry), blocks)| Some((*entry, Snapshot::new(blocks, schema)?)));
        Comparer { schema, site, tolerances, expected: expected.collect(), magnitudes: HashMap::new() }
    }

    /// Each entry that both runs have. `side` tells whose layouts `run` has.
    pub fn compare(&mut self, run: &Recording, side: usize) -> BTreeMap<usize, Comparison> {
        let mut magnitudes = std::mem::take(&mut self.magnitudes);
        let compare = |(entry, expected): (&usize, &Snapshot)| {
            let actual = run.snapshots.get(&(self.site, *entry))?;
            Some((*entry, self.compare_entry(expected, actual, side, &mut magnitudes)))
        };
        let comparisons = self.expected.iter().filter_map(compare).collect();
        self.magnitudes = magnitudes;
        comparisons
    }

    fn compare_entry(
        &self,
        expected: &Snapshot,
        actual: &[Block],
        side: usize,
        magnitudes: &mut HashMap<Series, f64>,
    ) -> Comparison {
        let by_origin: HashMap<_, usize> =
            actual.iter().enumerate().map(|(at, block)| ((block.parent, block.link, block.element), at)).collect();
        let (mut found, mut partners) = (Comparison::default(), Vec::<Option<usize>>::new());
        for (at, (block, &(root, kind))) in expected.blocks.iter().zip(&expected.kinds).enumerate() {
            let parent = block.parent.map_or(Some(None), |parent| partners[parent].map(Some));
            let partner = parent.and_then(|parent| by_origin.get(&(parent, block.link, block.element))).copied();
            partners.push(partner);
            found.partial.extend((block.is_partial || partner.is_none()).then_some(root));
            let Some(other) = partner.map(|partner| &actual[partner]) else { continue };

            let (element, series) = (&self.schema.elements[kind], Series { root, element: kind, numbers: None });
            if let Some(clause) = self.other_length(expected, at, other) {
                found.compared.insert(series, None);
                found.mismatches.entry(series).or_insert(Mismatch { clause, may_be_rounding: false });
            }
            let is_identical = block.bytes == other.bytes && element.sizes[0] == element.sizes[side];
            for (position, numbers) in element.numbers.iter().enumerate().filter(|_| block.count > 0) {
                let series = Series { numbers: Some(position), ..series };
                let error = found.compared.entry(series).or_insert(numbers.ty.is_float().then_some(0.0));
                if (is_identical && numbers.offsets[0] == numbers.offsets[side])
                    || found.mismatches.contains_key(&series)
                {
                    continue;
                }
                let mut typical = None;
                let mut typical = || {
                    *typical.get_or_insert_with(|| *magnitudes.entry(series).or_insert_with(|| self.magnitude(series)))
                };
                let pairs = values(block, element, numbers, 0).zip(values(other, element, numbers, side));
                let mut wrong = pairs.enumerate().filter(|(_, (right, got))| {
                    right != got && !is_unset(right) && !self.is_close([right, got], numbers, &mut typical, error)
                });
                if let Some((index, (right, got))) = wrong.next() {
                    let name = self.name(expected, at, Some(index / numbers.count), &numbers.path);
                    let inner = if numbers.count > 1 { format!("[{}]", index % numbers.count) } else { String::new() };
                    let (got, right) = (show(got, &numbers.ty), show(right, &numbers.ty));
                    let clause = format!("`{name}{inner}` is {got} but should be {right}");
                    let may_be_rounding = numbers.ty.is_float() && self.tolerances[0] > 0.0;
                    found.mismatches.insert(series, Mismatch { clause, may_be_rounding });
                }
            }
        }
        found
    }

    /// Allocations may differ in size, since the allocator rounds them up.
    fn other_length(&self, expected: &Snapshot, at: usize, actual: &Block) -> Option<String> {
        let (right, got) = (expected.blocks[at].count, actual.count);
        let words = match self.reach(expected, at)? {
            Reach::Vector if got != right => format!("has {got} elements but should have {right}"),
            _ if got == 0 && right > 0 => "is null but should not be".into(),
            _ if got > 0 && right == 0 => "should be null".into(),
            _ => return None,
        };
        Some(format!("`{}` {words}", self.name(expected, at, None, "")))
    }

    fn is_close(
        &self,
        [right, got]: [&[u8]; 2],
        numbers: &Numbers,
        typical: &mut dyn FnMut() -> f64,
        largest_error: &mut Option<f64>,
    ) -> bool {
        let Some(largest_error) = largest_error else { return false };
        if significant(right, &numbers.ty) == significant(got, &numbers.ty) {
            return true;
        }
        let (right, got, tolerance) = (float(right), float(got), self.tolerances[usize::from(numbers.size > 4)]);
        if tolerance == 0.0 || !right.is_finite() || !got.is_finite() {
            return right.is_nan() && got.is_nan();
        }
        let error = if got == right { 0.0 } else { ((got - right).abs() / right.abs().max(typical())).min(f64::MAX) };
        *largest_error = largest_error.max(error);
        error <= tolerance
    }

    /// The ninth decile of the sizes that are not zero, at the entry where that is largest.
    fn magnitude(&self, series: Series) -> f64 {
        let element = &self.schema.elements[series.element];
        let Some(numbers) = series.numbers.map(|position| &element.numbers[position]) else { return 0.0 };
        let at_entry = |snapshot: &Snapshot| {
            let kinds = snapshot.blocks.iter().zip(&snapshot.kinds);
            let blocks = kinds.filter(|(_, kind)| **kind == (series.root, series.element));
            let all = blocks.flat_map(|(block, _)| values(block, element, numbers, 0)).filter(|bytes| !is_unset(bytes));
            let sizes: Vec<f64> = all.map(|bytes| float(bytes).abs()).filter(|size| size.is_normal()).collect();
            let mut sample: Vec<f64> = sizes.iter().copied().step_by((sizes.len() / MAGNITUDE_SAMPLES) | 1).collect();
            sample.sort_unstable_by(f64::total_cmp);
            sample.get(sample.len() * 9 / 10).copied().unwrap_or(0.0)
        };
        self.expected.values().map(at_entry).fold(0.0, f64::max)
    }

    fn link(&self, snapshot: &Snapshot, at: usize) -> Option<&'r Linked> {
        let block = &snapshot.blocks[at];
        Some(&self.schema.elements[snapshot.kinds[block.parent?].1].links[block.link])
    }

    fn reach(&self, snapshot: &Snapshot, at: usize) -> Option<Reach> {
        self.link(snapshot, at).map(|link| link.reaches[0])
    }

    /// An expression for a block, or for a member of one of its elements. Arrays of arrays get one index.
    fn name(&self, snapshot: &Snapshot, mut at: usize, mut element: Option<usize>, member: &str) -> String {
        const MOST_STEPS: usize = 8;
        let mut steps = Vec::new();
        loop {
            let block = &snapshot.blocks[at];
            let is_one = matches!(self.reach(snapshot, at), Some(Reach::One) | None) && block.count == 1;
            let index = element.filter(|_| !is_one).map_or(String::new(), |index| format!("[{index}]"));
            steps.push(format!("{}{index}", self.link(snapshot, at).map_or("", |link| &link.path)));
            let Some(parent) = block.parent else { break };
            (at, element) = (parent, Some(block.element));
        }
        let gap = if steps.len() > MOST_STEPS { "..." } else { "" };
        let root = &self.schema.roots[snapshot.kinds[at].0].name;
        let arrow = if root == "this" { "->" } else { "" };
        let steps: String = steps.into_iter().take(MOST_STEPS).rev().collect();
        format!("{root}{arrow}{gap}{steps}{member}").replace("->.", "->")
    }
}

fn values<'b>(
    block: &'b Block,
    element: &Element,
    numbers: &Numbers,
    side: usize,
) -> impl Iterator<Item = &'b [u8]> + use<'b> {
    let (start, size, length) = (numbers.offsets[side] as usize, numbers.size, numbers.size * numbers.count);
    let elements = block.bytes.chunks_exact(element.sizes[side] as usize);
    elements.flat_map(move |bytes| bytes.get(start..start + length).unwrap_or_default().chunks_exact(size))
}
