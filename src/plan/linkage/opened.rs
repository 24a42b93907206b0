//! Libraries that get a new name while a member holds the old one as a string, for `dlopen`.

use foldhash::HashMap;
use memchr::memmem;
use rayon::prelude::*;

use crate::edit::FileId;
use crate::elf::Image;
use crate::plan::draft::Draft;
use crate::plan::{Member, OpenedAs, constants};
use crate::text::file_name;

/// The names that libraries lose, each with those libraries.
type OldNames<'a> = HashMap<&'a [u8], Vec<FileId>>;

pub(in crate::plan) fn note(draft: &mut Draft) {
    let set = draft.set;
    let mut old_names = OldNames::default();
    for (file, member) in set.members.iter_enumerated() {
        if draft.file(file).new_name().is_some() {
            let mut names = vec![member.image.name(), file_name(&member.path)];
            names.dedup();
            for name in names {
                old_names.entry(name).or_default().push(file);
            }
        }
    }
    if old_names.is_empty() {
        return;
    }
    let mut holders: Vec<&Member> = set.members.iter().chain(set.excluded()).collect();
    holders.retain(|member| member.image.opens_libraries());
    let held: Vec<_> = holders
        .par_iter()
        .map(|member| held_by(&member.image, &old_names))
        .collect();
    for (holder, names) in holders.into_iter().zip(held) {
        for name in names {
            for &file in &old_names[name] {
                let library = &mut draft.plan.files[file];
                let is_known = library.opened_as.iter().any(|opened| opened.name == name);
                if !is_known && library.member.path != holder.path {
                    library.opened_as.push(OpenedAs {
                        name: name.to_vec(),
                        holder: holder.label.clone(),
                    });
                }
            }
        }
    }
}

/// A name may be the tail of a longer string, such as a path or "cannot open libx.so".
fn held_by<'a>(image: &Image, old_names: &OldNames<'a>) -> Vec<&'a [u8]> {
    const LONGEST_FILE_NAME: usize = 255;
    let mut held = Vec::new();
    for bytes in constants::of(image) {
        for at in memmem::find_iter(bytes, b".so") {
            let rest = &bytes[at..bytes.len().min(at + LONGEST_FILE_NAME)];
            let Some(end) = memchr::memchr(0, rest).map(|length| at + length) else {
                continue;
            };
            let starts = (end.saturating_sub(LONGEST_FILE_NAME)..at).rev();
            for start in starts.take_while(|&start| bytes[start].is_ascii_graphic()) {
                held.extend(
                    old_names
                        .get_key_value(&bytes[start..end])
                        .map(|(&name, _)| name),
                );
            }
        }
    }
    image.file.release();
    held
}
