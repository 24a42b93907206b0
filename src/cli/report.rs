//! An edit's report, for people.

use super::console::{BOLD, GREEN};
use crate::command::{EditReport, Facts, FileReport};
use crate::text::{Text, count, list};

pub fn render(report: &EditReport) -> Vec<String> {
    let verb = if report.dry_run {
        "would write"
    } else {
        "wrote"
    };
    let mut lines: Vec<String> = report
        .notes
        .iter()
        .map(|note| format!("note: {note}"))
        .collect();
    for file in report
        .files
        .iter()
        .filter(|file| file.changed || file.is_loose)
    {
        let heading = match () {
            () if !file.changed && file.input == file.output => "left as it is:",
            () if file.is_loose => verb,
            () if report.dry_run => "would edit",
            () => "edited",
        };
        lines.push(format!(
            "{GREEN}{heading}{GREEN:#} {BOLD}{}{BOLD:#}",
            file.output
        ));
        lines.extend(changes(file).into_iter().map(|line| format!("  {line}")));
    }
    if !report.packages.is_empty() {
        let packed = report.files.iter().filter(|file| !file.is_loose);
        let (all, changed) = (
            packed.clone().count() + report.passed_through.len(),
            packed.filter(|file| file.changed).count(),
        );
        let outputs = list(report.packages.iter().map(|package| &package.output));
        lines.push(format!(
            "{GREEN}{verb}{GREEN:#} {BOLD}{outputs}{BOLD:#}: {changed} of {} edited",
            count(all, "ELF file")
        ));
    }
    lines
}

fn changes(file: &FileReport) -> Vec<String> {
    let FileReport { before, after, .. } = file;
    let numbers = [
        (file.hidden, "hidden"),
        (file.renamed, "renamed"),
        (file.versioned, "given another version"),
        (file.bound, "bound to itself"),
    ];
    let numbers: Vec<_> = numbers
        .iter()
        .filter(|row| row.0 > 0)
        .map(|(number, what)| format!("{} {what}", count(*number, "symbol")))
        .collect();
    let mut lines: Vec<String> = Some(list(numbers))
        .filter(|line| !line.is_empty())
        .into_iter()
        .collect();
    let only_in = |a: &[Text], b: &[Text]| list(a.iter().filter(|name| !b.contains(name)));
    let mut change = |what: &str, old: String, new: String| match (old.is_empty(), new.is_empty()) {
        _ if old == new => {}
        (true, _) => lines.push(format!("{what}: added {new}")),
        (_, true) => lines.push(format!("{what}: removed {old}")),
        _ => lines.push(format!("{what}: {old} -> {new}")),
    };
    change("SONAME", list(&before.soname), list(&after.soname));
    change(
        "needs",
        only_in(&before.needed, &after.needed),
        only_in(&after.needed, &before.needed),
    );
    change("search path", search_path(before), search_path(after));
    change(
        "version nodes",
        only_in(&before.version_nodes, &after.version_nodes),
        only_in(&after.version_nodes, &before.version_nodes),
    );
    lines.extend(file.reasons.iter().cloned());
    lines.extend(file.private.then(|| format!("made from {}", file.input)));
    lines.extend(
        (after.size > before.size).then(|| format!("grows by {} bytes", after.size - before.size)),
    );
    lines.extend(
        file.cross_check
            .iter()
            .filter(|outcome| *outcome != "passed")
            .map(|outcome| format!("cross-check {outcome}")),
    );
    if !file.changed {
        lines.push("no change".into());
    }
    lines
}

pub fn search_path(facts: &Facts) -> String {
    let runpath = facts.runpath.as_ref().map(|path| format!("RUNPATH {path}"));
    runpath
        .or_else(|| facts.rpath.as_ref().map(|path| format!("RPATH {path}")))
        .unwrap_or_default()
}
