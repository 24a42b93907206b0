//! The records of a zip file, as PKWARE's APPNOTE has them.
//!
//! Both headers of a member are written from one `Header`, so they cannot disagree. A Zip64 field holds exactly the
//! values whose 32-bit fields are full (4.5.3), and uv refuses a wheel in which it holds more. The `zip` crate's
//! writer carries such a field over from the member that it copies, which is why it is only used for reading.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};

use crate::package::content::BUFFER;

pub(super) const STORED: u16 = 0;
pub(super) const DEFLATED: u16 = 8;
pub(super) const NAME_IS_UTF8: u16 = 1 << 11;
/// The version of the specification that it takes to read deflate, and Zip64.
const PLAIN_VERSION: u8 = 20;
const ZIP64_VERSION: u8 = 45;
const UNIX: u8 = 3;
/// A field with this value defers to Zip64.
const FULL: u64 = u32::MAX as u64;
const ZIP64_FIELD: u16 = 1;
/// The extra fields with exact times and owners: NTFS's, and Info-ZIP's two. Others describe the old name or bytes.
const LASTING_FIELDS: [u16; 3] = [0x000a, 0x5455, 0x7875];

#[derive(Clone)]
pub(in crate::package::format) struct Header {
    pub name: Vec<u8>,
    pub(super) system: u8,
    pub(super) flags: u16,
    pub(super) method: u16,
    /// MS-DOS's time and date.
    pub(super) modified: [u8; 4],
    pub(super) crc32: u32,
    pub(super) size: u64,
    pub(super) compressed: u64,
    pub(super) external: u32,
    pub(super) local_extra: Vec<u8>,
    pub(super) central_extra: Vec<u8>,
    pub(super) comment: Vec<u8>,
}

impl Header {
    /// For a member with this one's time, owner and mode, and other bytes.
    pub fn for_member(&self, name: Vec<u8>) -> Self {
        let lasts = |tag| LASTING_FIELDS.contains(&tag);
        Self {
            name,
            local_extra: fields(&self.local_extra, lasts),
            central_extra: fields(&self.central_extra, lasts),
            ..self.clone()
        }
    }

    /// `mode` includes the type of file.
    pub(super) fn with_mode(self, mode: u32) -> Self {
        Self {
            system: UNIX,
            external: mode << 16,
            ..self
        }
    }
}

/// Each extra field is a tag, a length, and so many bytes.
fn fields(mut extra: &[u8], is_wanted: impl Fn(u16) -> bool) -> Vec<u8> {
    let mut kept = Vec::new();
    while let [a, b, c, d, ..] = *extra
        && let Some((field, rest)) =
            extra.split_at_checked(4 + usize::from(u16::from_le_bytes([c, d])))
    {
        if is_wanted(u16::from_le_bytes([a, b])) {
            kept.extend(field);
        }
        extra = rest;
    }
    kept
}

/// The extra fields, with a Zip64 field of just these values.
fn with_zip64(extra: &[u8], values: &[u64]) -> Vec<u8> {
    let mut all = Vec::new();
    if !values.is_empty() {
        all.extend(ZIP64_FIELD.to_le_bytes());
        all.extend((8 * values.len() as u16).to_le_bytes());
        all.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }
    all.extend(fields(extra, |tag| tag != ZIP64_FIELD));
    all
}

fn length(bytes: &[u8]) -> io::Result<[u8; 2]> {
    let len = u16::try_from(bytes.len()).map_err(io::Error::other)?;
    Ok(len.to_le_bytes())
}

fn narrow(value: u64) -> [u8; 4] {
    (value.min(FULL) as u32).to_le_bytes()
}

pub(in crate::package::format) struct Writer {
    out: BufWriter<File>,
    position: u64,
    directory: Vec<u8>,
    members: u64,
}

impl Writer {
    pub fn new(file: File) -> Self {
        Self {
            out: BufWriter::with_capacity(BUFFER, file),
            position: 0,
            directory: Vec::new(),
            members: 0,
        }
    }

    /// `stored` are the member's bytes, compressed as its header says.
    pub fn add(&mut self, header: &Header, mut stored: impl Read) -> io::Result<()> {
        // A local header has both sizes in Zip64 or neither, and the central one does as it does.
        let is_large = header.size.max(header.compressed) >= FULL;
        let mut wide = Vec::new();
        let mut sizes = [narrow(header.compressed), narrow(header.size)];
        if is_large {
            wide.extend([header.size, header.compressed]);
            sizes = [narrow(FULL); 2];
        }
        let local_extra = with_zip64(&header.local_extra, &wide);
        if self.position >= FULL {
            wide.push(self.position);
        }
        let central_extra = with_zip64(&header.central_extra, &wide);
        let version = if wide.is_empty() {
            PLAIN_VERSION
        } else {
            ZIP64_VERSION
        };
        let shared: &[&[u8]] = &[
            &[version, 0], // needed to extract
            &header.flags.to_le_bytes(),
            &header.method.to_le_bytes(),
            &header.modified,
            &header.crc32.to_le_bytes(),
            sizes.as_flattened(),
            &length(&header.name)?,
        ];
        let shared = shared.concat();
        let local: &[&[u8]] = &[
            b"PK\x03\x04",
            &shared,
            &length(&local_extra)?,
            &header.name,
            &local_extra,
        ];
        let central: &[&[u8]] = &[
            b"PK\x01\x02",
            &[version, header.system], // made by
            &shared,
            &length(&central_extra)?,
            &length(&header.comment)?,
            &[0; 4], // disk, internal attributes
            &header.external.to_le_bytes(),
            &narrow(self.position),
            &header.name,
            &central_extra,
            &header.comment,
        ];
        let local = local.concat();
        self.out.write_all(&local)?;
        if io::copy(&mut stored, &mut self.out)? != header.compressed {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.position += local.len() as u64 + header.compressed;
        self.directory.extend(central.concat());
        self.members += 1;
        Ok(())
    }

    pub fn finish(mut self, comment: &[u8]) -> io::Result<()> {
        self.out.write_all(&self.directory)?;
        let len = self.directory.len() as u64;
        let members = u16::try_from(self.members).unwrap_or(u16::MAX);
        if members == u16::MAX || len.max(self.position) >= FULL {
            let zip64: &[&[u8]] = &[
                b"PK\x06\x06",
                &44u64.to_le_bytes(), // length of the rest of this record
                &[ZIP64_VERSION, UNIX, ZIP64_VERSION, 0],
                &[0; 8],                     // disks
                &self.members.to_le_bytes(), // on this disk
                &self.members.to_le_bytes(),
                &len.to_le_bytes(),
                &self.position.to_le_bytes(),
                b"PK\x06\x07",
                &[0; 4], // disk
                &(self.position + len).to_le_bytes(),
                &1u32.to_le_bytes(), // disks
            ];
            self.out.write_all(&zip64.concat())?;
        }
        let end: &[&[u8]] = &[
            b"PK\x05\x06",
            &[0; 4],                // disks
            &members.to_le_bytes(), // on this disk
            &members.to_le_bytes(),
            &narrow(len),
            &narrow(self.position),
            &length(comment)?,
            comment,
        ];
        self.out.write_all(&end.concat())?;
        self.out.flush()
    }
}
