#!/usr/bin/env bash
# A pipeline is run again on its own result, perhaps after strip.
source "$(dirname "$0")/../prelude.sh"

shared_llvm in 1
shared_user in a
opener
echo 'A_1 { global: a_*; local: *; };' > a.map
printf '[[edit]]\ncommand = "hide"\norigin = "llvm"\n[[edit]]\ncommand = "set-runpath"\nadd = "/opt/x"\n' > elfisolate.toml
while read -ra command; do
    rm -rf t once
    cp -a in t
    exits 0 elfisolate "${command[@]}" --in-place t
    fails diff -rq in t
    for between in true strip; do
        find t -type f -name '*.so*' -exec $between {} +
        rm -rf once && cp -a t once
        exits 0 elfisolate "${command[@]}" --in-place t
        diff -r once t
    done
done <<'COMMANDS'
hide --origin llvm
fuse --origin llvm
rename --prefix llvm::
add-version --node A_1 --prefix a_
apply-script a.map --include liba.so
set-soname --suffix jl --only lib*
set-runpath --add /opt/x
set-needed --add libutil.so.1
apply
COMMANDS

# The first `fuse` leaves behind a part that uses another.
fresh
giver t/libLLVM.so.1 LLVMVersion 1
clib t/libclang-cpp.so.1 'int LLVMVersion(void); int LLVMClang(void) { return LLVMVersion(); }' t/libLLVM.so.1 -Wl,-rpath,"$ORIGIN"
clib t/libuser.so 'int LLVMClang(void); int api(void) { return LLVMClang(); }' t/libclang-cpp.so.1 -Wl,-rpath,"$ORIGIN"
exits 0 elfisolate fuse --origin llvm --in-place t
cp -a t once
exits 0 elfisolate fuse --origin llvm --in-place t
diff -r once t
