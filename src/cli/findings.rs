//! `check`'s report for people: one finding for each cause, and a line for each lesser cause.

use indexmap::{IndexMap, IndexSet};

use super::console::{BOLD, GREEN, RED, YELLOW};
use crate::check::Severity;
use crate::report::check::{EXAMPLES, Worded, WordedFinding};
use crate::text::{Text, count, list};

/// Characters of a symbol's name that are shown.
const WIDEST: usize = 160;
/// Causes that are shown in full: of a command that ran, and of files.
const FULL_OF_RUN: usize = 2;
const FULL_OF_FILES: usize = 8;
/// Further causes that get a line.
const BRIEF: usize = 6;

impl WordedFinding {
    /// Such as "triton and tensorflow: a.so captures 3 symbols of b.so".
    pub fn headline(&self) -> String {
        let packages = Vec::from_iter(self.packages.iter().map(Text::to_string));
        match packages.is_empty() {
            true => self.summary.clone(),
            false => format!("{}: {}", packages.join(" and "), self.summary),
        }
    }

    fn heading(&self) -> String {
        let (style, word) = match self.severity {
            Severity::Fault => (RED, "fault"),
            Severity::Warning => (YELLOW, "warning"),
            Severity::Note => (BOLD, "note"),
        };
        let origin = self.origin.as_ref().map(|origin| format!(" ({origin})"));
        let origin = origin.unwrap_or_default();
        format!(
            "{style}{word}{origin}:{style:#} {BOLD}{}{BOLD:#}",
            self.headline()
        )
    }

    /// `echoes` are the other findings of its cause.
    fn in_full(&self, echoes: &[&Self]) -> Vec<String> {
        let mut lines = vec![self.heading(), row("library", &self.library)];
        lines.extend(self.other.iter().map(|other| row("other", other)));
        for (position, example) in self.examples.iter().enumerate() {
            lines.push(row(
                if position == 0 { "such as" } else { "" },
                cut(example),
            ));
        }
        if !self.when.is_empty() {
            let some = self.when.iter().take(EXAMPLES).map(String::as_str);
            lines.push(row("when", Vec::from_iter(some).join("; or ")));
        }
        lines.push(row("why", &self.why));
        if !echoes.is_empty() {
            lines.push(row("also", self.sum_up(echoes)));
        }
        match &self.cure {
            Some(cure) => lines.extend([row("cure", cure), row("", &self.next)]),
            None if self.next.is_empty() => {}
            None => lines.push(row("next", &self.next)),
        }
        lines.push(String::new());
        lines
    }

    fn sum_up(&self, echoes: &[&Self]) -> String {
        let mut origins: IndexSet<&String> = echoes.iter().flat_map(|echo| &echo.origin).collect();
        origins.retain(|&origin| Some(origin) != self.origin.as_ref());
        let mut files: IndexSet<&Text> = echoes.iter().map(|echo| &echo.library).collect();
        files.shift_remove(&self.library);
        let mut text = format!("{} of the same cause", count(echoes.len(), "more finding"));
        if !origins.is_empty() {
            let more = if origins.len() > BRIEF { ", ..." } else { "" };
            text += &format!(" ({}{more})", list(origins.iter().take(BRIEF)));
        }
        if !files.is_empty() {
            text += &format!(", in {}", count(files.len(), "more file"));
        }
        text
    }
}

fn row(name: &str, text: impl std::fmt::Display) -> String {
    format!("  {name:8} {text}")
}

fn cut(name: &Text) -> String {
    let text = name.to_string();
    match text.char_indices().nth(WIDEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

pub fn render(report: &Worded, is_verbose: bool) -> Vec<String> {
    let mut causes: IndexMap<usize, Vec<&WordedFinding>> = IndexMap::new();
    for finding in &report.findings {
        causes.entry(finding.cause).or_default().push(finding);
    }
    let causes: Vec<Vec<&WordedFinding>> = causes.into_values().collect();
    let mut lines = Vec::new();
    if is_verbose {
        lines.extend(
            causes
                .iter()
                .flatten()
                .flat_map(|finding| finding.in_full(&[])),
        );
    } else {
        let most = if report.run.is_some() {
            FULL_OF_RUN
        } else {
            FULL_OF_FILES
        };
        lines.extend(digest(&causes, most));
    }
    lines.extend(
        report
            .notes
            .iter()
            .take(if is_verbose { usize::MAX } else { EXAMPLES })
            .map(|note| format!("note: {note}")),
    );
    lines.push(verdict(report, &causes));
    lines
}

fn count_of(causes: &[Vec<&WordedFinding>], severity: Severity) -> usize {
    causes
        .iter()
        .filter(|cause| cause[0].severity == severity)
        .count()
}

/// The faults in full, or the warnings if there is nothing worse or they are few.
fn digest(causes: &[Vec<&WordedFinding>], most: usize) -> Vec<String> {
    let faults = count_of(causes, Severity::Fault);
    let full = match faults {
        _ if causes.len() <= most => causes.len(),
        0 => FULL_OF_RUN,
        _ => faults.min(most),
    };
    let mut lines = Vec::new();
    for cause in &causes[..full] {
        lines.extend(cause[0].in_full(&cause[1..]));
    }
    let rest = &causes[full..];
    lines.extend(rest.iter().take(BRIEF).map(|cause| cause[0].heading()));
    if rest.len() > BRIEF {
        lines.push(format!(
            "and {} more; --verbose shows all in full",
            rest.len() - BRIEF
        ));
    } else if !rest.is_empty() {
        lines.push("--verbose shows these in full".into());
    }
    lines
}

fn verdict(report: &Worded, causes: &[Vec<&WordedFinding>]) -> String {
    let style = if report.ok { GREEN } else { RED };
    let faults = count_of(causes, Severity::Fault);
    let warnings = count(count_of(causes, Severity::Warning), "warning");
    let mut text = format!("{style}{}, {warnings}{style:#}", count(faults, "fault"));
    match &report.run {
        Some(run) => text += &format!("; the command {}", run.ending),
        None => text += &format!(" in {}", count(report.scenes, "load order")),
    }
    if report.accepted > 0 {
        text += &format!(
            "; the baseline accepts {}",
            count(report.accepted, "finding")
        );
    } else if faults == 0
        && report
            .run
            .as_ref()
            .is_some_and(|run| !run.ending.is_success())
    {
        text += ", and no clash between libraries is sure to be the cause";
    }
    text
}
