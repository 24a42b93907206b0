//! Which distributions go on sharing.
//!
//! TensorFlow and Triton are installed and upgraded apart, so whatever they have in common is an
//! accident, and ends. torchvision needs torch's libraries, so what those two share is meant.

use foldhash::{HashMap, HashSet};

use super::draft::Draft;
use crate::edit::{DistributionId, FileId};

/// Files that no distribution lists count as one.
pub(super) type Owner = Option<DistributionId>;

#[derive(Default)]
pub(super) struct Distributions {
    /// The distributions of each load that has several.
    teams: HashSet<Vec<Owner>>,
    /// For each distribution, the numbers of its teams.
    teams_of: HashMap<Owner, Vec<usize>>,
    known: HashMap<Vec<Owner>, HashMap<Owner, Owner>>,
}

impl Distributions {
    pub fn new(draft: &Draft) -> Self {
        let mut distributions = Self::default();
        for load in &draft.world.loads {
            let images = load.own_objects().map(|object| load.process.image(object));
            let members = images.filter_map(|image| draft.plan.members.get(&image.file.inode()));
            distributions.join(draft, members.copied());
        }
        distributions
    }

    /// Records that these files work together.
    pub fn join(&mut self, draft: &Draft, files: impl Iterator<Item = FileId>) {
        let team = owners(draft, files);
        if team.len() < 2 || self.teams.contains(&team) {
            return;
        }
        for &owner in &team {
            self.teams_of
                .entry(owner)
                .or_default()
                .push(self.teams.len());
        }
        self.teams.insert(team);
        self.known.clear();
    }

    /// For the distribution of each of these files, the first of those with which it works.
    ///
    /// Only these files' distributions can be a link: that two packages both need zlib's says
    /// nothing of a name that zlib does not have.
    pub fn leaders(
        &mut self,
        draft: &Draft,
        files: impl Iterator<Item = FileId>,
    ) -> &HashMap<Owner, Owner> {
        let teams_of = &self.teams_of;
        let known = self.known.entry(owners(draft, files));
        known.or_insert_with_key(|owners| {
            let mut sets = Sets::new(owners.len());
            let mut first_in_team = HashMap::default();
            for (position, owner) in owners.iter().enumerate() {
                for team in teams_of.get(owner).into_iter().flatten() {
                    sets.unite(position, *first_in_team.entry(team).or_insert(position));
                }
            }
            let positions = 0..owners.len();
            positions
                .map(|position| (owners[position], owners[sets.first(position)]))
                .collect()
        })
    }
}

fn owners(draft: &Draft, files: impl Iterator<Item = FileId>) -> Vec<Owner> {
    let mut owners: Vec<Owner> = files
        .map(|file| draft.file(file).member.distribution)
        .collect();
    owners.sort_unstable();
    owners.dedup();
    owners
}

/// Disjoint sets of positions, each known by its lowest.
pub(super) struct Sets(Vec<usize>);

impl Sets {
    pub fn new(len: usize) -> Self {
        Self((0..len).collect())
    }

    pub fn first(&mut self, mut position: usize) -> usize {
        while self.0[position] != position {
            self.0[position] = self.0[self.0[position]];
            position = self.0[position];
        }
        position
    }

    pub fn unite(&mut self, one: usize, other: usize) {
        let one = self.first(one);
        let other = self.first(other);
        self.0[one.max(other)] = one.min(other);
    }
}
