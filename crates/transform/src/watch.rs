//! Tells a checking harness which memory a loop's results are in.
