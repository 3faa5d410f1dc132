#!/usr/bin/env bash
# Installs what is missing, builds hotloop, and optimises the N-body example into hotloop-out/.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
export PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
cargo run --release --bin hotloop -- optimize examples/nbody.cpp -- 4096 10
