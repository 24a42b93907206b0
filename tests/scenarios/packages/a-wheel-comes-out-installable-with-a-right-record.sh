#!/usr/bin/env bash
# A zip64 wheel with a module, its library three times over, data and a signature.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/packages/_fixtures.sh"
need zip unzip

packed_data() { unzip -v "$1" | awk '/data,/ { print $3, $7 }'; }

unpacked_wheel
for extension in so so.1 so.1.2; do
    cp outside/libkinds.so.1 w/sample/libkinds.$extension
done
rm -r outside
# `wheel pack` writes RECORD, and zip packs the whole again in its own way.
wheel pack w
unzip -qo "$WHEEL" -d w
rm "$WHEEL"
touch w/sample-1.dist-info/RECORD.jws
(cd w && zip -q1r -fz "../$WHEEL" .)

exits 0 elfisolate hide --private 'libkinds*' --tag own "$WHEEL"
says 'RECORD.jws no longer holds'

# `wheel unpack` checks each hash.
wheel unpack "isolated/$WHEEL" -d checked
same "$(find checked -type f | wc -l)" "$(wc -l < checked/sample-1/sample-1.dist-info/RECORD)"
prints 1 answer_of "isolated/$WHEEL"
cmp site/sample/libkinds{.so,-own.so.1}
same 'libkinds-own.so.1 libkinds-own.so.1.2 libkinds.so native.abi3.so' \
    "$(find site/sample -name '*.so*' -printf '%P\n' | LC_ALL=C sort | xargs)"

# The data is not compressed again, and the module keeps its mode.
same "$(packed_data "$WHEEL")" "$(packed_data "isolated/$WHEEL")"
same -rwxr-xr-x "$(unzip -Z "isolated/$WHEEL" | awk '/native/ { print $1 }')"
