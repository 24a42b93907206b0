//! Writing a file that is made of several.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::Arc;

use oxc_index::IndexVec;
use parking_lot::Mutex;
use rustix::fs::FallocateFlags;

use super::copy::{copy_range, write_aligned};
use crate::edit::PartId;
use crate::elf::{Image, Mapped};
use crate::write::Transfer;
use crate::write::fuse::Contents;

/// A fused file that has no final name yet.
pub struct Assembly {
    sources: IndexVec<PartId, Arc<Mapped>>,
    pub file: File,
    pub path: PathBuf,
    touched: Mutex<Vec<Range<u64>>>,
}

impl Assembly {
    pub fn create<'a>(
        parts: impl Iterator<Item = &'a Arc<Image>>,
        path: PathBuf,
    ) -> io::Result<Self> {
        let sources = parts.map(|part| Arc::clone(&part.file)).collect();
        let file = File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)?;
        Ok(Self {
            sources,
            file,
            path,
            touched: Mutex::default(),
        })
    }

    pub fn copy(&self, transfers: &[Transfer]) -> io::Result<()> {
        self.reserve(
            transfers
                .iter()
                .map(|it| it.target().end)
                .max()
                .unwrap_or(0),
        );
        transfers.iter().try_for_each(|it| self.copy_one(it))
    }

    /// The same, while each linked-in part is hashed for the file's record. The tables wait for that, so the user comes last.
    pub fn copy_and_hash(&self, transfers: &[Transfer]) -> io::Result<()> {
        // With its tables, the file will be about as large as its parts.
        self.reserve(self.sources.iter().map(|it| it.bytes().len() as u64).sum());
        for own in transfers
            .chunk_by(|one, other| one.part == other.part)
            .rev()
        {
            let mut done = 0;
            if own[0].part != PartId::USER {
                self.sources[own[0].part].xxh128_with(|offset, piece| {
                    if done == offset && self.take(own, offset, piece).is_ok() {
                        done += piece.len() as u64;
                    }
                });
            }
            // It may have been hashed before. After an error, this meets it again.
            for rest in own.iter().filter_map(|it| it.within(&(done..u64::MAX))) {
                self.copy_one(&rest)?;
            }
        }
        Ok(())
    }

    /// Reserving the blocks makes the copy faster, where the file system can.
    fn reserve(&self, len: u64) {
        _ = rustix::fs::fallocate(&self.file, FallocateFlags::empty(), 0, len);
    }

    /// Writes what the transfers take from a piece of their part that is at hand.
    fn take(&self, transfers: &[Transfer], offset: u64, piece: &[u8]) -> io::Result<()> {
        let range = offset..offset + piece.len() as u64;
        for Transfer { from, to, .. } in transfers.iter().filter_map(|it| it.within(&range)) {
            let bytes = &piece[(from.start - offset) as usize..(from.end - offset) as usize];
            write_aligned(bytes, &self.file, to)?;
        }
        Ok(())
    }

    fn copy_one(&self, Transfer { part, from, to }: &Transfer) -> io::Result<()> {
        let source = File::open(&self.sources[*part].path)?;
        copy_range(&source, from.clone(), &self.file, *to)
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let range = offset..offset + bytes.len() as u64;
        self.touched.lock().push(range);
        self.file.write_all_at(bytes, offset)
    }

    /// Call it once the parts are copied: a few of the writes change words of theirs. Returns the ranges that
    /// were written apart from those copies, for the verifier.
    pub fn finish(&self, contents: Contents) -> io::Result<Vec<Range<u64>>> {
        self.file.set_len(contents.len)?;
        self.copy(&contents.transfers)?;
        for (offset, bytes) in contents.writes {
            self.write(offset, &bytes)?;
        }
        let mut touched = self.touched.lock().clone();
        touched.extend(contents.transfers.iter().map(Transfer::target));
        Ok(touched)
    }
}
