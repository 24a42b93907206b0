//! The new bytes of a package's member, with the digests that manifests record.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use sha2::Digest;

pub(super) const BUFFER: usize = 1 << 18;

pub struct Content {
    body: Body,
    sha256: OnceLock<Vec<u8>>,
    /// Whether it is a finished file that has no name yet.
    is_nameless: AtomicBool,
}

enum Body {
    File(PathBuf),
    Text(Vec<u8>),
}

impl Content {
    pub(super) fn made(path: &Path) -> Arc<Self> {
        Self::new(Body::File(path.to_owned()), true)
    }

    /// A file of the input, which stays as it is.
    pub(super) fn original(path: &Path) -> Arc<Self> {
        Self::new(Body::File(path.to_owned()), false)
    }

    pub(super) fn text(bytes: Vec<u8>) -> Arc<Self> {
        Self::new(Body::Text(bytes), false)
    }

    fn new(body: Body, is_nameless: bool) -> Arc<Self> {
        Arc::new(Self {
            body,
            sha256: OnceLock::new(),
            is_nameless: AtomicBool::new(is_nameless),
        })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.body {
            Body::File(path) => Some(path),
            Body::Text(_) => None,
        }
    }

    pub(super) fn as_text(&self) -> Option<&[u8]> {
        match &self.body {
            Body::Text(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The finished file itself, for the first who asks. Two copies of a library must not become one inode.
    pub(super) fn take(&self) -> Option<&Path> {
        self.path()
            .filter(|_| self.is_nameless.swap(false, Ordering::Relaxed))
    }

    pub(super) fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        match &self.body {
            Body::File(path) => Ok(Box::new(BufReader::with_capacity(
                BUFFER,
                File::open(path)?,
            ))),
            Body::Text(bytes) => Ok(Box::new(&bytes[..])),
        }
    }

    pub(super) fn size(&self) -> io::Result<u64> {
        match &self.body {
            Body::File(path) => Ok(path.metadata()?.len()),
            Body::Text(bytes) => Ok(bytes.len() as u64),
        }
    }

    pub(super) fn sha256(&self) -> io::Result<&[u8]> {
        if let Some(digest) = self.sha256.get() {
            return Ok(digest);
        }
        let digest = digest::<sha2::Sha256>(self.open()?)?;
        Ok(self.sha256.get_or_init(|| digest))
    }

    pub(super) fn md5(&self) -> io::Result<Vec<u8>> {
        digest::<md5::Md5>(self.open()?)
    }
}

fn digest<D: Digest>(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut hasher = D::new();
    let mut buffer = vec![0; BUFFER];
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().to_vec()),
            len => hasher.update(&buffer[..len]),
        }
    }
}

/// As `sha256sum` prints it.
pub fn sha256_of(path: &Path) -> io::Result<String> {
    Ok(hex(Content::original(path).sha256()?))
}

pub(super) fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
