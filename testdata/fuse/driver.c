// driver LIBRARY   Opens it, calls top_report(), closes it, and does all that again.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(argv[argc - 1], RTLD_LAZY);
        if (!library)
            return fprintf(stderr, "%s\n", dlerror()), 3;
        ((void (*)(void))dlsym(library, "top_report"))();
        puts("closing");
        dlclose(library);
        puts("closed");
    }
}
