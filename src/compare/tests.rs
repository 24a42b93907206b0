//! The comparison must find what a wrong plan would break, so these spoil a right one.

use super::{Change, Claim, Proof, Sharing, Trial, Weight};
use crate::edit::{Fate, FileId};
use crate::loader::PlannedTree;
use crate::plan::{self, Holds, Plan};
use crate::world::Miniature;

fn compare(files: &[&str], spoil: impl FnOnce(&mut Plan)) -> Proof {
    let files = Miniature::of(files);
    let request = plan::tests::hide_dep();
    files.with_world(|world| {
        let mut plan = plan::plan(plan::gather(&request, world, &Holds::new()).unwrap()).unwrap();
        spoil(&mut plan);
        let binaries = plan.binaries();
        let (mut tree, mut members) = (PlannedTree::default(), world.set.no_members());
        for (file, binary) in plan.files.iter().zip(&binaries) {
            tree.put_file(file.member.path.clone(), binary.clone());
            members.add(file.member.path.clone(), binary.clone(), None);
        }
        let planned = files.loader().as_planned(tree, members);
        let claim = Claim {
            request: &request,
            world,
            plan: &plan,
            planned: &planned,
            binaries: &binaries,
        };
        Trial::new(claim).unwrap().finish()
    })
}

fn hide_all_of_the_first(plan: &mut Plan) {
    let file = &mut plan.files[FileId::new(0)];
    for symbol in file.member.image.exports() {
        file.edits.symbol_mut(symbol.index).fate = Fate::Hide;
    }
}

fn refusals(proof: &Proof) -> Vec<&Change> {
    let refusals = proof
        .differences
        .iter()
        .filter(|it| it.weight == Weight::Refusal);
    refusals.map(|difference| &difference.change).collect()
}

#[test]
fn a_lost_import_is_found() {
    let files = ["liba.so defines:dep_f", "libb.so needs:liba.so uses:dep_f"];
    let proof = compare(&files, |_| {});
    assert!(proof.differences.is_empty(), "{proof:?}");
    let proof = compare(&files, hide_all_of_the_first);
    assert!(
        matches!(refusals(&proof)[..], [Change::LosesImports { .. }]),
        "{proof:?}"
    );
}

#[test]
fn a_variable_that_splits_is_found_though_no_load_has_both_files() {
    let files = [
        "a.so variable:dep_v uses:dep_v",
        "b.so variable:dep_v uses:dep_v",
    ];
    let proof = compare(&files, |_| {});
    assert!(proof.differences.is_empty(), "{proof:?}");
    let proof = compare(&files, hide_all_of_the_first);
    assert!(
        matches!(
            refusals(&proof)[..],
            [Change::Splits {
                sharing: Sharing::State,
                ..
            }]
        ),
        "{proof:?}"
    );
}

#[test]
fn a_library_that_is_no_longer_found_is_found_out() {
    let files = ["liba.so defines:dep_f needs:libb.so", "libb.so defines:g"];
    let proof = compare(&files, |plan| {
        plan.files.raw[0].edits.linkage.needed[0] = b"libc.so".to_vec()
    });
    assert!(
        matches!(refusals(&proof)[..], [Change::LosesLibrary { .. }]),
        "{proof:?}"
    );
}

#[test]
fn a_variable_that_a_dependency_shares_is_held_for_the_next_plan() {
    let ours = "liba.so needs:libdep.so defines:dep_f variable:dep_v uses:dep_v";
    let proof = compare(
        &[ours, "libdep.so excluded variable:dep_v uses:dep_v"],
        |_| {},
    );
    let mut holds = Holds::new();
    assert!(proof.add_holds(&mut holds));
    assert_eq!(Vec::from_iter(holds.keys()), [b"dep_v"]);
    assert!(!proof.add_holds(&mut holds));
}
