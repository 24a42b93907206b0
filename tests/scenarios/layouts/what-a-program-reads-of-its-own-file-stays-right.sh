#!/usr/bin/env bash
# Tables that grow push appended data along, and lld leaves .dynamic no spare entry.
source "$(dirname "$0")/../prelude.sh"
need ld.lld python3

# The last eight bytes say where the data starts: right after the program, or on the next page.
for alignment in 1 4096; do
    program main '#include <stdio.h>
        int main(void) { FILE *me = fopen("/proc/self/exe", "r"); long at;
            fseek(me, -8, SEEK_END); fread(&at, 8, 1, me); fseek(me, at, SEEK_SET); putchar(fgetc(me)); }' -w
    python3 -c "
with open('main', 'ab') as file:
    file.write(bytes(-file.tell() % $alignment))
    file.write(b'7' * 100 + file.tell().to_bytes(8, '$(python3 -c 'import sys; print(sys.byteorder)')'))"
    prints 7 ./main
    refuses 2 elfisolate set-runpath --add /opt/lib main -o moved
    says 'before the data is appended'
done

# A zip's offsets count from the start of the file, or else from its own, and then it may move.
echo text > a-member-whose-name-is-so-long-that-only-the-last-record-is-near-the-end
program plain 'int main(void) {}'
cp plain main
python3 -c 'import sys, zipfile; zipfile.ZipFile("main", "a").write(sys.argv[1]); zipfile.ZipFile("a.zip", "w").write(sys.argv[1])' a-member*
refuses 2 elfisolate set-runpath --add /opt/lib main -o moved
says 'before the data is appended'
cat a.zip >> plain
exits 0 elfisolate set-runpath --add /opt/lib plain -o moved
cmp a.zip <(tail -c "$(size a.zip)" moved)

program main '#include <link.h>
    #include <stdio.h>
    int main(void) { for (ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag; entry++)
        if (entry->d_tag == DT_DEBUG) printf("%d", ((struct r_debug *)entry->d_un.d_ptr)->r_version); }' -fuse-ld=lld
prints 1 ./main
exits 0 elfisolate set-runpath --add /opt/lib main -o one-more
lazy_and_eager 1 ./one-more
lint main one-more
refuses 2 elfisolate set-needed --add libm.so.6 one-more -o two-more
says 'its code reads them'
