#!/usr/bin/env bash
# A vectorised loop calls the clones, so hiding a function without them would leave its callers to a foreign copy.
source "$(dirname "$0")/../prelude.sh"

cxxlib libx.so -O2 -fopenmp-simd -xc++ - <<'EOF'
#define SIMD __attribute__((simd("notinbranch")))
namespace ns { SIMD float f(float x) { return x * 2; } }
extern "C" SIMD float dep_g(float x) { return x * 3; }
int api;
EOF
exits 0 exports libx.so
says _ZGVbN4v__ZN2ns1fEf _ZGVbN4v_dep_g

elfisolate hide --prefix ns:: --prefix dep_ libx.so
prints api exports isolated/libx.so

elfisolate hide --match 'ns::f(float)' --match dep_g libx.so
prints api exports isolated/libx.so

elfisolate hide --all --keep dep_g libx.so
prints "$(exports libx.so | grep dep_g)" exports isolated/libx.so
