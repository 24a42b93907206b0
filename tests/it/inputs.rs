//! Libraries with random damage to their headers and tables.

use std::process::Command;

use proptest::prelude::*;

use crate::support::{BINARY, Sandbox, seeded};

const COMMANDS: [&str; 4] = [
    "rename --all --bind-self --version-node N --runpath /x",
    "hide --prefix dep_",
    "check libx.so",
    "inspect --list",
];

/// A few offsets, each with its new byte.
fn damage(file_size: usize) -> impl Strategy<Value = Vec<(usize, u8)>> {
    // The headers and tables are at the start, and .dynamic and the section headers at the end.
    let offset = prop_oneof![0..2400usize, file_size - 2800..file_size];
    let byte = prop_oneof![Just(0), Just(0xff), any::<u8>()];
    prop::collection::vec((offset, byte), 1..6)
}

#[test]
fn damaged_tables_never_panic_or_hang() {
    let sandbox = Sandbox::new();
    sandbox.write("script", "A { dep_d*; }; B { *; } A;");
    sandbox.prepare(
        "kinds libx.so 1 -s -Wl,--version-script=script,--hash-style=both,-z,noseparate-code",
    );
    let sound = std::fs::read(sandbox.path("libx.so")).unwrap();
    proptest!(seeded(150), |(damage in damage(sound.len()))| {
        let mut bytes = sound.clone();
        for (offset, byte) in damage {
            bytes[offset] = byte;
        }
        sandbox.write("bad.so", bytes);
        for command in COMMANDS {
            let mut limited = Command::new("timeout");
            limited.args(["20", BINARY]).args(command.split(' ')).arg("bad.so");
            let outcome = sandbox.run(&mut limited);
            prop_assert!((0..=2).contains(&outcome.status), "{command}: {}", outcome.err);
        }
    });
}
