//! The project itself: its layers, its help, its scripts, and the examples in its documents.

use std::path::{Path, PathBuf};

use crate::support::{ROOT, Sandbox};

/// Data flows one way: each of these may use only those before it.
const LAYERS: [&str; 22] = [
    "limits", "error", "text", "remark", "paths", "progress", "elf", "name", "script", "origin",
    "edit", "loader", "select", "plan", "rewrite", "output", "package", "check", "command", "api",
    "cli", "fuzzing",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    let inside = std::fs::read_dir(path)
        .into_iter()
        .flatten()
        .flat_map(|entry| sources(&entry.unwrap().path()));
    inside
        .chain(
            Some(path.with_extension("rs"))
                .filter(|file| file.is_file() && !file.ends_with("tests.rs")),
        )
        .collect()
}

#[test]
fn the_layers_hold() {
    let declared = std::fs::read_to_string(format!("{ROOT}/src/lib.rs")).unwrap();
    assert_eq!(
        declared
            .lines()
            .filter(|line| line.contains("mod "))
            .count(),
        LAYERS.len(),
        "a layer is not listed"
    );
    for (level, layer) in LAYERS.iter().enumerate() {
        let files = sources(&Path::new(ROOT).join("src").join(layer));
        assert!(!files.is_empty(), "{layer}");
        for (file, text) in files
            .iter()
            .map(|file| (file.display(), std::fs::read_to_string(file).unwrap()))
        {
            let heads =
                text.split("crate::")
                    .skip(1)
                    .flat_map(|rest| match rest.strip_prefix('{') {
                        Some(list) => list.split('}').next().unwrap().split(", ").collect(),
                        None => vec![rest.split(|c: char| !c.is_alphanumeric()).next().unwrap()],
                    });
            for used in heads {
                // Errors name files as text, and reading a text file can fail. Layout and its verifier stay apart.
                let is_allowed =
                    LAYERS[..=level].contains(&used) || (*layer, used) == ("error", "text");
                assert!(is_allowed, "{file} uses {used}");
            }
            assert!(
                *layer == "cli"
                    || !["println!", "print!", "stdout()", "stderr()"]
                        .iter()
                        .any(|word| text.contains(word)),
                "{file} prints"
            );
        }
    }
}

#[test]
fn each_command_has_an_example_a_manual_page_and_completions() {
    let sandbox = Sandbox::new();
    let commands = sandbox.sh(r"elfisolate manual man; elfisolate --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]\+\) .*/\1/p' | grep -vx help");
    assert!(commands.lines().count() >= 10, "{commands}");
    for command in commands.lines() {
        sandbox.says(
            &format!("elfisolate {command} --help"),
            0,
            &["Example", &format!("  elfisolate {command} ")],
        );
        sandbox.says(
            &format!("cat man/elfisolate-{command}.1"),
            0,
            &[".SH SYNOPSIS"],
        );
    }
    assert_eq!(sandbox.sh("source <(elfisolate completions bash); COMP_WORDS=(elfisolate set-so); COMP_CWORD=1; _elfisolate elfisolate set-so elfisolate; echo $COMPREPLY"), "set-soname");
}

#[test]
fn the_demo_shows_a_clash_and_its_cure() {
    Sandbox::new().says(
        "ELFISOLATE=elfisolate $ROOT/scripts/demo.sh",
        0,
        &["registered more than once", "0 faults", "1 2"],
    );
}

#[test]
fn a_seeded_sample_of_this_machines_libraries_passes_the_sweep() {
    need!("python3", "eu-elflint");
    Sandbox::new().says(
        "$ROOT/scripts/sweep --tool $(command -v elfisolate) --sample 25 --seed 1 /usr/lib/x86_64-linux-gnu",
        0,
        &["25 libraries", "0 wrong"],
    );
}

/// Each page's `sh` blocks run in order, among the files that testdata/docs/files.sh makes.
#[test]
fn the_examples_in_the_documents_run() {
    need!("cmake", "zip");
    let mut blocks = 0;
    for page in std::fs::read_dir(format!("{ROOT}/docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let sandbox = Sandbox::new();
        let examples: Vec<&str> = text
            .split("```sh\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
            .collect();
        if let Some(cmake) = text.split("```cmake\n").nth(1) {
            sandbox.write("install.cmake", cmake.split("```").next().unwrap());
        }
        if let Some(toml) = text.split("```toml\n").nth(1) {
            sandbox.write("origins.toml", toml.split("```").next().unwrap());
        }
        if !examples.is_empty() {
            sandbox.sh(&format!("source $T/docs/files.sh\n{}", examples.join("\n")));
        }
        blocks += examples.len();
    }
    assert!(blocks >= 10, "only {blocks} examples");
}
