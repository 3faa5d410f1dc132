//! The edits that make a version take snapshots at its sites, and show which changes ran.

use std::collections::BTreeSet;

use hotloop_ir::{Storage, VarId};
use hotloop_runner::probe::{Layout, MOST_PROBES};
use hotloop_source::lex::code_tokens;
use hotloop_source::{Edit, NodeId, NodeKind, Span};

use super::changes::Row;
use super::sites::Site;
use super::version::{Deed, Named, Version};

/// The order of calls that are put in one place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    AfterStatement,
    Leave,
    Enter,
    LeaveEmpty,
    BeforeStatement,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Probes {
    calls: BTreeSet<(Span, Turn, String)>,
    pub layouts: Vec<Layout>,
}

impl Probes {
    pub fn at_sites(version: &Version, side: usize, sites: &[Site]) -> Probes {
        let mut probes = Probes::default();
        for (number, Site { spans, schema, .. }) in sites.iter().enumerate() {
            let (span, first) = (spans[side], probes.layouts.len());
            probes.layouts.extend(schema.layouts(side, first));
            let saves = schema.roots.iter().map(|root| save(version, &root.variables[side], first + root.element));
            let leave = format!("if (hl_probe_leave({number})) {{ {} hl_probe_save(); }}", saves.collect::<String>());
            probes.calls.insert((span.before(), Turn::Enter, format!("hl_probe_enter({number});")));
            probes.calls.insert((
                span.after(),
                if span.range().is_empty() { Turn::LeaveEmpty } else { Turn::Leave },
                leave,
            ));
        }
        let elements = sites.iter().flat_map(|site| &site.schema.elements);
        probes.locate_locals(version, &elements.flat_map(|element| &element.variables[side]).copied().collect());
        probes
    }

    /// Nothing else tells where an array on the stack ends.
    fn locate_locals(&mut self, version: &Version, vars: &BTreeSet<VarId>) {
        let (model, program) = (version.model, version.program);
        let is_in_block = |id: NodeId| model[id].parent.is_some_and(|block| model[block].kind == NodeKind::Compound);
        for statement in model.node_ids().filter(|id| model[*id].kind == NodeKind::Declarations && is_in_block(*id)) {
            let Some(span) = model[statement].span.filter(|_| model[statement].editable) else { continue };
            if code_tokens(model.files().text(span), 0).any(|token| token.text == b"register") {
                continue;
            }
            for node in model[statement].children.iter().map(|id| &model[*id]) {
                let is_it = |id: &&VarId| program[**id].span == node.span && program[**id].name == node.name;
                let Some(&id) = vars.iter().find(is_it) else { continue };
                let (var, name) = (&program[id], &node.name);
                let is_unset = node.declaration.as_ref().is_some_and(|it| it.initializer.is_none()) && !var.is_const;
                let has_address = !var.ty.is_scalar() || version.whole().is_address_taken(id);
                if var.storage == Storage::Local && !var.is_reference && (is_unset || has_address) {
                    let call = format!("hl_probe_local(&{name}, sizeof {name}, {});", u8::from(is_unset));
                    self.calls.insert((span.after(), Turn::AfterStatement, call));
                }
            }
        }
    }

    /// Gives each of the edited version's changed rows the mark of its position. Returns those that got one.
    pub fn mark(&mut self, versions: &[Version; 2], rows: &[&Row]) -> BTreeSet<usize> {
        let model = versions[1].model;
        let has_label = |row: &Row| {
            row.statements[1].iter().flat_map(|id| model.descendants(*id)).any(|id| model[id].kind == NodeKind::Label)
        };
        let marked = rows.iter().enumerate().take(MOST_PROBES).filter(|(_, row)| !has_label(row));
        let mark = |(number, row): (usize, &&Row)| {
            let place = guarded_path(versions, row).unwrap_or(row.spans[1].before());
            self.calls.insert((place, Turn::BeforeStatement, format!("hl_probe_mark({number});")));
            number
        };
        marked.map(mark).collect()
    }

    /// Keeps added timers from advancing the pinned clock. Returns whether there are any.
    pub fn hide_timers(&mut self, versions: &[Version; 2], rows: &[&Row]) -> bool {
        let reads_clock = |row: &Row, side: usize| versions[side].deeds(row.spans[side]).contains(&Deed::ReadsClock);
        let timers: Vec<_> = rows.iter().filter(|row| reads_clock(row, 1) && !reads_clock(row, 0)).collect();
        // A reading that was moved must still count.
        if rows.iter().any(|row| reads_clock(row, 0) && !reads_clock(row, 1)) {
            return false;
        }
        for row in &timers {
            self.calls.insert((row.spans[1].before(), Turn::BeforeStatement, "hl_clock_keep();".into()));
            self.calls.insert((row.spans[1].after(), Turn::AfterStatement, "hl_clock_restore();".into()));
        }
        !timers.is_empty()
    }

    /// They move no line.
    pub fn edits(&self) -> Vec<Edit> {
        self.calls.iter().map(|(span, _, call)| Edit::new(*span, format!(" {call} "))).collect()
    }
}

/// The declarations and the call that add a variable to a snapshot.
fn save(version: &Version, (id, name): &Named, layout: usize) -> String {
    let var = &version.program[*id];
    if var.ty.is_scalar() {
        // A copy has an address even if the variable is `this` or in a register.
        let (value, copy) =
            (if var.is_reference { format!("&{name}") } else { name.clone() }, format!("hl_copy{layout}"));
        return format!("__typeof__({value}) {copy} = {value}; hl_probe_variable({layout}, &{copy}, sizeof {copy}); ");
    }
    let size = version.program.size_of(&var.ty).map_or(format!("sizeof {name}"), |size| size.to_string());
    format!("hl_probe_variable({layout}, &{name}, {size}); ")
}

/// The start of the new code in `if (guard) { new code } else the original`.
fn guarded_path(versions: &[Version; 2], row: &Row) -> Option<Span> {
    let words = |side: usize, span: Span| {
        let tokens = code_tokens(versions[side].model.files().text(span), 0).map(|token| token.text);
        tokens.filter(|text| !matches!(*text, b"{" | b"}")).collect::<Vec<_>>()
    };
    let (model, original) = (versions[1].model, words(0, row.spans[0]));
    row.statements[1].iter().flat_map(|id| model.descendants(*id)).find_map(|id| {
        let (NodeKind::If, &[_, _, then, otherwise]) = (model[id].kind, &model[id].children[..]) else { return None };
        let is_fallback = |arm: NodeId| model[arm].span.is_some_and(|span| words(1, span) == original);
        let new = [(then, otherwise), (otherwise, then)].into_iter().find(|arms| is_fallback(arms.1))?.0;
        let span = model[new].span.filter(|_| model[new].kind == NodeKind::Compound && model[new].editable)?;
        Some(Span { start: span.start + 1, ..span }.before())
    })
}
