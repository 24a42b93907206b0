# shellcheck shell=bash
# Reading and changing the fields of a 64-bit little-endian file.

# peek FILE OFFSET WIDTH
peek() { od -An -j "$2" -N "$3" -t "u$3" "$1" | tr -d ' '; }

# poke FILE OFFSET WIDTH VALUE
poke() {
    local byte escapes=
    for ((byte = 0; byte < $3; byte++)); do
        printf -v escapes '%s\\x%02x' "$escapes" $((byte < 8 ? $4 >> 8 * byte & 255 : 0))
    done
    printf %b "$escapes" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# section_header FILE NAME   The offset of that section's header. sh_offset is at 24 in it, and sh_size at 32.
section_header() {
    local index
    index=$(readelf -SW "$1" | sed -n "s/.*\[ *\([0-9]*\)\] $2 .*/\1/p")
    echo $(($(peek "$1" 40 8) + 64 * index))
}
