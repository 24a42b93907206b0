#!/usr/bin/env bash
# A copy may need a newer glibc or libstdc++ than the tag allows, or another library. auditwheel is the judge.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/formats/_packages.sh"
need zip unzip
fetch TOOLS tools

tag=manylinux_2_17_$(uname -m)
wheel=x-1-py3-none-$tag.whl
has_its_tag() {
    "$TOOLS/env/bin/auditwheel" show "$1" | tr '\n' ' ' | grep -E 'platform tag: +"manylinux_2_(5|12|17)_'
}

giver fine/libdep.so.1 f 7
clib glibc/libdep.so.1 'long getrandom(void *, long, int); int f(void) { return getrandom(0, 0, 0); }'
cxxlib cxx/libdep.so.1 -xc++ - <<< '#include <string>
    std::string text; extern "C" int f() { return text.append("a").size(); }'
giver more/libmore.so.1 g 1
clib more/libdep.so.1 'int g(void); int f(void) { return g(); }' more/libmore.so.1 -Wl,-rpath,"$ORIGIN"
taker w/x/ext.so 'f()' fine/libdep.so.1
pack_wheel w "$tag"

for command in hide fuse; do
    edit=(elfisolate "$command" --private 'libdep*' "$wheel")
    exits 0 "${edit[@]}" --library-path fine
    exits 0 has_its_tag "isolated/$wheel"
    exits 0 elfisolate check --strict "isolated/$wheel"
    for pair in glibc=GLIBC_2.25 cxx=GLIBCXX_3.4.21 more=libmore.so.1; do
        refuses 1 "${edit[@]}" --library-path "${pair%=*}"
        says "${pair%=*}/libdep.so.1" "${pair#*=}" "$tag"
        exits 0 "${edit[@]}" --library-path "${pair%=*}" --allow platform-tag
        fails has_its_tag "isolated/$wheel"
        exits 1 elfisolate check --strict --library-path more "isolated/$wheel"
        says "${pair#*=}" "$tag"
    done
    exits 0 "${edit[@]}" --library-path more --private 'libmore*'
    exits 0 has_its_tag "isolated/$wheel"
done

refuses 1 elfisolate set-needed --add libmore.so.1 --library-path more "$wheel"
says 'would need libmore.so.1' "$tag"
exits 0 elfisolate set-needed --add libm.so.6 --strict "$wheel"

# The wheel's own libmore counts only if the copy would find it.
opener
mkdir w/x.libs
cp more/libmore.so.1 w/x.libs
hide=(elfisolate hide --private 'libdep*' --library-path more "$wheel")
taker w/x/ext.so 'f()' fine/libdep.so.1 -Wl,-rpath,"$ORIGIN/../x.libs"
pack_wheel w "$tag"
prints 1 env LD_LIBRARY_PATH=more ./opener local=w/x/ext.so api
refuses 1 "${hide[@]}"
says 'needs libmore.so.1' "$tag"
taker w/x/ext.so 'f()' fine/libdep.so.1 more/libmore.so.1 -Wl,-rpath,"$ORIGIN/../x.libs"
pack_wheel w "$tag"
exits 0 "${hide[@]}"
unzip -q "isolated/$wheel" -d site
prints 1 ./opener local=site/x/ext.so api

# These tags promise less.
for other in "linux_$(uname -m)" "manylinux_2_28_$(uname -m)"; do
    pack_wheel w "$other"
    exits 0 elfisolate hide --private 'libdep*' --library-path glibc "x-1-py3-none-$other.whl"
done
