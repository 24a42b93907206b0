//! Generated libraries, opened in generated ways. The predicted bindings must be those of `LD_DEBUG=bindings`.

use std::collections::BTreeSet;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{BINARY, Sandbox, seeded};

const LIBRARIES: usize = 5;
/// Each library has this many functions, and then as many variables.
const FUNCTIONS: usize = 4;

#[derive(Debug, Clone, Copy)]
enum Definition {
    Absent,
    Global,
    Weak,
    Unique,
    Protected,
}

const DEFINITIONS: &[Definition] = &[
    Definition::Absent,
    Definition::Absent,
    Definition::Global,
    Definition::Weak,
    Definition::Unique,
    Definition::Protected,
];
const FLAGS: &[&str] = &[
    "",
    "",
    "-Wl,-Bsymbolic",
    "-Wl,--hash-style=sysv",
    "-fno-plt",
];
const SEARCH_PATHS: &[&str] = &[
    "-Wl,--disable-new-dtags,-rpath,$PWD/a:$PWD/b",
    "-Wl,--enable-new-dtags,-rpath,$PWD/b:$PWD/a",
    "-Wl,--enable-new-dtags,-rpath,$ORIGIN",
    "",
];

#[derive(Debug, Clone)]
struct Library {
    definitions: Vec<Definition>,
    /// Whether it needs each of the libraries before it.
    needs: Vec<bool>,
    node: Option<u8>,
    flags: &'static str,
    search_path: &'static str,
}

prop_compose! {
    fn library()(
        definitions in prop::collection::vec(select(DEFINITIONS), 2 * FUNCTIONS),
        needs in prop::collection::vec(prop::bool::weighted(0.3), LIBRARIES),
        node in prop::option::of(0..2u8),
        flags in select(FLAGS),
        search_path in select(SEARCH_PATHS),
    ) -> Library {
        Library { definitions, needs, node, flags, search_path }
    }
}

fn declaration(symbol: usize, definition: Definition) -> String {
    let is_function = symbol < FUNCTIONS;
    let head = format!("int s{symbol}{}", if is_function { "(void)" } else { "" });
    let body = if is_function { "{ return 0; }" } else { "= 1;" };
    match definition {
        Definition::Absent => format!("__attribute__((weak)) extern {head};"),
        Definition::Weak => format!("__attribute__((weak)) {head} {body}"),
        Definition::Protected => {
            format!("__attribute__((visibility(\"protected\"))) {head} {body}")
        }
        Definition::Unique if !is_function => {
            let name = format!("s{symbol}");
            let unique = format!(".type {name}, @gnu_unique_object; .size {name}, 4");
            format!("extern {head}; asm(\".data; {unique}; {name}: .long 1; .text\");")
        }
        Definition::Global | Definition::Unique => format!("{head} {body}"),
    }
}

impl Library {
    /// It refers to every symbol, whether or not it defines it.
    fn source(&self, id: usize) -> String {
        let mut text = String::new();
        let mut sum = String::from("0");
        for (symbol, &definition) in self.definitions.iter().enumerate() {
            text += &declaration(symbol, definition);
            text += "\n";
            sum += &format!(" + s{symbol}{}", if symbol < FUNCTIONS { "()" } else { "" });
        }
        text + &format!("int use{id}(void) {{ return {sum}; }} void *address{id} = s0;")
    }

    /// The copy in b/ is a second file of that SONAME.
    fn build_commands(&self, id: usize) -> String {
        let mut line = format!(
            "lib a/lib{id}.so {id}.c {} {}",
            self.flags, self.search_path
        );
        if let Some(node) = self.node {
            line += &format!(" -Wl,--version-script=node{node}");
        }
        for other in (0..id).filter(|&other| self.needs[other]) {
            line += &format!(" -Wl,--no-as-needed a/lib{other}.so");
        }
        line + &format!("\ncp a/lib{id}.so b\n")
    }
}

#[derive(Debug)]
struct Open {
    scope: &'static str,
    file: String,
}

prop_compose! {
    fn open()(
        scope in select(&["local", "global", "deepbind"][..]),
        id in 0..LIBRARIES,
        folder in select(&["a", "b"][..]),
    ) -> Open {
        Open { scope, file: format!("{folder}/lib{id}.so") }
    }
}

/// The loader's bindings, as `check --bindings` prints them.
fn traced(log: &str) -> BTreeSet<String> {
    let mut bindings = BTreeSet::new();
    for line in log.lines() {
        let Some((_, binding)) = line.split_once("binding file ") else {
            continue;
        };
        let words: Vec<&str> = binding.split(' ').collect();
        let name = words[7].trim_matches(['`', '\'']);
        if !is_the_loaders_own(words[0], name) {
            bindings.insert([words[0], words[3], name].join("\t"));
        }
    }
    bindings
}

/// ld.so and the vDSO bind before there is a scope, and ld.so looks up its allocator in the program's name.
fn is_the_loaders_own(requester: &str, name: &str) -> bool {
    if requester == "./opener" {
        return ["malloc", "calloc", "realloc", "free"].contains(&name);
    }
    requester.contains("ld-linux") || requester.contains("vdso")
}

fn compare(sandbox: &Sandbox, libraries: &[Library], opens: &[Open]) -> Result<(), TestCaseError> {
    let mut commands = String::new();
    for (id, library) in libraries.iter().enumerate() {
        sandbox.write(&format!("{id}.c"), library.source(id));
        commands += &library.build_commands(id);
    }
    sandbox.prepare(&commands);

    let mut opener = Command::new("./opener");
    opener.env("LD_DEBUG", "bindings").env("LD_BIND_NOW", "1");
    let mut check = Command::new(BINARY);
    check.args(["check", "--bindings", "./opener"]);
    for open in opens {
        let step = format!("{}={}", open.scope, sandbox.path(&open.file).display());
        check.arg(format!("--{step}"));
        opener.arg(step);
    }

    let run = sandbox.run(&mut opener);
    prop_assert!(run.status == 0, "{:?}", run.err.lines().last());
    let real = traced(&run.err);
    let report = sandbox.run(&mut check).out;
    let predicted: BTreeSet<String> = report.lines().map(String::from).collect();
    prop_assert!(
        real == predicted,
        "{commands}only traced: {:?}\nonly predicted: {:?}",
        &real - &predicted,
        &predicted - &real
    );
    Ok(())
}

#[test]
fn generated_dlopens_bind_as_predicted() {
    let sandbox = Sandbox::new();
    sandbox.write("node0", "V0 { *; };");
    sandbox.write("node1", "V1 { *; };");
    sandbox.prepare("mkdir a b; opener -Wl,--disable-new-dtags,-rpath,$PWD/a");
    let libraries = prop::collection::vec(library(), LIBRARIES);
    let opens = prop::collection::vec(open(), 2..5);
    proptest!(seeded(60), |(libraries in libraries, opens in opens)| {
        compare(&sandbox, &libraries, &opens)?;
    });
}
