//! A member that we have compressed ourselves, on every core.
//!
//! The `zip` crate takes compressed bytes only from another zip file. So they are shown to it as one, with a single
//! member, whose headers carry the mode and the time.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use zip::{DateTime, ZipArchive, ZipWriter};

use crate::package::content::{BUFFER, Content};
use crate::package::format::compression::Recoder;
use crate::package::format::deflate::{Deflater, Framing, Splicer, Totals};
use crate::package::format::unpack::Reported;
use crate::progress::Progress;

/// A local header with no name. The reader takes all else from the central directory.
const LOCAL_HEADER: [u8; 30] = {
    let mut header = [0; 30];
    (header[0], header[1], header[2], header[3]) = (b'P', b'K', 3, 4);
    header
};
const VERSION: u8 = 45;
const DEFLATE: u16 = 8;
const IN_ZIP64: u32 = u32::MAX;

pub(super) struct Deflated {
    path: std::path::PathBuf,
    totals: Totals,
}

/// What a member has besides its name and its bytes.
#[derive(Clone, Copy)]
pub(super) struct Attributes {
    pub system: u8,
    pub external: u32,
    pub time: DateTime,
}

impl Deflated {
    /// `old` is the deflate stream that it replaces, if there is one.
    pub fn new(
        content: &Content,
        old: Option<impl Read>,
        path: &Path,
        progress: &dyn Progress,
    ) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(BUFFER, File::create_new(path)?);
        out.write_all(&LOCAL_HEADER)?;
        let mut deflater = Deflater::new(&mut out);
        let mut source = Reported(content.open()?, progress);
        match old {
            Some(old) => {
                let old = BufReader::with_capacity(BUFFER, old);
                Splicer::new(old, Framing::Bare, &mut deflater).replace(u64::MAX, &mut source)?;
            }
            None => _ = io::copy(&mut BufReader::with_capacity(BUFFER, source), &mut deflater)?,
        }
        let totals = deflater.finish()?;
        out.flush()?;
        let path = path.to_owned();
        Ok(Self { path, totals })
    }

    pub fn copy_into(
        &self,
        writer: &mut ZipWriter<impl Write + Seek>,
        name: &str,
        attributes: Attributes,
    ) -> io::Result<()> {
        let file = File::options().read(true).write(true).open(&self.path)?;
        let offset = LOCAL_HEADER.len() as u64 + self.totals.compressed;
        let directory = self.directory(attributes);
        let end = end_records(offset, directory.len() as u64);
        file.write_all_at(&[directory, end].concat(), offset)?;
        let mut single = ZipArchive::new(BufReader::with_capacity(BUFFER, file))?;
        Ok(writer.raw_copy_file_rename(single.by_index_raw(0)?, name)?)
    }

    /// The one central header, with the sizes in a Zip64 field.
    fn directory(&self, attributes: Attributes) -> Vec<u8> {
        let fields: &[&[u8]] = &[
            b"PK\x01\x02",
            &[VERSION, attributes.system, VERSION, 0], // made by, needed to extract
            &0u16.to_le_bytes(),                       // flags
            &DEFLATE.to_le_bytes(),
            &attributes.time.timepart().to_le_bytes(),
            &attributes.time.datepart().to_le_bytes(),
            &self.totals.crc32.to_le_bytes(),
            &IN_ZIP64.to_le_bytes(), // compressed size
            &IN_ZIP64.to_le_bytes(), // size
            &0u16.to_le_bytes(),     // length of the name
            &20u16.to_le_bytes(),    // length of the Zip64 field
            &[0; 6],                 // length of the comment, disk, internal attributes
            &attributes.external.to_le_bytes(),
            &0u32.to_le_bytes(), // offset of the local header
            &[1, 0, 16, 0],      // the Zip64 field's tag and length
            &self.totals.size.to_le_bytes(),
            &self.totals.compressed.to_le_bytes(),
        ];
        fields.concat()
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
