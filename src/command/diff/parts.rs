//! The libraries of which a file holds a copy, each held against its source.
//!
//! A fused file lists where each part lies, and a private copy's record says what it was made from. The source is a
//! file of BEFORE, or a library that the loader finds for one, with the recorded hash or else the build ID.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use serde::Serialize;

use super::bytes::{self, Comparison, Loaded};
use crate::elf::{Absorbed, Image};
use crate::loader::{Loader, Process};
use crate::package::Inputs;
use crate::text::{Text, show};
use crate::write::fuse::{Resident, residents_of};

#[derive(Debug, Serialize)]
pub struct PartDiff {
    pub name: Text,
    /// `None` if it is not found, and then nothing is compared.
    pub source: Option<Text>,
    pub code: Option<Comparison>,
    pub data: Option<Comparison>,
}

/// What is known of a file that has gained copies.
pub(super) struct Parts {
    pub rows: Vec<PartDiff>,
    /// Of all that were compared.
    pub loaded: Option<Loaded>,
    /// The executable bytes of a fused file that lie in no part. It takes every source to tell.
    pub added_code: Option<u64>,
}

type Candidate = (PathBuf, Arc<Image>);

pub(super) struct Sources<'a> {
    before: &'a Inputs,
    loader: &'a Loader,
    candidates: OnceLock<Vec<Candidate>>,
}

impl<'a> Sources<'a> {
    pub fn new(before: &'a Inputs, loader: &'a Loader) -> Self {
        before.introduce_to(loader);
        Self {
            before,
            loader,
            candidates: OnceLock::new(),
        }
    }

    fn gather(&self) -> Vec<Candidate> {
        let files = self.before.files.iter();
        let mut found: Vec<Candidate> = files
            .map(|it| (it.label.clone(), Arc::clone(&it.image)))
            .collect();
        for file in &self.before.files {
            let Ok(process) = Process::of(self.loader, &file.path, &file.image) else {
                continue;
            };
            let images = process.objects.iter().map(|object| &object.image);
            found.extend(
                images.map(|image| (self.before.label(&image.file.path), Arc::clone(image))),
            );
        }
        let mut seen = HashSet::default();
        found.retain(|(_, image)| seen.insert(image.file.inode()));
        found
    }

    /// Of two files of one build, one may be stripped. Either will do, but the very one is better.
    fn find(&self, part: &Resident, recorded: &[Absorbed]) -> Option<&Candidate> {
        // Not `get_or_init`: a thread that waits within it may take up another file, and come here again.
        if self.candidates.get().is_none() {
            _ = self.candidates.set(self.gather());
        }
        let mut alike = self.candidates.get()?.iter().filter(|(_, image)| {
            image.name() == part.name && image.build_id_text() == part.build_id
        });
        let exact = alike.clone().find(|(_, image)| {
            let hash = Absorbed::of(image).xxh128;
            recorded.iter().any(|library| library.xxh128 == hash)
        });
        exact.or_else(|| alike.next().filter(|_| part.build_id.is_some()))
    }

    /// `None` unless `after` has been fused since `before`, or is a new private copy.
    pub fn compare(&self, before: Option<(&Text, &Image)>, after: &Image) -> Option<Parts> {
        let recorded = after.absorbed();
        let mut residents = residents_of(after);
        let is_fused = !residents.is_empty();
        match before {
            Some((_, before)) if residents.len() <= residents_of(before).len() => return None,
            None if !is_fused => residents.push(Resident {
                name: recorded.first()?.name.0.clone(),
                build_id: recorded.first()?.build_id.clone(),
                shift: 0,
            }),
            _ => {}
        }
        let mut rows = Vec::new();
        let mut all: Option<Loaded> = None;
        let mut placed = Vec::new();
        let mut residents = residents.iter().enumerate();
        while let Some((index, part)) = residents.next() {
            let user = before
                .filter(|_| index == 0)
                .map(|(name, image)| (name.clone(), image));
            let source = user.or_else(|| {
                self.find(part, &recorded)
                    .map(|(label, image)| (show(label), &**image))
            });
            let loaded = source.as_ref().map(|&(_, image)| {
                if !is_fused {
                    return bytes::compare(image, after);
                }
                // The parts of a fused part follow it, and lie within it.
                residents
                    .by_ref()
                    .take(residents_of(image).len())
                    .for_each(drop);
                placed.push((image, part.shift));
                bytes::compare_part(image, after, part.shift)
            });
            rows.push(PartDiff {
                name: show(&part.name),
                source: source.map(|(label, _)| label),
                code: loaded.as_ref().map(|it| it.code.clone()),
                data: loaded.as_ref().map(|it| it.data.clone()),
            });
            if let Some(loaded) = loaded {
                all.get_or_insert_with(Loaded::same).add(loaded);
            }
        }
        Some(Parts {
            added_code: (placed.len() == rows.len()).then(|| bytes::code_outside(after, &placed)),
            loaded: all.filter(|_| before.is_some()),
            rows,
        })
    }
}
