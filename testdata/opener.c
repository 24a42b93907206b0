// opener STEP...   Takes the steps in order, and prints what the calls return on one line.
//   local=PATH, global=PATH, deep=PATH   dlopen it, lazily unless LD_BIND_NOW is set
//   NAME                                 call int NAME(void) in the latest library that has it
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#ifndef RTLD_DEEPBIND
#define RTLD_DEEPBIND 0
#endif

int main(int argc, char **argv) {
    void *libraries[argc];
    int opened = 0, calls = 0;
    for (char **step = argv + 1; *step; step++) {
        const char *path = strchr(*step, '=');
        if (path) {
            int scope = **step == 'g' ? RTLD_GLOBAL : **step == 'd' ? RTLD_DEEPBIND : RTLD_LOCAL;
            if (!(libraries[opened++] = dlopen(path + 1, RTLD_LAZY | scope)))
                return fprintf(stderr, "%s\n", dlerror()), 3;
            continue;
        }
        int (*function)(void) = NULL;
        for (int i = opened; i > 0 && !function; i--)
            function = dlsym(libraries[i - 1], *step);
        if (!function)
            return fprintf(stderr, "no library exports %s\n", *step), 4;
        printf(calls++ ? " %d" : "%d", function());
        fflush(stdout);
    }
    puts("");
}
