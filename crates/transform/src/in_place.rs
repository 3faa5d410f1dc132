//! Threads for a loop whose text stays as the user wrote it: the smallest patch, and the only one for a loop that
//! calls what can't be inlined.
//!
//! Legality, beyond the proof: OpenMP takes the header as written, and everything that each thread needs a copy of is
//! named in the loop's own text, since a clause does not reach into callees.

use hotloop_analysis::{LastValue, Scratch, early_exit};
use hotloop_ir::print::placeholder;
use hotloop_ir::{
    Callee, Counter, Expr, ExprKind, FunctionId, FunctionKind, Language, Loop, LoopForm, Node, Place, Program, Region,
    Stmt, StmtKind, VarId, walk,
};
use hotloop_source::{Edit, Span, lex};

use crate::dataflow::{Vars, any_node, changed_by, each_stmt, mentioned};
use crate::kernel::{Facts, Kernel, Nest};
use crate::scalar::may_fault;
use crate::threads::{self, Team, clause, needs_found_flag};
use crate::{layout, make};

/// Puts the name of a variable in the place of some of the loop's text.
pub type Renaming = (Span, VarId);

pub struct InPlace {
    pub team: Team,
    pub renamings: Vec<Renaming>,
    /// Private pointers, with the values that each iteration starts by giving them.
    pub pointers: Vec<(VarId, Expr)>,
    /// The loop may get its directive only if it runs at least once.
    pub must_run: bool,
}

/// `counter` is the nest's, perhaps with an earlier end.
pub fn plan(kernel: &mut Kernel, nest: &Nest, counter: &Counter, collapses: bool) -> Result<InPlace, String> {
    let region = &nest.proof.region;
    let site = &region.program[region.site];
    let written = region.as_lowered().ok_or("its statements are not all understood")?;
    let start_holds = kernel.stability.is_invariant(Node::Expr(&nest.counter.start), &changed_by(&region.root));
    if !matches!(site.form, LoopForm::For { is_canonical: true } | LoopForm::RangeFor)
        || !start_holds
        || make::converts_twice(&nest.counter)
        || site.setup.is_some()
    {
        return Err("OpenMP does not take a loop with this header".into());
    }
    // The proof does not see a jump that can never run, as in `if (DEBUG) break;`, but the compiler does.
    let is_goto = &mut |node: Node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Opaque { what, .. }, .. }) if what.ends_with("goto"));
    if early_exit(&written.body).is_some() || any_node(&written.body, is_goto) {
        return Err("OpenMP does not take a loop whose text jumps out of it".into());
    }
    let mut facts = nest.root_facts().clone();
    let text = Text { region, written, hidden: named_by_callees(region.program, written, site.span) };
    let mut plan = InPlace { team: Team::default(), renamings: Vec::new(), pointers: Vec::new(), must_run: false };
    let has_counter = site.form != LoopForm::RangeFor;
    for scratch in &mut facts.scratch {
        let is_nameable = has_counter || scratch.last_value == LastValue::Dead;
        scratch.workspace.take_if(|workspace| !is_nameable || !text.can_assign(workspace.pointer));
    }
    let needs_peeling = |it: &Scratch| it.last_value != LastValue::Dead && it.workspace.is_none();
    if facts.selections.iter().any(needs_found_flag) || facts.scratch.iter().any(needs_peeling) {
        return Err("no clause keeps the values of its last iterations".into());
    }
    text.check_visible(&facts, nest.counter.var)?;

    let mut write_back = Vec::new();
    let selected = facts.selections.iter_mut().flat_map(|it| std::iter::once(&mut it.key).chain(&mut it.companions));
    let places = facts.reductions.iter_mut().map(|(place, _)| place).chain(selected).map(|place| (place, true));
    for (place, is_kept) in
        places.chain(facts.privates.iter_mut().map(|it| (&mut it.place, it.last_value != LastValue::Dead)))
    {
        if place.as_var().is_none() {
            let name = format!("{}_own", make::hint(region, place).trim_end_matches('_'));
            let own = make::bind(&mut kernel.region, &mut plan.team.before, &name, place.clone().load());
            plan.renamings.extend(text.uses(place)?.into_iter().zip(own.as_var().into_iter().cycle()));
            write_back.extend(is_kept.then(|| Stmt::assign(place.clone(), own.clone().load())));
            plan.must_run = true;
            *place = own;
        }
    }
    let copies = threads::copy_buffers(kernel, &mut plan.team, &facts)
        .ok_or("the extent of an array that it accumulates into is unknown")?;
    for copy in copies {
        plan.must_run = true;
        // The printer can't see the stores in the loop's text. Naming the copy keeps it from pointing to `const`.
        let name = placeholder(copy.var);
        kernel.thread_setup.push(Stmt::verbatim(format!("/* The loop works on {name}, this thread's copy. */")));
        for used in &copy.buffer.uses {
            plan.renamings.extend(text.bases(used, &copy)?.into_iter().map(|span| (span, copy.var)));
        }
    }
    point_at_copies(kernel, &facts, counter, &mut plan).ok_or(threads::NO_WORKSPACE)?;
    plan.renamings.sort();
    plan.renamings.dedup();

    plan.team.combine(kernel, &facts);
    plan.team.after.extend(write_back);
    plan.team.loop_clauses = private_clauses(kernel, nest, &facts)?;
    plan.must_run |= facts.counter_is_live || facts.has_last_values() || !facts.inductions.is_empty();
    if collapses {
        can_collapse(kernel, nest, written).then_some(()).ok_or("its loops can't be collapsed")?;
        plan.team.loop_clauses.insert_str(0, " collapse(2)");
        kernel.did("two loops collapsed");
    }
    Ok(plan)
}

fn point_at_copies(kernel: &mut Kernel, facts: &Facts, counter: &Counter, plan: &mut InPlace) -> Option<()> {
    let last = threads::last_counter(kernel, &facts.scratch, counter, &mut plan.team.before);
    for (scratch, workspace) in threads::workspaces(&facts.scratch) {
        let (mut original, mut remark) = (kernel.region.read(workspace.pointer), String::new());
        if scratch.last_value != LastValue::Dead {
            let name = format!("{}_shared", kernel.name(workspace.pointer));
            original = make::bind(&mut kernel.region, &mut plan.team.before, &name, original).load();
            remark = format!(", but its last iteration on {}", placeholder(original.as_var()?));
        }
        let last = last.as_ref().map(|last| (counter.var, last));
        let (value, own) = threads::own_pointer(kernel, (scratch, workspace), original, last)?;
        // As for the other copies, to name these keeps them from pointing to `const`.
        let comment = format!("/* The loop works on {}, this thread's copy{remark}. */", placeholder(own));
        kernel.thread_setup.push(Stmt::verbatim(comment));
        plan.pointers.push((workspace.pointer, value));
        plan.must_run = true;
    }
    Some(())
}

/// The edits that make `statements` the first that the loop's body runs.
pub fn prepend(region: &Region, statements: &[String]) -> Vec<Edit> {
    let (site, files) = (&region.program[region.site], &region.program.files);
    let (body, file) = (site.body, &files[site.body.file]);
    let at = |offset| Span { start: offset, end: offset, ..body };
    let margin = file.indentation(site.span.start);
    let unit = layout::indentation_unit(files.text(site.span), margin);
    let line = |text: &String| [file.newline().as_bytes(), margin, unit, text.as_bytes()].concat();
    // Old C takes no declaration after a statement.
    let is_declaration = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(var) if region.var(var).span.is_some());
    let is_cpp =
        matches!(region.program.units[region.program[region.function].unit.0 as usize].language, Language::Cpp(_));
    let is_open = is_cpp || region.as_lowered().is_some_and(|it| !it.body.iter().any(is_declaration));
    match statements {
        [] => Vec::new(),
        _ if is_open && files.text(body).starts_with(b"{") => {
            vec![Edit::new(at(body.start + 1), statements.iter().flat_map(line).collect::<Vec<u8>>())]
        }
        _ => vec![Edit::new(at(body.start), format!("{{ {} ", statements.join(" "))), Edit::new(at(body.end), " }")],
    }
}

fn private_clauses(kernel: &Kernel, nest: &Nest, facts: &Facts) -> Result<String, String> {
    let [mut private, mut first, mut last]: [Vec<VarId>; 3] = Default::default();
    for (var, it) in facts.privates.iter().filter_map(|it| Some((it.place.as_var()?, it))) {
        // A container's copy must have its size, and an array keeps the elements that the loop does not write.
        let is_plain = matches!(&it.place.ty, hotloop_ir::Type::Array(array) if array.element.is_scalar());
        let is_copied = !(it.place.ty.is_scalar() || is_plain && it.last_value == LastValue::Dead);
        first.extend(is_copied.then_some(var));
        match it.last_value {
            LastValue::Dead => private.extend((!is_copied).then_some(var)),
            LastValue::Final => last.push(var),
            // Clang's `lastprivate(conditional:)` loses the old value where no iteration assigns one.
            LastValue::Conditional => return Err(format!("no clause keeps the last value of `{}`", kernel.name(var))),
        }
    }
    private.extend(threads::workspaces(&facts.scratch).map(|(_, workspace)| workspace.pointer));
    last.extend(facts.counter_is_live.then_some(nest.counter.var));
    let mut clauses = [("private(", private), ("firstprivate(", first), ("lastprivate(", last)]
        .map(|(name, vars)| clause(name, &vars))
        .concat();
    for induction in &facts.inductions {
        let step = kernel.constant(&induction.step).ok_or("a variable advances by a step that is not constant")?;
        clauses += &format!(" linear({}:{step})", placeholder(induction.var));
    }
    Ok(clauses)
}

fn can_collapse(kernel: &Kernel, nest: &Nest, written: &Loop) -> bool {
    let (root, outer) = (&nest.proof.region.root, nest.root_facts());
    let ([only], [as_written]) = (root.body.as_slice(), written.body.as_slice()) else { return false };
    let Some((inner, counter)) = only.as_loop().and_then(|inner| Some((inner, inner.counter()?))) else { return false };
    let program = kernel.region.program;
    let is_canonical = |site: hotloop_ir::LoopId| program[site].form == LoopForm::For { is_canonical: true };
    let is_rectangular = [&counter.start, &counter.bound, &counter.step]
        .iter()
        .all(|part| kernel.stability.is_invariant(Node::Expr(part), &changed_by(root)) && !may_fault(kernel, part));
    let is_simple = |facts: &Facts| {
        crate::vector::has_only_clauses(facts)
            && facts.inductions.is_empty()
            && !facts.has_last_values()
            && !facts.counter_is_live
    };
    is_rectangular
        && !make::bound_may_wrap(counter)
        && is_canonical(kernel.region.site)
        && as_written
            .as_loop()
            .and_then(|it| it.site)
            .is_some_and(|site| Some(site) == inner.site && is_canonical(site))
        && is_simple(outer)
        && nest
            .facts_of(inner)
            .is_some_and(|facts| is_simple(facts) && facts.reductions.iter().all(|it| outer.reductions.contains(it)))
}

/// The variables that are named by the functions which the loop calls, other than lambdas written inside it.
fn named_by_callees(program: &Program, written: &Loop, span: Span) -> Vars {
    let (mut vars, mut seen) = (Vars::new(), Vec::<FunctionId>::new());
    let mut pending: Vec<&[Stmt]> = vec![&written.body];
    while let Some(body) = pending.pop() {
        each_stmt(body, &mut |stmt| {
            if let StmtKind::Call(hotloop_ir::Call { callee: Callee::Function(callee), .. }) = &stmt.kind
                && !seen.contains(callee)
            {
                seen.push(*callee);
                pending.push(&program[*callee].body);
                if !span.contains(program[*callee].span) {
                    vars.extend(mentioned(&program[*callee].body));
                }
            }
        });
    }
    vars
}

/// In C++ such an assignment designates its target in turn, whose address may then be taken.
fn is_assigned_inside_expression(program: &Program, body: Span, place: Span) -> bool {
    let bytes = program.files[place.file].bytes();
    let before: Vec<&[u8]> =
        lex::code_tokens(&bytes[..place.start as usize], body.start as usize).map(|it| it.text).collect();
    let after: Vec<&[u8]> = lex::code_tokens(bytes, place.end as usize).take(3).map(|it| it.text).collect();
    let is_target = match after[..] {
        [b"=", b"=", ..] => false,
        [b"=", ..] | [b"+" | b"-" | b"*" | b"/" | b"%" | b"&" | b"|" | b"^", b"=", ..] => true,
        _ => matches!(after[..], [b"<", b"<", b"="] | [b">", b">", b"="]),
    };
    let context = match &before[..] {
        [context @ .., b"+", b"+"] | [context @ .., b"-", b"-"] => context,
        context if is_target => context,
        _ => return false,
    };
    !matches!(context, [] | [.., b";" | b"{" | b"}" | b")" | b":" | b"else" | b"do"])
}

struct Text<'a, 'p> {
    region: &'a Region<'p>,
    written: &'p Loop,
    hidden: Vars,
}

impl Text<'_, '_> {
    fn check_visible(&self, facts: &Facts, counter: VarId) -> Result<(), String> {
        let places = facts.accumulators().chain(facts.privates.iter().map(|it| &it.place));
        let mut vars =
            places.filter_map(Place::as_var).chain(facts.inductions.iter().map(|it| it.var)).chain([counter]);
        // One that the text does not name is reached through a reference made before the loop.
        let named = mentioned(&self.written.body);
        match vars.find(|var| self.hidden.contains(var) || (*var != counter && !named.contains(var))) {
            Some(var) => Err(format!("a function that it calls uses `{}`", self.region.var(var).name)),
            None => Ok(()),
        }
    }

    /// Whether a private copy of the variable can be given a value, and stands for it in all of the loop.
    fn can_assign(&self, pointer: VarId) -> bool {
        let var = self.region.var(pointer);
        let is_plain = !var.is_const && !var.is_reference && var.disguise.is_none() && var.name != "this";
        // A lambda that is made outside the loop, or that the loop is in, may have captured it.
        let is_captured = matches!(self.region.program[self.region.function].kind, FunctionKind::Lambda(_));
        is_plain && !is_captured && !self.hidden.contains(&pointer) && mentioned(&self.written.body).contains(&pointer)
    }

    fn occurrences(&self, place: &Place) -> Vec<&Place> {
        let mut found = Vec::new();
        walk(&self.region.root.body, &mut |node| match node {
            Node::Place(other) if other == place => found.push(other),
            _ => {}
        });
        found
    }

    /// The span of a place, if its text is in the loop and is only ever read or assigned there.
    fn span_of(&self, place: &Place) -> Result<Span, String> {
        let program = self.region.program;
        let body = program[self.region.site].body;
        let is_direct = |span: &Span| {
            let mut is_direct = body.contains(*span)
                && !is_assigned_inside_expression(program, body, *span)
                && !program.functions.iter().any(|it| body.contains(it.span) && it.span.contains(*span));
            walk(&self.written.body, &mut |node| {
                if let Node::Expr(Expr { kind: ExprKind::Address(whole), .. }) = node {
                    is_direct &= !whole.origin.span.is_some_and(|outer| outer.contains(*span));
                }
            });
            is_direct
        };
        (place.origin.span.filter(|span| place.origin.editable && is_direct(span)))
            .ok_or_else(|| format!("`{}` is not used directly in its text", make::hint(self.region, place)))
    }

    fn uses(&self, place: &Place) -> Result<Vec<Span>, String> {
        self.occurrences(place).into_iter().map(|found| self.span_of(found)).collect()
    }

    /// The spans of `h` in each `h[k]`.
    fn bases(&self, used: &Place, copy: &threads::Copy) -> Result<Vec<Span>, String> {
        let refusal = || format!("`{}` is not subscripted directly in its text", copy.buffer.name);
        let base = |found: &Place| {
            let whole = self.span_of(found).ok()?;
            let origin = match copy.subscript(found).filter(|_| copy.is_alone())?.0 {
                Node::Expr(Expr { kind: ExprKind::VectorData(vector), .. }) => &vector.origin,
                Node::Expr(pointer) => &pointer.origin,
                Node::Place(array) => &array.origin,
                Node::Stmt(_) => return None,
            };
            let span =
                origin.span.filter(|span| origin.editable && span.start == whole.start && whole.contains(*span))?;
            let rest = self.region.program.files.text(Span { start: span.end, ..whole });
            rest.trim_ascii_start().starts_with(b"[").then_some(span)
        };
        self.occurrences(used).into_iter().map(|found| base(found).ok_or_else(refusal)).collect()
    }
}
