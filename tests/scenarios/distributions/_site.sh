# shellcheck shell=bash
need python3
manifests() { python3 "$T/packages/manifests.py" "$@"; }

# listed DIST_INFO   The sorted names in its RECORD, whose hashes and sizes must be right.
listed() { manifests verify-record "$1" | LC_ALL=C sort | paste -sd ' '; }

# site   Makes site/, in which the distribution `pkg` has libcore.so.1 three times over, a module that uses it from
# another folder, and a library that does not. The distribution `other` has a core_f of its own.
site() {
    clib site/pkg/libcore.so.1 'int core_f(void) { return 7; } int core_unused(void) { return 0; }'
    cp site/pkg/libcore.so{.1,}
    cp site/pkg/libcore.so.1{,.2}
    clib site/pkg/python/_m.so 'int core_f(void); int answer(void) { return core_f(); }' \
        site/pkg/libcore.so.1 -Wl,-rpath,"$ORIGIN/.."
    giver site/pkg/libapart.so core_apart 1
    giver site/other/libcore2.so.1 core_f 8
    echo text > 'site/pkg/a, "b".txt'
    manifests write-record site/pkg-1.dist-info \
        pkg/libcore.so{,.1,.1.2} pkg/python/_m.so pkg/libapart.so 'pkg/a, "b".txt'
    manifests write-record site/other-1.dist-info other/libcore2.so.1
}
