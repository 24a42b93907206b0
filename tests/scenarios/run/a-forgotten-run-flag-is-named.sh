#!/usr/bin/env bash
# Nothing is run without --run, but the message says that it is missing.
source "$(dirname "$0")/../prelude.sh"

for command in check fix; do
    refuses 2 elfisolate $command -- touch ran
    says 'a command of that name' '--run --' "$(command -v touch)"
    refuses 2 elfisolate $command no-such-command
    says 'check the path'
done
