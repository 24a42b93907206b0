# shellcheck shell=bash
# Every kind of symbol and every command, with the toolchain that these variables describe.
export CC=gcc CXX=g++ STRIP=strip
# What runs a program: an emulator, say.
RUN=()
# -DGLIBC turns on the kinds of symbol that only glibc has.
DEFINES=(-DGLIBC)
LIBM=libm.so.6

on_musl() {
    need musl-gcc
    CC=musl-gcc DEFINES=() LIBM=libm.so
}

# on_machine TRIPLET QEMU
on_machine() {
    need "$1-gcc" "qemu-$2"
    CC=$1-gcc CXX=$1-g++ STRIP=$1-strip
    # Without the library path, the guest's loader would read this machine's ld.so.cache.
    RUN=("qemu-$2" -L "/usr/$1" -E "LD_LIBRARY_PATH=/usr/$1/lib")
}

# is_cured PREFIX LINK-FLAG...   librival.so captures the symbols of libown.so. After `hide` it does so in no scope,
# before or after strip, and a program can still be linked to the output.
is_cured() {
    local own
    opener
    [ "$("${RUN[@]}" ./opener global=./librival.so local=./libown.so probe)" -lt 0 ]

    exits 0 elfisolate hide --prefix "$1" libown.so
    # Nothing grows, unless NODELETE takes the place of a UNIQUE symbol: lld leaves no spare entry for it.
    if [[ "$*" != *lld* || $(readelf -d isolated/libown.so) != *NODELETE* ]]; then
        same "$(size libown.so)" "$(size isolated/libown.so)"
    fi
    exits 0 exports isolated/libown.so
    lacks dep
    lint libown.so isolated/libown.so

    $STRIP -o stripped.so isolated/libown.so
    for own in isolated/libown.so stripped.so; do
        lazy_and_eager 1 "${RUN[@]}" ./opener global=./librival.so local=./$own probe
        lazy_and_eager '1 2' "${RUN[@]}" ./opener global=./$own probe local=./librival.so probe
    done
    lazy_and_eager 1 "${RUN[@]}" ./opener global=./librival.so deep=./isolated/libown.so probe

    program linked 'int probe(void); int main(void) { return probe() != 1; }' "${@:2}" \
        isolated/libown.so -Wl,-rpath,"$PWD/isolated"
    "${RUN[@]}" ./linked
}

# hides_c FLAG..., hides_cxx FLAG...
hides_c() {
    lib librival.so -DID=2 "${DEFINES[@]}" "$T/kinds/kinds.c"
    lib libown.so -DID=1 "${DEFINES[@]}" "$T/kinds/kinds.c" "$@"
    is_cured dep_ "$@"
}
hides_cxx() {
    cxxlib librival.so -DID=2 "$T/kinds/kinds.cpp"
    cxxlib libown.so -DID=1 "$T/kinds/kinds.cpp" "$@"
    is_cured dep:: "$@"
}

programs_run() {
    lazy_and_eager 1 "${RUN[@]}" out/pie
    lazy_and_eager 1 "${RUN[@]}" out/fixed
}

programs_run_after() {
    rm -rf out
    exits 0 elfisolate "$@" -o out/ libkinds.so.1 pie fixed
    lint libkinds.so.1 out/lib*
    lint pie out/pie
    lint fixed out/fixed
    programs_run
    $STRIP out/*
    programs_run
}

# takes_every_command FLAG...   Each editing command, on a library and the programs ./pie and ./fixed that use it.
takes_every_command() {
    lib libkinds.so.1 -DID=1 "${DEFINES[@]}" "$T/kinds/kinds.c" "$@"
    $CC -o pie -fPIE -pie "$T/kinds/program.c" libkinds.so.1 -Wl,-rpath,"$ORIGIN" "$@"
    $CC -o fixed -fno-PIE -no-pie "$T/kinds/program.c" libkinds.so.1 -Wl,-rpath,"$ORIGIN" "$@"
    echo 'OLD { global: dep_d*; }; NEW { global: dep_function*; probe; local: *; } OLD;' > script

    programs_run_after hide --prefix dep_
    programs_run_after hide --private 'libkinds*' --keep-names
    programs_run_after rename --all --bind-self --version-node NODE_1 --soname-suffix x \
        --runpath "$ORIGIN:/a/long/way/off"
    programs_run_after add-version --node NODE_1 --all
    programs_run_after apply-script script
    programs_run_after set-soname --suffix other
    programs_run_after set-runpath --add /nowhere/in/particular --rpath
    programs_run_after set-needed --add "$LIBM"
    programs_run_after set-stack --exec
    take_a_longer_interpreter
}

take_a_longer_interpreter() {
    local name old
    for name in pie fixed; do
        old=$(elfisolate patchelf --print-interpreter $name)
        elfisolate patchelf --set-interpreter "${old%/*}/./././././././././${old##*/}" --set-execstack \
            --output out/$name $name
        exits 0 readelf -Wl out/$name
        says "/./${old##*/}]" RWE
        prints 'execstack: X' elfisolate patchelf --print-execstack out/$name
    done
    programs_run
}

# is_supported TRIPLET QEMU   The whole trial, for a machine with GNU ld alone.
is_supported() {
    on_machine "$@"
    hides_c -Wl,--hash-style=both
    hides_c -Wl,--hash-style=sysv
    takes_every_command -fuse-ld=bfd
    elfisolate check --sysroot "/usr/$1" fixed
}
