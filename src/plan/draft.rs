//! A plan in the making, and the questions that every step asks of today's loads.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use oxc_index::IndexVec;

use super::model::{Aspect, Mark};
use super::remarks::{Note, Problem, Warning};
use super::{FilePlan, Holds, Plan, Request, Step, repeats};
use crate::edit::{Edits, FileId};
use crate::elf::{Image, Key, Symbol, Use, Uses, with_word};
use crate::error::{self, Error, Result};
use crate::loader::{Definition, Dependency, ObjectId, Process};
use crate::origin::{Catalogue, is_module_entry};
use crate::paths;
use crate::remark::{Remark, Subject};
use crate::text::{Text, count, show};
use crate::world::{Home, Member, Place, Set, Setting, World};

pub struct Draft<'a> {
    pub(super) request: &'a Request,
    pub(super) set: &'a Set,
    pub(super) world: &'a World<'a>,
    pub(super) catalogue: &'a Catalogue,
    pub(super) holds: &'a Holds,
    pub(super) plan: Plan,
    pub(super) step: Option<&'a Step>,
    /// The files that the step leaves out.
    pub(super) passed_over: HashSet<FileId>,
    /// The private libraries that an earlier edit of the request has dealt with.
    pub(super) settled: HashSet<FileId>,
    /// The name by which members need a library, once they have followed a new SONAME.
    pub(super) carried: HashMap<FileId, Vec<u8>>,
    /// By user, the names that `set-needed` has added, each with the member that it leads to.
    pub(super) added_needs: HashMap<FileId, Vec<(Vec<u8>, FileId)>>,
    /// The new versions that users have been given the chance to follow.
    pub(super) carried_versions: HashMap<Place, u16>,
    /// What the edited files record of the request.
    word: Option<String>,
    /// What they record if `fuse` has nothing to link in, and so is `hide`.
    word_unfused: Option<String>,
    facts: IndexVec<FileId, Facts<'a>>,
}

/// What is known of a file as it is. Most of it is worked out on demand.
struct Facts<'a> {
    image: &'a Image,
    uses: OnceLock<Uses>,
    copied_addresses: OnceLock<Vec<u64>>,
    is_output: OnceLock<bool>,
}

/// Who answers an import.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Provider {
    Member(Place),
    Outside(Home),
    /// A plugin's import, which its host will provide; or a weak one.
    Nobody,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        request: &'a Request,
        world: &'a World<'a>,
        holds: &'a Holds,
    ) -> Result<Self> {
        let (set, catalogue) = (world.set, world.catalogue());
        let mut draft = Self {
            request,
            set,
            world,
            catalogue,
            holds,
            plan: Plan::unchanged(set),
            word: repeats::word(request, request.fuses(), catalogue)?,
            word_unfused: repeats::word(request, false, catalogue)?,
            step: None,
            passed_over: HashSet::default(),
            settled: HashSet::default(),
            carried: HashMap::default(),
            added_needs: HashMap::default(),
            carried_versions: HashMap::default(),
            facts: IndexVec::new(),
        };
        for (file, member) in set.members.iter_enumerated() {
            draft.plan.files[file].home = world.homes[file];
            draft.begin(&member.image);
        }
        Ok(draft)
    }

    /// Goes on with a plan for the same world.
    pub(super) fn resume(
        request: &'a Request,
        world: &'a World<'a>,
        holds: &'a Holds,
        plan: Plan,
    ) -> Result<Self> {
        let mut draft = Self::new(request, world, holds)?;
        draft.plan = plan;
        for file in draft.plan.files.indices().skip(draft.facts.len()) {
            draft.begin(draft.process(file).image(draft.home(file).object));
        }
        Ok(draft)
    }

    /// Whether an earlier run of this very edit wrote the file.
    pub(super) fn is_output(&self, file: FileId) -> bool {
        let Facts {
            image, is_output, ..
        } = &self.facts[file];
        let has_had = |word: &String| image.has_had_edit(word.as_bytes());
        // `fuse` links in the private copy that `hide` has made, tags and all.
        !self.file(file).private
            && *is_output.get_or_init(|| self.word.iter().chain(&self.word_unfused).any(has_had))
    }

    pub(super) fn is_made_by_this_edit(&self, image: &Image) -> bool {
        let word = self.word.as_ref();
        word.is_some_and(|word| image.has_had_edit(word.as_bytes()))
    }

    /// Whether the edit has been run on any of these files, so that little may be left to do.
    pub(super) fn is_repeated(&self) -> bool {
        // `--include libx.so` leaves out the libx-new.so that it has made.
        let mut files = self.set.members.iter().chain(self.set.excluded());
        self.ids().any(|file| self.is_output(file))
            || files.any(|file| self.request.has_made(&file.image))
    }

    /// Takes up these files for an edit of one aspect. Returns those that have not had it yet.
    pub(super) fn take_up(&mut self, mut files: Vec<FileId>, aspect: Aspect) -> Vec<FileId> {
        for &file in &files {
            self.plan.files[file].marks.push(Mark::Done(aspect));
        }
        files.retain(|&file| !repeats::is_done(self.request, aspect, self.image(file)));
        files
    }

    pub(super) fn finish(mut self) -> Plan {
        let is_fused = self.plan.files.iter().any(|file| file.is_linked_in);
        let word = if is_fused {
            self.word
        } else {
            self.word_unfused
        };
        for file in &mut self.plan.files {
            if let Some(word) = word.as_ref().filter(|_| !file.is_unchanged()) {
                file.edits.new_record =
                    Some(with_word(file.member.image.edit_record(), word.as_bytes()));
            }
        }
        self.plan
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The private copies from outside.
    pub fn copies(&self) -> impl Iterator<Item = &Member> {
        let copies = self.plan.files.iter().filter(|file| file.beside.is_some());
        copies.map(|file| &file.member)
    }

    pub(super) fn push(&mut self, plan: FilePlan, image: &'a Image) -> FileId {
        self.begin(image);
        self.plan.files.push(plan)
    }

    fn begin(&mut self, image: &'a Image) {
        self.facts.push(Facts {
            image,
            uses: OnceLock::new(),
            copied_addresses: OnceLock::new(),
            is_output: OnceLock::new(),
        });
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = FileId> + Clone + use<> {
        (0..self.facts.len()).map(FileId::new)
    }

    /// The files that the request is about. The others only follow them.
    pub(super) fn targets(&self) -> Vec<FileId> {
        self.ids()
            .filter(|&file| !self.only_follows(file) && !self.is_passed_over(file))
            .collect()
    }

    pub(super) fn file(&self, file: FileId) -> &FilePlan {
        &self.plan.files[file]
    }

    pub(super) fn edits(&mut self, file: FileId) -> &mut Edits {
        &mut self.plan.files[file].edits
    }

    pub(super) fn image(&self, file: FileId) -> &'a Image {
        self.facts[file].image
    }

    pub(super) fn images(&self) -> IndexVec<FileId, &'a Image> {
        self.facts.iter().map(|facts| facts.image).collect()
    }

    pub(super) fn symbol(&self, place: Place) -> Symbol<'a> {
        self.image(place.file).symbol(place.symbol)
    }

    pub(super) fn label(&self, file: FileId) -> Text {
        show(&self.file(file).member.label)
    }

    pub(super) fn home(&self, file: FileId) -> Home {
        let home = self.file(file).home;
        home.expect("every file of a draft is in some load")
    }

    pub(super) fn process(&self, file: FileId) -> &'a Process<'a> {
        self.world.process(self.home(file))
    }

    /// The file and all that it needs, as objects of `process(file)`.
    pub(super) fn scope(&self, file: FileId) -> &[ObjectId] {
        self.process(file).closure(self.home(file).object)
    }

    pub(super) fn dependencies(&self, file: FileId) -> &'a [Dependency] {
        &self.process(file).objects[self.home(file).object].dependencies
    }

    /// The file of the plan that an object of `process(user)` is.
    pub(super) fn file_at(&self, user: FileId, object: ObjectId) -> Option<FileId> {
        let image = self.process(user).image(object);
        self.plan
            .file_of(image, self.file(user).member.distribution)
    }

    /// The files of the plan that a file names itself.
    pub(super) fn direct_needs(&self, user: FileId) -> impl Iterator<Item = FileId> {
        let objects = self.process(user).needs(self.home(user).object);
        objects.filter_map(move |object| self.file_at(user, object))
    }

    /// The other files of the plan in a file's scope, in its order.
    pub(super) fn all_needs(&self, user: FileId) -> impl Iterator<Item = FileId> {
        let objects = self.scope(user).iter();
        let files = objects.filter_map(move |&object| self.file_at(user, object));
        files.filter(move |&file| file != user)
    }

    /// The members that must keep their names for their host's sake. One that a library needs is the others' helper.
    /// A program may link to one, as Graphviz's dot_builtins does, but then it links back to a library that opens others.
    pub(super) fn plugins(&self) -> HashSet<FileId> {
        let folders = self.set.plugin_folders();
        let mut plugins = HashSet::from_iter(self.set.members.indices());
        plugins.retain(|&file| folders.contains(paths::folder(&self.file(file).member.path)));
        let has_host = |file| {
            let image = self.image(file);
            self.direct_needs(file)
                .any(|it| self.world.may_open_libraries(self.image(it)))
                || image.exports().any(|it| is_module_entry(image, it.name))
        };
        for user in self.ids() {
            for needed in self.direct_needs(user) {
                if plugins.contains(&needed) && !(self.image(user).is_program() && has_host(needed))
                {
                    plugins.remove(&needed);
                }
            }
        }
        plugins
    }

    /// The libraries of a file's scope that are not found.
    pub(super) fn missing(&self, file: FileId) -> Vec<&'a [u8]> {
        let missing = self.process(file).missing();
        let in_scope = missing.filter(|(object, _)| self.scope(file).contains(object));
        in_scope.map(|(_, name)| name).collect()
    }

    pub(super) fn uses(&self, file: FileId) -> &Uses {
        self.facts[file]
            .uses
            .get_or_init(|| Uses::of(self.image(file)))
    }

    /// Whether it is undefined, or a program's copy of a library's variable.
    #[inline]
    pub(super) fn is_import(&self, place: Place) -> bool {
        let facts = &self.facts[place.file];
        let symbol = facts.image.unnamed_symbol(place.symbol);
        if !symbol.is_defined() {
            return true;
        }
        let copies = facts
            .copied_addresses
            .get_or_init(|| facts.image.copied_addresses());
        symbol.is_data() && copies.binary_search(&symbol.entry.st_value).is_ok()
    }

    pub(super) fn imports(&self, file: FileId) -> impl Iterator<Item = Place> {
        let image = self.image(file);
        let linkable = image
            .unnamed_symbols()
            .filter(|symbol| image.is_linkable(symbol));
        let places = linkable.map(move |symbol| Place::of(file, &symbol));
        places.filter(|&place| self.is_import(place))
    }

    /// What would answer an import in its file's own scope, if it had this name.
    pub(super) fn definition(&self, import: Place, name: &[u8]) -> Option<Definition> {
        let file = import.file;
        let symbol = self.symbol(import);
        let usage = if symbol.is_defined() {
            Use::Copy
        } else {
            Use::Call
        };
        let requester = self.home(file).object;
        self.process(file)
            .lookup_alone(requester, &symbol, &Key::new(name), usage)
    }

    /// Where a file's own dependencies have no answer, a load that has more may: libreadline takes
    /// `tgetent` from whichever library its program links.
    pub(super) fn provider(&self, import: Place) -> Provider {
        let symbol = self.symbol(import);
        let home = self.home(import.file);
        let own = self
            .definition(import, symbol.name)
            .map(|found| (home, found));
        let mut others = self.world.sightings(self.image(import.file)).iter();
        let in_another_load = || {
            others.find_map(|&other| {
                let found =
                    self.world
                        .process(other)
                        .bind(other.object, import.symbol, Use::Call)?;
                Some((other, found)).filter(|_| found.object != other.object)
            })
        };
        let Some((seen, found)) = own.or_else(in_another_load) else {
            return Provider::Nobody;
        };
        let image = self.world.process(seen).image(found.object);
        let file = self
            .plan
            .file_of(image, self.file(import.file).member.distribution);
        let place = file
            .filter(|&file| !self.is_passed_over(file))
            .map(|file| Place {
                file,
                symbol: found.symbol,
            });
        match place {
            // A program's copy of a variable stands for the library's.
            Some(copy) if self.is_import(copy) && !self.image(import.file).is_program() => {
                self.provider(copy)
            }
            Some(definition) => Provider::Member(definition),
            None => Provider::Outside(Home {
                object: found.object,
                ..seen
            }),
        }
    }

    /// Refuses an unsafe plan, unless it is forced.
    pub(super) fn refuse(&mut self, file: FileId, problem: impl error::Problem) -> Result<()> {
        let warning = self.request.risks.judge(self.label(file), problem)?;
        self.plan.warnings.push(warning);
        Ok(())
    }

    /// As `refuse`, for a library that is not found. But PyQt5 ships plugins for libraries that it
    /// does not ship, and what did not load before is no reason to leave a whole package as it is.
    pub(super) fn refuse_missing(&mut self, file: FileId, problem: Problem) -> Result<()> {
        let loads = |file: FileId| {
            let mut missing = self.missing(file).into_iter();
            missing.all(|name| self.catalogue.names_runtime_library(name))
        };
        let is_optional = self.file(file).member.setting != Setting::Loose
            && !self.image(file).is_program()
            && self
                .ids()
                .any(|other| !self.world.is_needed(self.image(other)) && loads(other));
        if !is_optional {
            return self.refuse(file, problem);
        }
        self.warn(file, Warning::NeverLoaded(problem));
        Ok(())
    }

    pub(super) fn warn(&mut self, file: FileId, warning: impl Subject) {
        let remark = Remark::about(self.label(file), warning);
        self.plan.warnings.push(remark);
    }

    pub(super) fn give_reason(&mut self, file: FileId, reason: impl Subject) {
        self.plan.files[file].reasons.push(Remark::of(reason));
    }

    /// Refuses a request that selects nothing, unless a plain copy will do.
    pub(super) fn nothing_selected(&mut self, why: Problem) -> Result<()> {
        let subject = match &self.set.members.raw[..] {
            [only] => show(&only.label),
            all => show(&count(all.len(), "ELF file")),
        };
        if self.is_repeated() {
            let note = Remark::about(&subject, Note::AlreadyDone);
            self.plan.notes.push(note);
            return Ok(());
        }
        if self.request.allow_empty || self.step.is_some_and(|step| step.allow_empty) {
            self.plan
                .notes
                .push(Remark::about(&subject, Note::NothingSelected(why)));
            return Ok(());
        }
        let problem = Problem::Empty {
            why: Box::new(why),
            has_members: !self.set.members.is_empty(),
            warnings: self.plan.warnings.clone(),
        };
        Err(Error::refused(&subject, problem))
    }
}
