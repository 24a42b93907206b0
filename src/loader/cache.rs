//! `ld.so.cache`: ldconfig's index from library names to paths.

use foldhash::HashMap;
use scroll::{Endian, Pread};

const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER: usize = 48;
const ENTRY: usize = 24;
const EXTENSION_MAGIC: u32 = 0xeaa4_2174;
const HWCAPS_TAG: u32 = 1;
/// The upper half of an entry's `hwcap` when its lower half indexes the glibc-hwcaps names.
const HWCAPS_MARK: u64 = 1 << 30;
const MAX_PATH: usize = 4096;

#[derive(Default)]
pub struct Cache {
    bytes: Vec<u8>,
    /// For the hash of each name, its entries in the file's order.
    entries: HashMap<u32, Vec<Entry>>,
}

/// Offsets of strings.
struct Entry {
    name: usize,
    path: usize,
    hwcaps: Option<usize>,
}

impl Cache {
    /// A cache that does not parse is empty, as it is to the loader.
    pub fn parse(mut bytes: Vec<u8>, big_endian: bool) -> Self {
        let endian = Endian::from(!big_endian);
        // Until glibc 2.32, a table in the old format came first.
        let mut base = 0;
        if bytes.starts_with(OLD_MAGIC) {
            let end = 16 + 12 * bytes.pread_with::<u32>(12, endian).unwrap_or(0) as usize;
            let holds_new = |&start: &usize| {
                bytes
                    .get(start..)
                    .is_some_and(|rest| rest.starts_with(MAGIC))
            };
            base = [end, end.next_multiple_of(8)]
                .into_iter()
                .find(holds_new)
                .unwrap_or(0);
            bytes.drain(..base);
        }
        let mut cache = Self {
            bytes,
            entries: HashMap::default(),
        };
        for entry in cache.read_entries(endian, base).unwrap_or_default() {
            cache
                .entries
                .entry(object::elf::gnu_hash(cache.string(entry.name)))
                .or_default()
                .push(entry);
        }
        cache
    }

    /// The extensions count their offsets from the start of the file, `base` bytes earlier.
    fn read_entries(&self, endian: Endian, base: usize) -> Option<Vec<Entry>> {
        let word = |offset: usize| {
            self.bytes
                .pread_with::<u32>(offset, endian)
                .ok()
                .map(|word| word as usize)
        };
        self.bytes.strip_prefix(MAGIC)?;
        let place = |offset| word(offset)?.checked_sub(base);
        let extension = place(32).filter(|&start| word(start) == Some(EXTENSION_MAGIC as usize));
        let hwcaps_names = extension.and_then(|start| {
            let sections = (0..word(start + 4)?)
                .map(|n| start + 8 + 16 * n)
                .take_while(|&at| at < self.bytes.len());
            sections
                .into_iter()
                .find(|&at| word(at) == Some(HWCAPS_TAG as usize))
                .and_then(|at| place(at + 8))
        });
        let mut entries = Vec::new();
        for at in (0..word(MAGIC.len())?).map(|n| HEADER + ENTRY * n) {
            let hwcap: u64 = self.bytes.pread_with(at + 16, endian).ok()?;
            let hwcaps = match hwcap >> 32 & !0x3ff {
                HWCAPS_MARK => Some(word(hwcaps_names? + 4 * (hwcap as u32 as usize))?),
                _ if hwcap == 0 => None,
                // The older kind of hardware subfolder, which glibc 2.37 dropped.
                _ => continue,
            };
            entries.push(Entry {
                name: word(at + 4)?,
                path: word(at + 8)?,
                hwcaps,
            });
        }
        Some(entries)
    }

    fn string(&self, offset: usize) -> &[u8] {
        let rest = self.bytes.get(offset..).unwrap_or_default();
        memchr::memchr(0, &rest[..rest.len().min(MAX_PATH)]).map_or(&[], |end| &rest[..end])
    }

    /// The paths listed for a name, best first. `levels` are the usable glibc-hwcaps folders, best first.
    pub fn paths(&self, name: &[u8], levels: impl FnOnce() -> Vec<&'static str>) -> Vec<&[u8]> {
        let levels = std::cell::LazyCell::new(levels);
        let rank = |entry: &Entry| match entry.hwcaps {
            Some(folder) => levels
                .iter()
                .position(|level| level.as_bytes() == self.string(folder)),
            None => Some(usize::MAX),
        };
        let entries = self
            .entries
            .get(&object::elf::gnu_hash(name))
            .into_iter()
            .flatten();
        let mut usable: Vec<_> = entries
            .filter(|e| self.string(e.name) == name)
            .filter_map(|e| Some((rank(e)?, e.path)))
            .collect();
        usable.sort_by_key(|entry| entry.0);
        usable
            .into_iter()
            .map(|entry| self.string(entry.1))
            .collect()
    }
}
