//! What each dynamic relocation does, on the machines whose libraries can be linked into one another.

use object::elf::{self, RelocationType};

use super::Machine;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    /// The load address plus the addend.
    Relative,
    /// The same, called as an IFUNC's resolver.
    Indirect,
    /// A symbol's address plus the addend.
    Absolute,
    /// A symbol's address, in the GOT.
    Got,
    /// The same, for the PLT.
    Call,
    /// The number of the file that has a thread-local variable. The next word has its offset.
    TlsModule,
    /// A thread-local variable's offset in its file's block.
    TlsOffset,
    /// Its offset from the thread pointer, which needs the block to be in the static TLS area.
    TlsStatic,
    TlsDescriptor,
}

const ACTIONS: [Action; 9] = [
    Action::Relative,
    Action::Indirect,
    Action::Absolute,
    Action::Got,
    Action::Call,
    Action::TlsModule,
    Action::TlsOffset,
    Action::TlsStatic,
    Action::TlsDescriptor,
];

impl Action {
    pub fn is_thread_local(self) -> bool {
        matches!(
            self,
            Self::TlsModule | Self::TlsOffset | Self::TlsStatic | Self::TlsDescriptor
        )
    }
}

pub struct Actions {
    /// The relocation type of each of `ACTIONS`.
    types: [RelocationType; ACTIONS.len()],
    /// Whether `Got` and `Call` add their addend. On x86-64, `-z mark-plt` keeps something else there.
    got_has_addend: bool,
    /// The largest page that a kernel for it uses.
    pub largest_page: u64,
    /// The widest alignment that glibc is sure to give an initial-exec block in `dlopen`.
    pub static_tls_alignment: u64,
}

static X86_64: Actions = Actions {
    types: [
        elf::R_X86_64_RELATIVE,
        elf::R_X86_64_IRELATIVE,
        elf::R_X86_64_64,
        elf::R_X86_64_GLOB_DAT,
        elf::R_X86_64_JUMP_SLOT,
        elf::R_X86_64_DTPMOD64,
        elf::R_X86_64_DTPOFF64,
        elf::R_X86_64_TPOFF64,
        elf::R_X86_64_TLSDESC,
    ],
    got_has_addend: false,
    largest_page: 4 << 10,
    static_tls_alignment: 64,
};

static AARCH64: Actions = Actions {
    types: [
        elf::R_AARCH64_RELATIVE,
        elf::R_AARCH64_IRELATIVE,
        elf::R_AARCH64_ABS64,
        elf::R_AARCH64_GLOB_DAT,
        elf::R_AARCH64_JUMP_SLOT,
        elf::R_AARCH64_TLS_DTPMOD,
        elf::R_AARCH64_TLS_DTPREL,
        elf::R_AARCH64_TLS_TPREL,
        elf::R_AARCH64_TLSDESC,
    ],
    got_has_addend: true,
    largest_page: 64 << 10,
    static_tls_alignment: 16,
};

impl Machine {
    pub fn actions(&self) -> Option<&'static Actions> {
        match self.e_machine {
            elf::EM_X86_64 => Some(&X86_64),
            elf::EM_AARCH64 => Some(&AARCH64),
            _ => None,
        }
    }
}

impl Actions {
    #[inline]
    pub fn of(&self, r_type: RelocationType) -> Option<Action> {
        let position = self.types.iter().position(|&known| known == r_type)?;
        Some(ACTIONS[position])
    }

    #[inline]
    pub fn r_type(&self, action: Action) -> RelocationType {
        self.types[action as usize]
    }

    /// The addend as the loader uses it.
    #[inline]
    pub fn addend(&self, action: Action, r_addend: i64) -> i64 {
        let is_ignored = matches!(action, Action::Got | Action::Call) && !self.got_has_addend;
        if is_ignored { 0 } else { r_addend }
    }
}
