//! What the targets in tests/fuzz call. It is compiled only by scripts/fuzz.

use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use crate::check::Baseline;
use crate::command::{Destination, EditJob};
use crate::edit::{Edits, FileId};
use crate::elf::{Image, Mapped, frame_pointers};
use crate::loader::{Cache, Loader, SearchOptions};
use crate::name::{self, Glob};
use crate::origin::Catalogue;
use crate::plan::{self, Edit, Isolation, NeededChange, PathChange, Request};
use crate::progress::Silent;
use crate::script::Script;
use crate::select::Select;
use crate::world::{Lookups, Member, NoTexts, Seen, Set, Setting};
use crate::write::verify::verify;

pub use crate::package::fuzzing::{manifest, tar};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::load(&[]).unwrap());

/// The bytes as a file in memory, which lives as long as the descriptor.
fn in_memory(bytes: &[u8]) -> (std::fs::File, PathBuf) {
    let mut file = std::fs::File::from(
        rustix::fs::memfd_create("input", rustix::fs::MemfdFlags::CLOEXEC).unwrap(),
    );
    std::io::Write::write_all(&mut file, bytes).unwrap();
    let path = format!("/proc/self/fd/{}", file.as_raw_fd()).into();
    (file, path)
}

/// The reader, through plan, layout and verification. The last byte chooses the edit.
pub fn elf(bytes: &[u8]) {
    let (_file, path) = in_memory(bytes);
    let Some(image) = Image::parse(Mapped::open(&path).unwrap())
        .ok()
        .filter(|image| image.validate_symbols().is_ok())
    else {
        return;
    };
    let select = Select {
        prefixes: vec!["dep_".into()],
        origins: vec!["llvm".into()],
        ..Select::default()
    };
    let edit = match bytes[bytes.len() - 1] % 5 {
        0 => Edit::Hide(Isolation {
            select,
            ..Isolation::default()
        }),
        1 => Edit::Rename(Isolation {
            select,
            bind_self: true,
            node: Some("N".into()),
            soname_suffix: Some("s".into()),
            ..Isolation::default()
        }),
        2 => Edit::Script(
            Script::parse("script", b"A { dep_d*; }; B { global: p*; local: *; } A;").unwrap(),
        ),
        3 => Edit::SearchPath {
            change: PathChange::Add(b"/some/folder".to_vec()),
            kind: None,
        },
        _ => Edit::Needed(NeededChange::Remove(b"libc.so.6".to_vec())),
    };
    let image = Arc::new(image);
    let member = Member {
        image: Arc::clone(&image),
        path: path.clone(),
        label: path,
        folders: vec!["/out".into()],
        setting: Setting::Loose,
        distribution: None,
        is_brought_in: false,
    };
    let (set, request) = (
        Set {
            members: oxc_index::index_vec![member],
            ..Set::default()
        },
        Request {
            edits: vec![edit],
            risks: plan::Risks {
                force: true,
                ..plan::Risks::default()
            },
            ..Request::default()
        },
    );
    // An empty sysroot keeps the input's dependencies from leading to this machine's files.
    let loader = Loader::new(&SearchOptions {
        sysroot: Some("/proc/self/fdinfo".into()),
        ..SearchOptions::default()
    })
    .unwrap();
    let seen = Seen::default();
    let lookups = Lookups::new(&CATALOGUE, &NoTexts, &seen);
    let Ok(plan) = plan::sketch(&request, &set, &loader, &lookups) else {
        return;
    };
    if plan.refuse_uneditable(&request).is_err() {
        return;
    }
    let Ok(patch) = crate::write::patch::lay_out(&image, &plan.files.raw[0].edits) else {
        return;
    };
    // Where code follows the program headers, bss is written out.
    let bss = image
        .loads()
        .next_back()
        .map_or(0, |load| load.p_memsz - load.p_filesz);
    assert!(
        patch.len < 100 * bytes.len() as u64 + 65536 + bss,
        "the output is huge"
    );
    if patch.len > 16 << 20 {
        return;
    }
    let mut output = bytes[..patch.keep as usize].to_vec();
    output.resize(
        (patch.len - (patch.trailer.end - patch.trailer.start)) as usize,
        0,
    );
    output.extend(image.slice(patch.trailer.clone()));
    patch
        .zeros
        .iter()
        .for_each(|range| output[range.start as usize..range.end as usize].fill(0));
    patch.writes.iter().for_each(|(offset, bytes)| {
        output[*offset as usize..][..bytes.len()].copy_from_slice(bytes)
    });
    let (_output, written) = in_memory(&output);
    let written = Mapped::open(&written).unwrap();
    if let Err(fault) = verify(
        &image,
        &plan.files[FileId::new(0)].edits,
        written,
        &[0..patch.len],
    ) {
        assert!(
            !is_sound(&image.file.path),
            "a sound input gave a wrong output: {fault}"
        );
    }
}

/// A library's unwind tables, and the same bytes read as a bare .eh_frame.
pub fn unwind(bytes: &[u8]) {
    let check = |frames: &[u8]| {
        let mut end = 0;
        _ = frame_pointers(frames, |pointer| {
            assert!(end <= pointer.at, "two addresses overlap");
            end = pointer.at + pointer.width;
            assert!(end <= frames.len(), "an address leaves the table");
        });
    };
    check(bytes);
    let (_file, path) = in_memory(bytes);
    if let Ok(image) = Image::parse(Mapped::open(&path).unwrap())
        && let Ok(Some(unwind)) = image.unwind()
    {
        check(image.read(unwind.frames));
    }
}

/// The bytes as libx.so, linked into the library that `FUZZ_USER` names. What `fuse` accepts, it
/// must get right.
pub fn fuse(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let user = folder.path().join("libuser.so");
    std::fs::copy(std::env::var_os("FUZZ_USER").unwrap(), &user).unwrap();
    std::fs::write(folder.path().join("libx.so"), bytes).unwrap();
    let mut job = EditJob::default();
    job.common.inputs.push(user);

    job.common.search.sysroot = Some(folder.path().into());
    job.destination = Destination::Path(folder.path().join("fused.so"));
    job.request.fuse = Some(Default::default());
    job.request.risks.force = true;
    let mut isolation = Isolation::default();
    isolation.select.private.push(b"libx*".to_vec());
    job.request.edits.push(Edit::Hide(isolation));
    if let Err(error) = job.run(&Silent) {
        let is_ours = error.to_string().contains("failed verification");
        assert!(
            !is_ours || !is_sound(&folder.path().join("libx.so")),
            "{error}"
        );
    }
}

/// The second parser and the header checks are stricter than the reader. What they fault in the
/// input too is no fault of the edit.
fn is_sound(path: &Path) -> bool {
    let image = Image::parse(Mapped::open(path).unwrap());
    image.is_ok_and(|image| verify(&image, &Edits::none(&image), image.file.clone(), &[]).is_ok())
}

pub fn name(bytes: &[u8]) {
    let owner = name::owner(bytes);
    assert!(owner.parts().iter().map(|part| part.len()).sum::<usize>() <= bytes.len() + 20);
    name::find_mention(bytes, |_| None::<()>);
    name::family(bytes);
    name::demangle(bytes);
    name::demangle_as_ld(bytes);
}

pub fn script(bytes: &[u8]) {
    if let Ok(script) = Script::parse("script", bytes) {
        let verdict = script.verdict(b"_ZN2ns1fEi");
        assert!(
            verdict
                .and_then(|verdict| verdict.node)
                .is_none_or(|node| node < script.nodes.len())
        );
    }
}

pub fn cache(bytes: &[u8]) {
    Cache::parse(bytes.to_vec(), bytes.len() % 2 == 1).paths(b"libc.so.6", || vec!["x86-64-v2"]);
}

/// A pattern, a newline and a text.
pub fn glob(bytes: &[u8]) {
    let (pattern, text) = bytes.split_at(memchr::memchr(b'\n', bytes).unwrap_or(bytes.len()));
    assert!(
        Glob::new(pattern).matches(pattern),
        "a glob matches its own text"
    );
    let glob = Glob::posix(pattern);
    assert!(glob.literal().is_none_or(|literal| glob.matches(&literal)));
    glob.matches(text);
}

/// A baseline, or the record of an edit that can be undone.
pub fn stored(bytes: &[u8]) {
    crate::output::undo::parse_record(bytes);
    let (_file, path) = in_memory(bytes);
    if let Ok(baseline) = Baseline::read(&path) {
        let (_file, path) = in_memory(baseline.to_json().as_bytes());
        let again = Baseline::read(&path).expect("what is written can be read");
        assert_eq!(again.to_json(), baseline.to_json());
    }
}
