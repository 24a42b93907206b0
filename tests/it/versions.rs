//! `add-version`.

use crate::support::Sandbox;

#[test]
fn a_node_parts_two_versioned_libraries_and_says_what_it_cannot_do() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; echo 'OLD { *; };' > script; for n in 1 2; do kinds lib$n.so $n -Wl,--version-script=script; done; kinds libplain.so 3");
    assert_eq!(
        sandbox.sh("./opener global=./lib2.so local=./lib1.so probe"),
        "-1"
    );
    let warnings = [
        "unversioned",
        "`elfisolate hide` is the full cure",
        "OLD",
        "will no longer load",
    ];
    sandbox.says(
        "elfisolate add-version --node NEW_1.0 --all lib1.so",
        0,
        &warnings,
    );
    sandbox
        .sh("lint lib1.so isolated/lib1.so; lazy_and_eager 1 ./opener global=./lib2.so local=isolated/lib1.so probe");
    assert_eq!(
        sandbox.sh("./opener global=./libplain.so local=isolated/lib1.so probe"),
        "-1",
        "the warning is true"
    );
    sandbox.sh("gcc $T/kinds/program.c lib1.so -o old");
    sandbox.says(
        "LD_LIBRARY_PATH=isolated ./old",
        1,
        &["version `OLD' not found"],
    );
}

#[test]
fn files_with_no_version_tables_get_them() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; clib liba.so 'int a(void) { return 6; } int other(void) { return 0; }' -nostdlib
        clib libb.so 'int a(void); int b(void) { return a(); }' -nostdlib liba.so -Wl,-rpath,'$ORIGIN'
        [ -z "$(readelf -SW liba.so libb.so | grep gnu.version)" ]"#);
    let said = sandbox.says(
        "elfisolate add-version --node A_1 --match a liba.so libb.so",
        0,
        &[],
    );
    assert!(!said.contains("no longer load"), "{said}");
    assert_eq!(
        sandbox.sh("exports isolated/liba.so | xargs"),
        "a@@A_1 other"
    );
    sandbox.says(
        "readelf -V isolated/libb.so",
        0,
        &["File: liba.so", "Name: A_1"],
    );
    sandbox.sh(
        "for x in a b; do lint lib$x.so isolated/lib$x.so; done; lazy_and_eager 6 ./opener local=isolated/libb.so b",
    );
}

#[test]
fn unique_becomes_weak() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; static_user a 1; static_user b 2; elfisolate add-version --node A --origin llvm liba.so");
    assert_eq!(
        sandbox.sh("./opener local=./libb.so local=./liba.so a_contexts b_contexts"),
        "1 2"
    );
    assert_eq!(
        sandbox.sh("./opener local=./libb.so local=isolated/liba.so a_contexts b_contexts"),
        "1 1"
    );
}

#[test]
fn old_versions_of_a_symbol_stay_where_they_are() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"echo 'V1 { global: f; local: *; }; V2 { f; } V1;' > script
        clib liba.so 'int one() { return 1; } int two() { return 2; } asm(".symver one,f@V1; .symver two,f@@V2");' -Wl,--version-script=script
        echo 'int f(), old(); asm(".symver old,f@V1"); int main() { return 10 * old() + f(); }' | gcc -xc - -xnone liba.so -Wl,-rpath,'$ORIGIN' -o main
        elfisolate add-version --node V3 --all liba.so main; elfisolate rename --all liba.so main -o renamed"#);
    assert_eq!(sandbox.sh("exports isolated/liba.so | xargs"), "f@@V3 f@V1");
    assert_eq!(
        ["./main", "isolated/main", "renamed/main"].map(|program| sandbox.run(program).status),
        [12; 3]
    );
}

#[test]
fn unusable_names_are_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    sandbox.sh("kinds libx.so 1");
    for (flags, reason) in [
        ("add-version --all --node ''", "empty"),
        ("add-version --all --node 'A B'", "could not name it"),
        ("add-version --all --node 1.0", "start it with a letter"),
        ("hide --all --version-node a@b", "could not name it"),
        ("hide --all --tag ''", "empty"),
        ("rename --all --tag a-b", "demangle"),
        ("set-soname --suffix ' '", "empty"),
        ("set-soname --suffix ../x", "file name"),
        ("set-soname --name ../libx.so", "no folder"),
        ("set-needed --add ''", "empty"),
    ] {
        sandbox.refuses(
            &format!("elfisolate {flags} libx.so"),
            2,
            &["unusable", reason],
        );
    }
}

/// libv.so has `f@V1` and `f@@V2`, which return 1 and 2.
const TWO_VERSIONS: &str = r#"opener; echo 'V1 { global: f; local: *; }; V2 { f; } V1;' > script
    clib libv.so 'int f1(void) { return 1; } int f2(void) { return 2; } __asm__(".symver f1,f@V1; .symver f2,f@@V2");' -Wl,--version-script=script"#;

#[test]
fn a_symbol_stays_out_of_a_node_that_has_an_older_version_of_it() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "{TWO_VERSIONS}; taker libu.so 'f()' libv.so -Wl,-rpath,'$ORIGIN'"
    ));
    for command in ["add-version --node V1 --match f", "apply-script script"] {
        sandbox.says(
            &format!("elfisolate {command} libv.so libu.so"),
            0,
            &["will not move"],
        );
        assert_eq!(
            sandbox.sh("./opener local=isolated/libu.so api; exports isolated/libv.so | xargs"),
            "2\nf@@V2 f@V1"
        );
    }
}

#[test]
fn version_needs_suit_the_libraries_that_are_left() {
    Sandbox::new().sh(&format!(
        r#"{TWO_VERSIONS}; taker libmid.so 0 libv.so -Wl,-rpath,$PWD; giver libplain.so f 3 -nostdlib
        taker libu.so 'f()' libmid.so libv.so -Wl,-rpath,$PWD; taker libw.so 'f()' libv.so -Wl,-rpath,$PWD
        elfisolate set-needed --remove libv.so libu.so; lazy_and_eager 2 ./opener local=isolated/libu.so api
        elfisolate patchelf --remove-needed libv.so libu.so; lazy_and_eager 2 ./opener local=./libu.so api
        elfisolate set-needed --replace libv.so=libplain.so libw.so; lazy_and_eager 3 ./opener local=isolated/libw.so api"#
    ));
}

#[test]
fn a_new_node_keeps_an_override() {
    Sandbox::new().sh(r#"opener; hooked='int hook(void) { return 1; } int f(void) { return hook(); }'; clib libb.so "$hooked"
        echo 'PROGRAM { *; };' > script; user='int f(void); int hook(void) { return 2; }'
        echo "$user int main(void) { return f() != 2; }" | gcc -xc - -xnone libb.so -Wl,-rpath,'$ORIGIN',--version-script=script -o app; ./app
        for command in 'add-version --node N' 'hide --version-node N'; do elfisolate $command --match hook libb.so app; isolated/app; done
        clib libb.so "$hooked" -Wl,--default-symver; clib liba.so "$user int api(void) { return f(); }" libb.so -Wl,-rpath,'$ORIGIN'
        elfisolate hide --private libb.so --version-node N liba.so; lazy_and_eager 2 ./opener local=isolated/liba.so api"#);
}

#[test]
fn a_replacement_that_lacks_a_needed_version_draws_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.sh("for name in a b; do giver lib$name.so f 1 -Wl,--default-symver; done; taker libu.so 'f()' liba.so -Wl,-rpath,$PWD");
    sandbox.says(
        "elfisolate set-needed --replace liba.so=libb.so libu.so",
        0,
        &["version liba.so, which libb.so lacks"],
    );
}
