//! Names for the variables that printed code declares.

use std::collections::{HashMap, HashSet};

use super::site::Site;
use crate::VarId;

/// A variable whose whole scope is printed at once may share its name with others, as sibling loops share `j`. Any
/// other is pinned: its name is its own for as long as the printer lives.
#[derive(Default)]
pub(super) struct Names {
    pinned: HashMap<VarId, String>,
    taken: HashSet<String>,
    /// The user's names that an inner scope may hide.
    pub released: HashSet<String>,
    scopes: Vec<Vec<(VarId, String)>>,
    /// Who has had each name that is not pinned.
    holders: HashMap<String, HashSet<VarId>>,
}

impl Names {
    pub fn open(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn close(&mut self) {
        self.scopes.pop();
    }

    pub fn close_all(&mut self) {
        self.scopes.clear();
    }

    pub fn in_scope(&self, var: VarId) -> Option<&String> {
        self.scopes.iter().flatten().find(|(found, _)| *found == var).map(|(_, name)| name)
    }

    pub fn is_in_innermost_scope(&self, var: VarId) -> bool {
        self.scopes.last().is_some_and(|scope| scope.iter().any(|(found, _)| *found == var))
    }

    pub fn is_given(&self, name: &str) -> bool {
        self.taken.contains(name) || self.holders.contains_key(name)
    }

    fn is_pinned(&self, var: VarId) -> bool {
        self.pinned.contains_key(&var)
    }

    /// The name of a variable at a use.
    pub fn of(&mut self, site: &Site, var: VarId, hint: &str) -> String {
        if let Some(name) = self.in_scope(var).or(self.pinned.get(&var)) {
            return name.clone();
        }
        let name =
            self.choose(site, hint, false, |name| self.holders.get(name).is_none_or(|vars| vars.iter().eq([&var])));
        self.taken.insert(name.clone());
        self.pinned.insert(var, name.clone());
        name
    }

    /// Brings a variable into the innermost scope. The outermost goes on in the caller's text.
    pub fn declare(&mut self, site: &Site, var: VarId, hint: &str) -> String {
        let name = if self.scopes.len() <= 1 || self.is_pinned(var) || self.in_scope(var).is_some() {
            self.of(site, var, hint)
        } else {
            let name = self.choose(site, hint, true, |name| self.scopes.iter().flatten().all(|(_, live)| live != name));
            self.holders.entry(name.clone()).or_default().insert(var);
            name
        };
        if let Some(scope) = self.scopes.last_mut() {
            scope.push((var, name.clone()));
        }
        name
    }

    pub fn pin(&mut self, var: VarId, name: &str) {
        self.pinned.insert(var, name.into());
    }

    pub fn fresh(&mut self, site: &Site, hint: &str) -> String {
        let name = self.choose(site, hint, false, |name| !self.holders.contains_key(name));
        self.taken.insert(name.clone());
        name
    }

    fn choose(&self, site: &Site, hint: &str, may_hide: bool, is_free: impl Fn(&str) -> bool) -> String {
        let parts: Vec<_> = hint.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
        let mut stem = parts.join("_");
        if stem == "this" {
            stem = "self".into();
        } else if !stem.starts_with(char::is_alphabetic) {
            stem.insert(0, 't');
        }
        let separator = if stem.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
        let mut name = stem.clone();
        let mut number = 1;
        let is_reserved = |name: &str| site.is_reserved(name) && !(may_hide && self.released.contains(name));
        while self.taken.contains(&name) || is_reserved(&name) || !is_free(&name) {
            number += 1;
            name = format!("{stem}{separator}{number}");
        }
        name
    }
}
