#!/usr/bin/env bash
# The record is spelled out here, so that no change to the writer can change what is tested.
source "$(dirname "$0")/../prelude.sh"
need python3

layer=t/.elfisolate-undo/1
giver $layer/old-0 f 1
giver t/libf.so f 2
giver t/libadded.so g 2
cp $layer/old-0 original
state() { python3 -c 'import sys, zlib; b = open(sys.argv[1], "rb").read(); print(len(b), zlib.crc32(b))' "$1" |
    jq -sc '{file: {size: .[0], crc32: .[1]}}'; }
cat > $layer/record.json <<EOF
{"format": 1, "time": 1, "new_folders": [], "changes": [
    {"path": "libf.so", "before": $(state original), "after": $(state t/libf.so)},
    {"path": "libadded.so", "before": "absent", "after": $(state t/libadded.so)}]}
EOF
elfisolate undo t
cmp original t/libf.so
prints libf.so ls -A t
