//! Which copy of a library each file goes with.
//!
//! `origin::Overlap` says what counts as evidence of separate copies. Here it is gathered for a whole
//! set without comparing files in pairs: each file is asked how many of its functions another one
//! defines too. Those that pass are *holders*. They are numbered so that no two with a function in
//! common have one number, and every other file takes the number of a holder that it links to.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use oxc_index::IndexVec;

use super::Choices;
use crate::edit::FileId;
use crate::elf::{Symbol, SymbolId};
use crate::origin::{self, Catalogue, Class, OriginId, Overlap, Relation, is_strong_function};
use crate::plan::distributions::Sets;
use crate::plan::draft::{Draft, Provider};
use crate::select::Choice;
use crate::text::{Text, show};
use crate::world::{Namesakes, Place};

/// The library to which a name belongs, as far as the name tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Library<'a> {
    Origin(OriginId),
    Scope(&'a [u8]),
    /// C names, and C++ names outside any namespace or class.
    Unnamed,
}

impl<'a> Library<'a> {
    pub fn of(catalogue: &Catalogue, symbol: &Symbol<'a>) -> Self {
        let origin = catalogue.marks().classify(symbol).map(|class| class.origin);
        match (origin, origin::home_scope(symbol.name)) {
            (Some(origin), None) => Self::Origin(origin),
            (Some(origin), _) if !catalogue.is_runtime_origin(origin) => Self::Origin(origin),
            (_, Some(scope)) => Self::Scope(scope),
            (None, None) => Self::Unnamed,
        }
    }

    pub fn name(self, catalogue: &Catalogue) -> Option<Text> {
        match self {
            Self::Origin(origin) => Some(show(catalogue.name(origin))),
            Self::Scope(scope) => Some(show(&[scope, b"::"].concat())),
            Self::Unnamed => None,
        }
    }
}

/// The libraries of which the set has more than one copy.
#[derive(Default)]
pub(super) struct Copies<'a> {
    libraries: HashMap<Library<'a>, Holders>,
    /// The origin of each symbol of a holder, for the names that have no mark.
    placed: HashMap<FileId, IndexVec<SymbolId, Option<Class>>>,
}

/// One library's copies. Twins go by the first of them.
#[derive(Default)]
struct Holders {
    copy_of_holder: HashMap<FileId, u32>,
    /// For the other files, as they are asked about.
    copy_of_user: HashMap<FileId, u32>,
    /// For what a holder needs: a library of inline code goes with the first holder that loads it.
    copy_of_dependency: HashMap<FileId, u32>,
    /// For a file that is linked with no holder, such as a plugin.
    default_copy: u32,
    traffic: Traffic,
}

/// Who imports a library's names from whom.
#[derive(Default)]
struct Traffic {
    providers: HashMap<FileId, Vec<FileId>>,
    has_plugins: bool,
}

/// For each file, the positions in `Namesakes::lists` of the functions that another defines too.
type Duplicates = IndexMap<FileId, Vec<usize>, foldhash::fast::RandomState>;

impl<'a> Copies<'a> {
    pub fn new(draft: &Draft<'a>, namesakes: &Namesakes, choices: &Choices) -> Self {
        let mut totals = Totals::default();
        let mut suspects = duplicates(draft, namesakes, choices);
        suspects.retain(|&library, duplicates| {
            keep_holders(draft, library, duplicates, &mut totals);
            duplicates.len() > 1
        });
        let mut traffic = traffic(draft, namesakes, &suspects);
        let mut copies = Self::default();
        for (library, duplicates) in suspects {
            let holders = Holders::number(
                draft,
                library,
                duplicates,
                traffic.remove(&library).unwrap_or_default(),
            );
            if holders.copy_of_holder.values().any(|&copy| copy > 0) {
                copies.libraries.insert(library, holders);
            }
        }
        copies
    }

    /// The library whose copies divide a name, if any does.
    pub fn library_of(&mut self, draft: &Draft<'a>, places: &[Place]) -> Option<Library<'a>> {
        if self.libraries.is_empty() {
            return None;
        }
        let by_name = Library::of(draft.catalogue, &draft.symbol(places[0]));
        let is_marked = matches!(by_name, Library::Origin(origin) if !draft.catalogue.is_runtime_origin(origin));
        if !is_marked
            && let Some(library) = places
                .iter()
                .find_map(|&place| self.library_by_place(draft, place))
        {
            return Some(library);
        }
        let holders = self.libraries.get_mut(&by_name)?;
        // Two plugins with one C API may yet share a variable of a library that both need.
        let is_a_strangers = |place: &Place| {
            let file = draft.plan.library(place.file);
            !draft.is_import(*place) && holders.linked_copy(draft, file).is_none()
        };
        if by_name == Library::Unnamed && places.iter().any(is_a_strangers) {
            return None;
        }
        Some(by_name)
    }

    /// A name with no mark is LLVM's if libLLVM defines it, or if it lies amid a static LLVM.
    fn library_by_place(&mut self, draft: &Draft, place: Place) -> Option<Library<'a>> {
        let image = draft.image(place.file);
        let holds = |origin: &OriginId| {
            let holders = self.libraries.get(&Library::Origin(*origin));
            holders.is_some_and(|holders| {
                holders
                    .copy_of_holder
                    .contains_key(&draft.plan.library(place.file))
            })
        };
        let mut origins = draft.catalogue.iter().map(|(origin, _)| origin);
        if draft.is_import(place) || !origins.any(|origin| holds(&origin)) {
            return None;
        }
        let origin = draft.catalogue.origin_of_library(image).or_else(|| {
            let classes = self.placed.entry(place.file);
            let classes = classes.or_insert_with(|| origin::classify(draft.catalogue, image));
            classes[place.symbol].map(|class| class.origin)
        });
        origin.filter(holds).map(Library::Origin)
    }

    pub fn copy_of(&mut self, draft: &Draft, library: Library<'a>, file: FileId) -> u32 {
        let Some(holders) = self.libraries.get_mut(&library) else {
            return 0;
        };
        let file = draft.plan.library(file);
        let loaded_by = holders.copy_of_dependency.get(&file).copied();
        holders
            .linked_copy(draft, file)
            .or(loaded_by)
            .unwrap_or(holders.default_copy)
    }
}

impl Holders {
    fn number(
        draft: &Draft,
        library: Library,
        mut duplicates: Duplicates,
        traffic: Traffic,
    ) -> Self {
        // The order of the arguments must not decide which copy gets the plain tag.
        duplicates.sort_by_cached_key(|&file, _| (&draft.file(file).member.label, file));
        let mut holders = Self {
            traffic,
            ..Self::default()
        };
        let (programs, libraries): (Vec<_>, Vec<_>) = holders
            .clusters(library, &duplicates)
            .into_iter()
            .partition(|files| files.iter().all(|&file| draft.image(file).is_program()));

        // By the position of a function, the lowest number that no holder of it has.
        let mut free: HashMap<usize, u32> = HashMap::default();
        for files in libraries {
            let functions = || files.iter().flat_map(|file| &duplicates[file]);
            let copy = functions()
                .filter_map(|function| free.get(function))
                .copied()
                .max()
                .unwrap_or(0);
            free.extend(functions().map(|&function| (function, copy + 1)));
            holders
                .copy_of_holder
                .extend(files.iter().map(|&file| (file, copy)));
        }
        holders.add_programs(
            draft,
            &programs.concat(),
            free.into_values().max().unwrap_or(0),
        );
        for holder in duplicates.keys() {
            for needed in draft.all_needs(*holder) {
                holders
                    .copy_of_dependency
                    .entry(needed)
                    .or_insert(holders.copy_of_holder[holder]);
            }
        }
        holders
    }

    /// A holder that imports the library's names from another has only part of one copy. But to
    /// call another file's C API says nothing of the C library that each has linked in.
    fn clusters(&self, library: Library, duplicates: &Duplicates) -> Vec<Vec<FileId>> {
        let mut sets = Sets::new(duplicates.len());
        if library != Library::Unnamed {
            for (position, holder) in duplicates.keys().enumerate() {
                let providers = self.traffic.providers.get(holder).into_iter().flatten();
                for other in providers.filter_map(|provider| duplicates.get_index_of(provider)) {
                    sets.unite(position, other);
                }
            }
        }
        let mut clusters: IndexMap<usize, Vec<FileId>> = IndexMap::new();
        for (position, &holder) in duplicates.keys().enumerate() {
            clusters
                .entry(sets.first(position))
                .or_default()
                .push(holder);
        }
        clusters.into_values().collect()
    }

    /// No two programs meet, so they count as one copy. plugin.so imports `f` without needing a
    /// library, and must work both with a program that defines `f` and with one that has it from
    /// libhost.so: then they count as that library's copy, unless one of them loads it.
    fn add_programs(&mut self, draft: &Draft, programs: &[FileId], free: u32) {
        if programs.is_empty() {
            return;
        }
        let mut loaded = programs
            .iter()
            .flat_map(|&program| draft.all_needs(program));
        let loads_first = loaded.any(|file| self.copy_of_holder.get(&file) == Some(&0));
        self.default_copy = if self.traffic.has_plugins && !loads_first {
            0
        } else {
            free
        };
        self.copy_of_holder
            .extend(programs.iter().map(|&program| (program, self.default_copy)));
    }

    /// The copy that a file holds, or imports from, or loads.
    fn linked_copy(&mut self, draft: &Draft, file: FileId) -> Option<u32> {
        if let Some(&copy) = self
            .copy_of_holder
            .get(&file)
            .or(self.copy_of_user.get(&file))
        {
            return Some(copy);
        }
        let providers = self
            .traffic
            .providers
            .get(&file)
            .into_iter()
            .flatten()
            .copied();
        let needs = draft
            .all_needs(file)
            .map(|needed| draft.plan.library(needed));
        let copy = *providers
            .chain(needs)
            .find_map(|other| self.copy_of_holder.get(&other))?;
        self.copy_of_user.insert(file, copy);
        Some(copy)
    }
}

fn duplicates<'a>(
    draft: &Draft<'a>,
    namesakes: &Namesakes,
    choices: &Choices,
) -> HashMap<Library<'a>, Duplicates> {
    let mut duplicates: HashMap<Library, Duplicates> = HashMap::default();
    let mut doubtful: HashMap<(Library, FileId), Vec<usize>> = HashMap::default();
    let mut is_optimised: HashMap<FileId, bool> = HashMap::default();
    for (position, places) in namesakes.lists.iter().enumerate() {
        if places.iter().all(|&place| choices.of(place) == Choice::No) {
            continue;
        }
        let files = strong_definers(draft, places);
        if files.len() < 2 {
            continue;
        }
        let symbol = draft.symbol(places[0]);
        let library = Library::of(draft.catalogue, &symbol);
        let may_be_inline = symbol.name.starts_with(b"_Z")
            && files.iter().all(|&file| {
                let known = is_optimised.entry(file);
                *known.or_insert_with(|| {
                    origin::may_have_strong_inline_code(draft.catalogue, draft.image(file))
                })
            });
        for file in files {
            let list = if may_be_inline {
                doubtful.entry((library, file)).or_default()
            } else {
                duplicates
                    .entry(library)
                    .or_default()
                    .entry(file)
                    .or_default()
            };
            list.push(position);
        }
    }
    for ((library, file), positions) in doubtful {
        if origin::count_evidence(0, positions.len()) > 0 {
            duplicates
                .entry(library)
                .or_default()
                .entry(file)
                .or_default()
                .extend(positions);
        }
    }
    duplicates
}

/// The libraries that define a name as a strong function. None if it is WEAK in any, for then it is
/// inline code, or a hook.
fn strong_definers(draft: &Draft, places: &[Place]) -> Vec<FileId> {
    let mut files = Vec::new();
    for &place in places {
        let symbol = draft.symbol(place);
        if is_strong_function(&symbol) {
            files.push(draft.plan.library(place.file));
        } else if symbol.is_defined() {
            return Vec::new();
        }
    }
    files.sort_unstable();
    files.dedup();
    files
}

/// Drops the files that only override a few functions, or have a few names in common by chance.
fn keep_holders<'a>(
    draft: &Draft<'a>,
    library: Library<'a>,
    duplicates: &mut Duplicates,
    totals: &mut Totals<'a>,
) {
    let mut sonames: HashMap<&[u8], usize> = HashMap::default();
    for &file in duplicates.keys() {
        if let Some(soname) = &draft.image(file).linkage.soname {
            *sonames.entry(soname).or_default() += 1;
        }
    }
    duplicates.retain(|&file, functions| {
        let image = draft.image(file);
        let has_namesake = sonames.get(image.name()).is_some_and(|&files| files > 1);
        let mut overlap = Overlap {
            functions: functions.len(),
            is_known_library: matches!(library, Library::Origin(_)) || has_namesake,
            relation: Relation::Strangers,
        };
        if !overlap.shows_separate_copies() {
            return false;
        }
        let needs = draft.direct_needs(file);
        let of = needs
            .map(|needed| totals.of(draft, needed, library))
            .max()
            .unwrap_or(0);
        if of > 0 || image.is_program() {
            overlap.relation = Relation::MayOverride { of };
        }
        overlap.shows_separate_copies()
    });
}

/// How many strong functions of each library a file has.
#[derive(Default)]
struct Totals<'a>(HashMap<FileId, HashMap<Library<'a>, usize>>);

impl<'a> Totals<'a> {
    fn of(&mut self, draft: &Draft<'a>, file: FileId, library: Library<'a>) -> usize {
        let totals = self.0.entry(file).or_insert_with(|| {
            let mut totals = HashMap::default();
            for symbol in draft.image(file).exports().filter(is_strong_function) {
                *totals
                    .entry(Library::of(draft.catalogue, &symbol))
                    .or_default() += 1;
            }
            totals
        });
        totals.get(&library).copied().unwrap_or(0)
    }
}

fn traffic<'a>(
    draft: &Draft<'a>,
    namesakes: &Namesakes,
    suspects: &HashMap<Library<'a>, Duplicates>,
) -> HashMap<Library<'a>, Traffic> {
    let mut traffic: HashMap<Library, Traffic> = HashMap::default();
    if suspects.is_empty() {
        return traffic;
    }
    let mut seen = HashSet::default();
    for &import in namesakes.lists.iter().flatten() {
        if !draft.is_import(import) {
            continue;
        }
        let symbol = draft.symbol(import);
        let library = Library::of(draft.catalogue, &symbol);
        if symbol.is_vague() || !suspects.contains_key(&library) {
            continue;
        }
        let traffic = traffic.entry(library).or_default();
        match draft.provider(import) {
            Provider::Member(definition) => {
                let user = draft.plan.library(import.file);
                let provider = draft.plan.library(definition.file);
                if seen.insert((library, user, provider)) {
                    traffic.providers.entry(user).or_default().push(provider);
                }
            }
            Provider::Outside(_) => {}
            Provider::Nobody => traffic.has_plugins = true,
        }
    }
    traffic
}
