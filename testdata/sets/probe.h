// A member of a generated set is member.c and some of the other files here. Each of those uses one feature of C or
// C++ that rests on the loader, and has probes that show how it was bound. program.c prints them all.
//
// A feature with strong symbols defines them if DEFINES is set, and otherwise imports them.
#pragma once

typedef void *Give(void);

struct probe {
    const char *name;
    // One of these three. `take` is called with the `give` of each member's probe of this name.
    long (*value)(void);
    const void *(*address)(void);
    long (*take)(Give *);
    Give *give;
    struct probe *next;
};

typedef void Visit(int member, struct probe *);

#pragma GCC visibility push(hidden)
extern struct probe *probes;
extern volatile int member_id;
#pragma GCC visibility pop

#define ENROL(id, name, value, address, take, give)                  \
    __attribute__((constructor)) static void enrol_##id(void) {      \
        static struct probe probe = {name, value, address, take, give, 0}; \
        probe.next = probes;                                         \
        probes = &probe;                                             \
    }

#define VALUE(id, expression)                               \
    static long value_##id(void) { return (expression); }   \
    ENROL(id, #id, value_##id, 0, 0, 0)

// A value that tells whose function was called, which --bind-self is meant to change.
#define CALLEE(id, expression)                              \
    static long value_##id(void) { return (expression); }   \
    ENROL(id, "callee " #id, value_##id, 0, 0, 0)

#define ADDRESS(id, expression)                                                   \
    static const void *address_##id(void) { return (const void *)(expression); }  \
    ENROL(id, #id, 0, address_##id, 0, 0)

#define PAIR(id, take, give) ENROL(id, #id, 0, 0, take, give)

// A value that the compiler cannot fold, so that what it initialises needs a guard.
static inline int at_run_time(int value) {
    volatile int copy = value;
    return copy;
}
