// One link of a chain of libraries. Build with -DSELF=name -DID=number, and -DNEXT=name if it uses another.
// NAME_report() prints all that it sees of its own state and of the next one's, and then asks that one.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define JOIN(a, b) a##_##b
#define NAMED(a, b) JOIN(a, b)
#define OWN(name) NAMED(SELF, name)
#define THEIR(name) NAMED(NEXT, name)
#if defined GLIBC && defined __aarch64__
#define ALIGNMENT 16 // dlopen gives an initial-exec block no more.
#else
#define ALIGNMENT 64
#endif
#define MODEL(name) __attribute__((tls_model(name)))

int OWN(data) = ID;
int OWN(zeroed)[5000];
int OWN(function)(void) { return 10 * ID; }
int (*const OWN(table)[])(void) = {OWN(function), OWN(function)};
extern int absent(void) __attribute__((weak));

__thread int OWN(general) MODEL("global-dynamic") = 100 * ID;
__thread int *OWN(pointer) = &OWN(data);
__thread char OWN(aligned)[3] __attribute__((aligned(ALIGNMENT)));
static __thread volatile int local_one MODEL("local-dynamic") = 200 * ID, local_zero MODEL("local-dynamic");
static __thread volatile int hidden_general MODEL("global-dynamic") = 300 * ID;

#ifdef GLIBC
// musl has no IFUNCs, and cannot dlopen initial-exec TLS.
__thread int OWN(initial) MODEL("initial-exec") = 400 * ID;
static __thread volatile int hidden_initial MODEL("initial-exec") = 500 * ID;
static int chosen(void) { return 600 * ID; }
static void *choose(void) { return chosen; }
int OWN(indirect)(void) __attribute__((ifunc("choose")));
static int hidden_indirect(void) __attribute__((ifunc("choose")));
#endif

#ifdef NEXT
extern int THEIR(data), THEIR(zeroed)[5000], THEIR(function)(void), THEIR(indirect)(void);
extern __thread int THEIR(general), THEIR(initial) MODEL("initial-exec");
void THEIR(report)(void);
static int *volatile inside = &THEIR(zeroed)[4999];
static int (*volatile their_function)(void) = THEIR(function);
#endif

static void at_exit(void) { printf("%d: atexit\n", ID); }
__attribute__((constructor(200))) static void early(void) { printf("%d: early\n", ID); }
__attribute__((constructor)) static void late(void) { printf("%d: late\n", ID), atexit(at_exit); }
__attribute__((destructor)) static void end(void) { printf("%d: end\n", ID); }
// For -Wl,-init and -Wl,-fini.
__attribute__((visibility("hidden"))) void first(void) { printf("%d: DT_INIT\n", ID); }
__attribute__((visibility("hidden"))) void last(void) { printf("%d: DT_FINI\n", ID); }

static void *print_thread_state(void *unused) {
    printf("%d: tls %d %d %d %d %d", ID, OWN(general)++, local_one++, local_zero++, hidden_general++, *OWN(pointer));
    char *volatile aligned = OWN(aligned);
    printf(" %d %d", (int)((uintptr_t)aligned % ALIGNMENT), aligned[2]++);
#ifdef GLIBC
    printf(" %d %d", OWN(initial)++, hidden_initial++);
#endif
#ifdef NEXT
    printf(" %d", THEIR(general)++);
#ifdef GLIBC
    printf(" %d", THEIR(initial)++);
#endif
#endif
    puts("");
    return unused;
}

void OWN(report)(void) {
    printf("%d: own %d %d %d %d\n", ID, OWN(data), OWN(zeroed)[4999], OWN(table)[ID % 2](), absent != NULL);
#ifdef GLIBC
    printf("%d: ifunc %d %d\n", ID, OWN(indirect)(), hidden_indirect());
#endif
    pthread_t thread;
    print_thread_state(NULL);
    pthread_create(&thread, NULL, print_thread_state, NULL);
    pthread_join(thread, NULL);
    print_thread_state(NULL);
#ifdef NEXT
    *inside = ++THEIR(data);
    printf("%d: next %d %d\n", ID, THEIR(function)(), their_function == THEIR(function));
#ifdef GLIBC
    printf("%d: next ifunc %d\n", ID, THEIR(indirect)());
#endif
    THEIR(report)();
#endif
}
