//! The headers that rewritten code includes.

use bstr::BString;
use hotloop_ir::print::Needs;
use hotloop_ir::{LoopId, Program};
use hotloop_source::{Edit, FileId};

/// The C names of the math functions that have a vector version, `hl_NAME`.
pub const VECTOR_MATH: &[&str] = &[];

/// What one rewritten loop needs beside its own text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Support {
    pub needs: Needs,
    /// It calls functions of `hotloop_guard.h`.
    pub guards: bool,
}

/// A new header, to be saved in the folder of one of the user's files.
pub struct Header {
    pub beside: FileId,
    pub name: &'static str,
    pub text: BString,
}

/// The `#include` lines, accessors and headers that these loops need, each once.
pub fn gather(_program: &Program, _loops: &[(LoopId, &Support)]) -> (Vec<Edit>, Vec<Header>) {
    todo!()
}
