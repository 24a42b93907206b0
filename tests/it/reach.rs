//! After an edit, each file finds the dependencies that it found before, or the tool says that it will not.

use crate::support::Sandbox;

#[test]
fn a_rebased_entry_comes_before_one_that_leads_to_a_namesake() {
    Sandbox::new().sh(r#"opener; giver p/deps/libdep.so f 2; giver old/libdep.so f 1
        taker p/libu.so 'f()' p/deps/libdep.so -Wl,-rpath,"\$ORIGIN/deps:$PWD/old"; lazy_and_eager 2 ./opener local=p/libu.so api
        elfisolate set-needed --add libm.so.6 p/libu.so; lazy_and_eager 2 ./opener local=isolated/libu.so api"#);
}

#[test]
fn the_entry_for_a_private_copy_displaces_no_other_dependency() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; giver lib/libdep.so f 20; giver lib/libother.so g 3; giver m/libother.so g 4
        taker m/libu.so 'f() + g()' lib/lib{dep,other}.so -Wl,-rpath,'$ORIGIN/../lib'; taker m/libv.so 'f() + g()' lib/lib{dep,other}.so
        elfisolate hide --private 'libdep*' --in-place m/libu.so; lazy_and_eager 23 ./opener local=m/libu.so api"#);
    let through_library_path =
        "elfisolate hide --private 'libdep*' --library-path lib --in-place m/libv.so";
    sandbox.says(
        through_library_path,
        0,
        &["also leads to another libother.so"],
    );
}

#[test]
fn a_library_that_may_rely_on_its_programs_rpath_gets_no_runpath() {
    Sandbox::new().sh(r#"giver lib/libdep.so f 2; giver lib/libother.so g 3; taker m/libu.so 'f() + g()' lib/lib{dep,other}.so
        opener -Wl,--disable-new-dtags,-rpath,"$PWD/lib"; lazy_and_eager 5 ./opener local=m/libu.so api
        elfisolate hide --private 'libdep*' --library-path lib --in-place m/libu.so; lazy_and_eager 5 ./opener local=m/libu.so api"#);
}

#[test]
fn filters_follow_a_new_soname() {
    Sandbox::new().sh(r#"opener; giver t/libimpl.so.1 api 2
        for kind in f F; do giver t/lib$kind.so api -1 -Wl,-$kind,libimpl.so.1,-rpath,'$ORIGIN'; done
        elfisolate set-soname --suffix x --only 'libimpl*' t
        for tree in t isolated/t; do for kind in f F; do lazy_and_eager 2 ./opener local=$tree/lib$kind.so api; done; done"#);
}

#[test]
fn a_neighbour_that_needs_a_path_is_not_stranded() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"giver libl.so f 1 -Wl,-soname,'$ORIGIN/libl.so'; taker libu.so 'f()' libl.so; giver libl.so f 1"#);
    sandbox.refuses(
        "elfisolate set-soname --suffix x --in-place libl.so",
        1,
        &["libu.so", "stranded"],
    );
}

#[test]
fn an_absolute_link_to_a_folder_of_the_tree_leads_to_the_copy() {
    Sandbox::new().sh(
        r#"opener; giver t/lib/libdep.so f 1; ln -s $PWD/t/lib t/lib64
        taker t/mod/libu.so 'f()' t/lib/libdep.so -Wl,-rpath,'$ORIGIN/../lib64'
        elfisolate hide --match f t; lazy_and_eager 1 ./opener local=isolated/t/mod/libu.so api"#,
    );
}

#[test]
fn a_private_copy_that_no_path_can_reach_is_refused() {
    need!("zip");
    let sandbox = Sandbox::new();
    sandbox.sh(r#"giver sys/libdep.so f 1; taker a/mod.so 'f()' sys/libdep.so -Wl,-rpath,$PWD/sys; cp a/mod.so loose.so
        cp -r a b; tar cf a.tar a; tar cf b.tar b
        mkdir -p a-1.data/scripts a-1.dist-info; cp a/mod.so a-1.data/scripts/tool; : > a-1.dist-info/RECORD; zip -qr a-1.whl a a-1.*"#);
    for inputs in ["a.tar loose.so", "loose.so a.tar", "a-1.whl"] {
        sandbox.refuses(
            &format!("elfisolate hide --private 'libdep*' {inputs}"),
            1,
            &["no relative path", "a run of its own"],
        );
    }
    sandbox.says(
        "elfisolate hide --private 'libdep*' a.tar b.tar",
        0,
        &["b.tar/b/mod.so", "in another archive"],
    );
}

#[test]
fn on_musl_a_list_that_the_loader_drops_is_not_added_to() {
    need!("musl-gcc");
    Sandbox::new().sh(r#"CC=musl-gcc; opener; giver d/libdep.so f 1; taker libu.so 'f()' d/libdep.so -Wl,-rpath,'/opt/$LIB'
        elfisolate hide --private 'libdep*' --library-path d libu.so; lazy_and_eager 1 ./opener local=isolated/libu.so api"#);
}
