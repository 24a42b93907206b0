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

# Edits that are each harmless twice, but not together.
fresh
clib in/libx.so.1 'int f(void) { return 1; } int g(void) { return 2; }' -Wl,--no-as-needed -lm
taker in/libu.so 'f() + g()' in/libx.so.1 -Wl,-rpath,"$ORIGIN"
opener
echo 'V { global: f; g; local: *; };' > x.map
while IFS=, read -ra steps; do
    rm -rf t once
    cp -a in t
    recipe "${steps[@]}"
    exits 0 elfisolate apply --in-place t
    cp -a t once
    exits 0 elfisolate apply --in-place t
    diff -r once t
done <<'RECIPES'
add-version --node A --all,add-version --node B --match g
set-soname --suffix s,set-soname --name libnew.so.2 --only libx*
set-needed --remove libm.so.6 --strict
rename --match f --tag a,apply-script x.map
set-runpath --add /opt/x --exclude libx.so.1,set-soname --suffix s
set-soname --suffix s --include libu.so
set-soname --suffix a,set-soname --suffix b,set-runpath --add /opt/x
RECIPES
# What something else has changed since is edited again, and only that.
exits 0 elfisolate set-runpath --set "$ORIGIN" --in-place t
exits 0 elfisolate apply --in-place t
same "$ORIGIN:/opt/x" "$(dynamic RUNPATH t/libx-a-b.so.1)"

# A symbol leaves a node and comes back to it.
exits 0 elfisolate add-version --node B --match g in -o b
recipe 'add-version --node A --all' 'add-version --node B --match g'
exits 0 elfisolate apply --in-place b
lazy_and_eager 3 ./opener local=b/libu.so api

# The package is installed again, beside the files to which the first run gave new names.
mkdir user && cp in/libu.so user
while read -ra command; do
    rm -rf t once
    cp -a "${command[0]}" t
    exits 0 elfisolate "${command[@]:1}" --in-place t
    cp -a t once
    cp "${command[0]}"/* t
    exits 0 elfisolate "${command[@]:1}" --in-place t
    no_warnings
    diff -r once t
done <<'COMMANDS'
user hide --private libx* --library-path in
in hide --private libx*
in set-soname --suffix s
COMMANDS
