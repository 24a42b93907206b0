//! Members that are one library to the loader. Which of them a process gets is not known until it runs, so each must
//! come out with the same names: copies in two folders, and builds for several processors under glibc-hwcaps.

use foldhash::HashMap;

use super::draft::Draft;
use crate::elf::Key;

/// For each file, the first of its twins, which may be itself. Different builds that become private are no twins,
/// since they get different SONAMEs.
pub(super) fn firsts(draft: &Draft) -> Vec<usize> {
    let mut namesakes: HashMap<_, Vec<usize>> = HashMap::default();
    let (variants, needed) = (variants(draft), draft.needed_files());
    let mut firsts: Vec<usize> = (0..draft.files.len()).collect();
    // A file that nothing needs is opened by its path, whatever has its SONAME.
    let is_found_by_name = |file: usize| needed[file] && variants.iter().all(|pair| pair.0 != file);
    for (file, image) in draft
        .images()
        .enumerate()
        .filter(|(file, _)| is_found_by_name(*file))
    {
        let (Some(soname), private) = (&image.linkage.soname, draft.files[file].private) else {
            continue;
        };
        let earlier = namesakes
            .entry((image.machine.name, soname, private))
            .or_default();
        match earlier
            .iter()
            .find(|&&other| !private || image.is_same_build(draft.image(other)))
        {
            Some(&first) => firsts[file] = first,
            None => earlier.push(file),
        }
    }
    variants
        .into_iter()
        .for_each(|(variant, baseline)| firsts[variant] = firsts[baseline]);
    firsts
}

/// Each build under glibc-hwcaps, with the baseline beside that folder.
fn variants(draft: &Draft) -> Vec<(usize, usize)> {
    let baseline = |file: usize| {
        let folder = draft.files[file]
            .member
            .path
            .ancestors()
            .nth(2)
            .filter(|folder| folder.ends_with("glibc-hwcaps"))?;
        let is_baseline = |&other: &usize| {
            draft.files[other].member.path.parent() == folder.parent()
                && draft.image(other).name() == draft.image(file).name()
        };
        Some((file, (0..draft.files.len()).find(is_baseline)?))
    };
    (0..draft.files.len()).filter_map(baseline).collect()
}

pub(super) fn share_privacy(draft: &mut Draft) {
    for (variant, baseline) in variants(draft) {
        draft.files[variant].private = draft.files[baseline].private;
    }
}

pub(super) fn share_fates(draft: &mut Draft) {
    for (variant, baseline) in variants(draft) {
        let (image, model) = (
            draft.files[variant].member.image.clone(),
            draft.files[baseline].member.image.clone(),
        );
        for symbol in image.exports() {
            let Some(twin) = model.find(&Key::new(symbol.name), |twin| model.is_export(twin))
            else {
                continue;
            };
            let fate = draft.files[baseline].edits.symbol(twin.index).fate;
            draft.files[variant].set_fate(symbol.index, fate);
        }
    }
}
