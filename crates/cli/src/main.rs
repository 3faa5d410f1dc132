//! The `hotloop` command.

fn main() -> std::process::ExitCode {
    hotloop_cli::main(std::env::args_os()).into()
}
