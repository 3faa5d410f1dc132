//! Rewrites of the user's loops, each behind a legality check.

pub mod guard;
pub mod support;
pub mod watch;
