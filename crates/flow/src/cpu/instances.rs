//! Leaves a template's loop alone if another program of the build has an instance of it that this one lacks.
//! A rewritten loop names the types of the instances that it was proved for.

use std::collections::BTreeSet;
use std::path::Path;

use hotloop_ir::LoopId;
use hotloop_project::Project;
use hotloop_runner::paths::real;
use hotloop_source::{Model, NodeId, NodeKind, Span};

use super::Session;

pub fn spare_foreign_instances(session: &mut Session) -> Result<(), crate::Error> {
    let Some(project) = &session.options.project else { return Ok(()) };
    let model = session.source.model();
    let mut spared = Vec::new();
    for id in session.hot.iter().map(|hot| hot.id) {
        spared.extend(objection(project, model, session.program[id].span)?.map(|why| (id, why)));
    }
    let is_spared = |id: LoopId| spared.iter().any(|(other, _)| *other == id);
    session.hot.retain(|hot| !is_spared(hot.id));
    session.hot.iter_mut().for_each(|hot| hot.rival = hot.rival.filter(|&outer| !is_spared(outer)));
    for (id, why) in spared {
        session.loops.entry(id).and_modify(|result| result.left_alone = Some(why));
    }
    Ok(())
}

fn objection(project: &Project, model: &Model, span: Span) -> Result<Option<String>, crate::Error> {
    let header = real(&model.files().folder().join(model.files().path(span)));
    let is_in_instance =
        |node| model.ancestors(node).any(|it| model[it].declaration.as_ref().is_some_and(|it| it.pattern.is_some()));
    if !copies(model, &header, span.start).any(is_in_instance) {
        return Ok(None);
    }
    let own = instances(model, &header, span.start);
    for (source, settings) in project.other_users_of(&header).map_err(|why| crate::Error::Refused(why.to_string()))? {
        let name = source.display();
        match Model::parse_by(std::slice::from_ref(&source), &settings) {
            Ok(other) if instances(&other, &header, span.start).is_subset(&own) => {}
            Ok(_) => return Ok(Some(format!("{name} uses this template with other arguments"))),
            Err(_) => {
                return Ok(Some(format!("{name} may use this template with other arguments, and can't be parsed")));
            }
        }
    }
    Ok(None)
}

/// The nodes of the loop that starts at `start` in the file whose real path is `header`.
fn copies<'m>(model: &'m Model, header: &Path, start: u32) -> impl Iterator<Item = NodeId> + use<'m> {
    let files = model.files();
    let file = files.iter().find(|(_, file)| real(&files.folder().join(&file.path)) == header).map(|(id, _)| id);
    let is_there = move |span: Span| Some(span.file) == file && span.start == start;
    model.node_ids().filter(move |&node| model[node].kind.is_loop() && model[node].span.is_some_and(is_there))
}

/// Each by what tells apart the functions around it.
fn instances(model: &Model, header: &Path, start: u32) -> BTreeSet<Vec<String>> {
    let identity = |function: NodeId| {
        let declared = model.declared(function);
        let ty = model[function].ty.map_or("", |ty| &model[ty].spelling);
        declared.link_name.clone().unwrap_or_else(|| format!("{}{ty}", declared.qualifier))
    };
    let around =
        |node| model.ancestors(node).filter(|&it| model[it].kind == NodeKind::Function).map(identity).collect();
    copies(model, header, start).map(around).collect()
}
