//! Solves linear formulas over the integers with isl.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use hotloop_isl::{Constraint, Context, Set};

use super::system::{Formula, System};
use super::{Atom, Cond, Symbols};

const MAX_OPERATIONS: u64 = 30_000;

/// How many convex sets one question may take.
const MAX_CASES: u32 = 64;

/// How much one loop may take, where a convex set costs the square of its dimensions.
const MAX_WORK: usize = 150_000;

const GRANT: usize = 1_500;

pub struct Solver {
    work_left: Cell<usize>,
    context: Context,
    answers: RefCell<HashMap<Formula, bool>>,
}

impl Formula {
    fn holds_at(&self, point: &[i128]) -> bool {
        match self {
            Formula::Holds(constraint) => {
                let mut terms = constraint.coefficients.iter().zip(point);
                let value = terms.try_fold(constraint.constant, |sum, (c, x)| sum.checked_add(c.checked_mul(*x)?));
                value.is_some_and(|value| value == 0 || (value > 0 && !constraint.is_equality))
            }
            Formula::All(parts) => parts.iter().all(|part| part.holds_at(point)),
            Formula::Any(parts) => parts.iter().any(|part| part.holds_at(point)),
        }
    }
}

/// A conjunction, as its constraints and its choices.
#[derive(Clone, Default)]
struct Case<'f> {
    constraints: Vec<&'f Constraint>,
    choices: Vec<&'f [Formula]>,
}

impl<'f> Case<'f> {
    fn with(self, formula: &'f Formula) -> Case<'f> {
        let mut case = self;
        match formula {
            Formula::Holds(constraint) => case.constraints.push(constraint),
            Formula::All(parts) => return parts.iter().fold(case, Case::with),
            Formula::Any(parts) => case.choices.push(parts),
        }
        case
    }
}

impl Solver {
    pub fn new() -> Solver {
        Solver { work_left: Cell::new(MAX_WORK), context: Context::new(MAX_OPERATIONS), answers: RefCell::default() }
    }

    /// Starts on another loop.
    pub fn renew(&self) {
        self.work_left.set(MAX_WORK);
    }

    /// Allows for one more question, of a kind that a loop asks a bounded number of times for each access.
    pub fn grant(&self) {
        self.work_left.set(self.work_left.get() + GRANT);
    }

    pub fn is_spent(&self) -> bool {
        self.work_left.get() == 0
    }

    fn convex(&self, case: &Case, dimensions: usize) -> Option<Set<'_>> {
        self.work_left.set(self.work_left.get().saturating_sub(dimensions * dimensions));
        if self.is_spent() { None } else { Set::convex(&self.context, dimensions, &case.constraints).ok() }
    }

    /// Whether `cond` can hold; `None` if that is too hard to tell. `prime` names the atoms of its second iteration.
    pub fn is_possible(&self, symbols: &Symbols, cond: &Cond, prime: &dyn Fn(Atom) -> Atom) -> Option<bool> {
        let mut system = System::new(symbols, prime);
        let formula = system.formula(cond);
        let formula = system.defined(formula);
        if let Some(&answer) = self.answers.borrow().get(&formula) {
            return Some(answer);
        }
        let answer = self.search(Case::default().with(&formula), system.unknowns.len(), &mut { MAX_CASES })?;
        self.answers.borrow_mut().insert(formula, answer);
        Some(answer)
    }

    /// Splits only on a choice that a sample point fails, since most have no bearing on the answer.
    fn search(&self, mut case: Case, dimensions: usize, fuel: &mut u32) -> Option<bool> {
        *fuel = fuel.checked_sub(1)?;
        let Some(point) = self.convex(&case, dimensions)?.sample().ok()? else {
            return Some(false);
        };
        let is_failed = |choice: &&[Formula]| !choice.iter().any(|option| option.holds_at(&point));
        let Some(failed) = case.choices.iter().position(is_failed) else { return Some(true) };
        for option in case.choices.remove(failed) {
            if self.search(case.clone().with(option), dimensions, fuel)? {
                return Some(true);
            }
        }
        Some(false)
    }

    /// The values of the unknowns that pass `is_shown`, for which some values of the others satisfy `formula`.
    pub fn projection(&self, system: &System, formula: Formula, is_shown: &dyn Fn(&[Atom]) -> bool) -> Option<Set<'_>> {
        let formula = system.defined(formula);
        let mut set = self.set(Case::default().with(&formula), system.unknowns.len(), &mut { MAX_CASES })?;
        for (number, product) in system.unknowns.iter().enumerate().rev() {
            if product.is_empty() || !is_shown(product) {
                set = set.project_out(number..number + 1).ok()?;
            }
        }
        Some(set)
    }

    fn set(&self, mut case: Case, dimensions: usize, fuel: &mut u32) -> Option<Set<'_>> {
        *fuel = fuel.checked_sub(1)?;
        let convex = self.convex(&case, dimensions)?;
        let Some(choice) = case.choices.pop().filter(|_| convex.is_empty() != Ok(true)) else { return Some(convex) };
        let mut union = convex.subtract(&convex).ok()?;
        for option in choice {
            union = union.union(&self.set(case.clone().with(option), dimensions, fuel)?).ok()?;
        }
        Some(union)
    }
}
