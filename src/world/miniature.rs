//! Worlds for unit tests, made with no compiler. A file has the loader's tables, strings, and no code.

use std::sync::Arc;

use object::elf;
use tempfile::TempDir;

use super::{Lookups, Member, NoTexts, Seen, Set, Setting, World};
use crate::elf::{Image, Mapped};
use crate::loader::{Loader, SearchOptions};
use crate::origin::Catalogue;

/// The files of one folder, which is edited in place.
pub struct Miniature {
    pub folder: TempDir,
    pub set: Set,
    pub seen: Seen,
}

impl Miniature {
    /// Each line is a file's name, and then its words: `needs:LIBRARY`, `defines:FUNCTION`,
    /// `variable:NAME`, `uses:NAME` and `string:TEXT`. With `excluded` it is no member.
    pub fn of(lines: &[impl AsRef<str>]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let mut set = Set::default();
        for line in lines {
            let (name, words) = line.as_ref().split_once(' ').unwrap();
            let path = home.join(name);
            std::fs::write(&path, library(name, words)).unwrap();
            let member = Member {
                image: Arc::new(Image::parse(Mapped::open(&path).unwrap()).unwrap()),
                path,
                label: name.into(),
                folders: vec![home.clone()],
                setting: Setting::Folder,
                distribution: None,
                is_brought_in: false,
            };
            if words.contains("excluded") {
                set.bystanders.push(member);
            } else {
                set.members.push(member);
            }
        }
        Self {
            folder,
            set,
            seen: Seen::default(),
        }
    }

    pub fn with_world<T>(&self, ask: impl FnOnce(&World) -> T) -> T {
        let catalogue = Catalogue::load(&[]).unwrap();
        let lookups = Lookups::new(&catalogue, &NoTexts, &self.seen);
        let loader = self.set.loader(&self.loader());
        ask(&World::new(&self.set, &loader, &lookups).unwrap())
    }

    /// One that finds none of this machine's libraries.
    pub fn loader(&self) -> Loader {
        let sysroot = Some(self.folder.path().to_owned());
        let loader = Loader::new(&SearchOptions {
            sysroot,
            ..SearchOptions::default()
        })
        .unwrap();
        for file in self.set.members.iter().chain(&self.set.bystanders) {
            loader.adopt(file.image.file.inode(), &file.image);
        }
        loader
    }
}

/// Each table has a page of its own, whose address is its offset.
const PAGE: u64 = 0x1000;
const STRINGS: u64 = PAGE;
const SYMBOLS: u64 = 2 * PAGE;
const HASH: u64 = 3 * PAGE;
const RELOCATIONS: u64 = 4 * PAGE;
const DYNAMIC: u64 = 5 * PAGE;
const CONSTANTS: u64 = 6 * PAGE;
const DATA: u64 = 7 * PAGE;
const END: u64 = 8 * PAGE;

/// An x86-64 library with RUNPATH `$ORIGIN`.
fn library(soname: &str, words: &str) -> Vec<u8> {
    let values = |key: &'static str| {
        words
            .split(' ')
            .filter_map(move |word| word.strip_prefix(key))
    };
    let mut strings = vec![0];
    let mut string = |text: &str| {
        strings.extend(text.bytes().chain([0]));
        (strings.len() - text.len() - 1) as u64
    };

    let mut kinds: Vec<(&str, elf::SymbolType, u64)> = Vec::new();
    kinds.extend(values("defines:").map(|name| (name, elf::STT_FUNC, 1)));
    kinds.extend(values("variable:").map(|name| (name, elf::STT_OBJECT, 1)));
    let mut relocations = Vec::new();
    for name in values("uses:") {
        let known = kinds.iter().position(|kind| kind.0 == name);
        let index = known.unwrap_or(kinds.len()) as u64 + 1;
        kinds.extend(known.is_none().then_some((name, elf::STT_NOTYPE, 0)));
        relocations.extend([
            END - 8 * index,
            index << 32 | u64::from(elf::R_X86_64_GLOB_DAT.0),
            0,
        ]);
    }
    let mut symbols = vec![0; 3];
    for (&(name, kind, section), index) in kinds.iter().zip(1..) {
        let info = u64::from((elf::STB_GLOBAL | kind).0);
        symbols.extend([
            string(name) | info << 32 | section << 48,
            section * (DATA + 8 * index),
            section * 8,
        ]);
    }
    // One bucket, whose chain runs from the last symbol to the first.
    let last = kinds.len() as u32;
    let hash = [1, last + 1, last, 0].into_iter().chain(0..last);

    let mut tags = vec![
        (elf::DT_SONAME, string(soname)),
        (elf::DT_RUNPATH, string("$ORIGIN")),
    ];
    tags.extend(values("needs:").map(|name| (elf::DT_NEEDED, string(name))));
    tags.extend([
        (elf::DT_STRTAB, STRINGS),
        (elf::DT_STRSZ, strings.len() as u64),
        (elf::DT_SYMTAB, SYMBOLS),
        (elf::DT_SYMENT, 24),
        (elf::DT_HASH, HASH),
        (elf::DT_RELA, RELOCATIONS),
        (elf::DT_RELASZ, 8 * relocations.len() as u64),
        (elf::DT_RELAENT, 24),
    ]);
    let dynamic: Vec<u64> = tags
        .iter()
        .flat_map(|(tag, value)| [tag.0 as u64, *value])
        .collect();
    let constants: String = values("string:").flat_map(|text| [text, "\0"]).collect();

    #[rustfmt::skip]
    let headers = [
        // ELFCLASS64, little-endian, ET_DYN, EM_X86_64, and two program headers.
        0x0001_0102_464c_457f, 0, 0x0001_003e_0003, 0, 64, 0, 0x0038_0040 << 32, 2,
        // PT_LOAD and PT_DYNAMIC.
        7 << 32 | 1, 0, 0, 0, END, END, PAGE,
        6 << 32 | 2, DYNAMIC, DYNAMIC, DYNAMIC, PAGE, PAGE, 8,
    ];
    let bytes = |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let tables: [(u64, Vec<u8>); 7] = [
        (0, bytes(&headers)),
        (STRINGS, strings),
        (SYMBOLS, bytes(&symbols)),
        (HASH, hash.flat_map(u32::to_le_bytes).collect()),
        (RELOCATIONS, bytes(&relocations)),
        (DYNAMIC, bytes(&dynamic)),
        (CONSTANTS, constants.into_bytes()),
    ];
    let mut file = vec![0; END as usize];
    for (offset, table) in tables {
        file[offset as usize..][..table.len()].copy_from_slice(&table);
    }
    file
}
