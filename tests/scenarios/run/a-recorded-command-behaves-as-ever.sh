#!/usr/bin/env bash
# Its descriptors, signals and job control are its own, and it may use ptrace itself.
# shellcheck disable=SC2016
source "$(dirname "$0")/../prelude.sh"
slow
need python3 strace

# alike COMMAND...   It succeeds, and prints the same when it is recorded.
alike() {
    exits 0 "$@"
    local plain
    plain=$(said)
    exits 0 elfisolate check --json --run --timeout 30 -- "$@"
    same "$plain" "$(< "$STDERR")"
    json_is .run.status 0
}

# Not the highest signals: posix_spawn has its own way with the two that glibc reserves.
alike sh -c 'ls /proc/self/fd; env | grep -v ^_= | sort | cksum; grep -E "^Sig(Blk|Ign)" /proc/self/status | grep -oE ".{7}$"'
alike bash -c 'for n in {3..9}; do eval "exec $n> $n.txt"; /bin/echo $n >&$n; done; iconv -t utf16 < 3.txt | wc -c; cat ?.txt'
alike python3 -c 'import os; os.closerange(3, 256); f = open("data", "w"); import decimal; print(os.path.getsize("data"))'
alike python3 -c '
import os, signal, threading, time
os.setpgid(0, 0)  # A stopped process gets SIGHUP if its group is orphaned, as that of a background job may be.
for number in signal.SIGTRAP, signal.SIGUSR1, signal.SIGRTMIN + 3:
    signal.signal(number, lambda number, _: print(number))
    for _ in range(20):
        signal.raise_signal(number)
threading.Thread(target=time.sleep, args=[9], daemon=True).start()
os.setuid(os.getuid())
import decimal
if (child := os.fork()) == 0:
    signal.raise_signal(signal.SIGSTOP)
    os._exit(7)
print(os.waitpid(child, os.WUNTRACED)[1])
time.sleep(0.2)
print(os.waitpid(child, os.WNOHANG))
os.kill(child, signal.SIGCONT)
print(os.waitpid(child, 0)[1])'
alike sh -c 'strace -f -e trace=chdir env -C / true 2>&1 | grep -o "^chdir"'
program leaks '#include <dlfcn.h>
    int main(void) { return !dlopen("libresolv.so.2", RTLD_NOW); }' -fsanitize=address -ldl
alike ./leaks

# Real-time signals rain on threads that look up and fork.
program storm '#include <dlfcn.h>
    #include <pthread.h>
    #include <signal.h>
    #include <stdio.h>
    #include <sys/wait.h>
    #include <unistd.h>
    _Atomic int caught, broken;
    void catch(int number) { caught++; }
    void *work(void *handle) {
        for (int i = 1, status = 0; i <= 300; i++) {
            broken += !dlsym(handle, "cos");
            if (i % 10 == 0) raise(SIGRTMIN);
            if (i % 30) continue;
            pid_t child = fork();
            if (!child) _exit(!dlsym(handle, "sin"));
            broken += waitpid(child, &status, 0) < 0 || status;
        }
        return 0;
    }
    int main(void) {
        pthread_t threads[4];
        signal(SIGRTMIN, catch);
        for (int i = 0; i < 4; i++) pthread_create(threads + i, 0, work, dlopen("libm.so.6", RTLD_NOW));
        for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
        printf("%d %d\n", caught, broken);
    }' -ldl -pthread
alike ./storm

# Neither the end of the command nor our own leaves a breakpoint behind.
program late '#include <dlfcn.h>
    #include <fcntl.h>
    #include <unistd.h>
    int main(void) {
        creat("ready", 0600);
        while (access("go", F_OK)) usleep(10000);
        return !dlsym(dlopen("libm.so.6", RTLD_NOW), "cos") || creat("survived", 0600) < 0;
    }' -ldl
appears() { timeout 20 sh -c 'until [ -e "$0" ]; do sleep 0.02; done' "$1"; }
exits 0 elfisolate check --run -- sh -c './late > /dev/null 2>&1 &'
says outlives
touch go
appears survived
rm ready go survived
"$ELFISOLATE" check --run -- ./late > /dev/null 2>&1 &
appears ready
kill -KILL $!
sleep 0.3
touch go
appears survived
