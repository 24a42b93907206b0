#!/usr/bin/env bash
# st_other holds each function's local entry point, beside its visibility.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/machines/_toolchain.sh"
need eu-elflint

is_supported powerpc64le-linux-gnu ppc64le
