//! The shell and its simulation, around a core whose accesses a C++ script chooses and checks.
//!
//! `HOTLOOP_SEEDS=100..200` runs other seeds than the usual few.

mod buffers;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use hotloop_rtl::shell::{Buffer, shell};
use hotloop_rtl::{ArrayPorts, BankPorts, Design, Family, Interface, Port};
use hotloop_targets::fpga::simulation;
use minijinja::{Value, context, render};

/// A bank's offset and bytes, its read ports, and whether it is written.
type Bank = (u32, u32, u32, bool);

fn array(name: &str, row_bytes: u32, banks: &[Bank], buffer: Buffer) -> ArrayPorts {
    let bank = |&(offset, bytes, reads, is_written): &Bank| BankPorts {
        offset,
        width: 8 * bytes,
        reads: (0..reads).map(|at| format!("{name}_byte{offset}_read{at}")).collect(),
        write: is_written.then(|| format!("{name}_byte{offset}_write")),
    };
    let banks = banks.iter().map(bank).collect();
    ArrayPorts { name: name.into(), row_bytes, banks, buffer, row_sources: BTreeMap::new() }
}

/// The first read ports of all its banks share their row, and so do the write ports.
fn with_shared_rows(mut array: ArrayPorts) -> ArrayPorts {
    for bank in &array.banks {
        array.row_sources.extend(bank.reads.first().map(|port| (port.clone(), "read".into())));
        array.row_sources.extend(bank.write.iter().map(|port| (port.clone(), "write".into())));
    }
    array
}

/// `program.cpp` knows the first three by their places.
fn arrays() -> Vec<ArrayPorts> {
    let (resident, tiled) = (Buffer::resident, Buffer::tiled);
    let gaps = [(0, 8, 1, true), (12, 4, 2, false), (24, 1, 0, true), (32, 8, 0, false), (48, 8, 1, false)];
    let packed = [(0, 1, 1, true), (1, 4, 1, true)];
    vec![
        array("streams", 4, &[(0, 4, 3, true)], tiled(4, 4096, 4)),
        array("results", 1, &[(0, 1, 0, true)], tiled(1, 1024, 1)),
        array("table", 2, &[(0, 2, 2, false)], resident(2, 1024)),
        array("untouched", 4, &[(0, 4, 0, false)], resident(4, 1)),
        array("conflicts", 8, &[(0, 8, 4, true)], tiled(8, 1, 1)),
        array("Table", 1, &[(0, 1, 1, false)], tiled(1, 64, 2)),
        with_shared_rows(array("gaps", 56, &gaps, tiled(56, 8, 2))),
        array("packed", 5, &packed, tiled(5, 1, 1)),
        array("pairs", 12, &[(0, 4, 0, true), (8, 4, 0, true)], tiled(12, 16, 2)),
        with_shared_rows(array("whole_gaps", 56, &gaps, resident(56, 64))),
        array("whole_packed", 5, &packed, resident(5, 16)),
        array("whole_pairs", 6, &[(0, 2, 0, true), (2, 2, 0, true)], resident(6, 8)),
        array("whole_bytes", 1, &[(0, 1, 1, true)], resident(1, 32)),
    ]
}

fn ports(arrays: &[ArrayPorts]) -> Vec<Value> {
    let mut ports = Vec::new();
    for (number, array) in arrays.iter().enumerate() {
        let mut leaders = BTreeMap::new();
        for bank in &array.banks {
            for name in bank.reads.iter().chain(&bank.write) {
                let leader = *leaders.entry(array.row_sources.get(name).unwrap_or(name)).or_insert(ports.len());
                let (writes, latency) = (bank.write.as_ref() == Some(name), array.buffer.read_latency);
                ports.push(context!(name, array => number, offset => bank.offset, width => bank.width, writes, latency, leader));
            }
        }
    }
    ports
}

fn design(name: &str, widths: &[u32], arrays: Vec<ArrayPorts>) -> Design {
    let numbers = |side: &str| widths.iter().map(|&width| Port { name: format!("x{width}_{side}"), width }).collect();
    let text = render!(include_str!("core.v.j2"), name, widths, ports => ports(&arrays)) + "\n";
    let core = Interface {
        module: format!("{name}_core"),
        inputs: numbers("in"),
        outputs: numbers("out"),
        arrays,
        overlaps: false,
    };
    Design {
        files: vec![(format!("{name}_core.v"), text)],
        shell: shell(name, &core, Family::Alm),
        core,
        ..Design::default()
    }
}

fn run(folder: &Path, program: &str, args: &[&str]) {
    let output = Command::new("timeout").args(["600", program]).args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{program} {args:?}\n{}", String::from_utf8_lossy(&output.stderr));
}

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fpga shell");
    let _ = fs::remove_dir_all(&folder);
    let backend =
        simulation::backend(&[design("scripted", &[1, 13, 32, 45, 64], arrays()), design("bare", &[], vec![])]);
    let own = [
        ("fpga/backend.h", include_str!("../../src/fpga/runtime/backend.h").into()),
        ("fpga/update.sh", include_str!("../../src/common/update.sh").into()),
        ("script.h", render!(include_str!("script.h.j2"), ports => ports(&arrays()))),
        ("program.cpp", include_str!("program.cpp").into()),
        ("Makefile", backend.rules + include_str!("program.mk")),
    ];
    for (path, text) in backend.files.into_iter().chain(own.map(|(path, text)| (path.into(), text))) {
        fs::create_dir_all(folder.join(&path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), text).unwrap();
    }
    folder
});

fn check(args: &[&str]) {
    static BUILT: LazyLock<()> = LazyLock::new(|| run(&FOLDER, "make", &["-j2", "program"]));
    *BUILT;
    run(&FOLDER, "./program", args);
}

#[test]
fn the_verilog_is_clean_and_the_header_is_c() {
    run(&FOLDER, "make", &["lint", "header"]);
}

#[test]
fn random_accesses_match_a_plain_memory_or_fault() {
    let seeds = hotloop_random::seeds(0..4);
    check(&["random", &seeds.start.to_string(), &seeds.end.to_string()]);
}

#[test]
fn no_data_moves_more_often_than_it_must() {
    check(&["traffic"]);
}

#[test]
fn hangs_bus_errors_and_oversized_windows_are_reported_and_survived() {
    check(&["failures"]);
}

#[test]
fn registers_read_back_and_each_kernel_has_its_launch_function() {
    check(&["registers"]);
}
