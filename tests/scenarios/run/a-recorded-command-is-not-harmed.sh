#!/usr/bin/env bash
# shellcheck disable=SC2016
source "$(dirname "$0")/../prelude.sh"
need setsid setpriv

# job NAME BODY   A program with that main().
job() { program "$1" "$(printf '#include <%s.h>\n' dlfcn pthread signal stdio sys/prctl sys/wait unistd)
    void *again(void *none) { execl(\"/bin/true\", \"true\", none); }
    int children(int count) {
        int status, failed = 0, ends[2]; pipe(ends);
        while (count--) if (!fork()) close(ends[1]), read(ends[0], &status, 1), _exit(!fopen(\"/dev/null\", \"r\"));
        for (close(ends[1]); wait(&status) > 0;) failed |= status;
        return !!failed;
    }
    int main(void) { $2 }" -w -pthread -ldl; }
recorded=(elfisolate check --run --timeout 20 --)
wait_for() { until [ -e "$1" ]; do sleep 0.02; done; }

job threaded 'pthread_t other; pthread_create(&other, 0, again, 0); pause();'
exits 0 "${recorded[@]}" ./threaded

job crowd 'return children(100);'
exits 0 bash -c 'ulimit -n 64; exec "$@"' - "${recorded[@]}" ./crowd

job deaf 'signal(SIGRTMIN, SIG_IGN);
    if (!fork()) { for (int n = 0; n < 30; n++) usleep(3000), kill(getppid(), SIGRTMIN); _exit(0); }
    while (!waitpid(-1, 0, WNOHANG)) dlclose(dlopen("libm.so.6", RTLD_NOW));'
exits 0 "${recorded[@]}" ./deaf

# Root in a container may not look into a process that has changed its user, or closed its memory.
if [ $EUID = 0 ]; then
    for step in 'setuid(65534)' 'prctl(PR_SET_DUMPABLE, 0)'; do
        job server "return $step || children(1);"
        exits 0 setpriv --bounding-set -sys_ptrace --inh-caps -sys_ptrace "${recorded[@]}" ./server
    done
fi

exits 0 "${recorded[@]}" sh -c 'echo first; echo second > /dev/stderr; echo third'
same 'first second third' "$(xargs < "$STDERR")"

# An interrupt lets it clean up, and spares what it did not start.
echo 'trap "sleep 0.1; rm lock; exit" TERM; touch lock; sleep 20 & wait' > tidy
setsid bash -c 'sleep 20 & echo $! > other; exec "$@"' - "${recorded[@]}" bash tidy > /dev/null 2>&1 &
wait_for lock
kill -TERM $!
if wait $!; then fail "the job should have failed"; fi
[ ! -e lock ]
grep -q 'State:.S' "/proc/$(< other)/status"
kill "$(< other)"

# Time stands still after Ctrl-Z. bash's `wait -f` may spin for ever on a job that has just ended.
job brief 'fopen("up", "w"); for (int n = 0; n < 10; n++) usleep(10000);'
exits 0 setsid --wait bash -c 'set -m; (elfisolate check --run --timeout 2 -- ./brief; echo $? > ended) & job=$!
    until [ -e up ]; do sleep 0.01; done; kill -TSTP -- -$job; sleep 2.2; kill -CONT -- -$job
    until [ -s ended ]; do sleep 0.01; done; exit $(< ended)'
