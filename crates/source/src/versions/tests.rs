use std::fs;

use super::*;
use crate::instrument::Pending;

fn project() -> (tempfile::TempDir, History, Arc<Snapshot>) {
    let folder = tempfile::Builder::new().prefix("my project").tempdir().unwrap();
    for (name, text) in [
        ("shape.h", "#pragma once\nstruct box { int sides[2]; };\nint area(struct box *b);\n"),
        ("area.c", "#include \"shape.h\"\nint area(struct box *b) {\n  return b->sides[0] * b->sides[1];\n}\n"),
        (
            "sum.c",
            "int sum(int *p, int n) {\n  int s = 0;\n#pragma hotloop extent(p[0:n])\n  for (int i = 0; i < n; i++) s += p[i];\n  return s;\n}\n",
        ),
        ("main.c", "#include \"shape.h\"\nint main(void) {\n  struct box b = {{2, 3}};\n  return area(&b);\n}\n"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let settings = Settings { folder: folder.path().into(), fp: "reorder".into(), ..Settings::default() };
    let (history, first) = History::new(&["./area.c".into(), "sum.c".into(), "main.c".into()], settings).unwrap();
    (folder, history, first)
}

fn first_match(snapshot: &Snapshot, pattern: &str) -> ItemId {
    *snapshot.outline.query(&pattern.parse().unwrap(), None).unwrap().rows[0].last().unwrap()
}

fn commit(
    history: &History,
    base: &Snapshot,
    pattern: &str,
    position: &str,
    code: &str,
) -> Result<Arc<Snapshot>, VersionError> {
    let (mut pending, item) = (Pending::default(), first_match(base, pattern));
    pending.instrument(&base.model, &base.outline, item, position.parse().unwrap(), code.as_bytes()).unwrap();
    history.commit(base, &Changes { edits: pending.edits(), ..Changes::default() }, code)
}

fn everything(model: &Model) -> String {
    format!("{:?} {:?} {:?} {:?}", model.files, model.nodes, model.types, model.pragmas)
}

#[test]
fn a_commit_parses_only_what_it_affects_and_equals_a_fresh_parse() {
    let (_folder, history, first) = project();
    for (pattern, code, expected) in
        [("FnDef{area}", "double unused[3];", &["area.c"][..]), ("RecordDecl", "int more;", &["area.c", "main.c"])]
    {
        let next = commit(&history, &first, pattern, "begin", code).unwrap();
        assert_eq!(next.parsed_sources().collect::<Vec<_>>(), expected);
        assert_eq!(everything(&next.model), everything(&history.parse(&next.version, None).unwrap().0));
    }
}

#[test]
fn a_failed_commit_adds_nothing() {
    let (_folder, history, first) = project();
    let message = commit(&history, &first, "FnDef{main}", "begin", "oops();; +").unwrap_err().to_string();
    assert!(message.starts_with("main.c:"), "{message}");
    assert_eq!(history.versions().len(), 1);
}

#[test]
fn an_item_is_followed_through_edits() {
    let (_folder, history, first) = project();
    let second = commit(&history, &first, "FnDef{sum}", "begin", "for (;0;);").unwrap();
    let third = commit(&history, &second, "DeclStmt", "replace", "int t = 1, s = 0;").unwrap();
    let followed = |pattern| {
        let found = history.follow(&first.mark(first_match(&first, pattern)), &third);
        found.map(|id| third.outline[id].first_line(third.model.files()))
    };
    assert_eq!(followed("Loop").unwrap(), "for (int i = 0; i < n; i++) s += p[i];");
    assert_eq!(followed("DeclStmt").unwrap(), "int t = 1, s = 0;");
    assert_eq!(followed("VarDecl{s}"), None);
}

#[test]
fn a_store_outlives_the_sources_and_takes_commits_from_two_processes() {
    let (folder, history, first) = project();
    let store = tempfile::tempdir().unwrap();
    history.save(store.path()).unwrap();
    history.set_head(0).unwrap();
    let (other, _) = History::open(store.path()).unwrap();
    commit(&history, &first, "RecordDecl", "end", "int one;").unwrap();
    drop(folder);
    let second = commit(&other, &other.checkout(0).unwrap(), "RecordDecl", "end", "int two;").unwrap();
    assert_eq!((second.version.number, second.version.parent), (2, Some(0)));

    let (reopened, _) = History::open(store.path()).unwrap();
    let [one, two] = [1, 2].map(|number| reopened.checkout(number).unwrap());
    let changes = diff(&one.version.files, &two.version.files).to_string();
    assert!(changes.contains("-    int one;\n+    int two;"), "{changes}");
    assert!(reopened.save(store.path().join("versions").as_path()).is_err());

    fs::write(store.path().join("store.json"), r#"{"format": 2}"#).unwrap();
    assert!(History::open(store.path()).err().unwrap().to_string().contains("format 2"));
}
