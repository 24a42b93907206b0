//! A member that we write ourselves.
//!
//! The `zip` crate takes compressed bytes, and a name that is not UTF-8, only from another zip file. So the member is
//! shown to it as one, whose central header carries the name and the attributes.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};
use zip::read::ZipFile;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use crate::package::content::BUFFER;
use crate::package::format::compression::Recoder;
use crate::package::format::deflate::{Deflater, Framing, Splicer, Totals};

/// A local header with no name. The reader takes all else from the central directory.
const LOCAL_HEADER: [u8; 30] = {
    let mut header = [0; 30];
    (header[0], header[1], header[2], header[3]) = (b'P', b'K', 3, 4);
    header
};
const VERSION: u8 = 45;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
const IN_ZIP64: u32 = u32::MAX;
const NAME_IS_UTF8: u16 = 1 << 11;
/// The extra fields with exact times and owners: NTFS's, and Info-ZIP's two. Others describe the old name or bytes.
const KEPT_FIELDS: [u16; 3] = [0x000a, 0x5455, 0x7875];

/// A member's bytes as they are stored, in a scratch file.
pub(super) struct Body {
    path: TempPath,
    method: u16,
    totals: Totals,
}

/// What a member has besides its name and its bytes.
#[derive(Clone)]
pub(super) struct Attributes {
    pub is_stored: bool,
    flags: u16,
    system: u8,
    external: u32,
    time: DateTime,
    extra: Vec<u8>,
}

impl Attributes {
    pub fn of(member: &ZipFile<impl Read>) -> Self {
        Self {
            is_stored: member.compression() == CompressionMethod::Stored,
            flags: member.flags().as_u16() & NAME_IS_UTF8,
            system: member.system().into(),
            external: member.external_attributes(),
            time: member.last_modified().unwrap_or_default(),
            extra: kept_fields(&member.extra_data().unwrap_or_default()),
        }
    }

    /// `mode` includes the type of file.
    pub fn with_mode(&self, mode: u32) -> Self {
        Self {
            system: System::Unix.into(),
            external: mode << 16,
            ..self.clone()
        }
    }
}

/// Each field is a tag, a length, and so many bytes.
fn kept_fields(mut fields: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    while let [a, b, c, d, ..] = *fields
        && let Some((field, rest)) =
            fields.split_at_checked(4 + usize::from(u16::from_le_bytes([c, d])))
    {
        if KEPT_FIELDS.contains(&u16::from_le_bytes([a, b])) {
            kept.extend(field);
        }
        fields = rest;
    }
    kept
}

impl Body {
    pub fn stored(content: impl Read, scratch: &Path) -> io::Result<Self> {
        Self::new(STORED, scratch, |out| {
            let mut content = flate2::CrcReader::new(content);
            let size = io::copy(&mut content, out)?;
            Ok(Totals {
                crc32: content.crc().sum(),
                size,
                compressed: size,
            })
        })
    }

    /// `old` is the deflate stream that it replaces, if there is one.
    pub fn deflated(
        mut content: impl Read,
        old: Option<&mut dyn Read>,
        scratch: &Path,
    ) -> io::Result<Self> {
        Self::new(DEFLATED, scratch, |out| {
            let mut deflater = Deflater::new(out);
            if let Some(old) = old {
                let old = BufReader::with_capacity(BUFFER, old);
                Splicer::new(old, Framing::Bare, &mut deflater).replace(u64::MAX, &mut content)?;
            } else {
                io::copy(
                    &mut BufReader::with_capacity(BUFFER, content),
                    &mut deflater,
                )?;
            }
            deflater.finish()
        })
    }

    fn new(
        method: u16,
        scratch: &Path,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<Totals>,
    ) -> io::Result<Self> {
        let (file, path) = NamedTempFile::new_in(scratch)?.into_parts();
        let mut out = BufWriter::with_capacity(BUFFER, file);
        out.write_all(&LOCAL_HEADER)?;
        let totals = fill(&mut out)?;
        out.flush()?;
        Ok(Self {
            path,
            method,
            totals,
        })
    }

    pub fn copy_into(
        &self,
        writer: &mut ZipWriter<impl Write + Seek>,
        name: &[u8],
        attributes: &Attributes,
    ) -> io::Result<()> {
        let file = File::options().read(true).write(true).open(&self.path)?;
        let offset = LOCAL_HEADER.len() as u64 + self.totals.compressed;
        let directory = self.directory(name, attributes)?;
        let end = end_records(offset, directory.len() as u64);
        // An earlier member with the same body may have left a longer directory.
        file.set_len(offset)?;
        file.write_all_at(&[directory, end].concat(), offset)?;
        let mut single = ZipArchive::new(BufReader::with_capacity(BUFFER, file))?;
        Ok(writer.raw_copy_file(single.by_index_raw(0)?)?)
    }

    /// The one central header, with the sizes in a Zip64 field.
    fn directory(&self, name: &[u8], attributes: &Attributes) -> io::Result<Vec<u8>> {
        let name_len = u16::try_from(name.len()).map_err(io::Error::other)?;
        let extra_len = u16::try_from(20 + attributes.extra.len()).map_err(io::Error::other)?;
        let fields: &[&[u8]] = &[
            b"PK\x01\x02",
            &[VERSION, attributes.system, VERSION, 0], // made by, needed to extract
            &attributes.flags.to_le_bytes(),
            &self.method.to_le_bytes(),
            &attributes.time.timepart().to_le_bytes(),
            &attributes.time.datepart().to_le_bytes(),
            &self.totals.crc32.to_le_bytes(),
            &IN_ZIP64.to_le_bytes(), // compressed size
            &IN_ZIP64.to_le_bytes(), // size
            &name_len.to_le_bytes(),
            &extra_len.to_le_bytes(),
            &[0; 6], // length of the comment, disk, internal attributes
            &attributes.external.to_le_bytes(),
            &0u32.to_le_bytes(), // offset of the local header
            name,
            &[1, 0, 16, 0], // the Zip64 field's tag and length
            &self.totals.size.to_le_bytes(),
            &self.totals.compressed.to_le_bytes(),
            &attributes.extra,
        ];
        Ok(fields.concat())
    }
}

/// The Zip64 end record, its locator, and the plain end record that defers to them.
fn end_records(directory: u64, len: u64) -> Vec<u8> {
    let fields: &[&[u8]] = &[
        b"PK\x06\x06",
        &44u64.to_le_bytes(), // length of the rest of this record
        &[VERSION, 0, VERSION, 0],
        &[0; 8],             // disks
        &1u64.to_le_bytes(), // members on this disk
        &1u64.to_le_bytes(), // members
        &len.to_le_bytes(),
        &directory.to_le_bytes(),
        b"PK\x06\x07",
        &[0; 4], // disk
        &(directory + len).to_le_bytes(),
        &1u32.to_le_bytes(), // disks
        b"PK\x05\x06",
        &[0; 4],     // disks
        &[0xff; 12], // members, twice; length and offset of the directory
        &[0; 2],     // length of the comment
    ];
    fields.concat()
}
