// ID is the member's number. NEEDS has a bit for each member that it links to.
#include "probe.h"

struct probe *probes;
volatile int member_id = ID;

void api_1(Visit *), api_2(Visit *), api_3(Visit *), api_4(Visit *);

#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)

// An export that no other member uses.
int NAMED(own_, ID)(void) { return ID; }
CALLEE(own, NAMED(own_, ID)())

void NAMED(api_, ID)(Visit *visit) {
    visit(ID, probes);
    if (NEEDS & 1 << 1) api_1(visit);
    if (NEEDS & 1 << 2) api_2(visit);
    if (NEEDS & 1 << 3) api_3(visit);
    if (NEEDS & 1 << 4) api_4(visit);
}
