//! `diff`: what changed between two files or two packages, for a reviewer.
//!
//! It reads only the two sides, and knows of no plan. So it is evidence of its own, and serves any tool's edits.

mod bytes;
mod pairing;
mod parts;
mod report;
mod symbols;

pub use bytes::Comparison;
pub use parts::PartDiff;
pub use report::{Access, DiffReport, ElfDiff, OtherDiff, Status};
pub use symbols::{OriginDiff, SymbolChange, Tally};

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::SCHEMA;
use crate::elf::{Image, Mapped};
use crate::error::{Context, Result};
use crate::loader::{Loader, SearchOptions};
use crate::origin::Catalogue;
use crate::package::{Filter, Inputs};
use crate::progress::Progress;
use crate::text::{Text, show};
use pairing::{Item, Nature, Pair};
use parts::Sources;
use report::Side;

#[derive(Debug, Clone, Default)]
pub struct DiffJob {
    pub before: PathBuf,
    pub after: PathBuf,
    pub filter: Filter,
    /// Where the sources of private copies and parts are found.
    pub search: SearchOptions,
    /// Additions to the catalogue.
    pub origins: Vec<PathBuf>,
    /// Whether each changed symbol is listed.
    pub list: bool,
}

enum Outcome {
    Same,
    Elf(Box<ElfDiff>),
    Other(OtherDiff),
}

impl DiffJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<DiffReport> {
        let catalogue = Catalogue::load(&self.origins)?;
        let before = Inputs::open_whole(&self.before, &self.filter, progress)?;
        let after = Inputs::open_whole(&self.after, &self.filter, progress)?;
        let pairs = pairing::pair(&before, &after, &self.filter);
        let loader = Loader::new(&self.search)?;
        let sources = Sources::new(&before, &loader);
        let outcomes: Vec<Result<Outcome>> = (pairs.par_iter().with_max_len(1))
            .map(|pair| self.compare(pair, &catalogue, &sources))
            .collect();
        let mut report = DiffReport {
            schema: SCHEMA,
            command: "diff",
            before: show(&self.before),
            after: show(&self.after),
            same: true,
            unchanged: 0,
            files: Vec::new(),
            others: Vec::new(),
            loses_file: false,
        };
        for outcome in outcomes {
            match outcome? {
                Outcome::Same => report.unchanged += 1,
                Outcome::Elf(file) => report.files.push(*file),
                Outcome::Other(file) => report.others.push(file),
            }
        }
        report.same = report.unchanged == pairs.len();
        report.loses_file = loses_file(&pairs, &report.files);
        Ok(report)
    }

    fn compare(&self, pair: &Pair, catalogue: &Catalogue, sources: &Sources) -> Result<Outcome> {
        let access = Access::new(pair);
        let status = match (&pair.before, &pair.after) {
            (None, _) => Status::Added,
            (_, None) => Status::Removed,
            (Some(before), Some(after)) if !same_content(before, after)? => Status::Changed,
            _ if access != Access::default() => Status::Changed,
            _ if pair.is_renamed => Status::Renamed,
            _ => return Ok(Outcome::Same),
        };
        let before = pair.before.as_ref().and_then(Item::image);
        let after = pair.after.as_ref().and_then(Item::image);
        if before.is_none() && after.is_none() {
            return Ok(Outcome::Other(OtherDiff::new(status, pair, access)));
        }
        let (origins, symbols) = symbols::compare(before, after, catalogue, self.list);
        let name = pair.before.as_ref().map(|item| show(&item.label));
        let (parts, loaded, added_code) =
            match after.and_then(|it| sources.compare(name.as_ref().zip(before), it)) {
                Some(parts) => (parts.rows, parts.loaded, parts.added_code),
                None => (
                    Vec::new(),
                    before.zip(after).map(|(a, b)| bytes::compare(a, b)),
                    None,
                ),
            };
        Ok(Outcome::Elf(Box::new(ElfDiff {
            status,
            before: side(pair.before.as_ref(), before)?,
            after: side(pair.after.as_ref(), after)?,
            code: loaded.as_ref().map(|loaded| loaded.code.clone()),
            data: loaded.map(|loaded| loaded.data),
            parts,
            added_code,
            access,
            origins,
            symbols: self.list.then_some(symbols),
        })))
    }
}

/// A library may go if it is linked into another, or if it was one of several copies, as a wheel has in place of links.
fn loses_file(pairs: &[Pair], files: &[ElfDiff]) -> bool {
    let parts = files.iter().flat_map(|file| &file.parts);
    let sources: Vec<&Text> = parts.filter_map(|part| part.source.as_ref()).collect();
    let (mut kept, mut gone) = (Vec::new(), Vec::new());
    for pair in pairs {
        let Some(item) = &pair.before else { continue };
        if pair.after.is_some() || sources.contains(&&show(&item.label)) {
            kept.extend(item.image());
        } else {
            gone.extend(item.image());
        }
    }
    (gone.iter()).any(|gone| !kept.iter().any(|kept| kept.file.same_bytes(&gone.file)))
}

fn side(item: Option<&Item>, image: Option<&Image>) -> Result<Option<Side>> {
    let Some((item, image)) = item.zip(image) else {
        return Ok(None);
    };
    image.file.release();
    Side::new(item, image).at(&item.label, "read it").map(Some)
}

fn same_content(before: &Item, after: &Item) -> Result<bool> {
    Ok(match (&before.nature, &after.nature) {
        (Nature::Elf(a), Nature::Elf(b)) => a.file.same_bytes(&b.file),
        (Nature::File(a), Nature::File(b)) => map(a, before)?.same_bytes(&*map(b, after)?),
        (Nature::Link(a), Nature::Link(b)) => a == b,
        (Nature::Special, Nature::Special) => true,
        _ => false,
    })
}

fn map(path: &Path, item: &Item) -> Result<std::sync::Arc<Mapped>> {
    Mapped::open(path).at(&item.label, "read it")
}
