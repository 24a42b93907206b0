//! What a library keeps between calls: its variables, and the constructors that set them up.

use object::elf;

use super::{Image, Symbol};

impl Image {
    /// A `constexpr` string is a variable too, but no constructor ever writes it.
    pub fn is_writable(&self, variable: &Symbol) -> bool {
        let load = self.load_at(variable.entry.st_value);
        variable.kind() == elf::STT_TLS || load.is_none_or(|load| load.p_flags.contains(elf::PF_W))
    }

    pub fn constant_bytes(&self, symbol: &Symbol) -> Option<&[u8]> {
        if !symbol.is_variable() || self.is_writable(symbol) {
            return None;
        }
        Some(self.read(self.mapped(symbol.entry.st_value, symbol.entry.st_size)?))
    }

    /// Beside the one that the compiler's start files give every library.
    pub fn has_constructor(&self) -> bool {
        let marks: [&[u8]; 2] = [b"_ITM_registerTMCloneTable", b"__register_frame_info"];
        let usual = u64::from(self.imports().any(|symbol| marks.contains(&symbol.name)));
        let is_usual_init = |address| {
            let mut sections = self.sections.iter();
            sections.any(|it| it.sh_addr == address && self.section_name(it) == b".init")
        };
        self.tag(elf::DT_INIT_ARRAYSZ).unwrap_or(0) / 8 > usual
            || self
                .tag(elf::DT_INIT)
                .is_some_and(|address| !is_usual_init(address))
    }
}
