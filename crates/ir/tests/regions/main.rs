//! Closing and printing regions.

mod differential;
mod reprint;
mod wording;
