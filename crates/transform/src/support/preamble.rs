//! Where in a file an `#include` line can go without changing what the file means.

use bstr::ByteSlice;
use hotloop_source::lex::{self, Token};

/// A file's preprocessor lines, and where its code starts.
pub struct Preamble {
    directives: Vec<Directive>,
    /// The offset of the first token that is not in a directive.
    code: usize,
}

struct Directive {
    start: usize,
    /// The start of the next line.
    end: usize,
    keyword: String,
    /// The other tokens, with nothing between them.
    operand: String,
    /// Where the conditional branch that the next line is in ends.
    branch_end: usize,
}

impl Directive {
    fn read(file: &[u8], token: &Token) -> Directive {
        let mut words = lex::tokens(&token.text[1..], 0).map(|word| word.text.to_str_lossy());
        let keyword = words.next().unwrap_or_default().into_owned();
        let line_end = lex::skip_blanks(file, token.range.end, false);
        let newline = if file[line_end..].starts_with(b"\r\n") { 2 } else { 1 };
        let (start, end) = (token.range.start, file.len().min(line_end + newline));
        Directive { start, end, keyword, operand: words.collect(), branch_end: usize::MAX }
    }

    fn is_system_include(&self) -> bool {
        self.keyword == "include" && self.operand.starts_with('<')
    }

    /// Whether it may choose what system headers declare, as `#define _GNU_SOURCE` does.
    fn configures_library(&self) -> bool {
        let is_reserved = matches!(self.operand.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]);
        matches!(self.keyword.as_str(), "define" | "undef") && is_reserved
    }
}

impl Preamble {
    pub fn read(text: &[u8]) -> Preamble {
        let mut preamble = Preamble { directives: Vec::new(), code: text.len() };
        for token in lex::tokens(text, 0) {
            if token.is_directive() {
                preamble.directives.push(Directive::read(text, &token));
            } else {
                preamble.code = preamble.code.min(token.range.start);
            }
        }
        preamble.find_branch_ends();
        preamble
    }

    fn find_branch_ends(&mut self) {
        let mut ends = Vec::new();
        for directive in self.directives.iter_mut().rev() {
            directive.branch_end = ends.last().copied().unwrap_or(usize::MAX);
            let (opens, closes) = match directive.keyword.as_str() {
                "if" | "ifdef" | "ifndef" => (true, false),
                "else" | "elif" | "elifdef" | "elifndef" => (true, true),
                keyword => (false, keyword == "endif"),
            };
            if opens {
                ends.pop();
            }
            if closes {
                ends.push(directive.start);
            }
        }
    }

    /// Whether the file includes `<header>` whenever it compiles the code at `user`, and before it.
    pub fn includes(&self, header: &str, user: usize) -> bool {
        let operand = format!("<{header}>");
        self.before(user).any(|line| line.keyword == "include" && line.operand == operand && line.branch_end > user)
    }

    /// The offset at which to include headers for the code at `user`, which is in the file-level `declaration`.
    ///
    /// It is after all that configures the C library, and otherwise early, before the user's macros can upset a system
    /// header.
    pub fn place_for(&self, user: usize, declaration: Option<usize>) -> usize {
        let lines: Vec<&Directive> = self.before(user).collect();
        // The user's own headers may hold the configuration, but only those before the first system header.
        let first_system = lines.iter().position(|line| line.is_system_include() && line.branch_end > user);
        let last_include = first_system.or_else(|| lines.iter().rposition(|line| line.keyword == "include"));
        let last_setting = lines.iter().rposition(|line| line.configures_library() || line.operand == "once");
        let first_open = lines.iter().position(|line| line.branch_end > user && line.branch_end < usize::MAX);
        let include_guard = first_open.filter(|&at| at == 0 && lines.get(1).is_some_and(|l| l.keyword == "define"));

        let Some(mut last) = last_include.max(last_setting).max(include_guard.map(|at| at + 1)) else {
            return lines.first().map_or(self.code, |line| line.start.min(self.code));
        };
        while let Some(next) = lines.get(last + 1)
            && (lines[last].branch_end < user || (next.is_system_include() && next.start < self.code))
        {
            last += 1;
        }
        match declaration {
            Some(declaration) if lines[last].end > self.code => declaration,
            _ => lines[last].end.min(self.code),
        }
    }

    fn before(&self, offset: usize) -> impl Iterator<Item = &Directive> {
        self.directives.iter().take_while(move |line| line.start < offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `@` marks where the include belongs, for the loop at `LOOP` in the declaration that starts with `void`.
    fn check(marked: &str) {
        for newline in ["\n", "\r\n", "\r"] {
            let marked = marked.replace('\n', newline);
            let mut text = marked.replace('@', "");
            let at = Preamble::read(text.as_bytes()).place_for(text.find("LOOP").unwrap(), text.find("void"));
            text.insert(at, '@');
            assert_eq!(text, marked);
        }
    }

    #[test]
    fn goes_after_system_headers_and_before_macros() {
        check("// a\n#include <a.h>\n\n#include <b.h> /* c\n d */\n@#define min 1\n#include <c.h>\nvoid f() { LOOP }");
        check("#include \"config.h\"\n@#define N 1\nvoid f() { LOOP }");
        check("/* a */\n@#define N 1\nvoid f() { LOOP }");
        check("\u{feff}@void f() { LOOP }");
    }

    #[test]
    fn goes_after_feature_macros() {
        check("#include <stddef.h>\n# define \\\n _GNU_SOURCE\n@void f() { LOOP }");
        check("#ifdef A\n#define _XOPEN_SOURCE 700\n#else\n#define B\n#endif\n@void f() { LOOP }");
        check("int a;\n#define _GNU_SOURCE\n#include <a.h>\nint b;\n@void f() { LOOP }");
    }

    #[test]
    fn stays_out_of_branches_and_braces() {
        check("#if A\n#include <a.h>\n#endif\n@void f() { LOOP }");
        check("#include <a.h>\n@#ifdef __cplusplus\nextern \"C\" {\n#endif\nvoid f() { LOOP }");
        check("#include <a.h>\n@namespace a {\n#include <b.h>\nvoid f() { LOOP }");
        check("#ifndef A_H\n#define A_H\n@void f() { LOOP }\n#endif\n");
        check("#pragma once\n@void f() { LOOP }");
    }

    #[test]
    fn ignores_directives_in_comments_and_strings() {
        check("// a \\\n#define _A\n/*\n#define _B\n*/\n@char *s = R\"x(\n#define _C\n)x\";\nvoid f() { LOOP }");
        check("#define A \"/*\"\n#define B 1'000 /*\n#endif */\n#include <a.h>\n@void f() { LOOP }");
    }

    #[test]
    fn a_conditional_include_does_not_count() {
        let text = "#if A\n#include <math.h>\n#endif\n#  include <omp.h>\nLOOP\n#include <stdlib.h>\n";
        let includes = |header| Preamble::read(text.as_bytes()).includes(header, text.find("LOOP").unwrap());
        assert_eq!(["math.h", "omp.h", "stdlib.h"].map(includes), [false, true, false]);
    }
}
