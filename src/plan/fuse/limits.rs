//! Which libraries can be linked into one another at all.

use std::sync::Arc;

use foldhash::HashSet;
use object::elf::{self, DynamicTag};
use oxc_index::IndexSlice;

use super::remarks::FuseRefusal;
use crate::edit::{Fusion, PartId};
use crate::elf::{Actions, Image, Key, Symbol};
use crate::error::{Error, Result};
use crate::plan::draft::Draft;
use crate::plan::model::FilePlan;
use crate::text::show;

/// The dynamic entries that the fused file has anew, or can do without.
const UNDERSTOOD_TAGS: [DynamicTag; 43] = [
    elf::DT_NEEDED,
    elf::DT_SONAME,
    elf::DT_RPATH,
    elf::DT_RUNPATH,
    elf::DT_HASH,
    elf::DT_GNU_HASH,
    elf::DT_STRTAB,
    elf::DT_STRSZ,
    elf::DT_SYMTAB,
    elf::DT_SYMENT,
    elf::DT_RELA,
    elf::DT_RELASZ,
    elf::DT_RELAENT,
    elf::DT_RELACOUNT,
    elf::DT_RELR,
    elf::DT_RELRSZ,
    elf::DT_RELRENT,
    elf::DT_JMPREL,
    elf::DT_PLTREL,
    elf::DT_PLTRELSZ,
    elf::DT_PLTGOT,
    elf::DT_TLSDESC_PLT,
    elf::DT_TLSDESC_GOT,
    elf::DT_INIT,
    elf::DT_FINI,
    elf::DT_INIT_ARRAY,
    elf::DT_INIT_ARRAYSZ,
    elf::DT_FINI_ARRAY,
    elf::DT_FINI_ARRAYSZ,
    elf::DT_VERSYM,
    elf::DT_VERDEF,
    elf::DT_VERDEFNUM,
    elf::DT_VERNEED,
    elf::DT_VERNEEDNUM,
    elf::DT_FLAGS,
    elf::DT_FLAGS_1,
    elf::DT_SYMBOLIC,
    elf::DT_BIND_NOW,
    elf::DT_DEBUG,
    // These describe the PLT for lazy binding: x86-64's `-z mark-plt`, and aarch64's BTI, PAC and
    // vector calls.
    DynamicTag(0x7000_0000),
    DynamicTag(0x7000_0001),
    DynamicTag(0x7000_0003),
    DynamicTag(0x7000_0005),
];

/// glibc keeps about 1,600 bytes free in each thread for the initial-exec variables of all that is opened later.
/// One file may take a third of that.
const STATIC_TLS_SIZE: u64 = 512;
/// So few bytes more are worth the risk, as they are libLLVM's.
const NEGLIGIBLE: u64 = 64;

pub(super) fn check(parts: &IndexSlice<PartId, [&FilePlan]>) -> Result<&'static Actions> {
    let user = &parts[PartId::USER].member;
    let machine = user.image.machine;
    let Some(actions) = machine.actions() else {
        return Err(Error::refused(
            &user.label,
            FuseRefusal::Machine(machine.name),
        ));
    };
    for (id, part) in parts.iter_enumerated() {
        let member = &part.member;
        if let Some(refusal) = obstacle(&member.image, id) {
            return Err(Error::refused(&member.label, refusal));
        }
        let valid = member.image.validate_for_editing();
        valid.map_err(|why| why.about(&member.label))?;
    }
    Ok(actions)
}

fn obstacle(image: &Image, part: PartId) -> Option<FuseRefusal> {
    if image.is_program() {
        return Some(FuseRefusal::Program);
    }
    if image.relocations.iter().any(|table| !table.is_rela) {
        return Some(FuseRefusal::DynamicEntry(elf::DT_REL));
    }
    let flags = image.tag(elf::DT_FLAGS).unwrap_or(0);
    if image.tag(elf::DT_TEXTREL).is_some() || flags & elf::DF_TEXTREL.0 != 0 {
        return Some(FuseRefusal::TextRelocations);
    }
    // It starts before its own dependencies, which the other parts must not.
    if image.tag(elf::DT_FLAGS_1).unwrap_or(0) & elf::DF_1_INITFIRST.0 != 0 {
        return Some(FuseRefusal::StartsFirst);
    }
    if image.section_named(Fusion::OPENED_FINI_ARRAY).is_some() {
        return Some(FuseRefusal::TwoEndings);
    }
    for &(tag, _) in &image.dynamic {
        // A filter speaks for the file as a whole, which only the user can.
        let is_users = matches!(tag, elf::DT_FILTER | elf::DT_AUXILIARY) && part == PartId::USER;
        if !UNDERSTOOD_TAGS.contains(&tag) && !is_users {
            return Some(FuseRefusal::DynamicEntry(tag));
        }
    }
    None
}

/// The parts' thread-local variables become one block. If one part uses the initial-exec model, all
/// of that block must fit where that part's alone had to.
pub(super) fn static_tls(
    draft: &Draft,
    parts: &IndexSlice<PartId, [&FilePlan]>,
    actions: &Actions,
) -> Option<FuseRefusal> {
    let blocks = parts
        .iter()
        .filter(|part| part.member.image.tls().is_some());
    if blocks.count() < 2 {
        return None;
    }
    // Another file's access puts the variable's block there too.
    let files = draft
        .plan
        .files
        .iter()
        .map(|file| &file.member)
        .chain(&draft.set.bystanders);
    let imported: HashSet<&[u8]> = files
        .filter(|file| file.image.imports().any(|it| it.kind() == elf::STT_TLS))
        .filter(|file| !file.image.is_program())
        .flat_map(|file| file.image.static_variables().filter(Symbol::is_import))
        .map(|import| import.name)
        .collect();
    let mut static_part = None;
    let mut size = 0u64;
    let mut added = 0u64;
    let mut is_misaligned = false;
    for part in parts {
        let image = &part.member.image;
        let Some(block) = image.tls() else { continue };

        size = size.saturating_add(block.p_memsz);
        if image.has_static_tls() || imported.iter().any(|name| image.defines(&Key::new(name))) {
            static_part = Some(part);
        } else {
            added = added.saturating_add(block.p_memsz);
            is_misaligned |= block.p_align > actions.static_tls_alignment;
        }
    }
    let part = static_part?.member.label.clone();
    let is_too_large = size > STATIC_TLS_SIZE && added > NEGLIGIBLE;
    (is_too_large || is_misaligned).then_some(FuseRefusal::StaticTls { part })
}

/// A package's `glibc-hwcaps/x86-64-v3/libdep.so` is there for the loader to choose, and only one build can be linked in.
pub(super) fn variant(
    draft: &Draft,
    parts: &IndexSlice<PartId, [&FilePlan]>,
) -> Option<FuseRefusal> {
    let files = draft.set.members.iter().chain(draft.set.excluded());
    let mut variants = files.filter(|file| file.path.iter().any(|folder| folder == "glibc-hwcaps"));
    let variant = variants.find(|variant| {
        let mut others = parts.raw[1..].iter().map(|part| &part.member.image);
        others.any(|part| part.name() == variant.image.name() && !Arc::ptr_eq(part, &variant.image))
    })?;
    Some(FuseRefusal::Variant(show(&variant.label)))
}

/// scikit-learn limits the threads of numpy's OpenBLAS through threadpoolctl, which goes by the names of the loaded files.
pub(super) fn thread_pool(
    draft: &Draft,
    parts: &IndexSlice<PartId, [&FilePlan]>,
) -> Option<FuseRefusal> {
    let mut images = parts.raw[1..].iter().map(|part| &part.member.image);
    let pool = images.find(|image| draft.catalogue.is_thread_pool(image))?;
    let user = &parts[PartId::USER].member;
    let mut files = draft.set.members.iter().chain(draft.set.excluded());
    let is_for_python = !draft.catalogue.is_thread_pool(&user.image)
        && files.any(|file| file.image.is_python_module());
    is_for_python.then(|| FuseRefusal::ThreadPool(show(pool.name())))
}
