//! Which members of its static libraries a program takes.

use std::collections::HashSet;
use std::path::PathBuf;

use object::{Object, ObjectSymbol};

use crate::compilation::Compilation;

pub struct Member<'g> {
    /// Empty for a source that the link itself compiles.
    pub object: PathBuf,
    /// `None` for an object that is not made of C or C++.
    pub compilation: Option<&'g Compilation>,
    /// The linker takes it only for a symbol that it lacks.
    pub is_optional: bool,
    pub is_in_library: bool,
}

impl Member<'_> {
    fn is_stale(&self) -> bool {
        let time = |path: &PathBuf| path.metadata().and_then(|facts| facts.modified()).ok();
        self.compilation.is_some_and(|compilation| time(&compilation.source) > time(&self.object))
    }
}

#[derive(Default)]
struct Symbols {
    defined: HashSet<Vec<u8>>,
    wanted: HashSet<Vec<u8>>,
}

impl Symbols {
    /// `None` for an object that holds only a compiler's own form for link-time optimisation.
    fn read(bytes: &[u8]) -> Option<Symbols> {
        let mut symbols = Symbols::default();
        for symbol in object::File::parse(bytes).ok()?.symbols().filter(|symbol| symbol.is_global()) {
            let name = symbol.name_bytes().ok()?.to_vec();
            match (symbol.is_undefined(), symbol.is_weak()) {
                (true, true) => false,
                (true, false) => symbols.wanted.insert(name),
                (false, _) => symbols.defined.insert(name),
            };
        }
        (!symbols.defined.contains(&b"__gnu_lto_slim"[..])).then_some(symbols)
    }

    fn of_member(member: &Member) -> Option<Symbols> {
        let built = std::fs::read(&member.object).ok().filter(|_| !member.is_stale());
        built.and_then(|bytes| Symbols::read(&bytes)).or_else(|| Symbols::read(&member.compilation?.object()?))
    }
}

/// Those that a linker would take, in order. If their symbols can't be read, that is all of them.
pub fn needed(members: Vec<Member>) -> Vec<Member> {
    let is_choice = members.iter().any(|member| member.is_optional);
    let symbols = is_choice.then(|| members.iter().map(Symbols::of_member).collect::<Option<Vec<_>>>());
    let Some(symbols) = symbols.flatten() else { return members };
    let mut is_taken: Vec<bool> = vec![false; members.len()];
    let (mut defined, mut lacking) = (HashSet::new(), HashSet::from([&b"main"[..]]));
    let mut next = Vec::from_iter((0..members.len()).filter(|&at| !members[at].is_optional));
    loop {
        for at in next {
            is_taken[at] = true;
            defined.extend(symbols[at].defined.iter().map(Vec::as_slice));
            lacking.extend(symbols[at].wanted.iter().map(Vec::as_slice));
        }
        lacking.retain(|name| !defined.contains(name));
        let helps = |at: &usize| !is_taken[*at] && symbols[*at].defined.iter().any(|name| lacking.contains(&name[..]));
        match (0..members.len()).find(helps) {
            Some(at) => next = vec![at],
            None => return members.into_iter().zip(is_taken).filter(|it| it.1).map(|it| it.0).collect(),
        }
    }
}
