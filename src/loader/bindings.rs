//! All the bindings of a process at once. `lookup` has the rules for each.

use foldhash::HashMap;
use oxc_index::index_vec;
use rayon::prelude::*;

use super::definers::Definers;
use super::id::ObjectId;
use super::lookup::{Definition, When};
use super::object::Object;
use super::process::Process;
use crate::elf::{NameHash, Reference, Use};

/// So many lookups are one thread's.
const SHARE: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub struct Binding {
    pub requester: ObjectId,
    pub reference: Reference,
    pub provider: Option<Definition>,
    /// The table of UNIQUE symbols chose another provider than the scope did.
    pub by_unique: bool,
}

impl Process<'_> {
    /// Every binding, as under LD_BIND_NOW, in the order in which the loader makes them.
    pub fn bindings(&self) -> Vec<Binding> {
        let mut requesters = self.start_order();
        // The loader binds its own references before there is a scope.
        requesters.retain(|&id| Some(id) != self.interpreter);
        let references = requesters.par_iter().with_max_len(1);
        let count = references
            .map(|&id| self.image(id).references().len())
            .sum();
        let mut bindings = Vec::with_capacity(count);
        for requester in requesters {
            let references = self.image(requester).references().iter();
            bindings.extend(references.map(|&reference| Binding {
                requester,
                reference,
                provider: None,
                by_unique: false,
            }));
        }

        let definers = Definers::of(&self.objects.iter().map(Object::view).collect());
        let shares = bindings.par_chunks_mut(SHARE);
        let of_unique = shares.flat_map_iter(|share| self.bind_by_scope(share, &definers));

        // Only here does one lookup depend on those before it.
        let mut unique: HashMap<&[u8], Definition> = HashMap::default();
        for (binding, found) in of_unique.collect::<Vec<_>>() {
            let name = self
                .image(binding.requester)
                .referent(binding.reference)
                .0
                .name;
            if binding.reference.usage == Use::Copy {
                // The program's copy serves everyone from now on.
                unique.entry(name).or_insert(Definition {
                    object: binding.requester,
                    symbol: binding.reference.symbol,
                });
            } else {
                let first = *unique.entry(name).or_insert(found);
                (binding.provider, binding.by_unique) = (Some(first), first != found);
            }
        }
        bindings
    }

    /// Returns the bindings that have found a UNIQUE definition.
    fn bind_by_scope<'b>(
        &self,
        bindings: &'b mut [Binding],
        definers: &Definers,
    ) -> Vec<(&'b mut Binding, Definition)> {
        // In a loop of their own, the misses of the processor's cache overlap.
        let hashes = bindings
            .iter()
            .map(|it| NameHash(it.reference.gnu_hash >> 1));
        let only = Vec::from_iter(hashes.map(|hash| definers.only(hash)));
        let mut of_unique = Vec::new();
        for (binding, only) in bindings.iter_mut().zip(only) {
            let (requester, usage) = (binding.requester, binding.reference.usage);
            let (symbol, key) = self.image(requester).referent(binding.reference);
            binding.provider = if only == Some(requester) {
                self.lookup(requester, &symbol, &key, usage, &[requester])
            } else {
                let may_have = |&id: &ObjectId| {
                    only.map_or_else(|| definers.may_have(id, &key), |only| id == only)
                };
                let scope = self.candidates(requester, &key, When::AtLoad);
                self.lookup_among(requester, &symbol, &key, usage, scope.filter(may_have))
            };
            let unique = binding.provider.filter(|&found| self.is_unique(found));
            of_unique.extend(unique.map(|found| (binding, found)));
        }
        of_unique
    }

    /// Within each load, an object comes after all that it needs. They are relocated in this order too,
    /// which decides which UNIQUE symbol wins.
    pub fn start_order(&self) -> Vec<ObjectId> {
        let mut order = Vec::new();
        let mut seen = index_vec![false; self.objects.len()];
        for load in &self.loads {
            let is_new = !std::mem::replace(&mut seen[load.root], true);
            for &start in load.list.iter().rev() {
                if std::mem::replace(&mut seen[start], true) {
                    continue;
                }
                let mut stack = vec![(start, self.needs(start))];
                while let Some((id, needs)) = stack.last_mut() {
                    match needs.find(|&next| !seen[next]) {
                        Some(next) => {
                            seen[next] = true;
                            stack.push((next, self.needs(next)));
                        }
                        None => {
                            order.push(*id);
                            stack.pop();
                        }
                    }
                }
            }
            order.extend(is_new.then_some(load.root));
        }
        order
    }
}
