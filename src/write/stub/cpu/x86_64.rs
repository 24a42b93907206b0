//! x86-64. The accumulator is rax, and locals lie above rsp.
#![allow(clippy::useless_conversion, reason = "dynasm converts its operands")]

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};
use foldhash::HashMap;
use gimli::X86_64;
use gimli::write::CallFrameInstruction as Cfi;

use super::text::{ENTRY_SIZE, RESOLVE, Source, Text};
use crate::write::stub::code::{Local, Operator, Place, Routine, Step, Syscall, Width};
use crate::write::synth::{Convention, Frame};

macro_rules! asm {
    ($code:expr; $($lines:tt)*) => { dynasm!($code.ops; .arch x64; $($lines)*) };
}

/// rdi, rsi, rdx, rcx, r8 and r9. The kernel takes r10 for rcx.
const ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
const KERNEL_ARGUMENTS: [u8; 6] = [7, 6, 2, 10, 8, 9];

/// XSAVE's components for xmm, ymm, the masks and zmm. Arguments are in no others.
const VECTOR_STATE: i32 = 0b1110_0110;

struct Code<'a> {
    ops: VecAssembler<X64Relocation>,
    source: &'a Source<'a>,
    labels: HashMap<&'static str, DynamicLabel>,
    frames: Vec<Frame>,
}

pub fn assemble(source: &Source) -> Text {
    let mut ops = VecAssembler::new(0);
    let names = source.routines.iter().map(|routine| routine.name);
    let mut code = Code {
        labels: names.map(|name| (name, ops.new_dynamic_label())).collect(),
        ops,
        source,
        frames: Vec::new(),
    };
    if source.entries > 0 {
        code.entries();
        code.first_call();
    }
    let mut routines = HashMap::default();
    for routine in source.routines {
        routines.insert(routine.name, code.here());
        code.routine(routine);
    }
    Text {
        bytes: code.ops.finalize().expect("each label is defined"),
        convention: Convention {
            return_address: X86_64::RA,
            at_entry: vec![Cfi::Cfa(X86_64::RSP, 8), Cfi::Offset(X86_64::RA, -8)],
        },
        frames: code.frames,
        routines,
    }
}

impl Code<'_> {
    fn here(&self) -> u64 {
        self.source.start + self.ops.offset().0 as u64
    }

    /// From the end of a `lea` that starts here.
    fn distance(&self, address: u64) -> i32 {
        address.wrapping_sub(self.here() + 7) as i32
    }

    /// `endbr64`, where an indirect branch may land under IBT. dynasm has no name for it.
    fn landing_pad(&mut self) {
        self.ops.extend([0xf3, 0x0f, 0x1e, 0xfa]);
    }

    /// r11 is free at any call, and tells the first call which slot is meant.
    fn entries(&mut self) {
        let slots = (self.source.address_of)(&Place::Slots);
        for index in 0..self.source.entries as u64 {
            self.landing_pad();
            let slot = self.distance(slots + 8 * index);
            asm!(self
                ; lea r11, [rip + slot]
                ; cmp QWORD [r11], BYTE 0
                ; je ->first_call
                ; jmp QWORD [r11]
            );
            self.ops.align(ENTRY_SIZE as usize, 0xcc);
        }
        self.frames.push(Frame {
            code: self.source.start..self.here(),
            changes: Vec::new(),
        });
    }

    /// Puts a frame around `body`, and describes it to unwinders. `exit` is the last instruction.
    fn framed(&mut self, body: impl FnOnce(&mut Self), exit: impl FnOnce(&mut Self)) {
        let start = self.here();
        let mut changes = Vec::new();
        let mut note = |code: &Self, change| changes.push(((code.here() - start) as u32, change));
        self.landing_pad();
        asm!(self; push rbp);
        note(self, Cfi::CfaOffset(16));
        note(self, Cfi::Offset(X86_64::RBP, -16));
        asm!(self; mov rbp, rsp);
        note(self, Cfi::CfaRegister(X86_64::RBP));
        body(self);
        asm!(self; leave);
        note(self, Cfi::Cfa(X86_64::RSP, 8));
        note(self, Cfi::Restore(X86_64::RBP));
        exit(self);
        let code = start..self.here();
        self.frames.push(Frame { code, changes });
    }

    fn first_call(&mut self) {
        let resolve = self.labels[RESOLVE];
        asm!(self; ->first_call:);
        let body = |code: &mut Self| {
            asm!(code
                // al counts a variadic call's vector arguments, and r10 is a nested function's chain.
                ; push rax; push rdi; push rsi; push rdx; push rcx; push r8; push r9; push r10
                // cpuid writes rbx, which is put back before anything can unwind.
                ; mov r8, rbx
                ; mov eax, 1
                ; cpuid
                ; and ecx, 1 << 27 // Has the kernel turned XSAVE on?
                ; push rcx
                ; jz >narrow
                ; mov eax, 0xd
                ; xor ecx, ecx
                ; cpuid // ebx is the size of the area.
                ; sub rsp, rbx
                ; and rsp, -64
                ; mov rbx, r8
                // XRSTOR faults unless the area's header was clear.
                ; lea rdi, [rsp + 512]
                ; mov ecx, 8
                ; xor eax, eax
                ; rep stosq
                ; mov eax, VECTOR_STATE
                ; xor edx, edx
                ; xsave [rsp]
                ; jmp >saved
                ; narrow:
                ; mov rbx, r8
                ; sub rsp, 512
                ; and rsp, -16
                ; fxsave [rsp]
                ; saved:

                ; mov rdi, r11
                ; mov rsi, [rbp + 8]
                ; call =>resolve
                ; mov r11, rax

                ; cmp DWORD [rbp - 72], 0
                ; je >narrow
                ; mov eax, VECTOR_STATE
                ; xor edx, edx
                ; xrstor [rsp]
                ; jmp >restored
                ; narrow:
                ; fxrstor [rsp]
                ; restored:
                ; lea rsp, [rbp - 64]
                ; pop r10; pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi; pop rax
            );
        };
        self.framed(body, |code| asm!(code; jmp r11));
    }

    fn routine(&mut self, routine: &Routine) {
        let own = self.labels[routine.name];
        let labels: Vec<_> = (0..routine.labels)
            .map(|_| self.ops.new_dynamic_label())
            .collect();
        asm!(self; =>own);
        let body = |code: &mut Self| {
            asm!(code; sub rsp, routine.frame_size as i32);
            for (position, &register) in ARGUMENTS[..routine.arguments].iter().enumerate() {
                asm!(code; mov [rsp + 8 * position as i32], Rq(register));
            }
            for step in &routine.steps {
                code.step(step, &labels);
            }
        };
        self.framed(body, |code| asm!(code; ret));
    }

    fn get(&mut self, register: u8, local: Local) {
        asm!(self; mov Rq(register), [rsp + local.0 as i32]);
    }

    fn pass(&mut self, registers: [u8; 6], arguments: &[Local]) {
        for (position, &local) in arguments.iter().enumerate() {
            self.get(registers[position], local);
        }
    }

    fn step(&mut self, step: &Step, labels: &[DynamicLabel]) {
        const RAX: u8 = 0;
        const RCX: u8 = 1;
        match *step {
            Step::Number(number) => match i32::try_from(number) {
                Ok(small) => asm!(self; mov rax, DWORD small),
                Err(_) => asm!(self; mov rax, QWORD number),
            },
            Step::Address(Place::Routine(name)) => {
                let label = self.labels[name];
                asm!(self; lea rax, [=>label]);
            }
            Step::Address(ref place) => {
                let distance = self.distance((self.source.address_of)(place));
                asm!(self; lea rax, [rip + distance]);
            }
            Step::AddressOf(local) => asm!(self; lea rax, [rsp + local.0 as i32]),
            Step::ThreadPointer => asm!(self; xor eax, eax; fs mov rax, [rax]),
            Step::Get(local) => self.get(RAX, local),
            Step::Set(local) => asm!(self; mov [rsp + local.0 as i32], rax),
            Step::Load(Width::Byte) => asm!(self; movzx eax, BYTE [rax]),
            Step::Load(Width::Half) => asm!(self; movzx eax, WORD [rax]),
            Step::Load(Width::Int) => asm!(self; mov eax, [rax]),
            Step::Load(Width::Word) => asm!(self; mov rax, [rax]),
            Step::Store(width, address) => {
                self.get(RCX, address);
                match width {
                    Width::Byte => asm!(self; mov [rcx], al),
                    Width::Half => asm!(self; mov [rcx], ax),
                    Width::Int => asm!(self; mov [rcx], eax),
                    Width::Word => asm!(self; mov [rcx], rax),
                }
            }
            Step::Apply(operator, right) => {
                self.get(RCX, right);
                match operator {
                    Operator::Add => asm!(self; add rax, rcx),
                    Operator::Sub => asm!(self; sub rax, rcx),
                    Operator::Mul => asm!(self; imul rax, rcx),
                    Operator::And => asm!(self; and rax, rcx),
                    Operator::Or => asm!(self; or rax, rcx),
                    Operator::Shr => asm!(self; shr rax, cl),
                    Operator::Equal => asm!(self; cmp rax, rcx; sete al; movzx eax, al),
                    Operator::Below => asm!(self; cmp rax, rcx; setb al; movzx eax, al),
                }
            }
            Step::Claim(address) => {
                self.get(RCX, address);
                asm!(self; mov rdx, rax; xor eax, eax; lock cmpxchg [rcx], rdx);
            }
            Step::Call(ref arguments) => {
                self.pass(ARGUMENTS, arguments);
                asm!(self; mov r11, rax; xor eax, eax; call r11);
            }
            Step::Syscall(call, ref arguments) => {
                self.pass(KERNEL_ARGUMENTS, arguments);
                asm!(self; mov eax, number_of(call); syscall);
            }
            Step::Mark(label) => asm!(self; =>labels[label.0]),
            Step::Jump(label) => asm!(self; jmp =>labels[label.0]),
            Step::JumpIfZero(label) => asm!(self; test rax, rax; jz =>labels[label.0]),
        }
    }
}

fn number_of(call: Syscall) -> i32 {
    match call {
        Syscall::Close => 3,
        Syscall::Getcwd => 79,
        Syscall::Lseek => 8,
        Syscall::MemfdCreate => 319,
        Syscall::Mprotect => 10,
        Syscall::Nanosleep => 35,
        Syscall::Openat => 257,
        Syscall::Pread => 17,
        Syscall::Pwrite => 18,
        Syscall::Unlinkat => 263,
    }
}
