//! `inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use indexmap::IndexSet;

use super::args::{ReadArgs, SelectArgs};
use super::console::{BOLD, Console, GREEN, YELLOW, table};
use super::report::search_path;
use crate::command::{InspectJob, InspectReport, Inspection, OriginRow};
use crate::error::Result;
use crate::text::{count, list, show};

/// Show exports and imports by origin, the hazards, and the command to run next
#[derive(Args)]
#[command(
    after_help = "Examples:\n  elfisolate inspect libamd_comgr.so.3\n  elfisolate inspect --list --origin llvm libxla.so"
)]
pub struct Inspect {
    /// Libraries, programs, folders, wheels or tarballs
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
    let mut next: IndexSet<&str> = report
        .files
        .iter()
        .filter_map(|file| file.next.as_deref())
        .collect();
    if files.is_empty() {
        lines.push("no dynamically linked ELF file was found".into());
    } else if next.is_empty() {
        next.insert(
            "no known origin is bundled here; `elfisolate check` with another library shows whether the two clash",
        );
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
    let few = |names: &[crate::text::Text]| match names {
        [first, .., last] if names.len() > 4 => format!("{first} ... {last} ({})", names.len()),
        _ => list(names),
    };
    let facts = [
        ("SONAME", list(&file.facts.soname)),
        ("needs", list(&file.facts.needed)),
        ("search path", search_path(&file.facts)),
        ("defines", few(&file.facts.version_nodes)),
        (
            "needs versions",
            list(file.version_needs.iter().map(|need| match &need.nodes[..] {
                [only] => format!("{only} of {}", need.file),
                nodes => format!("{} of {}", nodes.len(), need.file),
            })),
        ),
    ];
    let facts: Vec<_> = facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| vec![name.into(), value])
        .collect();
    lines.extend(table(&facts, 0..0));
    lines.push(String::new());

    let heading = [
        "origin",
        "exports",
        "imports",
        "unique",
        "evidence for the exports",
        "imports come from",
    ]
    .map(String::from)
    .to_vec();
    lines.extend(table(
        &[heading]
            .into_iter()
            .chain(file.origins.iter().map(origin_row))
            .collect::<Vec<_>>(),
        1..4,
    ));
    if let Some(symbols) = &file.symbols {
        let rows = symbols.iter().map(|symbol| {
            let name = symbol.demangled.as_ref().map_or_else(
                || symbol.name.to_string(),
                |text| format!("{}  {}", show(text), symbol.name),
            );
            let (origin, evidence) = (
                symbol.origin.as_deref().unwrap_or("unclassified"),
                symbol.evidence.map_or("-", |e| e.word()),
            );
            vec![
                symbol.direction.into(),
                origin.into(),
                evidence.into(),
                name,
            ]
        });
        lines.push(String::new());
        lines.extend(table(&rows.collect::<Vec<_>>(), 0..0));
    }
    lines.push(String::new());
    lines.extend(file.selected.iter().map(|counts| {
        format!(
            "selected: {}, {}",
            count(counts.exports, "export"),
            count(counts.imports, "import")
        )
    }));
    lines.extend(
        file.hazards
            .iter()
            .map(|hazard| format!("{YELLOW}hazard:{YELLOW:#} {hazard}")),
    );
    lines
}

fn origin_row(row: &OriginRow) -> Vec<String> {
    let evidence = [
        (row.owner, "owner"),
        (row.instantiation, "instantiation"),
        (row.placement, "placement"),
    ];
    let evidence = list(
        evidence
            .iter()
            .filter(|row| row.0 > 0)
            .map(|(number, word)| format!("{number} {word}")),
    );
    let more = row
        .providers
        .len()
        .checked_sub(3)
        .filter(|&more| more > 0)
        .map_or(String::new(), |more| format!(" and {more} more"));
    let numbers =
        [row.counts.exports, row.counts.imports, row.unique].map(|number| number.to_string());
    let name = row.origin.clone().unwrap_or("unclassified".into());
    [name]
        .into_iter()
        .chain(numbers)
        .chain([evidence, list(row.providers.iter().take(3)) + &more])
        .collect()
}
