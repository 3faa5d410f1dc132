//! Unified diffs that `patch -p1` and `git apply` turn back into the same bytes.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::{BString, ByteVec};
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};

const CONTEXT_LINES: usize = 3;

/// Empty if nothing changed. `old` is `None` for a new file.
pub fn unified_diff(path: &Path, old: Option<&[u8]>, new: &[u8]) -> BString {
    let (before, after) = (lines(old.unwrap_or_default()), lines(new));
    let hunks = group_diff_ops(capture_diff_slices(Algorithm::Patience, &before, &after), CONTEXT_LINES);
    let mut patch = BString::default();
    if !hunks.is_empty() {
        let old_name = if old.is_some() { name("a", path) } else { "/dev/null".into() };
        patch.push_str(format!("--- {old_name}\n+++ {}\n", name("b", path)));
    }
    for hunk in hunks {
        patch.push_str(format!("{}\n", UnifiedHunkHeader::new(&hunk)));
        for change in hunk.iter().flat_map(|op| op.iter_changes(&before, &after)) {
            patch.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            patch.push_str(change.value());
            if !patch.ends_with(b"\n") {
                patch.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
    patch
}

/// To `patch`, a carriage return is part of its line.
fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

/// In C's quotes where it is not plain.
fn name(side: &str, path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"\\".contains(byte);
    let spell = |byte: &u8| match is_plain(byte) || *byte == b' ' {
        true => char::from(*byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    let quote = if bytes.iter().all(is_plain) { "" } else { "\"" };
    format!("{quote}{side}/{}{quote}", bytes.iter().map(spell).collect::<String>())
}
