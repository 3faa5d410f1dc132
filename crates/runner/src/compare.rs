//! Decides whether two runs did the same.

use bstr::ByteSlice;

use crate::Outcome;

/// The most that a step of the sixth digit is worth, as a fraction of the number.
const SIXTH_DIGIT: f64 = 1e-5;

/// How far printed floating-point numbers may differ. Integers, text and binary files must always be identical.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Closeness {
    Exact,
    /// By this fraction of their value, or by one unit of their last digit if they have six.
    Within(f64),
    /// Likewise, or by one unit of any last digit, or by this fraction of the median size of the numbers printed with
    /// them. That lets through a tie that is rounded the other way and a residual that is all rounding error, so use it
    /// only when the values behind the output were compared too.
    WithinTypical(f64),
}

/// Where two outcomes first part, as a clause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Difference(pub String);

pub fn compare(expected: &Outcome, actual: &Outcome, closeness: Closeness) -> Result<(), Difference> {
    if expected.ending != actual.ending {
        return Err(Difference(format!("it ended with {}, and the original with {}", actual.ending, expected.ending)));
    }
    compare_text("stdout", &expected.stdout, &actual.stdout, closeness)?;
    compare_text("stderr", &expected.stderr, &actual.stderr, closeness)?;
    for path in expected.files.keys().chain(actual.files.keys()) {
        let name = path.display().to_string();
        match [expected, actual].map(|outcome| outcome.files.get(path)) {
            [Some(Some(expected)), Some(Some(actual))] => compare_text(&name, expected, actual, closeness)?,
            [Some(None), Some(None)] => {}
            fates => {
                let [expected, actual] =
                    fates.map(|fate| fate.map_or("left alone", |text| text.as_ref().map_or("deleted", |_| "wrote")));
                return Err(Difference(format!("it {actual} {name}, which the original {expected}")));
            }
        }
    }
    Ok(())
}

fn compare_text(name: &str, expected: &[u8], actual: &[u8], closeness: Closeness) -> Result<(), Difference> {
    if expected == actual {
        return Ok(());
    }
    if is_binary(expected) || is_binary(actual) {
        let at = shared_prefix(expected, actual);
        return Err(Difference(format!("{name} differs at byte {at}; binary data must be identical")));
    }
    let slack = match closeness {
        Closeness::Exact => None,
        Closeness::Within(relative) => Some(Slack { relative, typical: None }),
        Closeness::WithinTypical(relative) => Some(Slack { relative, typical: Some(typical_size(expected)) }),
    };
    let (mut expected_lines, mut actual_lines) = (expected.lines_with_terminator(), actual.lines_with_terminator());
    for number in 1_u64.. {
        let (expected, actual) = match (expected_lines.next(), actual_lines.next()) {
            (None, None) => break,
            (expected, actual) => (expected.unwrap_or_default(), actual.unwrap_or_default()),
        };
        let parting = match slack {
            _ if expected == actual => None,
            Some(slack) => first_mismatch(expected, actual, slack),
            None => Some([shared_prefix(expected, actual); 2]),
        };
        if let Some([in_expected, in_actual]) = parting {
            let (expected, actual) = (excerpt(expected, in_expected), excerpt(actual, in_actual));
            return Err(Difference(format!("line {number} of {name} is {actual}, and the original's is {expected}")));
        }
    }
    Ok(())
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().any(|byte| matches!(byte, 0..=6 | 14..=26 | 28..=31))
}

fn shared_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn excerpt(line: &[u8], at: usize) -> String {
    if line.is_empty() {
        return "missing".into();
    }
    let (start, end) = (at.saturating_sub(40), line.len().min(at + 40));
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let text = line[start..end].strip_suffix(b"\n").unwrap_or(&line[start..end]);
    format!("{}{:?}{}", dots(start > 0), text.as_bstr(), dots(end < line.len()))
}

#[derive(Clone, Copy)]
struct Slack {
    relative: f64,
    typical: Option<f64>,
}

/// The offsets at which two lines stop agreeing.
fn first_mismatch(expected: &[u8], actual: &[u8], slack: Slack) -> Option<[usize; 2]> {
    let (mut a, mut b) = (0, 0);
    while a < expected.len() || b < actual.len() {
        match (Number::at(expected, a), Number::at(actual, b)) {
            (Some(x), Some(y)) if expected[a..x.end] == actual[b..y.end] || x.is_close_to(&y, slack) => {
                (a, b) = (x.end, y.end);
            }
            (None, None) if expected.get(a) == actual.get(b) => (a, b) = (a + 1, b + 1),
            _ => return Some([a, b]),
        }
    }
    None
}

fn typical_size(text: &[u8]) -> f64 {
    let (mut sizes, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let number = Number::at(text, at);
        at = number.as_ref().map_or(at + 1, |number| number.end);
        sizes.extend(number.filter(|number| number.is_float).map(|number| number.value.abs()));
    }
    sizes.sort_unstable_by(f64::total_cmp);
    sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
}

/// A printed number, with the spaces that pad it.
struct Number {
    value: f64,
    /// What one step of its last digit is worth.
    unit: f64,
    is_float: bool,
    end: usize,
}

impl Number {
    fn at(text: &[u8], start: usize) -> Option<Number> {
        let run = |from: usize, is_in: fn(&u8) -> bool| from + text[from..].iter().take_while(|b| is_in(b)).count();
        let after_sign = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
        let first = run(start.min(text.len()), |byte| *byte == b' ');
        let digits = after_sign(first);
        let mut end = run(digits, u8::is_ascii_digit);
        // The digits in `x1.5` or in a hexadecimal checksum are text.
        if end == digits || (digits > 0 && is_word(&text[digits - 1])) {
            return None;
        }
        let (whole_end, mut decimals, mut exponent) = (end, 0, 0);
        if text.get(end) == Some(&b'.') && text.get(end + 1).is_some_and(u8::is_ascii_digit) {
            end = run(end + 1, u8::is_ascii_digit);
            decimals = i32::try_from(end - whole_end - 1).ok()?;
        }
        // C and C++ always print the sign of an exponent.
        if matches!(text.get(end..end + 2), Some([b'e' | b'E', b'+' | b'-'])) {
            let exponent_end = run(end + 2, u8::is_ascii_digit);
            if let Ok(value) = text[end + 1..exponent_end].to_str_lossy().parse::<i16>() {
                (exponent, end) = (i32::from(value), exponent_end);
                // `1e+06` is how `%g` prints six digits that end in zeros.
                decimals = if decimals == 0 { 5 } else { decimals };
            }
        }
        let value: f64 = text[first..end].to_str().ok()?.parse().ok()?;
        Some(Number {
            value,
            unit: 10_f64.powi(exponent - decimals),
            is_float: end > whole_end && value.is_finite(),
            end,
        })
    }

    /// `%g` drops trailing zeros, so one of the two may look like an integer, and the finer unit is the true one.
    fn is_close_to(&self, other: &Number, slack: Slack) -> bool {
        let size = self.value.abs();
        let unit =
            self.unit.min(other.unit).min(if slack.typical.is_some() { f64::INFINITY } else { SIXTH_DIGIT * size });
        let allowed = (slack.relative * size.max(slack.typical.unwrap_or(0.0))).max(unit * 1.001);
        (self.is_float || other.is_float) && allowed.is_finite() && (self.value - other.value).abs() <= allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(expected: &str, actual: &str, closeness: Closeness, agree: bool) {
        assert_eq!(compare_text("stdout", expected.as_bytes(), actual.as_bytes(), closeness).is_ok(), agree);
    }

    #[test]
    fn only_floating_point_numbers_may_move() {
        let within = Closeness::WithinTypical(1e-9);
        check("e = 1.000000000001\n", "e = 1.000000000009\n", within, true);
        check("1.2345 s", "1.2346 s", within, true);
        check("1.2345 s", "1.2347 s", within, false);
        check("1.2345 s", "1.2346 s", Closeness::Exact, false);
        check("x   9.99| 0.00", "x  10.00|-0.00", within, true);
        check("3 1.5e+10", "2.99999 1.49999e+10", within, true);
        check("0.5", "0.512", within, false);
        check("n=1000000000000", "n=1000000000001", within, false);
        check("sum 12e45", "sum 13e45", within, false);
        check("v1.2", "v1.3", within, false);
        check("1.0", "nan", within, false);
        check("1.0\n", "1.0\n\n", within, false);
        check("1.0 a", "1.0 b", within, false);
        check("\u{1}1.0", "\u{1}1.1", within, false);
    }

    #[test]
    fn a_coarse_last_digit_is_no_excuse_by_itself() {
        check("1e+06", "2e+06", Closeness::WithinTypical(1e-9), false);
        check("2.5", "2.6", Closeness::Within(1e-9), false);
        check("1e+06 2.5", "999999 2.50001", Closeness::Within(1e-9), true);
    }

    #[test]
    fn a_residual_counts_against_its_neighbours_only_on_request() {
        check("2.5 1.1e-16", "2.5 3.3e-16", Closeness::Within(1e-9), false);
        check("2.5 1.1e-16", "2.5 3.3e-16", Closeness::WithinTypical(1e-9), true);
        check("2.5 1.1e-16", "2.5 3.3e-06", Closeness::WithinTypical(1e-9), false);
    }

    #[test]
    fn the_first_difference_is_shown() {
        let difference = compare_text("out.txt", b"a\nn 4\nc\n", b"a\nn 5\nd\n", Closeness::Exact).unwrap_err();
        assert_eq!(difference.0, r#"line 2 of out.txt is "n 5", and the original's is "n 4""#);
    }
}
