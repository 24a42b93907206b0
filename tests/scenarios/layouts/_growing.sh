# shellcheck shell=bash
# Making room, on the layouts that other rewriters have got wrong.

# with_rival   Builds ./opener and librival.so, which captures the symbols of any other `kinds` library.
with_rival() {
    opener
    kinds librival.so 2
}

# grow IN OUT   Needs more strings, all three version tables, and more dynamic entries than any linker spares.
grow() {
    exits 0 elfisolate rename --prefix dep_ --bind-self --version-node NODE --soname-suffix grown --runpath /a:/b \
        "$1" -o step.so
    exits 0 elfisolate set-needed --add=lib{m.so.6,dl.so.2,rt.so.1,util.so.1} step.so -o "$2"
}

# works FILE   It loads, and is isolated from the rival.
works() { lazy_and_eager 1 ./opener global=./librival.so local="./$1" probe; }

# survives FILE   It works, also after each stripper and after objcopy.
survives() {
    local stripper
    works "$1"
    for stripper in strip eu-strip llvm-strip; do
        $stripper -o stripped.so "$1"
        works stripped.so
    done
    objcopy "$1" stripped.so
    works stripped.so
}

# grew_by_under BYTES IN OUT
grew_by_under() {
    local growth=$(($(size "$3") - $(size "$2")))
    [ $growth -lt "$1" ] || fail "$3 is $growth bytes larger than $2"
}
