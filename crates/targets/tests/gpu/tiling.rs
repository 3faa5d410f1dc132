//! Tiles in shared memory and in registers give the original's bits, whatever the sizes and shapes.

use std::fs;

use hotloop_analysis::FpMode;
use hotloop_targets::gpu::{Model, Settings};

use crate::harness::{Design, remarked};
use crate::platform::MODEL;

const TILES: &str = include_str!("cases/tiles.c");

fn exact() -> Settings {
    Settings::full(FpMode::Exact)
}

#[test]
fn tiles_give_the_originals_bits() {
    let design = Design::new("tiles.c", TILES, &exact());
    design.grind(&["5", "7", "9"]);
    design.reshape(9);
    design.grind(&["17", "33", "9"]);
    for sizes in [["1", "1", "0"], ["1", "1", "1"], ["15", "31", "7"], ["16", "32", "8"], ["129", "257", "35"]] {
        design.check(&sizes);
    }
}

#[test]
fn each_kind_of_tile_works_without_the_other() {
    let alone = [
        (Settings { tiles_registers: false, ..exact() }, "!register tiles"),
        (Settings { shares_memory: false, ..exact() }, "!shared memory"),
    ];
    for (settings, phrases) in alone {
        let design = Design::new("tiles.c", &remarked(TILES, phrases), &settings);
        let kernels = fs::read_to_string(design.path("gpu").join(MODEL.kernel_file())).unwrap();
        assert_eq!(
            (kernels.contains("_tile["), kernels.contains("POINTS_")),
            (settings.shares_memory, settings.tiles_registers)
        );
        design.reshape(if settings.shares_memory { 5 } else { 9 });
        design.grind(&["9", "17", "9"]);
    }
}

#[test]
fn shapes_fit_every_device() {
    for launch in Design::written("tiles.c", TILES, Model::Cuda, &exact()).launches {
        assert!(launch.shapes.len() >= 5 && launch.shapes[0].threads <= 256, "{launch:?}");
        assert!(launch.shapes.iter().all(|shape| shape.shared_bytes <= 32 << 10), "{launch:?}");
    }
}
