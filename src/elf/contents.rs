//! What a section holds once it is decompressed. Only little-endian 64-bit files are read here.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::ZlibDecoder;
use object::elf;
use object::write::elf::SectionHeader;

use super::Image;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Compression {
    Zstd,
    Zlib,
}

impl Image {
    /// Its name, with the `.zdebug_info` of older toolchains spelled `.debug_info`.
    pub fn plain_section_name(&self, section: &SectionHeader) -> Cow<'_, [u8]> {
        let name = self.section_name(section);
        match name.strip_prefix(b".zdebug") {
            Some(rest) => [b".debug", rest].concat().into(),
            None => name.into(),
        }
    }

    /// The first section of that plain name that has any bytes.
    pub fn section_named(&self, name: &str) -> Option<&SectionHeader> {
        self.sections.iter().find(|section| {
            *self.plain_section_name(section) == *name.as_bytes()
                && !Self::section_range(section).is_empty()
        })
    }

    pub fn compression(&self, section: &SectionHeader) -> Option<Compression> {
        self.compressed(section).map(|(method, ..)| method)
    }

    /// `None` if it is damaged, or compressed by an unknown method.
    pub fn contents(&self, section: &SectionHeader) -> Option<Cow<'_, [u8]>> {
        let Some((method, size, stream)) = self.compressed(section) else {
            let is_plain = !section.sh_flags.contains(elf::SHF_COMPRESSED);
            return is_plain.then(|| self.slice(Self::section_range(section)).into());
        };
        let decoder: Box<dyn Read> = match method {
            Compression::Zlib => Box::new(ZlibDecoder::new(stream)),
            Compression::Zstd => Box::new(zstd::Decoder::with_buffer(stream).ok()?),
        };
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size.try_into().ok()?).ok()?;
        decoder.take(size).read_to_end(&mut bytes).ok()?;
        (bytes.len() as u64 == size).then_some(bytes.into())
    }

    /// The method, the size that is stated, and the stream.
    fn compressed(&self, section: &SectionHeader) -> Option<(Compression, u64, &[u8])> {
        let bytes = self.slice(Self::section_range(section));
        if self.section_name(section).starts_with(b".zdebug") {
            let (size, stream) = bytes.strip_prefix(b"ZLIB")?.split_first_chunk()?;
            return Some((Compression::Zlib, u64::from_be_bytes(*size), stream));
        }
        if !section.sh_flags.contains(elf::SHF_COMPRESSED) {
            return None;
        }
        let (header, stream) = bytes.split_first_chunk::<24>()?;
        let method = match header[..4] {
            [1, 0, 0, 0] => Compression::Zlib,
            [2, 0, 0, 0] => Compression::Zstd,
            _ => return None,
        };
        Some((
            method,
            u64::from_le_bytes(*header[8..].first_chunk()?),
            stream,
        ))
    }
}
