//! Libraries that get a new name while something may open them by the old one.

use foldhash::{HashMap, HashSet};

use crate::edit::FileId;
use crate::elf::Inode;
use crate::plan::draft::Draft;
use crate::plan::model::OpenedAs;
use crate::text::path_of;

pub(in crate::plan) fn note(draft: &mut Draft) {
    let mut old_names: HashMap<Vec<u8>, Vec<FileId>> = HashMap::default();
    for (id, file) in draft.plan.files.iter_enumerated() {
        if file.new_name().is_some() {
            for name in HashSet::from_iter(file.member.names()) {
                old_names.entry(name.to_vec()).or_default().push(id);
            }
            // The code may put the name of the linker's link together, so that no load has it.
            let link = [file.member.image.stem(), b".so"].concat();
            let is_link = || {
                Inode::at(&file.member.path.with_file_name(path_of(&link)))
                    == Some(file.member.image.file.inode())
            };
            if file.is_added() && is_link() && !file.member.names().contains(&&link[..]) {
                old_names.entry(link).or_default().push(id);
            }
        }
    }
    if old_names.is_empty() {
        return;
    }
    // `dlopen("libx.so")` may reach it through a link.
    for user in draft.ids() {
        for opened in &draft.process(user).objects[draft.home(user).object].opened {
            let file = opened.object.and_then(|object| draft.file_at(user, object));
            if let Some(file) = file.filter(|&file| {
                draft.file(file).is_added() && draft.file(file).new_name().is_some()
            }) {
                old_names.entry(opened.name.clone()).or_default().push(file);
            }
        }
    }
    let planned = draft.plan.files.iter().map(|file| &file.member);
    let names = old_names.keys().map(Vec::as_slice).collect();
    for lookup in draft.world.openers(planned, &names) {
        for &file in old_names.get(&lookup.name).into_iter().flatten() {
            let mut planned = draft.plan.files.iter();
            // The original of a copy from outside is still there for everyone else.
            if draft.file(file).beside.is_some()
                && !planned.any(|holder| holder.member.label == lookup.from)
            {
                continue;
            }
            let known = &mut draft.plan.files[file].opened_as;
            if known.iter().all(|opened| opened.name != lookup.name) {
                known.push(OpenedAs {
                    name: lookup.name.clone(),
                    holder: lookup.from.clone(),
                });
            }
        }
    }
}
