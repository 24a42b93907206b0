#!/usr/bin/env bash
# A library exports its own build of one member of a libstdc++ class, as decord does.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/check/_cures.sh"

opener
cxxlib libold.so -xc++ - -Wl,--no-as-needed <<< '#include <cstring>
    #include <random>
    void std::random_device::_M_init(const std::string &) { std::memset((void *)this, 0x5a, sizeof *this); }'
cxxlib libuser.so -xc++ - <<< '#include <random>
    extern "C" int draw() { std::random_device source; source(); return 1; }'
use=(./opener global=./libold.so local=./libuser.so draw)
fails "${use[@]}"

exits 0 elfisolate check opener --global libold.so --local libuser.so
says 'warning (cxx-runtime): libold.so captures 1 function that libuser.so would take from libstdc++'
exits 1 elfisolate check --run -- "${use[@]}"
says 'fault (cxx-runtime)' random_device
each_cure_works 1 elfisolate check opener --global libold.so --local libuser.so -- "${use[@]}"

elfisolate fix --run -- "${use[@]}"
lazy_and_eager 1 "${use[@]}"
