#!/usr/bin/env bash
# A few of the seeds that scripts/fuse-chains takes.
source "$(dirname "$0")/../prelude.sh"
slow
need python3 clang++ ld.gold ld.lld ld.mold eu-strip llvm-strip

exits 0 "$ROOT/scripts/fuse-chains" --tool "$ELFISOLATE" --chains 25
says '25 chains' ' 0 wrong'
