//! What a library keeps between calls: its variables, and the constructors that set them up.

use object::elf::{self, DynamicTag};

use super::{Image, Symbol};

impl Image {
    /// A `constexpr` string is a variable too, but no constructor ever writes it.
    pub fn is_writable(&self, variable: &Symbol) -> bool {
        let load = self.load_at(variable.entry.st_value);
        variable.kind() == elf::STT_TLS || load.is_none_or(|load| load.p_flags.contains(elf::PF_W))
    }

    /// Whether it is a variable that can be written once the file is relocated.
    pub fn may_change(&self, symbol: &Symbol) -> bool {
        let is_sealed = || {
            self.relro()
                .is_some_and(|it| it.contains(&symbol.entry.st_value))
        };
        symbol.kind() == elf::STT_TLS
            || !symbol.is_function() && self.is_writable(symbol) && !is_sealed()
    }

    pub fn constant_bytes(&self, symbol: &Symbol) -> Option<&[u8]> {
        if !symbol.is_variable() || self.is_writable(symbol) {
            return None;
        }
        Some(self.read(self.mapped(symbol.entry.st_value, symbol.entry.st_size)?))
    }

    pub fn has_constructor(&self) -> bool {
        self.has_own_calls(elf::DT_INIT_ARRAYSZ, elf::DT_INIT, b".init")
    }

    /// Those of C++ objects do not count: a constructor registers them.
    pub fn has_destructor(&self) -> bool {
        self.has_own_calls(elf::DT_FINI_ARRAYSZ, elf::DT_FINI, b".fini")
    }

    /// Beside those that the compiler's start files give every library.
    fn has_own_calls(&self, array_size: DynamicTag, function: DynamicTag, section: &[u8]) -> bool {
        let marks: [&[u8]; 2] = [b"_ITM_registerTMCloneTable", b"__register_frame_info"];
        let usual = u64::from(self.imports().any(|symbol| marks.contains(&symbol.name)));
        let is_usual = |address| {
            let mut sections = self.sections.iter();
            sections.any(|it| it.sh_addr == address && self.section_name(it) == section)
        };
        self.tag(array_size).unwrap_or(0) / 8 > usual
            || self.tag(function).is_some_and(|address| !is_usual(address))
    }
}
