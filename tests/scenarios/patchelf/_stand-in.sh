# shellcheck shell=bash
# stand_in   Puts our binary first on the PATH as `patchelf`, and logs its calls in ./calls.
stand_in() {
    mkdir front
    cat > front/patchelf <<EOF
#!/bin/sh
echo "\$@" >> "$PWD/calls"
exec elfisolate patchelf "\$@"
EOF
    chmod +x front/patchelf
    PATH=$PWD/front:$PATH
}
