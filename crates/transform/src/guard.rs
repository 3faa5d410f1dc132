//! Run-time guards as C.
//!
//! Guards on single ranges make one expression:
//!
//! ```c
//! n > 0 && hl_apart(HL_RANGE(y, 0, n), HL_RANGE(x, 0, n))
//! ```
//!
//! From the first that walks over many ranges on, they are statements that keep a flag:
//!
//! ```c
//! int safe = n > 0;
//! if (safe) {
//!     hl_ranges rows_ranges = HL_NO_RANGES;
//!     for (long k = 0; k < n; k++)
//!         hl_add(&rows_ranges, HL_RANGE(rows[k], 0, m));
//!     safe = hl_distinct(&rows_ranges);
//!     hl_release(&rows_ranges);
//! }
//! ```

use hotloop_analysis::{Footprint, Guard, Rehearsal, Walk};
use hotloop_ir::print::{Printer, Unprintable};
use hotloop_ir::{BinaryOp, Counter, Expr, IntType, Node, Rank, Stmt, Type};

/// The code that tests a proof's guards.
pub struct GuardCode {
    /// Lines in the form of [`Printer::stmts`], to run first, in a block of their own with the loop. Often empty.
    pub setup: String,
    /// A C expression.
    pub condition: String,
    /// It calls functions of `hotloop_guard.h`.
    pub needs_header: bool,
}

/// Tests `guards` in order, and only if the C expression `precondition` holds. An empty one always does.
pub fn print(printer: &mut Printer, precondition: &str, guards: &[Guard]) -> Result<GuardCode, Unprintable> {
    let needs_header = guards.iter().any(|guard| !matches!(guard, Guard::Holds(_)));
    let (simple, rest) = guards.split_at(guards.iter().position(walks).unwrap_or(guards.len()));

    let mut terms = Vec::new();
    if !matches!(precondition, "" | "1") {
        terms.push(operand(precondition));
    }
    for guard in simple {
        terms.extend(simple_terms(printer, guard)?);
    }
    if rest.is_empty() {
        return Ok(GuardCode { setup: String::new(), condition: all_of(&terms), needs_header });
    }

    let flag = printer.fresh_name("safe");
    let mut setup = format!("int {flag} = {};\n", all_of(&terms));
    for guard in rest {
        if let Guard::Rehearsed(rehearsal) = guard {
            setup += &format!("long {} = 0;\n", printer.name(rehearsal.count)?);
        }
    }
    for guard in rest {
        let mut block = Block { printer, flag: &flag, declarations: Vec::new(), body: Vec::new() };
        block.test(guard)?;
        setup += &block.finish()?;
    }
    Ok(GuardCode { setup, condition: flag, needs_header })
}

/// The guards, where a range counts as empty if its base is equal to that of the written one and the two are a pair.
pub fn allowing_equal(guards: &[Guard], pairs: &[(Expr, Expr)]) -> Vec<Guard> {
    let mut guards = guards.to_vec();
    for guard in &mut guards {
        let Guard::Apart { written, others } = guard else { continue };
        for Footprint { base, range, .. } in others {
            let is_paired = pairs.iter().any(|(a, b)| [(a, b), (b, a)].contains(&(&written.base, base)));
            if let Some((start, end)) = range.as_mut().filter(|_| is_paired) {
                let is_same = Expr::binary(BinaryOp::Eq, base.clone(), written.base.clone());
                *end = Expr::select(is_same, start.clone(), end.clone());
            }
        }
    }
    guards
}

fn walks(guard: &Guard) -> bool {
    match guard {
        Guard::Holds(_) => false,
        Guard::Apart { written, others } => others.iter().chain([written]).any(|footprint| !footprint.walk.is_empty()),
        Guard::Distinct(footprint) => !footprint.walk.is_empty(),
        Guard::Rehearsed(_) => true,
    }
}

/// `text` as an operand of `&&`.
fn operand(text: &str) -> String {
    if text.contains("||") || text.contains('?') { format!("({text})") } else { text.to_owned() }
}

/// `terms` joined by `&&`, on as many lines as they need.
pub fn all_of(terms: &[String]) -> String {
    let mut text = terms.first().cloned().unwrap_or("1".into());
    for term in terms.iter().skip(1) {
        let is_long = text.lines().next_back().map_or(0, str::len) + term.len() > 90;
        text += &format!("{}&& {term}", if is_long { "\n\t" } else { " " });
    }
    text
}

/// The operands of `&&` that test a guard without walks.
fn simple_terms(printer: &mut Printer, guard: &Guard) -> Result<Vec<String>, Unprintable> {
    match guard {
        Guard::Holds(truth) => Ok(vec![operand(&printer.expr(truth)?)]),
        Guard::Apart { written, others } => {
            let written = range(printer, written)?;
            let apart = printer.prefix().apply("hl_apart");
            others.iter().map(|other| Ok(format!("{apart}({written}, {})", range(printer, other)?))).collect()
        }
        Guard::Distinct(_) | Guard::Rehearsed(_) => Ok(Vec::new()),
    }
}

fn range(printer: &mut Printer, footprint: &Footprint) -> Result<String, Unprintable> {
    Ok(format!("{}({})", printer.prefix().apply("HL_RANGE"), range_arguments(printer, footprint)?))
}

/// `base, start, end`, fit to hand to a macro.
fn range_arguments(printer: &mut Printer, footprint: &Footprint) -> Result<String, Unprintable> {
    let Some((start, end)) = &footprint.range else {
        return Err(Unprintable(format!("the extent of `{}` is not known", footprint.name)));
    };
    let mut base = footprint.base.clone();
    if base.ty.element() == Some(&Type::Void) {
        base = base.cast(Type::Int(IntType { rank: Rank::PlainChar, signed: true }).pointer_to());
    }
    let mut argument = |expr: &Expr| {
        // The preprocessor would split `Grid<2, 3>::cells` at its comma.
        printer.expr(expr).map(|text| if text.contains(',') { format!("({text})") } else { text })
    };
    Ok(format!("{}, {}, {}", argument(&base)?, argument(start)?, argument(end)?))
}

/// Whether all the ranges are in one array, as those of `x[column[k]]` are and those of `rows[i][j]` are not.
fn has_fixed_base(footprint: &Footprint) -> bool {
    let is_counter = |var| footprint.walk.iter().any(|level| matches!(level, Walk::For(counter) if counter.var == var));
    !Node::Expr(&footprint.base).mentions(&is_counter)
}

/// The statements that test one guard, if those before it held.
struct Block<'a, 'r> {
    printer: &'a mut Printer<'r>,
    flag: &'a str,
    /// Kept apart because C89 wants them first.
    declarations: Vec<String>,
    body: Vec<Stmt>,
}

/// How the block can name a footprint's memory.
enum Memory<'a> {
    /// A C expression for one range that holds it all.
    Range(String),
    Scattered(&'a Footprint),
}

impl Block<'_, '_> {
    fn test(&mut self, guard: &Guard) -> Result<(), Unprintable> {
        let (flag, hl) = (self.flag, self.named("hl_"));
        match guard {
            Guard::Apart { written, others } if walks(guard) => self.test_apart(written, others)?,
            Guard::Distinct(footprint) if walks(guard) => {
                let set = self.collect(footprint)?;
                self.line(format!("{flag} = {hl}distinct(&{set});"));
                self.line(format!("{hl}release(&{set});"));
            }
            Guard::Rehearsed(rehearsal) => self.rehearse(rehearsal)?,
            _ => {
                let terms = simple_terms(self.printer, guard)?;
                self.line(format!("{flag} = {};", all_of(&terms)));
            }
        }
        Ok(())
    }

    fn rehearse(&mut self, Rehearsal { first, body, count, .. }: &Rehearsal) -> Result<(), Unprintable> {
        let (first, count) = (self.printer.expr(first)?, self.printer.name(*count)?);
        let hl = self.named("hl_");
        self.declarations.push(format!("{hl}rehearsal {hl}seen = {hl}rehearse(({hl}address)({first}));"));
        self.body.extend(body.iter().cloned());
        self.line(format!("{} = {hl}written_first(&{hl}seen, sizeof *({first}), &{count});", self.flag));
        Ok(())
    }

    fn test_apart(&mut self, written: &Footprint, others: &[Footprint]) -> Result<(), Unprintable> {
        let (flag, hl) = (self.flag, self.named("hl_"));
        let (test, set) = match self.summarise(written, others)? {
            Memory::Range(range) => (format!("{hl}apart({range}"), None),
            Memory::Scattered(footprint) => {
                let set = self.collect(footprint)?;
                (format!("{hl}all_apart(&{set}"), Some(set))
            }
        };
        for other in others {
            match self.summarise(other, std::slice::from_ref(written))? {
                Memory::Range(range) => self.line(format!("{flag} &= {test}, {range});")),
                Memory::Scattered(footprint) => {
                    let range = range(self.printer, footprint)?;
                    self.for_each_range(footprint, format!("{flag} &= {test}, {range});"));
                }
            }
        }
        if let Some(set) = set {
            self.line(format!("{hl}release(&{set});"));
        }
        Ok(())
    }

    /// Elements of one array are replaced by their hull, which costs no memory, unless a rival may lie between them.
    fn summarise<'f>(&mut self, footprint: &'f Footprint, rivals: &[Footprint]) -> Result<Memory<'f>, Unprintable> {
        if footprint.walk.is_empty() {
            return range(self.printer, footprint).map(Memory::Range);
        }
        if !has_fixed_base(footprint) || rivals.iter().any(|rival| rival.base == footprint.base) {
            return Ok(Memory::Scattered(footprint));
        }
        let hull = self.declare("hl_hull", footprint, "hull", "HL_EMPTY_HULL");
        let arguments = range_arguments(self.printer, footprint)?;
        self.for_each_range(footprint, format!("{}(&{hull}, {arguments});", self.named("HL_COVER")));
        Ok(Memory::Range(format!("{}({hull})", self.named("hl_covered"))))
    }

    /// Lists the footprint's ranges in a new `hl_ranges`, and returns its name.
    fn collect(&mut self, footprint: &Footprint) -> Result<String, Unprintable> {
        let set = self.declare("hl_ranges", footprint, "ranges", "HL_NO_RANGES");
        let range = range(self.printer, footprint)?;
        self.for_each_range(footprint, format!("{}(&{set}, {range});", self.named("hl_add")));
        Ok(set)
    }

    fn declare(&mut self, ty: &str, footprint: &Footprint, suffix: &str, value: &str) -> String {
        let mut words = footprint.name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let stem = words.find(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()) && *word != "this");
        let name = self.printer.fresh_name(&format!("{}_{suffix}", stem.unwrap_or("data").trim_end_matches('_')));
        self.declarations.push(format!("{} {name} = {};", self.named(ty), self.named(value)));
        name
    }

    fn for_each_range(&mut self, footprint: &Footprint, line: String) {
        let nest = footprint.walk.iter().rev().fold(Stmt::verbatim(line), |inner, level| match level {
            Walk::For(counter) => Stmt::counted(Counter { declares: true, ..counter.clone() }, vec![inner]),
            Walk::When(condition) => Stmt::when(condition.clone(), vec![inner]),
        });
        self.body.push(nest);
    }

    /// A name of `hotloop_guard.h` as this program has it.
    fn named(&self, usual: &str) -> String {
        self.printer.prefix().apply(usual)
    }

    fn line(&mut self, line: String) {
        self.body.push(Stmt::verbatim(line));
    }

    fn finish(self) -> Result<String, Unprintable> {
        let body = self.printer.stmts(&self.body)?;
        let lines = self.declarations.iter().map(String::as_str).chain(body.lines());
        Ok(format!("if ({}) {{\n{}}}\n", self.flag, lines.map(|line| format!("\t{line}\n")).collect::<String>()))
    }
}
