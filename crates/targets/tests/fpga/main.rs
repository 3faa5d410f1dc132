//! Programs whose loops and functions go to an FPGA, run beside their originals.

#[path = "../../examples/fpga/folder.rs"]
mod folder;
#[path = "../generated/mod.rs"]
mod generated;
mod harness;
mod damaged;
mod host;
mod random;
mod simulated;
mod tiles;
mod vendor;
