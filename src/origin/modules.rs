//! A host finds a module's entry by a name that it makes of the file's: `Init_acme` in acme.so.

use memchr::memmem;

use crate::elf::{Image, strings};

/// Ruby's, Perl's, Lua's and R's. The rest may name the packages around the module too, as in `boot_Math__Acme`.
const STARTS: [&str; 5] = ["Init_", "boot_", "luaopen_", "R_init_", "R_unload_"];
const TCL_ENDS: [&str; 4] = ["_Init", "_SafeInit", "_Unload", "_SafeUnload"];

pub fn is_module_entry(image: &Image, name: &[u8]) -> bool {
    // Every kind has one, and few of LLVM's C names do.
    if !name.contains(&b'_') {
        return false;
    }
    let stem = image.stem();
    let own = stem.strip_prefix(b"lib").unwrap_or(stem);
    let is_entry = if let Some(package) = TCL_ENDS
        .iter()
        .find_map(|it| name.strip_suffix(it.as_bytes()))
    {
        // `Acme_Init` in libacme1.2.so, and `Tls_Init` in tcltls.so.
        memmem::find(&letters(own), &letters(package)).is_some() && is_for_tcl(image)
    } else if let Some(rest) = name.strip_prefix(b"sqlite3_") {
        // `sqlite3_modspatialite_init` in mod_spatialite.so.
        let before_dot = own.split(|&byte| byte == b'.').next().unwrap_or_default();
        rest.strip_suffix(b"_init")
            .is_some_and(|it| it == b"extension" || letters(it) == letters(before_dot))
    } else {
        // libltdl's, as in Graphviz's `gvplugin_core_LTX_library`.
        name.strip_prefix(own)
            .is_some_and(|rest| rest.starts_with(b"_LTX_"))
            || own == stem
                && name.ends_with(stem)
                && STARTS.iter().any(|it| name.starts_with(it.as_bytes()))
    };
    is_entry && !image.is_program()
}

fn letters(text: &[u8]) -> Vec<u8> {
    let letters = text.iter().filter(|it| it.is_ascii_alphabetic());
    letters.map(u8::to_ascii_lowercase).collect()
}

/// It calls Tcl, or has Tcl's stub library linked in.
fn is_for_tcl(image: &Image) -> bool {
    image.imports().any(|it| it.name.starts_with(b"Tcl_"))
        || strings::holds(image, b"stubs mechanism")
}
