//! Within one load: would the process get a private library twice?

use foldhash::HashMap;

use super::comparison::{Comparison, Pair};
use super::differences::{Change, Difference, Party, Weight};
use super::need::Need;
use crate::elf::Image;
use crate::loader::ObjectId;
use crate::text::show;

impl Comparison<'_> {
    /// A library outside the set needs libLLVM too, so one program would get it twice. In the load of
    /// a bystander that counts only for the root, and for what `fuse` leaves: a program may use both
    /// comgr and Mesa, which is the point.
    pub(super) fn is_doubled(&self, need: Need) -> bool {
        let requester = need.requester.after;
        if self.file(requester).is_some() || self.is_hosted() || need.is_opened {
            return false;
        }
        let plan = self.claim.plan;
        let image = self.before().image(need.target);
        let is_doubled = if self.bystander.is_some() {
            let mut objects = self.after.objects.indices();
            let has_copy = objects.any(|object| {
                let file = self.file(object).map(|file| &plan.files[file]);
                std::ptr::eq(self.after.image(object), image)
                    && file.is_some_and(|file| file.beside.is_some())
                    && !self.may_have_its_own(image, [object, requester])
            });
            has_copy && (requester == ObjectId::FIRST || self.party(requester) == Party::NotFused)
        } else {
            let root = self
                .claim
                .plan
                .file_of(self.before().image(ObjectId::FIRST), None);
            let file = plan.file_of(image, self.distribution);
            file.is_some_and(|file| plan.files[file].private)
                && root.is_none_or(|root| !plan.files[root].is_linked_in)
        };
        let is_idle =
            || self.claim.request.fuses() && !self.after.image(requester).takes_from(image);
        is_doubled && !is_idle()
    }

    pub(super) fn two_copies(&self, need: Need) -> Change {
        let image = self.before().image(need.target);
        // With a library between that is not private, the taker does not hold it yet.
        let plan = self.claim.plan;
        let holder = plan
            .holder_of(image)
            .or(plan.files.first().filter(|_| self.claim.request.fuses()));
        Change::TwoCopies {
            library: show(image.name()),
            linked_into: holder.map(|file| show(&file.member.label)),
        }
    }

    /// Mesa's drivers each use LLVM for themselves. So two copies of it are no harm if one is only opened by name.
    fn may_have_its_own(&self, library: &Image, users: [ObjectId; 2]) -> bool {
        let is_opened = |&after: &ObjectId| self.after.objects[after].load >= self.roots;
        self.claim.world.lookups.is_described(library) && users.iter().any(is_opened)
    }

    /// Two fused files in one process each have their own copy of a part that they shared.
    pub(super) fn doubled_parts<'p>(
        &self,
        pairs: impl IntoIterator<Item = &'p Pair>,
    ) -> Vec<Difference> {
        let mut differences = Vec::new();
        let mut first_users = HashMap::default();
        for pair in pairs {
            let user = self.after.whole(pair.after);
            if user == pair.after || self.is_hosted() {
                continue;
            }
            let first = *first_users.entry(pair.before).or_insert(user);
            let image = self.before().image(pair.before);
            if first != user && !self.may_have_its_own(image, [first, user]) {
                let library = show(image.name());
                let change = Change::TwoCopies {
                    library,
                    linked_into: Some(self.label(first)),
                };
                differences.push(self.difference(user, Weight::Refusal, change));
            }
        }
        differences
    }
}
