//! The user's own text for a statement, macros and all, where it still means what is to be printed.

use bstr::ByteSlice;

use super::Printer;
use super::text::words;
use crate::{Node, NodeMut, PlaceKind, Stmt, StmtKind, VarId, walk};

fn vars(stmt: &Stmt) -> Vec<VarId> {
    let mut found = Vec::new();
    NodeMut::Stmt(&mut stmt.clone()).rewrite(&mut |node| {
        if let NodeMut::Place(place) = node {
            found.extend(place.as_var());
        }
    });
    found
}

impl Printer<'_> {
    /// Only for an assignment that is the user's, but for variables of the same names and types.
    pub(super) fn own_text(&mut self, stmt: &Stmt) -> Option<String> {
        let (program, span) = (self.region.program, stmt.origin.span.filter(|&span| self.site.span.contains(span))?);
        let mut written = Vec::new();
        walk(&self.site.function().body, &mut |node| match node {
            Node::Stmt(other) if other.origin.span.is_some_and(|own| span.contains(own)) => written.push(other),
            _ => {}
        });
        let [original @ Stmt { kind: StmtKind::Assign(..), .. }] = written[..] else { return None };
        let (own, users) = (vars(stmt), vars(original));
        for (&own, &user) in own.iter().zip(&users) {
            let is_declared_here = program[user].span.is_some_and(|at| span.contains(at) || at.contains(span));
            (!is_declared_here && self.name(own).ok()? == program[user].name).then_some(())?;
        }
        let (mut renamed, mut next) = (stmt.clone(), users.iter());
        NodeMut::Stmt(&mut renamed).rewrite(&mut |node| match node {
            NodeMut::Place(place) if place.as_var().is_some() => {
                place.kind = next.next().map_or(place.kind.clone(), |it| PlaceKind::Var(*it))
            }
            _ => {}
        });

        // What the loop declares or defines, other than those variables, is not in scope in printed code.
        let nest = program.files.text(self.site.span);
        let has_own_names = nest.contains(&b'#')
            || words(nest).any(|word| ["typedef", "using", "enum", "struct", "static"].contains(&word));
        let is_lost = |(id, var): (VarId, &crate::Var)| {
            var.span.is_some_and(|at| self.site.span.contains(at))
                && !users.contains(&id)
                && words(program.files.text(span)).any(|word| word == var.name)
        };
        let text = program
            .files
            .text(span)
            .to_str()
            .ok()
            .filter(|text| !text.contains(['\\', '"']) && !text.contains("//"))?;
        let is_same = renamed == *original && original.origin.editable && original.origin.span == Some(span);
        (is_same && !has_own_names && !(0..).map(VarId).zip(&program.vars).any(is_lost))
            .then(|| text.trim_end_matches(';').lines().map(str::trim).collect::<Vec<_>>().join("\n\t"))
    }
}
