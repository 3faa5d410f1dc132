//! The little of the shell's grammar that build tools write, and that a command to run a program needs.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use hotloop_runner::paths::real;
use hotloop_runner::users_build::Step;

/// The offsets of the bytes that no quote or backslash protects, each with whether it is in double quotes.
fn exposed(line: &[u8]) -> impl Iterator<Item = (usize, bool)> {
    let (mut quote, mut is_escaped) = (None, false);
    line.iter().enumerate().filter_map(move |(at, &byte)| {
        match (byte, quote) {
            _ if is_escaped => is_escaped = false,
            _ if quote == Some(byte) => quote = None,
            (_, Some(b'\'')) => {}
            (b'\\', _) => is_escaped = true,
            (b'\'' | b'"', None) => quote = Some(byte),
            _ => return Some((at, quote.is_some())),
        }
        None
    })
}

/// The pieces of `line` between those of `operators` that are outside quotes.
fn split<'l>(line: &'l [u8], operators: &[u8]) -> Vec<&'l [u8]> {
    let cuts = exposed(line).filter(|&(at, is_quoted)| !is_quoted && operators.contains(&line[at])).map(|it| it.0);
    let mut start = 0;
    cuts.chain([line.len()]).map(|end| &line[std::mem::replace(&mut start, end + 1)..end]).collect()
}

fn words(text: &[u8]) -> Option<Vec<OsString>> {
    Some(shlex::bytes::split(text)?.into_iter().map(OsString::from_vec).collect())
}

/// The simple commands of a line that starts in `folder`.
pub fn steps(line: &[u8], folder: &Path) -> Vec<Step> {
    let (mut steps, mut folder) = (Vec::new(), folder.to_owned());
    for words in split(line, b"&;|").into_iter().filter_map(|command| words(split(command, b"<>")[0])) {
        match &words[..] {
            [] => {}
            [cd, path] if cd == "cd" => folder = real(&folder.join(path)),
            _ => steps.push(Step { folder: folder.clone(), words, ..Step::default() }),
        }
    }
    steps
}

/// `[cd FOLDER &&] [NAME=VALUE]... PROGRAM [ARGUMENT]... [< FILE]`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunLine {
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    /// From `folder`, as is `stdin`.
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub stdin: Option<PathBuf>,
}

impl std::str::FromStr for RunLine {
    type Err = String;

    fn from_str(line: &str) -> Result<RunLine, String> {
        const FORM: &str =
            "write it as `cd FOLDER && NAME=VALUE PROGRAM ARGS < FILE`, where only the program is needed";
        let line = line.trim().as_bytes();
        let needs_shell = |&(at, is_quoted): &(usize, bool)| {
            let is_home = line[at] == b'~' && (at == 0 || b" =".contains(&line[at - 1]));
            b"$`".contains(&line[at]) || (!is_quoted && (is_home || b"|>()*?\n".contains(&line[at])))
        };
        if let Some((at, _)) = exposed(line).find(needs_shell) {
            return Err(format!("no shell runs it, so {:?} must be quoted or left out; {FORM}", char::from(line[at])));
        }
        let words = |text| words(text).ok_or("a quote is not closed");
        let mut commands = split(line, b"&;").into_iter().filter(|command| !command.trim().is_empty());
        let (mut run, last) = (RunLine::default(), commands.next_back().ok_or(FORM)?);
        for command in commands {
            match &words(command)?[..] {
                [cd, folder] if cd == "cd" => run.folder.push(folder),
                _ => return Err(format!("it must run one program; {FORM}")),
            }
        }
        let mut all = Vec::new();
        for (index, piece) in split(last, b"<").into_iter().enumerate() {
            let mut words = words(piece)?.into_iter();
            if index > 0 {
                run.stdin = Some(words.next().ok_or(FORM)?.into());
            }
            all.extend(words);
        }
        let mut all = all.into_iter().peekable();
        run.environment.extend(std::iter::from_fn(|| assignment(&all.next_if(|word| assignment(word).is_some())?)));
        (run.program, run.args) = (all.next().ok_or(FORM)?.into(), all.collect());
        Ok(run)
    }
}

pub fn assignment(word: &OsString) -> Option<(OsString, OsString)> {
    let (name, value) = word.to_str()?.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_name.then(|| (name.into(), value.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_has_a_folder_variables_and_input() {
        let run: RunLine = r#"cd "my runs" && N=4 ../a.out '<' "a;b" \* x=1 <'in $1' last"#.parse().unwrap();
        let expected = RunLine {
            folder: "my runs".into(),
            environment: vec![("N".into(), "4".into())],
            program: "../a.out".into(),
            args: ["<", "a;b", "*", "x=1", "last"].map(OsString::from).into(),
            stdin: Some("in $1".into()),
        };
        assert_eq!(run, expected);
    }

    #[test]
    fn what_needs_a_shell_is_refused() {
        for line in ["a | b", "a > out", "a \"$HOME\"", "a *.txt", "a ~/x", "a; b", "a 'b", "", "N=1", "a <"] {
            assert!(line.parse::<RunLine>().is_err(), "{line}");
        }
    }

    #[test]
    fn a_build_tools_line_has_several_commands() {
        let steps = steps(br#": && cd /no/where && cc "-DA=\"&&\"" a.c > log; ar qc l.a a.o"#, Path::new("/"));
        assert_eq!(steps[1].words, ["cc", "-DA=\"&&\"", "a.c"]);
        assert_eq!((steps[2].words.len(), &*steps[2].folder), (4, Path::new("/no/where")));
    }
}
