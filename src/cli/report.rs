//! An edit's report, for people.

use indexmap::{IndexMap, IndexSet};

use super::console::{BOLD, GREEN};
use crate::command::{Digests, EditReport, Facts, FileReport, ProofReport, SeparationReport};
use crate::remark::Remark;
use crate::text::{Text, count, list, list_some};

/// A report of more lines than a small terminal has ends in a summary.
const SCREEN_LINES: usize = 24;

pub fn render(report: &EditReport) -> Vec<String> {
    let mut lines = Vec::new();
    for note in merged(&report.notes) {
        lines.push(format!("note: {note}"));
    }
    for file in &report.files {
        if file.changed || file.is_loose {
            lines.push(heading(verb(file, report.dry_run), &file.output));
            lines.extend(changes(file).iter().map(|line| format!("  {line}")));
        }
    }
    lines.extend(report.proof.separations.iter().map(separation));
    lines.push(proven(&report.proof));
    if !report.packages.is_empty() {
        lines.extend(packages(report));
    }
    if lines.len() > SCREEN_LINES {
        lines.push(summary(report));
    }
    lines
}

fn separation(separation: &SeparationReport) -> String {
    let what = match &separation.library {
        Some(library) => format!("{} copies of {library}", separation.sides.len()),
        None if separation.is_of_copies => {
            format!("{} copies of a library", separation.sides.len())
        }
        None => "packages that are installed apart".to_owned(),
    };
    let sides: Vec<String> = separation
        .sides
        .iter()
        .map(|files| format!("[{}]", list_some(files)))
        .collect();
    let names = count(separation.names, "name");
    format!(
        "{GREEN}separated{GREEN:#} {what}, with {names} in common: {}",
        list_some(&sides)
    )
}

fn proven(proof: &ProofReport) -> String {
    let mut claim = format!(
        "the same libraries and versions in {}",
        count(proof.loads, "load")
    );
    if proof.names > 0 {
        claim += &format!(
            ", and the same bindings of {}",
            count(proof.names, "shared name")
        );
    }
    let exceptions = proof.separations.len() + proof.differences.len();
    if exceptions > 0 {
        claim += &format!(", with {} as reported", count(exceptions, "exception"));
    }
    format!("{GREEN}proved:{GREEN:#} {claim}")
}

/// What is said of several files is said once, of the first, and the others are listed under it.
pub fn merged<'a>(remarks: impl IntoIterator<Item = &'a Remark>) -> Vec<String> {
    let mut files_by_sentence: IndexMap<String, IndexSet<&Text>> = IndexMap::new();
    for remark in remarks {
        let files = files_by_sentence.entry(remark.subject.to_string());
        files.or_default().extend(&remark.file);
    }
    let mut merged = Vec::new();
    for (sentence, files) in files_by_sentence {
        merged.push(match &Vec::from_iter(files)[..] {
            [] => sentence,
            [file] => format!("{file}: {sentence}"),
            [file, others @ ..] => {
                format!("{file}: {sentence}\n  the same for {}", list_some(others))
            }
        });
    }
    merged
}

/// The same, each with its code.
pub fn warnings(remarks: &[Remark]) -> Vec<String> {
    let coded = remarks.iter().map(|remark| Remark {
        file: remark.file.clone(),
        ..Remark::of(format!("{} [{}]", remark.subject, remark.code()))
    });
    merged(&Vec::from_iter(coded))
}

pub fn heading(verb: &str, name: impl std::fmt::Display) -> String {
    format!("{GREEN}{verb}{GREEN:#} {BOLD}{name}{BOLD:#}")
}

fn verb(file: &FileReport, dry_run: bool) -> &'static str {
    if !file.changed && file.input == file.output {
        "left as it is:"
    } else if file.is_loose {
        wrote(dry_run)
    } else if dry_run {
        "would edit"
    } else {
        "edited"
    }
}

fn wrote(dry_run: bool) -> &'static str {
    if dry_run { "would write" } else { "wrote" }
}

fn packages(report: &EditReport) -> Vec<String> {
    let members = report.files.iter().filter(|file| !file.is_loose);
    let all = count(
        members.clone().count() + report.passed_through.len(),
        "ELF file",
    );
    let changed = members.filter(|file| file.changed).count();
    let outputs = list(report.packages.iter().map(|package| &package.output));
    let heading = heading(wrote(report.dry_run), outputs);
    let mut lines = vec![format!("{heading}: {changed} of {all} edited")];
    for package in &report.packages {
        if let Some(digests) = &package.sha256 {
            lines.push(format!("  {}: {}", package.output, sha256(digests)));
        }
    }
    lines
}

fn sha256(digests: &Digests) -> String {
    match &digests.after {
        Some(after) => format!("sha256 {} -> {after}", digests.before),
        None => format!("sha256 {} before the edit", digests.before),
    }
}

fn summary(report: &EditReport) -> String {
    let changed: Vec<&FileReport> = report.files.iter().filter(|file| file.changed).collect();
    let private = changed.iter().filter(|file| file.private).count();
    let renamed = changed
        .iter()
        .filter(|file| file.before.soname != file.after.soname);
    let verb = if report.dry_run { "to edit" } else { "edited" };
    let mut parts = vec![format!("{} {verb}", count(changed.len(), "file"))];
    parts.extend(symbol_counts(&changed));
    match renamed.count() {
        0 => {}
        number => parts.push(count(number, "new SONAME")),
    }
    match private {
        0 => {}
        1 => parts.push("1 private copy".into()),
        _ => parts.push(format!("{private} private copies")),
    }
    parts.push(count(merged(&report.warnings).len(), "warning"));
    format!("{GREEN}summary:{GREEN:#} {}", list(parts))
}

fn symbol_counts(files: &[&FileReport]) -> Vec<String> {
    let total = |field: fn(&FileReport) -> usize| files.iter().map(|file| field(file)).sum();
    let mut counts = Vec::new();
    for (number, what) in [
        (total(|file| file.hidden), "hidden"),
        (total(|file| file.renamed), "renamed"),
        (total(|file| file.versioned), "given another version"),
        (total(|file| file.bound), "bound to itself"),
    ] {
        if number > 0 {
            counts.push(format!("{} {what}", count(number, "symbol")));
        }
    }
    counts
}

/// Such as "3 added, 1 renamed". A count of 0 is left out.
pub fn tally(counts: &[(usize, &str)]) -> String {
    let counts = counts.iter().filter(|(number, _)| *number > 0);
    list(counts.map(|(number, what)| format!("{number} {what}")))
}

fn changes(file: &FileReport) -> Vec<String> {
    let FileReport { before, after, .. } = file;
    let mut lines = Vec::new();
    let symbols = symbol_counts(&[file]);
    if !symbols.is_empty() {
        lines.push(list(symbols));
    }
    lines.extend(
        file.linked_in
            .iter()
            .map(|part| format!("linked in: {part}")),
    );
    lines.extend(linkage_changes(before, after));
    lines.extend(file.reasons.iter().cloned());
    if file.private {
        lines.push(format!("made from {}", file.input));
    }
    if after.size > before.size && file.linked_in.is_empty() {
        lines.push(format!("grows by {} bytes", after.size - before.size));
    }
    if let Some(outcome) = &file.cross_check
        && outcome != "passed"
    {
        lines.push(format!("cross-check {outcome}"));
    }
    if !file.changed {
        lines.push("no change".into());
    }
    lines.extend(file.sha256.as_ref().map(sha256));
    lines
}

pub fn linkage_changes(before: &Facts, after: &Facts) -> Vec<String> {
    let changes = [
        change("SONAME", &list(&before.soname), &list(&after.soname)),
        list_change("needs", &before.needed, &after.needed),
        change("search path", &search_path(before), &search_path(after)),
        list_change("version nodes", &before.version_nodes, &after.version_nodes),
        change(
            "interpreter",
            &list(&before.interpreter),
            &list(&after.interpreter),
        ),
        change("stack", stack(before), stack(after)),
    ];
    changes.into_iter().flatten().collect()
}

fn stack(facts: &Facts) -> &'static str {
    match facts.executable_stack {
        Some(true) => "executable",
        Some(false) => "not executable",
        None => "not stated",
    }
}

/// What stays in a list is left out.
pub fn list_change(what: &str, before: &[Text], after: &[Text]) -> Option<String> {
    let removed = before.iter().filter(|name| !after.contains(name));
    let added = after.iter().filter(|name| !before.contains(name));
    change(what, &list(removed), &list(added))
}

fn change(what: &str, old: &str, new: &str) -> Option<String> {
    if old == new {
        None
    } else if old.is_empty() {
        Some(format!("{what}: added {new}"))
    } else if new.is_empty() {
        Some(format!("{what}: removed {old}"))
    } else {
        Some(format!("{what}: {old} -> {new}"))
    }
}

pub fn search_path(facts: &Facts) -> String {
    match (&facts.runpath, &facts.rpath) {
        (Some(path), _) => format!("RUNPATH {path}"),
        (None, Some(path)) => format!("RPATH {path}"),
        (None, None) => String::new(),
    }
}
