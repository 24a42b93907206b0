//! The machines that we edit. To add one, add a row to `MACHINES`.

use object::elf::{self, RelocationType};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    pub name: &'static str,
    pub e_machine: elf::Machine,
    pub is_64: bool,
    pub big_endian: bool,
    pub r_copy: RelocationType,
    pub r_jump_slot: RelocationType,
    /// Bytes in a word of DT_HASH.
    pub hash_word: usize,
    /// Debian's folder under /usr/lib.
    pub triplet: &'static str,
    /// The architecture in musl's file names.
    pub musl: &'static str,
    /// Subfolders of glibc-hwcaps, lowest level first, each with the /proc/cpuinfo flags that it adds.
    pub hwcaps: &'static [(&'static str, &'static str)],
}

const X86_64: Machine = Machine {
    name: "x86_64",
    e_machine: elf::EM_X86_64,
    is_64: true,
    big_endian: false,
    r_copy: elf::R_X86_64_COPY,
    r_jump_slot: elf::R_X86_64_JUMP_SLOT,
    hash_word: 4,
    triplet: "x86_64-linux-gnu",
    musl: "x86_64",
    hwcaps: &[
        ("x86-64-v2", "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3"),
        ("x86-64-v3", "avx avx2 bmi1 bmi2 f16c fma abm movbe"),
        ("x86-64-v4", "avx512f avx512bw avx512cd avx512dq avx512vl"),
    ],
};

/// What most machines have in common.
const USUAL: Machine = Machine {
    hwcaps: &[],
    ..X86_64
};

#[rustfmt::skip]
static MACHINES: [Machine; 9] = [
    X86_64,
    Machine { name: "i686", e_machine: elf::EM_386, is_64: false, triplet: "i386-linux-gnu", musl: "i386",
              r_copy: elf::R_386_COPY, r_jump_slot: elf::R_386_JMP_SLOT, ..USUAL },
    Machine { name: "aarch64", e_machine: elf::EM_AARCH64, triplet: "aarch64-linux-gnu", musl: "aarch64",
              r_copy: elf::R_AARCH64_COPY, r_jump_slot: elf::R_AARCH64_JUMP_SLOT, ..USUAL },
    Machine { name: "armv7", e_machine: elf::EM_ARM, is_64: false, triplet: "arm-linux-gnueabihf", musl: "armhf",
              r_copy: elf::R_ARM_COPY, r_jump_slot: elf::R_ARM_JUMP_SLOT, ..USUAL },
    Machine { name: "ppc64le", e_machine: elf::EM_PPC64, triplet: "powerpc64le-linux-gnu", musl: "powerpc64le",
              r_copy: elf::R_PPC64_COPY, r_jump_slot: elf::R_PPC64_JMP_SLOT, ..USUAL },
    Machine { name: "ppc64", e_machine: elf::EM_PPC64, big_endian: true, triplet: "powerpc64-linux-gnu", musl: "powerpc64",
              r_copy: elf::R_PPC64_COPY, r_jump_slot: elf::R_PPC64_JMP_SLOT, ..USUAL },
    Machine { name: "loongarch64", e_machine: elf::EM_LOONGARCH, triplet: "loongarch64-linux-gnu", musl: "loongarch64",
              r_copy: elf::R_LARCH_COPY, r_jump_slot: elf::R_LARCH_JUMP_SLOT, ..USUAL },
    Machine { name: "riscv64", e_machine: elf::EM_RISCV, triplet: "riscv64-linux-gnu", musl: "riscv64",
              r_copy: elf::R_RISCV_COPY, r_jump_slot: elf::R_RISCV_JUMP_SLOT, ..USUAL },
    Machine { name: "s390x", e_machine: elf::EM_S390, big_endian: true, triplet: "s390x-linux-gnu", musl: "s390x",
              r_copy: elf::R_390_COPY, r_jump_slot: elf::R_390_JMP_SLOT, hash_word: 8, ..USUAL },
];

impl Machine {
    pub(super) fn find(
        e_machine: elf::Machine,
        is_64: bool,
        big_endian: bool,
    ) -> Option<&'static Self> {
        MACHINES.iter().find(|row| {
            (row.e_machine, row.is_64, row.big_endian) == (e_machine, is_64, big_endian)
        })
    }

    pub fn supported() -> String {
        crate::text::list(MACHINES.iter().map(|row| row.name))
    }
}
