#!/usr/bin/env bash
# Installs the committed source in each way that the README offers, and runs the demo's cure with each, elsewhere.
# Unoptimised builds in the project's target folder keep it quick: the dependencies are compiled already.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CARGO_TARGET_DIR=$root/target
install=(cargo install -q --debug --locked --config profile.dev.package.elfisolate.opt-level=0)

"${install[@]}" --root git --git "file://$root" elfisolate

cargo package -q --no-verify --allow-dirty --manifest-path "$root/Cargo.toml"
tar xf "$(find "$CARGO_TARGET_DIR/package" -maxdepth 1 -name '*.crate' | sort -V | tail -1)"
"${install[@]}" --root crate --path elfisolate-*/

# zig compiles the dependencies again, which is quickest with no optimisation at all.
CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=0 "$root/scripts/wheel" --debug --out wheels
basename wheels/*.whl | grep manylinux2014_x86_64
python3 -m pip install -q --disable-pip-version-check --no-index --target wheel wheels/*.whl

# The wheel's binary again, under the loader and the C library of a manylinux2014 container.
old=$("$root/scripts/fetch" glibc-2.17)/env/x86_64-conda-linux-gnu/sysroot/lib64
mkdir -p wheel-on-glibc-2.17/bin
cat > wheel-on-glibc-2.17/bin/elfisolate <<EOF
#!/bin/sh
exec "$old/ld-linux-x86-64.so.2" --inhibit-cache --library-path "$old" "$work/wheel/bin/elfisolate" "\$@"
EOF
chmod +x wheel-on-glibc-2.17/bin/elfisolate

for kind in git crate wheel wheel-on-glibc-2.17; do
    ELFISOLATE=$work/$kind/bin/elfisolate "$root/scripts/demo.sh" | grep -x '1 2' > /dev/null
    echo "installed from $kind: ok"
done
