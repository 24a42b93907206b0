use super::{Edit, Holds, Isolation, Plan, Request};
use crate::edit::Fate;
use crate::select::Select;
use crate::text::show;
use crate::world::{Call, Miniature};

pub fn hide(select: Select) -> Request {
    let options = Isolation {
        select,
        ..Isolation::default()
    };
    Request {
        edits: vec![Edit::Hide(options)],
        ..Request::default()
    }
}

pub fn hide_dep() -> Request {
    hide(Select {
        prefixes: vec!["dep_".into()],
        ..Select::default()
    })
}

fn plan(files: &Miniature, request: &Request, holds: &Holds) -> Plan {
    files.with_world(|world| super::plan(super::gather(request, world, holds).unwrap()).unwrap())
}

/// What becomes of the first file's exports.
fn fates(plan: &Plan) -> Vec<String> {
    let file = &plan.files.raw[0];
    let fates = file.member.image.exports().map(|symbol| {
        let fate = match file.edits.symbol(symbol.index).fate {
            Fate::Keep => "stays",
            Fate::Hide => "hidden",
            Fate::Rename(_) => "renamed",
            Fate::RenameWithAlias(_) => "renamed, with an alias",
        };
        format!("{} {fate}", show(symbol.name))
    });
    fates.collect()
}

const LIBRARY: &str = "liba.so defines:api defines:dep_one defines:dep_two";

#[test]
fn a_name_that_members_share_is_renamed_and_any_other_hidden() {
    let files = Miniature::of(&[LIBRARY, "libb.so needs:liba.so defines:b uses:dep_two"]);
    let plan = plan(&files, &hide_dep(), &Holds::new());
    assert_eq!(
        fates(&plan),
        ["api stays", "dep_one hidden", "dep_two renamed"]
    );
}

#[test]
fn a_string_keeps_a_name_only_in_a_file_that_can_reach_dlsym() {
    for (seeker, fate) in [
        ("uses:dlsym", "dep_two stays"),
        ("uses:puts", "dep_two hidden"),
    ] {
        let files = Miniature::of(&[LIBRARY, &format!("libb.so {seeker} string:dep_two")]);
        let plan = plan(&files, &hide_dep(), &Holds::new());
        assert_eq!(fates(&plan)[1..], ["dep_one hidden", fate]);
    }
}

#[test]
fn a_name_that_is_both_linked_to_and_looked_up_gets_an_alias() {
    let files = Miniature::of(&[
        LIBRARY,
        "libb.so needs:liba.so uses:dep_two uses:dlsym string:dep_two",
    ]);
    let plan = plan(&files, &hide_dep(), &Holds::new());
    assert_eq!(
        fates(&plan)[1..],
        ["dep_one hidden", "dep_two renamed, with an alias"]
    );
}

#[test]
fn an_exact_match_overrules_a_guess() {
    let files = Miniature::of(&[LIBRARY, "libb.so uses:dlsym string:dep_two"]);
    let request = hide(Select {
        globs: vec![b"dep_two".to_vec()],
        ..Select::default()
    });
    assert_eq!(
        fates(&plan(&files, &request, &Holds::new()))[2],
        "dep_two hidden"
    );
}

#[test]
fn a_name_that_a_run_looked_up_or_that_the_comparison_holds_stays() {
    let mut files = Miniature::of(&[&format!("{LIBRARY} defines:dep_three")]);
    files.seen.symbols.push(Call {
        caller: "main".into(),
        name: b"dep_one".to_vec(),
        file: "liba.so".into(),
    });
    let holds = Holds::from_iter([(b"dep_two".to_vec(), show("libother.so"))]);
    let plan = plan(&files, &hide_dep(), &holds);
    assert_eq!(
        fates(&plan)[1..],
        ["dep_one stays", "dep_two stays", "dep_three hidden"]
    );
    assert_eq!(plan.kept.len(), 2);
}
