//! The syntax of patterns.

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::Entity;

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Step {
    pub label: String,
    pub entity: Entity,
    /// Any name will do if there are none.
    pub names: Vec<String>,
    /// How many levels below the step before it.
    pub levels: RangeInclusive<usize>,
}

/// Shown as the pattern with a caret under the mistake.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct PatternError {
    pub pattern: String,
    /// In bytes.
    pub at: Range<usize>,
    pub message: String,
    pub advice: String,
}

impl fmt::Display for PatternError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let caret = AnnotationKind::Primary.span(self.at.clone()).label(&self.advice);
        let snippet = Snippet::source(&self.pattern).annotation(caret);
        out.write_str(
            &Renderer::plain().render(&[Level::ERROR.no_name().primary_title(&self.message).element(snippet)]),
        )
    }
}

const ANY_LEVEL: RangeInclusive<usize> = 1..=usize::MAX;

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Pattern, PatternError> {
        let mut parser = Parser { text, at: 0, steps: Vec::new() };
        parser.step(ANY_LEVEL)?;
        while !parser.rest().is_empty() {
            let levels = parser.edge()?;
            parser.step(levels)?;
        }
        Ok(Pattern { steps: parser.steps })
    }
}

impl FromStr for Entity {
    type Err = String;

    fn from_str(name: &str) -> Result<Entity, String> {
        let found = Entity::ALL.iter().copied().find(|entity| entity.name() == name);
        found.ok_or_else(|| format!("unknown entity `{name}`; {}", suggestion(name)))
    }
}

struct Parser<'t> {
    text: &'t str,
    at: usize,
    steps: Vec<Step>,
}

impl<'t> Parser<'t> {
    /// What is left after any blanks.
    fn rest(&mut self) -> &'t str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.rest().starts_with(symbol);
        self.at += if is_next { symbol.len() } else { 0 };
        is_next
    }

    fn take(&mut self, is_part: impl Fn(char) -> bool) -> (&'t str, Range<usize>) {
        let rest = self.rest();
        let length = rest.find(|next| !is_part(next)).unwrap_or(rest.len());
        self.at += length;
        (&rest[..length], self.at - length..self.at)
    }

    fn word(&mut self) -> (&'t str, Range<usize>) {
        self.take(|next| next.is_alphanumeric() || next == '_')
    }

    fn error(&self, at: Range<usize>, message: impl Into<String>, advice: impl Into<String>) -> PatternError {
        PatternError { pattern: self.text.into(), at, message: message.into(), advice: advice.into() }
    }

    fn expected(&mut self, what: &str, advice: &str) -> PatternError {
        let width = self.rest().chars().next().map_or(0, char::len_utf8);
        self.error(self.at..self.at + width, format!("expected {what} in the pattern"), advice)
    }

    fn step(&mut self, levels: RangeInclusive<usize>) -> Result<(), PatternError> {
        let (label, label_at) = self.word();
        let (name, name_at) = if !label.is_empty() && self.eat(":") { self.word() } else { (label, label_at.clone()) };
        if name.is_empty() {
            return Err(self.expected("an entity", "write a label and an entity, such as `l:ForLoop`"));
        }
        let Ok(entity) = name.parse() else {
            return Err(self.error(name_at, format!("unknown entity `{name}`"), suggestion(name)));
        };
        if self.steps.iter().any(|step| step.label == label) {
            let advice = format!("give each its own label, such as `inner:{name}`");
            return Err(self.error(label_at, format!("two columns are called `{label}`"), advice));
        }
        let names = if self.eat("{") { self.names()? } else { Vec::new() };
        self.steps.push(Step { label: label.into(), entity, names, levels });
        Ok(())
    }

    fn names(&mut self) -> Result<Vec<String>, PatternError> {
        let mut names = Vec::new();
        loop {
            let (name, at) = self.take(|next| !matches!(next, ',' | '}'));
            if name.is_empty() {
                return Err(self.expected("a name", "write the names between braces, such as `FnDef{main, step*}`"));
            }
            if let Some((_, last)) = name.rsplit_once("::") {
                return Err(self.error(at, "names in a pattern are unqualified", format!("write `{last}`")));
            }
            names.push(name.trim_end().to_owned());
            if self.eat("}") {
                return Ok(names);
            }
            if !self.eat(",") {
                return Err(self.expected("`}`", "close the list of names"));
            }
        }
    }

    fn edge(&mut self) -> Result<RangeInclusive<usize>, PatternError> {
        if self.eat("=>") || self.eat("⇒") {
            return Ok(ANY_LEVEL);
        }
        if self.eat(">") {
            return Ok(1..=1);
        }
        let start = self.at;
        if !self.eat("={") {
            return Err(self.expected("an edge", "join entities with `=>`, `>` or `={3}>`"));
        }
        let first = self.level()?;
        let levels = if self.eat(",") { first..=self.level()? } else { 1..=first };
        if !self.eat("}>") {
            return Err(self.expected("`}>`", "write `={3}>` or `={2,3}>`"));
        }
        if levels.is_empty() {
            return Err(self.error(start..self.at, "no level is in this range", "put the smaller number first"));
        }
        Ok(levels)
    }

    fn level(&mut self) -> Result<usize, PatternError> {
        let (digits, at) = self.word();
        let level = digits.parse().ok().filter(|level| *level > 0);
        level.ok_or_else(|| {
            self.error(at, "expected a number of levels in the pattern", "write 1 or more, as in `={3}>`")
        })
    }
}

/// Words that other tools use, and that look like no entity or the wrong one.
const SYNONYMS: [(&str, Entity); 7] = [
    ("Function", Entity::FnDef),
    ("FunctionDef", Entity::FnDef),
    ("Method", Entity::FnDef),
    ("Class", Entity::RecordDecl),
    ("Struct", Entity::RecordDecl),
    ("Variable", Entity::VarDecl),
    ("ForStmt", Entity::ForLoop),
];

fn suggestion(name: &str) -> String {
    let likeness = |known: &str| strsim::jaro_winkler(&known.to_lowercase(), &name.to_lowercase());
    let known = Entity::ALL.iter().map(|entity| (entity.name(), *entity)).chain(SYNONYMS);
    let nearest = known.max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0))).map_or(Entity::Node, |found| found.1);
    format!("did you mean `{}`?", nearest.name())
}
