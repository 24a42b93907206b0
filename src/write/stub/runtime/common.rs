//! What all of the stub's routines share: its state, the C library, and the loader's public structures.

use object::elf::DynamicTag;

use crate::edit::Stub;
use crate::write::stub::code::*;

/// The library's handle once its constructors have run, or `MISSING`.
pub const HANDLE: Place = Place::State(0);
/// The thread that made the very first call.
pub const OPENER: Place = Place::State(8);
/// The first object of the namespace, and a flag that is set once the library may be opened there.
pub const HEAD: Place = Place::State(16);
pub const IS_BRIDGED: Place = Place::State(24);
/// What the unwinder called for `dl_iterate_phdr` before this stub stepped in.
pub const EARLIER_ITERATOR: Place = Place::State(32);
/// A word for each of `Stub::LOADER_IMPORTS`, where libdl had to be opened.
const FROM_LIBDL: u64 = 40;
/// The working folder when the stub was loaded.
pub const START_FOLDER: Place = Place::State(128);
pub const PATH_MAX: i32 = 4096;
pub const STATE_SIZE: u64 = 128 + PATH_MAX as u64;

pub const MISSING: i32 = -1;

pub const RTLD_DEFAULT: i32 = 0;
pub const RTLD_LAZY: i32 = 1;
pub const RTLD_NOLOAD: i32 = 4;
pub const RTLD_GLOBAL: i32 = 0x100;
pub const AT_FDCWD: i32 = -100;

/// Offsets in `link_map`, which a handle points at in glibc and in musl.
pub const L_ADDR: i32 = 0;
pub const L_LD: i32 = 16;
/// Offsets in `Elf64_Sym`, and its size.
pub const ST_INFO: i32 = 4;
pub const ST_SHNDX: i32 = 6;
pub const ST_VALUE: i32 = 8;
pub const ST_SIZE: i32 = 16;
pub const SYMBOL_SIZE: i64 = 24;
/// Offsets in `Elf64_Phdr`.
pub const P_VADDR: i32 = 16;
pub const P_FILESZ: i32 = 32;
pub const P_MEMSZ: i32 = 40;

pub fn own(name: &'static str) -> Place {
    Place::Routine(name)
}

pub fn libc(name: &'static str) -> Value {
    let imported = word(Place::Import(name));
    match from_libdl(name) {
        Some(place) => either(imported, word(place)),
        None => imported,
    }
}

pub fn from_libdl(name: &str) -> Option<Place> {
    let position = Stub::LOADER_IMPORTS.iter().position(|own| *own == name)?;
    Some(Place::State(FROM_LIBDL + 8 * position as u64))
}

/// Of a register that holds a C `int`, only the lower half counts.
pub fn as_int(value: Value) -> Value {
    value & 0xffff_ffff_i64
}

pub fn starts_with(string: impl Into<Value>, prefix: &str) -> Value {
    not(as_int(call!(libc("strncmp"), string, prefix, prefix.len())))
}

pub fn same_string(one: impl Into<Value>, other: impl Into<Value>) -> Value {
    not(as_int(call!(libc("strncmp"), one, other, i32::MAX)))
}

/// A new string, which the caller frees.
pub fn format(r: &mut Routine, pattern: &str, values: Vec<Value>) -> Local {
    let string = r.var(0);
    let arguments = [vec![string.address(), pattern.into()], values].concat();
    let length = Value::Call(Box::new(libc("asprintf")), arguments);
    r.when(as_int(length) >> 31, |r| {
        r.run(call!(own("fail"), "out of memory"))
    });
    string
}

pub fn allocate(r: &mut Routine, size: impl Into<Value>) -> Local {
    let memory = r.var(call!(libc("calloc"), size, 1));
    r.unless(memory, |r| r.run(call!(own("fail"), "out of memory")));
    memory
}

pub fn free(r: &mut Routine, memory: Local) {
    r.run(call!(libc("free"), memory));
}

/// The value of a loaded object's dynamic entry, or 0.
pub fn tag_of(map: Local, tag: DynamicTag) -> Value {
    call!(own("dynamic_value"), map, tag.0)
}

/// The address of a loaded object's table, or 0.
pub fn table_of(map: Local, tag: DynamicTag) -> Value {
    call!(own("dynamic_table"), map, tag.0)
}

/// Runs `body` on each program header of a `dl_phdr_info`.
pub fn each_segment(r: &mut Routine, info: Local, body: impl FnOnce(&mut Routine, Local)) {
    r.each(word(info + 16), half(info + 24) * 56, 56, body);
}

pub fn routines(name: &[u8]) -> Vec<Routine> {
    vec![
        Routine::new("fail", |r, [reason]| {
            let pattern = "%s: this stub cannot load its library: %s\n";
            r.run(call!(libc("dprintf"), 2, pattern, name, reason));
            r.run(call!(libc("abort")));
        }),
        Routine::new("dynamic_value", |r, [map, tag]| {
            let (entry, value) = (r.var(word(map + L_LD)), r.var(0));
            r.repeat_while(word(entry), |r| {
                r.when(equal(word(entry), tag), |r| r.set(value, word(entry + 8)));
                r.set(entry, entry + 16);
            });
            r.ret(value);
        }),
        // glibc adds the load address to some entries, and musl to none.
        Routine::new("dynamic_table", |r, [map, tag]| {
            let value = r.var(call!(own("dynamic_value"), map, tag));
            let base = r.var(word(map + L_ADDR));
            let is_offset = both(value, both(below(value, base), not(is_negative(base))));
            r.when(is_offset, |r| r.ret(value + base));
            r.ret(value);
        }),
        // Gives the opening thread up to two seconds to fill a word. It may never do so: it may wait for a lock that
        // this thread holds, or have been left behind by `fork`. So whoever waits must be able to go on without it.
        Routine::new("wait_for", |r, [flag]| {
            let millisecond = r.buffer(16);
            r.store(millisecond, 0);
            r.store(millisecond + 8, 1_000_000);
            r.each(0, 2000, 1, |r, _| {
                let is_opener = equal(word(OPENER), thread_pointer());
                r.when(either(word(flag), is_opener), |r| r.ret(0));
                r.run(syscall!(Nanosleep, millisecond, 0));
            });
        }),
    ]
}
