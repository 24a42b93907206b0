//! Where a process was when a signal ended it.

use indexmap::IndexSet;

use super::calls::Stop;
use super::cpu::{self, Registers};
use super::data::Crash;

const STACK_BYTES: usize = 64 << 10;

impl Stop<'_> {
    /// The place at which a signal came, while the stack is still there.
    pub fn crash(&mut self, signal: i32, registers: &Registers) -> Crash {
        if self.calls.is_within_one() {
            self.refresh();
        }
        let memory = &self.space.memory;
        let bytes = memory.up_to(registers.sp(), STACK_BYTES);
        let words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_ne_bytes(word));
        let innermost = registers.way_back(memory).map(|(address, _)| address);
        let mut stack = IndexSet::new();
        for address in innermost.into_iter().chain(words) {
            // aarch64 signs return addresses in their top bits.
            let address = address & ((1 << 48) - 1);
            if let Some(file) = self.file_at(address).filter(|file| !stack.contains(file))
                && memory
                    .bytes(address.wrapping_sub(8))
                    .is_some_and(cpu::ends_in_call)
            {
                stack.insert(file);
            }
        }
        Crash {
            signal,
            place: self.file_at(registers.pc()),
            stack: stack.into_iter().collect(),
        }
    }
}
