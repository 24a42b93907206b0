//! Builds a set, makes edits to it, and judges each by what the program prints.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::build::Recipe;
use super::edit::Edit;
use super::model::Set;
use crate::support::{run_in, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Kept,
    /// No warning excuses that.
    Changed,
    /// The set prints what it did, but not once libforeign.so is preloaded.
    StillCrosses,
    /// With `--force` the program does change.
    RightlyRefused,
    Refused,
    Uneditable,
}

pub struct Judgement {
    pub verdict: Verdict,
    /// The tool's messages, and the lines that differ.
    pub evidence: String,
}

pub struct BuiltSet {
    folder: PathBuf,
    steps: Vec<String>,
    has_script: bool,
    /// What the program prints under each of `BINDINGS`.
    expected: Vec<String>,
}

pub const PYTHON: &str = "/usr/bin/python3";

/// The values of LD_BIND_NOW.
const BINDINGS: [&str; 2] = ["", "1"];

impl BuiltSet {
    /// Not every mixture is sound: gold, for one, rejects some of what the other linkers write.
    pub fn new(set: &Set, folder: PathBuf) -> Result<Self, String> {
        let build = run_in(&folder, &Recipe::of(set).lines);
        if !build.status.success() {
            return Err(text(&build.stderr));
        }
        let mut built = Self {
            folder,
            steps: set.steps(),
            has_script: set.has_script(),
            expected: Vec::new(),
        };
        for binding in BINDINGS {
            let printed = built.run(&built.folder.join("in"), binding, Path::new(""));
            if !printed.ends_with("exit status: 0\n") {
                return Err(printed);
            }
            built.expected.push(printed);
        }
        Ok(built)
    }

    fn run(&self, files: &Path, binding: &str, preload: &Path) -> String {
        let mut program = Command::new(files.join("program"));
        program.args(&self.steps).env("LD_PRELOAD", preload);
        let mut commands = vec![program];
        if self.has_script {
            let mut python = Command::new(PYTHON);
            python.arg("-IS").arg(files.join("script.py"));
            commands.insert(0, python);
        }
        let mut printed = String::new();
        for mut command in commands {
            command
                .env_remove("LD_LIBRARY_PATH")
                .env("LD_BIND_NOW", binding);
            printed += &match command.output() {
                Ok(run) => format!("{}{}{}\n", text(&run.stdout), text(&run.stderr), run.status),
                Err(error) => format!("{error}\n"),
            };
        }
        printed
    }

    /// `None` if the edit selected nothing or changed no file, since that would be kept too easily.
    pub fn judge(&self, tool: &Path, edit: &Edit, folder: &Path) -> Option<Judgement> {
        let function = format!("elfisolate() {{ '{}' \"$@\"; }}", tool.display());
        let done = run_in(folder, &format!("{function}\n{}", edit.lines));
        let mut evidence = text(&done.stderr);
        let out = folder.join("out");
        let verdict = match done.status.code() {
            Some(1) if is_about_an_empty_selection(&evidence) => return None,
            Some(1) if !edit.lines.contains("patchelf") => self.force(tool, edit, folder),
            Some(0) if are_same_files(&self.folder.join("in"), &out) => return None,
            Some(0) => self.compare(edit, &out, &mut evidence),
            _ => Verdict::Uneditable,
        };
        evidence += &format!("run as: out/program {}\n", self.steps.join(" "));
        Some(Judgement { verdict, evidence })
    }

    fn force(&self, tool: &Path, edit: &Edit, folder: &Path) -> Verdict {
        std::fs::remove_dir_all(folder).unwrap();
        let function = format!("elfisolate() {{ '{}' \"$@\" --force; }}", tool.display());
        let is_made = run_in(folder, &format!("{function}\n{}", edit.lines))
            .status
            .success();
        if is_made
            && !self
                .changes(edit, &folder.join("out"), Path::new(""))
                .is_empty()
        {
            Verdict::RightlyRefused
        } else {
            Verdict::Refused
        }
    }

    fn compare(&self, edit: &Edit, out: &Path, evidence: &mut String) -> Verdict {
        let mut changes = self.changes(edit, out, Path::new(""));
        let mut verdict = Verdict::Changed;
        if changes.is_empty() && edit.isolates_dep {
            let foreign = self.folder.join("../foreign/libforeign.so");
            changes = self.changes(edit, out, &foreign);
            verdict = Verdict::StillCrosses;
        }
        *evidence += &changes;
        if changes.is_empty() {
            Verdict::Kept
        } else {
            verdict
        }
    }

    /// The first few lines that differ, under either kind of binding.
    fn changes(&self, edit: &Edit, out: &Path, preload: &Path) -> String {
        for (binding, expected) in BINDINGS.into_iter().zip(&self.expected) {
            let printed = self.run(out, binding, preload);
            let mut changes = Vec::new();
            for (before, after) in expected.lines().zip(printed.lines()) {
                let is_requested = edit.binds_self && is_callee(before) && is_callee(after);
                if before != after && !is_requested {
                    changes.push(format!("  {before}  =>  {after}\n"));
                }
            }
            if !changes.is_empty() {
                changes.truncate(4);
                return format!("with LD_BIND_NOW={binding}:\n{}", changes.concat());
            }
        }
        String::new()
    }
}

fn is_callee(line: &str) -> bool {
    line.starts_with("callee ")
}

fn is_about_an_empty_selection(message: &str) -> bool {
    message.contains("--allow-empty")
}

fn are_same_files(before: &Path, after: &Path) -> bool {
    let mut diff = Command::new("diff");
    diff.arg("-rq").args([before, after]);
    diff.output().unwrap().status.success()
}
