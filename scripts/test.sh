#!/usr/bin/env bash
# Installs what is missing, then runs every format check, lint and test.
set -euo pipefail
cd "$(dirname "$0")/.."
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT

scripts/setup.sh
export PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"

# The tests' tools are fetched while the tests compile.
cargo test --workspace --no-run --quiet &
scripts/setup.sh --dev
venv=.tools/venv
pip=("$venv/bin/python" -m pip install --quiet --disable-pip-version-check)
if ! cmp -s scripts/requirements.txt "$venv/requirements.txt"; then
  python3 -m venv --clear "$venv"
  "${pip[@]}" -r scripts/requirements.txt
  cp scripts/requirements.txt "$venv/"
fi
# Apart, so that only one test reads C with it.
[ -d .tools/clang-extra ] || "${pip[@]}" --target .tools/clang-extra libclang-ng==22.1.4.2
wait $!

set -x
cargo fmt --all --check
"$venv/bin/ruff" check
"$venv/bin/ruff" format --check
"$venv/bin/mypy"
cargo clippy --workspace --all-targets -- -D warnings

# The Python tests run on the wheel, as it is installed.
rm -rf .tools/wheels
PATH="$PWD/$venv/bin:$PATH" maturin build --quiet --compression-level 1 --out .tools/wheels
"${pip[@]}" --force-reinstall .tools/wheels/*.whl
"$venv/bin/python" -m mypy.stubtest --mypy-config-file mypy.ini hotloop

# No test reads or fills the user's cache of trials, or waits for the cores.
export HOTLOOP_CACHE=off HOTLOOP_SHARE_CORES=1
# Many tests compile the same libraries: hotloop's, and Verilator's.
export CCACHE_DIR=$PWD/.tools/ccache PATH=/usr/lib/ccache:$PATH

"$venv/bin/python" -m pytest --quiet -rfEs >.tools/pytest.log 2>&1 &
status=0
# Of what passing tests print, only their notices of skipping are shown.
cargo test --workspace --no-fail-fast -- --show-output |
  sed -u '/^successes:/,/^\(failures:\|test result:\)/{/^\(skipped[: ]\|failures:\|test result:\)/!d}' || status=$?
wait $! || status=$?
cat .tools/pytest.log
exit $status
