#include "lookup.h"

#ifdef DEFINES
int dep_by_handle(void) { return member_id; }
#endif

static void *own_handle(void) {
    Dl_info info;
    dladdr((void *)own_handle, &info);
    return dlopen(member_id ? info.dli_fname : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

VALUE(by_handle, call(dlsym(own_handle(), "dep_by_handle")))
