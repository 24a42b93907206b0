//! Copying a file within the kernel, and patching the copy.
//!
//! The copy goes in chunks, each done once by whichever thread asks first. So one thread can fetch the few chunks
//! that hold tables, patch them and verify them, while another is still copying code.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rustix::fs::{FallocateFlags, SeekFrom, seek};
use rustix::io::Errno;

use crate::rewrite::layout::Patch;

const CHUNK: u64 = 2 << 20;
const BUFFER: usize = 1 << 18;

/// A copy that has no final name yet.
pub struct Replica {
    source: File,
    pub file: File,
    pub path: PathBuf,
    len: u64,
    is_sparse: bool,
    /// Whether each chunk is copied.
    chunks: Vec<Mutex<bool>>,
}

impl Replica {
    /// Creates the file. Unless the file system can share the source's blocks, nothing is in it yet.
    pub fn begin(from: &Path, to: PathBuf) -> io::Result<Self> {
        let source = File::open(from)?;
        let file = File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&to)?;
        let metadata = source.metadata()?;
        let (len, is_sparse) = (metadata.len(), metadata.blocks() * 512 < metadata.len());
        let is_shared = rustix::fs::ioctl_ficlone(&file, &source).is_ok();
        // Reserving the blocks makes the copy faster.
        let reserve =
            || !is_sparse && rustix::fs::fallocate(&file, FallocateFlags::empty(), 0, len).is_ok();
        if !is_shared && (is_sparse || len > CHUNK) && !reserve() {
            file.set_len(len)?;
        }
        let chunks = (0..len.div_ceil(CHUNK))
            .map(|_| Mutex::new(is_shared))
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
        let replica = Self::begin(from, to)?;
        replica.complete(&|_| true).map(|()| replica)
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
        let chunks =
            (range.start / CHUNK) as usize..range.end.min(self.len).div_ceil(CHUNK) as usize;
        chunks
            .into_iter()
            .try_for_each(|chunk| self.fetch_chunk(chunk).map(drop))
    }

    fn fetch_chunk(&self, chunk: usize) -> io::Result<u64> {
        let mut done = self.chunks[chunk].lock();
        if *done {
            return Ok(0);
        }
        let (start, end) = (
            chunk as u64 * CHUNK,
            self.len.min((chunk as u64 + 1) * CHUNK),
        );
        let mut position = start;
        while position < end {
            let data = match self
                .is_sparse
                .then(|| seek(&self.source, SeekFrom::Data(position)))
            {
                Some(Err(Errno::NXIO)) => break,
                Some(Ok(data)) => data,
                _ => position,
            };
            let hole = self
                .is_sparse
                .then(|| seek(&self.source, SeekFrom::Hole(data)).ok())
                .flatten();
            position = hole.filter(|&hole| hole > data).unwrap_or(end).min(end);
            self.copy_range(data..position, data)?;
        }
        *done = true;
        Ok(end - start)
    }

    fn copy_range(&self, Range { mut start, end }: Range<u64>, mut to: u64) -> io::Result<()> {
        while start < end {
            let wanted = (end - start).min(CHUNK) as usize;
            match rustix::fs::copy_file_range(
                &self.source,
                Some(&mut start),
                &self.file,
                Some(&mut to),
                wanted,
            ) {
                Ok(1..) | Err(Errno::INTR) => {}
                Err(error @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG | Errno::IO)) => {
                    return Err(error.into());
                }
                // Old kernels, sandboxes and pairs of file systems each have their way of saying that they cannot.
                Ok(0) | Err(_) => {
                    let mut buffer = vec![0; wanted.min(BUFFER)];
                    self.source.read_exact_at(&mut buffer, start)?;
                    self.file.write_all_at(&buffer, to)?;
                    (start, to) = (start + buffer.len() as u64, to + buffer.len() as u64);
                }
            }
        }
        Ok(())
    }

    /// It fetches what it overwrites first, so that no chunk lands on the patch afterwards.
    pub fn apply(&self, patch: &Patch) -> io::Result<()> {
        if (patch.keep, patch.len) != (self.len, self.len) {
            self.fetch(patch.keep.saturating_sub(1)..self.len)?;
            self.file.set_len(patch.keep)?;
            self.file.set_len(patch.len)?;
        }
        self.copy_range(
            patch.trailer.clone(),
            patch.len - (patch.trailer.end - patch.trailer.start),
        )?;
        let write = |offset: u64, bytes: &[u8]| {
            self.fetch(offset..offset + bytes.len() as u64)
                .and_then(|()| self.file.write_all_at(bytes, offset))
        };
        let zeros = vec![0; BUFFER];
        for range in &patch.zeros {
            range.clone().step_by(BUFFER).try_for_each(|start| {
                write(start, &zeros[..BUFFER.min((range.end - start) as usize)])
            })?;
        }
        patch
            .writes
            .iter()
            .try_for_each(|(offset, bytes)| write(*offset, bytes))
    }
}
