//! Prints the syntax tree of a source, then that of each instantiation: `tree SOURCE FLAGS...`

use hotloop_source::{Model, NodeKind, ParseError};

fn main() -> Result<(), ParseError> {
    let (flags, sources): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let model = Model::parse(&sources.iter().map(Into::into).collect::<Vec<_>>(), &flags)?;
    for id in model.node_ids() {
        if model[id].kind == NodeKind::Unit || (model[id].parent.is_none() && model[id].span.is_some()) {
            print!("{}", model.dump(id));
        }
    }
    Ok(())
}
