#!/usr/bin/env bash
# SIGTERM in the middle of a copy leaves nothing behind.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/faults/_tampering.sh"
need strace

terminate() { kill -TERM "$PAUSED"; }

kinds libx.so 1
refuses 143 while_paused terminate
