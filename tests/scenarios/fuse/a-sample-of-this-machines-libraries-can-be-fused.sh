#!/usr/bin/env bash
# Each with one of its dependencies.
source "$(dirname "$0")/../prelude.sh"
slow
need python3 eu-elflint

exits 0 "$ROOT/scripts/sweep-fuse" --tool "$ELFISOLATE" --sample 60 --seed 1 /usr/lib/x86_64-linux-gnu
says '60 libraries' ' 0 wrong'
fails "$ROOT/scripts/sweep-fuse" --tool /bin/false --sample 20 --seed 1 /usr/lib/x86_64-linux-gnu
says WRONG
