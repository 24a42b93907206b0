//! Python code that Cython or mypyc has made an extension module of, as vendors do to a whole package.
//!
//! It calls ctypes as the script did, and imports neither `dlopen` nor `dlsym`. Its names lie end to end
//! among the constants, and since Cython 3.2 they are compressed.

use std::io::Read;
use std::path::PathBuf;
use std::sync::OnceLock;

use memchr::memmem;

use super::evidence::Script;
use crate::elf::{Image, strings};
use crate::limits;

/// Cython packs no shorter one.
const SHORTEST_TABLE: usize = 200;

/// Only so much of a name is compared, so that a run of one letter sorts quickly.
const LONGEST: usize = 256;

/// What a module says. Any part of that may be a name.
pub(super) struct Module {
    pub label: PathBuf,
    texts: Vec<u8>,
    needed: Vec<Vec<u8>>,
    /// NumPy's modules mention ctypes too, but only for a pointer's sake.
    pub opens_libraries: bool,
    /// The places of its letters, in the order of what starts there.
    index: OnceLock<Vec<usize>>,
}

impl Module {
    pub fn new(script: &Script) -> Self {
        let has = |word: &str| memmem::find(script.code, word.as_bytes()).is_some();
        let openers = ["CDLL", "cdll", "PyDLL", "pydll", "load_library"];
        Self {
            label: script.label.to_owned(),
            texts: script.code.to_vec(),
            needed: script.needed.to_vec(),
            opens_libraries: has("ctypes") && openers.into_iter().any(has)
                || has("cffi") && has("dlopen"),
            index: OnceLock::new(),
        }
    }

    /// Then it needs no ctypes for that. h5py's modules hold each name of their HDF5, and one explains `CDLL`.
    pub fn links_to(&self, library: &[u8]) -> bool {
        self.needed
            .iter()
            .any(|it| memmem::find(it, library).is_some())
    }

    pub fn holds(&self, name: &[u8]) -> bool {
        let from = |at: usize| &self.texts[at..self.texts.len().min(at + LONGEST)];
        let index = self.index.get_or_init(|| {
            let mut places = Vec::from_iter(
                (0..self.texts.len()).filter(|&at| strings::is_word(self.texts[at])),
            );
            places.sort_unstable_by_key(|&at| from(at));
            places
        });
        let name = &name[..name.len().min(LONGEST)];
        let first = index.get(index.partition_point(|&at| from(at) < name));
        first.is_some_and(|&at| from(at).starts_with(name))
    }
}

/// Its constants, and what is packed in them. Compilers add frames to tracebacks, as hand-written modules seldom do.
pub fn texts_of_compiled_python(image: &Image) -> Option<Vec<u8>> {
    if !(image.is_python_module() && image.imports().any(|it| it.name == b"PyTraceBack_Here")) {
        return None;
    }
    let is_packed = strings::holds(image, b"CYTHON_COMPRESS_STRINGS")
        || strings::holds(image, b"LZSS string data");
    let mut texts = Vec::new();
    strings::in_constants(image, |bytes, stretch| {
        texts.extend(&bytes[stretch.clone()]);
        // Nothing shows where the table starts. Every module has this name in it.
        let tables = stretch.filter(|_| is_packed).map(|at| match &bytes[at..] {
            rest @ [0x78, 0xda, ..] => read(flate2::bufread::ZlibDecoder::new(rest)),
            rest @ [b'B', b'Z', b'h', ..] => read(bzip2::bufread::BzDecoder::new(rest)),
            rest @ [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                zstd::Decoder::with_buffer(rest).map_or(Vec::new(), |it| read(it.single_frame()))
            }
            rest if at % 8 == 0 || bytes[at - 1] == 0 => unpack(rest),
            _ => Vec::new(),
        });
        texts.extend(
            tables
                .filter(|it| it.len() >= SHORTEST_TABLE && memmem::find(it, b"__name__").is_some())
                .flatten(),
        );
    });
    Some(texts)
}

fn read(stream: impl Read) -> Vec<u8> {
    let mut text = Vec::new();
    _ = stream.take(limits::TEXT_BYTES).read_to_end(&mut text);
    text
}

/// Cython's LZSS. Each bit of a byte says what one of the next eight items is: a letter, or a repeat of earlier ones.
/// This goes on past the table's end, until a repeat makes no sense, or padding follows.
fn unpack(mut packed: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut eight_items = || {
        let are_letters = *packed.split_off_first()?;
        for item in 0..8 {
            if are_letters >> item & 1 == 1 {
                text.push(*packed.split_off_first()?);
                continue;
            }
            let (gap, len) = repeat(&mut packed)?;
            let start = text.len().checked_sub(gap + len)?;
            text.extend_from_within(start..start + len);
        }
        let is_padding = packed.starts_with(&[0; 8]) || packed.starts_with(&[0xff; 8]);
        (!is_padding && text.len() < limits::TEXT_BYTES as usize).then_some(())
    };
    while eight_items().is_some() {}
    text
}

/// How far back a repeat ends, and its length. The top bits of its first two bytes say how those are stored.
fn repeat(packed: &mut &[u8]) -> Option<(usize, usize)> {
    const SHORTEST: usize = 3;
    const FAR: usize = 128;
    let mut next = || packed.split_off_first().map(|&byte| usize::from(byte));
    let (first, second) = (next()?, next()?);
    let (gap, len) = match (first.checked_sub(128), second.checked_sub(128)) {
        (None, _) => (first, second),
        (Some(low), None) => (FAR + (second >> 5) * 128 + low, second & 31),
        (Some(low), Some(high)) => (FAR + high * 128 + low, next()?),
    };
    Some((gap, len + SHORTEST))
}
