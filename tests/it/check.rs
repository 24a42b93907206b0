//! `check`'s findings: each is first shown to be real, then found, then cured by the command that is suggested.

use crate::support::Sandbox;

/// Runs each suggested cure, puts its outputs in the place of the originals, and expects a clean check.
fn each_cure_works(sandbox: &Sandbox, check: &str, run: &str, expected: &str) {
    for cure in sandbox.cures(check) {
        let replace = r#"for file in isolated/*; do
            home=$(find . -name "$(basename $file)" ! -path './isolated/*'); [ -z "$home" ] || last=$(dirname $home); mv $file ${home:-pending}; done"#;
        let script = format!(
            "saved=$(mktemp -d); cp -a . $saved; mkdir pending; {cure} > /dev/null
             if [ -d isolated ]; then {replace}; mv pending/* $last 2> /dev/null || true; fi
             {check} --strict >&2; {run}; find . -mindepth 1 -delete; cp -a $saved/. .; rm -r $saved"
        );
        assert_eq!(sandbox.sh(&script), expected, "{cure}");
    }
}

#[test]
fn captured_symbols_with_data_first() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; static_user a 1; static_user b 2");
    let words = [
        "captures",
        "(llvm)",
        "destroyed twice",
        "llvm::Verbose",
        "liba.so is opened first, with RTLD_GLOBAL",
    ];
    sandbox.says("elfisolate check liba.so libb.so", 1, &words);
    each_cure_works(
        &sandbox,
        "elfisolate check liba.so libb.so",
        "./opener global=./liba.so local=./libb.so a_version b_version",
        "1 2",
    );
}

#[test]
fn the_scope_decides() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; for n in 1 2; do clib lib$n.so "int helper(void) { return $n; } int f$n(void) { return helper(); }"; done"#);
    for (first, second, result) in [
        ("local", "local", "1 2"),
        ("global", "local", "1 1"),
        ("global", "deep", "1 2"),
        ("local", "global", "2 2"),
    ] {
        assert_eq!(
            sandbox.sh(&format!(
                "./opener {first}=./lib1.so {second}=./lib2.so f1 f2"
            )),
            result
        );
        let check = format!(
            "elfisolate check opener --{first} lib1.so --{} lib2.so",
            second.replace("deep", "deepbind")
        );
        sandbox.says(
            &check,
            i32::from(result != "1 2"),
            if result == "2 2" { &["lazy call"] } else { &[] },
        );
    }
    each_cure_works(
        &sandbox,
        "elfisolate check lib1.so lib2.so",
        "./opener global=./lib1.so local=./lib2.so f1 f2",
        "1 2",
    );
}

#[test]
fn a_program_that_links_both_is_caught_at_start_up() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"static_user a 1; static_user b 2
        echo 'int a_version(), b_version(), printf(const char *, ...); int main() { printf("%d %d", a_version(), b_version()); }' |
            gcc -xc - -xnone liba.so libb.so -Wl,-rpath,'$ORIGIN' -o program"#);
    sandbox.says("./program", 134, &["registered more than once"]);
    sandbox.says("elfisolate check program", 1, &["liba.so captures"]);
    each_cure_works(&sandbox, "elfisolate check program", "./program", "1 2");
}

#[test]
fn unique_symbols_are_shared_under_rtld_local() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; static_user a 1; static_user b 2");
    let (check, run) = (
        "elfisolate check opener --local liba.so --local libb.so",
        "./opener local=./liba.so local=./libb.so a_contexts b_contexts",
    );
    assert_eq!(sandbox.sh(run), "1 2");
    assert_eq!(
        sandbox.json(&format!("{check} --json"))["findings"][0]["kind"],
        "unique"
    );
    each_cure_works(&sandbox, check, run, "1 1");
}

#[test]
fn two_files_with_one_soname() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; for n in 1 2; do
        clib $n/libsolver.so.1 "int solve(void) { return $n; }"
        clib $n/libuser$n.so "int solve(void); int f$n(void) { return solve(); }" $n/libsolver.so.1 -Wl,-rpath,'$ORIGIN'; done"#);
    let (check, run) = (
        "elfisolate check 1/libuser1.so 2/libuser2.so",
        "./opener local=1/libuser1.so local=2/libuser2.so f1 f2",
    );
    assert_eq!(sandbox.sh(run), "1 1");
    sandbox.says(check, 1, &["another file of that SONAME"]);
    each_cure_works(&sandbox, check, run, "1 2");
}

#[test]
fn a_second_stable_library_is_a_fault_only_if_it_lacks_something() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"clib old/libz.so.1 'int inflate(void) { return 1; }'; clib new/libz.so.1 'int inflate(void) { return 2; } int crc32_z(void) { return 3; }'
        user() { clib $1/lib$2.so "int $3(void); int $2(void) { return $3(); }" $1/libz.so.1 -Wl,-rpath,'$ORIGIN'; }
        user old a inflate; user new b inflate; user new c crc32_z"#);
    sandbox.sh(
        "elfisolate check --strict old/liba.so new/libb.so; elfisolate check --local new/libc.so --local old/liba.so",
    );
    sandbox.says(
        "elfisolate check old/liba.so new/libc.so",
        1,
        &["lacks crc32_z"],
    );
}

#[test]
fn what_is_missing_is_named_with_its_nearest_match() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "ck.cpp",
        "namespace ck { template <int N, class T> struct Conv {}; void add_device_conv2d(Conv<2, TYPE> &) BODY }\nUSE",
    );
    sandbox.sh(r#"opener; ck() { cxxlib libck.so ck.cpp -DTYPE=$1 -DBODY={} -DUSE= "${@:2}"; }; ck float
        cxxlib libMIOpen.so.1 ck.cpp -DTYPE=float '-DBODY=;' '-DUSE=void *use = (void *)ck::add_device_conv2d;' libck.so -Wl,-rpath,'$ORIGIN'
        elfisolate check libMIOpen.so.1; ck double"#);
    sandbox.says("./opener local=./libMIOpen.so.1", 3, &["undefined symbol"]);
    sandbox.says(
        "elfisolate check libMIOpen.so.1",
        1,
        &[
            "(ck)",
            "ck::add_device_conv2d",
            "nearest",
            "`2, double>` where the import has `2, float>`",
        ],
    );
    sandbox.says(
        "rm libck.so; elfisolate check libMIOpen.so.1",
        1,
        &["libck.so, which is not found"],
    );

    sandbox.sh(r#"for n in 2 1; do echo "K_$n { *; };" > script; kinds libk.so 1 -Wl,--version-script=script; [ -e user ] || gcc $T/kinds/program.c libk.so -Wl,-rpath,'$ORIGIN' -o user; done"#);
    sandbox.says("./user", 1, &["K_2"]);
    sandbox.says(
        "elfisolate check user",
        1,
        &["needs version K_2", "K_1", "1 fault,"],
    );
}

#[test]
fn pythons_symbols_count_only_beside_an_interpreter() {
    need!("/usr/bin/python3");
    let sandbox = Sandbox::new();
    sandbox.sh("kinds libk.so 1; lib native.abi3.so $T/wheel/module.c libk.so -Wl,-rpath,$PWD; cp native.abi3.so native.cpython-36m-x86_64-linux-gnu.so
        clib odd.so 'void PyNothing_Such(void); void f(void) { PyNothing_Such(); }'
        elfisolate check native.cpython* odd.so; elfisolate check /usr/bin/python3 --local native.abi3.so");
    sandbox.says(
        "elfisolate check /usr/bin/python3 --local odd.so",
        1,
        &["PyNothing_Such"],
    );
    sandbox.says(
        "elfisolate check /usr/bin/python3 --local native.cpython*",
        1,
        &["built for Python 3.6"],
    );
}

#[test]
fn a_mixed_build_is_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; clib generic/libcpu.so 'int build(void) { return 1; }'; clib rocm/libcpu.so 'int build(void) { return 2; }'
        clib rocm/libhip.so 'int build(void); int hip(void) { return build(); }' rocm/libcpu.so -Wl,-rpath,'$ORIGIN'"#);
    let (check, run) = (
        "LD_LIBRARY_PATH=generic elfisolate check rocm/libhip.so",
        "LD_LIBRARY_PATH=generic ./opener local=rocm/libhip.so hip",
    );
    assert_eq!(sandbox.sh(run), "1");
    sandbox.says(
        check,
        0,
        &["warning", "another lies beside it", "LD_LIBRARY_PATH"],
    );
    sandbox.says(&format!("{check} --strict"), 1, &[]);
    each_cure_works(&sandbox, check, run, "2");
}

#[test]
fn two_users_of_one_option_registry_are_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; shared_llvm x 1; shared_user x a -DOPTION; shared_user x b -DOPTION; shared_user x quiet");
    let (check, run) = (
        "elfisolate check x/liba.so x/libb.so",
        "./opener local=x/liba.so local=x/libb.so a_version b_version",
    );
    sandbox.says(run, 134, &["registered more than once"]);
    sandbox.says(check, 0, &["both register options", "0 faults, 1 warning"]);
    sandbox.sh("elfisolate check --strict x/liba.so x/libquiet.so");
    each_cure_works(&sandbox, check, run, "1 1");
}

#[test]
fn ordinary_interposition_is_no_fault() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "common.h",
        "#include <vector>\n#include <cstdlib>\ninline int &shared() { static int n; return n; }\n",
    );
    sandbox.write("x.cpp", "#include \"common.h\"\nextern \"C\" int NAME() { std::vector<int> v; v.push_back(1); return SHARED; }\nvoid *operator new(size_t n) { return malloc(n); }");
    sandbox.sh(r#"kinds libk.so 1; for x in a b; do cxxlib lib$x.so x.cpp -DNAME=$x '-DSHARED=++shared()'; cxxlib libstd$x.so x.cpp -DNAME=$x -DSHARED=0; done
        echo 'int dep_weak(void) { return 1; } int dep_function(void) { return 1; }' > override.c
        gcc -no-pie -fno-PIE $T/kinds/program.c libk.so -Wl,-rpath,'$ORIGIN' -o copies
        gcc $T/kinds/program.c override.c -Wl,--no-as-needed libk.so liba.so libb.so -Wl,-rpath,'$ORIGIN' -o overrides"#);
    sandbox.says(
        "elfisolate check --strict --bindings copies",
        0,
        &["libk.so\tcopies\tdep_data", "libk.so\tcopies\tdep_function"],
    );
    sandbox.says(
        "elfisolate check --strict --bindings overrides",
        0,
        &["overrides\tdep_function", "liba.so\t_Z6sharedv"],
    );
    sandbox.says(
        "elfisolate check --strict --bindings libstda.so libstdb.so",
        0,
        &["libstdb.so\tlibstda.so\t_ZNSt6vector"],
    );
    sandbox.says("elfisolate check liba.so libb.so", 1, &["shared()"]);
}

#[test]
fn against_a_second_build_keeps_the_api() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; for n in 1 2; do clib $n/libcomgr.so.$n "int api(void) { return $n; } int calls(void) { return api(); }"; done; clib libfar.so 'int far;'"#);
    sandbox.refuses(
        "elfisolate hide --against libfar.so 1/libcomgr.so.1",
        1,
        &["nothing is selected"],
    );
    assert_eq!(
        sandbox.sh("./opener global=2/libcomgr.so.2 local=1/libcomgr.so.1 calls"),
        "2"
    );
    sandbox.sh("elfisolate hide --against 2/libcomgr.so.2 1/libcomgr.so.1; exports isolated/* | grep -cx api");
    assert_eq!(
        sandbox.sh("./opener global=2/libcomgr.so.2 local=isolated/libcomgr.so.1 calls"),
        "1"
    );
}

#[test]
fn a_programs_copy_does_not_mask_a_second_definition() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "x.cpp",
        "#include <string>\nnamespace llvm { std::string Name(100, 'x'); }",
    );
    sandbox.sh(r#"cxxlib liba.so x.cpp; cxxlib libb.so x.cpp
        echo 'extern long _ZN4llvm4NameB5cxx11E; long use(void) { return _ZN4llvm4NameB5cxx11E; }' > use.c
        opener use.c liba.so -Wl,-rpath,'$ORIGIN'; readelf -r opener | grep -c COPY; elfisolate check opener"#);
    sandbox.says("./opener local=./libb.so", 134, &["free"]);
    sandbox.says(
        "elfisolate check opener --local libb.so",
        1,
        &["liba.so captures", "llvm::Name"],
    );
    each_cure_works(
        &sandbox,
        "elfisolate check opener --local libb.so",
        "./opener local=./libb.so; echo fine",
        "\nfine",
    );
}

#[test]
fn a_cure_takes_in_every_importer() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; for n in 1 2; do clib lib$n.so "int helper(void) { return $n; } int f$n(void) { return helper(); }"; done
        for x in p q; do clib lib$x.so "int helper(void); int $x(void) { return helper(); }" lib2.so -Wl,-rpath,'$ORIGIN'; done"#);
    let run = "./opener global=./lib1.so local=./libp.so local=./libq.so p q";
    assert_eq!(sandbox.sh(run), "1 1");
    each_cure_works(
        &sandbox,
        "elfisolate check opener --global lib1.so --local libp.so --local libq.so",
        run,
        "2 2",
    );
}

#[test]
fn a_working_tree_passes_and_an_empty_one_does_not() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"mkdir empty; clib p/lib/libleaf.so 'int leaf;'; clib p/lib/libmid.so 'extern int leaf; int *mid = &leaf;' p/lib/libleaf.so
        clib p/lib/plugin.so 'extern int host; int *use = &host;'
        echo 'int host; extern int *mid; int main() { return *mid; }' | gcc -xc - -xnone -rdynamic p/lib/libmid.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/lib',-rpath-link,p/lib -o p/host
        p/host; elfisolate check p"#);
    sandbox.says(
        "elfisolate check empty",
        2,
        &["no dynamically linked ELF file"],
    );
}

#[test]
fn two_releases_of_a_library_in_one_program_are_parted_by_the_suggested_command() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"for n in 1 2; do giver libfoo.so.$n f $n; taker libu$n.so 'f()' libfoo.so.$n -Wl,-rpath,$PWD; done
        opener -Wl,--no-as-needed libu1.so libu2.so -Wl,-rpath,'$ORIGIN/isolated:$ORIGIN'; lazy_and_eager 1 ./opener local=libu2.so api"#);
    sandbox.sh(&sandbox.cures("elfisolate check opener").join("\n"));
    sandbox.sh("lazy_and_eager 2 ./opener local=libu2.so api; elfisolate check opener");
}

#[test]
fn a_cure_leaves_out_a_program_that_uses_the_winner() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"giver liba.so f 1; clib libb.so 'int f(void) { return 2; } int g(void) { return f(); }'
        echo 'int f(void), g(void); int main(void) { return 10 * f() + g(); }' | gcc -xc - -xnone liba.so libb.so -Wl,-rpath,'$ORIGIN/isolated:$ORIGIN' -o app"#);
    sandbox.says("./app", 11, &[]);
    sandbox.sh(&sandbox.cures("elfisolate check app").join("\n"));
    sandbox.says("elfisolate check app; ./app", 12, &[]);
}

#[test]
fn header_only_code_in_one_tree_is_parted_by_each_suggested_command() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; for n in 1 2; do
            cxxlib t/lib$n.so -xc++ - <<< "namespace msgpack { inline int table[$n] = {$n}; } extern \"C\" int api() { return msgpack::table[0]; }"
        done; lazy_and_eager 1 ./opener global=t/lib1.so local=t/lib2.so api"#);
    for cure in sandbox.cures("elfisolate check t") {
        sandbox.sh(&format!("{cure}; elfisolate check isolated/t; lazy_and_eager 2 ./opener global=isolated/t/lib1.so local=isolated/t/lib2.so api"));
    }
}

#[test]
fn a_python_module_may_take_libm_from_the_interpreter() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "for name in m other; do clib $name.so 'double sin(double), x; int PyInit_m(void) { return sin(x); }'; done",
    );
    sandbox.says("elfisolate check m.so", 0, &["0 faults"]);
    sandbox.says("elfisolate check other.so", 1, &["sin"]);
}

#[test]
fn a_cure_within_a_folder_edits_only_the_file_that_bundles_the_code() {
    for (library, name) in [("libz.so.1", "zlibVersion"), ("libdep.so", "helper")] {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!(
            "opener; clib t/{library} 'int {name}(void) {{ return 1; }} int own(void) {{ return {name}(); }}'
            clib t/liborc.so 'int {name}(void) {{ return 2; }} int api(void) {{ return {name}(); }}'
            lazy_and_eager 1 ./opener global=t/{library} local=t/liborc.so api"
        ));
        let cures = sandbox.cures("elfisolate check t");
        let cure = cures
            .iter()
            .find(|cure| cure.contains("--include liborc.so"))
            .unwrap_or_else(|| panic!("{cures:?}"));
        assert!(name == "helper" || cures.len() == 1, "{cures:?}");
        sandbox.sh(&format!(
            "{cure}; cmp {{,isolated/}}t/{library}; elfisolate check isolated/t
            lazy_and_eager 2 ./opener global=isolated/t/{library} local=isolated/t/liborc.so api"
        ));
    }
}
