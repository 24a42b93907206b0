//! The predicted bindings against `LD_DEBUG=bindings`, as sets.
//!
//! Left out of the trace: lines whose requester is ld.so or the vDSO, which bind before there is a scope, and in a
//! real run the four allocator functions that ld.so looks up in the program's name.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{Sandbox, seeded};

type Lines = BTreeSet<[String; 3]>;

fn traced(log: &str) -> Lines {
    let line = |line: &str| {
        let words: Vec<&str> = line.split_once("binding file ")?.1.split(' ').collect();
        Some([words[0], words[3], words[7].trim_matches(['`', '\''])].map(String::from))
    };
    log.lines()
        .filter_map(line)
        .filter(|[from, ..]| !from.contains("ld-linux") && !from.contains("vdso"))
        .collect()
}

fn predicted(text: &str) -> Lines {
    text.lines()
        .map(|line| {
            line.split('\t')
                .map(String::from)
                .collect::<Vec<_>>()
                .try_into()
                .unwrap()
        })
        .collect()
}

fn difference(a: &Lines, b: &Lines) -> String {
    let only = |a: &Lines, b| format!("{:?}", a.difference(b).take(5).collect::<Vec<_>>());
    format!(
        "only traced: {}\nonly predicted: {}",
        only(a, b),
        only(b, a)
    )
}

#[test]
fn this_machines_programs_bind_as_predicted_and_draw_no_fault() {
    need!("gdb", "curl");
    let sandbox = Sandbox::new();
    // A set-ID program would ignore the variables, and really run.
    let list =
        sandbox.sh("command -v gdb curl; find /usr/bin -type f -perm -111 ! -perm /6000 | sort");
    let is_dynamic = |path: &&str| {
        let mut head = Vec::new();
        std::io::Read::read_to_end(
            &mut std::io::Read::take(std::fs::File::open(path).unwrap(), 4096),
            &mut head,
        )
        .unwrap();
        head.starts_with(b"\x7fELF") && head.windows(16).any(|bytes| bytes == b"/lib64/ld-linux-")
    };
    let programs: Vec<&str> = list.lines().filter(is_dynamic).collect();
    assert!(programs.len() >= 200, "only {} programs", programs.len());
    for program in programs[..2]
        .iter()
        .chain(programs[2..].iter().step_by(programs.len() / 200))
    {
        let real = sandbox.run(&format!(
            "LD_DEBUG=bindings LD_BIND_NOW=1 LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 '{program}'"
        ));
        let ours = sandbox.run(&format!("elfisolate check --bindings '{program}'"));
        let runs = !real.out.contains("not found") && !real.err.contains("undefined symbol");
        let (real, model) = (traced(&real.err), predicted(&ours.out));
        assert!(
            real == model && !real.is_empty(),
            "{program}\n{}",
            difference(&real, &model)
        );
        assert_eq!(ours.status == 0, runs, "{program}: {}", ours.err);
    }
}

const LIBRARIES: usize = 5;
const SYMBOLS: usize = 4;

#[derive(Debug, Clone)]
struct Library {
    /// For each function and each variable: how it is defined, if it is.
    definitions: Vec<&'static str>,
    needs: Vec<bool>,
    node: Option<u8>,
    flags: &'static str,
    path: &'static str,
}

fn library() -> impl Strategy<Value = Library> {
    let definitions = prop::collection::vec(
        select(&["", "", "global", "weak", "unique", "protected"][..]),
        2 * SYMBOLS,
    );
    let flags = select(
        &[
            "",
            "",
            "-Wl,-Bsymbolic",
            "-Wl,--hash-style=sysv",
            "-fno-plt",
        ][..],
    );
    let path = select(
        &[
            "--disable-new-dtags,-rpath,$PWD/a:$PWD/b",
            "--enable-new-dtags,-rpath,$PWD/b:$PWD/a",
            "--enable-new-dtags,-rpath,\\$ORIGIN",
            "-O1",
        ][..],
    );
    (
        definitions,
        prop::collection::vec(prop::bool::weighted(0.3), LIBRARIES),
        prop::option::of(0..2u8),
        flags,
        path,
    )
        .prop_map(|(definitions, needs, node, flags, path)| Library {
            definitions,
            needs,
            node,
            flags,
            path,
        })
}

fn source(library: &Library, id: usize) -> String {
    let mut text = String::new();
    let mut uses = Vec::new();
    for (n, how) in library.definitions.iter().enumerate() {
        let (declaration, body, term) = if n < SYMBOLS {
            (format!("s{n}(void)"), "{ return 0; }", format!("s{n}()"))
        } else {
            (format!("s{n}"), "= 1;", format!("s{n}"))
        };
        text += &match *how {
            "" => format!("__attribute__((weak)) extern int {declaration};\n"),
            "weak" => format!("__attribute__((weak)) int {declaration} {body}\n"),
            "protected" => {
                format!("__attribute__((visibility(\"protected\"))) int {declaration} {body}\n")
            }
            "unique" if n >= SYMBOLS => format!(
                "extern int s{n}; asm(\".data; .type s{n}, @gnu_unique_object; .size s{n}, 4; s{n}: .long 1; .text\");\n"
            ),
            _ => format!("int {declaration} {body}\n"),
        };
        uses.push(term);
    }
    text + &format!(
        "int use{id}(void) {{ return {}; }} void *address{id} = s0;",
        uses.join(" + ")
    )
}

#[test]
fn generated_dlopen_scenes_bind_as_predicted() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "opener -Wl,--disable-new-dtags,-rpath,$PWD/a; mkdir a b; for n in 0 1; do echo \"V$n { *; };\" > node$n; done",
    );
    let opens = prop::collection::vec(
        (
            select(&["local", "global", "deep"][..]),
            0..LIBRARIES,
            select(&["a", "b"][..]),
        ),
        2..5,
    );
    proptest!(seeded(60), |(libraries in prop::collection::vec(library(), LIBRARIES), opens in opens)| {
        let mut script = String::new();
        for (id, library) in libraries.iter().enumerate() {
            sandbox.write(&format!("{id}.c"), source(library, id));
            let needs: String = (0..id).filter(|&other| library.needs[other]).map(|other| format!(" a/lib{other}.so")).collect();
            let node = library.node.map_or(String::new(), |node| format!("-Wl,--version-script=node{node}"));
            // The copy in b/ is a second file of that SONAME.
            script += &format!("lib a/lib{id}.so {id}.c {} {node} -Wl,--no-as-needed{needs} -Wl,{}; cp a/lib{id}.so b\n", library.flags, library.path);
        }
        sandbox.sh(&script);
        let steps: String = opens.iter().map(|(mode, id, folder)| format!(" {mode}=$PWD/{folder}/lib{id}.so")).collect();
        let real = sandbox.run(&format!("LD_DEBUG=bindings LD_BIND_NOW=1 ./opener {steps}"));
        let ours = sandbox.run(&format!("elfisolate check --bindings ./opener {}", steps.replace(' ', " --").replace("deep=", "deepbind=")));
        let is_bootstrap = |[from, _, name]: &[String; 3]| from == "./opener" && ["malloc", "calloc", "realloc", "free"].contains(&&**name);
        let (real_lines, model): (Lines, _) = (traced(&real.err).into_iter().filter(|line| !is_bootstrap(line)).collect(), predicted(&ours.out));
        prop_assert!(real.status == 0, "{}", real.err.lines().last().unwrap());
        prop_assert!(real_lines == model, "{script}{steps}\n{}", difference(&real_lines, &model));
    });
}

#[test]
fn the_cache_hwcaps_preloads_and_filters_are_followed() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"for n in 1 2 3; do kinds $n/libk.so.1 $n; done; mkdir -p 1/glibc-hwcaps/x86-64-v2; cp 2/* 1/glibc-hwcaps/x86-64-v2
        gcc $T/kinds/program.c 1/libk.so.1 -o program; clib libpre.so 'int probe(void) { return 9; }'
        clib 3/libfilter.so 'int probe(void) { return 0; }' -Wl,--filter=libk.so.1
        echo 'int probe(void); int main() { return probe(); }' | gcc -xc - -xnone 3/libfilter.so -o filtered"#);
    for (variables, program) in [
        ("LD_LIBRARY_PATH=$PWD/1", "program"),
        (
            "LD_LIBRARY_PATH=$PWD/3 LD_PRELOAD=$PWD/libpre.so",
            "program",
        ),
        ("LD_LIBRARY_PATH=$PWD/3", "filtered"),
    ] {
        let real = traced(
            &sandbox
                .run(&format!(
                    "{variables} LD_DEBUG=bindings LD_BIND_NOW=1 LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 ./{program}"
                ))
                .err,
        );
        let model = predicted(&sandbox.sh(&format!(
            "{variables} elfisolate check --bindings ./{program}"
        )));
        assert!(real == model, "{variables}\n{}", difference(&real, &model));
    }

    // ldconfig writes this cache within the sandbox, and -X keeps it from touching any link.
    sandbox.sh(r#"mkdir -p root/{etc,opt,lib64}; cp -r 1 root/opt/k; cp -L /lib64/ld-linux-x86-64.so.2 root/lib64; cp -L $(gcc -print-file-name=libc.so.6) root/lib64"#);
    sandbox.says(
        "elfisolate check --sysroot root program",
        1,
        &["libk.so.1, which is not found"],
    );
    for format in ["new", "compat"] {
        sandbox.sh(&format!(
            "echo /opt/k > root/etc/ld.so.conf; /sbin/ldconfig -X -c {format} -r root"
        ));
        sandbox.says(
            "elfisolate check --sysroot root --bindings program",
            0,
            &["root/opt/k/", "/libk.so.1\tprobe"],
        );
    }
    sandbox.says(
        "/sbin/ldconfig -X -r root; elfisolate check --sysroot root --bindings program",
        0,
        &["x86-64-v2/libk.so.1\tprobe"],
    );
}

#[test]
fn musl_is_modelled_by_its_own_rules() {
    need!("musl-gcc");
    let sandbox = Sandbox::new();
    sandbox.sh(r#"CC=musl-gcc; opener
        for n in 1 2; do echo "V$n { *; };" > script; clib lib$n.so "int f(void) { return $n; } int g(void) { return f(); }" -Wl,--version-script=script,--no-as-needed -lc; done
        clib d/libleaf.so 'int leaf;'; clib d/libmid.so 'extern int leaf; int *mid = &leaf;' d/libleaf.so
        clib libtop.so 'int top;' -Wl,--no-as-needed d/libmid.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN/d'"#);
    assert_eq!(
        sandbox.sh("./opener global=./lib2.so deep=./lib1.so g"),
        "2",
        "neither versions nor DEEPBIND count"
    );
    sandbox.says(
        "elfisolate check --bindings opener --global lib2.so --deepbind lib1.so",
        1,
        &["lib1.so\tlib2.so\tf"],
    );
    sandbox.sh("./opener local=./libtop.so; elfisolate check opener --local libtop.so");
}
