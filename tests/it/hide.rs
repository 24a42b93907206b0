//! `hide` and `rename`, row by row of what they do to a symbol.

use crate::support::Sandbox;

/// Both libraries work, and keep their own state, in either order and every scope.
const COEXIST: &str = r#"coexist() {
    for first in local global; do for second in local global deep; do
        lazy_and_eager '1 2 1 1 2' ./opener $first=$1 $second=$2 a_version b_version a_contexts b_contexts a_contexts
        lazy_and_eager '1 2 1 1 2' ./opener $first=$2 $second=$1 a_version b_version a_contexts b_contexts a_contexts
    done; done
    [ -z "$(crossings isolated global=$1 global=$2)$(crossings isolated global=$2 global=$1)" ]
}"#;

#[test]
fn a_static_llvm_is_hidden() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; static_user a 1; static_user b 2");
    sandbox.says(
        "./opener global=./liba.so local=./libb.so",
        134,
        &["registered more than once"],
    );
    assert_eq!(
        sandbox.sh("./opener local=./liba.so local=./libb.so a_contexts b_contexts"),
        "1 2",
        "UNIQUE is shared"
    );
    assert_ne!(
        sandbox
            .run("crossings liba local=./liba.so local=./libb.so")
            .out,
        ""
    );
    sandbox.says(
        "elfisolate hide --prefix llvm:: liba.so",
        0,
        &["whole origin llvm", "isolated/liba.so"],
    );
    sandbox.sh(&format!("{COEXIST}; coexist isolated/liba.so ./libb.so"));
}

#[test]
fn a_shared_llvm_becomes_a_private_copy() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; echo 'LLVM_1 { *; };' > script
        for side in 'a 1' 'b 2'; do set -- $side; shared_llvm $1 $2 -Wl,--version-script=script; shared_user $1 $1; done");
    assert_eq!(
        sandbox.sh("./opener local=b/libb.so local=a/liba.so a_version"),
        "2",
        "one SONAME serves both"
    );
    sandbox.sh("elfisolate hide --origin llvm --tag own a/liba.so");
    assert_eq!(
        sandbox.sh("ls isolated; dynamic SONAME isolated/libLLVM*"),
        "libLLVM-own.so.1\nliba.so\nlibLLVM-own.so.1"
    );
    sandbox.says(
        "readelf -V isolated/liba.so",
        0,
        &["File: libLLVM-own.so.1"],
    );
    sandbox.says(
        "exports isolated/libLLVM* | c++filt",
        0,
        &["llvm::version() [clone .own]"],
    );
    assert_eq!(sandbox.sh("exports isolated/libLLVM* | grep llvm | grep -vc '[.]own@' || true; readelf -W --dyn-syms isolated/* | grep -c 'UNIQUE.*llvm' || true"), "0\n0");
    sandbox.sh(&format!(
        "{COEXIST}; rm -r a; lint b/libb.so isolated/liba.so; coexist isolated/liba.so b/libb.so"
    ));
}

#[test]
fn the_tag_depends_on_the_users_and_on_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.sh("shared_llvm x 1; shared_user x a; shared_user x b -DOPTION; cp -r x y");
    let tag = |input: &str, out: &str| {
        sandbox.json(&format!(
            "elfisolate hide --origin llvm {input} -o {out}/ --json"
        ))["tag"]
            .clone()
    };
    assert_eq!(tag("x/liba.so", "1"), tag("y/liba.so", "2"));
    sandbox.sh("diff -r 1 2");
    assert_ne!(tag("x/liba.so", "1"), tag("x/libb.so", "3"));
}

#[test]
fn one_users_private_copy_is_not_replaced_by_anothers() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        r#"shared_llvm x 1; shared_user x a -DOPTION; shared_user x b
        for again in 1 2; do elfisolate hide --origin llvm --tag t x/liba.so; done"#,
    );
    sandbox.refuses(
        "elfisolate hide --origin llvm --tag t x/libb.so",
        1,
        &["private copy of isolated/liba.so"],
    );
}

#[test]
fn members_keep_sharing_but_two_copies_are_kept_apart() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        r#"opener; static_user a 1; static_user b 2; mkdir set; cp liba.so set
        cxxlib set/libc2.so -DNAME=c $T/clash/user.cpp set/liba.so -Wl,-rpath,'$ORIGIN'
        cxxlib set/libplugin.so -DNAME=plugin $T/clash/user.cpp
        elfisolate hide --origin llvm set/*.so libb.so -o isolated
        elfisolate hide --origin llvm set/*.so -o three"#,
    );
    sandbox.says(
        "elfisolate hide --origin llvm set/*.so libb.so --dry-run",
        0,
        &["libplugin.so", "several libraries"],
    );
    let steps = "global=isolated/libb.so local=isolated/libc2.so c_version c_contexts a_contexts b_contexts";
    assert_eq!(sandbox.sh(&format!("./opener {steps}")), "1 1 2 1");
    let steps = "global=./libb.so global=three/liba.so local=three/libplugin.so plugin_version plugin_contexts a_contexts";
    assert_eq!(sandbox.sh(&format!("./opener {steps}")), "1 1 2");
}

#[test]
fn imports_from_outside_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"static_user a 1; cxxlib libuser.so -DNAME=user $T/clash/user.cpp liba.so -Wl,-rpath,'$ORIGIN'
        shared_llvm lost 1; shared_user lost u; mv lost/libLLVM.so.1 ."#);
    sandbox.refuses(
        "elfisolate hide --origin llvm libuser.so",
        1,
        &["libuser.so", "outside the set", "liba.so as an input"],
    );
    sandbox.refuses(
        "elfisolate hide --origin llvm lost/libu.so",
        1,
        &["libLLVM.so.1 was not found", "--library-path"],
    );
    sandbox.says(
        "elfisolate hide --origin llvm --library-path . lost/libu.so",
        0,
        &["private copy"],
    );
    sandbox.says(
        "elfisolate hide --origin llvm --force libuser.so",
        0,
        &["warning", "outside the set"],
    );
    sandbox.says(
        "elfisolate hide --origin llvm --no-follow --library-path . lost/libu.so -o alone/",
        0,
        &["still bind across"],
    );
    assert_eq!(sandbox.sh("ls alone"), "libu.so");
}

#[test]
fn nobody_is_left_with_the_other_llvm() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; shared_llvm x 1; shared_user x dep; shared_user x top -Wl,--no-as-needed x/libdep.so");
    sandbox.refuses(
        "elfisolate hide --origin llvm x/libtop.so",
        1,
        &["libdep.so", "two of it"],
    );
    sandbox.refuses(
        "elfisolate hide --origin llvm --in-place x/libdep.so",
        1,
        &["libtop.so", "stranded"],
    );
    sandbox
        .sh("elfisolate hide --origin llvm --in-place x/libtop.so x/libdep.so; rm x/libLLVM.so.1");
    assert_eq!(
        sandbox.sh("./opener local=x/libtop.so top_contexts dep_contexts"),
        "1 2"
    );

    sandbox.sh("kinds y/libdep.so 1; gcc $T/kinds/program.c y/libdep.so -o y/program");
    sandbox.refuses(
        "elfisolate hide --prefix dep_ --in-place y/libdep.so",
        1,
        &["y/program", "stranded"],
    );
}

#[test]
fn a_copy_still_finds_what_origin_found() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; clib p/deps/libleaf.so 'int leaf(void) { return 4; }'
        clib p/deps/libmid.so 'int leaf(void); int mid(void) { return leaf(); }' p/deps/libleaf.so
        clib p/libtop.so 'int mid(void); int dep_x; int top(void) { return mid(); }' p/deps/libmid.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/deps'
        kinds p/libalone.so 1 -Wl,-rpath,'$ORIGIN/deps'; cp p/libtop.so ."#);
    sandbox.says("./opener local=./libtop.so", 3, &["libmid.so"]);
    sandbox.says(
        "elfisolate hide --prefix dep_ p/libtop.so p/libalone.so",
        0,
        &["search path gains"],
    );
    let after = sandbox.sh(
        "./opener local=isolated/libtop.so top; dynamic RPATH isolated/libtop.so; dynamic RUNPATH isolated/libalone.so",
    );
    assert_eq!(after, "4\n$ORIGIN/deps:$ORIGIN/../p/deps\n$ORIGIN/deps");
}

#[test]
fn origin_in_a_needed_name_is_rebased() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; clib p/libleaf.so 'int leaf(void) { return 4; }' -Wl,-soname,'$ORIGIN/libleaf.so'
        clib p/libtop.so 'int leaf(void), dep_x; int top(void) { return leaf(); }' p/libleaf.so; cp p/libtop.so ."#);
    sandbox.says("./opener local=./libtop.so", 3, &["libleaf.so"]);
    for arguments in [
        "--prefix dep_ p/libtop.so",
        "--match leaf p/libtop.so p/libleaf.so",
    ] {
        assert_eq!(
            sandbox.sh(&format!(
                "elfisolate hide {arguments} >&2; ./opener local=isolated/libtop.so top"
            )),
            "4"
        );
    }
}

#[test]
fn companions_move_together() {
    let sandbox = Sandbox::new();
    sandbox.sh("cxxlib libx.so -DID=1 $T/kinds/kinds.cpp");
    let gone = |flags: &str| {
        sandbox.sh(&format!("elfisolate hide {flags} libx.so > /dev/null; comm -23 <(exports libx.so) <(exports isolated/libx.so) | xargs"))
    };
    assert_eq!(
        gone("--match _ZZN3dep4onceEvE5value"),
        "_ZGVZN3dep4onceEvE5value _ZZN3dep4onceEvE5value"
    );
    assert_eq!(
        gone("--match 'vtable for dep::Base'"),
        "_ZTIN3dep4BaseE _ZTSN3dep4BaseE _ZTVN3dep4BaseE"
    );
    assert_eq!(
        gone("--match _ZTHN3dep9perThreadE"),
        "_ZN3dep9perThreadE _ZTHN3dep9perThreadE"
    );
    assert!(!gone("--prefix dep:: --keep _ZTIN3dep7FailureE").contains("_ZTVN3dep7FailureE"));
}

#[test]
fn the_runtime_is_left_alone_unless_it_is_named() {
    let sandbox = Sandbox::new();
    sandbox.sh("clib libx.so 'void malloc(){} void strlen(){} void _Znwm(){} void omp_get_num_threads(){} void PyInit_x(){} void JNI_OnLoad(){} void own(){}' -w -Wl,--no-as-needed -lc");
    let left = |flags: &str| {
        sandbox.sh(&format!(
            "elfisolate hide {flags} libx.so > /dev/null; exports isolated/libx.so | xargs"
        ))
    };
    assert_eq!(
        left("--all"),
        "JNI_OnLoad PyInit_x _Znwm malloc omp_get_num_threads strlen"
    );
    assert_eq!(
        left("--match '*' --match malloc --match strlen"),
        "JNI_OnLoad PyInit_x _Znwm omp_get_num_threads"
    );
}

#[test]
fn what_keep_spares_is_bound_to_its_own_library() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; kinds librival.so 2; kinds libown.so 1; elfisolate hide --prefix dep_ --keep dep_function --keep 'dep_tls*' libown.so");
    assert_eq!(
        sandbox.sh("./opener global=./librival.so local=./libown.so probe"),
        "-1"
    );
    sandbox.sh("lazy_and_eager '1 1' ./opener global=./librival.so local=isolated/libown.so probe dep_function");
}

#[test]
fn bind_self_holds_on_both_loaders() {
    need!("musl-gcc");
    for cc in ["gcc", "musl-gcc"] {
        Sandbox::new().sh(&format!(
            r#"CC={cc}; opener; for n in 1 2; do clib lib$n.so "int api(void) {{ return $n; }} int calls(void) {{ return api(); }}"; done
               lazy_and_eager 2 ./opener global=./lib2.so local=./lib1.so calls
               elfisolate hide --bind-self lib1.so
               lazy_and_eager '1 1' ./opener global=./lib2.so local=isolated/lib1.so calls api"#
        ));
    }
}

#[test]
fn all_does_not_select_a_programs_copies() {
    let sandbox = Sandbox::new();
    sandbox.sh("kinds libk.so 1; gcc -rdynamic $T/kinds/program.c libk.so -Wl,-rpath,$PWD -o program; elfisolate hide --all program");
    assert_eq!(
        sandbox.sh("isolated/program; exports isolated/program | grep -c main || true"),
        "1\n0"
    );
}

#[test]
fn a_weak_import_stays_null() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; kinds librival.so 2; clib libx.so '__attribute__((weak)) int dep_function(void); int has(void) { return !!dep_function; }'");
    let has = |path: &str| sandbox.sh(&format!("./opener global=./librival.so local={path} has"));
    sandbox.sh("elfisolate hide --prefix dep_ libx.so");
    assert_eq!(
        (has("./libx.so"), has("isolated/libx.so")),
        ("1".into(), "0".into())
    );
}

#[test]
fn a_users_override_of_a_private_library_holds() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; clib libblas.so 'int xerbla(void) { return 1; } int solve(void) { return xerbla(); }'
        clib libuser.so 'int solve(void); int xerbla(void) { return 2; } int run(void) { return solve(); }' libblas.so -Wl,-rpath,'$ORIGIN'"#);
    sandbox.says(
        "elfisolate hide --private 'libblas*' libuser.so",
        0,
        &["xerbla", "override"],
    );
    assert_eq!(
        sandbox.sh("rm libblas.so; ./opener local=isolated/libuser.so run"),
        "2"
    );
}

#[test]
fn dlsym_of_its_own_name_draws_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"clib libx.so 'void *dlsym(void *, const char *); int dep_a, dep_b; void *f(void) { return dlsym(0, "dep_a"); }'"#);
    sandbox.says(
        "elfisolate hide --match dep_a libx.so",
        0,
        &["dlsym", "dep_a"],
    );
    assert_eq!(sandbox.run("elfisolate hide --match dep_b libx.so").err, "");
}

#[test]
fn keep_names_leaves_named_locals() {
    let sandbox = Sandbox::new();
    sandbox.sh("kinds libx.so 1; elfisolate hide --prefix dep_ libx.so -o plain.so; elfisolate hide --prefix dep_ --keep-names libx.so");
    sandbox.sh("readelf -W --dyn-syms isolated/libx.so | grep -c 'LOCAL  HIDDEN .* dep_unused'; [ -z \"$(readelf -p .dynstr plain.so | grep dep_)\" ]");
}

#[test]
fn rename_keeps_exports_under_a_tag() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; static_user a 1; static_user b 2; elfisolate rename --origin llvm --tag v1 liba.so");
    sandbox.sh(&format!("{COEXIST}; coexist isolated/liba.so ./libb.so"));
    assert_eq!(
        sandbox.sh("./opener local=isolated/liba.so _ZN4llvm7versionEv.v1"),
        "1"
    );
}

#[test]
fn outputs_go_where_the_contract_says() {
    let sandbox = Sandbox::new();
    sandbox.sh("kinds libx.so.1.2 1; ln -s libx.so.1.2 libx.so.1; kinds liby.so 2; mkdir there");
    sandbox.refuses(
        "elfisolate hide --all --dry-run libx.so.1",
        0,
        &["would write isolated/libx.so.1"],
    );
    sandbox.sh("hide() { elfisolate hide --prefix dep_ \"$@\"; }; hide libx.so.1; hide liby.so -o there; hide liby.so -o new/; hide liby.so -o deep/file; hide liby.so libx.so.1 -o both");
    assert_eq!(
        sandbox.sh("find */ -type f | LC_ALL=C sort | xargs"),
        "both/libx.so.1 both/liby.so deep/file isolated/libx.so.1 new/liby.so there/liby.so"
    );
    assert_eq!(
        sandbox.sh(
            "elfisolate hide --prefix dep_ --in-place libx.so.1 > /dev/null; readlink libx.so.1; exports libx.so.1.2"
        ),
        "libx.so.1.2\nprobe"
    );
}

#[test]
fn the_report_is_json_with_a_schema() {
    let sandbox = Sandbox::new();
    sandbox.sh("shared_llvm x 1; shared_user x a");
    let report = sandbox.json("elfisolate hide --origin llvm --tag t --json x/liba.so");
    let (user, copy) = (&report["files"][0], &report["files"][1]);
    assert_eq!(
        (&report["schema"], &report["tag"], &copy["private"]),
        (&1.into(), &"t".into(), &true.into())
    );
    assert_eq!(
        (&copy["output"], &copy["cross_check"]),
        (&"isolated/libLLVM-t.so.1".into(), &"passed".into())
    );
    assert_eq!(
        user["after"]["size"].to_string(),
        sandbox.sh("size isolated/liba.so")
    );
    assert_eq!(
        user["renamed"].to_string(),
        sandbox.sh("readelf -W --dyn-syms isolated/liba.so | grep -c '[.]t$'")
    );
    let failure = sandbox.json("elfisolate hide --origin ck --json x/liba.so");
    assert_eq!(
        (&failure["status"], &failure["error"]["file"]),
        (&1.into(), &"x/liba.so".into())
    );
}

#[test]
fn two_builds_of_msgpack_part_ways() {
    need!("/usr/include/msgpack.hpp");
    let sandbox = Sandbox::new();
    sandbox.sh("opener; for n in 2 9; do cxxlib lib$n.so -DNAME=size$n -DMSGPACK_SBUFFER_INIT_SIZE=${n}000 $T/msgpack/user.cpp; done");
    assert_eq!(
        sandbox.sh("./opener global=./lib2.so local=./lib9.so size2 size9"),
        "2 2"
    );
    sandbox.says("elfisolate check lib2.so lib9.so", 1, &["(msgpack)"]);
    sandbox.sh(
        "elfisolate hide --prefix msgpack:: lib9.so; elfisolate check lib2.so isolated/lib9.so
        lazy_and_eager '2 9' ./opener global=./lib2.so local=isolated/lib9.so size2 size9
        lazy_and_eager '2 9' ./opener global=isolated/lib9.so local=./lib2.so size2 size9
        [ -z \"$(exports isolated/lib9.so | grep msgpack)\" ]",
    );
}
