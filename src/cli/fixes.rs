//! `fix`'s reports. Their JSON is a promise: fields may be added, never changed.

use std::path::PathBuf;

use indexmap::IndexSet;
use serde::Serialize;

use super::console::{GREEN, RED};
use super::report::{self, merged};
use crate::check::Confidence;
use crate::command::{Cured, EditReport, RunFixReport, SCHEMA, Settled};
use crate::output::undo;
use crate::paths;
use crate::remark::Remark;
use crate::report::check::{Run, WordedFinding};
use crate::report::check::{Typing, Wording, describe_cure};
use crate::report::fix::place_of_crash;
use crate::text::{Text, count, path_of, quote, quote_path, show};

/// So many of a kind are shown, of cures, faults or lines of output.
const MOST_SHOWN: usize = 5;

/// `fix INPUT...`
#[derive(Serialize)]
pub struct Fixed<'a> {
    #[serde(flatten)]
    report: &'a EditReport,
    /// What the check of the result called for.
    further_edits: &'a [EditReport],
    cured: Vec<WordedCure>,
    /// The faults that `--force` passed over.
    uncured: Vec<WordedFinding>,
    /// The folders to give to `undo`.
    undo: IndexSet<Text>,
}

/// `fix --run`
#[derive(Serialize)]
pub struct RunFixed<'a> {
    schema: u32,
    command: &'static str,
    ok: bool,
    dry_run: bool,
    before: Run,
    after: Option<Run>,
    cured: Vec<WordedCure>,
    edits: Vec<&'a EditReport>,
    dismissed: Vec<WordedDismissal>,
    uncured: Vec<WordedFinding>,
    undo: IndexSet<Text>,
    /// A command line that works, or that `fix` can make work, where no edit alone does.
    workaround: Option<String>,
    notes: &'a [Remark],
    #[serde(skip)]
    report: &'a RunFixReport,
}

#[derive(Serialize)]
struct WordedCure {
    finding: WordedFinding,
    action: String,
}

#[derive(Serialize)]
struct WordedDismissal {
    action: String,
    why: String,
}

impl WordedCure {
    fn new(cured: &Cured, typing: &Typing) -> Self {
        Self {
            finding: WordedFinding::new(&cured.finding, typing),
            action: describe_cure(&cured.cure),
        }
    }
}

fn homes<'a>(layers: impl Iterator<Item = &'a PathBuf>) -> IndexSet<Text> {
    layers
        .map(|layer| show(&paths::for_display(undo::home_of(layer))))
        .collect()
}

fn row(name: &str, text: impl std::fmt::Display) -> String {
    format!("{GREEN}{name:7}{GREEN:#} {text}")
}

fn undo_row(homes: &IndexSet<Text>) -> Option<String> {
    let folders = Vec::from_iter(homes.iter().map(|home| quote_path(path_of(&home.0))));
    (!homes.is_empty()).then(|| row("undo", format!("elfisolate undo {}", folders.join(" "))))
}

fn still_there(faults: &[WordedFinding]) -> impl Iterator<Item = String> {
    let mut causes = IndexSet::new();
    let firsts = faults
        .iter()
        .filter(move |fault| causes.insert(fault.cause));
    firsts.take(MOST_SHOWN).map(WordedFinding::headline)
}

impl<'a> Fixed<'a> {
    pub fn new(settled: &'a Settled, typing: &Typing) -> Self {
        let cured = settled.cured.iter();
        let mut uncured = Vec::from_iter(&settled.left);
        let mut seen = IndexSet::new();
        uncured.retain(|fault| seen.insert(Wording::of(fault).summary));
        Self {
            report: &settled.reports[0],
            further_edits: &settled.reports[1..],
            cured: cured.map(|cured| WordedCure::new(cured, typing)).collect(),
            uncured: uncured
                .iter()
                .map(|fault| WordedFinding::new(fault, typing))
                .collect(),
            undo: homes(
                settled
                    .reports
                    .iter()
                    .flat_map(|report| &report.undo_layers),
            ),
        }
    }

    pub fn render(&self) -> Vec<String> {
        let actions: IndexSet<&String> = self.cured.iter().map(|cure| &cure.action).collect();
        let mut lines: Vec<String> = actions.iter().map(|action| row("cure", action)).collect();
        lines.extend(report::render(self.report));
        lines.extend(self.further_edits.iter().flat_map(report::render));
        lines.extend(undo_row(&self.undo));
        lines
    }

    pub fn warnings(&self) -> Vec<String> {
        let further = self.further_edits.iter().flat_map(|edit| &edit.warnings);
        let mut warnings = merged(self.report.warnings.iter().chain(further));
        warnings.extend(still_there(&self.uncured).map(|fault| format!("not cured: {fault}")));
        warnings
    }
}

impl<'a> RunFixed<'a> {
    pub fn new(report: &'a RunFixReport, dry_run: bool, typing: &Typing) -> Self {
        let edits: Vec<&EditReport> = report
            .applied
            .iter()
            .map(|applied| &applied.report)
            .collect();
        let dismissed = report.dismissed.iter().map(|dismissed| WordedDismissal {
            action: describe_cure(&dismissed.cure),
            why: dismissed.why.to_string(),
        });
        let cured = report
            .applied
            .iter()
            .map(|applied| WordedCure::new(&applied.cured, typing));
        let uncured = report
            .faults
            .iter()
            .map(|fault| WordedFinding::new(fault, typing));
        Self {
            schema: SCHEMA,
            command: "fix",
            ok: report.ok,
            dry_run,
            before: report.before.into(),
            after: report.after.map(Run::from),
            cured: cured.collect(),
            undo: homes(edits.iter().flat_map(|edit| &edit.undo_layers)),
            edits,
            dismissed: dismissed.collect(),
            uncured: uncured.collect(),
            workaround: workaround(report, typing),
            notes: &report.notes,
            report,
        }
    }

    pub fn render(&self) -> Vec<String> {
        let mut lines = vec![row("before", format!("the command {}", self.report.before))];
        if !self.ok {
            lines.extend(self.failure());
            return lines;
        }
        for (cure, edit) in self.cured.iter().zip(&self.edits) {
            lines.push(row("cause", cure.finding.headline()));
            if self.dry_run {
                lines.push(row("cure", &cure.action));
                lines.extend(report::render(edit));
            } else {
                lines.push(row(
                    "cure",
                    format!("{}: {}", cure.action, edited_files(edit)),
                ));
            }
        }
        lines.push(match self.report.after {
            Some(ending) => row("after", format!("the command {ending}")),
            None if self.cured.is_empty() => "no fault is found, and nothing is changed; if the result is wrong, make the command fail with an `assert`".into(),
            None => "nothing is changed; only a real run shows whether that is enough".into(),
        });
        lines.extend(undo_row(&self.undo));
        lines
    }

    fn failure(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let output = self
            .report
            .last_output
            .trim_ascii()
            .split(|&byte| byte == b'\n');
        let mut last: Vec<&[u8]> = output.rev().take(MOST_SHOWN).collect();
        last.retain(|line| !line.is_empty());
        lines.extend(
            last.iter()
                .rev()
                .map(|&line| format!("      | {}", show(line))),
        );
        if let (Some(line), Some(workaround)) = (&self.workaround, &self.report.workaround) {
            let causes = workaround
                .cured
                .iter()
                .map(|cured| Wording::of(&cured.finding).summary);
            lines.extend(causes.map(|cause| row("cause", cause)));
            let verdict = match workaround.needs_edits {
                true => "it takes a setting as well as edits, so run this, and keep the setting",
                false => "no edit helps, but the command succeeds like this",
            };
            lines.extend([
                format!("{RED}nothing is changed:{RED:#} {verdict}:"),
                line.clone(),
            ]);
            return lines;
        }
        let first = self.report.faults.first();
        let is_sure = first.is_some_and(|fault| fault.confidence == Confidence::Certain);
        for (position, fault) in still_there(&self.uncured).enumerate() {
            lines.push(row(if is_sure { "fault" } else { "suspect" }, fault));
            lines.extend((position == 0).then(|| row("why", &self.uncured[0].why)));
        }
        for dismissed in self.dismissed.iter().take(MOST_SHOWN) {
            lines.push(row(
                "cure",
                format!("{}: {}", dismissed.action, dismissed.why),
            ));
        }
        let next = first.map(|fault| Wording::of(fault).next);
        let verdict = match next.filter(|next| !next.is_empty() && first.is_some_and(|it| it.is_load_failure() || it.cures.is_empty())) {
            Some(next) if is_sure => next,
            Some(next) => format!("the command may fail for a reason of its own; if not, {next}"),
            None if first.is_some() => "no cure made it work, so try another release or build; `check --run` has the details".into(),
            None if self.report.before.is_violent() => format!("no clash between its libraries and no failed load explains that{}", place_of_crash(self.report)),
            None => "no clash between its libraries and no failed load explains that, so it seems to fail for a reason of its own".into(),
        };
        lines.push(format!("{RED}nothing is changed:{RED:#} {verdict}"));
        lines
    }

    pub fn warnings(&self) -> Vec<String> {
        let remarks = self
            .edits
            .iter()
            .flat_map(|edit| &edit.warnings)
            .chain(self.notes);
        let mut warnings = merged(remarks);
        if warnings.len() > MOST_SHOWN {
            let more = warnings.split_off(MOST_SHOWN - 1).len();
            warnings.push(format!("{more} more; --json has all"));
        }
        if self.ok {
            warnings.extend(still_there(&self.uncured).map(|fault| format!("not cured: {fault}")));
        }
        warnings
    }
}

fn workaround(report: &RunFixReport, typing: &Typing) -> Option<String> {
    let workaround = report.workaround.as_ref()?;
    let mut line = String::new();
    if workaround
        .variables
        .first()
        .is_some_and(|word| word == "-u")
    {
        line += "env ";
    }
    for word in &workaround.variables {
        let mut parts = word.as_encoded_bytes().splitn(2, |&byte| byte == b'=');
        let name = show(parts.next()?);
        line += &match parts.next() {
            Some(value) => format!("{name}={} ", quote(value)),
            None => format!("{name} "),
        };
    }
    if workaround.needs_edits {
        line += "elfisolate fix --run -- ";
    }
    Some(line + &typing.command?.to_string())
}

fn edited_files(edit: &EditReport) -> String {
    let changed = Vec::from_iter(edit.files.iter().filter(|file| file.changed));
    match changed[..] {
        [only] => format!("edited {}", only.output),
        _ => format!("edited {}", count(changed.len(), "file")),
    }
}
