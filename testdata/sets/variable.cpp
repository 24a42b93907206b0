#include "probe.h"

// A program that imports it gets a COPY relocation.
namespace dep {
extern int setting;
#ifdef DEFINES
int setting = 900;
#endif
}

VALUE(setting, ++dep::setting)
ADDRESS(setting_address, &dep::setting)
