//! Keeps an element that a loop accumulates into in a variable.
//!
//! ```text
//! for (j = 0; j < n; j++)                     if (0 < n) {
//!     y[i] += a[i][j] * x[j];                     double y_acc = y[i];
//!                                                 for (j = 0; j < n; j++)
//!                                                     y_acc += a[i][j] * x[j];
//!                                                 y[i] = y_acc;
//!                                             }
//! ```
//!
//! An element that only some iterations use may not exist. Its terms are then summed from zero, and added to it
//! afterwards if there were any. No element is stored into unless the loop did so.
//!
//! Legality: the element's address does not change, nothing else in the loop touches it, and the loop runs to its end.

use bstr::BString;
use hotloop_analysis::Accumulation;
use hotloop_ir::print::Printer;
use hotloop_source::{Edit, NodeId, NodeKind, Span};

use super::header::Header;
use super::licensed::Replacement;
use super::sheet::piece;
use super::target::{Target, declared_names, has_effects, rewrite_loop};
use super::uses::{Use, use_of, user_of};
use super::{Refusal, Rewritten, Subject};
use crate::make;

const NO_ELEMENT: &str = "it updates no element at a fixed address, either in every iteration or as a sum that may be \
    reordered, outside macros and calls";

/// Does so for each such element or member.
pub fn remove_array_accumulation(subject: Subject, the_loop: NodeId) -> Rewritten {
    rewrite_loop(subject, the_loop, "remove the accumulation from", |target| {
        let header = Header::of(target)?;
        let found = subject.analyzer.accumulations(header.region.clone(), subject.fp, &|it| is_spelled_out(target, it));
        let (found, licence) = found.map_err(|dependence| target.blocked_by(&dependence))?;
        if found.is_empty() {
            return Err(target.unsuitable(NO_ELEMENT));
        }
        let (mut code, mut printer) = (Code::default(), Printer::new(&header.region));
        for accumulation in &found {
            let name =
                target.fresh_name(&mut printer, &format!("{}_acc", make::hint(&header.region, &accumulation.place)));
            code.add(target, &mut printer, accumulation, name)?;
        }
        let statements = [code.before, vec![target.edited(target.span, &code.edits)?], code.after].concat();
        let mut new = Replacement::new(format!("accumulated in {}", code.names.join(", ")), statements);
        new.declares = true;
        if found.iter().any(|accumulation| accumulation.is_unconditional) {
            (new.must_run, new.keeps_original) = (vec![header.runs()], header.is_live_after(&header));
        }
        header.replace(target.span, &licence, &new)
    })
}

#[derive(Default)]
struct Code {
    before: Vec<BString>,
    edits: Vec<Edit>,
    after: Vec<BString>,
    names: Vec<String>,
}

impl Code {
    fn add(
        &mut self,
        target: Target,
        printer: &mut Printer,
        found: &Accumulation,
        name: String,
    ) -> Result<(), Refusal> {
        let element = target.text(found.stores[0]);
        let declaration = printer.declarator(&found.place.ty, &name).map_err(|why| target.unsuitable(why.0))?;
        self.edits.extend(found.uses.iter().map(|&span| Edit::new(span, name.as_str())));
        let (first, operator) = if found.is_unconditional { (element, " = ") } else { ("0".into(), " += ") };
        self.before.push(piece!(declaration, " = ", first, ";"));
        let store = piece!(element, operator, name, ";");
        if found.is_always_stored {
            self.after.push(store);
        } else {
            let flag = target.fresh_name(printer, &format!("{name}_used"));
            self.before.push(piece!("int ", flag, " = 0;"));
            self.after.push(piece!("if (", flag, ")", target.nested_in(&store)));
            for (statement, span) in found.stores.iter().filter_map(|&store| statement_of(target, store)) {
                self.edits.extend(preceded(target, statement, span, format!("{flag} |= 1;")));
            }
        }
        self.names.push(name);
        Ok(())
    }
}

/// The edits that put `first` before a statement.
fn preceded(target: Target, statement: NodeId, span: Span, first: String) -> Vec<Edit> {
    let model = target.model();
    if model[statement].parent.is_some_and(|parent| model[parent].kind == NodeKind::Compound) {
        vec![Edit::new(
            span.before(),
            piece!(first, target.newline(), model.files()[span.file].indentation(span.start)),
        )]
    } else {
        vec![Edit::new(span.before(), format!("{{ {first} ")), Edit::new(span.after(), " }")]
    }
}

/// Whether a variable's name can take the place of each use, and the element's text means the same around the loop.
fn is_spelled_out(target: Target, found: &Accumulation) -> bool {
    let (model, macros) = (target.model(), target.macros());
    let is_movable = |&span: &Span| {
        expression_at(target, span).is_some_and(|node| {
            let words = macros.words(target.text(span)).plain;
            // From its address, its neighbours could be reached.
            use_of(model, node) <= Use::Update
                && !has_effects(model, node)
                && !declared_names(model, target.node).any(|name| words.contains(name))
        })
    };
    let are_statements = || found.stores.iter().all(|&store| statement_of(target, store).is_some());
    !target.holds(NodeKind::Lambda)
        && found.uses.iter().all(is_movable)
        && (found.is_always_stored || ((found.is_unconditional || found.is_sum) && are_statements()))
}

fn expression_at(target: Target, span: Span) -> Option<NodeId> {
    let model = target.model();
    let is_it = |&node: &NodeId| {
        let node = &model[node];
        let is_element =
            matches!(node.kind, NodeKind::Subscript | NodeKind::Member | NodeKind::Prefix | NodeKind::Call);
        node.span == Some(span) && node.editable && (is_element || node.kind == NodeKind::Name)
    };
    model.descendants(target.body).find(is_it)
}

/// The statement that is nothing but the store at `span`.
fn statement_of(target: Target, span: Span) -> Option<(NodeId, Span)> {
    let user = |node| user_of(target.model(), node).map(|(user, _)| user);
    let statement = user(user(expression_at(target, span)?)?)?;
    let node = &target.model()[statement];
    Some((statement, node.span.filter(|_| node.kind == NodeKind::ExpressionStatement && node.editable)?))
}
