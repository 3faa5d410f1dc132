use serde_json::{Value, json};

use crate::{Folder, assert_mentions};

const NEST: &str = "void clear(int a[4][4]) {
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < N; j++)
            a[i][j] = 0;
    }
}
";

#[test]
fn prints_a_table_however_the_file_was_saved() {
    let saved = [b"\xef\xbb\xbf", NEST.replace('\n', "\r\n").as_bytes(), b"// caf\xe9\r\n"].concat();
    for bytes in [NEST.as_bytes(), &saved] {
        let table = Folder::with(&[("a b.c", bytes)]).hotloop("query 'f:FnDef > l:Loop' 'a b.c' -DN=4").result();
        assert_eq!(table, "f              l\na b.c:1 clear  a b.c:2 for (int i = 0; i < 4; i++)\n1 match\n");
    }
}

#[test]
fn json_has_a_row_for_each_match() {
    let folder = Folder::with(&[("a.c", NEST.as_bytes())]);
    let found: Value =
        serde_json::from_str(&folder.hotloop("query --json 'Loop > l:Loop' a.c -DN=4").result()).unwrap();
    assert_eq!(found["labels"], json!(["Loop", "l"]));
    let inner = json!({"entity": "ForLoop", "name": null, "file": "a.c", "line": 3, "column": 9, "end_line": 4,
                       "text": "for (int j = 0; j < N; j++)"});
    assert_eq!(found["rows"][0]["l"], inner);
    assert_eq!(folder.hotloop("query Call a.c -DN=4").result(), "0 matches\n");
}

#[test]
fn a_wrong_pattern_is_wrong_usage() {
    let ran = Folder::with(&[("a.c", NEST.as_bytes())]).hotloop("query 'f:FnDef => l:Forlop' a.c");
    assert_eq!(ran.status, Some(2));
    assert_mentions(&ran.stderr, &["unknown entity `Forlop`", "^^^^^^ did you mean `ForLoop`?"]);
}
