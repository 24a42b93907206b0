#!/usr/bin/env bash
# It has no GLOB_DAT relocation.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need eu-elflint

is_supported riscv64-linux-gnu riscv64
