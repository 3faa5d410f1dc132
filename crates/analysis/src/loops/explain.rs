//! The words for why a loop is left alone, and for what its proof needs.

use hotloop_ir::print::describe;
use hotloop_ir::{BinaryOp, Counter, Node, Region};
use hotloop_source::{Files, Span};

use crate::{Accumulator, Dependence, DependenceKind, Guard, Independence, LoopFacts, Remark, Verdict};

const ASSERT: &str = "`#pragma hotloop parallel` before the loop";

#[derive(Clone, Debug)]
pub struct Refusal {
    verdict: Verdict,
    reason: String,
    blame: Vec<Remark>,
    advice: String,
    /// The user's assertion that the loop is parallel overrides it.
    pub is_waivable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Flow,
    Anti,
    Output,
}

/// An access, for a message.
pub struct Culprit {
    pub text: String,
    pub span: Option<Span>,
    pub is_write: bool,
}

impl Culprit {
    fn remark(&self, when: &str) -> Option<Remark> {
        let verb = if self.is_write { "written" } else { "read" };
        Some(Remark { span: self.span?, text: format!("`{}` is {verb} here{when}", self.text) })
    }
}

impl Refusal {
    fn new(verdict: Verdict, reason: impl Into<String>, advice: impl Into<String>) -> Refusal {
        Refusal { verdict, reason: reason.into(), blame: Vec::new(), advice: advice.into(), is_waivable: true }
    }

    fn at(mut self, span: Option<Span>, text: impl Into<String>) -> Refusal {
        self.blame.extend(span.map(|span| Remark { span, text: text.into() }));
        self
    }

    pub fn firm(self) -> Refusal {
        Refusal { is_waivable: false, ..self }
    }

    pub fn advise(self, advice: impl Into<String>) -> Refusal {
        Refusal { advice: advice.into(), ..self }
    }

    pub fn is_serial(&self) -> bool {
        self.verdict == Verdict::Serial
    }

    pub fn into_facts<'p>(self) -> LoopFacts<'p> {
        let Refusal { verdict, reason, blame, advice, .. } = self;
        LoopFacts { verdict, reason, blame, advice: Some(advice), assumptions: Vec::new(), proofs: Vec::new() }
    }

    /// As an effect that ties each iteration of the loop at `carrier` to the next.
    pub fn into_dependence(self, files: &Files, carrier: Span) -> Dependence {
        let mut spans = self.blame.iter().map(|remark| remark.span);
        let source = spans.next().unwrap_or(carrier);
        let sink = spans.next().unwrap_or(source);
        let mut places = vec![files.describe(source), files.describe(sink)];
        places.dedup();
        Dependence {
            kind: DependenceKind::Unknown,
            variable: self.reason.split('`').nth(1).unwrap_or_default().to_owned(),
            source,
            sink,
            carrier,
            levels: Vec::new(),
            is_certain: false,
            is_reduction: false,
            text: format!("{} ({}).", self.reason.trim_end_matches('.'), places.join(" and ")),
        }
    }

    pub fn unreached() -> Refusal {
        let reason = "The loop is in a template that is never used, or in a construct that is not modelled.";
        Refusal::new(Verdict::Unknown, reason, "Pass the sources that use it, or move it into a plain function.")
    }

    pub fn too_large(excess: &str) -> Refusal {
        let reason = format!("The loop has {excess}, which is hotloop's limit for one loop.");
        Refusal::new(Verdict::Unknown, reason, "Split it into several loops. Those inside it are judged as usual.")
    }

    pub fn opaque(what: &str, span: Option<Span>) -> Refusal {
        let reason = format!("The loop contains {what}, whose effects are unknown.");
        Refusal::new(Verdict::Unknown, reason, "Move that out of the loop.").at(span, "this is not modelled").firm()
    }

    pub fn early_exit(span: Option<Span>) -> Refusal {
        let reason = "The loop can end early, so whether an iteration runs depends on those before it.";
        let advice = "Find the end in a loop of its own, or let the loop run to its bound.";
        Refusal::new(Verdict::Serial, reason, advice).at(span, "the loop is left here").firm()
    }

    pub fn uncounted(region: &Region, counter: Option<&Counter>, is_steady: bool, span: Option<Span>) -> Refusal {
        let cause = match counter {
            None => "it has no counter that steps towards a fixed bound".to_owned(),
            Some(counter) => {
                let name = &region.var(counter.var).name;
                let bound = describe(region, &counter.bound);
                let is_fixed = |expr| !Node::Expr(expr).mentions(&|_| true);
                match counter.test {
                    _ if !is_steady => format!("its body may change the counter `{name}`"),
                    _ if counter.bound.ty.is_float() => format!("its bound `{bound}` is not an integer"),
                    BinaryOp::Ne => format!("`{name}` may step past `{bound}`, or that may change"),
                    _ if is_fixed(&counter.bound) => format!("`{name}` may wrap around or never reach `{bound}`"),
                    _ => format!("its bound `{bound}` or its step may change, or `{name}` may never reach it"),
                }
            }
        };
        let reason = format!("The number of iterations is not known when the loop starts: {cause}.");
        let advice = "Write it as `for (i = start; i < end; i += step)`, with integers that the body leaves alone.";
        Refusal::new(Verdict::Unknown, reason, advice).at(span.map(Span::before), "the loop starts here").firm()
    }

    pub fn ordered(name: &str, span: Option<Span>) -> Refusal {
        let reason = format!("The calls of `{name}` use a stream or other hidden state, so their order matters.");
        let advice = if name.contains("rand") {
            "Draw the numbers into an array first, or give each iteration a generator seeded from its index."
        } else {
            "Keep the values in an array, and do the input or output in a loop of its own."
        };
        Refusal::new(Verdict::Serial, reason, advice).at(span, format!("`{name}` is called here"))
    }

    pub fn terminates(name: &str, span: Option<Span>) -> Refusal {
        let reason =
            format!("`{name}` can end the loop early, so whether an iteration runs depends on those before it.");
        let advice = "Set a flag in the loop, and act on it afterwards.";
        Refusal::new(Verdict::Serial, reason, advice).at(span, "the loop is left here").firm()
    }

    pub fn unknown_call(name: &str, span: Option<Span>) -> Refusal {
        let advice = "Pass the source that defines it, or put `#pragma hotloop pure` before its declaration if it writes nothing.";
        Refusal::new(Verdict::Unknown, format!("The effects of `{name}` are unknown."), advice)
            .at(span, format!("`{name}` is called here"))
    }

    pub fn impure_call(name: &str, span: Option<Span>, cause: Remark) -> Refusal {
        let reason = format!("`{name}` can't be inlined and may write to memory that iterations share.");
        let advice =
            format!("Make it return its result and write nothing else, or put {ASSERT} if its calls are independent.");
        Refusal::new(Verdict::Unknown, reason, advice)
            .at(span, format!("`{name}` is called here"))
            .at(Some(cause.span), cause.text)
    }

    pub fn read_by_callee(name: &str, span: Option<Span>) -> Refusal {
        let reason = format!("The loop changes `{name}`, and a function that can't be inlined reads it by name.");
        Refusal::new(Verdict::Unknown, reason, format!("Pass `{name}` as an argument."))
            .at(span, "it is called here")
            .firm()
    }

    pub fn too_complex(span: Option<Span>) -> Refusal {
        let reason = "The loop's subscripts and conditions are too many or too intricate to compare.";
        let advice = format!("Split the loop, or put {ASSERT} if its iterations are independent.");
        Refusal::new(Verdict::Unknown, reason, advice).at(span, "the loop starts here")
    }

    pub fn errno(name: &str, span: Option<Span>) -> Refusal {
        let reason = format!("`{name}` may set `errno`, which the program reads and each thread has its own of.");
        Refusal::new(Verdict::Unknown, reason, "Test the results with `isnan` or `isinf` instead.")
            .at(span, format!("`{name}` is called here"))
    }

    pub fn fp_environment(span: Option<Span>) -> Refusal {
        let reason = "The program uses floating-point flags or rounding modes, which each thread has its own of.";
        Refusal::new(Verdict::Unknown, reason, format!("Put {ASSERT} if they do not concern it."))
            .at(span, "this depends on them")
    }

    pub fn thread_local(name: &str, span: Option<Span>) -> Refusal {
        let reason = format!("`{name}` is thread-local, so other threads would see another variable.");
        Refusal::new(Verdict::Unknown, reason, "Copy it to a local variable before the loop.")
            .at(span, format!("`{name}` is used here"))
            .firm()
    }

    pub fn unguardable(span: Option<Span>) -> Refusal {
        let reason = "An integer may wrap around, and the test for that can't be made before the loop.";
        Refusal::new(Verdict::Unknown, reason, "Use `long` for counters and subscripts.")
            .at(span, "in this loop")
            .firm()
    }

    pub fn uncheckable(write: &Culprit) -> Refusal {
        let reason = format!(
            "The memory that `{}` writes can't be listed before the loop, so a rewrite could not be checked.",
            write.text
        );
        let mut refusal = Refusal::new(Verdict::Unknown, reason, "Load the pointer at the top of the loop's body.");
        refusal.blame.extend(write.remark(""));
        refusal
    }

    /// `earlier` is in one iteration, and `later` in one after it.
    pub fn dependence(kind: Kind, earlier: &Culprit, later: &Culprit) -> Refusal {
        let (first, second) = (&earlier.text, &later.text);
        let other = if first == second { "it".to_owned() } else { format!("the same place as `{second}`") };
        let (reason, advice) = match kind {
            Kind::Flow => (
                format!("Flow dependence: one iteration writes `{first}`, and a later one reads {other}."),
                "If the old values are what is meant, write the new ones to a second array; a true recurrence stays serial.",
            ),
            Kind::Anti => (
                format!("Anti dependence: one iteration reads `{first}`, and a later one writes {other}."),
                "Write the new values to a second array.",
            ),
            Kind::Output => (
                format!("Output dependence: one iteration writes `{first}`, and a later one writes {other} again."),
                "Give each iteration its own element, or declare a temporary inside the loop.",
            ),
        };
        let mut refusal = Refusal::new(Verdict::Serial, reason, advice);
        refusal.blame.extend(earlier.remark("").into_iter().chain(later.remark(" in a later iteration")));
        refusal
    }

    pub fn possible_dependence(write: &Culprit, other: &Culprit) -> Refusal {
        let (kind, verb) = if other.is_write { ("output", "written") } else { ("flow or anti", "read") };
        let reason = format!(
            "Possible {kind} dependence: the subscripts do not show that `{}` differs from the `{}` {verb} by another iteration.",
            write.text, other.text
        );
        Refusal::new(Verdict::Unknown, reason, format!("If no two iterations meet, put {ASSERT}."))
            .between(write, other)
    }

    pub fn possible_overlap(write: &Culprit, other: &Culprit) -> Refusal {
        let reason =
            format!("`{}` may overlap `{}`, and that can't be tested before the loop.", write.text, other.text);
        let advice = "Declare the pointers `restrict`, or give their sizes with `#pragma hotloop extent(p[0:n])`.";
        Refusal::new(Verdict::Unknown, reason, advice).between(write, other)
    }

    pub fn changes_header(write: &Culprit, read: &Culprit) -> Refusal {
        let reason = format!("Flow dependence: the loop writes `{}`, and a header reads `{}`.", write.text, read.text);
        Refusal::new(Verdict::Serial, reason, "Copy the limit to a variable of its own.").between(write, read)
    }

    fn between(mut self, write: &Culprit, other: &Culprit) -> Refusal {
        self.blame.extend(write.remark("").into_iter().chain(other.remark("")));
        self.blame.dedup();
        self
    }
}

/// The sentence for a loop that is parallel, with or without guards.
pub fn summary(proof: &Independence, is_asserted: bool) -> String {
    let region = &proof.region;
    let name = |place: &hotloop_ir::Place| describe(region, &place.clone().load());
    let accumulated = proof.reductions.iter().map(|reduction| match &reduction.target {
        Accumulator::Scalar(place) => name(place),
        Accumulator::Elements(buffer) => buffer.name.clone(),
    });
    let combined = accumulated.chain(proof.selections.iter().map(|selection| name(&selection.key)));
    let copied = proof.privates.iter().map(|private| name(&private.place));
    let copied = copied.chain(proof.scratch.iter().map(|scratch| scratch.buffer.name.clone()));
    let advanced = proof.inductions.iter().map(|induction| quoted(&region.var(induction.var).name));
    let conditions = proof.guards.iter().map(|guard| match guard {
        Guard::Holds(test) => format!("`{}`", describe(region, test)),
        Guard::Apart { written, others } => {
            format!(
                "`{}` does not overlap {}",
                written.name,
                listed(others.iter().map(|other| quoted(&other.name)), "or")
            )
        }
        Guard::Distinct(footprint) => format!("the parts of `{}` that they use are distinct", footprint.name),
        Guard::Rehearsed(rehearsal) => format!("each writes `{}` before it reads it", rehearsal.name),
    });
    let extras = [
        (listed(combined.map(|name| quoted(&name)), "and"), "a reduction into"),
        (listed(copied.map(|name| quoted(&name)), "and"), "a private copy of"),
        (listed(advanced, "and"), "a closed form for"),
    ];
    let extras = listed(
        extras.iter().filter(|(names, _)| !names.is_empty()).map(|(names, what)| format!("{what} {names}")),
        "and",
    );
    let mut text = format!("The iterations are {}independent", if is_asserted { "asserted to be " } else { "" });
    for (joint, part) in [(" if ", listed(conditions, "and")), (", with ", extras)] {
        if !part.is_empty() {
            text = text + joint + &part;
        }
    }
    text + "."
}

fn quoted(name: &str) -> String {
    format!("`{name}`")
}

fn listed(items: impl Iterator<Item = String>, conjunction: &str) -> String {
    const MOST: usize = 4;
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    if distinct.len() > MOST + 1 {
        let more = distinct.split_off(MOST).len();
        distinct.push(format!("{more} more"));
    }
    match distinct.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
        None => String::new(),
    }
}
