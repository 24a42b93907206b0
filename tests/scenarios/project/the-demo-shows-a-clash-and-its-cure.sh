#!/usr/bin/env bash
# The README's first example.
source "$(dirname "$0")/../prelude.sh"

exits 0 env ELFISOLATE=elfisolate "$ROOT/scripts/demo.sh"
says 'registered more than once' '0 faults' '1 2' 'linked in:'
