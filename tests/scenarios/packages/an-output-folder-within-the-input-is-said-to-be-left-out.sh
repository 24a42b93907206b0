#!/usr/bin/env bash
# Its libraries are not edited, which the user may not expect.
source "$(dirname "$0")/../prelude.sh"

giver t/lib/liba.so f 1
giver t/libb.so f 1
exits 0 elfisolate hide --all t -o t/lib/
says 't/lib: it is the output'
