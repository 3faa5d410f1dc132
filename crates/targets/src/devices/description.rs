//! Reads a description's fields, and refuses a wrong one with its line.

use std::path::Path;

use bstr::ByteSlice;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::DeviceError;

const FORMAT: i64 = 1;

pub struct Description<'d> {
    pub path: &'d Path,
    pub text: &'d str,
}

/// It is read first, since it says how to read the rest.
#[derive(Deserialize)]
struct Heading {
    format: Spanned<i64>,
    kind: Spanned<String>,
}

impl Description<'_> {
    pub fn name(&self) -> String {
        stem(self.path)
    }

    pub(super) fn kind(&self) -> Result<Spanned<String>, DeviceError> {
        let Heading { format, kind } = self.fields()?;
        self.check_format(&format).map(|()| kind)
    }

    pub fn check_format(&self, format: &Spanned<i64>) -> Result<(), DeviceError> {
        match *format.get_ref() {
            FORMAT => Ok(()),
            _ => Err(self.refuse(format, &format!("this version of hotloop reads only format {FORMAT}"))),
        }
    }

    pub fn fields<T: DeserializeOwned>(&self) -> Result<T, DeviceError> {
        toml::from_str(self.text).map_err(|error| {
            let why = error.message().replace("a nonzero u32", "a whole number above 0");
            let why = why.replace("u32", "a whole number").replace("f64", "a number").replace("i64", "a number");
            self.refuse_at(error.span().map_or(0, |span| span.start), &why)
        })
    }

    pub fn refuse<T>(&self, field: &Spanned<T>, why: &str) -> DeviceError {
        self.refuse_at(field.span().start, why)
    }

    fn refuse_at(&self, offset: usize, why: &str) -> DeviceError {
        let line = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        let quoted = self.text.as_bytes().lines().nth(line).filter(|_| !why.starts_with("missing field"));
        let quoted = quoted.map(|line| format!("\n  | {:.120}", line.to_str_lossy())).unwrap_or_default();
        DeviceError(format!("{}:{}: {why}{quoted}", self.path.display(), line + 1))
    }
}

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

pub fn checked<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
    is_valid: impl Fn(&T) -> bool,
    expected: &str,
) -> Result<T, D::Error> {
    Some(T::deserialize(from)?).filter(is_valid).ok_or_else(|| D::Error::custom(format!("expected {expected}")))
}

pub fn positive<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    checked(from, |value: &f64| value.is_finite() && *value > 0.0, "a number above 0")
}

/// Of a field that may be left out.
pub fn some_amount<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    positive(from).map(Some)
}

pub fn words<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    checked(from, |text: &String| text.contains(char::is_alphanumeric), "at least one word")
}

/// Those of `all` that a list names, which must be at least one.
pub fn some_of<'de, D: Deserializer<'de>, T: Copy>(
    from: D,
    all: &[T],
    name_of: fn(T) -> &'static str,
    expected: &str,
) -> Result<Vec<T>, D::Error> {
    let is_known = |name: &String| all.iter().any(|&each| name_of(each) == name);
    let is_valid = |names: &Vec<String>| !names.is_empty() && names.iter().all(is_known);
    let names = checked(from, is_valid, &format!("one or more of {expected}"))?;
    Ok(all.iter().copied().filter(|&each| names.iter().any(|name| name == name_of(each))).collect())
}
