//! What is to become of one file. Layout carries it out, and verification holds the result against it.

mod attributes;
mod fusion;
mod linkage;
mod stub;
mod target;
mod versions;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use object::elf;
use oxc_index::IndexVec;

use crate::elf::{Actions, Image, Linkage, Symbol, SymbolId, Use};
pub use attributes::Attributes;
pub use linkage::PathKind;
pub use stub::{Location, Stub};
pub use target::{Global, GlobalId, PartId, PartSymbol, Target};

oxc_index::define_index_type! {
    /// A file of the set: one of the inputs or, after those, a private copy from outside.
    pub struct FileId = u32;
}

oxc_index::define_index_type! {
    /// What is installed and removed as one: a wheel or its RECORD, a conda package.
    pub struct DistributionId = u32;
}

oxc_index::define_index_type! {
    /// One of a plan's tags.
    pub struct TagId = u32;
}

/// The suffixes of renamed symbols. Each is a word such as `rocm`, perhaps with a number: `rocm.2`.
pub type Tags = IndexVec<TagId, String>;

#[derive(Debug, Clone)]
pub struct Edits {
    /// By index in the input. Empty if no symbol changes.
    symbols: IndexVec<SymbolId, SymbolEdit>,
    /// As it will be. Version indices are the input's, and new versions take free ones.
    pub linkage: Linkage,
    pub tags: Arc<Tags>,
    /// Names that replace the old ones whole. Only the patchelf front gives these.
    pub new_names: HashMap<SymbolId, Vec<u8>>,
    pub attributes: Attributes,
    /// What a table leaves behind is not cleared.
    pub keeps_old_tables: bool,
    /// Hidden symbols all stay, as named locals.
    pub keep_names: bool,
    /// The least alignment of an added segment.
    pub page_size: u64,
    /// It gains DF_1_NODELETE, so that `dlclose` never unmaps it. A file that has the flag keeps it.
    pub stays_loaded: bool,
    /// What takes the place of its record of edits. Otherwise that stays as it is.
    pub new_record: Option<Vec<u8>>,
    /// The libraries that are linked into it. It then decides what becomes of each symbol.
    pub fusion: Option<Arc<Fusion>>,
    /// A stub takes its place.
    pub stub: Option<Arc<Stub>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SymbolEdit {
    pub fate: Fate,
    /// UNIQUE becomes WEAK.
    pub weaken: bool,
    pub versym: Option<u16>,
    pub bind: Bind,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Fate {
    #[default]
    Keep,
    Hide,
    /// `name` becomes `name.TAG`.
    Rename(TagId),
    /// The same, and a second entry keeps the old name for `dlsym`. No relocation uses that one.
    RenameWithAlias(TagId),
}

impl Fate {
    #[inline]
    pub fn tag(self) -> Option<TagId> {
        match self {
            Self::Rename(tag) | Self::RenameWithAlias(tag) => Some(tag),
            Self::Keep | Self::Hide => None,
        }
    }

    #[inline]
    pub fn has_alias(self) -> bool {
        matches!(self, Self::RenameWithAlias(_))
    }

    /// Whether a search for its old name still finds it.
    #[inline]
    pub fn keeps_name(self) -> bool {
        self == Self::Keep || self.has_alias()
    }
}

/// Which of the file's own references to an export are to skip the lookup.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Bind {
    #[default]
    None,
    Calls,
    All,
}

impl SymbolEdit {
    /// Whether a relocation of this kind will name a local symbol.
    pub fn binds_locally(self, usage: Use) -> bool {
        self.fate == Fate::Hide
            || self.bind == Bind::All
            || self.bind == Bind::Calls && usage == Use::Call
    }
}

/// Several libraries that are to become one file. It is declared here since each part has `Edits` again.
pub struct Fusion {
    pub parts: IndexVec<PartId, Part>,
    pub globals: IndexVec<GlobalId, Global>,
    /// The order of the parts' initialisers. Finalisers run the other way.
    pub start_order: Vec<PartId>,
    /// What stands for `start_order` in finalising after `dlopen`, if that differs.
    pub opened_order: Option<Vec<PartId>>,
    /// Functions that are bound at load even where a part called them lazily.
    pub needed_early: HashSet<GlobalId>,
    /// The private IFUNCs that a part calls lazily. Each is a local and nameless one of `globals`.
    pub local_entries: HashMap<PartSymbol, GlobalId>,
    pub musl: bool,
    pub actions: &'static Actions,
}

pub struct Part {
    /// In the plan that made the fusion.
    pub file: FileId,
    pub image: Arc<Image>,
    /// What to call it in messages.
    pub label: PathBuf,
    /// What `hide` would do to it.
    pub edits: Edits,
    pub targets: IndexVec<SymbolId, Target>,
    /// The slots of the calls that it binds at their first use.
    pub lazy_slots: HashSet<u64>,
}

impl Edits {
    pub fn none(image: &Image) -> Self {
        Self {
            symbols: IndexVec::new(),
            linkage: image.linkage.clone(),
            tags: Arc::default(),
            new_names: HashMap::default(),
            attributes: Attributes::default(),
            keeps_old_tables: false,
            keep_names: false,
            page_size: 0,
            stays_loaded: false,
            new_record: None,
            fusion: None,
            stub: None,
        }
    }

    #[inline]
    pub fn symbol(&self, index: SymbolId) -> SymbolEdit {
        self.symbols.get(index).copied().unwrap_or_default()
    }

    pub fn symbol_mut(&mut self, index: SymbolId) -> &mut SymbolEdit {
        if self.symbols.len() <= index {
            self.symbols
                .resize(index.index() + 1, SymbolEdit::default());
        }
        &mut self.symbols[index]
    }

    pub fn count(&self, test: impl Fn(&SymbolEdit) -> bool) -> usize {
        self.symbols.iter().filter(|edit| test(edit)).count()
    }

    pub fn has_same_symbols(&self, other: &Self) -> bool {
        let count = self.symbols.len().max(other.symbols.len());
        (0..count)
            .map(SymbolId::new)
            .all(|index| self.symbol(index) == other.symbol(index))
    }

    pub fn touches_symbols(&self) -> bool {
        !self.new_names.is_empty()
            || self
                .symbols
                .iter()
                .any(|edit| *edit != SymbolEdit::default())
    }

    pub fn renames(&self) -> bool {
        self.symbols.iter().any(|edit| edit.fate.tag().is_some())
    }

    /// Whether symbols come, go or change their names, so that the hash tables change.
    pub fn reorders(&self) -> bool {
        !self.new_names.is_empty()
            || self
                .symbols
                .iter()
                .any(|edit| edit.fate != Fate::Keep || edit.bind != Bind::None)
    }

    pub fn is_empty(&self, image: &Image) -> bool {
        let gains_nodelete = self.stays_loaded && !image.stays_loaded();
        self.linkage == image.linkage
            && !self.touches_symbols()
            && !gains_nodelete
            && self.attributes == Attributes::default()
            && self.fusion.is_none()
            && self.stub.is_none()
    }

    /// The record of edits that it will have.
    pub fn record<'a>(&'a self, image: &'a Image) -> Option<&'a [u8]> {
        self.new_record.as_deref().or_else(|| image.edit_record())
    }

    /// The value that DT_FLAGS_1 will have, if there will be one.
    pub fn flags_1(&self, image: &Image) -> Option<u64> {
        let mut flags = image.tag(elf::DT_FLAGS_1);
        if self.stays_loaded {
            *flags.get_or_insert(0) |= elf::DF_1_NODELETE.0;
        }
        if self.attributes.skips_default_folders {
            *flags.get_or_insert(0) |= elf::DF_1_NODEFLIB.0;
        }
        flags
    }

    /// The name that a symbol will have, if it stays global.
    #[inline]
    pub fn name<'a>(&self, symbol: &Symbol<'a>) -> Cow<'a, [u8]> {
        if let Some(name) = self.new_names.get(&symbol.index) {
            return name.clone().into();
        }
        match self.tag_of(symbol.index) {
            Some(tag) => [symbol.name, b".", tag.as_bytes()].concat().into(),
            None => symbol.name.into(),
        }
    }

    /// All the names under which a symbol will be found.
    pub fn names<'a>(&self, symbol: &Symbol<'a>) -> impl Iterator<Item = Cow<'a, [u8]>> + use<'a> {
        let fate = self.symbol(symbol.index).fate;
        let own = (fate != Fate::Hide).then(|| self.name(symbol));
        own.into_iter()
            .chain(fate.has_alias().then_some(symbol.name.into()))
    }

    #[inline]
    pub fn tag_of(&self, symbol: SymbolId) -> Option<&str> {
        Some(&self.tags[self.symbol(symbol).fate.tag()?])
    }

    /// A symbol as it will be if it stays global, but for its name.
    #[inline]
    pub fn outcome<'a>(&self, symbol: &Symbol<'a>) -> Symbol<'a> {
        let mut after = symbol.clone();
        after.versym = self.versym(symbol);
        if self.symbol(symbol.index).weaken {
            after.entry.st_info = elf::STB_WEAK | symbol.kind();
        }
        after
    }

    pub fn versym(&self, symbol: &Symbol) -> u16 {
        self.symbol(symbol.index).versym.unwrap_or(symbol.versym)
    }
}
