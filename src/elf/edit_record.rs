//! Which edits a file has had, so that one which is run again on its output knows that it is done.
//!
//! The record is a string in .dynstr that nothing refers to, such as `ei1:kqzmwa,bdxyte`: the
//! format's version, and a word for each edit. A note would need a new segment, or else a section
//! that llvm-strip removes. .dynstr survives every stripper and patchelf, and hidden names leave
//! room in it.

use memchr::memmem;

use super::{Image, Table, string_at};

const MARK: &[u8] = b"ei1:";

impl Image {
    /// The record as it stands in .dynstr.
    pub fn edit_record(&self) -> Option<&[u8]> {
        let strings = self.table_bytes(Table::Strings);
        let before = memmem::rfind(strings, &[b"\0", MARK].concat())?;
        string_at(strings, before as u64 + 1)
    }

    pub fn has_had_edit(&self, word: &[u8]) -> bool {
        let list = self.edit_record().map(|record| &record[MARK.len()..]);
        list.is_some_and(|list| list.split(|&byte| byte == b',').any(|known| known == word))
    }

    /// The record, once it has one more edit.
    pub fn edit_record_with(&self, word: &[u8]) -> Vec<u8> {
        match self.edit_record() {
            Some(record) if self.has_had_edit(word) => record.to_vec(),
            Some(record) => [record, b",", word].concat(),
            None => [MARK, word].concat(),
        }
    }
}
