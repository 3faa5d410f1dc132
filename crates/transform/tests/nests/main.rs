//! The rewrites that reorder a loop's work: each accepted one must keep the program's output.

mod cases;
mod dependences;
mod programs;
mod random;
#[expect(dead_code, reason = "the other suite uses the rest")]
#[path = "../transform/scratch.rs"]
mod scratch;
