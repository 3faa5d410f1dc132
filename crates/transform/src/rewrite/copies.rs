//! Copies of a loop's body, for other values of its counter.

use bstr::BString;
use hotloop_ir::Tree;
use hotloop_ir::print::Printer;
use hotloop_source::lex::code_tokens;
use hotloop_source::{Edit, Model, NodeId, NodeKind};

use super::Refusal;
use super::header::Header;
use super::sheet::piece;
use super::target::{Target, calls_library, names};
use super::written::is_cpp;

/// What a `continue` in a copy must go to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Continue {
    EndOfCopy,
    NextIteration,
}

impl Target<'_, '_> {
    /// The body as statements that can stand among others.
    pub fn copy(&self, edits: &[Edit], next: Continue) -> Result<BString, Refusal> {
        let (model, text) = (self.model(), self.lifted(self.inside(), edits)?);
        let is_scoped = |&statement: &NodeId| {
            let kind = model[statement].kind;
            kind.is_declaration() || matches!(kind, NodeKind::Declarations | NodeKind::OtherStatement)
        };
        Ok(if next == Continue::EndOfCopy && self.has_jump(NodeKind::Continue) {
            piece!("do ", self.block(&[text]), " while (0);")
        } else if self.statements().iter().any(is_scoped) {
            self.block(&[text])
        } else {
            text
        })
    }

    /// A name like `hint` that hides nothing, and that nothing in the loop hides.
    pub fn fresh_name(&self, printer: &mut Printer, hint: &str) -> String {
        loop {
            let name = printer.fresh_name(hint);
            let is_declared = self.model().descendants(self.node).any(|node| self.model()[node].name == name);
            if !is_declared {
                return name;
            }
        }
    }
}

impl Header<'_, '_> {
    /// The body where the counter is `value`, an expression of its type. Where a macro hides a use of the counter, or
    /// more than its value matters, a new variable of the same name takes that value.
    pub fn copy_with(&self, value: &str, next: Continue) -> Result<BString, Refusal> {
        let (target, name) = (self.target, self.name);
        if value == name {
            return target.copy(&[], next);
        } else if let Some(edits) = self.substitutions(value) {
            return target.copy(&edits, next);
        }
        let ty = self.type_name()?;
        let declaration = if code_tokens(value.as_bytes(), 0).any(|token| token.text == name.as_bytes()) {
            let relay = target.fresh_name(&mut Printer::new(&self.region), &format!("{name}_next"));
            format!("{ty} {relay} = {value}, {name} = {relay};")
        } else {
            format!("{ty} {name} = {value};")
        };
        Ok(target.block(&[declaration.into(), target.copy(&[], next)?]))
    }

    fn substitutions(&self, value: &str) -> Option<Vec<Edit>> {
        let (target, model) = (self.target, self.target.model());
        let (bytes, body) = (model.files()[target.span.file].bytes(), target.body_span);
        let tokens: Vec<_> =
            code_tokens(bytes, body.start as usize).take_while(|token| token.range.start < body.end as usize).collect();
        let is_word = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_renaming = is_word && !value.starts_with(|first: char| first.is_ascii_digit());
        let is_constant = value.starts_with(|first: char| first.is_ascii_digit() || first == '-');
        let is_zero = value.starts_with('0');
        let mut edits = Vec::new();
        for used in names(model, target.body).filter(|&used| model[used].referenced == Some(self.variable)) {
            let node = &model[used];
            let span = node.span.filter(|&span| !node.in_macro && target.text(span) == self.name)?;
            let user = model.ancestors(used).find(|&outer| model[outer].kind != NodeKind::Paren)?;
            (is_renaming || model[user].kind == NodeKind::Implicit).then_some(())?;
            (!is_constant || takes_constant(model, used, is_zero)).then_some(())?;
            let at = tokens.iter().position(|token| token.range.start == span.start as usize)?;
            let is_one_of =
                |at: usize, marks: &[u8]| tokens.get(at).is_some_and(|token| marks.contains(&token.text[0]));
            let is_bare = is_word || (is_one_of(at.wrapping_sub(1), b"[(,=") && is_one_of(at + 1, b"]),;"));
            edits.push(Edit::new(span, if is_bare { value.to_owned() } else { format!("({value})") }));
        }
        // The tree shows a name twice in `x ?: y`, and not at all in a type or behind `#if`.
        edits.sort_by_key(|edit| edit.span);
        edits.dedup();
        let spelled = tokens.iter().filter(|token| token.text == self.name.as_bytes()).count();
        let is_captured = is_renaming && model.descendants(target.body).any(|node| model[node].name == value);
        let is_hidden = target.holds(NodeKind::Lambda)
            || target.check_no_directives(body).is_err()
            || target.macros().words(target.text(body)).hidden.contains(self.name);
        (spelled == edits.len() && !is_captured && !is_hidden).then_some(edits)
    }
}

/// An array's length is checked once it is a constant, even where it is not reached. In C++, a zero is a pointer too.
fn takes_constant(model: &Model, name: NodeId, is_zero: bool) -> bool {
    let mut path = std::iter::once(name).chain(model.ancestors(name)).zip(model.ancestors(name));
    let is_in_a_type = path.any(|(inner, outer)| match model[outer].kind {
        NodeKind::Variable => model.declared(outer).initializer != Some(inner),
        NodeKind::Cast => model[outer].children.last() != Some(&inner),
        kind => matches!(kind, NodeKind::Typedef | NodeKind::New | NodeKind::SizeOf),
    });
    let user = model.ancestors(name).find(|&outer| !matches!(model[outer].kind, NodeKind::Paren | NodeKind::Implicit));
    let is_argument = user.is_some_and(|user| {
        matches!(model[user].kind, NodeKind::Call | NodeKind::Construct)
            && !(calls_library(model, user) && model[user].name == "operator[]")
    });
    !(is_in_a_type || (is_zero && is_argument && is_cpp(model, name)))
}
