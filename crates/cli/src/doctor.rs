//! `hotloop doctor`

use hotloop_runner::{Compiler, Family, Machine};
use hotloop_source::Model;

use crate::{Failure, print};

pub fn run() -> Result<(), Failure> {
    let mut text = String::new();
    let mut row = |tool: &str, purpose: &str, state: Result<String, String>| {
        text += &match &state {
            Ok(found) => format!("ok       {tool:<16}{purpose} ({found})\n"),
            Err(remedy) => format!("missing  {tool:<16}{purpose}\n         {remedy}\n"),
        };
        state.is_ok()
    };
    let parser = Model::parse(&[], &[]).map(|_| "loaded".into()).map_err(|error| error.to_string());
    let can_parse = row("libclang", "reads C and C++, for every command", parser);
    let mut usable = Vec::new();
    for (family, tool) in [(Family::Gcc, "GCC"), (Family::Clang, "Clang")] {
        let found = family.find().map_err(|error| error.to_string());
        let named = found.as_ref().map(|compiler| format!("{}, version {}", compiler.name, compiler.version));
        row(tool, "builds C designs", named.map_err(String::clone));
        let Ok(compiler) = found else { continue };
        let driver = compiler.driver(hotloop_ir::Language::Cpp(2017)).map(String::from);
        row("  C++", "builds C++ designs", driver.map_err(|error| error.to_string()));
        let openmp = compiler.check_openmp().map(|()| "-fopenmp".into()).map_err(|error| error.to_string());
        if row("  OpenMP", "runs loops on threads", openmp) {
            usable.push(compiler);
        }
    }
    let make = which::which("make").map(|path| path.display().to_string());
    row("make", "builds a design's folder", make.map_err(|_| "install it with: sudo apt install make".into()));

    text += &machine(usable.first())?;
    print(&text)?;
    if can_parse && !usable.is_empty() {
        return Ok(());
    }
    Err("optimize needs libclang and one compiler with OpenMP".into())
}

fn machine(compiler: Option<&Compiler>) -> Result<String, Failure> {
    let Machine { cores, threads, .. } = Machine::detect();
    let bytes = compiler.map(|compiler| compiler.vector_bytes(&["-march=native".into()])).transpose()?;
    let vectors = bytes.map_or(String::new(), |bytes| format!(", vectors: {} bits", bytes * 8));
    Ok(format!("\ncores: {cores}, threads: {threads}{vectors}\n"))
}
