//! Where each variable is set and each function is called, by name.

use std::collections::{BTreeSet, HashMap, HashSet};

use hotloop_ir::{
    ArgumentUse, BinaryOp, Call, Callee, Effects, Expr, ExprKind, FunctionId, FunctionKind, Node, Place, PlaceKind,
    Program, Reach, Stmt, StmtKind, Storage, VarId,
};
use hotloop_source::Span;

use super::lifetimes::Lifetimes;

/// A statement, and the function that it is in.
#[derive(Clone, Copy)]
pub struct Site<'p> {
    pub function: FunctionId,
    pub stmt: &'p Stmt,
}

#[derive(Clone, Default)]
pub struct VarUsage<'p> {
    /// The functions that name it.
    pub namers: Vec<FunctionId>,
    /// It is static, or a lambda captures it.
    pub is_shared: bool,
    pub is_address_taken: bool,
    pub declaration: Option<Site<'p>>,
    /// The statements outside which it is never named, if it is one function's own.
    pub lifetime: Option<&'p [Stmt]>,
    /// The statements that write any of it by name.
    pub writes: Vec<Site<'p>>,
    /// The statements that name it, sorted by their addresses.
    pub named_by: Vec<Site<'p>>,
}

impl VarUsage<'_> {
    /// What the statements inside `stmt` name does not count.
    pub fn is_named_by(&self, stmt: &Stmt) -> bool {
        self.named_by.binary_search_by_key(&std::ptr::from_ref(stmt), |site| std::ptr::from_ref(site.stmt)).is_ok()
    }
}

pub struct Usage<'p> {
    pub program: &'p Program,
    vars: Vec<VarUsage<'p>>,
    by_name: HashMap<&'p str, Vec<VarId>>,
    callers: HashMap<FunctionId, Vec<Site<'p>>>,
    callees: Vec<Vec<FunctionId>>,
    pub main: Option<FunctionId>,
    /// Code that is not among the sources may use their external names.
    pub is_open: bool,
    /// An opaque statement may jump into other statements, by a `goto` or to a `case`.
    pub has_goto: bool,
    /// A call that does not return may land in a handler.
    pub has_handlers: bool,
    /// Every word in the user's files.
    pub words: HashSet<&'p [u8]>,
    /// The functions that may run unknown code, themselves or through their callees.
    pub reach_unseen: BTreeSet<FunctionId>,
}

impl<'p> Usage<'p> {
    pub fn new(program: &'p Program) -> Usage<'p> {
        let is_main = |id: &FunctionId| {
            let function = &program[*id];
            function.name == "main" && function.qualifier.is_empty() && function.kind == FunctionKind::Free
        };
        let main = (0..program.functions.len() as u32).map(FunctionId).find(is_main);
        let words: HashSet<&[u8]> = program.files.iter().flat_map(|(_, file)| words_of(file.bytes())).collect();
        let mut usage = Usage {
            program,
            vars: vec![VarUsage::default(); program.vars.len()],
            by_name: HashMap::new(),
            callers: HashMap::new(),
            callees: vec![Vec::new(); program.functions.len() + 1],
            main,
            is_open: main.is_none() || program.is_partial,
            has_goto: words.contains(&b"goto"[..]),
            has_handlers: ["catch", "setjmp", "_setjmp", "sigsetjmp"]
                .iter()
                .any(|word| words.contains(word.as_bytes())),
            words,
            reach_unseen: BTreeSet::new(),
        };
        for ((id, var), found) in (0..).map(VarId).zip(&program.vars).zip(&mut usage.vars) {
            usage.by_name.entry(&var.name).or_default().push(id);
            found.is_shared = matches!(var.storage, Storage::Static { .. } | Storage::ThreadLocal);
        }
        for function in usage.functions() {
            usage.params(function).iter().for_each(|param| usage.note_name(*param, function));
            each_stmt(usage.body(function), &mut |stmt| usage.note(Site { function, stmt }));
        }
        for function in usage.functions() {
            for (var, lifetime) in Lifetimes::in_function(usage.body(function), usage.has_goto || usage.has_handlers) {
                let found = &mut usage.vars[var.0 as usize];
                found.lifetime = (!found.is_shared).then_some(lifetime);
            }
        }
        usage.vars.iter_mut().for_each(|found| found.named_by.sort_by_key(|site| std::ptr::from_ref(site.stmt)));
        usage.reach_unseen = usage.reaching(usage.sites().filter(|site| super::later::runs_unseen_code(site.stmt)));
        usage
    }

    fn note(&mut self, site: Site<'p>) {
        let Site { function, stmt } = site;
        match &stmt.kind {
            StmtKind::Declare(var) => {
                self.note_use(*var, site);
                self.vars[var.0 as usize].declaration = Some(site);
            }
            StmtKind::Opaque { mentions, .. } => {
                self.has_goto |= stmt.origin.span.is_some_and(|span| has_word(self.program.files.text(span), "case"));
                for var in mentions {
                    self.note_use(*var, site);
                    self.vars[var.0 as usize].is_address_taken = true;
                }
            }
            StmtKind::Call(Call { callee: Callee::Function(callee), .. }) => {
                self.callers.entry(*callee).or_default().push(site);
                self.callees[function.0 as usize].push(*callee);
            }
            _ => {}
        }
        each_written_var(stmt, &mut |var| {
            self.note_use(var, site);
            self.vars[var.0 as usize].writes.push(site);
        });
        each_own_node(stmt, &mut |node| match node {
            Node::Place(Place { kind: PlaceKind::Var(var), .. }) => self.note_use(*var, site),
            Node::Expr(Expr { kind: ExprKind::Address(place), .. }) => {
                if let Some(var) = place.root_var() {
                    self.vars[var.0 as usize].is_address_taken = true;
                }
            }
            _ => {}
        });
    }

    fn note_use(&mut self, var: VarId, site: Site<'p>) {
        self.note_name(var, site.function);
        self.vars[var.0 as usize].named_by.push(site);
    }

    fn note_name(&mut self, var: VarId, function: FunctionId) {
        let found = &mut self.vars[var.0 as usize];
        if found.namers.last() != Some(&function) {
            found.is_shared |= !found.namers.is_empty();
            found.namers.push(function);
        }
    }

    /// Stands for the initialisers of static variables.
    pub fn startup(&self) -> FunctionId {
        FunctionId(self.program.functions.len() as u32)
    }

    /// [`Usage::startup`] is the last.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..=self.startup().0).map(FunctionId)
    }

    pub fn body(&self, function: FunctionId) -> &'p [Stmt] {
        self.program.functions.get(function.0 as usize).map_or(&self.program.startup, |found| &found.body)
    }

    pub fn params(&self, function: FunctionId) -> &'p [VarId] {
        self.program.functions.get(function.0 as usize).map_or(&[], |found| &found.params)
    }

    /// `None` for a variable that a region added.
    pub fn var(&self, var: VarId) -> Option<&VarUsage<'p>> {
        self.vars.get(var.0 as usize)
    }

    pub fn vars_named(&self, name: &str) -> &[VarId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The function that `var` is a parameter of, and its position.
    pub fn parameter(&self, var: VarId) -> Option<(FunctionId, usize)> {
        if self.program.vars.get(var.0 as usize)?.storage == Storage::Local {
            return None;
        }
        let position = |function| Some((function, self.params(function).iter().position(|param| *param == var)?));
        self.var(var)?.namers.iter().copied().find_map(position)
    }

    pub fn callers(&self, function: FunctionId) -> &[Site<'p>] {
        self.callers.get(&function).map_or(&[], Vec::as_slice)
    }

    /// One for each call.
    pub fn callees(&self, function: FunctionId) -> &[FunctionId] {
        &self.callees[function.0 as usize]
    }

    /// `function` and all that it calls, however indirectly.
    pub fn reached_from(&self, function: FunctionId) -> HashSet<FunctionId> {
        let (mut reached, mut waiting) = (HashSet::from([function]), vec![function]);
        while let Some(caller) = waiting.pop() {
            waiting.extend(self.callees(caller).iter().filter(|callee| reached.insert(**callee)));
        }
        reached
    }

    /// Every statement of the program.
    pub fn sites(&self) -> impl Iterator<Item = Site<'p>> {
        self.functions().flat_map(|function| {
            let mut sites = Vec::new();
            each_stmt(self.body(function), &mut |stmt| sites.push(Site { function, stmt }));
            sites
        })
    }

    /// The functions of `sites`, and all that call them, however indirectly.
    pub fn reaching(&self, sites: impl Iterator<Item = Site<'p>>) -> BTreeSet<FunctionId> {
        let mut found = BTreeSet::from_iter(sites.map(|site| site.function));
        let mut waiting = Vec::from_iter(found.iter().copied());
        while let Some(callee) = waiting.pop() {
            waiting
                .extend(self.callers(callee).iter().map(|site| site.function).filter(|caller| found.insert(*caller)));
        }
        found
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        let reached = self.reached_from(function);
        self.callers(function).iter().any(|site| reached.contains(&site.function))
    }

    /// Whether unknown code may call it at any time.
    pub fn is_called_unseen(&self, id: FunctionId) -> bool {
        let Some(function) = self.program.functions.get(id.0 as usize) else { return false };
        function.has_hidden_callers || (self.is_open && function.is_external && self.main != Some(id))
    }

    /// Whether its callers are all the calls that name it. A function that nothing calls is judged as a library's.
    pub fn has_known_callers(&self, function: FunctionId) -> bool {
        !self.is_called_unseen(function) && self.main != Some(function) && !self.callers(function).is_empty()
    }

    pub fn is_static(&self, var: VarId) -> bool {
        let storage = self.program.vars.get(var.0 as usize).map(|found| found.storage);
        matches!(storage, Some(Storage::Static { .. } | Storage::ThreadLocal))
    }

    /// Whether unknown code may name it: it is the system's, or external in a program that is not all here.
    pub fn is_named_unseen(&self, id: VarId) -> bool {
        let var = &self.program[id];
        match var.storage {
            Storage::Static { is_external: true } | Storage::ThreadLocal => self.is_open || var.span.is_none(),
            _ => false,
        }
    }
}

pub fn words_of(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty())
}

pub fn has_word(text: &[u8], word: &str) -> bool {
    words_of(text).any(|found| found == word.as_bytes())
}

pub fn each_stmt<'a>(body: &'a [Stmt], each: &mut dyn FnMut(&'a Stmt)) {
    for stmt in body {
        each(stmt);
        stmt.lists().into_iter().for_each(|inner| each_stmt(inner, each));
    }
}

/// Walks the expressions and places of `stmt`, but not the statements inside it.
pub fn each_own_node<'a>(stmt: &'a Stmt, each: &mut dyn FnMut(Node<'a>)) {
    Node::Stmt(stmt).children(&mut |child| {
        if !matches!(child, Node::Stmt(_)) {
            child.walk(each);
        }
    });
}

pub fn is_within(stmt: &Stmt, span: Span) -> bool {
    stmt.origin.span.is_some_and(|own| span.contains(own))
}

pub fn as_call(stmt: &Stmt) -> Option<&Call> {
    match &stmt.kind {
        StmtKind::Call(call) => Some(call),
        _ => None,
    }
}

/// The name of a library's function, without its namespace.
pub fn library_name(call: &Call) -> Option<&str> {
    let Callee::External { name, .. } = &call.callee else { return None };
    let name = name.strip_prefix("std::").unwrap_or(name);
    Some(name.strip_prefix("__builtin_").unwrap_or(name))
}

/// What a library's function does with the argument at `position`, where that is known.
pub fn argument_use(call: &Call, position: usize) -> Option<ArgumentUse> {
    let Callee::External { effects, .. } = &call.callee else { return None };
    match (effects, library_name(call)?, position) {
        (Effects::Arguments(uses) | Effects::Ordered(uses), ..) => uses.get(position).copied(),
        // These store pointers, which `Effects` cannot describe.
        (_, "memcpy" | "memmove" | "memset", 0) => Some(ArgumentUse::Writes(Reach::Bytes(2))),
        (_, "memcpy" | "memmove" | "memcmp", 0 | 1) => Some(ArgumentUse::Reads(Reach::Bytes(2))),
        (_, name, 0) if is_number_parser(name) => Some(ArgumentUse::Reads(Reach::Array)),
        (_, name, 1) if is_number_parser(name) => Some(ArgumentUse::Writes(Reach::Object)),
        _ => None,
    }
}

pub fn is_number_parser(name: &str) -> bool {
    matches!(name, "strtol" | "strtoll" | "strtoul" | "strtoull" | "strtod" | "strtof" | "strtold")
}

pub fn is_write(usage: ArgumentUse) -> bool {
    matches!(usage, ArgumentUse::Writes(_) | ArgumentUse::Updates(_))
}

pub fn is_read(usage: ArgumentUse) -> bool {
    matches!(usage, ArgumentUse::Reads(_) | ArgumentUse::Updates(_))
}

/// The variables that `stmt` itself writes any part of by name, which `scanf("%d", &n)` does too.
pub fn each_written_var(stmt: &Stmt, each: &mut dyn FnMut(VarId)) {
    target(stmt).and_then(Place::root_var).into_iter().for_each(&mut *each);
    stmt.as_loop().and_then(|found| found.counter()).into_iter().for_each(|counter| each(counter.var));
    let Some(call) = as_call(stmt) else { return };
    for (position, arg) in call.args.iter().enumerate() {
        if argument_use(call, position).is_some_and(is_write) {
            addressed_var(arg).into_iter().for_each(&mut *each);
        }
    }
}

/// Where an assignment or a call puts its value.
pub fn target(stmt: &Stmt) -> Option<&Place> {
    match &stmt.kind {
        StmtKind::Assign(place, _) => Some(place),
        StmtKind::Call(call) => call.result.as_ref(),
        _ => None,
    }
}

/// The variable that `pointer` is spelled as the address of, or of a part of.
pub fn addressed_var(pointer: &Expr) -> Option<VarId> {
    match &uncast(pointer).kind {
        ExprKind::Address(place) => place.root_var(),
        _ => None,
    }
}

/// `pointer` without its conversions from other pointer types.
pub fn uncast(pointer: &Expr) -> &Expr {
    match &pointer.kind {
        ExprKind::Cast(inner) if pointer.ty.is_pointer() && inner.ty.is_pointer() => uncast(inner),
        _ => pointer,
    }
}

pub fn is_null(pointer: &Expr) -> bool {
    match &pointer.kind {
        ExprKind::Cast(inner) => is_null(inner),
        _ => pointer.as_int() == Some(0),
    }
}

/// What `pointer` is made from by casts, offsets, members and subscripts, which all stay inside one object.
pub fn base(pointer: &Expr) -> &Expr {
    match &uncast(pointer).kind {
        ExprKind::Binary(BinaryOp::Offset, inner, _) => base(inner),
        ExprKind::Address(place) => holder(place).map_or(uncast(pointer), base),
        _ => uncast(pointer),
    }
}

/// The pointer behind which `place` lies.
pub fn holder(place: &Place) -> Option<&Expr> {
    match &place.kind {
        PlaceKind::Var(_) => None,
        PlaceKind::Deref(pointer) => Some(pointer),
        PlaceKind::Field(whole, _) | PlaceKind::Index(whole, _) => holder(whole),
    }
}
