//! A file's string constants, where a name may wait for `dlopen` or `dlsym`.
//!
//! A linker stores "libx.so" as the tail of "cannot open libx.so", so only a string's end is sure.

use std::ops::Range;

use memchr::memmem;
use object::elf;
use rayon::prelude::*;

use super::{Image, Table, without};

/// So much of a file is in memory at once.
const STEP: usize = 2 << 20;
const BLOCK: usize = u64::BITS as usize;
/// No test looks at more bytes at once.
const WIDEST: usize = 8;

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

/// A stretch of a range's bytes. Its pages are given back once it is read.
struct Step<'a> {
    image: &'a Image,
    range: Range<u64>,
    start: usize,
}

impl<'a> Step<'a> {
    fn all(image: &'a Image, ranges: Vec<Range<u64>>) -> impl Iterator<Item = Self> {
        ranges.into_iter().flat_map(move |range| {
            let starts = (0..image.slice(range.clone()).len()).step_by(STEP);
            starts.map(move |start| Self {
                image,
                range: range.clone(),
                start,
            })
        })
    }

    fn read<T>(self, scan: impl FnOnce(&'a [u8], Range<usize>) -> T) -> T {
        let (offset, bytes) = (self.range.start as usize, self.image.slice(self.range));
        let end = bytes.len().min(self.start + STEP);
        let found = scan(bytes, self.start..end);
        self.image
            .file
            .release_range(offset + self.start..offset + end);
        found
    }
}

/// Reads the steps on all cores. What is found comes in the ranges' order.
fn find_in<'a, T: Send>(
    image: &'a Image,
    ranges: Vec<Range<u64>>,
    scan: impl Fn(&'a [u8], Range<usize>) -> Vec<T> + Sync,
) -> Vec<T> {
    let steps = Vec::from_iter(Step::all(image, ranges));
    let found = steps.into_par_iter().flat_map_iter(|step| step.read(&scan));
    found.collect()
}

/// Calls `scan` with each section's bytes, and a stretch of them, until all is covered.
pub fn in_constants<'a>(image: &'a Image, mut scan: impl FnMut(&'a [u8], Range<usize>)) {
    Step::all(image, constants(image)).for_each(|step| step.read(&mut scan));
    let narrowed = narrowed(image);
    scan(narrowed, 0..narrowed.len());
}

/// The same on all cores. What is found comes in the file's order.
pub fn find_in_constants<'a, T: Send>(
    image: &'a Image,
    scan: impl Fn(&'a [u8], Range<usize>) -> Vec<T> + Sync,
) -> Vec<T> {
    let mut found = find_in(image, constants(image), &scan);
    let narrowed = narrowed(image);
    found.extend(scan(narrowed, 0..narrowed.len()));
    found
}

/// Its ASCII texts in UTF-16 and UTF-32, as C strings: `QStringLiteral("libx.so")` and `L"acme_init"`.
/// Only a file that uses the loader or Qt has a reason to convert one.
fn narrowed(image: &Image) -> &[u8] {
    image.narrowed.get_or_init(|| {
        let mut texts = Vec::new();
        let is_qt = |name: &Vec<u8>| name.starts_with(b"libQt");
        if !(image.opens_libraries()
            || image.looks_up_symbols()
            || image.linkage.needed.iter().any(is_qt))
        {
            return texts;
        }
        // The last three letters of UTF-16, or two of UTF-32. On a big-endian machine each zero comes before its letter.
        let is_end = |&[a, b, c, d, last, e, f, g]: &[u8; 8]| {
            prints(a) & (prints(c) | (c == 0)) & prints(last) & (b | d | e | f | g == 0)
        };
        let mut narrow = |bytes: &[u8], at: usize| {
            let width = if bytes[at + 2] == 0 { 4 } else { 2 };
            let (before, after) = bytes.split_at(at + 4 + width);
            if after.first().is_none_or(|&next| next == 0) {
                let is_letter = |unit: &&[u8]| {
                    (prints(unit[0]) || unit[0] == b' ') && unit[1..].iter().all(|&it| it == 0)
                };
                let start = texts.len();
                texts.extend(
                    before
                        .rchunks_exact(width)
                        .take_while(is_letter)
                        .map(|unit| unit[0]),
                );
                texts[start..].reverse();
                texts.push(0);
            }
        };
        // Not in parallel: a thread that waits on the pool could pick up work that needs this very cell.
        for step in Step::all(image, constants(image)) {
            step.read(|bytes, stretch| {
                each_window_in(bytes, stretch, is_end, |at| narrow(bytes, at))
            });
        }
        texts
    })
}

#[inline]
fn prints(byte: u8) -> bool {
    byte.cast_signed() > b' '.cast_signed()
}

/// A bit for each byte of the first block at which `N` bytes pass the test. With no branch on the bytes
/// it is a few vector instructions, which matters in the 12 MB of comgr's precompiled headers.
#[inline]
fn windows_in<const N: usize>(bytes: &[u8], test: impl Fn(&[u8; N]) -> bool) -> u64 {
    let mut padded;
    let block = match bytes.first_chunk::<{ BLOCK + WIDEST }>() {
        Some(whole) => whole,
        None => {
            padded = [u8::MAX; BLOCK + WIDEST];
            padded[..bytes.len()].copy_from_slice(bytes);
            &padded
        }
    };
    let mut flags = [0u8; BLOCK];
    for (at, flag) in flags.iter_mut().enumerate() {
        *flag = block[at..].first_chunk().is_some_and(&test).into();
    }
    let mut passed = 0;
    // Left to itself, the compiler takes the vectors apart byte by byte.
    for (index, &eight) in std::hint::black_box(&flags)
        .as_chunks()
        .0
        .iter()
        .enumerate()
    {
        // The product gathers the low bits of eight bytes in its top byte.
        passed |=
            u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * index);
    }
    passed
}

/// Calls `visit` with each place in a stretch where the next `N` bytes pass the test.
#[inline]
fn each_window_in<const N: usize>(
    bytes: &[u8],
    stretch: Range<usize>,
    test: impl Fn(&[u8; N]) -> bool + Copy,
    mut visit: impl FnMut(usize),
) {
    for start in stretch.step_by(BLOCK) {
        let mut passed = windows_in(&bytes[start..], test);
        while passed != 0 {
            visit(start + passed.trailing_zeros() as usize);
            passed &= passed - 1;
        }
    }
}

/// The same in a whole range, on all cores. `find` gets the range's bytes too, and adds to what is returned.
pub fn find_at_windows<T: Send, const N: usize>(
    image: &Image,
    range: Range<u64>,
    test: impl Fn(&[u8; N]) -> bool + Copy + Sync,
    find: impl Fn(&[u8], usize, &mut Vec<T>) + Sync,
) -> Vec<T> {
    let scan = |bytes: &[u8], stretch| {
        let mut found = Vec::new();
        each_window_in(bytes, stretch, test, |at| find(bytes, at, &mut found));
        found
    };
    find_in(image, vec![range], scan)
}

/// Calls `visit` with the place of each NUL which follows a printable byte. If no text of interest
/// has fewer than four, as `shortest` tells, most ends in binary data are passed over.
pub fn each_end_in(
    bytes: &[u8],
    stretch: Range<usize>,
    shortest: usize,
    mut visit: impl FnMut(usize),
) {
    if shortest < 4 {
        let is_end = |&[last, next]: &[u8; 2]| prints(last) & (next == 0);
        each_window_in(bytes, stretch, is_end, |at| visit(at + 1));
    } else {
        let is_end = |&[a, b, c, d, next]: &[u8; 5]| {
            prints(a) & prints(b) & prints(c) & prints(d) & (next == 0)
        };
        each_window_in(bytes, stretch, is_end, |at| visit(at + 4));
    }
}

/// Calls `visit` with all that precedes each string's end.
pub fn each_end<'a>(image: &'a Image, mut visit: impl FnMut(&'a [u8])) {
    in_constants(image, |bytes, stretch| {
        each_end_in(bytes, stretch, 1, |end| visit(&bytes[..end]))
    });
}

/// The places in a stretch where a text starts. It may end in the next.
fn starts_of(text: &[u8], bytes: &[u8], stretch: Range<usize>) -> impl Iterator<Item = usize> {
    let end = bytes.len().min(stretch.end + text.len().saturating_sub(1));
    memmem::find_iter(&bytes[stretch.start..end], text).map(move |at| stretch.start + at)
}

pub fn holds(image: &Image, text: &[u8]) -> bool {
    let mut is_held = false;
    in_constants(image, |bytes, stretch| {
        is_held = is_held || starts_of(text, bytes, stretch).next().is_some();
    });
    is_held
}

/// The places of these texts, from the start of a range.
pub fn find_texts(image: &Image, range: Range<u64>, texts: &[&[u8]]) -> Vec<usize> {
    let mut places = Vec::new();
    for step in Step::all(image, vec![range]) {
        step.read(|bytes, stretch| {
            for text in texts {
                places.extend(starts_of(text, bytes, stretch.clone()));
            }
        });
    }
    places
}

/// The longest tail, of at most `most` bytes, that has only such bytes.
pub fn tail(text: &[u8], most: usize, is_part: impl Fn(u8) -> bool) -> &[u8] {
    let bytes = text.iter().rev().take(most);
    &text[text.len() - bytes.take_while(|&&byte| is_part(byte)).count()..]
}

pub const fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_in_file_name(byte: u8) -> bool {
    is_word(byte) || b"-+.".contains(&byte)
}
