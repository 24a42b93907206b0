# shellcheck shell=bash
# library_of NAME...   Builds libx.so, which exports exactly these functions. One written weak:NAME is weak.
library_of() {
    local entry name binding
    for entry; do
        name=${entry#weak:} binding=globl
        [ "$name" = "$entry" ] || binding=weak
        printf '.%s %s\n.type %s, @function\n%s: ret\n' $binding "$name" "$name" "$name"
    done | lib libx.so -xassembler - -nostdlib -Wl,-z,noexecstack
}

# hidden_by SELECTOR...   The names that `hide` takes from libx.so, on one line.
hidden_by() {
    elfisolate hide "$@" libx.so > /dev/null
    LC_ALL=C comm -23 <(exports libx.so) <(exports isolated/libx.so) | xargs
}
