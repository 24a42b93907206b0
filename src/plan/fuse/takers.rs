//! Which members take the private copies in?
//!
//! The shared libLLVM of a folder must stay for clang and llvm-config. So the edit is planned for
//! the *takers* alone, with the folder's other files as bystanders, and libLLVM becomes a copy.

use super::parts;
use super::remarks::FuseRefusal;
use crate::edit::FileId;
use crate::error::{Error, Result};
use crate::name::Glob;
use crate::origin::Catalogue;
use crate::paths;
use crate::plan::model::{FilePlan, Plan};
use crate::plan::repeats;
use crate::plan::request::{Edit, Request};
use crate::plan::risks::Risks;
use crate::text::{bytes_of, file_name, show};
use crate::world::{Member, Set, Setting};

/// What the choice needs to know of the command that it is for.
pub trait Planner {
    /// Plans a request for a set, with no proof.
    fn sketch(&self, request: &Request, set: &Set) -> Result<Plan>;
    /// Whether two members are in different builds of one package, such as its wheels for two Pythons.
    fn are_alternatives(&self, one: &Member, other: &Member) -> bool;
    fn would_fuse(&self, request: &Request) -> bool;
}

/// The request as it is to be planned, and the members that it is for.
pub struct Takers {
    pub request: Request,
    /// In order, and with the followers.
    pub files: Vec<FileId>,
}

impl Takers {
    pub fn add_follower(&mut self, set: &Set, file: FileId) {
        let Err(position) = self.files.binary_search(&file) else {
            return;
        };
        self.files.insert(position, file);
        let member = &set.members[file];
        if !member.is_brought_in {
            let fuse = self.request.fuse.get_or_insert_default();
            fuse.followers.insert(member.image.file.inode());
        }
    }

    pub fn set(&self, whole: &Set) -> Set {
        let mut set = whole.subset(&self.files);
        for member in &mut set.members {
            let mut fuse = self.request.fuse.iter();
            member.is_brought_in |=
                fuse.any(|it| it.followers.contains(&member.image.file.inode()));
        }
        set
    }
}

pub fn takers(
    request: &Request,
    set: &Set,
    catalogue: &Catalogue,
    planner: &dyn Planner,
) -> Result<Takers> {
    // What `hide` has against editing clang is no reason not to fuse comgr.
    let as_hide = Request {
        risks: Risks {
            force: true,
            ..Risks::default()
        },
        allow_empty: true,
        fuse: None,
        edits: Vec::from_iter(
            request
                .edits
                .iter()
                .filter(|edit| matches!(edit, Edit::Hide(_)))
                .cloned(),
        ),
        ..request.clone()
    };
    let into = request.fuse.as_ref().map_or(&[][..], |fuse| &fuse.into);
    let mut request = request.clone();
    let admitted = admitted(&request, set, planner)?;
    let mut takers = named(set, into)?;
    takers.retain(|file| admitted.binary_search(file).is_ok());
    if takers.len() > 1 && !into.is_empty() {
        // `--into 'lib*'` matches libLLVM too, which is to be linked in, and takes nothing.
        let hidden = planner.sketch(&as_hide, &set.subset(&takers))?;
        let files = takers.iter().zip(&hidden.files);
        takers = files
            .filter_map(|(&id, file)| (!file.private).then_some(id))
            .collect();
    } else if takers.len() > 1 {
        let candidates = set.subset(&admitted);
        let hidden = planner.sketch(&as_hide, &candidates)?;
        takers = unnamed(&request, &candidates, catalogue, &hidden, planner)?;
        name_private_members(&mut request, &takers, &hidden);
        takers = takers.iter().map(|file| admitted[file.index()]).collect();
    }
    Ok(with_followers(request, set, &takers))
}

/// The members that a recipe's `fuse` does not leave out.
fn admitted(request: &Request, set: &Set, planner: &dyn Planner) -> Result<Vec<FileId>> {
    let mut files: Vec<FileId> = set.members.indices().collect();
    if let Some((step, _)) = request
        .steps()
        .find(|(step, _)| step.fuses && !step.filter.is_empty())
    {
        let so_far = planner.sketch(&request.before_fuse(), set)?;
        files.retain(|&file| {
            let paths = request.paths.get(&set.members[file].image.file.inode());
            paths.is_none_or(|paths| {
                paths
                    .iter()
                    .any(|path| step.admits(&so_far.files[file], path))
            })
        });
    }
    Ok(files)
}

/// With no glob, that is all.
fn named(set: &Set, globs: &[Vec<u8>]) -> Result<Vec<FileId>> {
    let mut named = Vec::from_iter(set.members.indices().filter(|_| globs.is_empty()));
    for text in globs {
        let glob = Glob::new(text);
        let before = named.len();
        for (file, member) in set.members.iter_enumerated() {
            let is_named =
                glob.matches(member.image.name()) || glob.matches_tail(bytes_of(&member.label));
            named.extend(is_named.then_some(file));
        }
        let aliases = set.aliases.iter();
        named.extend(
            aliases.filter_map(|(file, label)| glob.matches_tail(bytes_of(label)).then_some(file)),
        );
        if named.len() == before {
            return Err(Error::refused("--into", FuseRefusal::NoTaker(show(text))));
        }
    }
    named.sort_unstable();
    named.dedup();
    Ok(named)
}

/// The files that were named themselves, or else the one library among the users in folders and
/// archives. Their programs keep the shared library, since none can take it in.
fn unnamed(
    request: &Request,
    set: &Set,
    catalogue: &Catalogue,
    hidden: &Plan,
    planner: &dyn Planner,
) -> Result<Vec<FileId>> {
    let members = &set.members;
    let is_loose = |file: &FileId| members[*file].setting == Setting::Loose;
    let mut users: Vec<FileId> = parts::of_all(hidden)
        .iter()
        .map(|(user, _)| *user)
        .collect();
    users.retain(|&user| user < members.len());
    let libraries: Vec<FileId> = users
        .iter()
        .copied()
        .filter(|&user| !members[user].image.is_program())
        .collect();

    let word = repeats::word(request, true, catalogue)?.unwrap_or_default();
    let mut outputs: Vec<FileId> = members.indices().collect();
    outputs.retain(|&file| members[file].image.has_had_edit(word.as_bytes()));
    // libclang-cpp, which the first run linked in and left behind, still uses libLLVM.
    let is_leftover = |&user: &FileId| {
        hidden.files[user].private || catalogue.origin_of_library(&members[user].image).is_some()
    };
    if libraries.iter().all(is_leftover) && !outputs.is_empty() {
        return Ok(outputs);
    }
    let mut all: Vec<FileId> = members.indices().collect();
    if users.is_empty() {
        // A libLLVM that nothing here uses is there for others, as the one is that `fuse` has left.
        let globs: Vec<Glob> = request
            .selections()
            .flat_map(|select| &select.private)
            .map(|text| Glob::new(text))
            .collect();
        all.retain(|&file| {
            let image = &members[file].image;
            catalogue.origin_of_library(image).is_none()
                && !globs.iter().any(|glob| glob.matches(image.name()))
        });
        return Ok(all);
    }
    // A libLLVM that was named is linked in and not written. With --in-place it must stay.
    let is_replaced = |file: &FilePlan| {
        let folder = paths::resolve(paths::folder(&file.member.path));
        file.private && file.beside.is_none() && file.member.folders.contains(&folder)
    };
    if all.iter().all(is_loose) && !hidden.files.iter().any(is_replaced) {
        return Ok(all);
    }
    let is_sole = |&one: &FileId| {
        let mut others = libraries.iter().filter(|&&other| other != one);
        others.all(|&other| planner.are_alternatives(&members[one], &members[other]))
    };
    let sole_users = match libraries[..] {
        _ if users.iter().any(is_loose) => &[][..],
        [] => &users[..1],
        _ if libraries.iter().all(is_sole) => &libraries,
        [first, ..] => {
            let copy = parts::of(&hidden.files[first], hidden).raw[1];
            let uses_it = |&user: &FileId| {
                parts::of(&hidden.files[user], hidden)
                    .iter()
                    .any(|&it| std::ptr::eq(it, copy))
            };
            let names = libraries
                .iter()
                .map(|&user| show(file_name(&members[user].label)));
            let mut into_first = request.clone();
            let name = file_name(&members[first].label);
            into_first.fuse.get_or_insert_default().into = vec![name.to_vec()];
            let refusal = FuseRefusal::SeveralUsers {
                library: libraries
                    .iter()
                    .all(uses_it)
                    .then(|| show(copy.member.image.name())),
                users: names.collect(),
                can_choose: planner.would_fuse(&into_first),
            };
            return Err(Error::refused(&copy.member.label, refusal));
        }
    };
    all.retain(|file| {
        !hidden.files[*file].private && (is_loose(file) || sole_users.contains(file))
    });
    Ok(all)
}

/// `hide` makes a wheel's libz private because it is a member. As a bystander it must be named.
fn name_private_members(request: &mut Request, takers: &[FileId], hidden: &Plan) {
    for &taker in takers {
        for part in &parts::of(&hidden.files[taker], hidden).raw[1..] {
            let is_left_out = takers.binary_search(&hidden.id_of(part)).is_err();
            if is_left_out && part.beside.is_none() {
                let fuse = request.fuse.get_or_insert_default();
                fuse.private.push(part.member.image.name().to_vec());
            }
        }
    }
}

/// A taker that gets a new SONAME or version takes along the files that need it. `fuse` changes nothing else in them.
fn with_followers(request: Request, set: &Set, takers: &[FileId]) -> Takers {
    let has_suffix = |edit: &Edit| match edit {
        Edit::Hide(options) => options.soname_suffix.is_some(),
        other => other.changes_names(),
    };
    let is_followed = request.edits.iter().any(has_suffix);
    let mut all = Takers {
        request,
        files: takers.to_vec(),
    };
    for (file, user) in set.members.iter_enumerated().filter(|_| is_followed) {
        if takers
            .iter()
            .any(|&taker| user.image.needs(&set.members[taker].image))
        {
            all.add_follower(set, file);
        }
    }
    all
}
