//! A folder for each test, in which it runs the command, or a shell with the scenarios' functions.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use fastrand::Rng;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARY: &str = env!("CARGO_BIN_EXE_elfisolate");

/// The same cases on every run. `PROPTEST_CASES` and `ELFISOLATE_SEED` ask for more, or for others.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases: number_in("PROPTEST_CASES").unwrap_or(cases),
        rng_seed: RngSeed::Fixed(number_in("ELFISOLATE_SEED").unwrap_or(1).into()),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    }
}

pub fn number_in(variable: &str) -> Option<u32> {
    Some(std::env::var(variable).ok()?.parse().expect(variable))
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn chance(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}

/// Runs the lines in a new folder, and leaves them there as `run.sh`.
pub fn run_in(folder: &Path, lines: &str) -> Output {
    std::fs::create_dir(folder).unwrap();
    std::fs::write(folder.join("run.sh"), format!("set -e\n{lines}\n")).unwrap();
    let mut shell = Command::new("sh");
    shell.arg("run.sh").current_dir(folder);
    shell.env_remove("LD_LIBRARY_PATH").output().unwrap()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A test that fails leaves this folder behind, and says where it is.
pub struct Sandbox {
    folder: TempDir,
}

pub struct Outcome {
    /// -1 after a signal.
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self {
            folder: TempDir::with_prefix("elfisolate-").unwrap(),
        }
    }

    /// Whether these programs are installed. If not, it says that the test is skipped, or fails under CI.
    pub fn has(&self, tools: &str) -> bool {
        let outcome = self.shell(&format!("need {tools}"));
        if outcome.status == 0 {
            return true;
        }
        assert!(outcome.status == 77, "{}", outcome.err);
        // The harness would swallow an eprintln.
        let test = std::thread::current();
        let test = test.name().unwrap_or_default();
        _ = writeln!(std::io::stderr(), "SKIPPED {test}: {}", outcome.err);
        false
    }

    /// Leaves the folder behind even if the test passes.
    pub fn keep(&mut self) {
        self.folder.disable_cleanup(true);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn run(&self, command: &mut Command) -> Outcome {
        let output = command
            .current_dir(self.folder.path())
            .env_remove("LD_LIBRARY_PATH")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        Outcome {
            status: output.status.code().unwrap_or(-1),
            out: String::from_utf8_lossy(&output.stdout).into_owned(),
            err: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Runs the lines as a scenario, whose status is 1 for any failure.
    pub fn shell(&self, lines: &str) -> Outcome {
        let prelude = Path::new(ROOT).join("tests/scenarios/prelude.sh");
        let script = format!("source \"$1\"; cd \"$TMPDIR\"\n{lines}");
        self.run(
            Command::new("bash")
                .args(["-c", &script, "shell"])
                .arg(prelude)
                .env("ELFISOLATE", BINARY)
                .env("TMPDIR", self.folder.path()),
        )
    }

    /// The folder that `scripts/fetch` gives.
    pub fn fetch(&self, what: &str) -> PathBuf {
        let outcome = self.shell(&format!("fetch FOLDER {what}; echo \"$FOLDER\""));
        assert!(outcome.status == 0, "{}", outcome.err);
        outcome.out.trim().into()
    }

    /// As `shell`, for lines that must succeed.
    #[track_caller]
    pub fn prepare(&self, lines: &str) {
        let outcome = self.shell(lines);
        assert!(outcome.status == 0, "{lines}\n{}", outcome.err);
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("Its files are kept in {}", self.folder.path().display());
        }
    }
}
