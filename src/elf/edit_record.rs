//! Which edits a file has had, so that one which is run again on its output knows that it is done,
//! and which libraries it holds copies of.
//!
//! The record is a string in .dynstr that nothing refers to, such as `ei1:kqzmwa,bdxyte`: the
//! format's version, and a word for each edit. A note would need a new segment, or else a section
//! that llvm-strip removes. .dynstr survives every stripper and patchelf, and hidden names leave
//! room in it.
//!
//! A library is a word too, with a version of its own. Its fields are percent-encoded, and may be
//! empty: `from1=NAME;BUILD-ID;HASH;PACKAGE-URL`. The hash is XXH3's of 128 bits, as `xxhsum -H2`
//! prints it. SHA-256 would take twice as long as copying the library.

use memchr::memmem;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use serde::Serialize;

use super::{Image, Table, string_at};
use crate::text::{Text, file_name, path_of};

const MARK: &[u8] = b"ei1:";
const LIBRARY: &str = "from1=";
const ESCAPED: &AsciiSet = &CONTROLS.add(b',').add(b';').add(b'%');
/// A library as it was before it became a private copy or a part.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Absorbed {
    pub name: Text,
    pub build_id: Option<String>,
    pub xxh128: String,
    /// A package URL, such as `pkg:conda/libllvm19@19.1.7`.
    pub package: Option<String>,
}

impl Absorbed {
    pub fn of(image: &Image) -> Self {
        Self {
            name: file_name(path_of(image.name())).into(),
            build_id: image.build_id_text(),
            xxh128: format!("{:032x}", image.file.xxh128()),
            package: None,
        }
    }

    /// A record, once it lists this library too.
    pub fn added_to(&self, record: Option<&[u8]>) -> Vec<u8> {
        let [id, package] = [&self.build_id, &self.package].map(|it| it.as_deref().unwrap_or(""));
        let fields = [
            &self.name.0,
            id.as_bytes(),
            self.xxh128.as_bytes(),
            package.as_bytes(),
        ];
        let fields = fields.map(|field| percent_encode(field, ESCAPED).to_string());
        with_word(record, [LIBRARY, &fields.join(";")].concat().as_bytes())
    }

    fn parse(word: &[u8]) -> Option<Self> {
        let fields = word
            .strip_prefix(LIBRARY.as_bytes())?
            .split(|&byte| byte == b';');
        let mut fields = fields.map(|field| Text(percent_decode(field).collect()));
        let name = fields.next()?;
        let mut next = || {
            fields
                .next()
                .map(|it| it.to_string())
                .filter(|it| !it.is_empty())
        };
        Some(Self {
            name,
            build_id: next(),
            xxh128: next()?,
            package: next(),
        })
    }
}

fn words(record: Option<&[u8]>) -> impl Iterator<Item = &[u8]> {
    let list = record.into_iter().map(|record| &record[MARK.len()..]);
    list.flat_map(|list| list.split(|&byte| byte == b','))
}

/// A record, once it has one more word.
pub fn with_word(record: Option<&[u8]>, word: &[u8]) -> Vec<u8> {
    match record {
        Some(record) if words(Some(record)).any(|known| known == word) => record.to_vec(),
        Some(record) => [record, b",", word].concat(),
        None => [MARK, word].concat(),
    }
}

impl Image {
    /// The record as it stands in .dynstr.
    pub fn edit_record(&self) -> Option<&[u8]> {
        let strings = self.table_bytes(Table::Strings);
        let before = memmem::find_iter(strings, &[b"\0", MARK].concat()).last()?;
        string_at(strings, before as u64 + 1)
    }

    pub fn has_had_edit(&self, word: &[u8]) -> bool {
        words(self.edit_record()).any(|known| known == word)
    }

    /// The libraries that its record lists.
    pub fn absorbed(&self) -> Vec<Absorbed> {
        words(self.edit_record())
            .filter_map(Absorbed::parse)
            .collect()
    }

    /// Whether it only stands for another library, as the one does that keeps an old name in a wheel.
    pub fn is_forwarder(&self) -> bool {
        self.linkage.soname.is_none() && self.linkage.needed.len() == 1 && self.symbol_count() <= 1
    }

    /// In hexadecimal.
    pub fn build_id_text(&self) -> Option<String> {
        let id = self.build_id().filter(|id| !id.is_empty())?;
        Some(id.iter().map(|byte| format!("{byte:02x}")).collect())
    }
}
