//! Every file that has a part in the proof, and the changed names that several of them have.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use oxc_index::IndexVec;
use parking_lot::Mutex;

use super::claim::Claim;
use super::comparison::Comparison;
use super::differences::{Gone, Sharing, Weight};
use crate::edit::{Bind, Fate, FileId, SymbolEdit};
use crate::elf::{Image, Inode, Symbol, Use, Uses};
use crate::loader::{ObjectId, View};
use crate::origin::{Common, holds_static_runtime};

use crate::world::{Namesakes, Place, Setting};

pub(super) struct Cast<'c, 'a> {
    pub claim: Claim<'a>,
    pub loads: &'c [Comparison<'a>],
    /// The files of the plan, and after them the others that any load has.
    images: IndexVec<FileId, &'c Image>,
    outsiders: HashMap<Inode, FileId>,
    /// The outsiders in the takers' own package, which `hide` would have edited and `fuse` does not.
    not_fused: HashSet<FileId>,
    uses: IndexVec<FileId, OnceLock<Uses>>,
    /// The places of each name that is edited in at least one of them.
    pub changed_names: Vec<Vec<Place>>,
    /// The side of each place that is separated from another.
    sides: HashMap<Place, usize>,
    in_common: Mutex<HashMap<[FileId; 2], Arc<Common>>>,
}

impl<'c, 'a> Cast<'c, 'a> {
    pub fn new(claim: Claim<'a>, loads: &'c [Comparison<'a>]) -> Self {
        let mut images = claim.plan.images();
        let mut outsiders = HashMap::default();
        for load in loads {
            for (object, loaded) in load.before().objects.iter_enumerated() {
                if load.counterparts[object].is_none_or(|after| load.file(after).is_none()) {
                    outsiders
                        .entry(loaded.image.file.inode())
                        .or_insert_with(|| images.push(&loaded.image));
                }
            }
        }
        let bystanders = claim.world.set.bystanders.iter();
        let not_fused = bystanders
            .filter(|member| claim.request.fuses() && member.setting != Setting::Loose)
            .filter_map(|member| outsiders.get(&member.image.file.inode()).copied())
            .collect();
        let mut sides = HashMap::default();
        for separation in &claim.plan.separations {
            for (side, places) in separation.sides.iter().enumerate() {
                sides.extend(places.iter().map(|&place| (place, side)));
            }
        }
        let mut cast = Self {
            claim,
            loads,
            uses: images.iter().map(|_| OnceLock::new()).collect(),
            images,
            outsiders,
            not_fused,
            changed_names: Vec::new(),
            sides,
            in_common: Mutex::default(),
        };
        if claim
            .plan
            .files
            .iter()
            .any(|file| file.edits.touches_symbols())
        {
            let is_edited = |place| cast.edit(place) != SymbolEdit::default();
            cast.changed_names = Namesakes::around(&cast.images, is_edited).lists;
        }
        cast
    }

    pub fn is_member(&self, file: FileId) -> bool {
        file < self.claim.plan.files.len()
    }

    /// The file that an object of today is.
    pub fn file_at(&self, load: &Comparison, object: ObjectId) -> Option<FileId> {
        let member = load.counterparts[object].and_then(|after| load.file(after));
        member.or_else(|| {
            self.outsiders
                .get(&load.before().image(object).file.inode())
                .copied()
        })
    }

    /// The same for a planned object.
    pub fn planned_file_at(&self, load: &Comparison, object: ObjectId) -> Option<FileId> {
        let outsider = || self.outsiders.get(&load.after.image(object).file.inode());
        load.file(object).or_else(|| outsider().copied())
    }

    pub fn image(&self, file: FileId) -> &'c Image {
        self.images[file]
    }

    pub fn images(&self) -> impl Iterator<Item = (FileId, &'c Image)> {
        self.images
            .iter_enumerated()
            .map(|(file, &image)| (file, image))
    }

    pub fn symbol(&self, place: Place) -> Symbol<'c> {
        self.image(place.file).symbol(place.symbol)
    }

    pub fn edit(&self, place: Place) -> SymbolEdit {
        let file = self.claim.plan.files.get(place.file);
        file.map(|file| file.edits.symbol(place.symbol))
            .unwrap_or_default()
    }

    pub fn before(&self, file: FileId) -> View<'c> {
        View {
            image: self.image(file),
            edits: None,
        }
    }

    pub fn after(&self, file: FileId) -> View<'c> {
        View {
            image: self.image(file),
            edits: self.claim.plan.files.get(file).map(|file| &file.edits),
        }
    }

    pub fn uses(&self, file: FileId) -> &Uses {
        self.uses[file].get_or_init(|| Uses::of(self.image(file)))
    }

    pub fn gone(&self, definition: Place) -> Gone {
        let edit = self.edit(definition);
        match edit.fate {
            Fate::Hide => Gone::Local,
            Fate::Rename(_) | Fate::RenameWithAlias(_) => Gone::Renamed,
            Fate::Keep if edit.versym.is_some() => Gone::OtherVersion,
            Fate::Keep => Gone::Library,
        }
    }

    /// 0 for all the places of a name that is not separated.
    pub fn side(&self, place: Place) -> usize {
        self.sides.get(&place).copied().unwrap_or(0)
    }

    /// What two files lose when a reference of one no longer gets the other's definition. `None` if
    /// nothing that a program could tell: any `std::vector<int>::push_back` will do.
    pub fn sharing(&self, reference: Place, usage: Use, definition: Place) -> Option<Sharing> {
        let ours = self.symbol(reference);
        let theirs = self.symbol(definition);
        let catalogue = self.claim.world.catalogue();
        let is_plain_std = catalogue.is_plain_std(&theirs);
        if theirs.is_function() {
            // `template <> int hook<Tag>()` is strong. Link-time optimisation leaves plain instances so too,
            // but a guess keeps. Members need none, since their names change as one.
            let may_be_specialised =
                ours.is_vague() && !theirs.is_vague() && !self.is_member(definition.file);
            return (!is_plain_std).then(|| match Sharing::of_function(&ours, usage, &theirs) {
                Sharing::Code if may_be_specialised => Sharing::Override,
                sharing => sharing,
            });
        }
        // An assembler's label has no type, and nor has a linker's `_end`.
        if !theirs.is_data() {
            return (!catalogue.is_left_alone(theirs.name)).then_some(Sharing::State);
        }
        // libstdc++ tells types by their names, and libc++ by their addresses.
        let mut needed = self.image(reference.file).linkage.needed.iter();
        let is_state = theirs.is_variable() || needed.any(|name| name.starts_with(b"libc++"));
        if !is_plain_std {
            return Some(if is_state {
                Sharing::State
            } else {
                Sharing::Code
            });
        }
        // Of `std::`, only what the headers define and change counts: `std::latch` waits in a table of theirs.
        let is_constant = theirs.is_variable()
            && self
                .image(definition.file)
                .constant_bytes(&theirs)
                .is_some();
        let mut files = [reference, definition]
            .into_iter()
            .map(|place| self.image(place.file));
        let is_runtimes =
            files.any(|image| catalogue.is_runtime_library(image) || holds_static_runtime(image));
        (is_state && !is_constant && !is_runtimes).then_some(Sharing::State)
    }

    /// How much it matters that a reference stops getting the definition `old`, and gets `new`.
    pub fn weight_of_split(
        &self,
        sharing: Sharing,
        reference: Place,
        [old, new]: [Place; 2],
    ) -> Weight {
        let claim = self.claim;
        let is_asked_for = claim.plan.is_spelled_out(self.symbol(old).name)
            || claim.request.binds_self() && self.edit(reference).bind != Bind::None;
        // Within a package even inline code stays shared, as under `hide`: a weak function may be
        // an override, and which `counter()` runs decides which static it counts in.
        let is_within_package = [reference, old]
            .iter()
            .any(|place| self.not_fused.contains(&place.file));
        let is_harmless = sharing == Sharing::Code && !is_within_package;
        if is_harmless || is_asked_for || self.are_separate_copies(old, new) {
            Weight::Note
        } else {
            Weight::Refusal
        }
    }

    /// A static zlib that captures the calls meant for libz.so is what `hide` is there to end. So is
    /// one variable that two files take to be of different sizes.
    fn are_separate_copies(&self, one: Place, other: Place) -> bool {
        let [ours, theirs] = [one, other].map(|place| self.symbol(place));
        if one.file == other.file || !ours.is_defined() || !theirs.is_defined() {
            return false;
        }
        if ours.is_variable()
            && ours.name.starts_with(b"_Z")
            && ours.entry.st_size != theirs.entry.st_size
        {
            return true;
        }
        let catalogue = self.claim.world.catalogue();
        let files = [one.file.min(other.file), one.file.max(other.file)];
        let common = self
            .in_common
            .lock()
            .entry(files)
            .or_insert_with(|| {
                Arc::new(Common::of(
                    catalogue,
                    self.image(files[0]),
                    self.image(files[1]),
                ))
            })
            .clone();
        let class = catalogue.marks().classify(&ours);
        common.shows_separate_copies(class.map(|class| class.origin))
    }
}
