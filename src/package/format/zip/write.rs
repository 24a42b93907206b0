//! Writing a zip file again, in its own order.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use zip::{CompressionMethod, ZipWriter};

use super::member::{Attributes, Body};
use super::{Archive, Zip};
use crate::package::content::{BUFFER, Content};
use crate::package::format::Writing;
use crate::package::format::unpack::Reported;
use crate::package::revision::{Added, AddedKind, Change};
use crate::package::{Entry, EntryId, Kind};
use crate::paths::with_last;
use crate::text::bytes_of;

const REGULAR_FILE: u32 = 0o100_000;
const LINK: u32 = 0o120_777;

/// The finished files, compressed, by their paths. The three copies of a library in a wheel share one.
pub(super) type Prepared = OnceLock<BTreeMap<Box<Path>, Body>>;

/// A finished file that is to be compressed.
struct Task<'a> {
    content: &'a Content,
    /// The member that it replaces. A private copy has none.
    old: Option<EntryId>,
}

pub(super) fn prepare(zip: &Zip, job: &Writing) -> io::Result<()> {
    let mut tasks: BTreeMap<&Path, Task> = BTreeMap::new();
    for (id, entry) in job.package.entries.iter_enumerated() {
        if let Some(change) = job.revision.of(&entry.path)
            && zip.archive.0.by_index_data(id.index())?.compression() == CompressionMethod::Deflated
        {
            for task in tasks_of(change, id) {
                tasks.extend(task.content.path().map(|path| (path, task)));
            }
        }
    }
    let progress = job.staging.progress;
    let sizes = tasks.values().map(|task| task.content.size());
    progress.begin("packing", sizes.sum::<io::Result<u64>>()?);
    let deflated = Vec::from_iter(tasks).into_par_iter().map(|(path, task)| {
        let Archive(mut source) = zip.archive.clone();
        let old = task.old.map(|id| source.by_index_raw(id.index()));
        let mut old = old.transpose()?;
        let old = old.as_mut().map(|old| old as &mut dyn Read);
        let content = Reported(task.content.open()?, progress);
        Ok((
            path.into(),
            Body::deflated(content, old, &job.package.root)?,
        ))
    });
    _ = zip.prepared.set(deflated.collect::<io::Result<_>>()?);
    Ok(())
}

fn tasks_of(change: &Change, id: EntryId) -> Vec<Task<'_>> {
    let mut tasks = Vec::new();
    if let Some(content) = change.content.as_deref().filter(|_| !change.is_link) {
        tasks.push(Task {
            content,
            old: Some(id),
        });
    }
    for Added { content, kind, .. } in &change.added {
        if matches!(kind, AddedKind::Copy { .. }) {
            tasks.push(Task { content, old: None });
        }
    }
    tasks
}

pub(super) fn write(zip: &Zip, job: &Writing, file: File) -> io::Result<()> {
    let Archive(mut source) = zip.archive.clone();
    let mut writer = Writer {
        zip: ZipWriter::new(BufWriter::with_capacity(BUFFER, file)),
        prepared: &zip.prepared,
        scratch: &job.package.root,
    };
    writer.zip.set_raw_comment(source.comment().into())?;
    for (id, entry) in job.package.entries.iter_enumerated() {
        let member = source.by_index_raw(id.index())?;
        let Some(change) = job.revision.of(&entry.path) else {
            writer.zip.raw_copy_file(member)?;
            continue;
        };
        let name = member.name_raw().to_vec();
        let attributes = Attributes::of(&member);
        if !change.alters_member() {
            writer.zip.raw_copy_file(member)?;
        } else if !change.is_removed {
            writer.add_changed(&change.rename(&name), entry, change, &attributes)?;
        }
        for added in &change.added {
            writer.add_new(&with_last(&name, &added.name), added, &attributes)?;
        }
    }
    writer.zip.finish()?.flush()
}

struct Writer<'a> {
    zip: ZipWriter<BufWriter<File>>,
    prepared: &'a Prepared,
    scratch: &'a Path,
}

impl Writer<'_> {
    fn add_changed(
        &mut self,
        name: &[u8],
        entry: &Entry,
        change: &Change,
        attributes: &Attributes,
    ) -> io::Result<()> {
        if let Kind::Link(target) = &entry.kind {
            return self.add_link(name, change.target.as_ref().unwrap_or(target), attributes);
        }
        let original = Content::original(&entry.path);
        self.add_file(
            name,
            change.content.as_ref().unwrap_or(&original),
            attributes,
        )
    }

    /// A new member has the owner and time of its neighbour, but its own mode.
    fn add_new(&mut self, name: &[u8], added: &Added, neighbour: &Attributes) -> io::Result<()> {
        match &added.kind {
            AddedKind::Link { target } => self.add_link(name, target, &neighbour.with_mode(LINK)),
            AddedKind::Copy { mode, .. } => self.add_file(
                name,
                &added.content,
                &neighbour.with_mode(REGULAR_FILE | mode),
            ),
        }
    }

    fn add_file(
        &mut self,
        name: &[u8],
        content: &Content,
        attributes: &Attributes,
    ) -> io::Result<()> {
        let prepared = self.prepared.get().zip(content.path());
        let body = match prepared.and_then(|(prepared, path)| prepared.get(path)) {
            _ if attributes.is_stored => &Body::stored(content.open()?, self.scratch)?,
            Some(body) => body,
            None => &Body::deflated(content.open()?, None, self.scratch)?,
        };
        body.copy_into(&mut self.zip, name, attributes)
    }

    fn add_link(&mut self, name: &[u8], target: &Path, attributes: &Attributes) -> io::Result<()> {
        Body::stored(bytes_of(target), self.scratch)?.copy_into(&mut self.zip, name, attributes)
    }
}
