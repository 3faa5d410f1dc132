//! `hotloop._native`: the core's objects for Python. The package around it gives them their public form.

mod analyses;
mod background;
mod errors;
mod execution;
mod flow;
mod fpga;
mod model;
mod node;
mod poly;
mod rewrites;
mod setup;
mod table;
mod tasks;
mod tools;
mod workbench;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::analyses::{analyze, dependences, hot_loops, observe, static_intensity, trip_counts};
    #[pymodule_export]
    use crate::background::interrupt;
    #[pymodule_export]
    use crate::flow::{Steps, apply, devices, read_back, summary};
    #[pymodule_export]
    use crate::fpga::{Goals, Project, fpga_devices, hindrances, read_report};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::node::Node;
    #[pymodule_export]
    use crate::poly::poly;
    #[pymodule_export]
    use crate::rewrites::{
        distribute, fuse, interchange, loop_to_function, parallelize, remove_array_accumulation, single_precision,
        tile, unroll,
    };
    #[pymodule_export]
    use crate::table::{Row, Table};
    #[pymodule_export]
    use crate::tools::{Binary, Referee, compilers, is_faster, machine};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn load_parser(flags: Vec<String>) {
        hotloop_source::load_parser(flags);
    }

    /// Runs the `hotloop` command, and gives its exit status.
    #[pyfunction]
    fn main(py: Python, args: Vec<OsString>) -> PyResult<u8> {
        _ = hotloop_cli::OWN_COMMAND.set(crate::execution::own_command(py)?);
        Ok(py.detach(|| hotloop_cli::main(args.into_iter())))
    }
}
