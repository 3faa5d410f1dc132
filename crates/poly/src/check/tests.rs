use hotloop_analysis::whole::WholeProgram;
use hotloop_ir::{LoopId, Region};

use super::*;
use crate::dependences::dependences;

const THREADS: Kind = Kind::Threads { chunk: None };

/// Checks a nest over `i` and `j` of one statement, with a loop of each kind over each row, for the instances in `part`.
fn verdict(statement: &str, loops: &[(Kind, Index)], part: Condition) -> Result<bool, Refusal> {
    let text = format!(
        "double a[99][99], s[99]; void f(int n) {{ for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) {statement}; }}"
    );
    let program = hotloop_ir::lower_text("nest.c", text).unwrap();
    let whole = WholeProgram::new(&program);
    let region = Region::close(&program, LoopId(0), program[LoopId(0)].functions[0]).unwrap();
    let scop = Scop::new(&whole, region, &|_| None).unwrap();
    let sets = scop.sets();
    let rows = loops.iter().map(|(_, row)| row.clone()).collect();
    let leaf = Tree::Leaf(Piece { statement: 0, part, rows, product: None, work: 1 });
    let tree = loops.iter().rev().fold(leaf, |body, (kind, _)| Tree::repeat(*kind, body));
    check(&sets, &scop, &dependences(&sets, &scop).unwrap(), &tree)
}

#[test]
fn only_schedules_that_keep_every_dependence_pass() {
    let (i, j, serial) = (dim(0), dim(1), Kind::Serial);
    let (diagonal, sum) = ("a[i][j] = a[i - 1][j + 1]", "s[i] += a[i][j]");
    for (statement, loops, expected) in [
        (diagonal, vec![(serial, i.clone()), (Kind::Vector, j.clone())], Ok(false)),
        (diagonal, vec![(THREADS, &i + &j), (serial, i.clone())], Ok(false)),
        (diagonal, vec![(serial, j.clone()), (serial, i.clone())], Err(Refusal::Illegal)),
        (diagonal, vec![(THREADS, i.clone()), (serial, j.clone())], Err(Refusal::Illegal)),
        (diagonal, vec![(Kind::Jam(4), i.clone()), (serial, j.clone())], Err(Refusal::Illegal)),
        (diagonal, vec![(serial, j.floor(8)), (serial, i.clone()), (serial, j.clone())], Err(Refusal::Illegal)),
        (diagonal, vec![(serial, i.floor(2)), (Kind::Vector, j.clone())], Err(Refusal::Illegal)),
        (sum, vec![(serial, j.clone()), (Kind::Vector, i.clone())], Ok(false)),
        (sum, vec![(THREADS, i.clone()), (Kind::Vector, j.clone())], Ok(true)),
        (sum, vec![(serial, i.clone()), (THREADS, j.clone())], Err(Refusal::Illegal)),
    ] {
        assert_eq!(verdict(statement, &loops, Condition::ALWAYS), expected, "{statement} in {loops:?}");
    }
    assert_eq!(verdict(sum, &[(serial, i.clone()), (serial, j.clone())], j.below(i)), Err(Refusal::Illegal));
}
