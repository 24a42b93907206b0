# shellcheck shell=bash
# What the tests' shell snippets can call. $T is testdata/, and the working folder is the test's own.
set -euo pipefail

# lib NAME ARGUMENT...   Builds a C library with that SONAME. $CC may name another compiler.
lib() { mkdir -p "$(dirname "$1")" && ${CC:-gcc} -shared -fPIC -Wl,-soname,"$(basename "$1")" -o "$@"; }
cxxlib() { CC=${CXX:-g++} lib "$@"; }
# clib NAME SOURCE ARGUMENT...   The same, from source text.
clib() { lib "$1" -xc - -xnone "${@:3}" <<< "$2"; }
# giver NAME FUNCTION VALUE ARGUMENT...   A library with one function, which returns VALUE.
giver() { clib "$1" "int $2(void) { return $3; }" "${@:4}"; }
# taker NAME EXPRESSION ARGUMENT...   A library whose api() returns an expression over f() and g().
taker() { clib "$1" "int f(void), g(void); int api(void) { return $2; }" -Wl,--no-as-needed "${@:3}"; }
kinds() { lib "$1" -DID="$2" -DGLIBC "$T/kinds/kinds.c" "${@:3}"; }
opener() { ${CC:-gcc} -o opener "$T/opener.c" -ldl "$@"; }
# static_user NAME VERSION, shared_llvm FOLDER VERSION, shared_user FOLDER NAME: the miniature LLVM's two shapes.
static_user() { cxxlib "lib$1.so" -DNAME="$1" -DVERSION="$2" "$T/clash/user.cpp" "$T/clash/llvm.cpp" "${@:3}"; }
shared_llvm() { cxxlib "$1/libLLVM.so.1" -DVERSION="$2" "$T/clash/llvm.cpp" "${@:3}"; }
# shellcheck disable=SC2016
shared_user() { cxxlib "$1/lib$2.so" -DNAME="$2" "$T/clash/user.cpp" "$1/libLLVM.so.1" -Wl,-rpath,'$ORIGIN' "${@:3}"; }

# The sorted names that a file exports, with their versions, by readelf.
exports() { readelf -WD --syms "$1" | awk '$1 ~ /^[0-9]+:/ && $5 != "LOCAL" && $(NF-1) !~ /^(UND|ABS)$/ && $(NF-2) != "UND" { print $NF }' | LC_ALL=C sort; }
# dynamic TAG FILE   The values of a dynamic entry.
dynamic() { readelf -Wd "$2" | sed -n "s/.*($1).*\[\(.*\)\]/\1/p"; }
loads() { readelf -Wl "$1" | grep -c ' LOAD '; }
size() { stat -c %s "$1"; }

complaints() {
    { readelf -aW "$1" 2>&1 > /dev/null || true; eu-elflint --gnu-ld "$1" 2>&1 || true; } |
        { grep -v -e 'No errors' -e 'non-default visibility' || true; } | sed -E 's/\([^)]*\)//g; s/ *(0x[0-9a-f]+|[0-9]+)//g' | sort -u
}
# lint INPUT OUTPUT   Fails if readelf or eu-elflint has anything new to say.
lint() { ! comm -13 <(complaints "$1") <(complaints "$2") | grep . >&2; }
# lazy_and_eager EXPECTED COMMAND...
lazy_and_eager() {
    local now got
    for now in '' 1; do
        got=$(LD_BIND_NOW=$now "${@:2}")
        [ "$got" = "$1" ] || { echo "LD_BIND_NOW=$now ${*:2}: expected '$1', got '$got'" >&2 && return 1; }
    done
}
# crossings FOLDER STEP...   The symbols that bind between a file in FOLDER and one in another test folder.
crossings() {
    LD_BIND_NOW=1 LD_DEBUG=bindings ./opener "${@:2}" 2>&1 > /dev/null |
        awk -v ours="$1" -v others="${OTHERS:-^[.]|^$PWD}" '$2 == "binding" && $4 !~ /opener/ && $7 !~ /opener/ {
            if (($4 ~ ours && $7 !~ ours && $7 ~ others) || ($7 ~ ours && $4 !~ ours && $4 ~ others)) print substr($11, 2, length($11) - 2) }' |
        awk '!/^_Z(T[VTIS]|GV)?Z?(N[KRO]*)?(S[tabsiod]|9__gnu_cxx)|^_Z[nd][wl]/ || /4llvm/' | sort -u
}
