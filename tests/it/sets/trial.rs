//! Builds a set, makes edits to it, and judges each by what the program prints.

use std::os::unix::process::CommandExt;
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
    visits: Vec<Visit>,
}

/// A load by a program that the set does not know.
struct Visit {
    /// The last is opened with RTLD_LOCAL, and one before it with RTLD_GLOBAL.
    members: Vec<usize>,
    expected: String,
}

pub const PYTHON: &str = "/usr/bin/python3";

/// The values of LD_BIND_NOW.
const BINDINGS: [&str; 2] = ["", "1"];

const SUCCESS: &str = "exit status: 0\n";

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
            visits: Vec::new(),
        };
        for binding in BINDINGS {
            let printed = built.run(&built.folder.join("in"), binding, Path::new(""));
            if !printed.ends_with(SUCCESS) {
                return Err(printed);
            }
            built.expected.push(printed);
        }
        let ids = 1..set.members.len();
        for (first, last) in ids
            .clone()
            .flat_map(|first| ids.clone().map(move |last| (first, last)))
        {
            let mut members = vec![first, last];
            members.dedup();
            let expected = built.visit(&built.folder.join("in"), &members);
            if expected.ends_with(SUCCESS) {
                built.visits.push(Visit { members, expected });
            }
        }
        Ok(built)
    }

    fn visit(&self, files: &Path, members: &[usize]) -> String {
        let mut host = Command::new(self.folder.join("../foreign/host"));
        let scopes = &["global", "local"][2 - members.len()..];
        host.arg0(files.join("host"));
        host.args(
            scopes
                .iter()
                .zip(members)
                .map(|(scope, id)| format!("{scope}={id}")),
        );
        output_of(host, "")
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
        commands
            .into_iter()
            .map(|command| output_of(command, binding))
            .collect()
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

    /// The first few lines that differ, under either kind of binding or in a visit.
    fn changes(&self, edit: &Edit, out: &Path, preload: &Path) -> String {
        for (binding, expected) in BINDINGS.into_iter().zip(&self.expected) {
            if let Some(lines) =
                changed_lines(edit, preload, expected, &self.run(out, binding, preload))
            {
                return format!("with LD_BIND_NOW={binding}:\n{lines}");
            }
        }
        for Visit { members, expected } in self.visits.iter().filter(|_| preload == Path::new("")) {
            if edit
                .private
                .is_none_or(|private| !members.contains(&private))
                && !edit.renames_files
                && let Some(lines) =
                    changed_lines(edit, preload, expected, &self.visit(out, members))
            {
                return format!("in a visit to {members:?}:\n{lines}");
            }
        }
        String::new()
    }
}

fn output_of(mut command: Command, binding: &str) -> String {
    command
        .env_remove("LD_LIBRARY_PATH")
        .env("LD_BIND_NOW", binding);
    match command.output() {
        Ok(run) => format!("{}{}{}\n", text(&run.stdout), text(&run.stderr), run.status),
        Err(error) => format!("{error}\n"),
    }
}

fn changed_lines(edit: &Edit, preload: &Path, expected: &str, printed: &str) -> Option<String> {
    let mut changes = Vec::new();
    for (before, after) in expected.lines().zip(printed.lines()) {
        let is_requested = edit.binds_self && is_callee(before) && is_callee(after);
        // RTLD_DEFAULT asks for the stranger's.
        let is_strangers = preload != Path::new("") && before.starts_with("found_by_dlsym ");
        if before != after && !is_requested && !is_strangers {
            changes.push(format!("  {before}  =>  {after}\n"));
        }
    }
    changes.truncate(4);
    (!changes.is_empty()).then(|| changes.concat())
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
