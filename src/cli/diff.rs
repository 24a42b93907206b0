//! `diff`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::args::{filter, folders};
use super::console::{Console, GREEN, YELLOW, table};
use super::report::{self, heading, linkage_changes, list_change};
use crate::command::{
    Access, Comparison, DiffJob, DiffReport, ElfDiff, OriginDiff, OtherDiff, PartDiff, Status,
    SymbolChange, Tally,
};
use crate::error::Result;
use crate::loader::SearchOptions;
use crate::text::{Text, count, list, list_some, show};

/// Show what changed between two files or packages: symbols by origin, linkage, sizes, code and data
#[derive(Args)]
#[command(after_help = "\
Examples:
  elfisolate diff libamd_comgr.so.3 isolated/libamd_comgr.so.3
  elfisolate diff --json comgr.conda isolated/comgr.conda

The exit status is 0 whether they differ or not, unless you give --exit-code.")]
pub struct Diff {
    /// A library, a program, a folder or a package
    before: PathBuf,
    /// The same after an edit. It may be in another form, such as unpacked
    after: PathBuf,
    /// List each symbol that changed
    #[arg(long)]
    list: bool,
    /// Exit with 1 if anything differs or, given `content`, if code or data differs or cannot be compared
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "any")]
    exit_code: Option<Gate>,
    /// Look here first for the libraries that were copied or linked in
    #[arg(long, value_name = "DIR")]
    library_path: Vec<PathBuf>,
    /// Take the system's libraries from this folder
    #[arg(long, value_name = "DIR")]
    sysroot: Option<PathBuf>,
    /// Add the origins of this TOML file to the catalogue
    #[arg(long, value_name = "FILE")]
    origins: Vec<PathBuf>,
    /// In a folder or archive, compare only the files whose path or name matches
    #[arg(long, value_name = "GLOB")]
    include: Vec<OsString>,
    /// In a folder or archive, leave these files out
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<OsString>,
    /// Print the report as JSON, and nothing else on standard output
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Gate {
    Any,
    Content,
}

impl Diff {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let job = DiffJob {
            before: self.before,
            after: self.after,
            filter: filter(self.include, self.exclude),
            search: SearchOptions {
                library_path: folders(&self.library_path),
                sysroot: self.sysroot,
            },
            origins: self.origins,
            list: self.list,
        };
        let report = job.run(console)?;
        console.report(&report, render)?;
        let passes = match self.exit_code {
            None => true,
            Some(Gate::Any) => report.same,
            Some(Gate::Content) => report.has_same_content(),
        };
        Ok(ExitCode::from(u8::from(!passes)))
    }
}

fn render(report: &DiffReport) -> Vec<String> {
    let mut lines = Vec::new();
    for file in &report.files {
        lines.extend(render_file(file));
    }
    lines.extend(report.others.iter().map(render_other));
    lines.push(format!("{GREEN}summary:{GREEN:#} {}", summary(report)));
    lines
}

fn title(status: Status, before: Option<&Text>, after: Option<&Text>) -> String {
    let verb = match status {
        Status::Added => "added",
        Status::Removed => "removed",
        Status::Changed => "changed",
        Status::Renamed => "renamed",
    };
    match (before, after) {
        (Some(old), Some(new)) if old != new => heading(verb, format!("{old} -> {new}")),
        _ => heading(verb, list(before.or(after))),
    }
}

fn render_other(file: &OtherDiff) -> String {
    let title = title(file.status, file.before.as_ref(), file.after.as_ref());
    let title = match (&file.old_target, &file.target) {
        (Some(old), Some(new)) if old != new => {
            format!("{title}, a link to {new}, and before to {old}")
        }
        (_, Some(target)) | (Some(target), None) => format!("{title}, a link to {target}"),
        (None, None) => title,
    };
    list([title].into_iter().chain(access_changes(&file.access)))
}

fn access_changes(access: &Access) -> Vec<String> {
    let mode = access
        .mode
        .iter()
        .map(|[old, new]| format!("mode: {old} -> {new}"));
    let links = access
        .hard_links
        .map(|[old, new]| format!("hard links: {old} -> {new}"));
    mode.chain(links).collect()
}

fn render_part(part: &PartDiff) -> String {
    match (&part.source, &part.code, &part.data) {
        (Some(source), Some(code), Some(data)) => {
            format!(
                "holds {source}: code: {}; data: {}",
                verdict(code),
                verdict(data)
            )
        }
        _ => format!(
            "holds {}: {YELLOW}not compared{YELLOW:#}; give --library-path its folder",
            part.name
        ),
    }
}

fn render_file(file: &ElfDiff) -> Vec<String> {
    let before = file.before.as_ref();
    let after = file.after.as_ref();
    let mut facts = Vec::new();
    if let (Some(old), Some(new)) = (before, after) {
        facts.extend(linkage_changes(&old.facts, &new.facts));
        facts.extend(list_change(
            "needs versions",
            &old.needed_versions,
            &new.needed_versions,
        ));
        facts.push(size(old.facts.size, new.facts.size));
    } else if let Some(only) = before.or(after) {
        if !only.facts.needed.is_empty() {
            facts.push(format!("needs: {}", list(&only.facts.needed)));
        }
        facts.push(format!("size: {} bytes", only.facts.size));
    }
    facts.extend(access_changes(&file.access));
    facts.extend(file.parts.iter().map(render_part));
    facts.extend(
        file.added_code
            .map(|bytes| format!("fusing added {bytes} bytes of code")),
    );
    if let (Some(code), Some(data), []) = (&file.code, &file.data, &file.parts[..]) {
        facts.push(format!("code: {}; data: {}", verdict(code), verdict(data)));
    }
    let mut lines = vec![title(
        file.status,
        before.map(|side| &side.file),
        after.map(|side| &side.file),
    )];
    lines.extend(facts.iter().map(|fact| format!("  {fact}")));
    lines.extend(table(&origin_rows(&file.origins), 2..4));
    lines.extend(file.symbols.iter().flatten().map(render_symbol));
    lines
}

fn size(old: u64, new: u64) -> String {
    if old == new {
        return format!("size: {old} bytes, as before");
    }
    format!(
        "size: {old} -> {new} bytes ({:+})",
        i128::from(new) - i128::from(old)
    )
}

fn verdict(comparison: &Comparison) -> String {
    if comparison.same {
        return "the same bytes".into();
    }
    let bytes = count(comparison.differing_bytes as usize, "byte");
    let mut verdict = format!("{YELLOW}differs{YELLOW:#} in {bytes}");
    if !comparison.sections.is_empty() {
        verdict += &format!(" of {}", list_some(&Vec::from_iter(&comparison.sections)));
    }
    verdict
}

fn origin_rows(origins: &[OriginDiff]) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for row in origins {
        for (direction, tally) in [("exports", &row.exports), ("imports", &row.imports)] {
            if tally.changes() > 0 {
                rows.push(vec![
                    row.origin.as_deref().unwrap_or("unclassified").to_owned(),
                    direction.to_owned(),
                    tally.before.to_string(),
                    tally.after.to_string(),
                    changes(tally),
                ]);
            }
        }
    }
    if !rows.is_empty() {
        rows.insert(
            0,
            ["origin", "", "before", "after", ""]
                .map(String::from)
                .into(),
        );
    }
    rows
}

fn changes(tally: &Tally) -> String {
    report::tally(&[
        (tally.removed, "removed"),
        (tally.added, "added"),
        (tally.renamed, "renamed"),
        (tally.versioned, "with another version"),
        (tally.altered, "with another binding, type or visibility"),
    ])
}

fn render_symbol(symbol: &SymbolChange) -> String {
    let change = match (&symbol.before, &symbol.after) {
        (Some(old), Some(new)) if old == new => format!("altered {old}"),
        (Some(old), Some(new)) => format!("{old} -> {new}"),
        (Some(old), None) => format!("removed {old}"),
        (None, new) => format!("added {}", list(new)),
    };
    let demangled = symbol.demangled.as_ref();
    let demangled = demangled.map_or(String::new(), |text| format!("  {}", show(text)));
    format!("  {} {change}{demangled}", symbol.direction)
}

fn summary(report: &DiffReport) -> String {
    if report.same {
        return format!("no difference in {}", count(report.unchanged, "file"));
    }
    let mut summary = format!("differences in {}", count(report.files.len(), "ELF file"));
    if !report.others.is_empty() {
        summary += &format!(" and {}", count(report.others.len(), "other file"));
    }
    if report.unchanged > 0 {
        summary += &format!(", and none in {} more", report.unchanged);
    }
    let parts = report.files.iter().flat_map(|file| &file.parts);
    let unfound = parts.filter(|part| part.source.is_none()).count();
    if unfound > 0 {
        summary += &format!("; {} not found", count(unfound, "source"));
    }
    let compared: Vec<bool> = report
        .files
        .iter()
        .filter_map(ElfDiff::has_same_content)
        .collect();
    match compared.iter().filter(|&&is_same| !is_same).count() {
        0 if compared.is_empty() => summary,
        0 => format!("{summary}; no edited file's code or data changed"),
        number => format!(
            "{summary}; code or data changed in {}",
            count(number, "file")
        ),
    }
}
