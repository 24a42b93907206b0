#!/usr/bin/env bash
# Installs the committed source in each way that the README offers, and runs the demo's cure with each, elsewhere.
# Unoptimised builds in the project's target folder keep it quick: the dependencies are compiled already.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tools=$("$root/scripts/fetch" tools)/env/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CARGO_TARGET_DIR=$root/target

cargo install -q --debug --locked --root git --git "file://$root" elfisolate

cargo package -q --no-verify --allow-dirty --manifest-path "$root/Cargo.toml"
tar xf "$(find "$CARGO_TARGET_DIR/package" -maxdepth 1 -name '*.crate' | sort -V | tail -1)"
cargo install -q --debug --locked --root crate --path elfisolate-*/

"$tools/maturin" build -q --locked --manifest-path "$root/Cargo.toml" --out wheels
python3 -m pip install -q --disable-pip-version-check --no-index --target wheel wheels/*.whl

for kind in git crate wheel; do
    ELFISOLATE=$work/$kind/bin/elfisolate "$root/scripts/demo.sh" | tail -1 | grep -x '1 2' > /dev/null
    echo "installed from $kind: ok"
done
