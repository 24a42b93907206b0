#!/usr/bin/env bash
# Refusing is not passing, and nor is an output that lacks the edit.
source "$(dirname "$0")/../prelude.sh"
need python3 eu-elflint

# sweep_with SHELL-TEXT   Sweeps libs/ with a tool that runs this text.
sweep_with() {
    printf '#!/usr/bin/env bash\n%s\n' "$1" > tool
    chmod +x tool
    "$ROOT/scripts/sweep" --tool tool libs
}

kinds libs/libx.so 1
exits 0 sweep_with 'exec elfisolate "$@"'
says '7 outputs right, 0 refused, 0 wrong'

exits 1 sweep_with 'echo "error: libx.so: relocates itself" >&2; exit 2'
says '0 outputs right, 0 refused, 7 wrong'
exits 1 sweep_with "[ \$1 != rename ] && exec elfisolate \"\$@\""
says '6 outputs right, 0 refused, 1 wrong'
exits 1 sweep_with 'exit 0'
says '7 wrong'
exits 1 sweep_with "install -D libs/libx.so \"\${*: -1}\""
says '7 wrong'

# A name that the library gives to dlsym may stay, though the script's pattern takes it.
clib libs/libself.so '#include <dlfcn.h>
int hook_z(void) { return 1; } int other_z(void) { return 2; } void *find(void) { return dlsym(0, "hook_z"); }'
exits 0 sweep_with 'exec elfisolate "$@"'
says '14 outputs right'

# The loader may be refused.
cp /lib64/ld-linux-x86-64.so.2 libs
exits 0 sweep_with 'exec elfisolate "$@"'
says 'it is the loader' ' 0 wrong'
