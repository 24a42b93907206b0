// SELF() prints the SONAME in its own _DYNAMIC, and counts the libraries from here on whose table leads to the slot
// through which they call printf, as a hooking library would find it. Build with -DSELF=name, and -DNEXT=name.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#ifndef HASH
#define HASH DT_GNU_HASH
#endif
extern ElfW(Dyn) _DYNAMIC[] __attribute__((visibility("hidden")));

static ElfW(Addr) value(ElfW(Sxword) tag) {
    for (ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

int NEXT(void);
int SELF(void) {
    Dl_info self;
    dladdr(value, &self);
#ifdef __GLIBC__
    char *bias = 0; // glibc has added it.
#else
    char *bias = self.dli_fbase;
#endif
    char *names = bias + value(DT_STRTAB);
    ElfW(Sym) *symbols = (void *)(bias + value(DT_SYMTAB));
    ElfW(Rela) *calls = (void *)(bias + value(DT_JMPREL));
    printf("%s ", names + value(DT_SONAME));
    int found = 0;
    for (size_t n = 0; n < value(DT_PLTRELSZ) / sizeof *calls; n++)
        if (!strcmp(names + symbols[ELF64_R_SYM(calls[n].r_info)].st_name, "printf"))
            found |= *(void **)(self.dli_fbase + calls[n].r_offset) == dlsym(RTLD_DEFAULT, "printf");
    found &= value(HASH) && *(unsigned *)(bias + value(HASH));
#ifdef NEXT
    found += NEXT();
#endif
    return found;
}
