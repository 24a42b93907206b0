//! What the members of a set shared before an edit they share after it, and a private copy answers to no other's name.

use crate::support::Sandbox;

#[test]
fn a_private_copy_gets_a_new_name_even_if_the_tag_is_in_the_old_one() {
    Sandbox::new().sh(r#"opener; clib libdep-rocm.so.1 'int f(void) { return 1; } int g(void) { return 2; }'; cp libdep-rocm.so.1 before
        taker libu.so 'f()' libdep-rocm.so.1 -Wl,-rpath,'$ORIGIN'; taker libw.so 'g()' libdep-rocm.so.1 -Wl,-rpath,'$ORIGIN'
        elfisolate hide --private 'libdep*' --tag rocm --in-place libu.so; cmp before libdep-rocm.so.1
        lazy_and_eager '1 2' ./opener local=./libu.so api local=./libw.so api"#);
}

#[test]
fn two_builds_with_no_build_id_get_different_tags() {
    Sandbox::new().sh(r#"opener; CC='gcc -Wl,--build-id=none'
        for n in 1 2; do
            giver $n/libdep.so f $n; taker $n/mod.so 'f()' $n/libdep.so -Wl,-rpath,'$ORIGIN'
            elfisolate hide --private 'libdep*' $n/mod.so -o out$n/
        done
        lazy_and_eager '1 1' ./opener local=1/mod.so api local=2/mod.so api
        lazy_and_eager '1 2' ./opener local=out1/mod.so api local=out2/mod.so api"#);
}

#[test]
fn files_of_one_soname_in_a_tree_stay_one_library_unless_they_differ_and_become_private() {
    for (second, selection, after) in [
        ("cp t/1/libdep.so t/2/", "--private 'libdep*'", "11 12"),
        ("counter 2", "--private 'libdep*'", "11 21"),
        ("counter 2", "--match f", "11 12"),
    ] {
        Sandbox::new().sh(&format!(
            r#"opener; counter() {{ clib t/$1/libdep.so "int f(void) {{ static int n = ${{1}}0; return ++n; }}"; }}
            mkdir -p t/2; counter 1; {second}
            for n in 1 2; do taker t/$n/mod.so 'f()' t/$n/libdep.so -Wl,-rpath,'$ORIGIN'; done
            lazy_and_eager '11 12' ./opener local=t/1/mod.so api local=t/2/mod.so api; elfisolate hide {selection} t
            lazy_and_eager '{after}' ./opener local=isolated/t/1/mod.so api local=isolated/t/2/mod.so api"#
        ));
    }
}

#[test]
fn a_library_goes_on_overriding_one_that_it_needs() {
    Sandbox::new().sh(r#"opener; clib libb.so 'int hook(void) { return 1; } int f(void) { return hook(); }'
        clib liba.so 'int f(void); int hook(void) { return 2; } int api(void) { return f(); }' libb.so -Wl,-rpath,'$ORIGIN'
        elfisolate hide --all --keep api liba.so libb.so
        for folder in . isolated; do lazy_and_eager 2 ./opener local=$folder/liba.so api; done"#);
}

#[test]
fn a_plugin_works_with_each_of_its_hosts() {
    Sandbox::new().sh(r#"taker t/plugin.so 'f()'
        for n in 1 2; do echo "int f(void) { return $n; }" | gcc -xc - $T/opener.c -rdynamic -o t/host$n; done
        giver t/libhost.so f 3; gcc $T/opener.c -Wl,--no-as-needed t/libhost.so -Wl,-rpath,'$ORIGIN' -o t/host3
        elfisolate hide --match f t
        for n in 1 2 3; do lazy_and_eager $n isolated/t/host$n local=isolated/t/plugin.so api; done"#);
}

#[test]
fn std_code_over_a_private_librarys_types_goes_private_too() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener
        for n in 1 2; do
            mkdir $n; echo " #include <memory>
                extern int seen$n; namespace foo { struct X { ~X() { seen$n = $n; } }; }" > $n/foo.h
            cxxlib $n/libdep$n.so -O2 -include $n/foo.h -xc++ - <<< "int seen$n; int dep$n() { std::make_shared<foo::X>(); return seen$n; }"
            cxxlib $n/mod.so -O2 -include $n/foo.h -xc++ - -xnone $n/libdep$n.so -Wl,-rpath,'$ORIGIN' \
                <<< "int dep$n(); extern \"C\" int api() { std::make_shared<foo::X>(); return dep$n(); }"
        done
        lazy_and_eager 0 ./opener global=1/mod.so local=2/mod.so api"#);
    sandbox.says(
        "elfisolate check --strict 1/mod.so 2/mod.so",
        1,
        &["foo::X"],
    );
    sandbox.sh("elfisolate hide --private 'libdep*' 2/mod.so; elfisolate check --strict 1/mod.so isolated/mod.so
        lazy_and_eager 2 ./opener global=1/mod.so local=isolated/mod.so api");
}

#[test]
fn a_variable_that_is_no_longer_shared_draws_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"inline='namespace foo { inline int &n() { static int v; return v; } }'
        cxxlib libcore.so -xc++ - <<< "$inline int core() { return foo::n(); }"
        cxxlib libu.so -xc++ - -xnone libcore.so -Wl,-rpath,'$ORIGIN' <<< "$inline int core(); int api() { foo::n() = 5; return core(); }""#);
    sandbox.says(
        "elfisolate hide --prefix foo:: libu.so",
        0,
        &["no longer shares foo::n()::v with libcore.so"],
    );
    sandbox.says(
        "elfisolate rename --prefix foo:: libu.so libcore.so",
        0,
        &["as WEAK, foo::n()::v may differ"],
    );
    assert!(
        !sandbox
            .says("elfisolate hide --prefix foo:: libu.so libcore.so", 0, &[])
            .contains("foo::n()")
    );
}

#[test]
fn a_bundled_system_library_does_not_keep_its_soname_with_renamed_symbols() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; giver other/libz.so.1 f 1; giver t/libz.so.1 f 1; taker t/mod.so 'f()' t/libz.so.1 -Wl,-rpath,'$ORIGIN'"#);
    let beside_another = "./opener local=other/libz.so.1 local=isolated/t/mod.so api";
    let renamed = format!("elfisolate rename --match f t; {beside_another}");
    sandbox.says(
        &renamed,
        127,
        &[
            "would take its place",
            "--soname-suffix",
            "undefined symbol",
        ],
    );
    sandbox.sh(&format!(
        "rm -r isolated; elfisolate hide --all --keep api t; lazy_and_eager 1 {beside_another}"
    ));
}

#[test]
fn an_inline_functions_variable_is_shared_though_it_is_global() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; counter='int n asm("_ZZN3foo5countEvE1n");'; clib t/libcore.so "$counter"
        for name in a b; do clib t/lib$name.so "$counter int $name(void) { return ++n; }" -Wl,--no-as-needed t/libcore.so -Wl,-rpath,'$ORIGIN'; done
        elfisolate check t/liba.so; elfisolate hide --prefix foo:: t
        for tree in t isolated/t; do lazy_and_eager '1 2' ./opener global=$tree/liba.so a local=$tree/libb.so b; done"#);
}

#[test]
fn plugins_of_one_soname_are_different_libraries() {
    Sandbox::new().sh(r#"opener; for n in 1 2; do clib t/$n/plugin.so "int f(void) { return $n; } int api(void) { return f(); }"; done
        taker t/2/libu.so 'f()' t/2/plugin.so -Wl,-rpath,'$ORIGIN'; lazy_and_eager 1 ./opener global=t/1/plugin.so local=t/2/plugin.so api
        elfisolate hide --match f t; lazy_and_eager 2 ./opener global=isolated/t/1/plugin.so local=isolated/t/2/plugin.so api"#);
}

#[test]
fn identical_dependencies_become_one_private_copy() {
    Sandbox::new().sh(r#"opener; clib a/libdep.so 'int f(void) { return 1; } int g(void) { return 2; }'; cp -r a b
        taker a/libu.so 'f()' a/libdep.so -Wl,-rpath,'$ORIGIN'; taker b/libv.so 'g()' b/libdep.so -Wl,-rpath,'$ORIGIN'
        elfisolate hide --private 'libdep*' a/libu.so b/libv.so; rm -r a b
        lazy_and_eager '1 2' ./opener local=isolated/libu.so api local=isolated/libv.so api"#);
}
