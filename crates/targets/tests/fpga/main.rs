//! Programs whose loops and functions go to an FPGA, run beside their originals.

mod damaged;
#[path = "../../examples/fpga/folder.rs"]
mod folder;
#[path = "../generated/mod.rs"]
mod generated;
mod harness;
mod host;
mod random;
mod simulated;
mod tiles;
mod vendor;
