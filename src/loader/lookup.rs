//! Which definition a reference gets.
//!
//! The loader walks a *scope*, a list of objects, and takes the first definition that fits, weak or not. A library
//! sees the global scope and then the list of the dlopen that loaded it; RTLD_DEEPBIND swaps the two. That is the
//! whole cause of a clash: a library's reference to its own symbol is a lookup like any other.
//!
//! Versions narrow what fits, but less than one hopes: a definition with no version fits every reference, and musl
//! looks only at whether a version is the default. STB_GNU_UNIQUE overrides all of it. The first such definition
//! that any lookup returns enters a table keyed by name alone, and serves every later lookup that returns one.

use foldhash::HashMap;
use object::elf;
use oxc_index::index_vec;

use super::{Mode, ObjectId, Process};
use crate::elf::{Image, Key, Reference, Symbol, SymbolId, Table, Use, VERSYM_HIDDEN};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Definition {
    pub object: ObjectId,
    pub symbol: SymbolId,
}

#[derive(Debug, Clone, Copy)]
pub struct Binding {
    pub requester: ObjectId,
    pub reference: Reference,
    pub provider: Option<Definition>,
    /// The table of UNIQUE symbols chose another provider than the scope did.
    pub by_unique: bool,
}

impl Process<'_> {
    /// Where `id` looks. A lazy call is looked up `late`, when the global scope has all its members.
    pub fn scope(&self, id: ObjectId, late: bool) -> Vec<ObjectId> {
        let load = &self.loads[self.objects[id].load];
        let global = if late {
            &self.global[..]
        } else {
            &self.global[..load.global_len]
        };
        let (first, second) = if load.mode == Mode::Deep {
            (&load.list[..], global)
        } else {
            (global, &load.list[..])
        };
        let mut seen = index_vec![false; self.objects.len()];
        first
            .iter()
            .chain(second)
            .copied()
            .filter(|&id| !std::mem::replace(&mut seen[id], true))
            .collect()
    }

    /// The definition that `wanted`, a symbol of `requester`, gets from a scope. UNIQUE counts as GLOBAL here.
    pub fn lookup(
        &self,
        requester: ObjectId,
        wanted: &Symbol,
        key: &Key,
        usage: Use,
        scope: &[ObjectId],
    ) -> Option<Definition> {
        let image = self.image(requester);
        let node = image.version(wanted.versym).node().filter(|_| !self.musl);
        // glibc ignores DT_SYMBOLIC in what RTLD_DEEPBIND loads.
        let is_deep = self.loads[self.objects[requester].load].mode == Mode::Deep;
        let own = (!self.musl && !is_deep && image.is_symbolic() && !image.is_program())
            .then_some(requester);
        let search = |usage| {
            let candidates = own
                .iter()
                .chain(scope)
                .filter(|&&id| usage != Use::Copy || id != requester);
            candidates.copied().find_map(|object| {
                Some(Definition {
                    object,
                    symbol: fitting(self.image(object), key, node, usage, self.musl)?,
                })
            })
        };
        let found = search(usage)?;
        // A protected symbol is the requester's own, unless the program has made its PLT entry the address.
        let protected = !self.musl
            && wanted.is_defined()
            && wanted.entry.st_other.visibility() == elf::STV_PROTECTED;
        if protected && search(Use::Call).is_some_and(|other| other.object != requester) {
            return Some(Definition {
                object: requester,
                symbol: wanted.index,
            });
        }
        Some(found)
    }

    /// Every binding, as under LD_BIND_NOW, in the order in which the loader makes them.
    pub fn bindings(&self) -> Vec<Binding> {
        let mut unique: HashMap<&[u8], Definition> = HashMap::default();
        let mut bindings = Vec::new();
        // The loader binds its own references before there is a scope.
        for requester in self
            .relocation_order()
            .into_iter()
            .filter(|&id| Some(id) != self.interpreter)
        {
            let (image, scope) = (self.image(requester), self.scope(requester, false));
            for &reference in image.references() {
                let (wanted, key) = image.referent(reference);
                let by_scope = self.lookup(requester, &wanted, &key, reference.usage, &scope);
                let mut provider = by_scope;
                if let Some(found) = by_scope.filter(|d| {
                    !self.musl && self.image(d.object).unnamed_symbol(d.symbol).is_unique()
                }) {
                    let is_copy = reference.usage == Use::Copy;
                    let first = if is_copy {
                        Definition {
                            object: requester,
                            symbol: wanted.index,
                        }
                    } else {
                        found
                    };
                    let winner = *unique.entry(wanted.name).or_insert(first);
                    provider = Some(if is_copy { found } else { winner });
                }
                bindings.push(Binding {
                    requester,
                    reference,
                    provider,
                    by_unique: provider != by_scope,
                });
            }
        }
        bindings
    }

    /// Within each load, an object comes after all that it needs. This decides which UNIQUE symbol wins.
    fn relocation_order(&self) -> Vec<ObjectId> {
        let (mut order, mut seen) = (Vec::new(), index_vec![false; self.objects.len()]);
        for load in &self.loads {
            let is_new = !std::mem::replace(&mut seen[load.root], true);
            for &start in load.list.iter().rev() {
                let mut stack = Vec::new();
                let mut next = Some(start);
                loop {
                    match next {
                        Some(id) if !std::mem::replace(&mut seen[id], true) => {
                            stack.push((id, self.needs(id)))
                        }
                        Some(_) => {}
                        None => order.extend(stack.pop().map(|(id, _)| id)),
                    }
                    let Some((_, needs)) = stack.last_mut() else {
                        break;
                    };
                    next = needs.next();
                }
            }
            order.extend(is_new.then_some(load.root));
        }
        order
    }
}

/// The index of the symbol of `image` that a reference takes.
#[inline]
fn fitting(
    image: &Image,
    key: &Key,
    node: Option<&[u8]>,
    usage: Use,
    musl: bool,
) -> Option<SymbolId> {
    // With no version asked for, glibc takes the oldest, or else the default one if there is just one.
    let (mut defaults, mut default) = (0, None);
    let found = image.find(key, |symbol| {
        let is_tls = symbol.kind() == elf::STT_TLS;
        let has_value =
            symbol.entry.st_value != 0 || is_tls || symbol.entry.st_shndx == elf::SHN_ABS;
        let is_thing = symbol.is_function() || symbol.is_data() || symbol.kind() == elf::STT_NOTYPE;
        if !has_value
            || !is_thing
            || symbol.is_local()
            || !symbol.is_defined() && (usage == Use::Call || is_tls)
        {
            return false;
        }
        match node {
            _ if musl || image.table(Table::Versym).is_none() => !symbol.is_compat(),
            Some(node) => image
                .version(symbol.versym)
                .node()
                .map_or(!symbol.is_compat(), |own| own == node),
            None if symbol.versym & !VERSYM_HIDDEN < 3 => true,
            None => {
                if !symbol.is_compat() {
                    defaults += 1;
                    default = Some(symbol.index);
                }
                false
            }
        }
    });
    found
        .map(|symbol| symbol.index)
        .or(default.filter(|_| defaults == 1))
}
