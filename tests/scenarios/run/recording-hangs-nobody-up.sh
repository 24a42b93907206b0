#!/usr/bin/env bash
# A CI job is a process group with no shell above it. If the recorder were that group's last tie to its session,
# the kernel would send SIGHUP and SIGCONT to the whole job at the command's end, provided that one member is stopped.
source "$(dirname "$0")/../prelude.sh"
need setsid

cat > job <<'END'
trap '' HUP
sleep 60 &
kill -STOP $!
until grep -q 'State:.*stopped' /proc/$!/status; do sleep 0.01; done
elfisolate check --run -- /bin/true > /dev/null 2>&1
echo "$? $(grep -o stopped /proc/$!/status)"
kill -KILL $!
END
prints '0 stopped' setsid --wait bash job
