use super::{Miniature, World};
use crate::edit::FileId;
use crate::text::{file_name, show};

/// The names of the files of the load that starts from a member.
fn load_of(world: &World, file: usize) -> Vec<String> {
    let load = world.loads.iter().find(|load| load.root == file).unwrap();
    let objects = load.process.objects.iter();
    objects
        .map(|object| show(file_name(&object.path)).to_string())
        .collect()
}

#[test]
fn a_library_that_is_opened_by_name_is_part_of_the_load() {
    let back = "libback.so defines:back";
    let opens = Miniature::of(&["libfront.so uses:dlopen string:libback.so", back]);
    assert_eq!(
        opens.with_world(|world| load_of(world, 0)),
        ["libfront.so", "libback.so"]
    );
    let only_mentions = Miniature::of(&["libfront.so string:libback.so", back]);
    assert_eq!(
        only_mentions.with_world(|world| load_of(world, 0)),
        ["libfront.so"]
    );
}

#[test]
fn files_meet_where_one_load_has_both() {
    let files = [
        "top.so needs:a.so needs:b.so",
        "a.so defines:f",
        "b.so defines:f",
        "c.so defines:f",
    ];
    Miniature::of(&files).with_world(|world| {
        let image = |file| &world.set.members[FileId::new(file)].image;
        assert!(world.may_meet(image(1), image(2)));
        assert!(!world.may_meet(image(1), image(3)));
        assert!(world.is_needed(image(1)) && !world.is_needed(image(3)));
    });
}

#[test]
fn a_long_chain_is_not_played_once_for_each_link() {
    let loads = |length: usize| {
        let mut files: Vec<String> = (0..length)
            .map(|n| format!("{n}.so needs:{}.so", n + 1))
            .collect();
        files.push(format!("{length}.so defines:f"));
        Miniature::of(&files).with_world(|world| {
            assert!(world.homes.iter().all(Option::is_some));
            world.loads.len()
        })
    };
    assert_eq!(loads(300), loads(600));
}
