//! What a file tells the kernel and the loader of itself, apart from its names and symbols.

use object::elf;

use crate::elf::Image;

/// Each field is a change: `None` or `false` leaves the file as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Attributes {
    pub interpreter: Option<Vec<u8>>,
    pub os_abi: Option<u8>,
    /// A file with no PT_GNU_STACK gains one.
    pub has_executable_stack: Option<bool>,
    /// It gains DF_1_NODEFLIB.
    pub skips_default_folders: bool,
    /// It gains DT_DEBUG, where the loader leaves its list of libraries for a debugger.
    pub has_debug_entry: bool,
}

impl Attributes {
    /// Those that `image` lacks. A file with no interpreter is given none.
    pub fn new_to(&self, image: &Image) -> Self {
        let has_other_interpreter =
            image.interpreter().is_some() && image.interpreter() != self.interpreter.as_deref();
        Self {
            interpreter: self.interpreter.clone().filter(|_| has_other_interpreter),
            os_abi: self.os_abi.filter(|&abi| abi != image.header.os_abi.0),
            has_executable_stack: self
                .has_executable_stack
                .filter(|&wish| Some(wish) != image.has_executable_stack()),
            skips_default_folders: self.skips_default_folders && !image.skips_default_folders(),
            has_debug_entry: self.has_debug_entry && image.tag(elf::DT_DEBUG).is_none(),
        }
    }

    pub fn adds_stack_header(&self, image: &Image) -> bool {
        self.has_executable_stack.is_some() && image.has_executable_stack().is_none()
    }

    /// The flags that PT_GNU_STACK will have.
    pub fn stack_flags(&self, old: elf::ProgramFlags) -> elf::ProgramFlags {
        match self.has_executable_stack {
            Some(true) => old | elf::PF_X,
            Some(false) => elf::ProgramFlags(old.0 & !elf::PF_X.0),
            None => old,
        }
    }
}
