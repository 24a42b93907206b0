//! How sure a capture's harm can be, given who ships the two libraries.
//!
//! A published wheel has been run by its makers and by thousands since. What crosses within it, or
//! between it and a library that keeps its ABI, is seldom why anything fails.

use super::{Case, Group, Subject};
use crate::check::{Basis, Confidence, python};

impl Case<'_> {
    /// The most that the circumstances allow.
    pub(super) fn limit(&self) -> Confidence {
        let Group { loser, winner, .. } = self.group;
        let replay = self.replay;
        if let Some(limit) = self.limit_for_stable_abi() {
            return limit;
        }
        if self.would_abort() {
            return Confidence::Certain;
        }
        if python::ship_as_tested(replay, loser, winner) {
            // Its makers have run this very import. Only a variable built twice is worth a word.
            return if self.has_constructed_data() {
                Confidence::Likely
            } else {
                Confidence::Remote
            };
        }
        if self.group.subject == Subject::OwnTemplates {
            return Confidence::Possible;
        }
        let is_own_affair = replay.file(loser).is_installed()
            && replay
                .file(loser)
                .is_in_distribution_of(replay.file(winner));
        match [is_own_affair, self.rests_on_unlikely_scope()] {
            // Qt knows better than to open two of its plugins with RTLD_GLOBAL.
            [true, true] => Confidence::Remote,
            [true, false] | [false, true] => Confidence::Likely,
            [false, false] => Confidence::Certain,
        }
    }

    /// OpenCV's wheel has a libXau beside the system's, and lxml's module has a zlib linked in. Such
    /// a library keeps its ABI, so either build serves, and whoever installs the wheel has no say.
    fn limit_for_stable_abi(&self) -> Option<Confidence> {
        let replay = self.replay;
        let files = [self.group.loser, self.group.winner].map(|id| replay.file(id));
        let [lost, won] = self.images();
        let is_stable =
            [lost, won].map(|image| replay.checker.catalogue.is_build_of_stable_library(image));
        if files.iter().all(|file| file.distribution.is_none()) {
            (is_stable == [true; 2]).then_some(Confidence::Harmless)
        } else if is_stable == [true; 2] {
            Some(Confidence::Remote)
        } else if is_stable.contains(&true) && !self.has_constructed_data() {
            Some(if replay.order.is_traced() {
                Confidence::Likely
            } else {
                Confidence::Remote
            })
        } else {
            None
        }
    }

    /// Two LLVMs in one load abort, whoever ships them: the wheel may be new, and not yet tested.
    /// Two abseils, as ortools has, need not.
    fn would_abort(&self) -> bool {
        let Group { loser, winner, .. } = self.group;
        let origin = self
            .origin()
            .map(|id| self.replay.checker.catalogue.get(id));
        origin.is_some_and(|origin| !origin.registries.is_empty())
            && self.is_grave()
            && self.replay.load_together(loser, winner)
            && !self.replay.are_linked(loser, winner)
    }

    /// Whether two copies of a known library would build their variables in one place.
    fn is_grave(&self) -> bool {
        self.origin().is_some() && self.has_constructed_data() && self.are_separate_copies()
    }

    /// Whether it takes an installed package to open a library with RTLD_GLOBAL, as few do.
    fn rests_on_unlikely_scope(&self) -> bool {
        let replay = self.replay;
        let Some(load) = replay.global_load(self.group.winner) else {
            return false;
        };
        replay.basis(load) == Basis::Supposed
            && replay.file(replay.process.loads[load].root).is_installed()
            && !self.is_grave()
    }
}
