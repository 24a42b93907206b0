//! A folder for each test, and a shell in it with the binary on its PATH.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use proptest::test_runner::{Config, RngSeed};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARY: &str = env!("CARGO_BIN_EXE_elfisolate");

/// Ends the test unless these programs are installed.
macro_rules! need {
    ($($tool:expr),+) => {
        if !$crate::support::has(&[$($tool),+]) {
            return;
        }
    };
}

/// A sandbox in which `$NAME` is the folder that `scripts/fetch` gives. Ends the test if that fails.
macro_rules! sandbox_with {
    ($($name:ident = $what:expr),+) => {{
        let mut sandbox = $crate::support::Sandbox::new();
        $(match $crate::support::fetch($what) {
            Some(path) => sandbox.set(stringify!($name), &path),
            None => return,
        })+
        sandbox
    }};
}

fn skip(why: &str) {
    assert!(
        std::env::var_os("CI").is_none(),
        "{why}, and CI may skip nothing"
    );
    // Not eprintln, which the harness would swallow.
    let line = format!(
        "SKIPPED {}: {why}\n",
        std::thread::current().name().unwrap_or("")
    );
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

pub fn has(tools: &[&str]) -> bool {
    let path = std::env::var_os("PATH").unwrap();
    let missing = tools
        .iter()
        .find(|tool| !std::env::split_paths(&path).any(|folder| folder.join(tool).exists()));
    missing
        .inspect(|tool| skip(&format!("{tool} is not installed")))
        .is_none()
}

pub fn fetch(what: &str) -> Option<String> {
    let output = Command::new(format!("{ROOT}/scripts/fetch"))
        .arg(what)
        .output()
        .unwrap();
    if !output.status.success() {
        skip(&format!(
            "{what} cannot be fetched: {}",
            String::from_utf8_lossy(&output.stderr)
        ));
    }
    output
        .status
        .success()
        .then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
}

/// The same cases on every run. `PROPTEST_CASES` and `ELFISOLATE_SEED` ask for more, or for others.
pub fn seeded(cases: u32) -> Config {
    let number = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u32>().unwrap())
    };
    let (cases, seed) = (
        number("PROPTEST_CASES").unwrap_or(cases),
        number("ELFISOLATE_SEED").unwrap_or(1),
    );
    Config {
        cases,
        rng_seed: RngSeed::Fixed(seed.into()),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    }
}

pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: Vec<(String, String)>,
}

pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            variables: Vec::new(),
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn run(&self, script: &str) -> Outcome {
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let output = Command::new("bash")
            .args(["-c", &format!("source \"$ROOT/tests/it/prelude.sh\"; set -E; trap 'echo \"failed: $BASH_COMMAND\" >&2' ERR\n{script}")])
            .current_dir(self.folder.path())
            .env_remove("LD_LIBRARY_PATH")
            .envs([("PATH", &*path), ("ROOT", ROOT), ("T", &format!("{ROOT}/testdata"))])
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
        Outcome {
            status: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    /// Runs a script that must succeed, and returns what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let Outcome { status, out, err } = self.run(script);
        assert!(status == 0, "{script}\nexited with {status}:\n{err}\n{out}");
        out
    }

    /// Runs a script that must exit with `status` and say all of `words`, on either stream.
    #[track_caller]
    pub fn says(&self, script: &str, status: i32, words: &[&str]) -> String {
        let outcome = self.run(script);
        let said = format!("{}\n{}", outcome.out, outcome.err);
        assert!(
            outcome.status == status,
            "{script}\nexited with {}, not {status}:\n{said}",
            outcome.status
        );
        words.iter().for_each(|word| {
            assert!(
                said.contains(word),
                "{script}\ndid not say {word:?}:\n{said}"
            )
        });
        said
    }

    /// As `says`, and the sandbox must be left as it was.
    #[track_caller]
    pub fn refuses(&self, script: &str, status: i32, words: &[&str]) {
        let before = self.snapshot();
        self.says(script, status, words);
        assert_eq!(self.snapshot(), before, "{script} left something behind");
    }

    pub fn snapshot(&self) -> String {
        self.sh("find . -printf '%p %y %l\\n' | sort; find . -type f -exec cksum {} + | sort")
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> serde_json::Value {
        let outcome = self.run(script);
        serde_json::from_str(&outcome.out)
            .unwrap_or_else(|error| panic!("{script}: {error}\n{}\n{}", outcome.out, outcome.err))
    }

    /// The distinct commands that a check suggests.
    pub fn cures(&self, check: &str) -> Vec<String> {
        let report = self.json(&format!("{check} --json"));
        let cures = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|finding| finding["cure"].as_str());
        let cures: std::collections::BTreeSet<String> = cures.map(str::to_owned).collect();
        assert!(!cures.is_empty(), "{check} suggests nothing");
        cures.into_iter().collect()
    }
}
