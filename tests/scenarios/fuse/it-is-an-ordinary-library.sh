#!/usr/bin/env bash
# It can be linked against, stripped, edited and fused again, by us and by other tools.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/fuse/_chain.sh"
need ld.gold ld.lld ld.mold eu-strip llvm-strip llvm-objcopy
fetch TOOLS tools
build_id() { readelf -n "$1" | awk '/Build ID/ { print $3 }'; }

chain -Wl,--build-id
fuse_chain
fused=isolated/libtop.so
for linker in bfd gold lld mold; do
    program relinked 'void top_report(void); int main(void) { top_report(); }' -fuse-ld=$linker $fused -Wl,-rpath,"$PWD/isolated"
    prints "$(./linked)" ./relinked
done

for tool in eu-strip llvm-strip objcopy "$TOOLS/env/bin/patchelf --set-rpath /a/path/that/needs/more/room" \
    'elfisolate set-runpath --in-place --add /a/path/that/needs/more/room' \
    'elfisolate hide --in-place --match top_data' 'elfisolate add-version --in-place --all --node TOP_1'; do
    cp $fused edited.so
    read -ra words <<< "$tool"
    exits 0 "${words[@]}" edited.so
    [[ $tool = elfisolate* ]] || no_warnings
    behaves_the_same edited.so
    strip edited.so
    behaves_the_same edited.so
done

# In two steps, the first result is a part.
mkdir steps
elfisolate fuse --private 'libbase*' deps/libmid.so -o steps/deps/
cp libtop.so steps
elfisolate fuse --private 'libmid*' steps/libtop.so -o twice.so
behaves_the_same twice.so

first=$(build_id $fused)
same 40 ${#first}
differ "$(build_id libtop.so)" "$first"
link deps/libbase.so base 4 -Wl,--build-id
fuse_chain
differ "$first" "$(build_id $fused)"

llvm-objcopy --strip-sections deps/libmid.so
fuse_chain
strip $fused
behaves_the_same $fused
