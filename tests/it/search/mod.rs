//! Generated trees under six real loaders. `check` must say that a program loads if and only if it does, and then
//! name the files that it loads and the one that each takes a symbol from.
//!
//! `PROPTEST_CASES` asks for more trees, and `ELFISOLATE_SEED` for others.

mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::Value;

use crate::support::{BINARY, Sandbox, number_in, run_in, text};
use tree::{NAMES, Tree};

const TREES_IN_CI: u32 = 40;

/// The findings that tell of a clash in a process that does load.
const CLASHES: [&str; 3] = ["captured", "unique", "same-soname"];

struct Loader {
    name: &'static str,
    interpreter: PathBuf,
    /// Where its C library lies. musl is one file.
    folder: Option<PathBuf>,
}

/// Pairs of a library and the file whose `marker` it got, or `None` if something is refused.
type Outcome = Option<BTreeSet<[PathBuf; 2]>>;

fn glibc(name: &'static str, folder: PathBuf) -> Loader {
    Loader {
        name,
        interpreter: folder.join("ld-linux-x86-64.so.2"),
        folder: Some(folder),
    }
}

fn musl(name: &'static str, interpreter: PathBuf) -> Loader {
    Loader {
        name,
        interpreter,
        folder: None,
    }
}

fn loaders(sandbox: &Sandbox) -> Vec<Loader> {
    let conda = "env/x86_64-conda-linux-gnu/sysroot/lib64";
    let new = sandbox.fetch("new-loaders");
    vec![
        glibc("glibc-2.17", sandbox.fetch("glibc-2.17").join(conda)),
        glibc("glibc-2.28", sandbox.fetch("glibc-2.28").join(conda)),
        glibc("glibc-2.36", "/lib/x86_64-linux-gnu".into()),
        glibc("glibc-2.41", new.join("usr/lib/x86_64-linux-gnu")),
        musl("musl-1.2.3", "/lib/ld-musl-x86_64.so.1".into()),
        musl("musl-1.2.5", new.join("usr/lib/ld-musl-x86_64.so.1")),
    ]
}

/// The objects from which every tree is linked. A program that is linked against the oldest glibc runs on all.
fn build_parts(sandbox: &Sandbox) {
    let last = NAMES - 1;
    sandbox.prepare(&format!(
        r#"mkdir parts; cd parts
        object() {{ gcc -c -fPIC -xc - -o "$1" <<< "$2"; }}
        for n in $(seq 0 {last}); do
            gcc -c -fPIC -DOWN=own$n "$T/search/library.c" -o own$n.o
            object stub$n.o "char own$n;"
            object use$n.o "extern char own$n; __attribute__((used)) static char *use = &own$n;"
        done
        object initial-exec.o 'static __thread __attribute__((tls_model("initial-exec"))) int x; int *at() {{ return &x; }}'
        echo 'V1 {{ own*; }};' > V1.map; echo 'V2 {{ own*; }};' > V2.map
        aarch64-linux-gnu-gcc -shared -fPIC -nostdlib -DOWN=own0 "$T/search/library.c" -o aarch64.so
        gcc -m32 -shared -nostdlib -xc /dev/null -o i686.so
        gcc -c -fPIE -fno-stack-protector "$T/search/program.c"
        fetch OLD glibc-2.17; old=$OLD/env/x86_64-conda-linux-gnu/sysroot; musl=/usr/lib/x86_64-linux-musl
        echo "$old/usr/lib64/Scrt1.o $old/lib64/libdl.so.2 $old/lib64/libc.so.6 $old/usr/lib64/libc_nonshared.a" \
            "$old/usr/lib64/crti.o $old/usr/lib64/crtn.o" > glibc
        echo "$musl/Scrt1.o $musl/libc.so" > musl"#
    ));
}

fn build(tree: &Tree, loaders: &[Loader], folder: &Path) {
    let mut lines = String::from(
        "poke() { printf \"$3\" | dd of=$1 bs=1 seek=$2 conv=notrunc status=none; }\n",
    );
    lines += &tree.lines;
    for Loader {
        name,
        interpreter,
        folder,
    } in loaders
    {
        let runtime = if folder.is_some() { "glibc" } else { "musl" };
        lines += &format!(
            "ld -pie --export-dynamic-symbol loaded --allow-shlib-undefined ../parts/program.o {} \
             @../parts/{runtime} -I '{}' -o {name}\n",
            tree.program_options,
            interpreter.display(),
        );
    }
    let built = run_in(folder, &(lines + "touch program"));
    assert!(built.status.success(), "{}", text(&built.stderr));
}

fn library_path(tree: &Tree, loader: &Loader, folder: &Path) -> Vec<String> {
    let mut entries = Vec::new();
    for entry in &tree.library_path {
        // The command line takes no empty folder.
        if !entry.is_empty() {
            entries.push(entry.replace('@', folder.to_str().unwrap()));
        }
    }
    entries.extend(loader.folder.iter().map(|own| own.display().to_string()));
    entries
}

fn pair(folder: &Path, library: &str, provider: &str) -> [PathBuf; 2] {
    [library, provider].map(|path| folder.join(path).canonicalize().unwrap_or(path.into()))
}

fn observed(tree: &Tree, loader: &Loader, folder: &Path, log: &mut String) -> Outcome {
    let mut program = Command::new(folder.join(loader.name));
    program
        .args(&tree.steps)
        .current_dir(folder)
        .env("LD_BIND_NOW", "1");
    program.env(
        "LD_LIBRARY_PATH",
        library_path(tree, loader, folder).join(":"),
    );
    let run = program.output().unwrap();
    *log += &format!("{program:?}\n{}{}\n", text(&run.stderr), run.status);
    let mut pairs = BTreeSet::new();
    for line in text(&run.stdout).lines() {
        let (library, provider) = line.split_once('\t')?;
        pairs.insert(pair(folder, library, provider));
    }
    run.status.success().then_some(pairs)
}

fn predicted(tree: &Tree, loader: &Loader, folder: &Path, log: &mut String) -> Outcome {
    let mut check = Command::new(BINARY);
    check.args(["check", "--json", "--bindings", loader.name]);
    check.current_dir(folder).env_remove("LD_LIBRARY_PATH");
    for step in &tree.steps {
        check.arg(format!("--{step}"));
    }
    for entry in library_path(tree, loader, folder) {
        check.args(["--library-path", &entry]);
    }
    *log += &format!("{check:?}\n");
    let report: Value = serde_json::from_slice(&check.output().unwrap().stdout).unwrap();
    if let Some(error) = report.get("error") {
        *log += &format!("{error}\n");
        return None;
    }
    for finding in report["findings"].as_array().unwrap() {
        *log += &format!(
            "{} {}: {}\n",
            finding["severity"], finding["kind"], finding["summary"]
        );
        if finding["severity"] == "fault" && !CLASHES.contains(&finding["kind"].as_str().unwrap()) {
            return None;
        }
    }
    let mut pairs = BTreeSet::new();
    for [library, provider, symbol] in
        serde_json::from_value::<Vec<[String; 3]>>(report["bindings"].clone()).unwrap()
    {
        if symbol == "marker" {
            pairs.insert(pair(folder, &library, &provider));
        }
    }
    Some(pairs)
}

struct Comparison {
    loads: bool,
    disagreement: Option<String>,
}

fn compare(tree: &Tree, loader: &Loader, folder: &Path) -> Comparison {
    let mut log = String::new();
    let real = observed(tree, loader, folder, &mut log);
    let model = predicted(tree, loader, folder, &mut log);
    let report = format!(
        "under {}:\n{log}observed:  {real:?}\npredicted: {model:?}\n",
        loader.name
    );
    Comparison {
        loads: real.is_some(),
        disagreement: (real != model).then_some(report),
    }
}

#[test]
#[ignore = "it fetches old loaders"]
fn generated_trees_load_or_fail_as_predicted() {
    let sandbox = Sandbox::new();
    if !sandbox.has("musl-gcc aarch64-linux-gnu-gcc micromamba apt-get") {
        return;
    }
    let loaders = loaders(&sandbox);
    build_parts(&sandbox);
    let seed = u64::from(number_in("ELFISOLATE_SEED").unwrap_or(1)) << 32;
    let try_tree = |number: u32| {
        let tree = Tree::generate(&mut Rng::with_seed(seed | u64::from(number)));
        let folder = sandbox.path(&format!("tree{number}"));
        build(&tree, &loaders, &folder);
        let comparisons = loaders.iter().map(|loader| compare(&tree, loader, &folder));
        comparisons.collect::<Vec<_>>()
    };
    let trees = 0..number_in("PROPTEST_CASES").unwrap_or(TREES_IN_CI);
    let all: Vec<Comparison> = trees.into_par_iter().flat_map_iter(try_tree).collect();

    let loading = all.iter().filter(|comparison| comparison.loads).count();
    let wrong: Vec<&str> = all
        .iter()
        .filter_map(|each| each.disagreement.as_deref())
        .collect();
    println!(
        "{} runs, of which {loading} loaded and {} were mispredicted",
        all.len(),
        wrong.len()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(
        (all.len() / 5..all.len() * 4 / 5).contains(&loading),
        "one outcome is too rare"
    );
}
