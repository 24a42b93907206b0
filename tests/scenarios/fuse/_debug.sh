# shellcheck shell=bash
source "$ROOT/tests/scenarios/fuse/_machines.sh"
need gdb llvm-dwarfdump

# pair FLAG...   before/libtop.so needs before/libdep.so, and before/main needs the first.
pair() {
    rm -rf before after
    cxxlib before/libdep.so -DSELF=dep -DID=2 "$T/fuse/debug.cpp" "$@"
    cxxlib before/libtop.so -DSELF=top -DID=1 -DNEXT=dep "$T/fuse/debug.cpp" before/libdep.so -Wl,-rpath,"$ORIGIN" "$@"
    program before/main 'int top_work(int); int main(void) { return !top_work(5); }' before/libtop.so -Wl,-rpath,"$ORIGIN"
}

# Its JSON is the latest record.
fuse_pair() {
    exits 0 elfisolate fuse --json --private 'libdep*' --into 'libtop*' before -o after
    rm after/libdep.so
    cp "$STDOUT" report.json
}

shift_of() { jq --arg name "$1" '.files[].parts[] | select(.name == $name) | .shift' report.json; }

# debugged FOLDER COMMAND...   What gdb prints when it has stopped in the innermost part, less addresses.
debugged() {
    local command commands=()
    for command in 'set breakpoint pending on' 'break dep_stop' run 'echo STOPPED\n' "${@:2}"; do
        commands+=(-ex "$command")
    done
    gdb -batch -nx "${commands[@]}" "$1/main" 2>&1 | sed -E '1,/^STOPPED/d; s/0x[0-9a-f]+/ADDRESS/g'
}

# has_same_lines PART FUSED STEP   addr2line says the same of every STEP-th byte of the part's code.
has_same_lines() {
    local start size moved
    read -r start size < <(readelf -SW "$1" | sed -n 's/.* \.text  *PROGBITS *\([^ ]*\) [^ ]* \([^ ]*\) .*/0x\1 0x\2/p')
    moved=$((start + $(shift_of "$(dynamic SONAME "$1")")))
    lines_at "$1" $((start)) $((size)) "$3" > lines-before
    lines_at "$2" $moved $((size)) "$3" > lines-after
    grep -qE ':[1-9]' lines-before
    prints '' diff lines-before lines-after
}
lines_at() {
    seq "$2" "$4" $(($2 + $3 - 1)) | xargs printf '%x\n' | "${ADDR2LINE:-addr2line}" -i -e "$1" | sed -E 's/^.*:[?0]$/none/'
}

dwarf_complaints() {
    { llvm-dwarfdump --verify "$@" 2>&1 || true; } | sed -En 's/0x[0-9a-f]+//g; /^(error|warning)/p' | sort
}

# lint_dwarf FUSED PART...   llvm-dwarfdump has no complaint more than of the parts.
lint_dwarf() { same '' "$(comm -23 <(dwarf_complaints "$1") <(dwarf_complaints "${@:2}"))"; }
