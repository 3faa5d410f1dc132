//! Leaves a template's loop alone if another program of the build has an instance of it that this one lacks.
//! A rewritten loop names the types of the instances that it was proved for.

use std::collections::BTreeSet;
use std::path::Path;

use hotloop_ir::LoopId;
use hotloop_project::Project;
use hotloop_runner::paths::real;
use hotloop_source::{Model, NodeKind, Span};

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
    let own = instances(model, &header, span.start);
    if own.is_empty() {
        return Ok(None);
    }
    let is_known = |instance: &Option<String>| instance.is_some() && own.contains(instance);
    for (source, settings) in project.other_users_of(&header).map_err(|why| crate::Error::Refused(why.to_string()))? {
        let other = Model::parse_by(std::slice::from_ref(&source), &settings);
        if !other.is_ok_and(|other| instances(&other, &header, span.start).iter().all(is_known)) {
            return Ok(Some(format!("{} may use this template with other arguments", source.display())));
        }
    }
    Ok(None)
}

/// Those that hold the loop at `start` in the file whose real path is `header`, by their names across units, if any.
fn instances(model: &Model, header: &Path, start: u32) -> BTreeSet<Option<String>> {
    let files = model.files();
    let file = files.iter().find(|(_, file)| real(&files.folder().join(&file.path)) == header).map(|(id, _)| id);
    let is_there = |span: Span| Some(span.file) == file && span.start == start;
    let loops = model.node_ids().filter(|&node| model[node].kind.is_loop() && model[node].span.is_some_and(is_there));
    let outermost = |node| model.ancestors(node).filter(|&outer| model[outer].kind == NodeKind::Function).last();
    let functions = loops.filter_map(|node| model[outermost(node)?].declaration.as_ref());
    functions.filter(|function| function.pattern.is_some()).map(|function| function.link_name.clone()).collect()
}
