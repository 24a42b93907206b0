//! Generated command lines through patchelf 0.19.3 and through our front. The output, the exit status, the edited
//! entries and what the loader then does must agree.
//!
//! `PROPTEST_CASES` asks for more cases, and `ELFISOLATE_SEED` for others.

use std::path::Path;

use fastrand::Rng;
use rayon::prelude::*;

use crate::support::{BINARY, ROOT, Sandbox, number_in, pick, run_in, text};

const CASES_IN_CI: u32 = 150;

/// `$TOP` is the folder of testdata/patchelf/inputs.sh.
const FLAGS: &[&str] = &[
    "--print-interpreter",
    "--print-os-abi",
    "--print-soname",
    "--print-rpath",
    "--print-needed",
    "--print-execstack",
    "--set-interpreter $TOP/a-loader-*",
    "--set-interpreter $TOP/a-loader-*",
    "--set-interpreter /lib64/ld-linux-x86-64.so.2",
    "--interpreter /none",
    "--set-interpreter ''",
    "--set-os-abi linux",
    "--set-os-abi 'System V'",
    "--set-os-abi FreeBSD",
    "--set-soname libnew-and-longer.so.1",
    "--set-soname x",
    "--set-rpath $TOP/two",
    "--set-rpath '$ORIGIN/../../two:/none'",
    "--set-rpath @$TOP/value",
    "--set-rpath ''",
    "--add-rpath $TOP/two",
    "--add-rpath :$TOP/one",
    "--remove-rpath",
    "--shrink-rpath",
    "--shrink-rpath",
    "--shrink-rpath --allowed-rpath-prefixes /none:$TOP/tw",
    "--allowed-rpath-prefixes /none:",
    "--force-rpath",
    "--force-rpath",
    "--add-needed libextra.so",
    "--add-needed libm.so.6 --add-needed libother.so",
    "--remove-needed libdep.so",
    "--remove-needed libextra.so",
    "--replace-needed libdep.so libother.so",
    "--replace-needed libother.so libdep.so",
    "--no-default-lib",
    "--add-debug-tag",
    "--clear-execstack",
    "--clear-execstack",
    "--set-execstack",
    "--clear-symbol-version memcpy",
    "--clear-symbol-version first --clear-symbol-version absent",
    "--rename-dynamic-symbols $TOP/swap.map",
    "--rename-dynamic-symbols $TOP/longer.map",
    "--rename-dynamic-symbols $TOP/import.map",
    "--rename-dynamic-symbols $TOP/bad.map",
    "--page-size 65536",
    "--no-sort",
    "--no-clobber-old-sections",
    "--debug",
    "--output other",
];

/// Up to three command lines on one input, each followed by a look at the file.
fn case(rng: &mut Rng, inputs: &[String]) -> String {
    let input = &inputs[rng.usize(..inputs.len())];
    let mut lines = format!("cp $TOP/inputs/{input} x\n");
    for _ in 0..rng.usize(1..=3) {
        let mut flags = Vec::new();
        for _ in 0..rng.usize(1..=4) {
            flags.push(pick(rng, FLAGS));
        }
        let flags = flags.join(" ");
        lines += &format!("patchelf {flags} x 2>> messages || echo \"failed with $?\"\n");
        lines += &format!("[ ! -e other ] || mv other x\nobserve x {input}\n");
    }
    lines
}

fn transcript(top: &Path, folder: &Path, tool: &str, lines: &str) -> String {
    let top = top.display();
    let functions = format!(
        "TOP='{top}'\npatchelf() {{ {tool} \"$@\"; }}\nobserve() {{ sh '{ROOT}/testdata/patchelf/observe.sh' \"$@\"; }}\n"
    );
    text(&run_in(folder, &(functions + lines)).stdout)
}

enum Comparison {
    Same,
    /// patchelf wrote a file that crashes, and all else agrees up to there.
    TheirsCrashes,
    Different(String),
}

fn compare(top: &Path, folder: &Path, patchelf: &Path, lines: &str) -> Comparison {
    std::fs::create_dir(folder).unwrap();
    let theirs = transcript(
        top,
        &folder.join("theirs"),
        &format!("'{}'", patchelf.display()),
        lines,
    );
    let ours = transcript(
        top,
        &folder.join("ours"),
        &format!("'{BINARY}' patchelf"),
        lines,
    );
    assert!(ours.contains("exit status"), "{ours}");
    let mut pairs = theirs.lines().zip(ours.lines());
    match pairs.find(|(theirs, ours)| theirs != ours) {
        None if theirs == ours => Comparison::Same,
        Some(("exit status 139", _)) => Comparison::TheirsCrashes,
        first => Comparison::Different(format!(
            "in {}:\n{lines}theirs and ours: {first:?}\n",
            folder.display()
        )),
    }
}

#[test]
#[ignore = "it fetches patchelf"]
fn generated_command_lines_do_what_patchelf_does() {
    let sandbox = Sandbox::new();
    if !sandbox.has("ld.gold ld.lld ld.mold python3") {
        return;
    }
    let patchelf = sandbox.fetch("tools").join("env/bin/patchelf");
    sandbox.prepare("source \"$T/patchelf/inputs.sh\"");
    let listing = sandbox.shell("ls inputs").out;
    let inputs: Vec<String> = listing.lines().map(String::from).collect();

    let seed = u64::from(number_in("ELFISOLATE_SEED").unwrap_or(1)) << 32;
    let try_case = |number: u32| {
        let lines = case(&mut Rng::with_seed(seed | u64::from(number)), &inputs);
        compare(
            &sandbox.path(""),
            &sandbox.path(&format!("case{number}")),
            &patchelf,
            &lines,
        )
    };
    let cases = number_in("PROPTEST_CASES").unwrap_or(CASES_IN_CI);
    let mut crashes = 0;
    let mut differences = Vec::new();
    for comparison in (0..cases).into_par_iter().map(try_case).collect::<Vec<_>>() {
        match comparison {
            Comparison::Same => {}
            Comparison::TheirsCrashes => crashes += 1,
            Comparison::Different(report) => differences.push(report),
        }
    }
    println!(
        "{cases} cases: {} differ, and in {crashes} patchelf's output crashes",
        differences.len()
    );
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(
        crashes * 10 < cases,
        "too few cases were compared to their end"
    );
}
