//! GNU properties: what all of a file's code supports (CET, BTI), and what any of it needs.

use std::collections::BTreeMap;

use object::{Endian, elf};

use super::{Image, Machine};

impl Image {
    /// The value of each property that is one 32-bit word, by type.
    pub fn properties(&self) -> BTreeMap<u32, u32> {
        let mut properties = BTreeMap::new();
        for group in self.segments.iter().filter(|s| s.p_type == elf::PT_NOTE) {
            for (owner, kind, content) in self.notes(Self::segment_range(group), group.p_align) {
                if owner == b"GNU" && kind == elf::NT_GNU_PROPERTY_TYPE_0 {
                    self.read_properties(content, &mut properties);
                }
            }
        }
        properties
    }

    fn read_properties(&self, mut content: &[u8], properties: &mut BTreeMap<u32, u32>) {
        let endian = self.encoder.endian();
        while let [kind, size, data @ ..] = content.as_chunks::<4>().0 {
            let size = u64::from(endian.read_u32(*size));
            if let (4, Some(value)) = (size, data.first()) {
                properties.insert(endian.read_u32(*kind), endian.read_u32(*value));
            }
            let next = 8 + size.next_multiple_of(self.encoder.address_size());
            content = content.get(next as usize..).unwrap_or_default();
        }
    }
}

/// How a linker joins the values that its inputs have for a property.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// A bit is set if all have it.
    All,
    Any,
    /// As `Any`, but the property goes if an input lacks it.
    AnyIfAllSay,
}

impl Machine {
    pub fn scope_of_property(&self, kind: u32) -> Option<Scope> {
        const AARCH64_FEATURES: u32 = 0xc000_0000;
        match (self.e_machine, kind) {
            (_, elf::GNU_PROPERTY_UINT32_AND_LO..=elf::GNU_PROPERTY_UINT32_AND_HI) => {
                Some(Scope::All)
            }
            (_, elf::GNU_PROPERTY_UINT32_OR_LO..=elf::GNU_PROPERTY_UINT32_OR_HI) => {
                Some(Scope::Any)
            }
            (elf::EM_AARCH64, AARCH64_FEATURES) => Some(Scope::All),
            (
                elf::EM_X86_64,
                elf::GNU_PROPERTY_X86_UINT32_AND_LO..=elf::GNU_PROPERTY_X86_UINT32_AND_HI,
            ) => Some(Scope::All),
            (
                elf::EM_X86_64,
                elf::GNU_PROPERTY_X86_UINT32_OR_LO..=elf::GNU_PROPERTY_X86_UINT32_OR_HI,
            ) => Some(Scope::Any),
            (
                elf::EM_X86_64,
                elf::GNU_PROPERTY_X86_UINT32_OR_AND_LO..=elf::GNU_PROPERTY_X86_UINT32_OR_AND_HI,
            ) => Some(Scope::AnyIfAllSay),
            _ => None,
        }
    }
}
