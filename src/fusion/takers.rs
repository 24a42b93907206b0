//! Which members take the private copies in, and what `hide` would do for those alone.

use super::{Options, Planner, Refusal, parts};
use crate::edit::FileId;
use crate::error::{Error, Result};
use crate::name::Glob;
use crate::paths;
use crate::plan::{Edit, FilePlan, Member, Plan, Request, Setting};
use crate::prove::Proven;
use crate::text::{bytes_of, file_name, show};

impl Planner<'_> {
    /// A plan for the whole set, in which only the takers change. Its private copies follow the members.
    pub(super) fn hide_for_takers(&mut self, options: &Options) -> Result<Proven> {
        if !options.into.is_empty() {
            return self.hide_only(self.request, self.named(&options.into)?);
        }
        let all: Vec<FileId> = self.set.members.indices().collect();
        let is_loose = self
            .set
            .members
            .iter()
            .all(|member| member.setting == Setting::Loose);
        // In a folder, what `hide` has against editing clang is no reason not to fuse comgr.
        let force = self.request.force || !is_loose;
        let proven = self.planning.run(
            &Request {
                force,
                ..self.request.clone()
            },
            self.set,
        )?;
        let survey = &proven.plan;
        // With --in-place, a libLLVM that was named must stay for its other users.
        let is_replaced = |file: &FilePlan| {
            file.private
                && file.beside.is_none()
                && file
                    .member
                    .folders
                    .contains(&paths::resolve(paths::folder(&file.member.path)))
        };
        if is_loose && !survey.files.iter().any(is_replaced) {
            self.refuse_split_state(survey)?;
            return Ok(proven);
        }
        let users: Vec<FileId> = parts::of_all(survey)
            .iter()
            .map(|(user, _)| *user)
            .collect();
        if users.is_empty() {
            return self.hide_only(self.request, all);
        }
        let mut members = Vec::new();
        let sole_user = self.sole_user(&users, survey)?;
        for member in all {
            let file = &survey.files[member];
            if file.private {
                continue;
            }
            if file.member.setting == Setting::Loose || Some(member) == sole_user {
                members.push(member);
            }
        }
        let request = self.with_private_members(&members, survey);
        self.hide_only(&request, members)
    }

    fn named(&self, globs: &[Vec<u8>]) -> Result<Vec<FileId>> {
        let mut named = Vec::new();
        for text in globs {
            let glob = Glob::new(text);
            let before = named.len();
            named.extend(
                self.set
                    .members
                    .indices()
                    .filter(|&member| matches(&glob, &self.set.members[member])),
            );
            if named.len() == before {
                return Err(Error::refused("--into", Refusal::NoTaker(show(text))));
            }
        }
        named.sort_unstable();
        named.dedup();
        Ok(named)
    }

    /// The one library among the users in folders and archives. Their programs keep the shared
    /// library, since none can take it in.
    fn sole_user(&self, users: &[FileId], survey: &Plan) -> Result<Option<FileId>> {
        let members = &self.set.members;
        if users
            .iter()
            .any(|&user| members[user].setting == Setting::Loose)
        {
            return Ok(None);
        }
        let mut libraries = users.to_vec();
        libraries.retain(|&user| !members[user].image.is_program());
        match libraries[..] {
            [] => Ok(users.first().copied()),
            [only] => Ok(Some(only)),
            [first, ..] => {
                let copy = parts::of(&survey.files[first], survey).raw[1];
                let refusal = Refusal::SeveralUsers {
                    library: show(copy.member.image.name()),
                    users: libraries
                        .iter()
                        .map(|&user| show(file_name(&members[user].label)))
                        .collect(),
                };
                Err(Error::refused(&copy.member.label, refusal))
            }
        }
    }

    /// `hide` makes a wheel's libz private because it is a member. As a bystander it must be named.
    fn with_private_members(&self, takers: &[FileId], survey: &Plan) -> Request {
        let mut request = self.request.clone();
        for edit in &mut request.edits {
            let Edit::Hide(isolation) = edit else {
                continue;
            };
            for &taker in takers {
                for part in &parts::of(&survey.files[taker], survey).raw[1..] {
                    isolation
                        .select
                        .private
                        .push(part.member.image.name().to_vec());
                }
            }
        }
        request
    }

    fn hide_only(&mut self, request: &Request, members: Vec<FileId>) -> Result<Proven> {
        let set = self.set.subset(&members);
        let outcome = self.planning.run(request, &set);
        // Even a plan that is refused shows which libraries are private.
        let forced;
        let plan = match &outcome {
            Ok(proven) => &proven.plan,
            Err(refusal) => {
                let request = Request {
                    force: true,
                    ..request.clone()
                };
                forced = self.planning.run(&request, &set).or(Err(refusal.clone()))?;
                &forced.plan
            }
        };
        // `--into 'lib*'` matches libLLVM too, which is to be linked in, and takes nothing.
        let mut takers = members.clone();
        let mut files = plan.files.iter();
        takers.retain(|_| files.next().is_some_and(|file| !file.private));
        if takers.len() < members.len() && !takers.is_empty() {
            return self.hide_only(request, takers);
        }
        self.refuse_split_state(plan)?;
        let Proven { plan, proof } = outcome?;
        let mut whole = Plan::unchanged(self.set);
        whole.absorb(plan);
        Ok(Proven { plan: whole, proof })
    }
}

/// As `--only` has it, and by a path within the folder or archive too.
fn matches(glob: &Glob, member: &Member) -> bool {
    let label = bytes_of(&member.label);
    let mut tails = memchr::memchr2_iter(b'/', b':', label).map(|end| &label[end + 1..]);
    glob.matches(member.image.name())
        || glob.matches(file_name(&member.path))
        || glob.matches(label)
        || tails.any(|tail| glob.matches(tail))
}
