# shellcheck shell=bash
# Building small libraries, and reading them with tools other than ours. $CC and $CXX may name other compilers.

# lib NAME ARGUMENT...   Builds a C library with that SONAME.
lib() {
    mkdir -p "$(dirname "$1")"
    ${CC:-gcc} -shared -fPIC -Wl,-soname,"$(basename "$1")" -o "$@"
}
cxxlib() { CC=${CXX:-g++} lib "$@"; }

# clib NAME SOURCE ARGUMENT...   The same, from source text.
clib() { lib "$1" -xc - -xnone "${@:3}" <<< "$2"; }

# program NAME SOURCE ARGUMENT...   Builds a C program from source text.
program() {
    mkdir -p "$(dirname "$1")"
    ${CC:-gcc} -o "$1" -xc - -xnone "${@:3}" <<< "$2"
}

# giver NAME FUNCTION VALUE ARGUMENT...   A library with one function, which returns VALUE.
giver() { clib "$1" "int $2(void) { return $3; }" "${@:4}"; }

# taker NAME EXPRESSION ARGUMENT...   A library whose api() returns an expression over f() and g().
taker() { clib "$1" "int f(void), g(void); int api(void) { return $2; }" -Wl,--no-as-needed "${@:3}"; }

# kinds NAME ID ARGUMENT...   A library with a dep_* symbol of every kind. Its probe() returns ID if all are its own.
kinds() { lib "$1" -DID="$2" -DGLIBC "$T/kinds/kinds.c" "${@:3}"; }

# opener ARGUMENT...   Builds ./opener, whose steps testdata/opener.c describes.
opener() { ${CC:-gcc} -o opener "$T/opener.c" -ldl "$@"; }

# The miniature LLVM, inside its user or beside it. libNAME.so exports NAME_version() and NAME_contexts().
#   static_user NAME VERSION ARGUMENT...
#   shared_llvm FOLDER VERSION ARGUMENT...
#   shared_user FOLDER NAME ARGUMENT...
static_user() { cxxlib "lib$1.so" -DNAME="$1" -DVERSION="$2" "$T/clash/user.cpp" "$T/clash/llvm.cpp" "${@:3}"; }
shared_llvm() { cxxlib "$1/libLLVM.so.1" -DVERSION="$2" "$T/clash/llvm.cpp" "${@:3}"; }
shared_user() { cxxlib "$1/lib$2.so" -DNAME="$2" "$T/clash/user.cpp" "$1/libLLVM.so.1" -Wl,-rpath,"$ORIGIN" "${@:3}"; }

# exports FILE   The sorted names that it exports, with their versions.
exports() {
    readelf -WD --syms "$1" |
        awk '$1 ~ /^[0-9]+:/ && $5 != "LOCAL" && $(NF-1) !~ /^(UND|ABS)$/ && $(NF-2) != "UND" { print $NF }' |
        LC_ALL=C sort
}

# dynamic TAG FILE   The values of a dynamic entry.
dynamic() { readelf -Wd "$2" | sed -n "s/.*($1).*\[\(.*\)\]/\1/p"; }

# loads FILE   The number of its PT_LOAD segments.
loads() { readelf -Wl "$1" | grep -c ' LOAD '; }
size() { stat -c %s "$1"; }

# crossings OURS STEP...   The symbols that bind, as ./opener takes the steps, between a file whose path matches OURS
# and another of the scenario's files, or one that matches $OTHERS. The C++ runtime's own names are left out.
crossings() {
    { LD_BIND_NOW=1 LD_DEBUG=bindings ./opener "${@:2}" > /dev/null; } 2>&1 |
        awk -v ours="$1" -v others="${OTHERS:-^[.]|^$PWD}" '
            function crosses(from, to) { return from ~ ours && to !~ ours && to ~ others }
            $2 == "binding" && $4 !~ /opener/ && $7 !~ /opener/ && (crosses($4, $7) || crosses($7, $4)) {
                print substr($11, 2, length($11) - 2)
            }' |
        awk '!/^_Z(T[VTIS]|GV)?Z?(N[KRO]*)?(S[tabsiod]|9__gnu_cxx)|^_Z[nd][wl]/ || /4llvm/' | sort -u
}

# coexist A B   Two users of the miniature LLVM, a and b, both work and keep their own state, in either order and
# every scope. A lies in isolated/.
coexist() {
    local first second calls=(a_version b_version a_contexts b_contexts a_contexts)
    for first in local global; do
        for second in local global deep; do
            lazy_and_eager '1 2 1 1 2' ./opener "$first=$1" "$second=$2" "${calls[@]}"
            lazy_and_eager '1 2 1 1 2' ./opener "$first=$2" "$second=$1" "${calls[@]}"
        done
    done
    prints '' crossings isolated global="$1" global="$2"
    prints '' crossings isolated global="$2" global="$1"
}

# recipe COMMAND...   Writes elfisolate.toml, with an edit for each command line.
recipe() {
    local command words
    for command; do
        read -ra words <<< "$command"
        elfisolate "${words[@]}" --print-recipe | sed 1d
    done > elfisolate.toml
}
