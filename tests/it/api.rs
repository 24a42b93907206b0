//! The Rust API on bad input. Its examples, which run as doctests, cover the good.

use std::process::Command;

use elfisolate::{Check, Edit, ErrorKind, Files, Inspect, Selection, Stub};

use crate::support::Sandbox;

fn every_job(files: &Files, out: &std::path::Path) -> Vec<Option<ErrorKind>> {
    let all = || Selection::new().all().keep("std::vector<*");
    let outcomes = [
        Inspect::new().list_symbols().run(files).err(),
        Check::new().run(files).err(),
        Edit::hide(all()).output(out).run(files).err(),
        Edit::fuse(all()).output(out).run(files).err(),
    ];
    outcomes
        .iter()
        .map(|error| error.as_ref().map(|error| error.kind()))
        .collect()
}

#[test]
fn bad_input_is_an_error_of_its_kind() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out");
    let cut = folder.path().join("cut.so");
    let whole = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    std::fs::write(&cut, &whole[..3000]).unwrap();

    for (files, kind) in [
        (Files::new([&cut]), ErrorKind::BadFile),
        (
            Files::new([folder.path().join("absent.so")]),
            ErrorKind::Io(std::io::ErrorKind::NotFound),
        ),
        (Files::new([""; 0]), ErrorKind::BadRequest),
    ] {
        assert_eq!(every_job(&files, &out), [Some(kind); 4]);
    }
    let error = Edit::hide(Selection::new())
        .run(&Files::new([&cut]))
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.exit_status()),
        (ErrorKind::BadRequest, 2)
    );
    let error = Inspect::new().run(&Files::new([&cut])).unwrap_err();
    assert_eq!(error.file(), Some(&*cut));
    assert!(error.cause().contains("truncated"), "{error}");
    assert!(!out.exists());
}

#[test]
fn a_deeply_nested_name_does_not_need_the_callers_stack() {
    let folder = tempfile::tempdir().unwrap();
    let name = format!("_Z1f{}i{}", "1aI".repeat(120), "E".repeat(120));
    std::fs::write(folder.path().join("x.c"), format!("int {name};")).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-o", "libx.so", "x.c"]);
    assert!(cc.current_dir(&folder).status().unwrap().success());

    let files = Files::new([folder.path().join("libx.so")]);
    let out = folder.path().join("out.so");
    let small = std::thread::Builder::new().stack_size(64 << 10);
    let outcomes = small
        .spawn(move || every_job(&files, &out))
        .unwrap()
        .join()
        .unwrap();
    assert_eq!(outcomes, [None; 4]);
}

#[test]
fn a_stub_stands_in_for_a_library_that_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.prepare(
        "giver libgpu.so f 1; mkdir out
        program out/main 'int f(void); int main(void) { return f(); }' libgpu.so -Wl,-rpath,$ORIGIN",
    );
    let files = Files::new([sandbox.path("libgpu.so")]);
    let stub = Stub::new().target("libabsent.so").if_missing_return(38);
    let edit = Edit::stub(stub).output(sandbox.path("out"));
    edit.run(&files).unwrap();
    assert_eq!(sandbox.shell("out/main || echo $?").out.trim(), "38");

    let nothing = Edit::stub(Stub::new().only("libother*")).dry_run();
    let error = nothing.run(&files).unwrap_err();
    assert!(error.next_step().contains("SONAME"), "{error}");
}
