//! Which long texts can a file's code put together?
//!
//! `pieces` looks for a few known texts. Paths and mangled names are too many for that, and too much alike:
//! a thousand start with "/usr/lib/x86_64-" or "_ZN4acme6Widget4". So here the pieces are gathered first.
//! They tell where to look, and a text counts only if all of it is there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use object::elf;

use super::calls;
use super::pieces::{self, HALF_WORD, VECTOR, WORD};
use crate::elf::Image;
use crate::paths;
use crate::text::{bytes_of, path_of};

/// With AVX-512, one instruction loads this many vectors.
const WIDEST_LOAD: usize = 4;

/// The printable vectors that its code loads, and the words and half words within its instructions.
pub(super) struct Spelling(BTreeSet<Vec<u8>>);

impl Spelling {
    pub fn of(image: &Image) -> Self {
        let mut pieces = BTreeSet::new();
        let is_text = |piece: &&[u8]| piece.iter().all(u8::is_ascii_graphic);
        pieces::each_operand(image, |code, at| {
            let operands = [HALF_WORD, WORD].map(|width| code.get(at..at + width));
            pieces.extend(
                operands
                    .into_iter()
                    .flatten()
                    .filter(is_text)
                    .map(<[u8]>::to_vec),
            );
        });
        // Elsewhere a long literal stays whole.
        if image.machine.e_machine == elf::EM_X86_64 {
            calls::each_loaded_vector(image, |bytes| {
                let vectors = bytes.chunks_exact(VECTOR).take(WIDEST_LOAD);
                pieces.extend(vectors.take_while(is_text).map(<[u8]>::to_vec));
            });
        }
        Self(pieces)
    }

    /// The words and vectors with which such a text may begin.
    pub fn starts<'s>(&'s self, start: &'s [u8]) -> impl Iterator<Item = &'s [u8]> {
        let pieces = self.0.range(start.to_vec()..).map(Vec::as_slice);
        pieces
            .take_while(move |piece| piece.starts_with(start))
            .filter(|piece| piece.len() >= WORD)
    }

    /// The last piece may overlap the one before, and the last three letters leave no trace.
    pub fn spells(&self, text: &[u8]) -> bool {
        if text.len() < WORD || !self.has_vectors_of(text) {
            return false;
        }
        let mut rest = text.chunks_exact(VECTOR).remainder();
        for width in [VECTOR, WORD, HALF_WORD] {
            if let Some((piece, after)) = rest.split_at_checked(width) {
                if !self.0.contains(piece) {
                    return false;
                }
                rest = after;
            }
            if text.len() >= width && self.0.contains(&text[text.len() - width..]) {
                return true;
            }
        }
        true
    }

    fn has_vectors_of(&self, text: &[u8]) -> bool {
        text.chunks_exact(VECTOR)
            .all(|piece| self.0.contains(piece))
    }

    /// The files and folders in `root` whose absolute paths begin with this piece, and are spelled. The folders
    /// on the way to one are left out.
    pub fn paths_from(&self, start: &[u8], root: &Path) -> Vec<PathBuf> {
        let text_of = |path: &Path| [b"/", bytes_of(&paths::relative(root, path))].concat();
        let last_slash = start.iter().rposition(|&byte| byte == b'/').unwrap_or(0);
        let first = root.join(path_of(start.get(1..last_slash).unwrap_or_default()));
        let walk = walkdir::WalkDir::new(first)
            .follow_links(true)
            .sort_by_file_name();
        let walk = walk.into_iter().filter_entry(|entry| {
            let text = text_of(entry.path());
            entry.depth() == 0
                || text.iter().zip(start).all(|(one, other)| one == other)
                    && self.has_vectors_of(&text)
        });
        let mut found: Vec<PathBuf> = Vec::new();
        for path in walk.flatten().map(walkdir::DirEntry::into_path) {
            let text = text_of(&path);
            if self.spells(&text) || self.spells(&[&text[..], b"/"].concat()) {
                found.pop_if(|folder| path.starts_with(folder));
                found.push(path);
            }
        }
        found
    }
}
