# shellcheck shell=bash
# For trials on AMD's comgr. It compiles a kernel, which needs no GPU.
export LIB=usr/lib/x86_64-linux-gnu OTHERS='(LLVM|llvm|clang|comgr|pocl|host)[^/]*$'

# kernel COMGR   Builds ./opener and kernel.so, whose kernel_checksum() calls the comgr that is loaded before it.
kernel() {
    opener
    gcc -shared -fPIC "$T/real/kernel.c" "$1" -o kernel.so -Wl,--allow-shlib-undefined
}

# beside OURS THEIRS CALL...   In each order and scope the calls give $ALONE, and nothing crosses.
beside() {
    local scopes first second outputs='isolated/([.]/)?[^/]*$'
    for scopes in 'local local' 'global local' 'global deep'; do
        read -r first second <<< "$scopes"
        prints "$ALONE" ./opener "$first=$1" "$second=$2" local=./kernel.so "${@:3}"
        prints "$ALONE" ./opener "$first=$2" "$second=$1" local=./kernel.so "${@:3}"
    done
    prints '' crossings "$outputs" global="$1" global="$2"
    prints '' crossings "$outputs" global="$2" global="$1"
    elfisolate check --strict "$1" "$2"
}
