//! Prints tiled loops for a high-level synthesis tool, with the user's nest as the fallback.
//!
//! Legality: the tiles were checked against the nest's dependences, which are exact where its guards hold.

use bstr::{BString, ByteSlice};
use hotloop_analysis::{Footprint, Guard};
use hotloop_ir::closed::innermost;
use hotloop_ir::print::{Printer, Unprintable, placeholder};
use hotloop_ir::simplify::for_each_list;
use hotloop_ir::{Stmt, StmtKind, Type};
use hotloop_poly::hls::{Hazards, LoopFacts, Tiled};

use crate::fallback::{Tests, behind};
use crate::support::Support;
use crate::{layout, make};

/// One statement for the place of the nest. The error is a clause.
pub fn render(tiled: &Tiled) -> Result<(BString, Support), String> {
    write(tiled).map_err(|why| why.0)
}

fn write(tiled: &Tiled) -> Result<(BString, Support), Unprintable> {
    let (region, mut body) = (&tiled.region, tiled.body.clone());
    for_each_list(&mut body, &mut |list| {
        for stmt in list {
            let StmtKind::Loop(repeated) = &mut stmt.kind else { continue };
            let lines = tiled.facts(repeated).filter(|facts| facts.is_innermost).map(|facts| pragmas(tiled, facts));
            repeated
                .body
                .splice(0..0, lines.into_iter().flatten().map(|it| Stmt::verbatim(format!("#pragma HLS {it}"))));
        }
    });
    let mut printer = Printer::new(region);
    printer.keep_text(&tiled.unused);
    printer.use_hls_idioms();
    let mut guards = Vec::new();
    for guard in &tiled.guards {
        guards.extend(without_calls(&mut printer, tiled, guard)?.unwrap_or_else(|| vec![guard.clone()]));
    }
    let (whole, needs_header) = if guards.is_empty() {
        ([vec![Stmt::verbatim("{")], body, vec![Stmt::verbatim("}")]].concat(), false)
    } else {
        let tests = Tests { runs: "", guards: &guards, assumptions: &[], allocations: &[] };
        behind(&mut printer, region, &tests, Vec::new(), body, true)?
    };
    let lines = layout::comment(&tiled.steps) + &printer.stmts(&whole)?;
    let lines = lines.lines().flat_map(|line| {
        let marked = line.strip_suffix(layout::ORIGINAL).map(|tabs| format!("{tabs}#pragma hotloop fallback\n"));
        marked.into_iter().chain([format!("{line}\n")])
    });
    let (lines, mut needs) = (lines.collect::<String>(), printer.finish());
    needs.hls_macros =
        ["HL_MIN(", "HL_MAX(", "HL_APART("].iter().any(|name| lines.contains(&region.program.prefix.apply(name)));
    let original = region.program.files.text(region.span);
    let text = layout::set(region.program, region.site, &lines, original.as_bstr(), original.as_bstr());
    Ok((text, Support { needs, guards: needs_header }))
}

fn pragmas(tiled: &Tiled, facts: &LoopFacts) -> Vec<String> {
    let mut lines = vec!["pipeline II=1".to_owned()];
    for (&var, &(mut hazards)) in &facts.hazards {
        let ty = &tiled.region.var(var).ty;
        // Vitis HLS takes no such claim about a member.
        if matches!(innermost(ty.element().unwrap_or(ty)), Type::Record(_)) {
            continue;
        }
        let absent = match hazards {
            Hazards::NONE => vec![String::new()],
            _ => hazards.named().into_iter().filter(|it| !*it.1).map(|it| format!(" direction={}", it.0)).collect(),
        };
        let name = placeholder(var);
        lines.extend(absent.iter().map(|it| format!("dependence variable={name} type=inter{it} dependent=false")));
    }
    // In a flattened nest, the claims would also cover the iterations of the loops around this one.
    lines.extend((lines.len() > 1).then(|| "loop_flatten off".into()));
    lines
}

/// A test of single ranges as plain comparisons, which a host can make for hardware.
fn without_calls(printer: &mut Printer, tiled: &Tiled, guard: &Guard) -> Result<Option<Vec<Guard>>, Unprintable> {
    let Guard::Apart { written, others } = guard else { return Ok(None) };
    let mut ends = |footprint: &Footprint| -> Result<Option<String>, Unprintable> {
        let Some((first, end)) = footprint.range.as_ref().filter(|_| footprint.walk.is_empty()) else {
            return Ok(None);
        };
        let [first, end] = [first, end].map(|by| printer.expr(&make::advance(footprint.base.clone(), by.clone())));
        // The preprocessor would split `Grid<2, 3>::cells` at its comma.
        Ok(Some([first?, end?].map(|it| if it.contains(',') { format!("({it})") } else { it }).join(", ")))
    };
    let Some(own) = ends(written)? else { return Ok(None) };
    let others = others.iter().map(ends).collect::<Result<Option<Vec<_>>, _>>()?;
    let apart = printer.prefix().apply("HL_APART");
    let test = |other| Guard::Holds(make::text(&tiled.region, &format!("{apart}({own}, {other})"), Type::Bool));
    Ok(others.map(|all| all.into_iter().map(test).collect()))
}
