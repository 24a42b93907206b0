#!/usr/bin/env bash
# `two` has an old and a default version from .symver, and `one` only a default. Each script does what a relink does.
source "$(dirname "$0")/../prelude.sh"

gcc -c -fPIC -xc - -o x.o <<'EOF'
int plain, old_two, new_two, only_one;
__asm__(".symver old_two, two@V1; .symver new_two, two@@V2; .symver only_one, one@@V2");
EOF
echo 'V1 { global: plain; }; V2 { } V1; V3 { local: *; } V2;' > first
lib libx.so x.o -Wl,--version-script=first

while read -r text; do
    echo "$text" > script
    lib relinked.so x.o -Wl,--version-script=script
    elfisolate apply-script script --allow-empty libx.so
    prints "$(exports relinked.so)" exports isolated/libx.so
done <<'EOF'
V1 { global: plain; }; V2 { } V1; V3 { local: *; } V2;
V1 { global: plain; local: *; }; V2 { } V1;
V1 { global: plain; }; V2 { local: *; } V1;
V1 { global: plain; two; }; V2 { global: one; local: *; } V1;
V1 { global: p*; t??; one; }; V2 { } V1; V3 { local: *; } V2;
EOF

# Stripped, it still shows by the old version where the default came from.
strip libx.so
elfisolate apply-script first libx.so
exits 0 exports isolated/libx.so
says two@@V2 two@V1
