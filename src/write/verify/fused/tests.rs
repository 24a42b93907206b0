//! The verifier can fail: each piece of a sound fused file is damaged in turn.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use object::elf;

use super::{Writing, verify_fused};
use crate::edit::{Edits, FileId};
use crate::elf::{Image, Mapped, Table};
use crate::loader::{Loader, SearchOptions};
use crate::origin::Catalogue;
use crate::output::Assembly;
use crate::plan::{self, Edit, Isolation, Request};
use crate::world::{Lookups, Member, NoTexts, Seen, Set, Setting};
use crate::write::fuse::Layout;
use crate::write::verify::CrossCheck;

fn build(folder: &Path, flags: &str) {
    let mut cc = Command::new("cc");
    cc.current_dir(folder)
        .args(["-shared", "-fPIC", "-g", "-DGLIBC", "-Wl,-rpath,$ORIGIN"]);
    cc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/fuse/link.c"));
    assert!(cc.args(flags.split(' ')).status().unwrap().success());
}

fn plan(folder: &Path) -> Edits {
    let path = folder.join("libtop.so");
    let mut set = Set::default();
    set.members.push(Member {
        image: Arc::new(Image::parse(Mapped::open(&path).unwrap()).unwrap()),
        label: path.clone(),
        path,
        folders: vec![folder.join("out")],
        setting: Setting::Loose,
        distribution: None,
        is_brought_in: false,
    });
    let mut isolation = Isolation::default();
    isolation.select.private.push(b"libbase*".to_vec());
    let request = Request {
        edits: vec![Edit::Hide(isolation)],
        fuse: Some(plan::FuseOptions::default()),
        ..Request::default()
    };
    let loader = Loader::new(&SearchOptions::default()).unwrap();
    let (catalogue, seen) = (Catalogue::load(&[]).unwrap(), Seen::default());
    let lookups = Lookups::new(&catalogue, &NoTexts, &seen);
    let plan = plan::sketch(&request, &set, &loader, &lookups).unwrap();
    plan.files[FileId::new(0)].edits.clone()
}

#[test]
fn damage_to_any_piece_is_caught() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    build(folder, "-DSELF=base -DID=1 -o libbase.so");
    build(
        folder,
        "-DSELF=top -DID=2 -DNEXT=base -L. -lbase -o libtop.so",
    );
    let edits = plan(folder);
    let fusion = edits.fusion.as_deref().unwrap();
    let layout = Layout::new(fusion, &edits).unwrap();
    let assembly = Assembly::create(
        fusion.parts.iter().map(|part| &part.image),
        folder.join("sound"),
    )
    .unwrap();
    assembly.copy(&layout.transfers).unwrap();
    let sink = |offset: u64, bytes: &[u8]| {
        assembly.write(offset, bytes).unwrap();
        Ok(())
    };
    assembly.finish(layout.contents(&sink).unwrap()).unwrap();
    let writing = Writing {
        places: &layout.places,
        copied: &layout.transfers,
        touched: &[],
    };
    let verify = |path: &Path| verify_fused(fusion, &edits, &writing, Mapped::open(path).unwrap());
    assert_eq!(verify(&assembly.path), Ok(CrossCheck::Passed));

    let sound = Image::parse(Mapped::open(&assembly.path).unwrap()).unwrap();
    // Of two sections with one name, the later is libbase's.
    let section = |name: &str| {
        let found = sound
            .sections
            .iter()
            .rfind(|section| sound.section_name(section) == name.as_bytes());
        Image::section_range(found.unwrap())
    };
    let segment = |index: usize| sound.program_headers_range().start + 56 * index as u64;
    let of_type = |kind| {
        segment(
            sound
                .segments
                .iter()
                .rposition(|s| s.p_type == kind)
                .unwrap(),
        )
    };
    let code = sound
        .segments
        .iter()
        .position(|s| s.p_flags.contains(elf::PF_X))
        .unwrap();
    let bss = sound
        .segments
        .iter()
        .position(|s| s.p_memsz > s.p_filesz)
        .unwrap();
    let entry = |tag| {
        section(".dynamic").start
            + 16 * sound
                .dynamic
                .iter()
                .position(|entry| entry.0 == tag)
                .unwrap() as u64
    };
    let mut damage = vec![
        ("code", section(".text").start + 3, 1),
        ("data", section(".data").end - 1, 1),
        ("the TLS template", section(".tdata").end - 1, 1),
        ("the TLS alignment", of_type(elf::PT_TLS) + 48, 0x60),
        ("the rights of code", segment(code) + 4, 2),
        ("the size of bss", segment(bss) + 41, 0x40),
        (
            "the rights of the relocations",
            of_type(elf::PT_LOAD) + 4,
            2,
        ),
        ("the stack's rights", of_type(elf::PT_GNU_STACK) + 4, 1),
        ("the size of RELRO", of_type(elf::PT_GNU_RELRO) + 41, 0x10),
        ("the guard's table", section(".guard").end - 32, 8),
        ("the unwind index", section(".eh_frame_hdr").end - 8, 1),
        ("an unwind record", section(".eh_frame").end - 9, 1),
        ("a function's start", section(".eh_frame").start + 32, 1),
        ("an export's value", section(".dynsym").end - 16, 1),
        (
            "a GNU chain",
            sound.table(Table::GnuHash).unwrap().range().end - 2,
            1,
        ),
        ("a library's name", entry(elf::DT_NEEDED) + 8, 2),
        (
            "the number of initialisers",
            entry(elf::DT_INIT_ARRAYSZ) + 8,
            8,
        ),
        ("DT_RELACOUNT", entry(elf::DT_RELACOUNT) + 8, 1),
        ("DF_1_NODELETE", entry(elf::DT_FLAGS_1) + 8, 8),
    ];
    damage.extend([
        ("a stub's number", section(".plt.lazy").end - 11, 1),
        ("the way to the resolver", section(".plt.lazy").start + 8, 8),
        (
            "a part's shift",
            section(".note.elfisolate.parts").start + 46,
            1,
        ),
        (
            "a unit's abbreviations",
            section(".debug_info").start + 8,
            1,
        ),
        ("a unit's producer", section(".debug_info").start + 13, 1),
        ("a debug string", section(".debug_str").end - 2, 1),
        ("a line", section(".debug_line").end - 4, 1),
        ("a range of code", section(".debug_aranges").end - 32, 1),
        ("a part's _DYNAMIC", section(".old.dynamic").start + 8, 1),
    ]);
    let tables = [section(".rela.dyn"), section(".rela.plt")];
    for relocation in tables.into_iter().flat_map(|table| table.step_by(24)) {
        damage.push(("a relocation's place", relocation, 8));
        damage.push(("a relocation's type", relocation + 8, 1));
        damage.push(("a relocation's symbol", relocation + 12, 1));
        damage.push(("a relocation's addend", relocation + 16, 4));
    }
    for (what, offset, bits) in damage {
        let mut bytes = sound.bytes().to_vec();
        bytes[offset as usize] ^= bits;
        let damaged = folder.join(format!("{offset}-{bits}"));
        std::fs::write(&damaged, bytes).unwrap();
        assert!(
            verify(&damaged).is_err(),
            "damage to {what} at {offset:#x} went unseen"
        );
    }
}
