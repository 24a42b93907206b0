//! Generated sets of C++ libraries, with a program that prints their state, through every editing command. The
//! program must print what it did before, and so must another that opens any one or two of the libraries.
//!
//! ```text
//! ELFISOLATE_EDITS=5000 ELFISOLATE_FUSIONS=1000 cargo test --release --test it sets -- --nocapture
//! ELFISOLATE_SET=17 cargo test --test it sets -- --nocapture    # one set of that run again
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
const FUSIONS_IN_CI: u32 = 30;
const EDITS_OF_A_SET: usize = 16;
const RECIPES_OF_A_SET: usize = 4;
/// Each takes the set in a form of its own choosing.
const FUSIONS_OF_A_LIBRARY: usize = 3;

#[derive(Default)]
struct Totals {
    edits: Tally,
    fusions: Tally,
    /// Few sets have a library to fuse, so the last ones are built for that alone.
    has_enough_edits: bool,
    sets: u32,
    unsound_sets: u32,
}

#[derive(Default)]
struct Tally {
    verdicts: BTreeMap<Verdict, u32>,
}

impl Tally {
    fn of(&self, verdict: Verdict) -> u32 {
        self.verdicts.get(&verdict).copied().unwrap_or(0)
    }

    fn total(&self) -> u32 {
        self.verdicts.values().sum()
    }

    fn print(&self, what: &str) {
        println!(
            "{} {what}: {} kept, {} changed, {} still cross, {} refused that would have changed, {} more refused, {} uneditable",
            self.total(),
            self.of(Verdict::Kept),
            self.of(Verdict::Changed),
            self.of(Verdict::StillCrosses),
            self.of(Verdict::RightlyRefused),
            self.of(Verdict::Refused),
            self.of(Verdict::Uneditable),
        );
    }

    /// Edit `n` is made in the folder `STEM-n`.
    fn add(&mut self, built: &BuiltSet, tool: &Path, edits: &[Edit], stem: &Path) {
        let place = |index: usize| PathBuf::from(format!("{}-{index}", stem.display()));
        let judgements: Vec<_> = (0..edits.len())
            .into_par_iter()
            .map(|index| built.judge(tool, &edits[index], &place(index)))
            .collect();
        for (index, judgement) in judgements.into_iter().enumerate() {
            if let Some(judgement) = judgement {
                *self.verdicts.entry(judgement.verdict).or_default() += 1;
                if judgement.verdict != Verdict::Kept {
                    println!("{:?}: {}", judgement.verdict, place(index).display());
                    println!("{}\n{}", edits[index].lines, judgement.evidence);
                    continue;
                }
            }
            fs::remove_dir_all(place(index)).unwrap();
        }
    }
}

/// A set and its edits follow from the seed and its number alone.
fn try_set(sandbox: &Sandbox, tool: &Path, number: u32, totals: &mut Totals) {
    let seed = number_in("ELFISOLATE_SEED").unwrap_or(1);
    let mut rng = Rng::with_seed(u64::from(seed) << 32 | u64::from(number));
    let set = Set::generate(&mut rng);
    if totals.has_enough_edits && set.fusible_libraries().is_empty() {
        return;
    }
    let folder = sandbox.path(&format!("set{number}"));
    let built = match BuiltSet::new(&set, folder.clone()) {
        Ok(built) => built,
        Err(why) => {
            println!(
                "set {number} is unsound: {}",
                why.lines().last().unwrap_or_default()
            );
            totals.unsound_sets += 1;
            return;
        }
    };
    totals.sets += 1;

    let mut edits: Vec<Edit> = (0..EDITS_OF_A_SET)
        .map(|_| Edit::generate(&mut rng, &set))
        .collect();
    edits.extend((0..RECIPES_OF_A_SET).map(|_| Edit::recipe(&mut rng, &set)));
    if !totals.has_enough_edits {
        totals.edits.add(&built, tool, &edits, &folder.join("edit"));
    }
    let libraries = set
        .fusible_libraries()
        .repeat(FUSIONS_OF_A_LIBRARY)
        .into_iter();
    let fusions: Vec<Edit> = libraries
        .map(|library| Edit::fusing(&mut rng, &set, library))
        .collect();
    totals
        .fusions
        .add(&built, tool, &fusions, &folder.join("fusion"));
}

#[test]
fn an_edit_to_a_whole_set_changes_nothing_that_its_program_prints() {
    let mut sandbox = Sandbox::new();
    if !sandbox.has(&format!(
        "g++ clang++ ld.gold ld.lld ld.mold /usr/include/c++/v1/typeinfo {}",
        trial::PYTHON
    )) {
        return;
    }
    let tool = std::env::var_os("ELFISOLATE").map_or(BINARY.into(), PathBuf::from);
    let tool = tool.canonicalize().unwrap();
    fs::create_dir(sandbox.path("objects")).unwrap();
    let foreign = run_in(&sandbox.path("foreign"), &Recipe::of_foreign_files().lines);
    assert!(foreign.status.success(), "{foreign:?}");

    let mut totals = Totals::default();
    if let Some(number) = number_in("ELFISOLATE_SET") {
        try_set(&sandbox, &tool, number, &mut totals);
    } else {
        let wanted = number_in("ELFISOLATE_EDITS").unwrap_or(EDITS_IN_CI);
        let wanted_fusions = number_in("ELFISOLATE_FUSIONS").unwrap_or(FUSIONS_IN_CI);
        let is_done =
            |totals: &Totals| totals.has_enough_edits && totals.fusions.total() >= wanted_fusions;
        // The bound ends the run of a tool that edits nothing.
        for number in 0..wanted + 10 * wanted_fusions {
            totals.has_enough_edits = totals.edits.total() >= wanted;
            if !is_done(&totals) {
                try_set(&sandbox, &tool, number, &mut totals);
            }
        }
        assert!(is_done(&totals), "too few edits changed a file");
    }
    let Totals {
        edits,
        fusions,
        sets,
        unsound_sets,
        ..
    } = totals;
    println!("{sets} sets; {unsound_sets} more did not link or run unedited");
    edits.print("edits");
    fusions.print("fusions");
    let is_by_hand = number_in("ELFISOLATE_EDITS")
        .or(number_in("ELFISOLATE_SET"))
        .is_some();
    if is_by_hand
        && [&edits, &fusions]
            .iter()
            .any(|tally| tally.of(Verdict::Kept) < tally.total())
    {
        sandbox.keep();
    }
    for verdict in [Verdict::Changed, Verdict::StillCrosses, Verdict::Uneditable] {
        assert_eq!(edits.of(verdict) + fusions.of(verdict), 0, "{verdict:?}");
    }
    for (tally, percent) in [(edits, 2), (fusions, 10)] {
        let refused = tally.of(Verdict::Refused);
        assert!(
            refused * 100 <= tally.total() * percent,
            "over {percent}% were refused with no need"
        );
    }
}
