//! `hotloop query`

use clap::error::ErrorKind;
use hotloop_source::query::{Entity, Item, Outline, Pattern};
use hotloop_source::{Files, Model};
use serde_json::{Map, Value, json};

use crate::sources::Sources;
use crate::{Failure, print};

#[derive(clap::Args)]
#[command(after_help = entities())]
pub struct Args {
    /// Entities joined by => (anywhere inside), > (directly inside) or ={3}> (at most 3 levels down), each with an
    /// optional label and names: 'f:FnDef{main, step*} => l:ForLoop'
    pattern: String,
    #[command(flatten)]
    pub sources: Sources,
    /// Print {"labels": [...], "rows": [...]}
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let pattern: Pattern = args.pattern.parse().unwrap_or_else(|error| {
        clap::Error::raw(ErrorKind::InvalidValue, format!("{error}\n`hotloop query --help` lists the entities.\n"))
            .exit()
    });
    args.sources.read(|model, _| show(model, &pattern, args.json))?
}

fn show(model: &Model, pattern: &Pattern, is_json: bool) -> Result<(), Failure> {
    let (files, outline) = (model.files(), Outline::new(model));
    let table = outline.query(pattern, None)?;
    if is_json {
        let row = |row: &Vec<_>| {
            table.labels.iter().cloned().zip(row.iter().map(|id| as_json(files, &outline[*id]))).collect()
        };
        let rows: Vec<Map<String, Value>> = table.rows.iter().map(row).collect();
        return print(&format!("{:#}\n", json!({"labels": table.labels, "rows": rows})));
    }
    let rows = table.rows.iter().map(|row| row.iter().map(|id| outline[*id].summary(files)).collect());
    print(&format!("{}\n", hotloop_report::matches(&table.labels, rows)))
}

fn entities() -> String {
    let children = |parent: &Entity| {
        let inheriting = Entity::ALL.iter().filter(|entity| entity.parent() == Some(*parent));
        let names: Vec<&str> = inheriting.map(|entity| entity.name()).collect();
        (!names.is_empty()).then(|| format!("\n  {:<9} {}", parent.name(), names.join(" ")))
    };
    format!(
        "Each entity also matches those on its right:{}",
        Entity::ALL.iter().filter_map(children).collect::<String>()
    )
}

fn as_json(files: &Files, item: &Item) -> Value {
    let start = files.position(item.span);

    json!({
        "entity": item.entity.name(),
        "name": Some(&item.name).filter(|name| !name.is_empty()),
        "file": files.path(item.span).to_string_lossy(),
        "line": start.line,
        "column": start.column,
        "end_line": item.end_line(files),
        "text": item.first_line(files),
    })
}
