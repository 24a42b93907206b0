#!/usr/bin/env bash
# Each editing command, on libraries that nobody chose for it.
source "$(dirname "$0")/../prelude.sh"
slow
need python3 eu-elflint

exits 0 "$ROOT/scripts/sweep" --tool "$ELFISOLATE" --sample 25 --seed 1 /usr/lib/x86_64-linux-gnu
says '25 libraries' ' 0 wrong'
