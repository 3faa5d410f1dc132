//! GPU designs, run on a device and under its sanitizer.

#[path = "../generated/mod.rs"]
mod generated;
mod harness;
mod mapping;
mod platform;
mod precision;
mod random;
mod residence;
mod rows;
mod tiling;
