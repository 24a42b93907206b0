//! The relocations of a little-endian 64-bit file, which is all that `fuse` takes. DT_RELR has the
//! relative ones as a bitmap, with each addend in the word that it applies to.

use object::elf::{self, RelocationType};
use object::write::elf::Rel;

use super::{Extent, Image, Parsed};

impl Image {
    pub fn packed_table(&self) -> Parsed<Option<Extent>> {
        match (self.tag(elf::DT_RELR), self.tag(elf::DT_RELRSZ)) {
            (Some(address), Some(size @ 1..)) => self.extent(address, size, ".relr.dyn").map(Some),
            _ => Ok(None),
        }
    }

    /// The entries of DT_RELR, as DT_RELA would have them.
    pub fn packed_relocations(&self, r_type: RelocationType) -> Parsed<Vec<Rel>> {
        let table = self.read(self.packed_table()?.unwrap_or_default());
        let mut relocations = Vec::new();
        let mut next = 0u64;
        for entry in table.as_chunks().0 {
            // An even entry is an address. An odd one has a bit for each of the 63 words that follow.
            let entry = u64::from_le_bytes(*entry);
            let (start, bits, words) = match entry & 1 {
                0 => (entry, 1, 1),
                _ => (next, entry >> 1, 63),
            };
            for word in (0..words).filter(|word| bits >> word & 1 != 0) {
                let r_offset = start.wrapping_add(8 * word);
                let r_addend = self.word_at(r_offset)? as i64;
                relocations.push(Rel {
                    r_offset,
                    r_sym: 0,
                    r_type,
                    r_addend,
                });
            }
            next = start.wrapping_add(8 * words);
        }
        Ok(relocations)
    }

    /// A table with addends. It is read a few times faster than by `decode_relocations`, which is
    /// for any width and byte order.
    #[inline]
    pub fn rela_entries(&self, table: Extent) -> impl Iterator<Item = Rel> {
        let words = self.read(table).as_chunks::<8>().0;
        words.as_chunks::<3>().0.iter().map(|entry| {
            let [r_offset, info, addend] = entry.map(u64::from_le_bytes);
            Rel {
                r_offset,
                r_sym: (info >> 32) as u32,
                r_type: RelocationType(info as u32),
                r_addend: addend as i64,
            }
        })
    }

    /// The word that the file has at an address, before any relocation.
    pub fn word_at(&self, address: u64) -> Parsed<u64> {
        let bytes = self.read(self.extent(address, 8, "a relocated word")?);
        Ok(bytes
            .first_chunk()
            .map_or(0, |word| u64::from_le_bytes(*word)))
    }
}
