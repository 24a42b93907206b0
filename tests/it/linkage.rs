//! `set-soname`, `set-runpath` and `set-needed`.

use crate::support::Sandbox;

#[test]
fn a_suffix_is_carried_to_everything_that_repeats_the_name() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"echo 'LLVM_20 { *; };' > script; kinds libLLVM.so.20.0git 1 -Wl,--version-script=script
        gcc $T/kinds/program.c libLLVM.so.20.0git -Wl,-rpath,'$ORIGIN' -o user; elfisolate set-soname --suffix rocm libLLVM.so.20.0git user"#);
    assert_eq!(
        sandbox.sh("ls isolated | xargs; isolated/user"),
        "libLLVM-rocm.so.20.0git user\n1"
    );
    sandbox.says(
        "readelf -V isolated/*",
        0,
        &[
            "BASE  Index: 1  Cnt: 1  Name: libLLVM-rocm.so.20.0git",
            "File: libLLVM-rocm.so.20.0git",
        ],
    );
}

#[test]
fn a_soname_is_added_where_there_is_none() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"gcc -shared -fPIC -DID=1 $T/kinds/kinds.c -o libk.so; gcc $T/kinds/program.c -L. -lk -Wl,-rpath,'$ORIGIN' -o user
        elfisolate set-soname --name libk.so.3 libk.so user"#);
    assert_eq!(
        sandbox.sh("dynamic SONAME isolated/libk.so.3; isolated/user"),
        "libk.so.3\n1"
    );
}

#[test]
fn in_place_the_links_follow_and_nobody_is_stranded() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"kinds libk.so.1 1; mv libk.so.1 libk.so.1.2; ln -s libk.so.1.2 libk.so.1; ln -s libk.so.1 libk.so
        gcc $T/kinds/program.c libk.so -Wl,-rpath,'$ORIGIN' -o user; kinds libother.so 2"#);
    sandbox.refuses(
        "elfisolate set-soname --suffix x --in-place libk.so",
        1,
        &["user", "stranded"],
    );
    sandbox.refuses(
        "elfisolate set-soname --name libz.so libk.so libother.so",
        2,
        &["--only"],
    );
    sandbox
        .sh("elfisolate set-soname --suffix x --only 'libk*' --in-place libk.so user libother.so");
    let listing = sandbox.sh("./user; find lib* -printf '%p>%l\\n' | LC_ALL=C sort | xargs");
    assert_eq!(
        listing,
        "1\nlibk-x.so.1.2> libk-x.so.1>libk-x.so.1.2 libk.so>libk-x.so.1 libother.so>"
    );
}

#[test]
fn the_search_path_keeps_its_kind_unless_asked() {
    let sandbox = Sandbox::new();
    sandbox.sh("kinds old.so 1 -Wl,--disable-new-dtags,-rpath,/a:/build/b; kinds none.so 1");
    for (flags, expected) in [
        ("--set /x old.so", "RPATH /x"),
        ("--add /c --add /a old.so", "RPATH /a:/build/b:/c"),
        ("--remove '/build/*' old.so", "RPATH /a"),
        ("--runpath old.so", "RUNPATH /a:/build/b"),
        ("--clear old.so", ""),
        ("--add /x none.so", "RUNPATH /x"),
        ("--set /x --rpath none.so", "RPATH /x"),
    ] {
        let show = r"readelf -d out.so | sed -n 's/.*(\(R.*PATH\)).*\[\(.*\)\]/\1 \2/p'";
        assert_eq!(
            sandbox.sh(&format!(
                "elfisolate set-runpath {flags} -o out.so > /dev/null; {show}"
            )),
            expected,
            "{flags}"
        );
    }
    assert_eq!(
        sandbox.sh(
            "elfisolate set-runpath --set /$(seq -s/ 20) old.so -o out.so > /dev/null; grep -c /build/b out.so || true"
        ),
        "0"
    );
}

#[test]
fn losing_a_dependency_draws_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; clib deps/libleaf.so 'int leaf(void) { return 4; }'; clib deps/libmid.so 'int leaf(void); int mid(void) { return leaf(); }' deps/libleaf.so
        clib libtop.so 'int mid(void); int top(void) { return mid(); }' deps/libmid.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/deps'"#);
    assert_eq!(
        sandbox
            .run("elfisolate set-runpath --add /x libtop.so -o out.so")
            .err,
        ""
    );
    sandbox.says(
        "elfisolate set-runpath --clear libtop.so -o out.so",
        0,
        &["warning", "libmid.so"],
    );
    sandbox.says(
        "elfisolate set-runpath --runpath libtop.so -o out.so",
        0,
        &["warning", "libleaf.so"],
    );
    sandbox.says("./opener local=./out.so", 3, &["libleaf.so"]);
    sandbox.says(
        "elfisolate set-needed --remove libmid.so libtop.so -o out.so",
        0,
        &["warning", "loses libmid.so"],
    );
    sandbox.says(
        "elfisolate set-needed --add libnone.so libtop.so -o out.so",
        0,
        &["warning", "libnone.so is not found"],
    );
}

#[test]
fn a_backend_that_as_needed_dropped_is_added_again() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; clib libcore.so 'int backends;'
        clib libbackend.so 'extern int backends; __attribute__((constructor)) static void add(void) { backends++; }' libcore.so
        clib libops.so 'extern int backends; int count(void) { return backends; }' -Wl,--as-needed libbackend.so libcore.so -Wl,-rpath,'$ORIGIN'"#);
    assert_eq!(sandbox.sh("./opener local=./libops.so count"), "0");
    assert_eq!(sandbox.sh("elfisolate set-needed --add libbackend.so --in-place libops.so > /dev/null; ./opener local=./libops.so count"), "1");
}

#[test]
fn version_needs_follow_a_replacement_and_a_removal() {
    need!("eu-strip", "llvm-strip");
    Sandbox::new().sh(r#"opener; echo 'V { *; };' > script
        for n in 1 2; do clib lib$n.so "int f(void) { return $n; }" -Wl,--version-script=script; done
        clib libuser.so 'int f(void); int g(void) { return f(); }' -nostdlib lib1.so -Wl,-rpath,'$ORIGIN'
        elfisolate set-needed --replace lib1.so=lib2.so libuser.so -o replaced.so; lazy_and_eager 2 ./opener local=./replaced.so g
        elfisolate set-needed --remove lib1.so libuser.so -o removed.so; lint libuser.so removed.so
        for tool in true strip eu-strip llvm-strip; do
            cp removed.so x.so; $tool x.so; lazy_and_eager 2 ./opener global=./lib2.so local=./x.so g
        done"#);
}
