//! From the source's tree to the typed form.

pub fn lower(_model: &hotloop_source::Model) -> crate::Program {
    todo!()
}
