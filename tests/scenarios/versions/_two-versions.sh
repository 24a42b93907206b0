# shellcheck shell=bash
# two_versions NAME   A library with f@V1 and f@@V2, which return 1 and 2. Its version script is left in `script`.
two_versions() {
    echo 'V1 { global: f; local: *; }; V2 { f; } V1;' > script
    clib "$1" 'int f1(void) { return 1; } int f2(void) { return 2; } asm(".symver f1,f@V1; .symver f2,f@@V2");' \
        -Wl,--version-script=script
}
