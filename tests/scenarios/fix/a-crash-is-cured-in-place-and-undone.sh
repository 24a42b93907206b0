#!/usr/bin/env bash
# The smaller package is edited, both orders then work, and `undo` gives every byte back.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/fix/_site.sh"

echo 'char ballast[1 << 20] = {1};' > ballast.cpp
llvm_package flow 1 GLOBAL ballast.cpp
llvm_package kernel 2 LOCAL
# As uv and conda install: the cache has a link to each file.
cp -al site cache
use='print(flow.lib.flow_version(), kernel.lib.kernel_version())'
exits 134 python3 -c "import flow, kernel; $use"
before=$(snapshot)

refuses 0 elfisolate fix --run --dry-run -- python3 -c "import flow, kernel; $use"
says 'hide llvm in kernel' 'would write'

# The script comes from standard input, which every run must get.
exits 0 elfisolate fix --run -- python3 <<< "import flow, kernel; $use"
says 'killed by SIGABRT' 'hide llvm in kernel' 'the command succeeded' 'elfisolate undo site'
[ "$(said | wc -l)" -le 10 ]
lazy_and_eager '1 2' python3 -c "import flow, kernel; $use"
lazy_and_eager '1 2' python3 -c "import kernel, flow; $use"
cmp {site,cache}/flow/libflow.so
fails cmp {site,cache}/kernel/libkernel.so
records_are_right

refuses 0 elfisolate fix --run -- python3 -c 'import flow, kernel'
says 'nothing is changed'

refuses 0 elfisolate undo --dry-run site
refuses 1 elfisolate undo site/kernel
says 'elfisolate undo site'
exits 0 elfisolate undo --json .
json_is .restored '["site/kernel/libkernel.so","site/kernel-1.dist-info/RECORD"]'
same "$before" "$(snapshot)"
refuses 1 elfisolate undo site
