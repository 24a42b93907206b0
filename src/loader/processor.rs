//! The processor, as far as it changes where glibc looks.

use std::fs::File;
use std::io::{BufRead, BufReader};

use crate::elf::Machine;

/// The default has no feature at all.
#[derive(Default)]
pub(super) struct Processor {
    is_intel: bool,
    flags: String,
}

impl Processor {
    pub fn of_this_machine() -> Self {
        let mut processor = Self::default();
        let Ok(file) = File::open("/proc/cpuinfo") else {
            return processor;
        };
        for line in BufReader::new(file).lines().map_while(Result::ok) {
            if line.starts_with("vendor_id") {
                processor.is_intel = line.ends_with("GenuineIntel");
            } else if line.starts_with("flags") {
                processor.flags = line;
                break;
            }
        }
        processor
    }

    fn has(&self, flags: &str) -> bool {
        flags
            .split(' ')
            .all(|flag| self.flags.split(' ').any(|present| present == flag))
    }

    /// The folders of glibc-hwcaps that it can use, best first.
    pub fn levels(&self, machine: &Machine) -> Vec<&'static str> {
        let usable = machine
            .hwcaps
            .iter()
            .take_while(|(_, flags)| self.has(flags));
        let mut levels: Vec<_> = usable.map(|(level, _)| *level).collect();
        levels.reverse();
        levels
    }

    /// From 2.26, glibc calls such a processor's platform `haswell`, and not `x86_64`.
    pub fn is_haswell(&self) -> bool {
        self.is_intel && self.has("avx2 fma bmi1 bmi2 abm movbe popcnt")
    }

    pub fn is_avx512_1(&self) -> bool {
        self.is_intel && self.has("avx512cd avx512bw avx512dq avx512vl")
    }
}
