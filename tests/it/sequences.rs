//! Generated libraries through random sequences of edits. The loader must agree that they work, and a relink with
//! the equivalent version script must agree on what they export.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::{Sandbox, seeded};

const SYMBOLS: usize = 12;
const NODES: u8 = 3;
const OPTIONS: [&str; 10] = [
    "-O2",
    "-g",
    "-fno-plt",
    "-s",
    "-Wl,-z,now",
    "-Wl,--hash-style=both",
    "-Wl,--hash-style=sysv",
    "-Wl,--build-id=none",
    "-Wl,-z,max-page-size=0x10000",
    "-Wl,-z,norelro",
];

#[derive(Debug, Clone)]
enum Step {
    Hide(usize),
    Version(usize, u8),
    Other(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    let others = [
        "elfisolate set-runpath --add /some/$RANDOM/folder --in-place",
        "elfisolate set-runpath --clear --in-place",
        "elfisolate set-needed --add libm.so.6 --add libdl.so.2 --in-place",
        "elfisolate set-needed --remove libm.so.6 --in-place",
        "elfisolate patchelf --set-soname lib$RANDOM-and-longer.so",
        "elfisolate hide --bind-self --in-place",
        "strip",
        "llvm-strip",
        "eu-strip",
    ];
    prop_oneof![
        (0..SYMBOLS).prop_map(Step::Hide),
        (0..SYMBOLS, 0..NODES).prop_map(|(symbol, node)| Step::Version(symbol, node)),
        select(others.to_vec()).prop_map(Step::Other),
    ]
}

/// How a symbol is defined, and the term that gets its value. `@` stands for its name and `#` for its value.
const KINDS: [(&str, &str); 6] = [
    ("int @(void) { return #; }", "@()"),
    ("int @ = #;", "@"),
    ("__thread int @ = #;", "@"),
    (
        "__attribute__((weak)) int @(void) { return #; } static int (*volatile to_@)(void) = @;",
        "to_@()",
    ),
    (
        "__attribute__((visibility(\"protected\"))) int @(void) { return #; }",
        "@()",
    ),
    ("int @(void) { return 0; }", "#"),
];

#[derive(Debug)]
struct Library {
    kinds: Vec<(&'static str, &'static str)>,
    linker: &'static str,
    options: Vec<&'static str>,
}

prop_compose! {
    fn library()(
        kinds in prop::collection::vec(select(&KINDS[..]), SYMBOLS),
        linker in select(&["bfd", "gold", "lld", "mold"][..]),
        options in subsequence(&OPTIONS[..], 0..4),
    ) -> Library {
        Library { kinds, linker, options }
    }
}

impl Library {
    /// Symbol `n` has the value `n + 1`, and `total` adds them up.
    fn source(&self) -> String {
        let mut text = String::new();
        let mut terms = Vec::new();
        for (symbol, (definition, term)) in self.kinds.iter().enumerate() {
            text += &fill(definition, symbol);
            text += "\n";
            terms.push(fill(term, symbol));
        }
        text + &format!("int total(void) {{ return {}; }}", terms.join(" + "))
    }
}

fn fill(template: &str, symbol: usize) -> String {
    template
        .replace('@', &format!("s{symbol}"))
        .replace('#', &(symbol + 1).to_string())
}

impl Step {
    fn command(&self) -> String {
        match self {
            Step::Hide(symbol) => {
                format!("elfisolate hide --match s{symbol} --allow-empty --in-place")
            }
            Step::Version(symbol, node) => {
                format!(
                    "elfisolate add-version --node N{node} --match s{symbol} --allow-empty --in-place"
                )
            }
            Step::Other(command) => command.to_string(),
        }
    }
}

/// The version script with which a relink does what the steps do.
fn equivalent_script(steps: &[Step]) -> String {
    let mut hidden = BTreeSet::new();
    let mut nodes = BTreeMap::new();
    for step in steps {
        match *step {
            Step::Hide(symbol) => _ = hidden.insert(symbol),
            Step::Version(symbol, node) => _ = nodes.insert(symbol, node),
            Step::Other(_) => {}
        }
    }
    let mut script = String::new();
    for node in 0..NODES {
        script += &format!("N{node} {{ global: none{node}; ");
        for symbol in 0..SYMBOLS {
            if nodes.get(&symbol) == Some(&node) && !hidden.contains(&symbol) {
                script += &format!("s{symbol}; ");
            }
        }
        script += "};\n";
    }
    script += "L { local: none; ";
    for symbol in hidden {
        script += &format!("s{symbol}; ");
    }
    script + "};"
}

const COMPARE_WITH_RELINK: &str = "
    own() { exports $1 | grep -e '^s[0-9]' -e ^total; }
    lib ld/libx.so x.c -Wl,--version-script=script
    diff <(own ld/libx.so) <(own libx.so)
";

fn scenario(library: &Library, steps: &[Step]) -> String {
    let linker = library.linker;
    let options = library.options.join(" ");
    let total: usize = (1..=SYMBOLS).sum();
    let mut lines = format!("lib in/libx.so x.c -fuse-ld={linker} {options}; cp in/libx.so .\n");
    for step in steps {
        lines += &format!("{} libx.so\n", step.command());
        lines += &format!("lazy_and_eager {total} ./opener local=./libx.so total\n");
    }
    lines += COMPARE_WITH_RELINK;
    // A stripper draws complaints of its own.
    if !steps.iter().any(|step| step.command().ends_with("strip")) {
        lines += "lint in/libx.so libx.so";
    }
    lines
}

#[test]
#[ignore = "it is slow"]
fn any_sequence_of_edits_gives_what_a_relink_gives() {
    let sandbox = Sandbox::new();
    if !sandbox.has("ld.gold ld.lld ld.mold eu-strip llvm-strip") {
        return;
    }
    sandbox.prepare("opener");
    proptest!(seeded(60), |(library in library(), steps in prop::collection::vec(step(), 1..8))| {
        sandbox.write("x.c", library.source());
        sandbox.write("script", equivalent_script(&steps));
        let scenario = scenario(&library, &steps);
        let outcome = sandbox.shell(&scenario);
        prop_assert!(outcome.status == 0, "{scenario}\n{}", outcome.err);
    });
}
