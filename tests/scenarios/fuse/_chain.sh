# shellcheck shell=bash
# libtop.so needs deps/libmid.so, which needs deps/libbase.so. All three are built from one file of testdata/fuse.
source "$ROOT/tests/scenarios/machines/_toolchain.sh"

# link FILE NAME ID ARGUMENT...   One library of the chain, from $SOURCE.
SOURCE='link.c'
link() {
    local flags=(-O1 -DSELF="$2" -DID="$3" "${DEFINES[@]}" -pthread "$T/fuse/$SOURCE" "${@:4}")
    if [ $SOURCE = link.c ]; then
        lib "$1" "${flags[@]}" -Wl,-init,first,-fini,last
    else
        cxxlib "$1" -std=c++17 "${flags[@]}"
    fi
}

# chain FLAG...   Builds the three, ./driver, which opens a library, and ./linked, which needs libtop.so.
chain() {
    link deps/libbase.so base 1 "$@"
    link deps/libmid.so mid 2 -DNEXT=base deps/libbase.so -Wl,-rpath,"$ORIGIN" "$@"
    link libtop.so top 3 -DNEXT=mid deps/libmid.so -Wl,-rpath,"$ORIGIN/deps" "$@"
    $CC -o driver "$T/fuse/driver.c" -pthread -ldl
    program linked 'void top_report(void); int main(void) { top_report(); }' libtop.so -Wl,-rpath,"$ORIGIN" -pthread
}

fuse_chain() { exits 0 elfisolate fuse --private 'libmid*' --private 'libbase*' libtop.so; }

# behaves_the_same FILE   Opened, closed and linked, it prints what the chain prints, with no other file of it in reach.
behaves_the_same() {
    local opened started
    opened=$("${RUN[@]}" ./driver ./libtop.so)
    started=$("${RUN[@]}" ./linked)
    rm -rf alone
    mkdir alone
    cp linked alone
    cp "$1" alone/libtop.so
    lazy_and_eager "$opened" "${RUN[@]}" ./driver alone/libtop.so
    lazy_and_eager "$started" "${RUN[@]}" alone/linked
}

# fuses FLAG...   The whole trial of one way to build the chain.
fuses() {
    rm -rf isolated
    chain "$@"
    fuse_chain
    no_warnings
    same libtop.so "$(ls isolated)"
    exits 0 readelf -W --dyn-syms --dynamic isolated/libtop.so
    lacks mid_ base_ libmid libbase 5chain3mid 5chain4base
    lint_fused isolated/libtop.so libtop.so deps/*
    behaves_the_same isolated/libtop.so
    $STRIP -o stripped.so isolated/libtop.so
    behaves_the_same stripped.so
}

# lint_fused OUTPUT PART...   readelf and eu-elflint say nothing of OUTPUT that they say of no part.
lint_fused() {
    local part new
    new=$(comm -13 <(for part in "${@:2}"; do complaints "$part"; done | as_one_table) <(complaints "$1" | as_one_table))
    [ -z "$new" ] || fail "new complaints about $1:" "$new"
}
as_one_table() { sed 's/[.]rela[.]plt/.rela.dyn/' | sort -u; }
