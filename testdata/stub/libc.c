/* What goes wrong with two C libraries in a process. The program prints each thing that does. */
#define _GNU_SOURCE
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *make(void), *setting(void);
void take_key(void), say(void), *looked_up(const char *name);
int letter(int c), forks(void), parse(char **words), plugins(void);
double power(double x);

#ifdef LIBRARY
static int forked;
static void count(void) { forked++; }
int base(void) { return 6; }

static int call(const char *file, int mode, const char *name) {
    void *plugin = dlopen(file, RTLD_NOW | mode);
    return plugin ? ((int (*)(void))dlsym(plugin, name))() : puts(dlerror()) * 0;
}

__attribute__((constructor)) static void start(void) { pthread_atfork(count, 0, 0); }

char *make(void) { return strdup("made"); }
char *setting(void) { return getenv("SETTING"); }
void take_key(void) { pthread_key_t key; pthread_key_create(&key, 0); pthread_setspecific(key, "theirs"); }
void say(void) { fputs("library ", stdout); }
void *looked_up(const char *name) { return dlsym(dlopen("libc.so.6", RTLD_LAZY), name); }
int letter(int c) { return !!isalpha(c); }
int forks(void) { return forked; }
int parse(char **words) { return getopt(3, words, "x:"); }
double power(double x) { return exp(x); }

/* The first needs nothing, and calls `base`. The second needs nothing, and calls the first. */
int plugins(void) {
    int first = call("libfirst.so", RTLD_GLOBAL, "first");
    return first * 10 + call("libsecond.so", RTLD_LOCAL, "second");
}
#else
#define EXPECT(condition) ((condition) || printf("[%s] ", #condition))

static void *work(void *unused) { return (void *)(long)letter('a'); }

int main(void) {
    pthread_key_t key;
    pthread_t thread;
    void *result;
    fputs("program ", stdout);
    pthread_key_create(&key, 0);
    pthread_setspecific(key, "mine");
    take_key();
    EXPECT(!strcmp(pthread_getspecific(key), "mine"));
    for (int i = 0; i < 1000; i++) free(make());
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, &result);
    EXPECT(result);
    setenv("SETTING", "later", 1);
    EXPECT(setting());
    errno = 0;
    power(1e9);
    EXPECT(errno == ERANGE);
    EXPECT(parse((char *[]){"main", "-x", "value", 0}) == 'x' && optarg && optind == 3);
    EXPECT(looked_up("getpid") == dlsym(dlopen("libc.so.6", RTLD_LAZY), "getpid"));
    EXPECT(plugins() == 78);
    if (!fork()) _exit(0);
    EXPECT(forks() == 1);
    say();
    puts("end");
}
#endif
