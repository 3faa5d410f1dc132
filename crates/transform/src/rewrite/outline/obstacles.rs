//! What ties a loop to the function that it is in.

use hotloop_ir::Tree;
use hotloop_ir::print::KEYWORDS;
use hotloop_source::{NodeId, NodeKind, Pragma, TypeKind};

use super::site::Site;
use crate::rewrite::Refusal;
use crate::rewrite::macros::{changes_in, is_identifier};
use crate::rewrite::written::{is_in_template, place_of, tokens_in};

/// Each means something else in another function, or at another place in the file.
const TIED_WORDS: &str = "alloca __builtin_alloca strdupa strndupa va_start __builtin_va_start setjmp _setjmp \
    sigsetjmp getcontext vfork __builtin_return_address __builtin_frame_address co_await co_yield co_return \
    __COUNTER__ source_location";

pub fn check_name(site: &Site, name: &str) -> Result<(), Refusal> {
    let is_reserved = matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]) || name == "main";
    if !is_identifier(name) || !name.is_ascii() || is_reserved || KEYWORDS.split(' ').any(|keyword| keyword == name) {
        return Err(site.refusal(site.node, format!("{name:?} is not a valid name for a function")));
    }
    let mut units = site.model.units().iter().filter(|unit| unit.files.contains(&site.span.file));
    let why = if units.any(|unit| unit.macros.contains_key(name)) {
        "a macro".into()
    } else if let Some(other) = outer_declaration(site, name) {
        let is_users = site.model[other].span.is_some();
        if is_users { format!("a declaration at {}", place_of(site.model, other)) } else { "a library".into() }
    } else if site.macros.words(site.text(site.host_span)).plain.contains(name) {
        format!("something in `{}`", site.model[site.host].name)
    } else {
        return Ok(());
    };
    Err(site.refusal(site.node, format!("the name `{name}` is taken by {why}")))
}

/// A declaration of `name` that a new one beside the host could clash with, or hide.
pub fn outer_declaration(site: &Site, name: &str) -> Option<NodeId> {
    let model = site.model;
    let is_in_class = model.declared(site.host).owner.is_some();
    model.node_ids().filter(|&id| model[id].name == name && model[id].kind.is_declaration()).find(|&id| {
        let owner = model.declared(id).owner.map(|owner| model[owner].kind);
        let is_local = site.function_of(id).is_some() || owner == Some(NodeKind::Function);
        let is_foreign_member = owner == Some(NodeKind::Record) && (!is_in_class || model.declared(id).is_system);
        let is_in_host = model[id].span.is_some_and(|span| site.host_span.contains(span)) && id != site.host;
        !is_local && !is_foreign_member && !is_in_host && model[id].kind != NodeKind::Parameter
    })
}

pub fn check_loop(site: &Site) -> Result<(), Refusal> {
    let refuse = |why: &str| Err(site.refusal(site.node, why));
    if !site.model[site.node].editable || !site.host_span.contains(site.span) {
        return refuse("it is written inside a macro or an included file");
    }
    if let Some(word) = TIED_WORDS.split(' ').find(|&word| site.words.all.contains(word)) {
        return refuse(&format!("it uses `{word}`, which would mean something else there"));
    }
    let model = site.model;
    let keeps_state = |&id: &NodeId| {
        model[id].kind == NodeKind::Variable
            && model.declared(id).is_static
            && model[id].ty.is_some_and(|ty| !model[ty].is_const)
    };
    if let Some(variable) = model.descendants(site.node).find(keeps_state).filter(|_| is_in_template(model, site.node))
    {
        return Err(site.refusal(variable, "instances of its template might come to share this static variable"));
    }
    check_jumps(site)?;
    check_directives(site).or_else(|why| refuse(&why))
}

fn check_jumps(site: &Site) -> Result<(), Refusal> {
    let model = site.model;
    let inner = |id: NodeId| model.ancestors(id).take_while(|&outer| outer != site.node);
    let is_in_body = |id: NodeId| inner(id).chain([id]).any(|outer| Some(outer) == model.body(site.node));
    for id in model.descendants(site.function).filter(|&id| site.function_of(id) == Some(site.function)) {
        let starts_with = |words: &[&[u8]]| {
            let tokens = model[id].span.into_iter().flat_map(|span| tokens_in(model, span));
            tokens.take(words.len()).map(|token| token.text).eq(words.iter().copied())
        };
        let is_inner_label =
            || site.own_nodes().any(|it| model[it].kind == NodeKind::Label && model[it].name == model[id].name);
        let why = match (model[id].kind, site.holds(id)) {
            (NodeKind::Goto, false) if is_inner_label() => "this `goto` jumps into it",
            (NodeKind::Case | NodeKind::Default, true) if inner(id).all(|it| model[it].kind != NodeKind::Switch) => {
                "this case belongs to a `switch` around it"
            }
            (NodeKind::Break | NodeKind::Continue, true)
                if !is_in_body(id) && !inner(id).any(|it| model[it].kind.is_loop()) =>
            {
                "this jump is in its header, where compilers disagree on its target"
            }
            (NodeKind::OtherStatement, true) if starts_with(&[b"goto"]) => "this `goto` has a computed target",
            (NodeKind::OtherExpression, true) if starts_with(&[b"&", b"&"]) => "it takes the address of a label",
            _ => continue,
        };
        return Err(site.refusal(id, why));
    }
    Ok(())
}

fn check_directives(site: &Site) -> Result<(), String> {
    let inside = changes_in(site.text(site.span));
    let before = site.range(site.host_span.start as usize, site.span.start as usize);
    if inside.leaves_a_branch || inside.open_branches > 0 {
        return Err("it starts or ends inside an `#if`".into());
    }
    if inside.includes_a_file || changes_in(site.text(before)).includes_a_file {
        return Err("its function includes a file".into());
    }
    let after = site.range(site.span.end as usize, site.file().bytes().len());
    let (before_words, after_words) = (site.macros.words(site.text(before)), site.macros.words(site.text(after)));
    if let Some(name) = inside.names.iter().find(|&it| before_words.all.contains(it) || after_words.all.contains(it)) {
        return Err(format!("it changes the macro `{name}`, which is also used outside it"));
    }
    let sets_arithmetic = |text: &str| ["STDC", "clang fp", "float_control"].iter().any(|it| text.starts_with(it));
    if let Some(pragma) = site.pragmas_in(before).find(|pragma| sets_arithmetic(&pragma.text)) {
        return Err(format!("`#pragma {}` would no longer apply to it", pragma.text));
    }
    if site.macros.words(site.text(site.host_span)).all.contains("__attribute__")
        && before_words.all.contains("optimize")
    {
        return Err("its function has compiler options of its own".into());
    }

    let enclosing = site.enclosing_directives();
    let binds_loop = |word: &str| matches!(word, "collapse" | "tile" | "target" | "teams" | "acc" | "simd");
    if let Some(pragma) = enclosing.iter().find(|pragma| pragma.words().any(binds_loop)) {
        return Err(format!("it is part of the construct `#pragma {}`", pragma.text));
    }
    // Such a directive needs the variables of a region around it, or outlives the call.
    let is_orphan = |words: &[&str]| {
        let shares_data = words.iter().any(|it| matches!(*it, "reduction" | "firstprivate" | "lastprivate" | "linear"));
        let has_region = words.contains(&"parallel") || words.get(1) == Some(&"simd");
        words.iter().any(|it| matches!(*it, "task" | "taskloop" | "section"))
            || (!enclosing.is_empty() && shares_data && !has_region)
    };
    let mut directives = site.pragmas_in(site.span).filter(|pragma| pragma.is_openmp());
    match directives.find(|pragma| is_orphan(&pragma.words().collect::<Vec<_>>())) {
        Some(pragma) => Err(format!("`#pragma {}` depends on the region around it", pragma.text)),
        None => Ok(()),
    }
}

/// What would apply to the pointer or reference that stands for `variable`, and not to the variable.
pub fn check_shared(site: &Site, variable: NodeId) -> Result<(), Refusal> {
    let (model, declared) = (site.model, site.model.declared(variable));
    let (name, kind) = (&model[variable].name, model.type_kind(variable));
    let refuse = |user: String| {
        Err(site.refusal(variable, format!("`{name}` must be passed by its address, which {user} would see")))
    };
    let is_lvalue_reference = matches!(kind, TypeKind::Reference(_)) && !declared.written_type.ends_with("&&");
    let tokens: Vec<&[u8]> = tokens_in(model, site.span).map(|token| token.text).collect();
    if is_lvalue_reference {
        return Ok(());
    } else if tokens.windows(4).any(|it| it == [b"decltype", &b"("[..], name.as_bytes(), b")"]) {
        return refuse("`decltype`".into());
    }
    let is_per_thread = declared.is_thread_local
        || (declared.is_static && site.pragmas_in(site.host_span).any(|it| it.text.contains("threadprivate")));
    let is_affected = |pragma: &&Pragma| {
        let mut clauses = pragma.text.split(')').filter(|it| !it.contains("shared("));
        let is_named = clauses.any(|it| {
            site.macros.words(it.as_bytes()).plain.contains(name) && !(site.is_cpp && it.contains("num_threads("))
        });
        let keeps_spelling = pragma.assertion().is_some() && (site.is_cpp || matches!(kind, TypeKind::Array(..)));
        (is_named && !keeps_spelling) || (pragma.is_openmp() && (is_per_thread || site.counts_under(pragma, variable)))
    };
    site.pragmas_in(site.span).find(is_affected).map_or(Ok(()), |pragma| refuse(format!("`#pragma {}`", pragma.text)))
}
