//! Writes the new function and the call that takes the loop's place.

use bstr::{BStr, BString, ByteSlice};
use hotloop_source::{Edit, NodeKind, Span};

use super::declarations::Needs;
use super::exits::{Carrier, Exits};
use super::host::{Host, place_before, whole_host};
use super::parameters::{Builder, Interface};
use super::passing::Decider;
use super::site::Site;
use super::spelling::{Style, declare};
use super::tidy;
use super::usage::Usage;
use crate::layout::indentation_unit;
use crate::rewrite::macros::{changes_in, words_of};
use crate::rewrite::{Refusal, Rewritten};
use crate::support::{Support, gather_inline};

const LINE_WIDTH: usize = 110;

struct Writer<'a, 'p> {
    site: &'a Site<'a, 'p>,
    name: &'a str,
    host: Host,
    needs: Needs<'a, 'p>,
    interface: Interface,
    exits: Exits<'p>,
    carrier: Option<Carrier>,
    /// The variable that says how the loop ended: 0 by `return`, 1 at its end, and from 2 on at each label.
    flag: String,
    /// One level of indentation.
    step: &'p BStr,
}

pub fn write(site: &Site, name: &str, style: Style) -> Rewritten {
    let (usage, exits) = (Usage::new(site), Exits::new(site));
    let decider = Decider { site, usage: &usage, has_gotos: !exits.labels.is_empty() };
    let needs = Needs::of_loop(site, &usage)?;
    let mut builder = Builder { decider, needs, style, function_name: name, interface: Interface::default() };
    builder.pass_variables(exits.is_empty())?;
    let carrier = exits.carrier(&mut builder)?;
    let Builder { needs, mut interface, .. } = builder;
    let flag = site.fresh_name(if exits.labels.is_empty() { "finished" } else { "ending" }, name);
    interface.parameters.extend(exits.needs_flag().then(|| (format!("int *{flag}"), format!("&{flag}"))));
    keep_function_name(site, &mut interface)?;
    let step = indentation_unit(site.text(site.host_span), site.file().indentation(site.host_span.start)).as_bstr();
    Writer { site, name, host: Host::new(site), needs, interface, exits, carrier, flag, step }.edits()
}

/// `__func__` goes on naming the host. Only a failing `assert` names the new function.
fn keep_function_name(site: &Site, interface: &mut Interface) -> Result<(), Refusal> {
    let literal = format!("\"{}\"", site.model[site.function].name);
    for word in ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"] {
        if site.words.all.contains(word) && word == "__PRETTY_FUNCTION__" {
            return Err(
                site.refusal(site.node, "it uses `__PRETTY_FUNCTION__`, which each compiler spells its own way")
            );
        } else if site.words.hidden.contains(word) {
            interface.aliases.push((word.into(), literal.clone()));
        } else {
            let start = site.span.start as usize;
            let uses = words_of(site.text(site.span)).into_iter().filter(|it| it.text == word);
            let spans = uses.map(|it| site.range(start + it.range.start, start + it.range.end));
            interface.loop_edits.extend(spans.map(|span| Edit::new(span, literal.as_str())));
        }
    }
    Ok(())
}

impl Writer<'_, '_> {
    fn edits(&self) -> Rewritten {
        let (site, file) = (self.site, self.site.file());
        let mut edits = self.includes();
        let start = place_before(site);
        let margin = file.indentation(whole_host(site).start);
        let ahead = |lines: &[BString]| {
            let mut text = self.set(lines, margin);
            text.extend([file.newline(), file.newline()].concat().bytes().chain(margin.bytes()));
            // It may start with a directive.
            let opening = if file.starts_line(start) { "" } else { file.newline() };
            Edit::new(site.range(start as usize, start as usize), [opening.as_bytes(), &text].concat())
        };

        let changes = changes_in(site.text(site.range(start as usize, site.span.start as usize)));
        let mut uses_changed_macro = !changes.names.is_disjoint(&site.words.all);
        for &part in self.needs.hoisted.iter().chain(&self.needs.repeated) {
            let Some(span) = site.model[part].span else { continue };
            let changed = site.macros.words(site.text(span)).all.into_iter().find(|word| changes.names.contains(word));
            uses_changed_macro |= changed.is_some();
            if !self.needs.hoisted.contains(&part) {
                continue;
            } else if let Some(name) = changed {
                return Err(site.refusal(part, format!("this type uses `{name}`, a macro that its function defines")));
            }
            let mut text = self.moved(span, site.text(span), margin);
            text.extend((site.model[part].kind != NodeKind::Declarations).then_some(b';'));
            edits.push(ahead(&[text]));
        }

        let mut definition = self.definition(margin)?;
        let is_recursive = !self.host.is_member && site.words.plain.contains(&site.model[site.host].name);
        if uses_changed_macro {
            let (before, after) = changes.replayed();
            definition = [before, definition, after].concat();
        }
        if is_recursive && changes_in(site.text(site.host_span)).names.is_empty() {
            // The loop calls its host, which may have no earlier declaration.
            edits.push(ahead(&self.in_namespaces(self.head(&self.host.specifiers, "", ";"))));
            let lines = [vec![BString::default(); 2], definition].concat();
            edits.push(Edit::new(site.host_span.after(), self.set(&lines, margin)));
        } else {
            edits.push(ahead(&definition));
        }
        edits.extend(self.member_declaration()?);
        edits.extend(tidy::leftovers(site, &self.needs, &self.interface.moved));
        for edit in &self.interface.host_edits {
            if !edits.iter().any(|other| other.span.contains(edit.span)) {
                edits.push(edit.clone());
            }
        }
        edits.push(self.call());
        Ok(edits)
    }

    fn includes(&self) -> Vec<Edit> {
        let mut support = Support::default();
        support.needs.headers.extend(self.carrier.as_ref().and_then(|carrier| carrier.header));
        let site = self.site.subject.site(self.site.node);
        site.map_or(Vec::new(), |site| gather_inline(self.site.subject.program(), &[(site, &support)]))
    }

    /// Joins lines for a place that is already indented by `margin`. Each leading tab is one more level.
    fn set(&self, lines: &[BString], margin: &BStr) -> BString {
        let mut text = BString::default();
        for (number, line) in lines.iter().enumerate() {
            let content = line.trim_start_with(|letter| letter == '\t');
            text.extend(self.site.file().newline().bytes().filter(|_| number > 0));
            text.extend(margin.bytes().filter(|_| number > 0 && !content.is_empty()));
            text.extend(self.step.repeat(line.len() - content.len()));
            text.extend(content);
        }
        text
    }

    /// `text`, which stands at `span`, with its later lines indented to follow a first at `margin`.
    fn moved(&self, span: Span, text: &BStr, margin: &[u8]) -> BString {
        crate::layout::reindented(text, self.site.file().indentation(span.start), margin)
    }

    fn template_header(&self) -> Option<String> {
        let own = self.host.template_parameters.iter().map(|(parameter, _)| parameter);
        let parameters: Vec<&str> = own.chain(&self.interface.type_parameters).map(String::as_str).collect();
        (!parameters.is_empty()).then(|| format!("template <{}>", parameters.join(", ")))
    }

    /// The template's header, and the function's head with `end` after it.
    fn head(&self, specifiers: &str, qualifier: &str, end: &str) -> Vec<BString> {
        let carried = self.carrier.as_ref().map(|carrier| &carrier.ty);
        let result = carried.or(self.interface.result.as_ref().map(|(ty, _)| ty)).map_or("void", String::as_str);
        let mut parameters: Vec<&str> = self.interface.parameters.iter().map(|(it, _)| it.as_str()).collect();
        parameters.extend((parameters.is_empty() && !self.site.is_cpp).then_some("void"));
        let constness = if self.host.is_const { " const" } else { "" };
        let declarator = format!("{qualifier}{}({}){constness}", self.name, parameters.join(", \u{1}"));
        let head = format!("{specifiers}{}{end}", declare(result, &declarator));
        self.template_header().map(BString::from).into_iter().chain(wrapped(&head, "")).collect()
    }

    fn definition(&self, margin: &BStr) -> Result<Vec<BString>, Refusal> {
        let (site, interface) = (self.site, &self.interface);
        let line = |text: &str| BString::from(format!("\t{text}"));
        let inner_margin = [margin.as_bytes(), self.step].concat();
        let inner =
            |span: Span, text: &BStr| BString::from([b"\t", &self.moved(span, text, &inner_margin)[..]].concat());
        let mut lines =
            vec![format!("/* hotloop: a loop from {}. */", site.model[site.host].name.replace("*/", "* /")).into()];
        lines.extend(self.host.class_templates.iter().map(|header| header.as_str().into()));
        let qualifier = if self.host.is_member { &self.host.qualifier } else { "" };
        lines.extend(self.head(&self.host.specifiers, qualifier, " {"));
        lines.extend(interface.locals.iter().map(|local| line(local)));
        let repeated = self.needs.repeated.iter().filter_map(|&statement| site.model[statement].span);
        lines.extend(repeated.map(|span| inner(span, site.text(span))));
        lines.extend(interface.aliases.iter().map(|(name, body)| format!("#define {name} {body}").into()));
        let mut loop_edits = interface.loop_edits.clone();
        loop_edits.dedup();
        let text =
            site.model.files().edited_text(site.span, &loop_edits).map_err(|why| site.refusal(site.node, why))?;
        lines.push(inner(site.model[site.node].span.unwrap_or(site.span), text.as_bstr()));
        lines.extend(interface.aliases.iter().map(|(name, _)| format!("#undef {name}").into()));

        let blank = self
            .carrier
            .as_ref()
            .filter(|_| self.exits.needs_flag())
            .map(|carrier| format!("return {};", carrier.blank));
        for (number, label) in (1..).zip([None].into_iter().chain(self.exits.labels.iter().map(Some))) {
            lines.extend(label.map(|label| format!("{label}:").into()));
            lines.extend(interface.write_backs.iter().map(|it| line(it)));
            lines.extend(self.exits.needs_flag().then(|| line(&format!("*{} = {number};", self.flag))));
            let has_more = number <= self.exits.labels.len();
            lines.extend(blank.as_deref().or(has_more.then_some("return;")).map(line));
        }
        lines.extend(interface.result.iter().map(|(_, name)| line(&format!("return {name};"))));
        lines.push("}".into());
        Ok(self.in_namespaces(lines))
    }

    /// `void a::f() {}` looks names up in `a`.
    fn in_namespaces(&self, lines: Vec<BString>) -> Vec<BString> {
        let names = words_of(self.host.qualifier.as_bytes()).into_iter().filter(|_| !self.host.is_member);
        names.rev().fold(lines, |lines, name| {
            [vec![format!("namespace {} {{", name.text).into()], lines, vec!["}".into()]].concat()
        })
    }

    /// It comes last in the class, after every type that it may name.
    fn member_declaration(&self) -> Result<Option<Edit>, Refusal> {
        let (site, Some(class)) = (self.site, self.host.distant_class) else { return Ok(None) };
        let span = site.model[class].span.filter(|&span| site.model[class].editable && site.text(span).ends_with(b"}"));
        let span = span.ok_or_else(|| site.refusal(site.node, "its class can't be given another member"))?;
        let (file, brace) = (&site.model.files()[span.file], span.end - 1);
        let margin = file.indentation(brace);
        let step = indentation_unit(site.text(span), margin);
        let mut text = BString::default();
        for line in self.head(&self.host.specifiers_in_class, "", ";") {
            text.extend([step, &line, file.newline().as_bytes(), margin].concat());
        }
        Ok(Some(Edit::new(Span { start: brace, end: brace, ..span }, text)))
    }

    fn call(&self) -> Edit {
        let (site, file, flag) = (self.site, self.site.file(), &self.flag);
        let passed: Vec<&str> = self.host.template_parameters.iter().map(|(_, it)| it.as_str()).collect();
        let template = if passed.is_empty() { String::new() } else { format!("<{}>", passed.join(", ")) };
        let arguments: Vec<&str> = self.interface.parameters.iter().map(|(_, it)| it.as_str()).collect();
        let call = format!("{}{template}({});", self.name, arguments.join(", \u{1}"));
        let lines = if self.exits.is_empty() {
            wrapped(&self.interface.result.as_ref().map_or(call.clone(), |(_, name)| format!("{name} = {call}")), "")
        } else if self.exits.always_returns && self.carrier.is_some() {
            wrapped(&format!("return {call}"), "")
        } else if self.exits.always_returns {
            [vec!["{".into()], wrapped(&call, "\t"), vec!["\treturn;".into(), "}".into()]].concat()
        } else {
            let result = site.fresh_name("result", self.name);
            let call =
                self.carrier.as_ref().map_or(call.clone(), |it| format!("{} = {call}", declare(&it.ty, &result)));
            let value =
                self.carrier.as_ref().map_or(String::new(), |it| format!(" {}", it.value.replace("{}", &result)));
            let mut lines = [vec!["{".into(), format!("\tint {flag} = 0;").into()], wrapped(&call, "\t")].concat();
            lines.extend((!self.exits.returns.is_empty()).then(|| format!("\tif (!{flag}) return{value};").into()));
            let jumps =
                (2..).zip(&self.exits.labels).map(|(number, label)| format!("\tif ({flag} == {number}) goto {label};"));
            lines.extend(jumps.map(BString::from).chain(["}".into()]));
            lines
        };
        // A pragma may have stood further left than its loop.
        let margin = file.indentation(site.model[site.node].span.map_or(site.span.start, |span| span.start));
        let is_directive = site.text(site.span).starts_with(b"#");
        let missing = margin.strip_prefix(file.indentation(site.span.start).as_bytes()).filter(|_| is_directive);
        Edit::new(site.span, [missing.unwrap_or_default(), &self.set(&lines, margin)].concat())
    }
}

/// Breaks a long line at the marks after its commas, and aligns the rest with its parenthesis.
fn wrapped(line: &str, indentation: &str) -> Vec<BString> {
    let column = line.find('(').map_or(0, |at| at + 1).min(LINE_WIDTH / 3);
    let mut lines: Vec<String> = Vec::new();
    for part in line.split('\u{1}') {
        match lines.last_mut() {
            Some(last) if last.len() + part.len() <= LINE_WIDTH => *last += part,
            Some(_) => lines.push(format!("{:column$}{part}", "")),
            None => lines.push(part.into()),
        }
    }
    lines.iter().map(|line| format!("{indentation}{}", line.trim_end()).into()).collect()
}
