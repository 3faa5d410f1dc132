//! Rewrites of the user's loops, each behind a legality check.
//!
//! A [`Nest`] is a loop with its proof. A [`Recipe`] names the rewrites to make, and [`render`] makes them and prints
//! the result behind its guards.

pub mod affine;
pub mod bytes;
mod cost;
pub mod dataflow;
mod fallback;
pub mod guard;
pub mod hls;
mod in_place;
mod interchange;
mod kernel;
pub mod layout;
pub mod make;
pub mod pipeline;
mod recipe;
mod render;
pub mod rewrite;
mod scalar;
mod shorten;
pub mod support;
mod threads;
mod vector;
pub mod watch;

pub use interchange::interchanged;
pub use kernel::Nest;
pub use recipe::Recipe;
pub use render::{Knobs, Rendered, refuse_fixed_text, render, render_alike};
pub use shorten::Shortening;
pub use threads::{Threshold, threshold};
pub use vector::{Vectorised, Vectors};
