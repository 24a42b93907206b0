//! The verifier can fail: each table of a sound output is damaged in turn.

use std::sync::Arc;

use object::elf;

use super::{CrossCheck, Fault, verify};
use crate::edit::{Edits, FileId};
use crate::elf::{Image, Mapped, Table};
use crate::loader::{Loader, SearchOptions};
use crate::origin::Catalogue;
use crate::output::Replica;
use crate::plan::{self, Edit, Isolation, Request};
use crate::select::Select;
use crate::world::{Lookups, Member, NoTexts, Seen, Set, Setting};

fn verify_whole(input: &Image, edits: &Edits, output: Arc<Mapped>) -> Result<CrossCheck, Fault> {
    let all = 0..output.bytes().len() as u64;
    verify(input, edits, output, &[all])
}

#[test]
fn damage_to_any_table_is_caught() {
    let folder = tempfile::tempdir().unwrap();
    let (path, source) = (
        folder.path().join("libx.so"),
        concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/kinds/kinds.c"),
    );
    let flags = [
        "-shared",
        "-fPIC",
        "-DID=1",
        "-Wl,--hash-style=both,-soname,libx.so,--build-id",
        source,
        "-o",
    ];
    assert!(
        std::process::Command::new("cc")
            .args(flags)
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    let input = Arc::new(Image::parse(Mapped::open(&path).unwrap()).unwrap());

    let select = Select {
        prefixes: vec!["dep_t".into(), "dep_u".into()],
        ..Select::default()
    };
    let options = Isolation {
        select,
        bind_self: true,
        node: Some("NODE".into()),
        soname_suffix: Some("new".into()),
        ..Isolation::default()
    };
    let request = Request {
        edits: vec![Edit::Hide(options)],
        ..Request::default()
    };
    let member = Member {
        image: input.clone(),
        path: path.clone(),
        label: path.clone(),
        folders: vec![folder.path().into()],
        setting: Setting::Loose,
        distribution: None,
        is_brought_in: false,
    };
    let (set, loader) = (
        Set {
            members: oxc_index::index_vec![member],
            ..Set::default()
        },
        Loader::new(&SearchOptions::default()).unwrap(),
    );
    let catalogue = Catalogue::load(&[]).unwrap();
    let seen = Seen::default();
    let lookups = Lookups::new(&catalogue, &NoTexts, &seen);
    let plan = plan::sketch(&request, &set, &loader, &lookups).unwrap();
    let mut edits = plan.files[FileId::new(0)].edits.clone();
    edits.stays_loaded = true;
    let edits = &edits;
    let replica = Replica::copy(&path, folder.path().join("sound")).unwrap();
    replica
        .apply(&crate::write::patch::lay_out(&input, edits).unwrap())
        .unwrap();

    let sound = Image::parse(Mapped::open(&replica.path).unwrap()).unwrap();
    assert_eq!(
        verify_whole(&input, edits, sound.file.clone()),
        Ok(CrossCheck::Passed)
    );
    assert!(
        verify_whole(&input, edits, input.file.clone()).is_err(),
        "the plan was not carried out"
    );

    let at = |table| sound.table(table).unwrap().range();
    let symbol = |name: &[u8]| sound.symbols().find(|symbol| symbol.name == name).unwrap();
    let (export, local) = (
        at(Table::Symbols).start + 24 * symbol(b"probe").index.index() as u64,
        at(Table::Symbols).start + 24,
    );
    let segment = |kind| {
        sound.program_headers_range().start
            + 56 * sound
                .segments
                .iter()
                .rposition(|s| s.p_type == kind)
                .unwrap() as u64
    };
    let section =
        |table| sound.section_headers_range().start + 64 * sound.section_of(table).unwrap() as u64;
    let entry = |tag| {
        at(Table::Dynamic).start
            + 16 * sound
                .dynamic
                .iter()
                .position(|entry| entry.0 == tag)
                .unwrap() as u64
    };
    let relocation = |table: usize| sound.symbolic_part(&sound.relocations[table]).offset;
    let note = sound
        .segments
        .iter()
        .find(|segment| segment.p_type == elf::PT_NOTE)
        .unwrap()
        .p_offset;
    let named = |name: &[u8]| {
        let mut sections = sound.sections.iter();
        sections
            .find(|s| sound.section_name(s) == name)
            .unwrap()
            .sh_offset
    };
    assert!(sound.stays_loaded() && !input.stays_loaded());
    for (what, offset, bits) in [
        ("code", named(b".text") + 3, 1),
        ("data", named(b".data"), 1),
        ("the unwind tables", named(b".eh_frame") + 9, 1),
        ("a comment", named(b".comment"), 1),
        ("a value in .symtab", named(b".symtab") + 3 * 24 + 8, 1),
        (
            "a relative relocation",
            sound.relocations[1].extent.offset + 16,
            8,
        ),
        (
            "what .dynstr vacated",
            input.table(Table::Strings).unwrap().offset + 40,
            1,
        ),
        ("DF_1_NODELETE", entry(elf::DT_FLAGS_1) + 8, 8),
        ("the entry point", 24, 1),
        ("an export's value", export + 8, 1),
        ("an export's binding", export + 4, 0x30),
        ("a hidden symbol's visibility", local + 5, 2),
        ("a hidden symbol's binding", local + 4, 0x10),
        (
            "a name",
            at(Table::Strings).start + u64::from(symbol(b"probe").entry.st_name),
            1,
        ),
        ("the SONAME", entry(elf::DT_SONAME) + 8, 1),
        ("DT_INIT", entry(elf::DT_INIT) + 8, 4),
        ("the Bloom filter's shift", at(Table::GnuHash).start + 12, 1),
        ("a GNU chain", at(Table::GnuHash).end - 2, 1),
        ("the number of SysV buckets", at(Table::SysvHash).start, 1),
        (
            "a symbol's version",
            at(Table::Versym).start + 2 * symbol(b"probe").index.index() as u64,
            3,
        ),
        ("a node's hash", at(Table::Verdef).start + 28 + 8, 1),
        ("a need's hash", at(Table::Verneed).start + 16, 1),
        ("a need's file", at(Table::Verneed).start + 4, 1),
        ("a PLT relocation's symbol", relocation(0) + 12, 1),
        ("a relocation's type", relocation(1) + 8, 1),
        ("the added segment's rights", segment(elf::PT_LOAD) + 4, 1),
        ("the added segment's address", segment(elf::PT_LOAD) + 17, 1),
        ("the stack's rights", segment(elf::PT_GNU_STACK) + 4, 1),
        ("a note", note + 16, 1),
        ("sh_info of .dynsym", section(Table::Symbols) + 44, 1),
        (
            "the offset of .dynstr's section",
            section(Table::Strings) + 24,
            1,
        ),
        ("the link of .gnu.version_d", section(Table::Verdef) + 40, 1),
    ] {
        let (mut bytes, damaged) = (sound.bytes().to_vec(), folder.path().join(what));
        bytes[offset as usize] ^= bits;
        std::fs::write(&damaged, bytes).unwrap();
        assert!(
            verify_whole(&input, edits, Mapped::open(&damaged).unwrap()).is_err(),
            "damage to {what} went unseen"
        );
    }

    // In a large file, only what the patch touches is read.
    let mut patch = crate::write::patch::lay_out(&input, edits).unwrap();
    assert!(verify(&input, edits, sound.file.clone(), &patch.touched()).is_ok());
    patch.writes.push((named(b".text"), vec![0xcc; 4]));
    let stray = Replica::copy(&path, folder.path().join("stray")).unwrap();
    stray.apply(&patch).unwrap();
    let stray = Mapped::open(&stray.path).unwrap();
    assert!(verify(&input, edits, stray, &patch.touched()).is_err());
}

#[test]
fn each_attribute_must_be_as_planned() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("opener");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/opener.c");
    let mut compiler = std::process::Command::new("cc");
    assert!(
        compiler
            .arg(source)
            .arg("-o")
            .arg(&path)
            .status()
            .unwrap()
            .success()
    );
    let input = Image::parse(Mapped::open(&path).unwrap()).unwrap();

    let changes: [fn(&mut Edits); 6] = [
        |edits| edits.attributes.interpreter = Some(b"/short".into()),
        |edits| edits.attributes.interpreter = Some(b"/long".repeat(20)),
        |edits| edits.attributes.os_abi = Some(9),
        |edits| edits.attributes.has_executable_stack = Some(true),
        |edits| edits.attributes.skips_default_folders = true,
        |edits| {
            _ = edits
                .new_names
                .insert(crate::elf::SymbolId::new(1), b"other".into())
        },
    ];
    let plans = changes.map(|change| {
        let mut edits = Edits::none(&input);
        change(&mut edits);
        edits
    });
    for (written, edits) in plans.iter().enumerate() {
        let replica = Replica::copy(&path, folder.path().join(written.to_string())).unwrap();
        replica
            .apply(&crate::write::patch::lay_out(&input, edits).unwrap())
            .unwrap();
        let output = Mapped::open(&replica.path).unwrap();
        assert!(verify_whole(&input, edits, input.file.clone()).is_err());
        assert!(verify_whole(&input, &Edits::none(&input), output.clone()).is_err());
        for (planned, plan) in plans.iter().enumerate() {
            let verdict = verify_whole(&input, plan, output.clone());
            assert_eq!(
                verdict.is_ok(),
                planned == written,
                "{planned} {written}: {verdict:?}"
            );
        }
    }
}
