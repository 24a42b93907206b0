//! aarch64. The accumulator is x9, and locals lie above sp.
#![allow(clippy::useless_conversion, reason = "dynasm converts its operands")]

use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};
use foldhash::HashMap;
use gimli::AArch64;
use gimli::write::CallFrameInstruction as Cfi;

use super::text::{ENTRY_SIZE, RESOLVE, Source, Text};
use crate::write::stub::code::{Local, Operator, Place, Routine, Step, Syscall, Width};
use crate::write::synth::{Convention, Frame};

macro_rules! asm {
    ($code:expr; $($lines:tt)*) => { dynasm!($code.ops; .arch aarch64; $($lines)*) };
}

struct Code<'a> {
    ops: VecAssembler<Aarch64Relocation>,
    source: &'a Source<'a>,
    labels: HashMap<&'static str, DynamicLabel>,
    frames: Vec<Frame>,
    signs_returns: bool,
}

#[derive(Clone, Copy)]
enum Way {
    Save,
    Restore,
}

pub fn assemble(source: &Source, signs_returns: bool, may_use_sve: bool) -> Text {
    let mut ops = VecAssembler::new(0);
    let names = source.routines.iter().map(|routine| routine.name);
    let mut code = Code {
        labels: names.map(|name| (name, ops.new_dynamic_label())).collect(),
        ops,
        source,
        frames: Vec::new(),
        signs_returns,
    };
    if source.entries > 0 {
        code.entries();
        code.first_call(may_use_sve);
    }
    let mut routines = HashMap::default();
    for routine in source.routines {
        routines.insert(routine.name, code.here());
        code.routine(routine);
    }
    Text {
        bytes: code.ops.finalize().expect("each label is defined"),
        convention: Convention {
            return_address: AArch64::X30,
            at_entry: vec![Cfi::Cfa(AArch64::SP, 0)],
        },
        frames: code.frames,
        routines,
    }
}

impl Code<'_> {
    fn here(&self) -> u64 {
        self.source.start + self.ops.offset().0 as u64
    }

    /// `bti c`, where a call may land under BTI, and a jump through x16 or x17.
    fn landing_pad(&mut self) {
        asm!(self; hint 34);
    }

    fn address(&mut self, register: u8, address: u64) {
        let pages = (address & !0xfff).wrapping_sub(self.here() & !0xfff) as i32;
        asm!(self
            ; adrp X(register), pages
            ; add XSP(register), XSP(register), (address & 0xfff) as u32
        );
    }

    /// x16 and x17 are free at any call. x16 tells the first call which slot is meant.
    fn entries(&mut self) {
        let slots = (self.source.address_of)(&Place::Slots);
        for index in 0..self.source.entries as u64 {
            self.landing_pad();
            self.address(16, slots + 8 * index);
            asm!(self
                ; ldar x17, [x16]
                ; cbz x17, 8 // The first call may be too far for this one.
                ; br x17
                ; b ->first_call
            );
            self.ops.align(ENTRY_SIZE as usize, 0);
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
        if self.signs_returns {
            asm!(self; paciasp);
            note(self, Cfi::NegateRaState);
        }
        asm!(self; stp x29, x30, [sp, -16]!);
        note(self, Cfi::CfaOffset(16));
        note(self, Cfi::Offset(AArch64::X29, -16));
        note(self, Cfi::Offset(AArch64::X30, -8));
        asm!(self; mov x29, sp);
        note(self, Cfi::CfaRegister(AArch64::X29));
        body(self);
        asm!(self; mov sp, x29; ldp x29, x30, [sp], 16);
        note(self, Cfi::Cfa(AArch64::SP, 0));
        note(self, Cfi::Restore(AArch64::X29));
        note(self, Cfi::Restore(AArch64::X30));
        if self.signs_returns {
            asm!(self; autiasp);
            note(self, Cfi::NegateRaState);
        }
        exit(self);
        let code = start..self.here();
        self.frames.push(Frame { code, changes });
    }

    /// All registers are kept, not only x0 to x8 and q0 to q7: the caller of a vector function counts on more.
    fn first_call(&mut self, may_use_sve: bool) {
        let resolve = self.labels[RESOLVE];
        asm!(self; ->first_call:);
        let body = |code: &mut Self| {
            for pair in (0..16u8).step_by(2) {
                asm!(code; stp X(pair), X(pair + 1), [sp, -16]!);
            }
            asm!(code; stp x18, xzr, [sp, -16]!);
            code.vectors(Way::Save, may_use_sve);
            asm!(code
                ; mov x0, x16
                ; xpaclri // Takes the signature off the return address.
                ; mov x1, x30
                ; bl =>resolve
                ; mov x17, x0
            );
            code.vectors(Way::Restore, may_use_sve);
            asm!(code; sub sp, x29, 144; ldr x18, [sp], 16);
            for pair in (0..16u8).step_by(2).rev() {
                asm!(code; ldp X(pair), X(pair + 1), [sp], 16);
            }
        };
        self.framed(body, |code| asm!(code; br x17));
    }

    fn vectors(&mut self, way: Way, may_use_sve: bool) {
        let done = self.ops.new_dynamic_label();
        if may_use_sve {
            // The kernel answers for ID_AA64PFR0_EL1. A system call would clear the registers' upper parts.
            const ID_AA64PFR0_EL1: u32 = 0x4020;
            asm!(self
                ; mrs x9, ID_AA64PFR0_EL1
                ; ubfx x9, x9, 32, 4
                ; cbz x9, >fixed_width
            );
            self.scalable_vectors(way);
            asm!(self; b =>done; fixed_width:);
        }
        if let Way::Save = way {
            asm!(self; sub sp, sp, 512);
        }
        for pair in (0..32u8).step_by(2) {
            let offset = 16 * i32::from(pair);
            match way {
                Way::Save => asm!(self; stp Q(pair), Q(pair + 1), [sp, offset]),
                Way::Restore => asm!(self; ldp Q(pair), Q(pair + 1), [sp, offset]),
            }
        }
        asm!(self; =>done);
    }

    /// p0 to p15, which take the room of two vectors, and then z0 to z31. dynasm has no SVE, so these are encoded here.
    fn scalable_vectors(&mut self, way: Way) {
        const SP: u32 = 31;
        let addvl_sp = |count: i32| 0x0420_5000 | SP << 16 | (count as u32 & 0x3f) << 5 | SP;
        let at_sp = |opcode: u32, register: u32, index: u32| {
            opcode | (index >> 3) << 16 | (index & 7) << 10 | SP << 5 | register
        };
        // STR or LDR, of a predicate and of a vector.
        let (predicate, vector) = match way {
            Way::Save => (0xe580_0000, 0xe580_4000),
            Way::Restore => (0x8580_0000, 0x8580_4000),
        };
        if let Way::Save = way {
            self.ops.push_u32(addvl_sp(-32));
            self.ops.push_u32(addvl_sp(-2));
        }
        for register in 0..16 {
            self.ops.push_u32(at_sp(predicate, register, register));
        }
        for register in 0..32 {
            self.ops.push_u32(at_sp(vector, register, register + 2));
        }
    }

    fn routine(&mut self, routine: &Routine) {
        let own = self.labels[routine.name];
        let labels: Vec<_> = (0..routine.labels)
            .map(|_| self.ops.new_dynamic_label())
            .collect();
        asm!(self; =>own);
        let body = |code: &mut Self| {
            asm!(code; sub sp, sp, routine.frame_size);
            for register in 0..routine.arguments as u8 {
                asm!(code; str X(register), [sp, 8 * u32::from(register)]);
            }
            for step in &routine.steps {
                code.step(step, &labels);
            }
            asm!(code; mov x0, x9);
        };
        self.framed(body, |code| asm!(code; ret));
    }

    fn get(&mut self, register: u8, local: Local) {
        asm!(self; ldr X(register), [sp, local.0]);
    }

    fn pass(&mut self, arguments: &[Local]) {
        for (register, &local) in arguments.iter().enumerate() {
            self.get(register as u8, local);
        }
    }

    fn number(&mut self, number: u64) {
        let [a, b, c, d] = [0, 16, 32, 48].map(|shift| (number >> shift) as u32 & 0xffff);
        asm!(self; movz x9, a);
        if number > 0xffff {
            asm!(self; movk x9, b, lsl 16; movk x9, c, lsl 32; movk x9, d, lsl 48);
        }
    }

    fn step(&mut self, step: &Step, labels: &[DynamicLabel]) {
        match *step {
            Step::Number(number) => self.number(number as u64),
            Step::Address(Place::Routine(name)) => {
                let label = self.labels[name];
                asm!(self; adr x9, =>label);
            }
            Step::Address(ref place) => self.address(9, (self.source.address_of)(place)),
            Step::AddressOf(local) => asm!(self; add x9, sp, local.0),
            Step::ThreadPointer => {
                const TPIDR_EL0: u32 = 0x5e82;
                asm!(self; mrs x9, TPIDR_EL0);
            }
            Step::Get(local) => self.get(9, local),
            Step::Set(local) => asm!(self; str x9, [sp, local.0]),
            Step::Load(Width::Byte) => asm!(self; ldrb w9, [x9]),
            Step::Load(Width::Half) => asm!(self; ldrh w9, [x9]),
            Step::Load(Width::Int) => asm!(self; ldr w9, [x9]),
            Step::Load(Width::Word) => asm!(self; ldar x9, [x9]),
            Step::Store(width, address) => {
                self.get(10, address);
                match width {
                    Width::Byte => asm!(self; strb w9, [x10]),
                    Width::Half => asm!(self; strh w9, [x10]),
                    Width::Int => asm!(self; str w9, [x10]),
                    Width::Word => asm!(self; stlr x9, [x10]),
                }
            }
            Step::Apply(operator, right) => {
                self.get(10, right);
                match operator {
                    Operator::Add => asm!(self; add x9, x9, x10),
                    Operator::Sub => asm!(self; sub x9, x9, x10),
                    Operator::Mul => asm!(self; mul x9, x9, x10),
                    Operator::And => asm!(self; and x9, x9, x10),
                    Operator::Or => asm!(self; orr x9, x9, x10),
                    Operator::Shr => asm!(self; lsr x9, x9, x10),
                    Operator::Equal => asm!(self; cmp x9, x10; cset x9, eq),
                    Operator::Below => asm!(self; cmp x9, x10; cset x9, lo),
                }
            }
            Step::Claim(address) => {
                self.get(10, address);
                asm!(self
                    ; mov x11, x9
                    ; again:
                    ; ldaxr x9, [x10]
                    ; cbnz x9, >taken
                    ; stlxr w12, x11, [x10]
                    ; cbnz w12, <again
                    ; taken:
                );
            }
            Step::Call(ref arguments) => {
                self.pass(arguments);
                asm!(self; blr x9; mov x9, x0);
            }
            Step::Syscall(call, ref arguments) => {
                self.pass(arguments);
                asm!(self; movz x8, number_of(call); svc 0; mov x9, x0);
            }
            Step::Mark(label) => asm!(self; =>labels[label.0]),
            Step::Jump(label) => asm!(self; b =>labels[label.0]),
            Step::JumpIfZero(label) => asm!(self; cbz x9, =>labels[label.0]),
        }
    }
}

fn number_of(call: Syscall) -> u32 {
    match call {
        Syscall::Close => 57,
        Syscall::Getcwd => 17,
        Syscall::Lseek => 62,
        Syscall::MemfdCreate => 279,
        Syscall::Mprotect => 226,
        Syscall::Nanosleep => 101,
        Syscall::Openat => 56,
        Syscall::Pread => 67,
        Syscall::Pwrite => 68,
        Syscall::Unlinkat => 35,
    }
}
