//! Prints the typed form of each function: `dump SOURCES... FLAGS...`

use hotloop_ir::FunctionId;
use hotloop_source::{Model, ParseError};

fn main() -> Result<(), ParseError> {
    let (flags, sources): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let program = hotloop_ir::lower(&Model::parse(&sources.iter().map(Into::into).collect::<Vec<_>>(), &flags)?);
    println!("startup: {}", program.dump_with(&program.startup, &|var| &program[var]));
    for (index, function) in (0..).zip(&program.functions) {
        println!("{}{}: {}", function.qualifier, function.name, program.dump(FunctionId(index)));
    }
    for site in &program.loops {
        println!(
            "loop {}: {:?} {}",
            program.files.describe(site.span),
            site.form,
            site.frozen.as_deref().unwrap_or("")
        );
    }
    Ok(())
}
