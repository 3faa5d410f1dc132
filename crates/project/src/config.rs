//! `hotloop.toml`: how a project is built, and the workloads that it is run on.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hotloop_runner::{Workload, paths};
use hotloop_targets::devices::DeviceError;
use hotloop_targets::devices::description::Description;
use serde::Deserialize;
use toml::Spanned;

use crate::{Error, Origin, RunLine};

pub const NAME: &str = "hotloop.toml";

#[derive(Debug, Default)]
pub struct Config {
    pub sources: Vec<PathBuf>,
    pub origin: Option<Origin>,
    pub cflags: Option<Vec<String>>,
    pub program: Option<PathBuf>,
    pub tolerance: Option<f64>,
    /// What the top of the file says, which holds for every workload.
    pub common: Usage,
    pub workloads: Vec<Usage>,
}

/// One way to run the program. Its paths are from the working folder.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub name: Option<String>,
    pub run: Option<RunLine>,
    pub stdin: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub environment: Vec<(OsString, OsString)>,
    pub outputs: Vec<String>,
    pub check: Option<String>,
}

#[derive(Deserialize)]
struct Heading {
    format: Spanned<i64>,
}

// serde's `flatten` would lose both the lines and the refusal of unknown fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Top {
    #[serde(rename = "format")]
    _format: i64,
    sources: Option<Spanned<Vec<PathBuf>>>,
    build_dir: Option<Spanned<PathBuf>>,
    build: Option<Spanned<String>>,
    cflags: Option<Spanned<String>>,
    program: Option<PathBuf>,
    tolerance: Option<Spanned<f64>>,
    run: Option<Spanned<String>>,
    stdin: Option<PathBuf>,
    inputs: Option<Vec<PathBuf>>,
    environment: Option<Variables>,
    outputs: Option<Vec<String>>,
    check: Option<String>,
    #[serde(default)]
    workload: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    name: Option<String>,
    run: Option<Spanned<String>>,
    stdin: Option<PathBuf>,
    inputs: Option<Vec<PathBuf>>,
    environment: Option<Variables>,
    outputs: Option<Vec<String>>,
    check: Option<String>,
}

type Variables = BTreeMap<String, Spanned<String>>;

impl Config {
    pub fn read(path: &Path) -> Result<Config, Error> {
        let bytes = paths::read(path)?;
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            Error::Refused(format!("{}:{line}: this is not UTF-8, which TOML requires", path.display()))
        })?;
        Config::parse(&Description { path, text }).map_err(|error| Error::Refused(error.0))
    }

    /// Its workloads, under what the user has `given` beside it. A run there, or else `args`, takes their place.
    pub fn usages(&self, mut given: Usage, args: &[OsString]) -> Vec<Usage> {
        let with_args = RunLine { args: args.into(), ..self.common.run.clone().unwrap_or_default() };
        given.run = given.run.or((!args.is_empty()).then_some(with_args));
        let listed =
            if given.run.is_some() || self.workloads.is_empty() { &[Usage::default()] } else { &self.workloads[..] };
        listed.iter().map(|usage| given.clone().over(&usage.clone().over(&self.common))).collect()
    }

    fn parse(file: &Description) -> Result<Config, DeviceError> {
        file.check_format(&file.fields::<Heading>()?.format)?;
        let top: Top = file.fields()?;
        let Top { sources, build_dir, build, cflags, program, tolerance, workload, .. } = top;
        let Top { run, stdin, inputs, environment, outputs, check, .. } = top;
        let only_one = "give only one of `sources`, `build_dir` and `build`";
        let origin = match (&sources, build_dir, build) {
            (Some(_), Some(second), _) => return Err(file.refuse(&second, only_one)),
            (Some(_), _, Some(second)) | (_, Some(_), Some(second)) => return Err(file.refuse(&second, only_one)),
            (_, Some(folder), _) => Some(Origin::Database(folder.into_inner())),
            (.., line) => line.map(|line| Origin::Command(line.into_inner())),
        };
        if let Some(wrong) = tolerance.as_ref().filter(|it| !(0.0..1.0).contains(it.get_ref())) {
            return Err(file.refuse(wrong, "expected a number from 0 to below 1, such as 1e-6"));
        }
        let words =
            |text: Spanned<String>| shlex::split(text.get_ref()).ok_or(file.refuse(&text, "a quote is not closed"));
        Ok(Config {
            sources: sources.map(Spanned::into_inner).unwrap_or_default(),
            origin,
            cflags: cflags.map(words).transpose()?,
            program,
            tolerance: tolerance.map(Spanned::into_inner),
            common: Table { name: None, run, stdin, inputs, environment, outputs, check }.checked(file)?,
            workloads: workload.into_iter().map(|table| table.checked(file)).collect::<Result<_, _>>()?,
        })
    }
}

impl Table {
    fn checked(self, file: &Description) -> Result<Usage, DeviceError> {
        let Table { name, run, stdin, inputs, environment, outputs, check } = self;
        let run = run.map(|line| line.get_ref().parse().map_err(|why: String| file.refuse(&line, &why))).transpose()?;
        let variable = |(name, value): (String, Spanned<String>)| match name.is_empty()
            || name.contains(['=', '\0'])
            || value.get_ref().contains('\0')
        {
            true => Err(file.refuse(&value, "no variable can have this name and value")),
            false => Ok((name.into(), value.into_inner().into())),
        };
        let environment = environment.into_iter().flatten().map(variable).collect::<Result<_, _>>()?;
        let (inputs, outputs) = (inputs.unwrap_or_default(), outputs.unwrap_or_default());
        Ok(Usage { name, run, stdin, inputs, environment, outputs, check })
    }
}

impl Usage {
    /// With what `base` says where this is silent. Their lists are joined.
    pub fn over(self, base: &Usage) -> Usage {
        let base = base.clone();
        let has_input = self.run.as_ref().is_some_and(|run| run.stdin.is_some());
        Usage {
            name: self.name.or(base.name),
            run: self.run.or(base.run),
            stdin: self.stdin.or(base.stdin.filter(|_| !has_input)),
            inputs: [base.inputs, self.inputs].concat(),
            environment: [base.environment, self.environment].concat(),
            outputs: [base.outputs, self.outputs].concat(),
            check: self.check.or(base.check),
        }
    }

    /// The path by which it names the program.
    pub fn program(&self) -> Option<PathBuf> {
        self.run.as_ref().map(|run| run.folder.join(&run.program)).filter(|path| path.file_name().is_some())
    }

    pub fn workload(self, here: &Path) -> Workload {
        let RunLine { folder, environment, args, stdin, .. } = self.run.unwrap_or_default();
        let home = paths::resolve(here, &folder);
        let from_home = |path: PathBuf| {
            if path.is_absolute() { path } else { paths::relative(&home, &paths::resolve(here, &path)) }
        };
        let words = Vec::from_iter(args.iter().map(|arg| arg.to_string_lossy())).join(" ");
        Workload {
            name: self.name.unwrap_or(words),
            stdin: self.stdin.map(from_home).or(stdin),
            inputs: self.inputs.into_iter().map(from_home).collect(),
            environment: [self.environment, environment].concat(),
            outputs: self.outputs.into_iter().map(|it| from_home(it.into()).to_string_lossy().into()).collect(),
            check: self.check,
            args,
            folder,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Config, DeviceError> {
        Config::parse(&Description { path: NAME.as_ref(), text })
    }

    #[test]
    fn a_wrong_field_is_refused_with_its_line() {
        for (text, start) in [
            ("build = 'make'", "1: missing field `format`"),
            ("format = 2\nlater = 1", "1: this version of hotloop reads only format 1"),
            ("format = 1\nbiuld = 'make'", "2: unknown field `biuld`"),
            ("format = 1\n[[workload]]\nrun = 'a'\nbuild = 'make'", "4: unknown field `build`"),
            ("format = 1\ninputs = 'data'", "2: invalid type"),
            ("format = 1\nbuild_dir = 'b'\nbuild = 'make'", "3: give only one of"),
            ("format = 1\n\ntolerance = 2", "3: expected a number from 0 to below 1"),
            ("format = 1\n[[workload]]\nrun = './a | sort'", "3: no shell runs it"),
        ] {
            let message = parse(text).unwrap_err().0;
            assert!(message.starts_with(&format!("{NAME}:{start}")), "{message}");
        }
    }

    #[test]
    fn workloads_add_to_what_the_top_says() {
        let text = "\u{feff}format = 1\r\nstdin = 'in'\r\ninputs = ['a']\r\nenvironment = { A = '1' }\r\n\
                    [[workload]]\r\nrun = 'cd runs && B=2 ../x 5'\r\ninputs = ['runs/b']\r\noutputs = ['runs/*.dat']";
        let Config { common, mut workloads, .. } = parse(text).unwrap();
        let workload = workloads.remove(0).over(&common).workload("/top".as_ref());
        assert_eq!((workload.stdin, workload.inputs), (Some("../in".into()), vec!["../a".into(), PathBuf::from("b")]));
        assert_eq!(workload.environment, [("A".into(), "1".into()), ("B".into(), "2".into())]);
        assert_eq!((workload.name, workload.outputs), ("5".into(), vec!["*.dat".to_owned()]));
    }
}
