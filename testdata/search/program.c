// program STEP...   Takes the steps `local=PATH` and `global=PATH`. For each library that is loaded, at start-up or by
// a step, it prints that file and the file whose `marker` it got.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static const char *file_at(const void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fname : "?";
}

void loaded(const void *library, const void *marker) { printf("%s\t%s\n", file_at(library), file_at(marker)); }

int main(int argc, char **argv) {
    for (int step = 1; step < argc; step++)
        if (!dlopen(strchr(argv[step], '=') + 1, RTLD_NOW | (*argv[step] == 'g' ? RTLD_GLOBAL : RTLD_LOCAL)))
            return fprintf(stderr, "%s\n", dlerror()), 3;
    return 0;
}
