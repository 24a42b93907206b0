//! Mapping files. All of the crate's `unsafe` is here.
#![allow(unsafe_code)]

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use memmap2::Mmap;
use parking_lot::Mutex;

/// Device and inode: what makes two paths one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Inode(u64, u64);

impl Inode {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }
}

/// A file's bytes. No descriptor stays open, so a tree may hold any number of them.
pub struct Mapped {
    map: Mmap,
    pub path: PathBuf,
    pub metadata: Metadata,
    checksum: OnceLock<u32>,
    xxh128: OnceLock<u128>,
}

/// How much of a file is in memory at once while all of it is read.
const STEP: usize = 2 << 20;

/// So much is still in the processor's cache when it is read a second time.
const PIECE: usize = 512 << 10;

/// Any read of a file this small brings all of it back, so giving back a part is not worth the call.
const MAPPED_BY_A_FAULT: usize = 64 << 10;

/// Every live mapping, so that a bus error can be traced to its file.
static LIVE: Mutex<Vec<Weak<Mapped>>> = Mutex::new(Vec::new());

impl Mapped {
    pub fn open(path: &Path) -> io::Result<Arc<Self>> {
        // Without O_NONBLOCK, opening a FIFO would wait for a writer.
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        // SAFETY: the map is read-only, and every access to it is bounds-checked. Another process may still
        // change the file: `is_unchanged` catches that before a commit, and the binary handles SIGBUS.
        let map = unsafe { Mmap::map(&file)? };
        let mapped = Arc::new(Self {
            map,
            path: path.to_owned(),
            metadata,
            checksum: OnceLock::new(),
            xxh128: OnceLock::new(),
        });
        let mut live = LIVE.lock();
        if live.len() == live.capacity() {
            live.retain(|entry| entry.strong_count() > 0);
        }
        live.push(Arc::downgrade(&mapped));
        Ok(mapped)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    pub fn inode(&self) -> Inode {
        Inode::of(&self.metadata)
    }

    /// Whether the path still names the file as it was mapped.
    pub fn is_unchanged(&self) -> bool {
        let stamp = |m: &Metadata| (Inode::of(m), m.len(), m.mtime(), m.mtime_nsec());
        self.path
            .metadata()
            .is_ok_and(|now| stamp(&now) == stamp(&self.metadata))
    }

    /// Gives back the pages that were read, so that memory does not grow with the number of files.
    pub fn release(&self) {
        // SAFETY: a shared, read-only mapping of a file reads the same after MADV_DONTNEED.
        _ = unsafe {
            self.map
                .unchecked_advise(memmap2::UncheckedAdvice::DontNeed)
        };
    }

    /// The same for a stretch that has been read, while other threads may be reading the rest.
    pub fn release_range(&self, range: Range<usize>) {
        if self.map.len() <= MAPPED_BY_A_FAULT {
            return;
        }
        let advice = memmap2::UncheckedAdvice::DontNeed;
        let end = range.end.min(self.map.len());
        let start = range.start.min(end);
        // SAFETY: as for `release`, and the range lies within the map.
        _ = unsafe { self.map.unchecked_advise_range(advice, start, end - start) };
    }

    /// It tells builds apart, and is no defence against forgery.
    pub fn checksum(&self) -> u32 {
        *self.checksum.get_or_init(|| {
            let mut hasher = crc32fast::Hasher::new();
            self.in_pieces(|_, piece| hasher.update(piece));
            hasher.finalize()
        })
    }

    /// As `xxhsum -H2` prints it. It is worked out once.
    pub fn xxh128(&self) -> u128 {
        self.xxh128_with(|_, _| {})
    }

    /// The same, with each piece and its offset handed on. Hashing and copying both wait mostly for memory, so
    /// they take little longer together than one does alone.
    pub fn xxh128_with(&self, mut after: impl FnMut(u64, &[u8])) -> u128 {
        *self.xxh128.get_or_init(|| {
            let mut hasher = twox_hash::XxHash3_128::new();
            self.in_pieces(|offset, piece| {
                hasher.write(piece);
                after(offset, piece);
            });
            hasher.finish_128()
        })
    }

    fn in_pieces(&self, mut visit: impl FnMut(u64, &[u8])) {
        for (stretch, start) in self.map.chunks(STEP).zip((0..).step_by(STEP)) {
            for (piece, offset) in stretch.chunks(PIECE).zip((start..).step_by(PIECE)) {
                visit(offset as u64, piece);
            }
            self.release_range(start..start + STEP);
        }
    }

    /// Whether two files hold the same bytes.
    pub fn same_bytes(&self, other: &Self) -> bool {
        let equal = |(a, b): (&[u8], &[u8])| {
            let equal = a == b;
            self.release();
            other.release();
            equal
        };
        self.inode() == other.inode()
            || self.map.len() == other.map.len()
                && self.map.chunks(STEP).zip(other.map.chunks(STEP)).all(equal)
    }
}

/// The mapped files that have changed since, and so may have raised SIGBUS.
pub fn shrunken_files() -> Vec<PathBuf> {
    let live = LIVE.lock();
    live.iter()
        .filter_map(Weak::upgrade)
        .filter(|file| !file.is_unchanged())
        .map(|file| file.path.clone())
        .collect()
}

/// Takes SIGBUS from Rust's stack-overflow handler, which would end the process before another could clean up.
pub fn release_bus_error() {
    // SAFETY: restoring a default disposition runs no code of ours. A mapped file that shrinks raises SIGBUS.
    unsafe { libc::signal(libc::SIGBUS, libc::SIG_DFL) };
}
