//! Generated sets of C++ libraries, with a program that prints their state, through every editing command. The
//! program must print what it did before.
//!
//! ```text
//! ELFISOLATE_EDITS=5000 cargo test --release --test it sets -- --nocapture    # more than CI makes
//! ELFISOLATE_SET=17 cargo test --test it sets -- --nocapture                  # one set of that run again
//! ```
//!
//! Each edit that is not kept is printed with its folder, which stays. `run.sh` there is the edit, and the one above
//! it built the set. `$ELFISOLATE` may name another binary to try.

mod build;
mod edit;
mod model;
mod trial;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rayon::prelude::*;

use crate::support::{BINARY, Sandbox, number_in, run_in};
use build::Recipe;
use edit::Edit;
use model::Set;
use trial::{BuiltSet, Verdict};

const EDITS_IN_CI: u32 = 150;
const EDITS_OF_A_SET: usize = 16;

#[derive(Default)]
struct Tally {
    verdicts: BTreeMap<Verdict, u32>,
    sets: u32,
    unsound_sets: u32,
}

impl Tally {
    fn of(&self, verdict: Verdict) -> u32 {
        self.verdicts.get(&verdict).copied().unwrap_or(0)
    }

    fn edits(&self) -> u32 {
        self.verdicts.values().sum()
    }

    fn print(&self) {
        println!(
            "{} edits to {} sets: {} kept, {} changed with a warning, {} changed in silence, {} still cross, \
             {} refused, {} uneditable. {} more sets did not link or run unedited.",
            self.edits(),
            self.sets,
            self.of(Verdict::Kept),
            self.of(Verdict::ChangedWithWarning),
            self.of(Verdict::ChangedInSilence),
            self.of(Verdict::StillCrosses),
            self.of(Verdict::Refused),
            self.of(Verdict::Uneditable),
            self.unsound_sets,
        );
    }
}

/// A set and its edits follow from the seed and its number alone.
fn try_set(sandbox: &Sandbox, tool: &Path, number: u32, tally: &mut Tally) {
    let seed = number_in("ELFISOLATE_SEED").unwrap_or(1);
    let mut rng = Rng::with_seed(u64::from(seed) << 32 | u64::from(number));
    let set = Set::generate(&mut rng);
    let folder = sandbox.path(&format!("set{number}"));
    let built = match BuiltSet::new(&set, folder.clone()) {
        Ok(built) => built,
        Err(why) => {
            println!(
                "set {number} is unsound: {}",
                why.lines().last().unwrap_or_default()
            );
            tally.unsound_sets += 1;
            return;
        }
    };
    tally.sets += 1;

    let mut edits = Vec::new();
    for index in 0..EDITS_OF_A_SET {
        edits.push((
            Edit::generate(&mut rng, &set),
            folder.join(format!("edit{index}")),
        ));
    }
    let judgements: Vec<_> = edits
        .par_iter()
        .map(|(edit, place)| built.judge(tool, edit, place))
        .collect();
    for ((edit, place), judgement) in edits.iter().zip(judgements) {
        if let Some(judgement) = judgement {
            *tally.verdicts.entry(judgement.verdict).or_default() += 1;
            if judgement.verdict != Verdict::Kept {
                println!("{:?}: {}", judgement.verdict, place.display());
                println!("{}\n{}", edit.lines, judgement.evidence);
                continue;
            }
        }
        fs::remove_dir_all(place).unwrap();
    }
}

#[test]
fn an_edit_to_a_whole_set_changes_nothing_that_its_program_prints() {
    let mut sandbox = Sandbox::new();
    if !sandbox.has("g++ clang++ ld.gold ld.lld ld.mold /usr/include/c++/v1/typeinfo") {
        return;
    }
    let tool = std::env::var_os("ELFISOLATE").map_or(BINARY.into(), PathBuf::from);
    let tool = tool.canonicalize().unwrap();
    fs::create_dir(sandbox.path("objects")).unwrap();
    let foreign = run_in(
        &sandbox.path("foreign"),
        &Recipe::of_foreign_library().lines,
    );
    assert!(foreign.status.success(), "{foreign:?}");

    let mut tally = Tally::default();
    if let Some(number) = number_in("ELFISOLATE_SET") {
        try_set(&sandbox, &tool, number, &mut tally);
    } else {
        let wanted = number_in("ELFISOLATE_EDITS").unwrap_or(EDITS_IN_CI);
        // The bound ends the run of a tool that edits nothing.
        for number in 0..wanted {
            if tally.edits() < wanted {
                try_set(&sandbox, &tool, number, &mut tally);
            }
        }
        assert!(tally.edits() >= wanted, "too few edits changed a file");
    }
    tally.print();
    if tally.of(Verdict::Kept) < tally.edits() && number_in("ELFISOLATE_EDITS").is_some() {
        sandbox.keep();
    }
    for verdict in [
        Verdict::ChangedInSilence,
        Verdict::StillCrosses,
        Verdict::Uneditable,
    ] {
        assert_eq!(tally.of(verdict), 0, "{verdict:?}");
    }
    assert!(
        tally.of(Verdict::Kept) * 100 >= tally.edits() * 95,
        "under 95% were kept"
    );
}
