//! A loop's line carries what the profile must say of it: `/* ENTRIES x TRIPS */`, with `?` for no count, then perhaps
//! `hot under LINE` for a loop that does nearly all the work.

use hotloop_runner::{Workload, profile};

use crate::{LIMIT, Project, compilers};

fn check(name: &str, text: &str, flags: &[&str]) {
    let project = Project::new(&[(name, text)], flags);
    let Project { program, tree, builder, .. } = &project;
    let line_of = |id: hotloop_ir::LoopId| program.files.position(program[id].span).line;
    for compiler in compilers() {
        let profile = profile(program, tree, &compiler, builder, &project.sandbox(Workload::default()), LIMIT).unwrap();
        for id in program.loop_ids() {
            let line = text.lines().nth(line_of(id) as usize - 1).unwrap();
            let expected = line.split_once("/* ").unwrap().1.trim_end_matches(" */");
            let facts = profile.loops.get(&id).cloned().unwrap_or_default();
            let mut found =
                facts.entries.zip(facts.trip_count).map_or("?".into(), |(n, trips)| format!("{n} x {trips}"));
            for (parent, _) in facts.under.iter().filter(|(_, share)| **share > 0.5) {
                found += &format!(" hot under {}", parent.map_or("none".into(), |parent| line_of(parent).to_string()));
            }
            assert_eq!(found, expected, "{} at {line}", compiler.name);
        }
    }
}

#[test]
fn time_in_callees_and_in_libm_belongs_to_the_loops_around() {
    check("steps.c", include_str!("programs/steps.c"), &["-O3", "-std=c89"]);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    check("steps.c", &format!("\u{feff}{}", include_str!("programs/steps.c").replace('\n', "\r\n")), &["-O2"]);
}

#[test]
fn inlined_templates_and_lambdas_keep_their_loops() {
    check("inlined.cpp", include_str!("programs/inlined.cpp"), &["-O3", "-std=c++17"]);
}
