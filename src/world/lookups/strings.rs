//! A file's string constants, where a name may wait for `dlopen` or `dlsym`.
//!
//! A linker stores "libx.so" as the tail of "cannot open libx.so", so only a string's end is sure.

use std::ops::Range;

use indexmap::IndexSet;
use memchr::memmem;
use object::elf;

use crate::elf::{Image, Table, without};

/// So much of a file is in memory at once.
const STEP: usize = 4 << 20;
/// Linux takes no longer file name.
const LONGEST_FILE_NAME: usize = 255;

/// The data sections. GPU code and the like have sections of their own, and are left out. Without
/// section headers, it is all that is loaded, less the names of the symbols.
fn constants(image: &Image) -> Vec<Range<u64>> {
    const DATA: [&[u8]; 4] = [b".rodata", b".lrodata", b".data", b".ldata"];
    if image.sections.is_empty() {
        let loaded = image.loads().map(Image::segment_range).collect();
        let names = image.table(Table::Strings).unwrap_or_default().range();
        return without(loaded, &[names]);
    }
    let mut ranges = Vec::new();
    for section in &image.sections {
        let name = image.section_name(section);
        if section.sh_flags.contains(elf::SHF_ALLOC)
            && DATA.iter().any(|start| name.starts_with(start))
            && !name.starts_with(b".data.rel")
        {
            ranges.push(Image::section_range(section));
        }
    }
    ranges
}

/// Calls `scan` with each section, and a stretch of it, until all is covered.
fn in_steps<'a>(image: &'a Image, mut scan: impl FnMut(&'a [u8], Range<usize>)) {
    for range in constants(image) {
        let bytes = image.slice(range.clone());
        for start in (0..bytes.len()).step_by(STEP) {
            let end = bytes.len().min(start + STEP);
            scan(bytes, start..end);
            let offset = range.start as usize;
            image.file.release_range(offset + start..offset + end);
        }
    }
}

/// Calls `visit` with all that precedes each NUL which follows a printable byte.
pub(super) fn each_end<'a>(image: &'a Image, mut visit: impl FnMut(&'a [u8])) {
    const BLOCK: usize = 32;
    let is_end = |last: u8, next: u8| (next == 0) & (last.wrapping_sub(b'!') <= b'~' - b'!');
    in_steps(image, |bytes, stretch| {
        for start in stretch.clone().step_by(BLOCK) {
            let block = &bytes[start..bytes.len().min(start + BLOCK + 1)];
            let pairs = block.iter().zip(&block[1..]);
            // With no branch in it, this test of a whole block is a few vector instructions.
            if pairs
                .clone()
                .fold(false, |any, (&last, &next)| any | is_end(last, next))
            {
                for (at, (&last, &next)) in pairs.enumerate() {
                    if is_end(last, next) {
                        visit(&bytes[..=start + at]);
                    }
                }
            }
        }
    });
}

/// A compiler may turn `strcat(path, "../../share/pocl")` into the store of a vector, whose 16 bytes
/// lie among other such constants with no NUL. Calls `visit` with each that starts a way upwards, and
/// with all that follows it.
pub(super) fn each_upward_vector<'a>(image: &'a Image, mut visit: impl FnMut(&'a [u8], &'a [u8])) {
    const VECTOR: usize = 16;
    in_steps(image, |bytes, stretch| {
        for found in memmem::find_iter(&bytes[stretch.clone()], b"../") {
            let lead = found % VECTOR;
            if let Some((vector, after)) =
                bytes[stretch.start + found - lead..].split_at_checked(VECTOR)
                && matches!(&vector[..lead], b"" | b"/")
            {
                visit(vector, after);
            }
        }
    });
}

/// The longest tail, of at most `most` bytes, that has only such bytes.
pub(super) fn tail(text: &[u8], most: usize, is_part: impl Fn(u8) -> bool) -> &[u8] {
    let bytes = text.iter().rev().take(most);
    &text[text.len() - bytes.take_while(|&&byte| is_part(byte)).count()..]
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn is_in_file_name(byte: u8) -> bool {
    is_word(byte) || b"-+.".contains(&byte)
}

/// The file names such as `libx.so` and `libx.so.1.2` with which strings end.
pub(super) fn library_names(image: &Image) -> IndexSet<Vec<u8>> {
    const MARK: &[u8] = b".so";
    let mut names = IndexSet::new();
    in_steps(image, |bytes, stretch| {
        let end = bytes.len().min(stretch.end + MARK.len() - 1);
        for found in memmem::find_iter(&bytes[stretch.start..end], MARK) {
            let (before, rest) = bytes.split_at(stretch.start + found);
            let stem = tail(before, LONGEST_FILE_NAME, is_in_file_name);
            let after = rest[MARK.len()..].iter().take(LONGEST_FILE_NAME);
            let version = after.take_while(|&&byte| is_in_file_name(byte)).count();
            let (extension, after) = rest.split_at(MARK.len() + version);
            let is_library = extension.get(MARK.len()).is_none_or(|&next| next == b'.');
            if !stem.is_empty() && is_library && after.first() == Some(&0) {
                names.insert([stem, extension].concat());
            }
        }
    });
    names
}
