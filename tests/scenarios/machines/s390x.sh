#!/usr/bin/env bash
# Big-endian, with 64-bit entries in .hash.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need eu-elflint

is_supported s390x-linux-gnu s390x
