#!/usr/bin/env bash
# gdb and addr2line say the same before and after, for each way in which a toolchain writes DWARF.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_debug.sh"
need llvm-addr2line clang++ ld.gold ld.lld ld.mold gdb-add-index
fetch DWZ dwz
PATH=$PATH:$DWZ/usr/bin

questions=(bt 'print top_data' 'print dep_data' 'print dep_local' 'print top_local' 'up 2' 'print pair' 'ptype pair'
    'info macro ID' 'up' 'print pair' 'info macro ID')

is_the_same() {
    fuse_pair
    has_same_lines before/libtop.so after/libtop.so 1
    has_same_lines before/libdep.so after/libtop.so 1
    lint_dwarf after/libtop.so before/lib*
    lint_fused after/libtop.so before/lib*
    [ ${#RUN[@]} = 0 ] || return 0
    exits 0 debugged before "${questions[@]}"
    says 'dep_work (n=' 'debug.cpp:30' '= 20' 'left = 12'
    prints "$(< "$STDOUT")" debugged after "${questions[@]}"
}
trial() {
    echo "${CXX} $*"
    pair -g -O2 "$@"
    is_the_same
}
has_section() { exits 0 readelf -SWt after/libtop.so && says "$@"; }

collected=(-ffunction-sections '-Wl,--gc-sections')
versions() {
    for version in 4 5; do
        trial -gdwarf-$version
        trial -gdwarf-$version -g3 "${collected[@]}" -gz
        has_section ZLIB
    done
}
on_both_machines versions
trial -gdwarf-3
trial -gdwarf-4 -fdebug-types-section -gz=zlib-gnu
ADDR2LINE=llvm-addr2line trial -gdwarf64 -gpubnames
trial -Wl,--compress-debug-sections=zstd
has_section ZSTD
trial -flto
trial -fno-asynchronous-unwind-tables -fno-exceptions
has_section .debug_frame
for linker in gold lld mold; do
    trial -gdwarf-4 "${collected[@]}" -fuse-ld=$linker
    CXX=clang++ trial -gdwarf-5 "${collected[@]}" -fuse-ld=$linker
done
CXX=clang++ trial -gdwarf-4 "${collected[@]}"
# gdb 13 misreads clang's index in the inputs, so llvm-dwarfdump judges this one.
CXX=clang++ pair -O2 -gdwarf-5 -gpubnames
fuse_pair
lint_dwarf after/libtop.so before/lib*
exits 0 llvm-dwarfdump --find=dep_work --find=top_work after/libtop.so
says '"dep_work"' '"top_work"'
has_section .debug_names

# The entries stay in .dwo files, and their addresses in the library.
for version in 4 5; do
    pair -gdwarf-$version -O2 -gsplit-dwarf -ffunction-sections
    fuse_pair
    exits 0 debugged before bt 'print dep_data'
    says 'debug.cpp:30' '= 20'
    prints "$(< "$STDOUT")" debugged after bt 'print dep_data'
done

# Two indices become one. One that only a part has would hide the other part.
pair -g -O2 -gdwarf-4 -fdebug-types-section
gdb-add-index before/libdep.so
is_the_same
[[ $(jq -r '.notes[]' report.json) = *'.gdb_index is left out'* ]]
rm -r after
gdb-add-index before/libtop.so
is_the_same
has_section .gdb_index

# dwz moves what two libraries share to a third file.
pair -g -O2
dwz -m "$PWD/shared.debug" before/lib*
fuse_pair
prints "$(debugged before "${questions[@]}")" debugged after "${questions[@]}"
cp before/libdep.so libdep.so
pair -g -O2
dwz -m "$PWD/other.debug" before/lib*
cp libdep.so before
refuses 1 elfisolate fuse --private 'libdep*' --into 'libtop*' before -o after
says libdep.so .gnu_debugaltlink --only-keep-debug
