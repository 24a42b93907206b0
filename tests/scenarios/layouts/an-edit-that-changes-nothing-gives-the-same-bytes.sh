#!/usr/bin/env bash
# Each command asks for what the file has already.
source "$(dirname "$0")/../prelude.sh"

kinds libdep.so 2
echo 'V1 { global: *; };' > script
kinds libin.so 1 -Wl,--no-as-needed libdep.so -Wl,-rpath,"$ORIGIN",--version-script=script

changes_nothing() {
    elfisolate "$@" libin.so
    cmp libin.so isolated/libin.so
    rm -r isolated
}
changes_nothing set-soname --name libin.so
changes_nothing set-runpath --add "$ORIGIN"
changes_nothing set-runpath --remove /x
changes_nothing set-needed --add libdep.so
changes_nothing add-version --node V1 --all
changes_nothing apply-script script
changes_nothing hide --prefix none_ --allow-empty
