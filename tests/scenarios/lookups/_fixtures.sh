# shellcheck shell=bash disable=SC2034
source "$(dirname "$0")/../prelude.sh"

HEADERS='#define _GNU_SOURCE
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
static int call(void *f) { return f ? ((int (*)(void))f)() : -1; }
static int call_in(const char *file, const char *name) { void *h = dlopen(file, RTLD_NOW); return h ? call(dlsym(h, name)) : -2; }
static const char *beside(const char *way) {
    static char path[4096]; Dl_info me; dladdr(path, &me);
    snprintf(path, sizeof path, "%s/%s", dirname(strdup(me.dli_fname)), way); return path;
}
'
HERE=-Wl,-rpath,$ORIGIN

# seeker NAME SOURCE ARGUMENT...   A library that may use the functions above.
seeker() { clib "$1" "$HEADERS$2" -w "${@:3}"; }
# printer NAME EXPRESSION ARGUMENT...   A program that prints it.
printer() { program "$1" "$HEADERS int api(void); int main(int argc, char **argv) { printf(\"%d\", $2); }" -w "${@:3}"; }
# widgets NAME   A library whose widget_open() gives 7, with the help of widget_inner().
widgets() { clib "$1" 'int version; int widget_inner(void) { return 7; } int widget_open(void) { return widget_inner(); }'; }
# exports_of_widgets FILE   Those with no tag.
exports_of_widgets() { exports "$1" | { grep '^widget_[^.]*$' || true; } | xargs; }
