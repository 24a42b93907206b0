#!/usr/bin/env bash
# The longest mark that fits decides, though most names are settled by their first scope.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/classify/_names.sh"

library_of _ZN4llvm5Value4dumpEv _ZN4llvm3orc3JIT3runEv _ZNK4llvm3orc3JIT4sizeEv _ZN5llvmx1fEv
printf '[origins.orc]\nnamespaces = ["llvm::orc"]\n' > orc.toml

prints '_ZN4llvm3orc3JIT3runEv _ZN4llvm5Value4dumpEv _ZNK4llvm3orc3JIT4sizeEv' hidden_by --origin llvm
prints '_ZN4llvm3orc3JIT3runEv _ZNK4llvm3orc3JIT4sizeEv' hidden_by --origins orc.toml --origin orc
prints 'orc llvm' eval "elfisolate inspect --origins orc.toml --json libx.so | jq -r '.files[0].origins[].origin // empty' | xargs"
