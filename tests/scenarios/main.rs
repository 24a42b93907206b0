//! Runs each `TOPIC/NAME.sh` in this folder as one test: `cargo test --test scenarios hide/`.
//! Those that are slow or fetch packages run only after `-- --include-ignored`.
//! A file whose name starts with `_` is no test, but something that its topic's scenarios source.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use walkdir::WalkDir;

/// The exit status of the prelude's `skip`.
const SKIPPED: i32 = 77;

fn main() -> ExitCode {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios");
    let arguments = Arguments::from_args();
    let is_quick = !arguments.include_ignored;
    let mut trials = Vec::new();
    for entry in WalkDir::new(&folder).min_depth(2).sort_by_file_name() {
        let script = entry.unwrap().into_path();
        if is_scenario(&script) {
            let name = script.strip_prefix(&folder).unwrap().with_extension("");
            let name = name.display().to_string();
            trials.push(Trial::ignorable_test(name, move || run(script, is_quick)));
        }
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn is_scenario(path: &Path) -> bool {
    let name = path.file_name().unwrap().to_string_lossy();
    name.ends_with(".sh") && !name.starts_with('_')
}

fn run(script: PathBuf, is_quick: bool) -> Result<Completion, Failed> {
    let output = Command::new("bash")
        .arg(script)
        .env("ELFISOLATE", env!("CARGO_BIN_EXE_elfisolate"))
        .env("QUICK", if is_quick { "1" } else { "" })
        .stdin(Stdio::null())
        .output()?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(Completion::Completed),
        Some(SKIPPED) => Ok(Completion::ignored_with(stderr.trim())),
        _ => Err(format!("{stdout}{stderr}").into()),
    }
}
