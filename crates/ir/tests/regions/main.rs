//! Closing and printing regions.

mod differential;
mod reprint;
