#!/usr/bin/env bash
# --allow takes the code that the refusal shows, for all files or one. --strict refuses at a warning.
source "$(dirname "$0")/../prelude.sh"

clib t/liba.so 'int f(void) { return 1; } int g(void) { return 2; }'
for user in one two; do taker t/lib$user.so 'f()' t/liba.so -Wl,-rpath,"$ORIGIN"; done
edit=(elfisolate hide --match f t --include liba.so -o out)
refuses 1 "${edit[@]}" --json
json_is .error.code import-lost
refuses 1 "${edit[@]}" --allow two-copies
refuses 1 "${edit[@]}" --allow import-lost:libone.so
says libtwo.so
refuses 2 "${edit[@]}" --allow no-such-code
exits 0 "${edit[@]}" --allow 'import-lost:lib*.so' --strict

exits 0 elfisolate set-runpath --set lib t -o lax --json
json_is '.warning_codes | unique' '["library-not-found","relative-search-path"]'
refuses 1 elfisolate set-runpath --set lib t -o strict --strict
printf 'strict = true\n[[edit]]\ncommand = "set-runpath"\nset = "lib"\n' > elfisolate.toml
refuses 1 elfisolate apply t -o strict
sed -i '1i allow = ["relative-search-path", "library-not-found"]' elfisolate.toml
exits 0 elfisolate apply t -o strict
