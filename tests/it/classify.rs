//! Origins, their evidence, the selectors, and `inspect`.

use std::fmt::Write;

use crate::support::Sandbox;

/// A library that exports exactly these names, each as `binding name`.
fn library_of(sandbox: &Sandbox, symbols: &[(&str, &str)]) {
    let line = |(binding, name): &(&str, &str)| {
        format!(".{binding} {name}\n.type {name}, @function\n{name}: ret\n")
    };
    sandbox.write("x.s", symbols.iter().map(line).collect::<String>());
    sandbox.sh("lib libx.so x.s -nostdlib -Wl,-z,noexecstack");
}

#[test]
fn each_symbol_gets_its_origin_and_evidence() {
    let table = [
        ("globl", "_ZN4llvm7msgpack6Reader4readEv", "llvm owner"),
        ("globl", "_ZN5clang4Decl4dumpEv", "llvm owner"),
        ("globl", "LLVMContextCreate", "llvm owner"),
        ("globl", "isl_ctx_alloc", "llvm owner"),
        ("globl", "clang_createIndex", "null null"),
        ("globl", "mlirContextCreate", "null null"),
        ("globl", "LLVMPY_Link", "null null"),
        (
            "weak",
            "_ZNSt6vectorIN4llvm5ValueESaIS1_EE5clearEv",
            "llvm instantiation",
        ),
        (
            "weak",
            "_ZN5mylib3runIN4llvm6ModuleEEEvRT_",
            "llvm instantiation",
        ),
        ("weak", "_ZN5mylib3runIiEEvRN4llvm6ModuleE", "null null"),
        ("globl", "_ZN5mylib3runERN4llvm6ModuleE", "null null"),
        ("weak", "_ZNSt6vectorIiSaIiEE5clearEv", "cxx-runtime owner"),
        ("weak", "_ZN7msgpack2v14zone5clearEv", "msgpack owner"),
        ("globl", "msgpack_zone_new", "msgpack owner"),
        (
            "weak",
            "_ZN2ck6kernelINS_4GemmIDF16_DF16bDB8_NS_8SequenceIJLi4ELin1EEEELb1EEEEEvT_",
            "ck owner",
        ),
        (
            "weak",
            "_ZNSt10unique_ptrIN7ck_tile4GemmIDF16_EESt14default_deleteIS2_EED2Ev",
            "ck instantiation",
        ),
        (
            "globl",
            "_ZN6google8protobuf7Message5ClearEv",
            "protobuf owner",
        ),
        ("globl", "_ZN6google10LogMessageD1Ev", "null null"),
        (
            "globl",
            "_ZN4absl12lts_202401165Mutex4LockEv",
            "abseil owner",
        ),
        ("globl", "_ZN3fmt3v107vformatEv", "fmt owner"),
        ("globl", "_ZN6spdlog3getEv", "spdlog owner"),
        ("globl", "_ZN5boost6system1fEv", "boost owner"),
        ("globl", "_ZN8nlohmann4json1fEv", "nlohmann owner"),
        ("globl", "_ZN8pybind116detail1fEv", "pybind11 owner"),
        ("globl", "ZSTD_compress", "zstd owner"),
        ("globl", "inflate", "zlib owner"),
        ("globl", "inflate_balloon", "null null"),
        ("globl", "EVP_sha256", "openssl owner"),
    ];
    let sandbox = Sandbox::new();
    library_of(&sandbox, &table.map(|(binding, name, _)| (binding, name)));
    let report = sandbox.json("elfisolate inspect --list --json libx.so");
    for (_, name, expected) in table {
        let row = report["files"][0]["symbols"]
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["name"] == name)
            .unwrap();
        assert_eq!(
            format!("{} {}", row["origin"], row["evidence"]).replace('"', ""),
            expected,
            "{name}"
        );
    }
}

#[test]
fn each_selector_takes_what_it_says() {
    let sandbox = Sandbox::new();
    let names = [
        "LLVMInit",
        "_ZN3foo1aEv",
        "_ZN3foo6detailixEi",
        "_ZN4llvm1aEv",
        "_ZN4mlir1aEv",
        "_ZN6foobar1aEv",
        "foo_c",
    ];
    library_of(&sandbox, &names.map(|name| ("globl", name)));
    sandbox.sh("echo 'void foo_c() {} static void LLVMInit() {}' | gcc -xc -c - -o like.o; ar rc like.a like.o; ar rcS bare.a like.o; lib like.so like.o");
    for (flags, expected) in [
        ("--prefix llvm::", "LLVMInit _ZN4llvm1aEv _ZN4mlir1aEv"),
        ("--prefix llvm:: --exact", "_ZN4llvm1aEv"),
        ("--prefix foo::", "_ZN3foo1aEv _ZN3foo6detailixEi"),
        (
            "--prefix foo::detail:: --prefix foo_",
            "_ZN3foo6detailixEi foo_c",
        ),
        ("--match '*::operator[](int)'", "_ZN3foo6detailixEi"),
        ("--match '_ZN3fo?*' --keep 'foo::a()'", "_ZN3foo6detailixEi"),
        ("--all --keep '_Z*' --keep 'L*'", "foo_c"),
        ("--like like.o", "foo_c"),
        ("--like like.a", "foo_c"),
        ("--like bare.a", "foo_c"),
        ("--like like.so", "foo_c"),
    ] {
        let gone = format!(
            "elfisolate hide {flags} libx.so > /dev/null; comm -23 <(exports libx.so) <(exports isolated/libx.so) | xargs"
        );
        assert_eq!(
            sandbox.sh(&format!("export LC_ALL=C; {gone}")),
            expected,
            "{flags}"
        );
    }
    sandbox.sh("rm -r isolated");
    sandbox.refuses(
        "elfisolate hide --prefix ck:: libx.so",
        1,
        &["libx.so", "nothing is selected", "llvm (3 exports"],
    );
    sandbox.refuses(
        "elfisolate hide --origin lvm libx.so",
        2,
        &["no origin 'lvm'", "msgpack"],
    );
    sandbox.refuses("elfisolate hide --prefix '' libx.so", 2, &["empty"]);
    sandbox.refuses("elfisolate hide libx.so", 2, &["--origin"]);
}

#[test]
fn interleaved_api_is_never_placed() {
    let sandbox = Sandbox::new();
    // The landmark makes the body count as a real LLVM.
    let mut source = String::from("namespace llvm { int errs() { return 0; } }\n");
    for n in 0..3000 {
        writeln!(
            source,
            "namespace llvm {{ int d{n} = {n}; int f{n}() {{ return d{n}; }} }}"
        )
        .unwrap();
        match n % 400 {
            100 => writeln!(source, "extern \"C\" int own_c{n}() {{ return {n}; }}"),
            130 => writeln!(source, "int own_global{n}(int) {{ return {n}; }}"),
            200 => writeln!(source, "int own_data{n} = {n};"),
            300 => writeln!(
                source,
                "namespace own {{ int scoped{n}() {{ return {n}; }} int variable{n} = 1; }}"
            ),
            _ => Ok(()),
        }
        .unwrap();
    }
    let only_cxx: String = source
        .lines()
        .filter(|line| !line.contains("own_c"))
        .map(|line| format!("{line}\n"))
        .collect();
    let only_one = source
        .lines()
        .filter(|line| !line.contains("own") || line.contains("scoped1500"))
        .collect::<Vec<_>>()
        .join("\n");
    for (source, flags) in [
        (&source, "-O0"),
        (&source, "-O1 -flto"),
        (&only_cxx, "-O0"),
        (&only_one, "-O0"),
    ] {
        sandbox.write("x.cpp", source);
        sandbox.sh(&format!(
            "cxxlib libx.so x.cpp {flags}; elfisolate hide --origin llvm libx.so; exports libx.so | grep -c own
             diff <(exports libx.so | grep own) <(exports isolated/libx.so)"
        ));
    }
}

#[test]
fn inspect_shows_providers_hazards_and_a_next_command_that_runs() {
    let sandbox = Sandbox::new();
    sandbox.sh("shared_llvm x 1; shared_user x a");
    let said = sandbox.says(
        "elfisolate inspect x/liba.so",
        0,
        &[
            "SONAME",
            "RUNPATH $ORIGIN",
            "STB_GNU_UNIQUE",
            "unclassified",
        ],
    );
    assert!(
        said.lines()
            .any(|line| line.starts_with("  llvm ") && line.ends_with("libLLVM.so.1")),
        "{said}"
    );
    let next = said
        .lines()
        .find_map(|line| line.strip_prefix("next: "))
        .unwrap();
    sandbox.says(next, 0, &["private copy"]);
    sandbox.says(
        "elfisolate inspect isolated/liba.so",
        0,
        &["no known origin is bundled"],
    );
    sandbox.says(
        "elfisolate inspect --list --match '*version()' x/liba.so",
        0,
        &[
            "import  llvm  owner  llvm::version()",
            "selected: 0 exports, 1 import",
        ],
    );
}

/// The ways in which editors save one text.
fn variants(text: &str) -> Vec<Vec<u8>> {
    let untidy = format!(
        "# A comment\n\n{}\n\n",
        text.replace('\n', "  \t\n\n# Another\n")
    );
    let utf16 = format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
        untidy,
    ];
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16])
        .collect()
}

#[test]
fn typed_files_read_the_same_however_they_are_saved() {
    let sandbox = Sandbox::new();
    library_of(
        &sandbox,
        &["_ZN3foo1aEv", "bar_b", "keep"].map(|name| ("globl", name)),
    );
    for (text, command, expected) in [
        (
            "foo::a()\nk*p # why\n",
            "hide --all --keep-file typed",
            "_ZN3foo1aEv keep",
        ),
        (
            "[origins.foo]\nnamespaces = [\"foo\"]\nprefixes = [\"bar_\"]\n",
            "hide --origins typed --prefix foo::",
            "keep",
        ),
        (
            "V1 {\nglobal: bar_b;\nlocal: *;\n};\n",
            "apply-script typed",
            "bar_b@@V1",
        ),
    ] {
        for variant in variants(text) {
            sandbox.write("typed", &variant);
            let left = sandbox.sh(&format!(
                "elfisolate {command} libx.so > /dev/null; exports isolated/libx.so | xargs"
            ));
            assert_eq!(left, expected, "{:?}", String::from_utf8_lossy(&variant));
        }
    }
    sandbox.says(
        ": > typed; elfisolate hide --all --keep-file typed libx.so",
        0,
        &["--keep-file typed spares nothing"],
    );
    sandbox.write("typed", "[origins.foo]\nnamespace = [\"foo\"]\n");
    sandbox.refuses(
        "elfisolate inspect --origins typed libx.so",
        2,
        &["typed", "line 2", "namespaces"],
    );
}

#[test]
fn a_mistyped_selector_is_named() {
    let sandbox = Sandbox::new();
    library_of(
        &sandbox,
        &["_ZN3foo1aEv", "bar_b", "api"].map(|name| ("globl", name)),
    );
    let idle = [
        "--prefix fooo:: matches no symbol",
        "--match 'baz*' matches no symbol",
        "--keep apy spares nothing",
    ];
    for command in ["inspect", "hide", "rename", "add-version --node N"] {
        let command =
            format!("elfisolate {command} libx.so --prefix foo:: --match 'bar*' --match api");
        sandbox.says(
            &format!("{command} --prefix fooo:: --match 'baz*' --keep apy"),
            0,
            &idle,
        );
        let said = sandbox.says(&format!("{command} --keep api"), 0, &[]);
        assert!(
            !said.contains("matches no") && !said.contains("spares nothing"),
            "{said}"
        );
    }
    sandbox.refuses(
        "elfisolate hide --origin lvm libx.so",
        2,
        &["lvm", "llvm", "msgpack"],
    );
}
