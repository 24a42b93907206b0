//! The references whose reach a fusion changes, against the other files that have their names.
//!
//! A fused file is never `-Bsymbolic`, so a part that looked in itself first now asks the program
//! first. And where it does not export a part's `f@V1`, a reference that another library's could take now
//! goes straight to the part. No load need show either, since nothing says which program opens which
//! plugin. So every other file of the set counts as a *rival* that may come first in the scope.

use object::elf;

use super::cast::Cast;
use super::comparison::{Comparison, shown};
use super::differences::{Change, Difference, Party, Sharing, Weight};
use super::fused::Sought;
use crate::edit::{Fate, Fusion, Part, PartId, PartSymbol, Target};
use crate::elf::{Action, Image, Key, Symbol, SymbolId, Use};
use crate::loader::{View, Wanted};
use crate::text::show;
use crate::world::Member;

struct Rivalry<'r, 'c, 'a> {
    cast: &'r Cast<'c, 'a>,
    fusion: &'r Fusion,
    rivals: Vec<&'r Member>,
    differences: Vec<Difference>,
}

pub(super) fn compare(cast: &Cast) -> Vec<Difference> {
    let files = &cast.claim.plan.files;
    let mut differences = Vec::new();
    for fusion in files.iter().filter_map(|file| file.edits.fusion.as_deref()) {
        let members = files.iter().map(|file| &file.member);
        let mut rivals: Vec<&Member> = members.chain(&cast.claim.world.set.bystanders).collect();
        rivals.retain(|rival| !is_part(fusion, &rival.image));
        let mut rivalry = Rivalry {
            cast,
            fusion,
            rivals,
            differences: Vec::new(),
        };
        for (id, part) in fusion.parts.iter_enumerated() {
            rivalry.compare_part(id, part);
        }
        differences.extend(rivalry.differences);
    }
    differences
}

/// Or its twin, since no process has both.
fn is_part(fusion: &Fusion, image: &Image) -> bool {
    fusion.parts.iter().any(|part| {
        let soname = &part.image.linkage.soname;
        part.image.file.inode() == image.file.inode()
            || soname.is_some() && *soname == image.linkage.soname
    })
}

impl Rivalry<'_, '_, '_> {
    fn compare_part(&mut self, id: PartId, part: &Part) {
        let image = &*part.image;
        let is_symbolic = image.is_symbolic() && !self.fusion.musl;
        if is_symbolic {
            self.compare_lookups(part);
        }
        for symbol in image.symbol_ids() {
            let source = PartSymbol { part: id, symbol };
            let is_public = part.edits.symbol(symbol).fate == Fate::Keep;
            let ours = image.unnamed_symbol(symbol);
            if ours.is_unique() && ours.kind() == elf::STT_TLS {
                self.compare_offset(source);
            }
            if is_symbolic && ours.is_defined() {
                if ours.is_unique() {
                    self.compare_unique(source, is_public);
                }
                self.compare_deep(source);
            } else if is_public && !ours.is_local() && !ours.is_protected() {
                for usage in self.cast.uses(part.file).list(symbol) {
                    self.compare_reference(source, usage);
                }
            }
        }
    }

    /// `dlsym(RTLD_DEFAULT)` gave a `-Bsymbolic` part its own definition.
    fn compare_lookups(&mut self, part: &Part) {
        let is_public = |symbol: &Symbol| {
            part.image.is_export(symbol) && part.edits.symbol(symbol.index).fate.keeps_name()
        };
        let is_contested = |word: &[u8]| {
            let key = Key::new(word);
            part.image.find(&key, is_public).is_some()
                && self.rivals.iter().any(|rival| rival.image.defines(&key))
        };
        let sought = Sought::by(self.cast, &part.image, is_contested);
        for name in sought.names(|_| true) {
            self.push(part, name, Change::LooksElsewhere);
        }
    }

    /// RTLD_DEEPBIND overrides DT_SYMBOLIC, and gold leaves the file of a thread-local variable to be looked up.
    /// The part then gets the first definition among the libraries that are opened with it.
    fn compare_deep(&mut self, source: PartSymbol) {
        let part = &self.fusion.parts[source.part];
        let ours = part.image.symbol(source.symbol);
        if ours.is_local()
            || ours.is_protected()
            || !self.cast.uses(part.file).has_any(source.symbol)
            || self.fusion.target(source, Use::Address) != Target::Within(source)
            || self.is_plain_std(&ours)
        {
            return;
        }
        let key = Key::new(ours.name);
        let loads = self
            .cast
            .loads
            .iter()
            .filter(|load| load.has_a_fused_file());
        let other = loads.map(Comparison::before).find_map(|today| {
            let object = today.object_of(&part.image)?;
            let opened = &today.loads[today.objects[object].load];
            let found = today.first_that_fits(
                &self.wanted(part, &ours, &key, Use::Address),
                opened.list.iter().copied(),
            )?;
            // The loader's table makes two UNIQUE symbols one in every mode.
            let is_united = ours.is_unique() && today.is_unique(found);
            let is_other =
                found.object != object && !is_united && today.program != Some(opened.root);
            is_other.then(|| shown(&today.objects[found.object].path))
        });
        if let Some(other) = other {
            self.push(part, ours.name, Change::SplitsIfDeep { other });
        }
    }

    /// Under `-Bsymbolic`, lld looks up only the file of a UNIQUE thread-local variable, and keeps its own offset.
    /// That works while the files have alike blocks, and a fused file's is another.
    fn compare_offset(&mut self, source: PartSymbol) {
        let part = &self.fusion.parts[source.part];
        let name = part.image.symbol(source.symbol).name;
        let keeps_offset = |image: &Image| {
            let theirs = image.find(&Key::new(name), Symbol::is_unique)?;
            let relocations = image
                .symbolic_relocations()
                .filter(|it| SymbolId::of(it) == theirs.index);
            let actions =
                Vec::from_iter(relocations.filter_map(|it| self.fusion.actions.of(it.r_type)));
            Some(actions.contains(&Action::TlsModule) && !actions.contains(&Action::TlsOffset))
        };
        let mut rivals = self.rivals.iter().filter(|it| it.image.is_symbolic());
        let blocks = self
            .fusion
            .parts
            .iter()
            .filter(|it| it.image.tls().is_some());
        if matches!(self.fusion.target(source, Use::Address), Target::Global(_))
            && let Some(rival) = rivals.find(|it| keeps_offset(&it.image) == Some(true))
            && blocks.count() > 1
        {
            let (other, party, sharing) = (show(&rival.label), Party::NotFused, Sharing::State);
            self.push(
                part,
                name,
                Change::Splits {
                    other,
                    party,
                    sharing,
                },
            );
        }
    }

    fn wanted<'w>(&self, part: &'w Part, symbol: &Symbol, key: &'w Key, usage: Use) -> Wanted<'w> {
        Wanted {
            key,
            node: part.image.version(symbol.versym).node(),
            usage,
            musl: self.fusion.musl,
        }
    }

    /// A public name that was looked up, and is now bound within the file.
    fn compare_reference(&mut self, source: PartSymbol, usage: Use) {
        let part = &self.fusion.parts[source.part];
        let Target::Within(found) = self.fusion.target(source, usage) else {
            return;
        };
        let ours = part.image.symbol(source.symbol);
        if part.edits.symbol(source.symbol).binds_locally(usage) || self.is_plain_std(&ours) {
            return;
        }
        let key = Key::new(ours.name);
        let wanted = self.wanted(part, &ours, &key, usage);
        let rival = self.rivals.iter().find(|Member { image, .. }| {
            let theirs = wanted.find_in(View { image, edits: None });
            theirs
                .map(|index| image.symbol(index))
                .is_some_and(|theirs| {
                    theirs.is_data()
                        || theirs.is_function()
                            && Sharing::of_function(&ours, usage, &theirs) != Sharing::Code
                })
        });
        if let Some(rival) = rival {
            let (from, to) = (
                show(&rival.label),
                show(&self.fusion.parts[found.part].label),
            );
            self.push(part, ours.name, Change::Rebinds { from, to });
        }
    }

    /// A `-Bsymbolic` part shares a UNIQUE variable with just those files that reach theirs through
    /// the loader's table. A program does not, and nor does a library from clang, whose is WEAK.
    fn compare_unique(&mut self, source: PartSymbol, is_public: bool) {
        let part = &self.fusion.parts[source.part];
        let ours = part.image.symbol(source.symbol);
        let key = Key::new(ours.name);
        if let Target::Within(_) = self.fusion.target(source, Use::Address) {
            // An earlier part has the name, so the fused file cannot export this one.
            let loaded = self.cast.images().filter(|&(file, image)| {
                (is_public || self.cast.is_member(file)) && !is_part(self.fusion, image)
            });
            let mut others = loaded.map(|(_, image)| image);
            let other = others.find(|image| image.find(&key, Symbol::is_unique).is_some());
            let other = other.map(|image| show(image.name()));
            drop(others);
            if let Some(other) = other {
                let (party, sharing) = (Party::NotFused, Sharing::State);
                self.push(
                    part,
                    ours.name,
                    Change::Splits {
                        other,
                        party,
                        sharing,
                    },
                );
            }
        } else if self.cast.uses(part.file).has_any(source.symbol) && !self.is_plain_std(&ours) {
            let stays_apart = |image: &Image| {
                image
                    .find(&key, |theirs| image.is_export(theirs))
                    .is_some_and(|theirs| {
                        let is_looked_up = || {
                            image
                                .references()
                                .iter()
                                .any(|it| it.symbol == theirs.index)
                        };
                        image.is_program()
                            || !theirs.is_unique()
                            || image.is_symbolic() && !is_looked_up()
                    })
            };
            if let Some(rival) = self.rivals.iter().find(|rival| stays_apart(&rival.image)) {
                let (from, to) = (show(&part.label), show(&rival.label));
                self.push(part, ours.name, Change::Rebinds { from, to });
            }
        }
    }

    fn is_plain_std(&self, symbol: &Symbol) -> bool {
        self.cast.claim.world.catalogue().is_plain_std(symbol)
    }

    fn push(&mut self, part: &Part, name: &[u8], change: Change) {
        let mut difference =
            Difference::new(show(&part.label), Party::Member, Weight::Refusal, change);
        difference.names.insert(name.to_vec());
        self.differences.push(difference);
    }
}
