//! Random integer machines. `HOTLOOP_SEEDS=1000..2000` runs others.

use fastrand::Rng;
use hotloop_analysis::FpMode;
use hotloop_rtl::graph::{Op, Value, mask};
use hotloop_rtl::machine::{BankId, Machine, RegisterId, Target};
use hotloop_rtl::operators::{Format, Operator};
use hotloop_rtl::{Fabric, Settings};

use crate::{Builder, nodes, optimised_with, results};

const LOCAL_ROWS: u32 = 8;

struct Generator {
    b: Builder,
    rng: Rng,
    /// The host's array and a local one.
    banks: [BankId; 2],
    readable: Vec<RegisterId>,
    /// Values of this block, to share.
    made: Vec<Value>,
}

fn number(rng: &mut Rng, width: u32) -> u128 {
    let power = 1u128 << rng.u32(..width);
    let magnitude = [rng.u128(..4), rng.u128(..20), rng.u128(..300), power, power - 1, rng.u128(..)][rng.usize(..6)];
    (if rng.u8(..4) == 0 { magnitude.wrapping_neg() } else { magnitude }) & mask(width)
}

impl Generator {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn any_width(&mut self) -> u32 {
        self.pick(&[1, 3, 8, 8, 16, 32, 32, 32, 32, 64, 64, 128])
    }

    fn fit(&mut self, value: Value, width: u32) -> Value {
        if self.rng.bool() { self.b.resize(value, width) } else { self.b.resize_signed(value, width) }
    }

    fn constant(&mut self, width: u32) -> Value {
        self.b.constant(number(&mut self.rng, width), width)
    }

    fn leaf(&mut self, width: u32) -> Value {
        let value = match self.rng.u8(..4) {
            0 => self.constant(width),
            1 if !self.made.is_empty() => self.made[self.rng.usize(..self.made.len())],
            _ => self.b.read(self.readable[self.rng.usize(..self.readable.len())]),
        };
        self.fit(value, width)
    }

    fn compare(&mut self, a: Value, b: Value) -> Value {
        let (op, sides) =
            (self.pick(&[Op::Equal, Op::Less, Op::SignedLess, Op::SignedLess]), self.pick(&[[a, b], [b, a]]));
        let test = self.b.make(op, sides.to_vec(), 1);
        if self.rng.bool() { self.b.not(test) } else { test }
    }

    fn condition(&mut self, depth: u32) -> Value {
        let width = self.any_width();
        let (a, b) = (self.value(width, depth), self.leaf(width));
        let test = self.compare(a, b);
        if self.rng.u8(..4) > 0 {
            return test;
        }
        let (op, other) = (self.pick(&[Op::And, Op::Or]), self.condition(0));
        self.b.make(op, vec![test, other], 1)
    }

    fn row(&mut self, bank: BankId, depth: u32) -> Value {
        let low = self.value(if bank == self.banks[0] { 4 } else { LOCAL_ROWS.ilog2() }, depth);
        self.b.resize(low, 32)
    }

    fn value(&mut self, width: u32, depth: u32) -> Value {
        if depth == 0 || self.rng.u8(..8) == 0 {
            return self.leaf(width);
        }
        let (a, other_width) = (self.value(width, depth - 1), self.any_width());
        let b = if self.rng.u8(..3) == 0 { self.constant(width) } else { self.value(width, depth - 1) };
        let value = match self.rng.u8(..18) {
            0..=5 => {
                let op = self.pick(&[Op::Add, Op::Add, Op::Add, Op::Sub, Op::Sub, Op::And, Op::Or, Op::Xor]);
                self.b.make(op, vec![a, b], width)
            }
            6 | 7 => {
                let (op, b) =
                    (self.pick(&[Op::Mul, Op::SignedMul]), if self.rng.bool() { self.fit(b, other_width) } else { b });
                let product_width = self.pick(&[width, width, other_width]);
                self.b.make(op, vec![a, b], product_width)
            }
            8 => {
                let (op, bits) =
                    (self.pick(&[Op::ShiftLeft, Op::ShiftRight, Op::SignedShiftRight]), self.rng.u32(1..8));
                let amount = self.b.resize(b, bits);
                self.b.make(op, vec![a, amount], width)
            }
            9 => {
                let test = self.compare(a, b);
                self.b.select(test, a, b)
            }
            10 | 11 => {
                let (test, op) = (self.condition(depth - 1), self.pick(&[Op::Add, Op::Sub, Op::And, Op::Xor]));
                let changed = self.b.make(op, vec![a, b], width);
                let [then, otherwise] = self.pick(&[[changed, a], [a, changed], [changed, b], [a, b]]);
                self.b.select(test, then, otherwise)
            }
            12 => self.division(a, b),
            13 => {
                let bank = self.pick(&self.banks.clone());
                let row = self.row(bank, depth - 1);
                self.b.load(bank, row)
            }
            14 => {
                let entries: Vec<u128> = (0..8).map(|_| number(&mut self.rng, other_width)).collect();
                let index = self.b.resize(a, 3);
                self.b.table(index, entries, other_width)
            }
            15 => {
                let (integer, signed) = (self.fit(a, 32), self.rng.bool());
                self.b.call(Operator::FromInt { format: Format::Single, bits: 32, signed }, &[integer])
            }
            16 => self.b.not(a),
            _ => self.fit(a, other_width),
        };
        self.made.push(value);
        self.fit(value, width)
    }

    /// As `b ? a / b : 0`, for a quotient by zero is any value.
    fn division(&mut self, a: Value, b: Value) -> Value {
        let (left, right, signed) = (self.pick(&[8, 16, 32]), self.pick(&[8, 16, 32]), self.rng.bool());
        let operands = [self.fit(a, left), self.fit(b, right)];
        let operator =
            self.pick(&[Operator::Quotient { left, right, signed }, Operator::Remainder { left, right, signed }]);
        let (result, is_undefined) = (self.b.call(operator, &operands), self.b.is(operands[1], 0));
        self.b.constant_if(is_undefined, 0, result)
    }

    /// Stores, and writes to some of the variables.
    fn body(&mut self, variables: &[RegisterId]) {
        for &variable in variables {
            let (width, depth) = (self.b.machine.registers[variable.0 as usize].width, self.rng.u32(0..5));
            let value = self.value(width, depth);
            if self.rng.u8(..3) > 0 {
                self.b.write(variable, value);
            }
            if self.rng.bool() {
                let bank = self.pick(&self.banks.clone());
                let args = vec![self.condition(1), self.row(bank, 1), self.fit(value, 32)];
                self.b.make(Op::Store(bank), args, 1);
            }
        }
    }

    /// Steps a new counter, which the block before starts. Gives the test for one of a few more steps.
    fn counter(&mut self, start: usize, under: Option<Value>) -> Value {
        let (width, first, step) =
            (self.pick(&[8, 32, 32, 64]), self.pick(&[0, 0, 0, 1, -3, 100]), self.pick(&[1, 1, 1, 2, 4, -1, -3]));
        let counter = self.b.register("counter", width);
        let before = &mut self.b.machine.blocks[start];
        before.writes.push((counter, before.graph.constant(first as u128, width)));
        self.readable.push(counter);
        let (now, end) = (self.b.read(counter), self.b.constant((first + step * self.rng.i128(1..5)) as u128, width));
        let next = self.b.plus(now, step);
        let tested = self.pick(&[now, next, next]);
        let goes_on = match self.rng.bool() {
            true if step > 0 => self.b.signed_less(tested, end),
            true => self.b.signed_less(end, tested),
            false => {
                let ends = self.b.equal(tested, end);
                self.b.not(ends)
            }
        };
        let next = match under {
            Some(wraps) => self.b.select(wraps, next, now),
            None if self.rng.bool() => next,
            None => {
                let ends = self.b.not(goes_on);
                self.b.constant_if(ends, first as u128, next)
            }
        };
        self.b.write(counter, next);
        goes_on
    }

    fn end_block(&mut self) {
        self.b.next_block();
        self.made.clear();
    }

    /// A loop, a flattened pair of them, a loop around more, or a block that may be skipped.
    fn statement(&mut self, variables: &[RegisterId], depth: u32) {
        let (start, kind, readable) = (self.b.machine.blocks.len(), self.rng.u8(..4), self.readable.len());
        self.body(variables);
        if kind == 0 {
            let skips = self.condition(1);
            self.b.block.branches.push((skips, Target::Block(start as u32 + 2)));
        }
        self.end_block();
        if kind == 1 && depth > 0 {
            self.statement(variables, depth - 1);
            let goes_on = self.counter(start, None);
            self.b.block.branches.push((goes_on, Target::Block(start as u32 + 1)));
        } else if kind > 0 {
            let mut goes_on = self.counter(start, None);
            if kind == 2 {
                let now = self.b.read(*self.readable.last().unwrap());
                let low = self.b.resize(now, 1);
                let always = self.b.constant(1, 1);
                let steps = self.pick(&[low, always]);
                let outer_goes_on = self.counter(start, Some(steps));
                goes_on = self.b.and(goes_on, outer_goes_on);
            }
            self.b.block.repeats = Some(goes_on);
        }
        self.body(variables);
        self.end_block();
        self.readable.truncate(readable + usize::from(kind > 0));
    }
}

fn machine(seed: u64, variables: usize) -> Machine {
    let mut b = Builder::default();
    let banks = [b.array(32, None), b.array(32, Some(LOCAL_ROWS))];
    let readable = vec![b.input(32), b.input(8), b.input(64)];
    let mut it = Generator { b, rng: Rng::with_seed(seed), banks, readable, made: Vec::new() };
    for row in 0..LOCAL_ROWS {
        let (row, data) = (it.b.constant(row.into(), 32), it.b.constant(it.rng.u128(..9), 32));
        it.b.store(banks[1], row, data);
    }
    let mut variable = |_| {
        let width = it.any_width();
        it.b.variable("variable", width, number(&mut it.rng, width))
    };
    let mut variables: Vec<RegisterId> = (0..variables).map(&mut variable).collect();
    it.readable.extend(&variables);
    it.b.machine.outputs.extend(variables.iter().step_by(2));
    variables.push(it.readable[1]);
    it.end_block();
    (0..2).for_each(|_| it.statement(&variables, 2));
    it.b.finish()
}

fn check(seed: u64, variables: usize) -> usize {
    let (plain, mut rng) = (machine(seed, variables), Rng::with_seed(seed));
    let fabric = if seed.is_multiple_of(2) { Fabric::XC7 } else { Fabric::ECP5 };
    let settings = Settings { narrows: !seed.is_multiple_of(7), ..Settings::new(FpMode::Exact, fabric) };
    let machine = optimised_with(&plain, settings);
    for round in 0..3 {
        let inputs = [32, 8, 64].map(|width| number(&mut rng, width));
        assert!(results(&machine, &inputs, round) == results(&plain, &inputs, round), "seed {seed}");
    }
    for block in &machine.blocks {
        for product in nodes(block).filter(|node| matches!(node.op, Op::Mul | Op::SignedMul)) {
            let widest = product.args.iter().map(|&arg| block.graph.width(arg).min(product.width)).max();
            assert!(widest <= Some(fabric.multiplier().0 + 1), "seed {seed} leaves {product:?}");
        }
    }
    plain.blocks.iter().flat_map(nodes).count()
}

#[test]
fn random_machines_keep_their_results() {
    for seed in hotloop_random::seeds(0..100) {
        check(seed, 1 + seed as usize % 5);
    }
}

#[test]
fn a_large_machine_keeps_its_results() {
    let nodes = check(1, 400);
    assert!(nodes > 20_000, "{nodes}");
}
