//! Builds of one library for several processors, under glibc-hwcaps. Which one loads is not known until it runs, so
//! each must come out as the baseline beside that folder does.

use super::draft::Draft;
use crate::elf::Key;

/// Each variant, with its baseline.
fn pairs(draft: &Draft) -> Vec<(usize, usize)> {
    let baseline = |file: usize| {
        let folder =
            draft.files[file].member.path.ancestors().nth(2).filter(|folder| folder.ends_with("glibc-hwcaps"))?;
        let is_baseline = |&other: &usize| {
            draft.files[other].member.path.parent() == folder.parent()
                && draft.image(other).name() == draft.image(file).name()
        };
        Some((file, (0..draft.files.len()).find(is_baseline)?))
    };
    (0..draft.files.len()).filter_map(baseline).collect()
}

pub(super) fn share_privacy(draft: &mut Draft) {
    for (variant, baseline) in pairs(draft) {
        draft.files[variant].private = draft.files[baseline].private;
    }
}

pub(super) fn share_fates(draft: &mut Draft) {
    for (variant, baseline) in pairs(draft) {
        let (image, model) = (draft.files[variant].member.image.clone(), draft.files[baseline].member.image.clone());
        for symbol in image.exports() {
            let Some(twin) = model.find(&Key::new(symbol.name), |twin| model.is_export(twin)) else { continue };
            let fate = draft.files[baseline].edits.symbol(twin.index).fate;
            draft.files[variant].set_fate(symbol.index, fate);
        }
    }
}
