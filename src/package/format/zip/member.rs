//! The bytes of a member that we write ourselves. They wait in a scratch file, since a header gives their size first.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use super::records::{DEFLATED, Header, STORED, Writer};
use crate::package::content::BUFFER;
use crate::package::format::deflate::{Deflater, Framing, Splicer, Totals};
use crate::package::format::recoder::Recoder;

pub(in crate::package::format) struct Body {
    path: TempPath,
    method: u16,
    totals: Totals,
}

impl Body {
    pub fn stored(
        scratch: &Path,
        fill: impl FnOnce(&mut flate2::CrcWriter<&mut BufWriter<File>>) -> io::Result<()>,
    ) -> io::Result<Self> {
        Self::new(STORED, scratch, |out| {
            let mut summed = flate2::CrcWriter::new(out);
            fill(&mut summed)?;
            summed.flush()?;
            let size = summed.get_ref().get_ref().metadata()?.len();
            Ok(Totals {
                crc32: summed.crc().sum(),
                size,
                compressed: size,
            })
        })
    }

    /// `old` is the deflate stream that it replaces, if there is one.
    pub(super) fn deflated(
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
        let totals = fill(&mut out)?;
        out.flush()?;
        Ok(Self {
            path,
            method,
            totals,
        })
    }

    /// `like` has the member's name, time and mode.
    pub fn add_to(&self, writer: &mut Writer, like: Header) -> io::Result<()> {
        let header = Header {
            method: self.method,
            crc32: self.totals.crc32,
            size: self.totals.size,
            compressed: self.totals.compressed,
            ..like
        };
        writer.add(&header, File::open(&self.path)?)
    }
}
