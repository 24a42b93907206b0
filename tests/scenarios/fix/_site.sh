# shellcheck shell=bash
need python3
manifests() { python3 "$T/packages/manifests.py" "$@"; }
export PYTHONPATH=site PYTHONDONTWRITEBYTECODE=1

# package NAME SCOPE LIBRARY...   Installs site/NAME, which holds its files already. Importing it opens the libraries
# with RTLD_SCOPE, and NAME.lib is the last.
package() {
    local library files
    echo 'import ctypes, os' > "site/$1/__init__.py"
    for library in "${@:3}"; do
        echo "lib = ctypes.CDLL(os.path.abspath('site/$1/$library'), os.RTLD_$2)"
    done >> "site/$1/__init__.py"
    mapfile -t files < <(cd site && find "$1" -type f | sort)
    manifests write-record "site/$1-1.dist-info" "${files[@]}"
}

# llvm_package NAME VERSION SCOPE ARGUMENT...   A package with a static LLVM.
llvm_package() {
    cxxlib "site/$1/lib$1.so" -DNAME="$1" -DVERSION="$2" "$T/clash/user.cpp" "$T/clash/llvm.cpp" "${@:4}"
    package "$1" "$3" "lib$1.so"
}

# packages_with_one_total   The packages a and b, which share a variable by accident.
packages_with_one_total() {
    local name
    for name in a b; do
        clib "site/$name/lib$name.so" 'int total; int add(void) { return ++total; } int api(void) { return add(); }'
        package "$name" GLOBAL "lib$name.so"
    done
}

records_are_right() {
    local info
    for info in site/*.dist-info; do
        manifests verify-record "$info" > /dev/null
    done
}
