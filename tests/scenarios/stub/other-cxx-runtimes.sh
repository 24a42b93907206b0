#!/usr/bin/env bash
# conda's libgcc_s finds frames through dl_iterate_phdr, and the program's libstdc++ may be too old.
# shellcheck disable=SC2034
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/stub/_trials.sh"
fetch CONDA conda-comgr

mkdir runtime
cp -L "$CONDA"/env/lib/{libgcc_s.so.1,libstdc++.so.6} runtime
exits 0 readelf -W --dyn-syms runtime/libgcc_s.so.1
says dl_iterate_phdr
RUN=(env "LD_LIBRARY_PATH=$PWD/runtime")
exceptions_cross -O0

# The library brings a newer libstdc++ than the program has loaded, which only a namespace can give it.
mkdir new
cp runtime/libstdc++.so.6 new
lib new/libreal.so -xc++ - -xnone new/libstdc++.so.6 -Wl,-rpath,"$ORIGIN" <<< '#include <stdexcept>
extern "C" void _ZSt21ios_base_library_initv();
extern "C" void api() { _ZSt21ios_base_library_initv(); throw std::runtime_error("caught"); }'
g++ -o main -xc++ - -xnone new/libreal.so -Wl,--allow-shlib-undefined <<< '#include <cstdio>
#include <stdexcept>
extern "C" void api();
int main() { try { api(); } catch (std::exception &e) { printf("%s ", e.what()); } printf("%d", std::uncaught_exceptions()); }'
fails env LD_PRELOAD=new/libreal.so ./main
says 'GLIBCXX_3.4.32'
stub_as out new/libreal.so
prints 'caught 0' env LD_PRELOAD=out/libreal.so ./main
