//! Exports that a library is to reach without a lookup, as `-Bsymbolic` would have it, but on musl too.

use foldhash::{HashMap, HashSet};

use super::Choices;
use super::classes::Classes;
use crate::edit::{Bind, Fate, FileId};
use crate::elf::{Symbol, Use};
use crate::name::readable;
use crate::origin::{has_vague_linkage, is_tagged};
use crate::plan::draft::Draft;
use crate::plan::remarks::Warning;
use crate::select::{Choice, Selector};
use crate::world::Place;

/// How the other members have a name that a library exports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Company {
    None,
    /// A program's PLT entry or copy is its address for everyone.
    Pinned,
    /// Another member defines it, and one of the two overrides the other.
    Defined,
}

/// What `--keep` spares of a bundled library must not be captured, or half of it would call another
/// copy. But a program of the set that overrides `on_error` goes on doing so.
pub(super) fn spared(
    draft: &mut Draft,
    selector: &Selector,
    classes: &Classes,
    choices: &Choices,
    looked_up: &HashSet<Place>,
) {
    let company = company_within_classes(draft, classes);
    for file in draft.ids() {
        let mut variable = None;
        for place in choices.with(file, Choice::Spared) {
            let symbol = draft.symbol(place);
            // But for its lookup it would be hidden, so it is nobody's API.
            let is_sought = symbol.is_function() && looked_up.contains(&place);
            if !can_bind(draft, place)
                || is_tagged(symbol.name)
                || !is_sought && !is_bundled(draft, selector, place)
            {
                continue;
            }
            match company.get(&place).unwrap_or(&Company::None) {
                Company::None => {
                    set(draft, place, Bind::All);
                    variable = variable.or(symbol.is_variable().then_some(symbol.name));
                }
                Company::Pinned if symbol.is_function() => set(draft, place, Bind::Calls),
                _ => {}
            }
        }
        // No program elsewhere can link to a private library.
        if let Some(name) = variable.filter(|_| !draft.file(file).private) {
            draft.warn(file, Warning::OwnVariable(readable(name)));
        }
    }
}

fn is_bundled(draft: &Draft, selector: &Selector, place: Place) -> bool {
    let symbol = draft.symbol(place);
    let class = draft.catalogue.marks().classify(&symbol);
    draft.file(place.file).private
        || selector.is_marked(&symbol)
        || class.is_some_and(|class| !draft.catalogue.is_runtime_origin(class.origin))
}

/// A static LLVM's `__jit_debug_descriptor` stays exported for gdb, and must not be another LLVM's.
pub(super) fn entry_points(draft: &mut Draft, classes: &Classes) {
    let catalogue = draft.catalogue;
    let mut files: Vec<FileId> = draft.ids().collect();
    files.retain(|&file| draft.file(file).edits.reorders());
    bind_each(draft, classes, &files, |symbol| {
        catalogue.is_entry_point(symbol.name)
    });
}

/// `--bind-self`.
pub(super) fn functions(draft: &mut Draft, classes: &Classes) {
    let catalogue = draft.catalogue;
    let mut files = draft.targets();
    files.retain(|&file| !catalogue.is_runtime_library(draft.image(file)));
    bind_each(draft, classes, &files, |symbol| {
        symbol.is_function() && !catalogue.is_left_alone(symbol.name)
    });
}

/// A function that another member has too is bound for calls alone, so that it keeps one address.
fn bind_each(
    draft: &mut Draft,
    classes: &Classes,
    files: &[FileId],
    is_wanted: impl Fn(&Symbol) -> bool,
) {
    let mut company_of_name: HashMap<usize, Company> = HashMap::default();
    for &file in files {
        let image = draft.image(file);
        let mut bindable = Vec::from_iter(image.symbol_ids());
        bindable.retain(|&symbol| can_bind(draft, Place { file, symbol }));
        for symbol in image.symbols_at(&bindable).filter(&is_wanted) {
            let place = Place::of(file, &symbol);
            let company = classes.position(place).map_or(Company::None, |position| {
                let places = classes.namesakes.lists[position].iter().copied();
                *company_of_name
                    .entry(position)
                    .or_insert_with(|| company_among(draft, places))
            });
            let is_shared_data =
                company == Company::Pinned || company == Company::Defined && symbol.is_vague();
            // No stranger can capture a renamed function, so members may go on sharing an inline one.
            let is_private_inline =
                has_vague_linkage(&symbol) && draft.file(file).edits.tag_of(place.symbol).is_some();
            // A -Bsymbolic library may have its own static in an inline function, and which copy runs decides whose counts.
            let has_two_states = || {
                let mut places = classes
                    .position(place)
                    .into_iter()
                    .flat_map(|it| &classes.namesakes.lists[it]);
                symbol.is_vague() && places.any(|&it| it.file != file && binds_to_itself(draft, it))
            };
            if company != Company::None
                && (is_private_inline || is_tls_initialiser(&symbol) || has_two_states())
            {
                continue;
            }
            if symbol.is_function() && company != Company::None {
                set(draft, place, Bind::Calls);
            } else if !is_shared_data {
                set(draft, place, Bind::All);
            }
        }
    }
}

/// mold sets no flag for `-Bsymbolic`. That shows in an inline function to which no relocation refers.
fn binds_to_itself(draft: &Draft, place: Place) -> bool {
    let image = draft.image(place.file);
    image.is_symbolic() || !image.is_program() && !draft.uses(place.file).has_any(place.symbol)
}

/// It must be the one that belongs to the shared variable, or that is constructed twice.
fn is_tls_initialiser(symbol: &Symbol) -> bool {
    symbol.name.starts_with(b"_ZTH") || symbol.name.starts_with(b"_ZTW")
}

/// Whether it is an export of a library that refers to it.
fn can_bind(draft: &Draft, place: Place) -> bool {
    let image = draft.image(place.file);
    draft.file(place.file).edits.symbol(place.symbol).fate != Fate::Hide
        && draft.uses(place.file).has_any(place.symbol)
        && image.is_export(&image.unnamed_symbol(place.symbol))
        && !image.is_program()
        && (draft.holds.is_empty() || !draft.holds.contains_key(draft.symbol(place).name))
}

fn set(draft: &mut Draft, place: Place, bind: Bind) {
    // Calls that an earlier edit has bound no longer name the export.
    let uses = draft.uses(place.file).list(place.symbol);
    if bind == Bind::Calls && !uses.contains(&Use::Call) {
        return;
    }
    draft.edits(place.file).symbol_mut(place.symbol).bind = bind;
}

fn company_within_classes(draft: &Draft, classes: &Classes) -> HashMap<Place, Company> {
    let mut companies = HashMap::default();
    for division in classes.divisions.iter().flatten() {
        for class in division.classes.values() {
            let company = company_among(draft, class.places());
            if company != Company::None {
                companies.extend(class.definitions.iter().map(|&place| (place, company)));
            }
        }
    }
    companies
}

fn company_among(draft: &Draft, places: impl Iterator<Item = Place>) -> Company {
    let mut company = Company::None;
    let mut first_library = None;
    for place in places {
        let library = draft.plan.library(place.file);
        if !draft.is_import(place) && *first_library.get_or_insert(library) != library {
            company = Company::Defined;
        } else if draft.image(place.file).is_program() && draft.symbol(place).is_findable() {
            company = company.max(Company::Pinned);
        }
    }
    company
}
