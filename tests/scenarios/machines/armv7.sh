#!/usr/bin/env bash
# 32-bit, with REL relocations and Thumb addresses.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need eu-elflint

is_supported arm-linux-gnueabihf arm
