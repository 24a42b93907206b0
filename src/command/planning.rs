//! From a request to a proven plan: play, plan, correct, prove.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use oxc_index::{IndexVec, index_vec};

use super::destination::Target;
use super::placing::Placing;
use crate::compare::{Claim, Difference, Proof, Proven, Trial};
use crate::edit::FileId;
use crate::error::Result;
use crate::loader::{Binary, Loader, PlannedTree};
use crate::package::{Arrangement, Arranging, Depth, Entries, Inputs, Kind};
use crate::paths;
use crate::plan::{self, Draft, Holds, Plan, Request};
use crate::text::{file_name, path_of};
use crate::world::{Lookups, Set, World};

pub(super) struct Planning<'a> {
    pub inputs: &'a Inputs,
    pub target: &'a Target,
    /// All the inputs. A request may be for a subset.
    pub whole: &'a Set,
    pub loader: &'a Loader,
    pub lookups: &'a Lookups<'a>,
}

/// For a plan that another one completes.
pub(super) struct Share<'a> {
    /// The names that are known to stay.
    pub holds: Holds,
    pub is_judged_elsewhere: &'a dyn Fn(&Difference) -> bool,
}

impl Planning<'_> {
    /// `gathered` sees the draft once its files are known, so that copying can overlap the rest.
    pub fn run(&self, request: &Request, set: &Set, gathered: impl Fn(&Draft)) -> Result<Proven> {
        let share = Share {
            holds: Holds::new(),
            is_judged_elsewhere: &|_| false,
        };
        self.run_share(request, set, share, gathered)
    }

    pub fn run_share(
        &self,
        request: &Request,
        set: &Set,
        share: Share,
        gathered: impl Fn(&Draft),
    ) -> Result<Proven> {
        // Every file that planning needs is opened here.
        let loader = set.loader(self.loader);
        let world = World::new(set, &loader, self.lookups)?;

        // The comparison may show names that must stay. Each round holds more, so this ends.
        let mut holds = share.holds;
        let known = holds.len();
        let [head, tail] = request.split();
        loop {
            let draft = plan::gather(&head, &world, &holds)?;
            if holds.len() == known {
                gathered(&draft);
            }
            let mut plan = plan::plan(draft)?;
            // The job starts again without them, so this plan is never written.
            if self.target.is_in_place() && !plan.leftovers.is_empty() {
                let proof = Proof::default();
                return Ok(Proven { plan, proof });
            }
            self.lead_to_other_packages(&head, &mut plan);

            let mut proof = self.correct_and_prove(&head, &world, &mut plan)?;
            if !tail.edits.is_empty() {
                plan = plan::amend(&tail, &world, plan)?;
                let of_head = proof;
                proof = self.correct_and_prove(request, &world, &mut plan)?;
                proof.keep_refusals_of(&of_head);
            }
            if !proof.add_holds(&mut holds) {
                proof
                    .differences
                    .retain(|it| !(share.is_judged_elsewhere)(it));
                proof.judge(request, &mut plan)?;
                plan.refuse_uneditable()?;
                plan::add_real_files(&mut plan, self.loader)?;
                return Ok(Proven { plan, proof });
            }
        }
    }

    pub fn place(&self, plan: &Plan, request: &Request, depth: Depth) -> Result<Placing> {
        let job = Arranging {
            plan,
            request,
            lookups: self.lookups,
            loader: self.loader,
            distributions: &self.inputs.distributions,
            depth,
        };
        Placing::new(self.inputs, self.target, &job)
    }

    fn lead_to_other_packages(&self, request: &Request, plan: &mut Plan) {
        if !request.takes_corrections() {
            return;
        }
        for package in &self.inputs.packages {
            let place = (package, &*self.target.home_of(package));
            for route in (self.inputs).routes_out_of(place, plan, request, self.whole, self.loader)
            {
                plan.follow(&route);
            }
        }
    }

    /// A library that is found again may show that its own dependency is not, so this goes on until
    /// no new correction comes.
    fn correct_and_prove(
        &self,
        request: &Request,
        world: &World,
        plan: &mut Plan,
    ) -> Result<Proof> {
        let mut tried = HashSet::default();
        loop {
            let binaries = plan.binaries();
            let planned = self.as_planned(request, world.set, plan, &binaries)?;
            let trial = Trial::new(Claim {
                request,
                world,
                plan,
                planned: &planned,
                binaries: &binaries,
            })?;
            let mut routes = trial.new_routes(&mut tried);
            if routes.is_empty() {
                let proof = trial.finish();
                routes = proof.new_routes(&mut tried);
                if routes.is_empty() {
                    return Ok(proof);
                }
            }
            for route in &routes {
                plan.follow(route);
            }
        }
    }

    /// A loader that sees the files as they will be written.
    fn as_planned(
        &self,
        request: &Request,
        set: &Set,
        plan: &Plan,
        binaries: &IndexVec<FileId, Binary>,
    ) -> Result<Loader> {
        let mut whole = Plan::unchanged(self.whole);
        let ids = whole.absorb(plan.clone());
        let mut contents: IndexVec<FileId, Option<&Binary>> = index_vec![None; whole.files.len()];
        for (binary, &id) in binaries.iter().zip(&ids) {
            contents[id] = Some(binary);
        }
        let content = |id: FileId| {
            contents[id]
                .cloned()
                .unwrap_or_else(|| Binary::as_it_is(&whole.files[id].member.image))
        };
        let placing = self.place(&whole, request, Depth::Names)?;
        let tree = self.tree(&placing, &content);

        let mut members = set.no_members();
        for (file, binary) in plan.files.iter().zip(binaries) {
            let member = &file.member;
            let name = file.new_name().unwrap_or(file_name(&member.path));
            let path = member.folders[0].join(path_of(name));
            match file.beside {
                Some(_) if file.is_linked_in => {}
                Some(_) => members.add_copy(path, binary.clone()),
                None => members.add(path, binary.clone(), member.distribution),
            }
        }
        for member in set.excluded() {
            members.add(
                tree.moved(&member.path),
                Binary::as_it_is(&member.image),
                member.distribution,
            );
        }
        Ok(self.loader.as_planned(tree, members))
    }

    fn tree(&self, placing: &Placing, content: &dyn Fn(FileId) -> Binary) -> PlannedTree {
        let mut tree = PlannedTree::default();
        for (package, arrangement) in self.inputs.packages.iter().zip(&placing.arrangements) {
            let home = self.target.home_of(package);
            if package.is_in_scratch() {
                tree.add_archive(&home);
            } else if home != package.root {
                tree.copy_folder(&package.root, &home);
            }
            overlay(&mut tree, &package.entries, arrangement, content, |path| {
                package.planned(path, &home)
            });
        }
        if let Some((entries, arrangement)) = &placing.surroundings {
            overlay(&mut tree, entries, arrangement, content, Path::to_owned);
        }
        for (path, &file) in &placing.copies {
            tree.put_file(path.clone(), content(file));
        }
        for (link, &file) in &placing.links {
            tree.put_link(
                link.clone(),
                path_of(file_name(&placing.outputs[file])).to_owned(),
            );
        }
        tree
    }
}

/// Lays what changes in a package over its copy. `moved` gives the place of a path of today.
fn overlay(
    tree: &mut PlannedTree,
    entries: &Entries,
    arrangement: &Arrangement,
    content: &dyn Fn(FileId) -> Binary,
    moved: impl Fn(&Path) -> PathBuf,
) {
    for (file, path) in arrangement.files(entries) {
        tree.put_file(moved(&path), content(file));
    }
    for (id, entry) in entries.iter_enumerated() {
        if let Kind::Link(target) = &entry.kind {
            let target = arrangement.targets.get(&id).unwrap_or(target);
            tree.put_link(moved(&arrangement.path(entries, id)), target.clone());
        }
    }
    for link in &arrangement.links {
        let folder = paths::folder(&entries[link.beside].path);
        tree.put_link(moved(&folder.join(&link.name)), link.target.clone());
    }
    for &id in arrangement.names.keys() {
        tree.remove(moved(&entries[id].path));
    }
}
