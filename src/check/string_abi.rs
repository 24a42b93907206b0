//! Which of libstdc++'s two layouts of `std::string` a file was built for.

use crate::elf::Image;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StringAbi {
    Old,
    Cxx11,
}

pub(super) fn string_abi(image: &Image) -> Option<StringAbi> {
    let mut abi = None;
    for symbol in image.unnamed_symbols() {
        let name = image.start_of_name(&symbol);
        if name.starts_with(b"_ZNSt7__cxx1112basic_string") {
            return Some(StringAbi::Cxx11);
        }
        if name.starts_with(b"_ZNSs") {
            abi = Some(StringAbi::Old);
        }
    }
    abi
}
