//! Registers and instructions, for x86-64 and aarch64.

use nix::sys::ptrace;
use nix::unistd::Pid;
use object::elf;

use super::memory::Memory;

const IS_X86: bool = cfg!(target_arch = "x86_64");
pub const MACHINE: elf::Machine = if IS_X86 {
    elf::EM_X86_64
} else {
    elf::EM_AARCH64
};
/// execve with the arguments that are in the registers, and then a trap.
pub const EXEC: &[u8] = if IS_X86 {
    &[0xb8, 59, 0, 0, 0, 0x0f, 0x05, 0xcc]
} else {
    &[0xa8, 0x1b, 0x80, 0xd2, 0x01, 0, 0, 0xd4, 0, 0, 0x20, 0xd4]
};
/// How far the program counter is past a breakpoint that it has hit.
pub const OVERSHOOT: u64 = if IS_X86 { 1 } else { 0 };

#[derive(Clone, Copy)]
pub struct Registers(libc::user_regs_struct);

impl Registers {
    pub fn of(thread: Pid) -> Option<Self> {
        ptrace::getregs(thread).ok().map(Self)
    }

    pub fn store(&self, thread: Pid) {
        _ = ptrace::setregs(thread, self.0);
    }

    /// At a fork: whether the child has the parent's memory, and not a copy of it.
    pub fn shares_memory(&self, memory: &Memory) -> bool {
        let flags = match self.system_call() as i64 {
            libc::SYS_clone => Some(self.arguments()[0]),
            libc::SYS_clone3 => memory.word(self.arguments()[0]),
            _ => None,
        };
        flags.is_some_and(|flags| flags & libc::CLONE_VM as u64 != 0)
    }
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    pub fn pc(&self) -> u64 {
        self.0.rip
    }

    pub fn set_pc(&mut self, address: u64) {
        self.0.rip = address;
    }

    pub fn sp(&self) -> u64 {
        self.0.rsp
    }

    pub fn arguments(&self) -> [u64; 4] {
        [self.0.rdi, self.0.rsi, self.0.rdx, self.0.rcx]
    }

    pub fn set_arguments(&mut self, arguments: [u64; 3]) {
        [self.0.rdi, self.0.rsi, self.0.rdx] = arguments;
    }

    pub fn result(&self) -> u64 {
        self.0.rax
    }

    fn system_call(&self) -> u64 {
        self.0.orig_rax
    }

    /// At a function's entry: where it will return to, and the stack pointer then.
    pub fn way_back(&self, memory: &Memory) -> Option<(u64, u64)> {
        Some((memory.word(self.0.rsp)?, self.0.rsp + 8))
    }

    /// Does what the first instruction of a function would, if it is one of the usual ones.
    pub fn emulate(&mut self, code: [u8; 8], memory: &Memory) -> Option<()> {
        let r = &mut self.0;
        let mut push = |value, length| {
            memory.set_word(r.rsp - 8, value)?;
            r.rsp -= 8;
            Some(length)
        };
        r.rip += match code {
            [0xf3, 0x0f, 0x1e, 0xfa, ..] => 4, // endbr64
            [0x53, ..] => push(r.rbx, 1)?,
            [0x55, ..] => push(r.rbp, 1)?,
            [0x41, 0x54, ..] => push(r.r12, 2)?,
            [0x41, 0x55, ..] => push(r.r13, 2)?,
            [0x41, 0x56, ..] => push(r.r14, 2)?,
            [0x41, 0x57, ..] => push(r.r15, 2)?,
            [0x48, 0x83, 0xec, size @ ..0x80, ..] => {
                r.rsp -= u64::from(size);
                4
            }
            // mov (%rsp), %rdx: musl's dlsym takes its caller so.
            [0x48, 0x8b, 0x14, 0x24, ..] => {
                r.rdx = memory.word(r.rsp)?;
                4
            }
            // ret, as in the loader's hook. Any other will do, and keeps a shadow stack right.
            [0xc3, ..] | [0xf3, 0xc3, ..] => (1..4096).find(|&distance| {
                memory
                    .word(r.rip + distance)
                    .is_some_and(|word| word as u8 == 0xc3)
            })?,
            _ => return None,
        };
        Some(())
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    pub fn pc(&self) -> u64 {
        self.0.pc
    }

    pub fn set_pc(&mut self, address: u64) {
        self.0.pc = address;
    }

    pub fn sp(&self) -> u64 {
        self.0.sp
    }

    pub fn arguments(&self) -> [u64; 4] {
        std::array::from_fn(|number| self.0.regs[number])
    }

    pub fn set_arguments(&mut self, arguments: [u64; 3]) {
        self.0.regs[..3].copy_from_slice(&arguments);
    }

    pub fn result(&self) -> u64 {
        self.0.regs[0]
    }

    fn system_call(&self) -> u64 {
        self.0.regs[8]
    }

    pub fn way_back(&self, _: &Memory) -> Option<(u64, u64)> {
        Some((self.0.regs[30], self.0.sp))
    }

    pub fn emulate(&mut self, code: [u8; 8], memory: &Memory) -> Option<()> {
        let r = &mut self.0;
        match u64::from_le_bytes(code) as u32 {
            0xd503_201f => {} // nop
            // ret
            0xd65f_03c0 => r.pc = r.regs[30].wrapping_sub(4),
            // stp x29, x30, [sp, #-N]!
            code if code & 0xffe0_7fff == 0xa9a0_7bfd => {
                let sp = r.sp - 8 * (128 - u64::from(code >> 15 & 0x7f));
                memory.set_word(sp, r.regs[29])?;
                memory.set_word(sp + 8, r.regs[30])?;
                r.sp = sp;
            }
            // adrp
            code if code & 0x9f00_0000 == 0x9000_0000 && code & 31 != 31 => {
                let pages = (code >> 5 & 0x7_ffff) << 2 | code >> 29 & 3;
                let offset = i64::from((pages << 11) as i32) << 1;
                r.regs[(code & 31) as usize] = (r.pc & !0xfff).wrapping_add_signed(offset);
            }
            _ => return None,
        }
        r.pc = r.pc.wrapping_add(4);
        Some(())
    }
}

/// Whether these bytes end in a call, so that the address after them is a return address.
pub fn ends_in_call(code: [u8; 8]) -> bool {
    if IS_X86 {
        let is_indirect =
            |length: usize| code[8 - length] == 0xff && code[9 - length] >> 3 & 7 == 2;
        code[3] == 0xe8 || [2, 3, 4, 6, 7].into_iter().any(is_indirect)
    } else {
        let last = (u64::from_le_bytes(code) >> 32) as u32;
        last >> 26 == 0b10_0101 || last & 0xffff_fc1f == 0xd63f_0000
    }
}
