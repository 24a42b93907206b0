#include "probe.h"

namespace dep {
struct Error { virtual ~Error() {} };
struct Timeout : Error {};
}

static void *raise() { throw dep::Timeout(); }

static long caught_as(Give *give) {
    try {
        give();
    } catch (const dep::Timeout &) {
        return 1;
    } catch (const dep::Error &) {
        return 2;
    } catch (...) {
    }
    return 0;
}

PAIR(exception, caught_as, raise)
