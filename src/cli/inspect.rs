//! `inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use indexmap::IndexSet;

use super::args::{ReadArgs, SelectArgs};
use super::console::{BOLD, Console, GREEN, YELLOW, table};
use super::report::{search_path, tally};
use crate::command::{InspectJob, InspectReport, Inspection, OriginRow, SymbolRow};
use crate::error::Result;
use crate::text::{Text, count, list, quote, show};

/// How many inferred origins of a file are shown. The JSON has all.
const MOST_INFERRED: usize = 8;

/// Show which projects a file bundles or imports, and suggest a command to isolate them
#[derive(Args)]
#[command(
    after_help = "Examples:\n  elfisolate inspect libamd_comgr.so.3\n  elfisolate inspect --list --origin llvm libxla.so"
)]
pub struct Inspect {
    /// Libraries, programs, folders or packages
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// List each symbol, or each selected one, with its origin and the evidence for that
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    read: ReadArgs,
}

impl Inspect {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let report = InspectJob {
            common: self.read.with_inputs(self.files),
            select: self.select.into(),
            list: self.list,
        }
        .run(console)?;
        console.report(&report, render).map(|()| ExitCode::SUCCESS)
    }
}

fn render(report: &InspectReport) -> Vec<String> {
    let files: Vec<_> = report.files.iter().map(render_file).collect();
    let mut lines = files.join(&String::new());
    lines.extend(report.notes.iter().map(|note| format!("note: {note}")));
    let suggestions = report.files.iter().flat_map(|file| &file.next);
    let mut next: IndexSet<String> = suggestions.map(ToString::to_string).collect();
    if files.is_empty() {
        lines.push("no dynamically linked ELF file was found".into());
    } else if next.is_empty() && report.files.iter().any(|file| !file.absorbed.is_empty()) {
        next.insert(
            "what it holds is isolated; `elfisolate check` with another library confirms that"
                .into(),
        );
    } else if next.is_empty() {
        next.insert(
            "no known origin is bundled here; `elfisolate check` with another library shows \
             whether the two clash"
                .into(),
        );
        if let Some(row) = report.files.iter().flat_map(|file| &file.inferred).next() {
            next.insert(format!(
                "to isolate an inferred origin, give it to `hide` as in --prefix {}",
                quote(&row.prefix)
            ));
        }
    }
    lines.extend(
        next.iter()
            .map(|next| format!("{GREEN}next:{GREEN:#} {next}")),
    );
    lines
}

fn render_file(file: &Inspection) -> Vec<String> {
    let mut lines = vec![format!(
        "{BOLD}{}{BOLD:#}: {} {}",
        file.file, file.machine, file.kind
    )];
    lines.extend(table(&fact_rows(file), 0..0));
    lines.push(String::new());
    lines.extend(table(&origin_rows(file), 1..4));
    if let Some(symbols) = &file.symbols {
        lines.push(String::new());
        lines.extend(table(&Vec::from_iter(symbols.iter().map(symbol_row)), 0..0));
    }
    lines.push(String::new());
    if let Some(counts) = file.selected {
        let exports = count(counts.exports, "export");
        lines.push(format!(
            "selected: {exports}, {}",
            count(counts.imports, "import")
        ));
    }
    for hazard in &file.hazards {
        lines.push(format!("{YELLOW}hazard:{YELLOW:#} {hazard}"));
    }
    lines
}

fn fact_rows(file: &Inspection) -> Vec<Vec<String>> {
    let needs = file.version_needs.iter().map(|need| match &need.nodes[..] {
        [only] => format!("{only} from {}", need.file),
        nodes => format!("{} from {}", count(nodes.len(), "version"), need.file),
    });
    let mut rows = Vec::new();
    for (name, value) in [
        ("SONAME", list(&file.facts.soname)),
        ("is", list(file.stub.iter().map(|stub| &stub.summary))),
        ("needs", list(&file.facts.needed)),
        ("search path", search_path(&file.facts)),
        ("defines", first_and_last(&file.facts.version_nodes)),
        ("needs versions", list(needs)),
    ] {
        if !value.is_empty() {
            rows.push(vec![name.into(), value]);
        }
    }
    for library in &file.absorbed {
        rows.push(vec!["holds".into(), library.to_string()]);
    }
    rows
}

fn first_and_last(names: &[Text]) -> String {
    match names {
        [first, .., last] if names.len() > 4 => format!("{first} ... {last} ({})", names.len()),
        _ => list(names),
    }
}

fn origin_rows(file: &Inspection) -> Vec<Vec<String>> {
    let heading = [
        "origin",
        "exports",
        "imports",
        "unique",
        "evidence for the exports",
        "imports come from",
    ];
    let mut rows = vec![heading.map(String::from).to_vec()];
    rows.extend(file.origins.iter().map(origin_row));
    // These follow the last row, "unclassified", of which they are parts.
    for row in file.inferred.iter().take(MOST_INFERRED) {
        rows.push(vec![
            format!("  {}", row.prefix),
            row.counts.exports.to_string(),
            row.counts.imports.to_string(),
            String::new(),
            "inferred".into(),
        ]);
    }
    rows
}

fn origin_row(row: &OriginRow) -> Vec<String> {
    const MOST_PROVIDERS: usize = 3;
    let evidence = tally(&[
        (row.owner, "owner"),
        (row.instantiation, "instantiation"),
        (row.placement, "placement"),
    ]);
    let mut providers = list(row.providers.iter().take(MOST_PROVIDERS));
    if row.providers.len() > MOST_PROVIDERS {
        providers += &format!(" and {} more", row.providers.len() - MOST_PROVIDERS);
    }
    vec![
        row.origin.clone().unwrap_or("unclassified".into()),
        row.counts.exports.to_string(),
        row.counts.imports.to_string(),
        row.unique.to_string(),
        evidence,
        providers,
    ]
}

fn symbol_row(symbol: &SymbolRow) -> Vec<String> {
    vec![
        symbol.direction.into(),
        symbol.origin.as_deref().unwrap_or("unclassified").into(),
        symbol
            .evidence
            .map_or("-", |evidence| evidence.word())
            .into(),
        match &symbol.demangled {
            Some(text) => format!("{}  {}", show(text), symbol.name),
            None => symbol.name.to_string(),
        },
    ]
}
