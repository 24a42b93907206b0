#!/usr/bin/env bash
# With --link-mode symlink each installed file is a link into a cache that all environments share.
source "$(dirname "$0")/../prelude.sh"
slow
source "$ROOT/tests/scenarios/formats/_installers.sh"
installers

opener
shared_llvm w/a/libs 1
cxxlib w/a/liba.so -DNAME=a "$T/clash/user.cpp" w/a/libs/libLLVM.so.1 -Wl,-rpath,"$ORIGIN/libs"
giver w/a/libapart.so apart 1
zips pack w a-1-py3-none-any.whl plain
cxxlib v/b/libb.so -DNAME=b -DVERSION=2 "$T/clash/user.cpp" "$T/clash/llvm.cpp"
zips pack v b-1-py3-none-any.whl plain
install() {
    rm -rf site
    uv_install site --link-mode symlink ./*.whl
}
install
[ -L site/a/liba.so ]
cache() { (cd cache/archive-* && snapshot); }
before=$(cache)
both=(./opener global=site/b/libb.so local=site/a/liba.so a_version b_version)
run "${both[@]}"
differ '1 2' "$(said)"

# edits ARGUMENT...   Something in site/ becomes a file, and nothing else is touched.
edits() {
    install
    exits 0 elfisolate "$@"
    same "$before" "$(cache)"
    [ -n "$(find site -type f -name '*.so*')" ]
    manifests verify-record site/a-1.dist-info
    manifests verify-record site/b-1.dist-info
    lazy_and_eager 1 ./opener local=site/a/liba.so a_version
}
for input in site/a/libs/libLLVM.so.1 site/a site; do
    edits hide --origin llvm --in-place $input
    lazy_and_eager '1 2' "${both[@]}"
    [ -L site/a/libapart.so ]
    edits rename --origin llvm --in-place $input
    edits set-soname --suffix x --only 'libLLVM*' --in-place $input
    edits add-version --node X --origin llvm --in-place $input
    edits set-runpath --add /x --in-place $input
done
edits fuse --origin llvm --in-place site/a/liba.so

install
links=$(cd site && snapshot)
edits fix --run -- "${both[@]}"
lazy_and_eager '1 2' "${both[@]}"
elfisolate undo site
same "$links" "$(cd site && snapshot)"

elfisolate hide --origin llvm site -o copy
lazy_and_eager '1 2' ./opener global=copy/b/libb.so local=copy/a/liba.so a_version b_version
[ -L copy/a/libapart.so ]
same "$before" "$(cache)"
