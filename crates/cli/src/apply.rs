//! `hotloop apply`

use std::path::PathBuf;

use hotloop_flow::Direction;

use crate::{Failure, print};

#[derive(clap::Args)]
pub struct Args {
    /// The folder that `hotloop optimize` wrote
    #[arg(value_name = "DIR", default_value = "hotloop-out")]
    output: PathBuf,
    /// The design to apply [default: the best]
    #[arg(long, value_name = "NAME")]
    design: Option<String>,
    /// Take the applied design out of your files again
    #[arg(long)]
    undo: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    // It takes moments, and must not end halfway.
    ctrlc::set_handler(|| {})?;
    let direction = if args.undo { Direction::Undo } else { Direction::Apply };
    let applied = hotloop_flow::apply(&args.output, args.design.as_deref(), direction)?;
    print(&hotloop_report::applied(&applied, direction))
}
