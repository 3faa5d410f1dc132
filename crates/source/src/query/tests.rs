use std::path::PathBuf;

use super::{Entity, Outline, Pattern, TooManyRows};
use crate::Model;

const HEADER: &str = "#pragma once
#include <vector>
template <class T> struct Grid {
  std::vector<T> cells;
  Grid() { for (T &cell : cells) cell = 0; }
  T at(int i) const { return cells[i]; }
};
void step(double a[8][8], int n);
";

const STEP: &str = "#include \"grid.h\"
#define CLEAR(a) for (int c = 0; c < 8; c++) a[c] = 0
void step(double a[8][8], int n) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      if (j)
        while (a[i][j] > 1) a[i][j] *= (0.5);
  }
  CLEAR(a[0]);
#if 0
  do {} while (1);
#endif
}
";

const MAIN: &str = "#include \"grid.h\"
int main() {
  double a[8][8] = {};
  auto twice = [&] { step(a, 2 * 4); };
  twice();
  return Grid<int>().at(0) + Grid<float>().at(0 + 1);
  #pragma unknown to anyone
}
";

fn outline() -> (Model, Outline) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("grid.h", HEADER), ("step.cpp", STEP), ("main.cpp", MAIN)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let sources: Vec<PathBuf> = ["step.cpp", "main.cpp"].map(|name| folder.path().join(name)).into();
    let model = Model::parse(&sources, &[]).unwrap();
    let outline = Outline::new(&model);
    (model, outline)
}

/// Each cell is expected as `name@line`. The order of the files is not compared.
fn check(cases: &[(&str, &[&str])]) {
    let (model, outline) = outline();
    for (pattern, expected) in cases {
        let table = outline.query(&pattern.parse().unwrap(), None).unwrap();
        let cell = |id: &_| format!("{}@{}", outline[*id].name, model.files().position(outline[*id].span).line);
        let mut rows: Vec<String> =
            table.rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join(" ")).collect();
        rows.sort();
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        assert_eq!(rows, expected, "{pattern}");
    }
}

#[test]
fn finds_what_is_written_once_and_nothing_of_the_system() {
    check(&[
        ("f:FnDef", &["step@3", "Grid@5", "at@6", "main@2"]),
        ("FnDecl", &["step@8"]),
        ("File{*.h} => RecordDecl => FieldDecl", &["grid.h@1 Grid@3 cells@4"]),
        ("f:FnDef => l:ForLoop", &["Grid@5 @5", "step@3 @5", "step@3 @6", "step@3 @10"]),
        ("DoLoop", &[]),
        ("Lambda => Call > VarRef", &["@4 step@4 a@4"]),
        ("FnDef > Pragma", &["step@3 omp@4", "main@2 unknown@7"]),
        ("Loop => Pragma", &[]),
    ]);
}

#[test]
fn edges_limit_the_depth_and_entities_inherit() {
    check(&[
        ("FnDef{step} => a:Loop ⇒ b:Loop", &["step@3 @5 @6", "step@3 @5 @8", "step@3 @6 @8"]),
        ("a:Loop > b:Loop", &["@5 @6"]),
        ("a:Loop ={2}> b:Loop", &["@5 @6", "@6 @8"]),
        ("a:Loop ={2,3}> b:Loop", &["@5 @8", "@6 @8"]),
        ("FnDef{step} > Block > Stmt", &["step@3 @3 @5", "step@3 @3 @10"]),
        ("CondStmt => Stmt", &["@7 @8", "@7 @8"]),
        ("Assign{*=} > FloatLiteral", &["*=@8 @8"]),
    ]);
}

#[test]
fn names_filter() {
    check(&[
        ("FnDef{ ma?n , s* }", &["main@2", "step@3"]),
        ("BinaryOp{*}", &["*@4"]),
        ("Call{at}", &["at@6", "at@6"]),
        ("Assign{*=} > Subscript", &["*=@8 a@8"]),
        ("ReturnStmt > Subscript{cells}", &["@6 cells@6"]),
    ]);
}

#[test]
fn searches_below_an_item() {
    let (_, outline) = outline();
    let main = outline.ids().find(|id| outline[*id].name == "main");
    let table = outline.query(&"FnDef".parse().unwrap(), main).unwrap();
    assert_eq!(table.rows, [[main.unwrap()]]);
}

#[test]
fn refuses_a_table_without_end() {
    let model = Model::parse_text("sum.c", format!("int x = {}1;", "1 + ".repeat(300)), &[]).unwrap();
    let outline = Outline::new(&model);
    let query = |pattern: &str| outline.query(&pattern.parse().unwrap(), None).map(|table| table.rows.len());
    assert_eq!(query("a:Expr => b:Expr => c:Expr"), Err(TooManyRows));
    assert_eq!(query("a:Expr => b:Expr => c:Expr => d:Expr => Call"), Ok(0));
}

#[test]
fn a_wrong_pattern_is_pointed_at() {
    let cases = [
        ("f:FnDef => l:Forlop", "Forlop", "did you mean `ForLoop`?"),
        ("f:function", "function", "did you mean `FnDef`?"),
        ("", "", "such as `l:ForLoop`"),
        ("f:FnDef =>", "", "such as `l:ForLoop`"),
        ("f:FnDef → l:Loop", "→", "join entities with"),
        ("Loop => Loop", "Loop", "its own label"),
        ("FnDef{main", "", "close the list"),
        ("FnDef{}", "}", "between braces"),
        ("FnDef{Grid::at}", "Grid::at", "write `at`"),
        ("a:Loop ={0}> b:Loop", "0", "1 or more"),
        ("a:Loop ={99999999999999999999}> b:Loop", "99999999999999999999", "1 or more"),
        ("a:Loop ={3,2}> b:Loop", "={3,2}>", "smaller number first"),
    ];
    for (pattern, blamed, advice) in cases {
        let error = pattern.parse::<Pattern>().unwrap_err();
        assert_eq!(&pattern[error.at.clone()], blamed);
        assert!(error.advice.contains(advice) && (pattern.is_empty() || error.to_string().contains('^')), "{error}");
    }
}

#[test]
fn the_manual_lists_every_entity_under_its_parent() {
    let manual = include_str!("../../../../docs/queries.md");
    for entity in Entity::ALL {
        let Some(parent) = entity.parent() else { continue };
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{}` |", parent.name())));
        assert!(row.is_some_and(|row| row.contains(&format!("`{}`", entity.name()))), "{entity:?}");
    }
}

#[test]
fn damaged_patterns_are_answered_or_refused() {
    let (_, outline) = outline();
    let samples = [
        "f:FnDef{step, ma*} => l:ForLoop > inner:Node",
        "a:Node ={2,3}> b:WhileLoop ⇒ op:BinaryOp{*=, >}",
        "RecordDecl{Gr?d} ={4}> VarDecl",
    ];
    hotloop_random::fuzz(0..2000, &samples, |text| match String::from_utf8_lossy(text).parse::<Pattern>() {
        Ok(pattern) => outline.query(&pattern, None).is_ok(),
        Err(error) => {
            assert!(error.pattern.get(error.at.clone()).is_some() && error.to_string().contains('^'));
            false
        }
    });
}
