#!/usr/bin/env bash
# A name of over a megabyte, a name nested 50,000 deep, and a script nested 100,000 deep.
source "$(dirname "$0")/../prelude.sh"

repeat() { awk -v text="$1" -v times="$2" 'BEGIN { while (times--) printf "%s", text }'; }
capped() { RAYON_NUM_THREADS=2 prlimit --data=300000000 timeout 20 elfisolate "$@"; }

# defining LIBRARY BINDING NAME
defining() { printf '.%s %s\n%s: ret\n' "$2" "$3" "$3" | lib "$1" -xassembler - -Wl,-z,noexecstack; }

defining long.so globl "$(repeat x 1048577)"
defining deep.so weak "_ZN1a1fI$(repeat 1bI 50000)i$(repeat E 50001)Evv"
echo "V { $(repeat 'extern "C" { ' 100000) };" > script

refuses 2 capped hide --all long.so
says 'limit of 1048576 bytes in a name'
refuses 2 capped apply-script script deep.so
says 'limit of 256'
refuses 0 capped inspect --list --match '*::*' deep.so
says 'selected: 0 exports'
