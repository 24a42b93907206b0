#!/usr/bin/env bash
# Past 65,535 members, the output must be zip64 too.
source "$(dirname "$0")/../prelude.sh"
need python3

kinds libx.so 1
python3 - <<'EOF'
import zipfile
with zipfile.ZipFile("x.whl", "w") as wheel:
    for name in [*map(str, range(66000)), "x-1.dist-info/RECORD"]:
        wheel.writestr(name, "")
    wheel.write("libx.so")
EOF

elfisolate hide --all x.whl
prints '66002 None' python3 - <<'EOF'
import zipfile
wheel = zipfile.ZipFile("isolated/x.whl")
print(len(wheel.namelist()), wheel.testzip())
EOF
