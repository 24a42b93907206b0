// program STEP...   Prints every member's probes. The steps are `local=ID`, `global=ID` and `deep=ID`, which open
// the member of that number from the program's folder.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

enum { MEMBERS = 5 };

void api_0(Visit *);

static struct probe *members[MEMBERS];
static const char *folder;

static void visit(int member, struct probe *first) { members[member] = first; }

// Addresses differ from run to run, so each is printed as its place in the order of first sight.
static int ordinal(const void *address) {
    static const void *seen[1000];
    int index = 0;
    while (seen[index] && seen[index] != address) index++;
    seen[index] = address;
    return index;
}

static int is_foreign(const void *address) {
    Dl_info info;
    return dladdr(address, &info) && strstr(info.dli_fname, "libforeign");
}

static void print(int member, struct probe *probe) {
    printf("%s in %d:", probe->name, member);
    if (probe->value) printf(" %ld", probe->value());
    if (probe->address) printf(" at #%d%s", ordinal(probe->address()), is_foreign(probe->address()) ? " foreign" : "");
    for (int other = 0; probe->take && other < MEMBERS; other++)
        for (struct probe *giver = members[other]; giver; giver = giver->next)
            if (!strcmp(giver->name, probe->name)) printf(" %ld from %d", probe->take(giver->give), other);
    puts("");
}

static void *open_plugin(const char *step) {
    char path[4096], api[16];
    const char *id = strchr(step, '=') + 1;
    snprintf(path, sizeof path, "%s/plugin%s.so", folder, id);
    if (access(path, F_OK)) snprintf(path, sizeof path, "%s/lib%s.so", folder, id);
    snprintf(api, sizeof api, "api_%s", id);
    int scope = *step == 'g' ? RTLD_GLOBAL : *step == 'd' ? RTLD_DEEPBIND : RTLD_LOCAL;
    void *plugin = dlopen(path, RTLD_LAZY | scope);
    if (plugin) ((void (*)(Visit *))dlsym(plugin, api))(visit);
    return plugin;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    folder = dirname(argv[0]);
    api_0(visit);
    for (int step = 1; step < argc; step++)
        if (!open_plugin(argv[step])) return fprintf(stderr, "%s\n", dlerror()), 3;
    for (int member = 0; member < MEMBERS; member++)
        for (struct probe *probe = members[member]; probe; probe = probe->next) print(member, probe);
}
