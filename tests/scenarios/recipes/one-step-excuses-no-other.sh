#!/usr/bin/env bash
# set-needed and set-runpath may lose a library with a warning. What another step breaks is refused as if it ran alone.
source "$(dirname "$0")/../prelude.sh"

# is_refused_with EXCUSE COMMAND...   The command is refused, and so is a recipe that goes on with the excuse.
is_refused_with() {
    local excuse code
    read -ra excuse <<< "$1"
    refuses 1 elfisolate "${@:2}" t -o out --json
    code=$(json .error.code)
    elfisolate "${@:2}" --print-recipe > elfisolate.toml
    elfisolate "${excuse[@]}" --print-recipe | sed 1d >> elfisolate.toml
    refuses 1 elfisolate apply t -o out --json
    json_is .error.code "$code"
}

# The loader ignores a set-ID program's $ORIGIN, so nothing can lead it to a private copy.
giver outside/libdep.so f 1
program t/main 'int f(void); int main(void) { return f() - 1; }' outside/libdep.so -Wl,-rpath,"$PWD/outside"
chmod u+s t/main
is_refused_with 'set-runpath --add /opt/x' hide --private libdep.so

# The user of the old version lies outside of the edit.
fresh
echo 'OLD { global: f; };' > old.map
echo 'NEW { global: f; };' > new.map
giver outside/libdep.so f 1 -Wl,--version-script=old.map
mkdir t && mv outside/libdep.so t
taker outside/libuser.so 'f()' t/libdep.so -Wl,-rpath,"$PWD/t"
taker t/libtop.so 'f()' t/libdep.so outside/libuser.so -Wl,-rpath,"$ORIGIN:$PWD/outside"
is_refused_with 'set-needed --add libutil.so.1' apply-script new.map --include libdep.so
