# shellcheck shell=bash
# cxx NAME SOURCE ARGUMENT...   A C++ library from source text, which finds its neighbours.
cxx() { cxxlib "$1" -O2 -xc++ - -xnone -Wl,--no-as-needed,-rpath,"$ORIGIN" "${@:3}" <<< "$2"; }

# shows NAME EXPRESSION ARGUMENT...   A program that prints an expression over api() and other().
shows() {
    program "$1" "#include <stdio.h>
int api(void), other(void); int main(void) { printf(\"%d\", $2); }" -Wl,--no-as-needed "${@:3}"
}

# An inline function's static variable, and a function NAME that counts with it.
counter() { echo "namespace acme { inline int &count() { static int n; return n; } } extern \"C\" int $1() { return ++acme::count(); }"; }
