//! What the new function takes over from the one that it comes out of: its class, its templates and its place.

use bstr::ByteSlice;
use hotloop_ir::Tree;
use hotloop_ir::print::KEYWORDS;
use hotloop_source::lex::{Token, skip_blanks, tokens};
use hotloop_source::{Language, NodeId, NodeKind, Role, Span};

use super::site::Site;
use crate::rewrite::macros::is_identifier;
use crate::rewrite::written::{has_keyword, head_of};

pub struct Host {
    /// The class, if the host is a member that is defined outside it.
    pub distant_class: Option<NodeId>,
    pub is_member: bool,
    /// `Grid<T>::`, as the host's definition has it.
    pub qualifier: String,
    /// The `template <...>` of each class in the qualifier.
    pub class_templates: Vec<String>,
    /// Without their defaults, and each with the argument that passes it on.
    pub template_parameters: Vec<(String, String)>,
    /// Of the definition. Each ends with a blank.
    pub specifiers: String,
    pub specifiers_in_class: String,
    pub is_const: bool,
}

impl Host {
    pub fn new(site: &Site) -> Host {
        let (model, declared) = (site.model, site.model.declared(site.host));
        let head: Vec<Token> = head_of(model, site.host).collect();
        let text = |part: &[Token]| match (part.first(), part.last()) {
            (Some(first), Some(last)) => {
                site.file().bytes()[first.range.start..last.range.end].to_str_lossy().into_owned()
            }
            _ => String::new(),
        };
        let (mut templates, mut rest) = (Vec::new(), &head[..]);
        while let [Token { text: b"template", .. }, list @ ..] = rest {
            let (header, tail) = rest.split_at((closing_angle(list) + 2).min(rest.len()));
            templates.push(header);
            rest = tail;
        }
        let is_in_class = model[site.host].parent.is_some_and(|scope| model[scope].kind == NodeKind::Record);
        let distant_class = declared.owner.filter(|&owner| !is_in_class && model[owner].kind == NodeKind::Record);
        let own_template = if declared.is_template || distant_class.is_none() { templates.pop() } else { None };
        let parameters = own_template.and_then(|header| header.get(2..header.len() - 1)).unwrap_or_default();
        let named = split_parameters(parameters).into_iter().filter_map(|parameter| {
            let [.., before, name] = parameter else { return None };
            let name = name.text.to_str().ok().filter(|name| is_identifier(name) && before.text != b":")?;
            let dots = if before.text == b"." { "..." } else { "" };
            KEYWORDS.split(' ').all(|keyword| keyword != name).then(|| (text(parameter), format!("{name}{dots}")))
        });

        let is_member = is_in_class || distant_class.is_some();
        let uses_object = model.descendants(site.node).any(|id| {
            model[id].kind == NodeKind::This || (model[id].kind == NodeKind::Member && model[id].children.is_empty())
        });
        let has_object =
            !declared.is_static && (declared.role != Role::Free || model[site.host].kind == NodeKind::Field);
        // A lambda may not have captured `this`.
        let is_static = is_member && !(has_object && (site.function == site.host || uses_object));
        let constexpr = if has_keyword(model, site.host, "constexpr") && site.is_cpp { "constexpr " } else { "" };
        let in_class = format!("{}{constexpr}", if is_static { "static " } else { "" });
        let is_in_header = site.unit().main_file != site.span.file;
        let linkage = match site.unit().language {
            _ if is_member && is_in_header => "inline ",
            _ if is_member => "",
            Language::Cpp(_) if is_in_header && !has_keyword(model, site.host, "static") => "inline ",
            Language::C(1989) if is_in_header => "static __inline__ ",
            _ if is_in_header => "static inline ",
            _ => "static ",
        };
        Host {
            distant_class,
            is_member,
            qualifier: text(qualifier(rest, &model[site.host].name)),
            class_templates: templates.into_iter().map(text).collect(),
            template_parameters: named.collect(),
            specifiers: if is_in_class { in_class.clone() } else { format!("{linkage}{constexpr}") },
            specifiers_in_class: in_class,
            is_const: declared.is_const_method && !is_static,
        }
    }
}

/// For each token, how many brackets are open around it. A bracket is outside itself.
fn depths<'t>(list: &'t [Token]) -> impl Iterator<Item = usize> + 't {
    let (mut angles, mut rounds) = (0usize, 0usize);
    list.iter().map(move |token| {
        let before = angles + rounds;
        match token.text {
            b"(" => rounds += 1,
            b")" => rounds = rounds.saturating_sub(1),
            b"<" if rounds == 0 => angles += 1,
            b">" if rounds == 0 => angles = angles.saturating_sub(1),
            _ => {}
        }
        before.min(angles + rounds)
    })
}

/// The position of the `>` that closes the first token.
fn closing_angle(list: &[Token]) -> usize {
    depths(list).skip(1).position(|depth| depth == 0).map_or(list.len(), |at| at + 1)
}

/// Each without its default.
fn split_parameters<'a, 't>(list: &'a [Token<'t>]) -> Vec<&'a [Token<'t>]> {
    let (mut parts, mut start, mut end) = (Vec::new(), 0, None);
    for (at, _) in depths(list).enumerate().filter(|(_, depth)| *depth == 0) {
        match list[at].text {
            b"=" => end = end.or(Some(at)),
            b"," => parts.push(&list[std::mem::replace(&mut start, at + 1)..end.take().unwrap_or(at)]),
            _ => {}
        }
    }
    parts.push(&list[start..end.unwrap_or(list.len())]);
    parts
}

/// The tokens of the `A<T>::B::` before the declared name.
fn qualifier<'a, 't>(head: &'a [Token<'t>], name: &str) -> &'a [Token<'t>] {
    let first = tokens(name.as_bytes(), 0).next().map_or(&[][..], |token| token.text);
    let outer: Vec<usize> = depths(head).enumerate().filter(|(_, depth)| *depth == 0).map(|(at, _)| at).collect();
    let text = |at: usize| outer.get(at).map_or(&[][..], |&at| head[at].text);
    let follows_colons = |at: usize| at >= 3 && text(at - 1) == b":" && text(at - 2) == b":";
    let is_name =
        |&at: &usize| text(at) == first && (matches!(text(at + 1), b"(" | b"<") || matches!(first, b"~" | b"operator"));
    let Some(end) = (0..outer.len()).filter(is_name).find(|&at| follows_colons(at)) else { return &[] };
    if (0..end).any(|at| is_name(&at) && text(at + 1) == b"(") {
        return &[];
    }
    let mut start = end;
    while follows_colons(start) {
        start = start.saturating_sub(if text(start - 3) == b">" { 5 } else { 3 });
    }
    &head[outer[start]..outer[end]]
}

/// The host with the `extern "C"` that may be in front of it.
pub fn whole_host(site: &Site) -> Span {
    let outer = site.model[site.host].parent.filter(|&scope| site.model[scope].kind == NodeKind::Namespace);
    outer
        .and_then(|scope| site.model[scope].span)
        .filter(|span| span.end == site.host_span.end)
        .unwrap_or(site.host_span)
}

/// The offset ahead of the host's attributes, pragmas and comments.
pub fn place_before(site: &Site) -> u32 {
    let (file, start) = (site.file(), whole_host(site).start as usize);
    let mut before: Vec<Token> = tokens(&file.bytes()[..start], 0).collect();
    let mut first = start;
    let is_for_functions = |text: &[u8]| {
        text.contains_str("pragma") && ["hotloop", "declare simd", "routine"].iter().any(|it| text.contains_str(it))
    };
    let is_macro = |word: &[u8]| word.to_str().is_ok_and(|word| site.unit().macros.contains_key(word));
    loop {
        let is_opening = |pair: &[Token]| pair[0].text == b"[" && pair[1].text == b"[";
        let kept = match before.last() {
            Some(last) if last.is_directive() && is_for_functions(last.text) => before.len() - 1,
            // A macro that expands to nothing, such as `EXPORT`.
            Some(last) if is_macro(last.text) && file.line_start(first as u32) as usize <= last.range.start => {
                before.len() - 1
            }
            Some(last) if last.text == b"]" => before.windows(2).rposition(is_opening).unwrap_or(before.len() - 1),
            _ => break,
        };
        first = before[kept].range.start;
        before.truncate(kept);
    }
    // With nothing before it, a comment is as likely to be about the file.
    let Some(previous) = before.last() else { return first as u32 };
    let line_end = skip_blanks(file.bytes(), previous.range.end, false);
    let blanks = file.bytes()[line_end..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
    (line_end + blanks).min(first) as u32
}
