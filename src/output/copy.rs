//! Copying a file, and patching the copy.
//!
//! The copy goes in chunks, each done once by whichever thread asks first. So one thread can fetch the few chunks
//! that hold tables, patch them and verify them, while another is still copying code.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rustix::fs::{FallocateFlags, SeekFrom, seek};
use rustix::io::Errno;

use crate::write::patch::Patch;

const CHUNK: u64 = 2 << 20;
/// The kernel clears a page before it fills it. One of this size is still in the processor's cache then.
const LARGEST_WRITE: u64 = 512 << 10;
const BUFFER: u64 = 256 << 10;

/// A copy that has no final name yet.
pub struct Replica {
    source: File,
    pub file: File,
    pub path: PathBuf,
    len: u64,
    is_sparse: bool,
    /// For each chunk, the offset up to which it is copied.
    chunks: Vec<Mutex<u64>>,
}

impl Replica {
    /// Creates the file. Unless the file system can share the source's blocks, nothing is in it yet.
    pub fn begin(from: &Path, metadata: &Metadata, to: PathBuf) -> io::Result<Self> {
        let source = File::open(from)?;
        let file = File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&to)?;
        let len = metadata.len();
        let is_sparse = metadata.blocks() * 512 < len;
        let is_shared = rustix::fs::ioctl_ficlone(&file, &source).is_ok();
        if !is_shared && (is_sparse || len > CHUNK) {
            // Reserving the blocks makes the copy faster, but would fill a sparse file's holes.
            let flags = FallocateFlags::empty();
            if is_sparse || rustix::fs::fallocate(&file, flags, 0, len).is_err() {
                file.set_len(len)?;
            }
        }
        let chunks = (0..len.div_ceil(CHUNK))
            .map(|chunk| Mutex::new(if is_shared { len } else { chunk * CHUNK }))
            .collect();
        Ok(Self {
            source,
            file,
            path: to,
            len,
            is_sparse,
            chunks,
        })
    }

    /// A whole copy.
    pub fn copy(from: &Path, to: PathBuf) -> io::Result<Self> {
        let metadata = from.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let replica = Self::begin(from, &metadata, to)?;
        replica.complete(&|_| true)?;
        Ok(replica)
    }

    /// Copies what is left. `go_on` hears of the bytes that this call copies, and may stop it.
    pub fn complete(&self, go_on: &dyn Fn(u64) -> bool) -> io::Result<()> {
        for chunk in 0..self.chunks.len() {
            if !go_on(self.fetch_chunk(chunk)?) {
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
        Ok(())
    }

    /// Returns once these bytes of the source are copied.
    pub fn fetch(&self, range: Range<u64>) -> io::Result<()> {
        for chunk in range.start / CHUNK..range.end.min(self.len).div_ceil(CHUNK) {
            self.fetch_chunk(chunk as usize)?;
        }
        Ok(())
    }

    /// Takes bytes of the source that the caller has at hand, if they are next in their chunk.
    pub fn offer(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut done = self.chunks[(offset / CHUNK) as usize].lock();
        if *done == offset && !self.is_sparse {
            write_aligned(bytes, &self.file, offset)?;
            *done += bytes.len() as u64;
        }
        Ok(())
    }

    fn fetch_chunk(&self, chunk: usize) -> io::Result<u64> {
        let mut done = self.chunks[chunk].lock();
        let (start, end) = (*done, self.len.min((chunk as u64 + 1) * CHUNK));
        if start >= end {
            return Ok(0);
        }
        let mut position = start;
        while position < end {
            let data = self.next_data(position..end);
            position = data.end;
            copy_range(&self.source, data.clone(), &self.file, data.start)?;
        }
        *done = end;
        Ok(end - start)
    }

    /// The first run of the source in `range` that is no hole. If there is none, an empty one at the range's end.
    fn next_data(&self, range: Range<u64>) -> Range<u64> {
        if !self.is_sparse {
            return range;
        }
        let start = match seek(&self.source, SeekFrom::Data(range.start)) {
            Ok(start) => start.min(range.end),
            Err(Errno::NXIO) => range.end,
            Err(_) => range.start,
        };
        match seek(&self.source, SeekFrom::Hole(start)) {
            Ok(hole) if hole > start => start..hole.min(range.end),
            _ => start..range.end,
        }
    }

    /// It fetches what it overwrites first, so that no chunk lands on the patch afterwards.
    pub fn apply(&self, patch: &Patch) -> io::Result<()> {
        if (patch.keep, patch.len) != (self.len, self.len) {
            self.fetch(patch.keep.saturating_sub(1)..self.len)?;
            self.file.set_len(patch.keep)?;
            self.file.set_len(patch.len)?;
        }
        let trailer_len = patch.trailer.end - patch.trailer.start;
        copy_range(
            &self.source,
            patch.trailer.clone(),
            &self.file,
            patch.len - trailer_len,
        )?;
        let zeros = vec![0; BUFFER as usize];
        for range in &patch.zeros {
            for start in range.clone().step_by(BUFFER as usize) {
                self.overwrite(start, &zeros[..BUFFER.min(range.end - start) as usize])?;
            }
        }
        for (offset, bytes) in &patch.writes {
            self.overwrite(*offset, bytes)?;
        }
        Ok(())
    }

    fn overwrite(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.fetch(offset..offset + bytes.len() as u64)?;
        self.file.write_all_at(bytes, offset)
    }
}

/// On ext4 this takes a fifth less time than `copy_file_range`, which goes through a pipe. Writing from a mapping is as
/// fast, but giving its pages back interrupts the other cores.
pub(super) fn copy_range(
    source: &File,
    from: Range<u64>,
    target: &File,
    mut to: u64,
) -> io::Result<()> {
    let mut buffer = vec![0; (from.end - from.start).min(BUFFER) as usize];
    let mut start = from.start;
    while start < from.end {
        let len = (from.end - start).min(BUFFER - to % BUFFER);
        let piece = &mut buffer[..len as usize];
        source.read_exact_at(piece, start)?;
        target.write_all_at(piece, to)?;
        (start, to) = (start + len, to + len);
    }
    Ok(())
}

/// The kernel fills an aligned stretch with large pages. 12 KB off, the copy takes half as long again.
pub(super) fn write_aligned(mut bytes: &[u8], target: &File, mut to: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let room = (LARGEST_WRITE - to % LARGEST_WRITE) as usize;
        let (first, rest) = bytes.split_at(bytes.len().min(room));
        target.write_all_at(first, to)?;
        (bytes, to) = (rest, to + first.len() as u64);
    }
    Ok(())
}
