//! Tells a checking harness which memory a loop's results are in, through the calls of the runner's `replay.h`.

use hotloop_analysis::{Footprint, Independence, Walk};
use hotloop_ir::print::{Needs, Printer, Unprintable};
use hotloop_ir::{
    BinaryOp, Call, Callee, Counter, Effects, Expr, ExprKind, Node, Place, PlaceKind, Program, Region, Stmt, StmtKind,
    Type, VarId, walk,
};
use hotloop_poly::Scop;

/// Beyond this many runs of scalars, the rest of a record is restored but not compared.
const MOST_SCALAR_RUNS: usize = 512;

/// C that is valid just before the loop.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// Scalar variables. The harness watches the copy that [`copy_name`] names, since taking the address of the variable
    /// itself would keep it out of a register and slow the loop down.
    pub copied: Vec<String>,
    /// Statements that describe the results.
    pub calls: String,
    pub needs: Needs,
}

/// The name of the harness's copy of `Watch::copied[index]`.
pub fn copy_name(index: usize) -> String {
    format!("hotloop_copy{index}")
}

/// Describes what a check compares, and what else must be restored before the loop can run again.
pub fn watch(proof: &Independence) -> Result<Watch, Unprintable> {
    let counter = proof.region.root.counter().filter(|counter| !counter.declares).map(|counter| counter.var);
    let advanced: Vec<VarId> = proof.inductions.iter().map(|induction| induction.var).chain(counter).collect();
    let runs = Expr::binary(BinaryOp::Gt, proof.trip_count.clone(), long(0));
    describe(&proof.region, runs, proof.trip_count.clone(), &proof.results, &advanced)
}

pub fn watch_nest(scop: &Scop) -> Result<Watch, Unprintable> {
    let trip_count = scop.region.root.counter().map_or(long(1), crate::make::trip_count);
    describe(&scop.region, scop.precondition(), trip_count, &scop.results, &[])
}

fn describe(
    region: &Region,
    runs: Expr,
    trip_count: Expr,
    results: &[Footprint],
    advanced: &[VarId],
) -> Result<Watch, Unprintable> {
    let mut allocates = false;
    walk(&region.root.body, &mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Call(call), .. }) = node {
            allocates |= matches!(call.callee, Callee::External { effects: Effects::Allocates, .. });
        }
    });
    let mut watcher = Watcher { program: region.program, printer: Printer::new(region), copied: Vec::new(), allocates };
    let mut body = vec![call("hl_replay_trips", vec![trip_count])];
    for result in results {
        watcher.describe(result, true, &mut body)?;
    }
    for &var in advanced {
        let footprint = Footprint {
            name: region.var(var).name.clone(),
            walk: Vec::new(),
            base: region.place(var).address(),
            range: Some((long(0), long(1))),
        };
        watcher.describe(&footprint, false, &mut body)?;
    }
    let calls = watcher.printer.stmts(&[Stmt::when(runs, body)])?;
    Ok(Watch { copied: watcher.copied, calls, needs: watcher.printer.finish() })
}

struct Watcher<'r> {
    program: &'r Program,
    printer: Printer<'r>,
    copied: Vec<String>,
    /// The loop allocates memory, so the pointers that it stores differ from run to run.
    allocates: bool,
}

impl Watcher<'_> {
    fn describe(&mut self, result: &Footprint, is_compared: bool, out: &mut Vec<Stmt>) -> Result<(), Unprintable> {
        let mut element = result.base.ty.element().unwrap_or(&Type::Void);
        while let Type::Array(array) = element {
            element = &array.element;
        }
        let Some(stride) = self.program.size_of(element).filter(|&size| size > 0) else { return Ok(()) };
        out.push(Stmt::verbatim(format!("hl_replay_result({}, {stride});", c_string(&result.name))));
        if is_compared {
            self.scalars(element, String::new(), 0, 1, out);
        }
        if let Some(variable) = self.scalar_variable(result) {
            let text = self.printer.place(variable)?;
            let index = self.copied.iter().position(|other| *other == text).unwrap_or(self.copied.len());
            if index == self.copied.len() {
                self.copied.push(text);
            }
            out.push(Stmt::verbatim(format!("hl_replay_variable(&{0}, sizeof {0});", copy_name(index))));
            out.push(Stmt::verbatim(format!("hl_replay_object(&{});", copy_name(index))));
            return Ok(());
        }
        if let Some(variable) = variable_under(&result.base) {
            let text = self.printer.place(variable)?;
            out.push(Stmt::verbatim(format!("hl_replay_variable(&({text}), sizeof({text}));")));
        }
        let base = result.base.clone();
        let offset = |by: &Expr| Expr::binary(BinaryOp::Offset, base.clone(), by.clone());
        let innermost = match &result.range {
            Some((start, end)) => call("hl_replay_range", vec![base.clone(), offset(start), offset(end)]),
            None => call("hl_replay_object", vec![base.clone()]),
        };
        out.push(result.walk.iter().rev().fold(innermost, |inner, level| match level {
            Walk::For(counter) => Stmt::counted(Counter { declares: true, ..counter.clone() }, vec![inner]),
            Walk::When(condition) => Stmt::when(condition.clone(), vec![inner]),
        }));
        Ok(())
    }

    /// The variable, or field of one, that is the whole of `result`.
    fn scalar_variable<'f>(&self, result: &'f Footprint) -> Option<&'f Place> {
        let ExprKind::Address(place) = &result.base.kind else { return None };
        let mut whole = &**place;
        while let PlaceKind::Field(record, field) = &whole.kind {
            if self.program[*field].is_bit_field {
                return None;
            }
            whole = record;
        }
        (result.walk.is_empty() && place.ty.is_scalar() && whole.as_var().is_some()).then_some(place)
    }

    /// Describes `count` values of type `ty` at `offset` in each element.
    fn scalars(&self, ty: &Type, path: String, offset: u64, count: u64, out: &mut Vec<Stmt>) {
        let Some(size) = self.program.size_of(ty).filter(|&size| size > 0) else { return };
        let kind = match ty {
            Type::Bool => 'u',
            Type::Int(int) => ['u', 'i'][usize::from(int.signed)],
            Type::Float(_) => 'f',
            Type::Pointer(_) if self.allocates => return,
            Type::Pointer(_) => 'p',
            Type::Array(array) => {
                let length = self.program.size_of(&array.element).and_then(|element| size.checked_div(element));
                return self.scalars(&array.element, path, offset, count.saturating_mul(length.unwrap_or(0)), out);
            }
            // Nothing tells which member of a union is in use, or which bits beside a bit-field are padding.
            Type::Record(record) if !self.program[*record].is_union => {
                for index in 0..count.min(MOST_SCALAR_RUNS as u64) {
                    for field in self.program[*record].fields.iter().filter(|field| !field.is_bit_field) {
                        let dot = if field.name.is_empty() { "" } else { "." };
                        let at = offset + index * size + field.offset;
                        self.scalars(&field.ty, format!("{path}{dot}{}", field.name), at, 1, out);
                    }
                }
                return;
            }
            Type::Record(_) | Type::Void | Type::Vector(_) | Type::Opaque(_) => return,
        };
        if out.len() < MOST_SCALAR_RUNS {
            let name = c_string(&path);
            out.push(Stmt::verbatim(format!("hl_replay_scalars({name}, {offset}, '{kind}', {size}, {count});")));
        }
    }
}

/// The variable whose own storage `pointer` is sure to point into.
fn variable_under(pointer: &Expr) -> Option<&Place> {
    let mut place = match &pointer.kind {
        ExprKind::Address(place) => &**place,
        ExprKind::Binary(BinaryOp::Offset, inner, _) | ExprKind::Cast(inner) => return variable_under(inner),
        _ => return None,
    };
    while let PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) = &place.kind {
        place = whole;
    }
    place.as_var().map(|_| place)
}

fn long(value: i128) -> Expr {
    Expr::int(value, Type::LONG)
}

fn call(name: &str, args: Vec<Expr>) -> Stmt {
    let callee = Callee::External { name: name.into(), is_plain: true, effects: Effects::Unknown };
    Stmt::new(StmtKind::Call(Call { result: None, callee, args }))
}

fn c_string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 127.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
