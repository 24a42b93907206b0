//! Generated libraries through random sequences of edits. The loader must agree that they work, and a relink with
//! the equivalent version script must agree on what they export.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::support::{Sandbox, seeded};

const SYMBOLS: usize = 12;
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
        (0..SYMBOLS, 0..3u8).prop_map(|(symbol, node)| Step::Version(symbol, node)),
        select(others.to_vec()).prop_map(Step::Other),
    ]
}

/// Symbol `n` has the value `n + 1`, and `total` adds them up.
fn source(kinds: &[u8]) -> String {
    let (mut text, mut terms) = (String::new(), Vec::new());
    for (n, kind) in kinds.iter().enumerate() {
        let (definition, term) = match kind {
            0 => ("int NAME(void) { return N; }", "NAME()"),
            1 => ("int NAME = N;", "NAME"),
            2 => ("__thread int NAME = N;", "NAME"),
            3 => (
                "__attribute__((weak)) int NAME(void) { return N; } static int (*volatile to_NAME)(void) = NAME;",
                "to_NAME()",
            ),
            4 => (
                "__attribute__((visibility(\"protected\"))) int NAME(void) { return N; }",
                "NAME()",
            ),
            _ => ("int NAME(void) { return 0; }", "N"),
        };
        let fill = |text: &str| {
            text.replace("NAME", &format!("s{n}"))
                .replace('N', &(n + 1).to_string())
        };
        text += &(fill(definition) + "\n");
        terms.push(fill(term));
    }
    text + &format!("int total(void) {{ return {}; }}", terms.join(" + "))
}

#[test]
fn any_sequence_of_edits_gives_what_a_relink_gives() {
    need!("ld.gold", "ld.lld", "ld.mold", "eu-strip", "llvm-strip");
    let sandbox = Sandbox::new();
    sandbox.sh("opener");
    let library = (
        prop::collection::vec(0..6u8, SYMBOLS),
        select(&["bfd", "gold", "lld", "mold"][..]),
        subsequence(&OPTIONS[..], 0..4),
    );
    proptest!(seeded(60), |((kinds, linker, options) in library, steps in prop::collection::vec(step(), 1..8))| {
        sandbox.write("x.c", source(&kinds));
        let mut script = format!("lib in/libx.so x.c -fuse-ld={linker} {}; cp in/libx.so .\n", options.join(" "));
        let mut fates: BTreeMap<usize, Option<u8>> = BTreeMap::new();
        for step in &steps {
            script += &match *step {
                Step::Hide(n) => {
                    fates.insert(n, None);
                    format!("elfisolate hide --match s{n} --allow-empty --in-place")
                }
                Step::Version(n, node) => {
                    let fate = fates.entry(n).or_insert(Some(node));
                    *fate = fate.map(|_| node);
                    format!("elfisolate add-version --node N{node} --match s{n} --allow-empty --in-place")
                }
                Step::Other(command) => command.to_owned(),
            };
            script += &format!(" libx.so; lazy_and_eager {} ./opener local=./libx.so total\n", (1..=SYMBOLS).sum::<usize>());
        }
        let names = |wanted| fates.iter().filter(|row| *row.1 == wanted).map(|(n, _)| format!("s{n}; ")).collect::<String>();
        let nodes: String = (0..3).map(|node| format!("N{node} {{ global: none{node}; {} }};\n", names(Some(node)))).collect();
        sandbox.write("script", format!("{nodes} L {{ local: none; {} }};", names(None)));
        script += r#"lib ld/libx.so x.c -Wl,--version-script=script
            own() { exports $1 | grep -e '^s[0-9]' -e ^total; }; diff <(own ld/libx.so) <(own libx.so)"#;
        if !steps.iter().any(|step| matches!(step, Step::Other(command) if command.ends_with("strip"))) {
            script += "; lint in/libx.so libx.so";
        }
        let outcome = sandbox.run(&script);
        prop_assert!(outcome.status == 0, "{script}\n{}", outcome.err);
    });
}
