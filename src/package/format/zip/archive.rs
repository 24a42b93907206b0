//! An open zip file that several threads can read at once, each at a position of its own.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use zip::ZipArchive;

use super::records::{Header, NAME_IS_UTF8};

/// A clone shares the list of members, which is long to read.
#[derive(Clone)]
pub(in crate::package::format) struct Archive {
    pub zip: ZipArchive<Source>,
    file: Arc<File>,
}

impl Archive {
    /// pip reads a member's central header and uv its local one, so where they differ there is no right output.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = Arc::new(File::open(path)?);
        let mut zip = ZipArchive::new(Source::new(Arc::clone(&file)))?;
        if zip.has_duplicate_names() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        zip.validate_header_consistency()?;
        Ok(Self { zip, file })
    }

    /// What the two headers of a member say. The crate gives the extra fields only as it understood them.
    pub fn header(&self, index: usize) -> io::Result<Header> {
        let member = self.zip.by_index_data(index)?;
        let read = |at: u64, len: u64| {
            let mut bytes = vec![0; len as usize];
            self.file.read_exact_at(&mut bytes, at).map(|()| bytes)
        };
        let half = |bytes: &[u8], at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        // The fixed part of a header, with the lengths of the name and the extra fields that follow it.
        let header_at = |start: u64, len: u64, lengths: usize| {
            let fixed = read(start, len)?;
            let name_len = u64::from(half(&fixed, lengths));
            let extra = read(start + len + name_len, half(&fixed, lengths + 2).into())?;
            io::Result::Ok((fixed, extra))
        };
        let (_, local_extra) = header_at(member.header_start(), 30, 26)?;
        let (central, central_extra) = header_at(member.central_header_start(), 46, 28)?;
        Ok(Header {
            name: member.name_raw().to_vec(),
            system: member.system().into(),
            flags: member.flags().as_u16() & NAME_IS_UTF8,
            method: half(&central, 10),
            modified: [central[12], central[13], central[14], central[15]],
            crc32: member.crc32(),
            size: member.size(),
            compressed: member.compressed_size(),
            external: member.external_attributes(),
            local_extra,
            central_extra,
            comment: member.comment_raw().to_vec(),
        })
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
