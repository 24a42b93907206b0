#!/usr/bin/env bash
# 32-bit, with REL relocations.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need eu-elflint

is_supported i686-linux-gnu i386
