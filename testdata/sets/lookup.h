// For the features that find something as the program runs.
#pragma once
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "probe.h"

static inline long call(void *function) { return function ? ((int (*)(void))function)() : -1; }

// `way` starts with a slash, and leads from the folder of the file that holds this code.
static inline const char *beside_me(const char *way) {
    static char path[4096];
    Dl_info info;
    dladdr(path, &info);
    snprintf(path, sizeof path, "%.*s%s", (int)(strrchr(info.dli_fname, '/') - info.dli_fname), info.dli_fname, way);
    return path;
}

static inline long call_in(const char *library) {
    void *handle = dlopen(library, RTLD_NOW);
    return handle ? call(dlsym(handle, "dep_opened")) : -2;
}
