//! An open zip file that several threads can read at once, each at a position of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use zip::ZipArchive;

/// A clone shares the list of members, which is long to read.
#[derive(Clone)]
pub(in crate::package::format) struct Archive(pub ZipArchive<Source>);

impl Archive {
    pub fn open(path: &Path) -> io::Result<Self> {
        let source = Source::new(Arc::new(File::open(path)?));
        Ok(Self(ZipArchive::new(source)?))
    }
}

pub(in crate::package::format) struct Source(BufReader<Cursor>);

struct Cursor {
    file: Arc<File>,
    position: u64,
}

impl Source {
    /// Small enough to be cheap for each of ten thousand headers, of which only the first bytes are read.
    const BUFFER: usize = 16 << 10;

    fn new(file: Arc<File>) -> Self {
        let cursor = Cursor { file, position: 0 };
        Self(BufReader::with_capacity(Self::BUFFER, cursor))
    }
}

impl Clone for Source {
    fn clone(&self) -> Self {
        Self::new(Arc::clone(&self.0.get_ref().file))
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Source {
    /// Keeps the buffer where it can: the next member is usually in it.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let now = self.0.stream_position()?;
        let distance = match to {
            SeekFrom::Start(position) => (position as i64).wrapping_sub(now as i64),
            SeekFrom::Current(distance) => distance,
            SeekFrom::End(_) => return self.0.seek(to),
        };
        self.0.seek_relative(distance)?;
        self.0.stream_position()
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read_at(buffer, self.position)?;
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => self.file.metadata()?.len().checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
