//! Decides whether a loop's iterations are independent.

use hotloop_ir::{Loop, LoopId, Program, Region};

use crate::whole::WholeProgram;
use crate::{FpMode, Independence, LoopFacts};

pub struct Analyzer<'p> {
    pub whole: WholeProgram<'p>,
    fp: FpMode,
}

impl<'p> Analyzer<'p> {
    /// Under [`FpMode::Exact`] a floating-point sum or product is a dependence.
    pub fn new(program: &'p Program, fp: FpMode) -> Analyzer<'p> {
        Analyzer { whole: WholeProgram::new(program), fp }
    }

    /// The facts of a loop as written: the worst over a template's instantiations.
    pub fn analyze(&self, _site: LoopId) -> LoopFacts<'p> {
        todo!("{:?}", self.fp)
    }

    /// The facts of a region that may have been rearranged, as by an interchange.
    pub fn analyze_region(&self, _region: Region<'p>) -> LoopFacts<'p> {
        todo!()
    }

    /// The independence of `inner`, a loop somewhere inside `outer.region.root`, if it follows from the guards of
    /// `outer` with none of its own.
    pub fn nested(&self, _outer: &Independence<'p>, _inner: &Loop) -> Option<Independence<'p>> {
        todo!()
    }
}
