//! The pieces of literals that are no C string in the finished file.
//!
//! GCC builds `std::string("acme_init")`, `char name[] = "acme_init"` and `strcpy(path, "/opt/acme")` from 16 bytes
//! that it loads from the constants, and from 8, 4, 2 or 1 within instructions. Which piece goes where would take a
//! disassembler. But a text that we know is there if a piece starts it, and all the rest of it is near.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::calls::{self, Piece};
use super::templates::{FEWEST_LETTERS, is_in_path, names_only_common_folders};
use crate::elf::Image;
use crate::elf::strings::is_word;
use crate::text::{bytes_of, file_name, path_of};

pub(super) const WORD: usize = 8;
pub(super) const HALF_WORD: usize = 4;
/// How many bytes of other instructions may lie between those that store one text.
const NEAR: u64 = 128;
/// A `movabs` and a store take up to 18 bytes for a word.
const CODE_PER_BYTE: u64 = 3;

pub(super) struct Pieces<'i> {
    pub image: &'i Image,
    all: OnceCell<Vec<Piece>>,
}

impl<'i> Pieces<'i> {
    pub fn of(image: &'i Image) -> Self {
        Self {
            image,
            all: OnceCell::new(),
        }
    }

    /// In the order of the code, which is read when a question first needs it.
    fn all(&self) -> &[Piece] {
        self.all.get_or_init(|| {
            let mut all = calls::pieces(self.image);
            all.sort_by_key(|piece| piece.at);
            all
        })
    }

    /// Those that are long enough to start a text.
    pub fn starts(&self) -> impl Iterator<Item = &Piece> {
        self.all().iter().filter(|it| it.letters.len() >= HALF_WORD)
    }

    /// Whether what is built from this piece on begins with the text. LLVM's "ProfileSummary" is no sign of
    /// `ProfileSummaryHotCount`, nor of `Profile`.
    pub fn spell(&self, first: &Piece, text: &[u8]) -> bool {
        let goes_on = first.letters.get(text.len()).is_some_and(|&it| is_word(it));
        !goes_on && self.start_with(first, text)
    }

    fn start_with(&self, first: &Piece, text: &[u8]) -> bool {
        if !agree(text, &first.letters) || first.is_last && text.len() > first.letters.len() {
            return false;
        }
        let (pieces, code) = self.near(first, text);
        let is_near = |letters: &[u8]| {
            let mut places = pieces.iter().map(|it| &it.letters[..]).chain([code]);
            places.any(|place| memmem::find(place, letters).is_some())
        };
        // The last pieces may overlap those before them. An odd rest is stored as 2 and 1.
        let mut covered = first.letters.len().min(text.len());
        while text.len() - covered >= HALF_WORD {
            let mut ends = (covered + 1..=covered + HALF_WORD).rev();
            match ends.find(|&end| is_near(&text[end - HALF_WORD..end])) {
                Some(end) => covered = end,
                None => return false,
            }
        }
        text[covered..].chunks(2).all(is_near)
    }

    /// What follows the text in the piece that has its end. That is nothing if the end falls between two.
    fn sequel<'p>(&'p self, first: &'p Piece, text: &[u8]) -> &'p [u8] {
        if text.len() <= first.letters.len() {
            return &first.letters[text.len()..];
        }
        let end = &text[text.len() - HALF_WORD..];
        let (pieces, _) = self.near(first, text);
        let sequels = pieces.iter().filter_map(|Piece { letters, .. }| {
            Some(&letters[memmem::rfind(letters, end)? + end.len()..])
        });
        sequels.min_by_key(|it| it.len()).unwrap_or_default()
    }

    fn near(&self, first: &Piece, text: &[u8]) -> (&[Piece], &'i [u8]) {
        let reach = NEAR + CODE_PER_BYTE * text.len() as u64;
        let segment = self.image.load_at(first.at).map_or(0, |it| it.p_vaddr);
        let from = first.at.saturating_sub(reach).max(segment);
        let to = first.at.saturating_add(reach);
        let [start, end] = [from, to].map(|at| self.all().partition_point(|it| it.at < at));
        let code = calls::bytes_at(self.image, from);
        (
            &self.all()[start..end],
            &code[..code.len().min((to - from) as usize)],
        )
    }

    /// The ways from `root` to the files and folders whose path starts with this piece, as in "/opt/acme" or "../share".
    pub fn paths(&self, first: &Piece, root: &Path) -> Vec<PathBuf> {
        let entry = first
            .letters
            .split(|&byte| byte == b':')
            .next()
            .unwrap_or_default();
        let slash = entry.iter().rposition(|&byte| byte == b'/');
        let head = &first.letters[..slash.unwrap_or(0)];
        let way_of = |text: &[u8]| path_of(text.strip_prefix(b"/").unwrap_or(text)).to_owned();
        let top = root.join(way_of(head));
        let mut walk = walkdir::WalkDir::new(&top)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        let mut ways: Vec<PathBuf> = Vec::new();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let mut text = head.to_vec();
            if entry.depth() > 0 {
                text.extend(
                    [
                        b"/",
                        bytes_of(entry.path().strip_prefix(&top).unwrap_or(entry.path())),
                    ]
                    .concat(),
                );
            }
            if entry.file_type().is_dir() && !self.start_with(first, &text) {
                walk.skip_current_dir();
            }
            if self.spell_path(first, &text) {
                let way = way_of(&text);
                // A folder is only on the way to what is spelled within it.
                ways.pop_if(|folder| way.starts_with(folder));
                ways.push(way);
            }
        }
        ways.retain(|way| !names_only_common_folders(way));
        ways
    }

    /// The code may complete "plugins/filter_" as it runs. A path may refuse an edit, so its end must fit too:
    /// "acme-1.2/x" leads neither to `acme-1.1` nor to `acme-1.2`.
    fn spell_path(&self, first: &Piece, path: &[u8]) -> bool {
        let name = path.len() - file_name(path_of(path)).len();
        let unfinished =
            (name + FEWEST_LETTERS..path.len()).filter(|&end| b"_-".contains(&path[end - 1]));
        let mut texts = unfinished.chain([path.len()]).rev().map(|end| &path[..end]);
        texts
            .find(|text| self.start_with(first, text))
            .is_some_and(|text| {
                let (known, last) = text.split_at(text.len().saturating_sub(HALF_WORD - 1));
                if !agree(last, self.sequel(first, known)) {
                    return false;
                }
                let sequel = self.sequel(first, text);
                let mut letters = sequel.strip_prefix(b"/").unwrap_or(sequel).iter();
                !letters.next().is_some_and(|&it| is_in_path(it))
            })
    }
}

/// Code loads its constants from all over a file, which in libtriton brings 35 MB of pages into memory.
impl Drop for Pieces<'_> {
    fn drop(&mut self) {
        if self.all.get().is_some() {
            self.image.file.release();
        }
    }
}

fn agree(one: &[u8], other: &[u8]) -> bool {
    one.starts_with(other) || other.starts_with(one)
}
