//! What stands in the place of the user's loop.
//!
//! ```text
//! /* hotloop: on the GPU; a thread for each `i`. */
//! if (!hl_scale_line12(n, y, x)) {
//!     the user's loop
//!     hl_gpu_compare();
//! }
//! ```

use bstr::ByteSlice;
use hotloop_ir::print::{Needs, Printer};
use hotloop_source::Edit;
use hotloop_transform::layout;

use super::{fitted, indented, listed};
use crate::common::stand_ins::StandIns;
use crate::gpu::Offload;

/// The error is a clause.
pub fn call(offload: &Offload) -> Result<(Edit, Needs), String> {
    let (region, unit) = (&offload.region, &offload.unit);
    let (program, site) = (region.program, &region.program[region.site]);
    let mut printer = Printer::new(region);
    let prelude = printer.stmts(&region.prelude).map_err(|error| error.0)?;
    let mut stand_ins = StandIns::default();
    let arguments = unit.used_arguments().into_iter().map(|it| stand_ins.argument(region, &mut printer, &it.value));
    let arguments: Vec<String> = arguments.collect::<Result<_, _>>().map_err(|error| error.0)?;
    let StandIns { declarations, after_loop, after_call, .. } = stand_ins;
    let prelude = declarations + &prelude;
    let hl = program.prefix.apply("hl_");
    let call = listed(&format!("{hl}{}", unit.name), &arguments);
    let call = fitted(&format!("if (!{call}) {{"));
    let mut lines =
        format!("{prelude}{call}\t{}\n{after_loop}\t{hl}gpu_compare();\n}}\n{after_call}", layout::ORIGINAL);
    if !prelude.is_empty() || !layout::is_in_a_block(program, region.site) {
        lines = format!("{{\n{}}}\n", indented(&lines));
    }
    let comment = layout::comment(&[vec!["on the GPU".into()], offload.steps.clone()].concat());
    let original = layout::after_prelude(region)?;
    let text = layout::set(program, region.site, &(comment + &lines), original.as_bstr(), original.as_bstr());
    Ok((Edit::new(site.span, text), printer.finish()))
}
