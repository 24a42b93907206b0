//! The patchelf front, against patchelf itself and under its real callers.

use crate::packages::WHEEL;
use crate::support::Sandbox;

#[test]
fn it_does_what_patchelf_does() {
    let sandbox = sandbox_with!(TOOLS = "tools");
    sandbox.sh(
        r#"ln -s $(command -v elfisolate) patchelf; build() { gcc -DID=1 $T/kinds/kinds.c -Wl,--no-as-needed -lm "$@"; }
        build -shared -fPIC -o plain; build -shared -fPIC -o rpath -Wl,-soname,libs.so,--disable-new-dtags,-rpath,/r
        build -no-pie $T/kinds/program.c -o program -Wl,-rpath,/r; echo text > text"#,
    );
    for flags in [
        "--print-rpath",
        "--print-soname",
        "--print-needed --print-rpath --print-soname",
        "--set-rpath /r",
        "--set-rpath ''",
        "--force-rpath --set-rpath '$ORIGIN/a:b'",
        "--add-rpath /q --add-rpath /r",
        "--add-rpath /q --force-rpath",
        "--remove-rpath",
        "--set-rpath /a --remove-rpath",
        "--set-rpath /a --add-rpath /b",
        "--force-rpath",
        "--set-rpath /a --print-rpath",
        "--set-soname libnew.so.1 --page-size 65536",
        "--page-size 0",
        "--add-needed z --add-needed a --add-needed libm.so.6",
        "--replace-needed libm.so.6 a --replace-needed a b",
        "--remove-needed libm.so.6 --remove-needed none --add-needed libm.so.6",
        "--set-rpath /a --output other",
    ] {
        for input in ["plain", "rpath", "program", "text"] {
            let observe = |tool: &str| {
                sandbox.sh(&format!(
                "rm -f other; cp {input} x; {tool} {flags} x 2> /dev/null || echo failed $?
                 for file in x other; do for tag in SONAME NEEDED RPATH RUNPATH; do echo $tag; dynamic $tag $file 2> /dev/null || true; done; done"
            ))
            };
            assert_eq!(
                observe("./patchelf"),
                observe("$TOOLS/env/bin/patchelf"),
                "{flags} {input}"
            );
        }
    }
}

#[test]
fn it_names_what_it_refuses_and_touches_only_its_file() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "kinds libk.so 1; gcc $T/kinds/program.c libk.so -o user; ln libk.so link; cp user before",
    );
    sandbox.refuses(
        "elfisolate patchelf --shrink-rpath libk.so",
        1,
        &["--shrink-rpath is not supported"],
    );
    sandbox.refuses(
        "elfisolate patchelf --set-rpath /x .",
        1,
        &["not a regular file"],
    );
    assert_eq!(
        sandbox.sh("elfisolate patchelf --version"),
        format!("patchelf 0.19.0+elfisolate.{}", env!("CARGO_PKG_VERSION"))
    );
    let after = sandbox.sh("elfisolate patchelf --set-soname libnew.so libk.so; cmp user before; ls | xargs; dynamic SONAME link; dynamic SONAME libk.so");
    assert_eq!(after, "before libk.so link user\nlibk.so\nlibnew.so");
}

/// Puts our binary first on the PATH as `patchelf`, and logs its calls.
const STAND_IN: &str = r#"mkdir front; printf '#!/bin/sh\necho "$@" >> %s/calls; exec elfisolate patchelf "$@"' $PWD > front/patchelf; chmod +x front/patchelf; PATH=$PWD/front:$PATH"#;

#[test]
fn auditwheel_repairs_a_wheel_with_it() {
    let sandbox = sandbox_with!(TOOLS = "tools");
    let script = format!(
        r#"{WHEEL}; {STAND_IN}; wheel pack w > /dev/null
        if answer $wheel 2> /dev/null; then exit 1; fi
        LD_LIBRARY_PATH=$PWD/outside auditwheel repair --plat manylinux_2_34_x86_64 $wheel; rm -r outside
        grep -q -e --replace-needed calls; answer wheelhouse/*.whl"#
    );
    assert_eq!(sandbox.sh(&script), "1");
}

#[test]
fn maturin_repairs_a_wheel_with_it() {
    let sandbox = sandbox_with!(TOOLS = "tools");
    let script = format!(
        r#"{WHEEL}; {STAND_IN}; cp -r $T/wheel/maturin crate; unset CARGO_TARGET_DIR
        (cd crate; LD_LIBRARY_PATH=$PWD/../outside RUSTFLAGS="-L $PWD/../outside" maturin build -q --auditwheel repair -o ../repaired >&2); rm -r outside
        grep -q -e --replace-needed calls; answer repaired/*.whl"#
    );
    assert_eq!(sandbox.sh(&script), "1");
}
