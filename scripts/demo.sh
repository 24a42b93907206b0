#!/usr/bin/env bash
# demo.sh [--rocm]   Shows two libraries clash over LLVM, and the clash gone after `hide` and after `fuse`.
# It needs cargo and a C++ compiler. --rocm uses Debian 12's real comgr and a static LLVM 14, fetched with apt-get.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
if [ -z "${ELFISOLATE:-}" ]; then
    cargo build --release --manifest-path "$root/Cargo.toml" --target-dir "$root/target"
    ELFISOLATE=$root/target/release/elfisolate
fi
elfisolate() { command "$ELFISOLATE" "$@"; }
show() { printf '\n$ %s\n' "$*" && "$@" 2>&1; }
fails() { if show "$@"; then echo 'That should have failed.' && exit 1; fi; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ulimit -c 0
cc -o opener "$root/testdata/opener.c" -ldl

case ${1:-} in
    --rocm)
        LD_LIBRARY_PATH=$("$root/scripts/fetch" comgr)/usr/lib/x86_64-linux-gnu
        export LD_LIBRARY_PATH
        ours=libamd_comgr.so.2 theirs=libhost.so work_steps=(local=./kernel.so kernel_checksum host_compile)
        ln -s "$LD_LIBRARY_PATH/$ours" "$("$root/scripts/fetch" host)/$theirs" .
        cc -shared -fPIC "$root/testdata/real/kernel.c" $ours -o kernel.so
        ;;
    '')
        ours=liba.so theirs=libb.so work_steps=(a_version b_version)
        c++ -shared -fPIC -DVERSION=1 "$root/testdata/clash/llvm.cpp" -Wl,-soname,libLLVM.so.1 -o libLLVM.so.1
        c++ -shared -fPIC -DNAME=a "$root/testdata/clash/user.cpp" libLLVM.so.1 -Wl,-rpath,\$ORIGIN -o $ours
        c++ -shared -fPIC -DNAME=b -DVERSION=2 "$root"/testdata/clash/*.cpp -o $theirs
        ;;
    *) echo 'usage: demo.sh [--rocm]' >&2 && exit 2 ;;
esac

echo "$ours and $theirs each bring their own LLVM."
fails ./opener global=./"$theirs" local=./"$ours" "${work_steps[@]}"
fails elfisolate check opener --global "$theirs" --local "$ours"
show elfisolate hide --prefix llvm:: "$ours"
show elfisolate check "$theirs" isolated/"$ours"
show ./opener global=./"$theirs" local=isolated/"$ours" "${work_steps[@]}"

printf '\n%s\n' 'Or as one file, with no LLVM in its symbols or its dependencies.'
show elfisolate fuse --prefix llvm:: "$ours" -o fused/
show ./opener global=./"$theirs" local=fused/"$ours" "${work_steps[@]}"
printf '\n$ %s\n' "{ nm -DC fused/$ours; ldd fused/$ours; } | grep -ci llvm"
if { nm -DC fused/"$ours" && ldd fused/"$ours"; } | grep -ci llvm; then echo 'That should have been 0.' && exit 1; fi
