/* What a first call must leave as it was. With -DLIBRARY it is the library, and without, the program. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct big { long a[9]; };
struct big sum(int n, ...);
double mix(long, long, long, long, long, long, long, long, long, double, double, double, double, double, double, double,
           double, double);
int seen_errno(void), is_ready(void), helper(void), from_worker(void);

#ifdef LIBRARY
static int ready;
int helper(void) { return 7; }
int from_worker(void) { return 8; }
static void *work(void *result) { *(int *)result = from_worker(); return 0; }

__attribute__((constructor)) static void start(void) {
    char text[64];
    int result = 0;
    pthread_t worker;
    snprintf(text, sizeof text, "%f %f %f %f %f %f %f %f", .1, .2, .3, .4, .5, .6, .7, .8);
    /* Both calls may go through the stub, and the second comes from a thread for which the loader's lock is closed. */
    int own = helper();
    pthread_create(&worker, 0, work, &result);
    pthread_join(worker, 0);
    if (getenv("SLOW")) usleep(300000);
    ready += own + result == 15;
    errno = EIO;
}

int is_ready(void) { return ready; }
int seen_errno(void) { return errno; }

struct big sum(int n, ...) {
    struct big result = {{0}};
    va_list list;
    va_start(list, n);
    while (n--) {
        int factor = va_arg(list, int);
        result.a[8] += factor * va_arg(list, double);
    }
    return result;
}

double mix(long a, long b, long c, long d, long e, long f, long g, long h, long i, double j, double k, double l, double m,
           double n, double o, double p, double q, double r) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + j + 2 * k + 3 * l + 4 * m + 5 * n + 6 * o +
           7 * p + 8 * q + 9 * r;
}
#else
static void *ask(void *delay) {
    usleep((long)delay);
    return (void *)(long)(is_ready() == 1 && helper() == 7);
}

int main(int argc, char **argv) {
    pthread_t threads[24];
    void *result;
    long right = 0;
    int status;
    if (chdir("/")) return 1;
    if (!strcmp(argv[1], "variadic")) {
        right = sum(9, 1, 1., 2, 2., 3, 3., 4, 4., 5, 5., 6, 6., 7, 7., 8, 8., 9, 9.).a[8] == 285;
    } else if (!strcmp(argv[1], "registers")) {
        right = mix(1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9) == 570;
    } else if (!strcmp(argv[1], "errno")) {
        errno = EDOM;
        right = seen_errno() == EDOM;
    } else if (!strcmp(argv[1], "race")) {
        for (long i = 0; i < 24; i++) pthread_create(&threads[i], 0, ask, (void *)(i < 20 ? 0 : 100000L));
        for (int i = 0; i < 24; i++) pthread_join(threads[i], &result), right += (long)result;
        right = right == 24;
    } else if (!strcmp(argv[1], "fork")) {
        pthread_create(threads, 0, ask, 0);
        usleep(150000);
        if (!fork()) _exit(!ask(0));
        wait(&status);
        pthread_join(threads[0], &result);
        right = status == 0 && result;
    }
    puts(right ? "right" : "wrong");
}
#endif
