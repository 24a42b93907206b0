//! What the loader makes of a file that its search has opened.
//!
//! glibc passes over a file for another machine, and goes on searching. Anything else that is wrong
//! ends the search and the load: a link that a zip tool turned into text hides the good library in
//! the next folder. musl takes the first file that opens, whatever it is.

use object::elf;

use super::system::System;
use crate::elf::{Image, Machine};

/// The smallest page of any machine. Segments must at least agree with that.
const PAGE: u64 = 4096;
/// The highest EI_ABIVERSION that glibc knows under ELFOSABI_GNU.
const LAST_ABI_VERSION: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rejection {
    NotElf,
    OtherMachine,
    /// Its OS ABI, ABI version, ELF version or padding is not one that glibc takes.
    OddHeader,
    Program,
    /// An object file, a debug file, or one that is cut short or damaged.
    NoLibrary,
    MisalignedSegment,
}

/// Why a file is no library to this loader. `image` is what parsing it gave.
pub(super) fn rejection(bytes: &[u8], image: Option<&Image>, system: &System) -> Option<Rejection> {
    let System { machine, musl, .. } = *system;
    let header_size = if machine.is_64 { 64 } else { 52 };
    if bytes.len() < header_size || !bytes.starts_with(&elf::ELFMAG) {
        return Some(Rejection::NotElf);
    }
    if !is_for(bytes, machine) {
        return Some(Rejection::OtherMachine);
    }
    if !musl && !has_plain_header(bytes) {
        return Some(Rejection::OddHeader);
    }
    let Some(image) = image.filter(|image| image.machine == machine) else {
        return Some(Rejection::NoLibrary);
    };
    let is_refused_pie = system.traits.refuses_pie_as_library && has_flag_1(image, elf::DF_1_PIE);
    if is_refused_pie || !musl && image.header.e_type == elf::ET_EXEC {
        return Some(Rejection::Program);
    }
    if image
        .loads()
        .any(|load| load.p_vaddr % PAGE != load.p_offset % PAGE)
    {
        return Some(Rejection::MisalignedSegment);
    }
    None
}

pub(super) fn has_flag_1(image: &Image, flag: elf::DynamicFlags1) -> bool {
    image
        .tag(elf::DT_FLAGS_1)
        .is_some_and(|flags| flags & flag.0 != 0)
}

/// The loader reads `e_machine` in its own byte order.
fn is_for(header: &[u8], machine: &Machine) -> bool {
    let class = if machine.is_64 { 2 } else { 1 };
    let e_machine = [header[18], header[19]];
    let e_machine = if machine.big_endian {
        u16::from_be_bytes(e_machine)
    } else {
        u16::from_le_bytes(e_machine)
    };
    header[4] == class && e_machine == machine.e_machine.0
}

fn has_plain_header(header: &[u8]) -> bool {
    const SYSV: u8 = 0;
    const GNU: u8 = 3;
    const ARM_EABI: u8 = 64;
    let is_known_abi = matches!(
        header[7..9],
        [SYSV | ARM_EABI, 0] | [GNU, 0..=LAST_ABI_VERSION]
    );
    let has_version_1 = header[6] == 1 && matches!(header[20..24], [1, 0, 0, 0] | [0, 0, 0, 1]);
    is_known_abi && has_version_1 && header[9..16].iter().all(|&byte| byte == 0)
}
