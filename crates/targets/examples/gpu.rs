//! Writes the sources of a GPU design with no profile and no check: each outermost loop that can be is offloaded.
//!
//! Usage: gpu cuda|hip|opencl exact|reorder|fast FOLDER SOURCE...

use std::error::Error;
use std::path::PathBuf;

use hotloop_analysis::Analyzer;
use hotloop_targets::gpu::{self, Model, Offload, Settings};

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    hotloop_source::with_deep_stack(|| {
        let args: Vec<String> = std::env::args().skip(1).collect();
        let [model, fp, folder, sources @ ..] = &args[..] else { return Err("see the usage in the source".into()) };
        let model = Model::ALL.into_iter().find(|it| it.name() == model).ok_or("unknown model")?;
        let source = hotloop_source::Model::parse(&sources.iter().map(PathBuf::from).collect::<Vec<_>>(), &[])?;
        let program = hotloop_ir::lower(&source);
        let settings = Settings::full(fp.parse()?);
        let (analyzer, mut offloads) = (Analyzer::new(&program, settings.fp), Vec::<Offload>::new());
        for site in program.loop_ids() {
            if offloads.iter().any(|outer| outer.runs(site)) {
                continue;
            }
            let place = program.files.describe(program[site].span);
            match gpu::offload(&analyzer, site, &settings) {
                Ok(offload) => {
                    println!("{place}: {}", offload.steps.join("; "));
                    offloads.retain(|inner| !offload.runs(inner.region.site));
                    offloads.push(offload);
                }
                Err(refusal) => println!("{place}: stays, as {}", refusal.text),
            }
        }
        let design = gpu::generate(&source, &analyzer, &offloads, model, &settings)?;
        let folder = PathBuf::from(folder);
        std::fs::create_dir_all(folder.join("gpu"))?;
        for (id, file) in program.files.iter() {
            let whole = hotloop_source::Span { file: id, start: 0, end: file.bytes().len() as u32 };
            let edits: Vec<_> = design.edits.iter().filter(|edit| edit.span.file == id).cloned().collect();
            std::fs::write(
                folder.join(file.path.file_name().unwrap_or_default()),
                program.files.edited_text(whole, &edits)?,
            )?;
        }
        design.headers.iter().try_for_each(|header| std::fs::write(folder.join(&header.name), &header.text))?;
        design.files.iter().try_for_each(|(name, text)| std::fs::write(folder.join("gpu").join(name), text))?;
        design.notes.iter().for_each(|note| println!("{note}"));
        Ok(())
    })
}
