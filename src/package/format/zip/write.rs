//! Writing a zip file again, in its own order.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;
use zip::CompressionMethod;

use super::archive::Archive;
use super::member::Body;
use super::records::{Header, STORED, Writer};
use crate::package::content::Content;
use crate::package::format::unpack::Reported;
use crate::package::revision::{Added, AddedKind, Change};
use crate::package::{Entry, EntryId, Kind, Writing};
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

pub(super) fn prepare(archive: &Archive, prepared: &Prepared, job: &Writing) -> io::Result<()> {
    let mut tasks: BTreeMap<&Path, Task> = BTreeMap::new();
    for (id, entry) in job.package.entries.iter_enumerated() {
        if let Some(change) = job.revision.of(&entry.path)
            && archive.zip.by_index_data(id.index())?.compression() == CompressionMethod::Deflated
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
        let mut source = archive.zip.clone();
        let old = task.old.map(|id| source.by_index_raw(id.index()));
        let mut old = old.transpose()?;
        let old = old.as_mut().map(|old| old as &mut dyn Read);
        let content = Reported(task.content.open()?, progress);
        Ok((
            path.into(),
            Body::deflated(content, old, &job.package.root)?,
        ))
    });
    _ = prepared.set(deflated.collect::<io::Result<_>>()?);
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

pub(super) fn write(
    archive: &Archive,
    prepared: &Prepared,
    job: &Writing,
    file: File,
) -> io::Result<()> {
    let mut source = archive.zip.clone();
    let mut packer = Packer {
        zip: Writer::new(file),
        prepared,
        scratch: &job.package.root,
    };
    for (id, entry) in job.package.entries.iter_enumerated() {
        let header = archive.header(id.index())?;
        let change = job.revision.of(&entry.path);
        match change.filter(|change| change.alters_member()) {
            None => packer.zip.add(&header, source.by_index_raw(id.index())?)?,
            Some(change) if change.is_removed => {}
            Some(change) => packer.add_changed(
                header.for_member(change.rename(&header.name)),
                entry,
                change,
            )?,
        }
        for added in change.iter().flat_map(|change| &change.added) {
            packer.add_new(header.for_member(added.name_beside(&header.name)), added)?;
        }
    }
    packer.zip.finish(source.comment())
}

struct Packer<'a> {
    zip: Writer,
    prepared: &'a Prepared,
    scratch: &'a Path,
}

impl Packer<'_> {
    fn add_changed(&mut self, header: Header, entry: &Entry, change: &Change) -> io::Result<()> {
        if let Kind::Link(target) = &entry.kind {
            return self.add_link(header, change.target.as_ref().unwrap_or(target));
        }
        let original = Content::original(&entry.path);
        self.add_file(header, change.content.as_ref().unwrap_or(&original))
    }

    /// A new member has the owner and time of its neighbour, but its own mode.
    fn add_new(&mut self, header: Header, added: &Added) -> io::Result<()> {
        match &added.kind {
            AddedKind::Folder => Ok(()),
            AddedKind::Link { target } => self.add_link(header.with_mode(LINK), target),
            AddedKind::Copy { mode, .. } => {
                self.add_file(header.with_mode(REGULAR_FILE | mode), &added.content)
            }
        }
    }

    fn add_file(&mut self, header: Header, content: &Content) -> io::Result<()> {
        let prepared = self.prepared.get().zip(content.path());
        let body = match prepared.and_then(|(prepared, path)| prepared.get(path)) {
            _ if header.method == STORED => &self.stored(content.open()?)?,
            Some(body) => body,
            None => &Body::deflated(content.open()?, None, self.scratch)?,
        };
        body.add_to(&mut self.zip, header)
    }

    fn add_link(&mut self, header: Header, target: &Path) -> io::Result<()> {
        self.stored(bytes_of(target))?.add_to(&mut self.zip, header)
    }

    fn stored(&self, mut content: impl Read) -> io::Result<Body> {
        Body::stored(self.scratch, |out| io::copy(&mut content, out).map(drop))
    }
}
