//! Gives the parts of a loop's body a loop each.
//!
//! ```text
//! for (i = 1; i < n; i++) {                   for (i = 1; i < n; i++) {
//!     a[i] = a[i - 1] + x[i];                     a[i] = a[i - 1] + x[i];
//!     b[i] = sqrt(a[i]);                      }
//! }                                           for (i = 1; i < n; i++) {
//!                                                 b[i] = sqrt(a[i]);
//!                                             }
//! ```
//!
//! Legality: the body changes nothing that the header reads, no dependence leads from a later part to an earlier one,
//! and no part needs what an earlier one declares.

use std::collections::{BTreeSet, HashMap};

use bstr::BString;
use hotloop_analysis::{Licence, Reordering};
use hotloop_ir::{ExprKind, Node, Stmt, StmtKind, Storage, VarId};
use hotloop_source::lex::{skip_blanks, tokens};
use hotloop_source::{Edit, NodeId, NodeKind, Span, TypeId, TypeKind};

use super::header::Header;
use super::licensed::Replacement;
use super::target::{declared_names, names, rewrite_loop};
use super::{Refusal, Rewritten, Subject};
use crate::dataflow::{Vars, address_taken, assignments, changed_by, declared, mentioned};

/// Cuts the body before its statement `before`. `None` cuts it wherever that is legal.
pub fn distribute(subject: Subject, the_loop: NodeId, before: Option<NodeId>) -> Rewritten {
    rewrite_loop(subject, the_loop, "distribute", |target| {
        let header = Header::with_start(target)?;
        let body = Body::of(&header)?;
        let cuts = match before {
            Some(before) => vec![body.position(before)?],
            None => body.legal_cuts()?,
        };
        let licence = body.licence(&cuts)?;
        let ends = [&[0], &cuts[..], &[body.statements.len()]].concat();
        let loops = ends.windows(2).map(|part| body.part(part[0], part[1])).collect::<Result<Vec<_>, _>>()?;
        let step = format!("the loop over {} distributed into {}", header.name, loops.len());
        header.replace(target.span, &licence, &Replacement::new(step, loops))
    })
}

/// Parts a body for [`Reordering::Distribution`]. Simplification moves nothing across it.
pub fn cut() -> Stmt {
    Stmt::verbatim(";")
}

struct Body<'h, 's, 'p> {
    header: &'h Header<'s, 'p>,
    statements: Vec<(NodeId, Span)>,
    /// The names that each statement may use. The tree does not show those in a type.
    words: HashMap<NodeId, BTreeSet<String>>,
}

impl<'h, 's, 'p> Body<'h, 's, 'p> {
    fn of(header: &'h Header<'s, 'p>) -> Result<Self, Refusal> {
        let (target, model) = (header.target, header.target.model());
        let own = |node: NodeId| Some((node, model[node].span.filter(|_| model[node].editable)?));
        let statements: Option<Vec<_>> = target.statements().into_iter().map(own).collect();
        let statements = statements.ok_or_else(|| target.unsuitable("a macro makes several of its statements"))?;
        let is_pragma = |directive: &[u8]| tokens(directive, 1).next().is_some_and(|word| word.text == b"pragma");
        if tokens(target.text(target.body_span), 0).any(|token| token.is_directive() && !is_pragma(token.text)) {
            return Err(target.unsuitable("its body has an `#if`"));
        } else if target.has_jump(NodeKind::Continue) {
            return Err(target.illegal("a `continue` decides whether its later statements run"));
        }
        let macros = target.macros();
        let words = statements.iter().map(|&(node, span)| (node, macros.words(target.text(span)).plain)).collect();
        Ok(Body { header, statements, words })
    }

    fn position(&self, before: NodeId) -> Result<usize, Refusal> {
        let span = self.header.target.model()[before].span;
        // An expression stands for the statement that it starts.
        let starts = |(_, own): &(NodeId, Span)| span.is_some_and(|span| span.before() == own.before());
        let at = self.statements.iter().position(starts).filter(|&at| at > 0);
        at.ok_or_else(|| {
            self.header.target.unsuitable("the place to cut must be a statement of its body, but not the first")
        })
    }

    fn legal_cuts(&self) -> Result<Vec<usize>, Refusal> {
        let model = self.header.target.model();
        let does_work = |at: usize| {
            let node = self.statements[at].0;
            model[node].kind != NodeKind::Empty && !self.is_repeatable(node)
        };
        let (mut cuts, mut refusals) = (Vec::new(), Vec::new());
        for at in (1..self.statements.len()).filter(|&at| does_work(at) && (0..at).any(does_work)) {
            match self.licence(&[at]) {
                Ok(_) => cuts.push(at),
                Err(refusal) => refusals.push(refusal),
            }
        }
        let reason = || refusals.pop().unwrap_or_else(|| self.header.target.unsuitable("its body is one statement"));
        Some(cuts).filter(|cuts| !cuts.is_empty()).ok_or_else(reason)
    }

    /// Each part that uses the scalars which it declares can have a copy of it.
    fn is_repeatable(&self, statement: NodeId) -> bool {
        let is_plain = self.declares_only(statement, false)
            || (self.declares_only(statement, true) && self.is_recomputable(statement));
        is_plain && !self.needs_earlier_declaration(statement)
    }

    /// If only for a type, a size or a constant, none of which is left after lowering.
    fn needs_earlier_declaration(&self, statement: NodeId) -> bool {
        let model = self.header.target.model();
        let earlier = self.statements.iter().map(|it| it.0).take_while(|&other| other != statement);
        let declarations = earlier.filter(|&other| model[other].kind == NodeKind::Declarations);
        declarations.flat_map(|other| declared_names(model, other)).any(|name| self.words[&statement].contains(name))
    }

    /// It declares nothing but scalars, either all with values or all without.
    fn declares_only(&self, statement: NodeId, has_values: bool) -> bool {
        let model = self.header.target.model();
        let is_scalar = |ty: TypeId| {
            !matches!(
                model[ty].kind,
                TypeKind::Record { .. } | TypeKind::Array(..) | TypeKind::Reference(_) | TypeKind::Other
            )
        };
        let is_alike = |&variable: &NodeId| {
            let node = &model[variable];
            node.kind == NodeKind::Variable
                && node.children.len() == usize::from(has_values)
                && node.ty.is_some_and(is_scalar)
        };
        model[statement].kind == NodeKind::Declarations && model[statement].children.iter().all(is_alike)
    }

    /// Its values come from the counter and from variables that nothing in the loop can change, and they last.
    fn is_recomputable(&self, statement: NodeId) -> bool {
        let Header { target, region, counter, .. } = self.header;
        let (Some(lowered), Some(span)) = (region.as_lowered(), target.model()[statement].span) else { return false };
        let (changing, addressed) = (changed_by(lowered), address_taken(&lowered.body));
        let is_unsteady = |node: Node| match node {
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Load(place) => !place.as_var().is_some_and(|var| {
                    target.subject.analyzer.whole.is_unshared(var) || region.var(var).constant.is_some()
                }),
                kind => matches!(kind, ExprKind::VectorData(_) | ExprKind::VectorSize(_) | ExprKind::Unknown),
            },
            Node::Place(place) => place.as_var().is_some_and(|var| var != counter.var && changing.contains(&var)),
            Node::Stmt(_) => true,
        };
        let is_own = |var: VarId| region.var(var).span.is_some_and(|own| span.contains(own));
        let mut own = lowered.body.iter().filter(|stmt| stmt.origin.span.is_some_and(|at| span.contains(at)));
        own.all(|stmt| match &stmt.kind {
            StmtKind::Declare(var) => assignments(&lowered.body, *var) == 1 && !addressed.contains(var),
            StmtKind::Assign(place, value) => {
                place.as_var().is_some_and(is_own) && !Node::Expr(value).any(&mut { is_unsteady })
            }
            _ => false,
        })
    }

    /// The first name that `statement` declares and that is used from the statement `from` up to `to`.
    fn first_use(&self, statement: NodeId, from: usize, to: usize) -> Option<(&'p str, Span)> {
        let model = self.header.target.model();
        let is_new = |&node: &NodeId| model[node].kind.is_declaration() && !model[node].name.is_empty();
        let declared: Vec<_> = match model[statement].kind {
            NodeKind::Declarations => model.descendants(statement).filter(is_new).collect(),
            _ => return None,
        };
        self.statements[from..to].iter().find_map(|&(user, span)| {
            let is_used = |&&declaration: &&NodeId| {
                let node = &model[declaration];
                names(model, user).any(|used| model[used].referenced == Some(declaration))
                    || (node.parent == Some(statement) && self.words[&user].contains(&node.name))
            };
            declared.iter().find(is_used).map(|&declaration| (model[declaration].name.as_str(), span))
        })
    }

    fn check_scopes(&self, cut: usize) -> Result<(), Refusal> {
        let (target, model) = (self.header.target, self.header.target.model());
        for &(statement, span) in self.statements[..cut].iter().filter(|(statement, _)| !self.is_repeatable(*statement))
        {
            let place = model.files().describe(span);
            if let Some((name, user)) = self.first_use(statement, cut, self.statements.len()) {
                let user = model.files().describe(user);
                return Err(target.illegal(format!(
                    "flow dependence on `{name}`: it is declared at {place}, then used at {user}, with distance (0) in ({})",
                    self.header.name
                )));
            }
            let is_variable = |&child: &NodeId| model[child].kind == NodeKind::Variable;
            if model[statement].kind == NodeKind::Declarations && !model[statement].children.iter().all(is_variable) {
                return Err(target.unsuitable(format!("the declaration at {place} may apply to all that follows it")));
            }
        }
        Ok(())
    }

    fn licence(&self, cuts: &[usize]) -> Result<Licence<'p>, Refusal> {
        let (target, region) = (self.header.target, &self.header.region);
        cuts.iter().try_for_each(|&cut| self.check_scopes(cut))?;
        let lost = || target.unsuitable("its statements can't be told apart after lowering");
        let lowered = &region.as_lowered().ok_or_else(lost)?.body;
        let addressed = address_taken(lowered);
        let mut parts = vec![Vec::new(); cuts.len() + 1];
        let (mut reached, mut recomputed) = (0, Vars::new());
        for stmt in lowered {
            let holds_it = |(_, span): &(NodeId, Span)| stmt.origin.span.is_some_and(|own| span.contains(own));
            let at = self.statements.iter().position(holds_it);
            let part = at.map(|at| cuts.partition_point(|&cut| cut <= at));
            if let StmtKind::Declare(var) = stmt.kind {
                let is_named = region.var(var).span.is_some() && region.var(var).storage != Storage::Temporary;
                if is_named && addressed.contains(&var) && part != Some(cuts.len()) {
                    return Err(target.illegal(format!("`{}` would end before the body does", region.var(var).name)));
                } else if at.is_some_and(|at| self.declares_only(self.statements[at].0, false)) {
                    // As a variable from outside, it shows the values that would have to pass between the parts.
                    continue;
                } else if at.is_some_and(|at| self.is_repeatable(self.statements[at].0)) {
                    recomputed.insert(var);
                }
            }
            // What no statement holds is a destructor, at the body's end.
            reached = Some(part.unwrap_or(cuts.len())).filter(|&part| part >= reached).ok_or_else(lost)?;
            parts[reached].push(stmt.clone());
        }
        let is_outlived =
            |at: usize| !(&declared(&parts[at]) - &recomputed).is_disjoint(&mentioned(&parts[at + 1..].concat()));
        if (0..cuts.len()).any(is_outlived) {
            return Err(target.illegal("a temporary would end before the body does"));
        }
        target.licence(region.with_body(parts.join(&cut())).ok_or_else(lost)?, &[], Reordering::Distribution)
    }

    /// The loop of the statements `from..to`.
    fn part(&self, from: usize, to: usize) -> Result<BString, Refusal> {
        let (target, inside) = (self.header.target, self.header.target.inside());
        let bytes = target.model().files()[inside.file].bytes();
        // A comment on the line of a statement belongs to that statement.
        let border = |at: usize| match at {
            0 => inside.start,
            _ if at == self.statements.len() => inside.end,
            _ => skip_blanks(bytes, self.statements[at - 1].1.end as usize, false) as u32,
        };
        let is_needed = |&&(statement, _): &&(NodeId, Span)| {
            self.is_repeatable(statement) && self.first_use(statement, from, to).is_some()
        };
        let mut pieces: Vec<BString> =
            self.statements[..from].iter().filter(is_needed).map(|&(_, span)| target.text(span).into()).collect();
        let has_moved = |&at: &usize| {
            let is_used_before = |end| self.first_use(self.statements[at].0, at + 1, end).is_some();
            self.is_repeatable(self.statements[at].0) && !is_used_before(to) && is_used_before(self.statements.len())
        };
        let removal = |at: usize| {
            let span = self.statements[at].1;
            let rest = bytes[span.end as usize..border(to) as usize].trim_ascii_start();
            // A directive must go on starting its line.
            Edit::new(
                if rest.starts_with(b"#") { span } else { Span { end: border(to) - rest.len() as u32, ..span } },
                "",
            )
        };
        let removals: Vec<_> = (from..to).filter(has_moved).map(removal).collect();
        pieces.push(target.lifted(Span { start: border(from), end: border(to), ..inside }, &removals)?);
        Ok(target.around(target.text(target.head), &pieces))
    }
}
