//! From a slot to the function's address.
//!
//! The stub has no lock. One of its own would deadlock with the loader's, which a thread holds when it calls from a
//! constructor. Instead every thread that finds the library closed opens it, and the loader makes all but one wait
//! until the constructors have run. A constructor that calls back gets the handle at once, too early for other
//! threads, so slots are filled only after the very first call has come back from the loader.
//!
//! `dlsym` takes the loader's lock too. A library's worker thread that calls the library's own export comes through
//! the stub, perhaps while a constructor waits for it. So each function has a record of where the library had it, and
//! if the loaded file agrees, the loader is not asked.

use object::elf;

use super::common::*;
use crate::edit::Stub;
use crate::elf::{Image, Symbol};
use crate::write::stub::code::*;
use crate::write::stub::cpu::{ENTRY_SIZE, RESOLVE};

/// A record is four 32-bit numbers: the distances from the first record to the name and to the version, or 0 for
/// none, and the symbol's index and value in the library, or 0 where the loader must compute the address.
pub const RECORD_SIZE: usize = 16;
const VERSION: i32 = 4;
const INDEX: i32 = 8;
const VALUE: i32 = 12;

/// The records, followed by their strings.
pub fn records(library: &Image, functions: &[Symbol]) -> Vec<u8> {
    let mut records = Vec::new();
    let mut strings: Vec<u8> = Vec::new();
    let mut add = |string: &[u8]| {
        let distance = functions.len() * RECORD_SIZE + strings.len();
        strings.extend(string.iter().chain(&[0]));
        distance as u32
    };
    let mut versions = foldhash::HashMap::default();
    for function in functions {
        let node = library.version(function.versym).node();
        let version = node.map_or(0, |node| *versions.entry(node).or_insert_with(|| add(node)));
        let (index, value) = match u32::try_from(function.entry.st_value) {
            Ok(value) if function.has_plain_address() => (function.index.raw(), value),
            _ => (0, 0),
        };
        records.extend(
            [add(function.name), version, index, value]
                .map(u32::to_le_bytes)
                .concat(),
        );
    }
    records.extend(strings);
    records
}

pub fn name_in(record: Local) -> Value {
    Place::Records + int(record)
}

pub fn is_entry(address: impl Into<Value>, functions: usize) -> Value {
    below(
        address.into() - Place::Entries,
        functions as u64 * ENTRY_SIZE,
    )
}

pub fn routines(library: &Image, stub: &Stub, functions: usize) -> Vec<Routine> {
    let mut routines = vec![
        Routine::new(RESOLVE, |r, [slot, caller]| {
            let errno = r.var(call!(libc("__errno_location")));
            let saved = r.var(int(errno));
            let address = r.var(call!(own("find_function"), slot, caller));
            r.store_as(Width::Int, errno, saved);
            r.ret(address);
        }),
        find_function(stub),
        open_once(),
        // A child that is forked in the middle of the load would have half a library.
        Routine::new("before_fork", |r, []| r.run(call!(own("wait_for"), HANDLE))),
        look_up(stub, functions),
        recorded_address(library),
        find_in_caller(),
    ];
    if let Some(value) = stub.if_missing {
        routines.push(Routine::new("stand_in", |r, []| r.ret(value)));
    }
    routines
}

fn find_function(stub: &Stub) -> Routine {
    Routine::new("find_function", |r, [slot, caller]| {
        let record = r.var(Place::Records + (slot - Place::Slots) * (RECORD_SIZE / 8));
        let handle = r.var(word(HANDLE));
        r.unless(handle, |r| {
            // In a namespace the library calls itself directly.
            if !stub.namespace {
                r.when(word(OPENER), |r| {
                    let query = r.buffer(24);
                    r.store(query, 0);
                    r.store(query + 8, caller);
                    r.store(query + 16, record);
                    r.run(call!(libc("dl_iterate_phdr"), own("find_in_caller"), query));
                    r.when(word(query), |r| r.ret(word(query)));
                });
            }
            r.set(handle, call!(own("open_once")));
        });
        let address = r.var(call!(own("look_up"), handle, record));
        r.when(word(HANDLE), |r| r.store(slot, address));
        r.ret(address);
    })
}

fn open_once() -> Routine {
    Routine::new("open_once", |r, []| {
        // Needing libdl would cost every process a tenth of its start. The glibcs that keep these functions there
        // have an opener in libc itself, and will not change any more.
        r.unless(word(Place::Import("dlopen")), |r| {
            let opener = r.var(libc("__libc_dlopen_mode"));
            let libdl = r.var(0);
            r.when(opener, |r| {
                r.set(libdl, call!(opener, "libdl.so.2", RTLD_LAZY))
            });
            r.unless(libdl, |r| {
                r.run(call!(own("fail"), "libdl.so.2 is missing"))
            });
            for name in Stub::LOADER_IMPORTS {
                if let Some(place) = from_libdl(name) {
                    r.store(place, call!(libc("__libc_dlsym"), libdl, name));
                }
            }
        });
        let is_first = r.var(not(claim(OPENER, thread_pointer())));
        let at_fork = r.var(either(libc("__register_atfork"), libc("pthread_atfork")));
        r.when(both(is_first, at_fork), |r| {
            r.run(call!(at_fork, own("before_fork"), 0, 0, 0))
        });
        let handle = r.var(call!(own("open_library")));
        r.when(is_first, |r| r.store(HANDLE, handle));
        r.ret(handle);
    })
}

fn look_up(stub: &Stub, functions: usize) -> Routine {
    Routine::new("look_up", |r, [handle, record]| {
        if stub.if_missing.is_some() {
            r.when(equal(handle, MISSING), |r| r.ret(own("stand_in")));
        }
        let address = r.var(call!(own("recorded_address"), handle, record));
        r.when(address, |r| r.ret(address));

        let name = r.var(name_in(record));
        let has_version = r.var(both(int(record + VERSION), libc("dlvsym")));
        r.when(has_version, |r| {
            let version = Place::Records + int(record + VERSION);
            r.set(address, call!(libc("dlvsym"), handle, name, version));
        });
        r.unless(has_version, |r| {
            r.set(address, call!(libc("dlsym"), handle, name))
        });
        // The target lacks the function, and something that it needs has brought the stub into its scope.
        let is_own = r.var(is_entry(address, functions));
        r.when(both(address, not(is_own)), |r| r.ret(address));
        let reason = r.var(either(
            call!(libc("dlerror")),
            "the target leads back to the stub",
        ));
        match stub.if_missing {
            Some(_) => r.ret(own("stand_in")),
            None => r.run(call!(own("fail"), reason)),
        }
    })
}

/// The function's address in a loaded object, if that is the library as it was when the stub was made. Else 0.
fn recorded_address(library: &Image) -> Routine {
    let strings_size = library.tag(elf::DT_STRSZ).unwrap_or(0);
    Routine::new("recorded_address", |r, [map, record]| {
        let is_alike = equal(tag_of(map, elf::DT_STRSZ), strings_size);
        r.unless(both(int(record + INDEX), is_alike), |r| r.ret(0));
        let symbol = r.var(table_of(map, elf::DT_SYMTAB) + int(record + INDEX) * SYMBOL_SIZE);
        let is_there = equal(word(symbol + ST_VALUE), int(record + VALUE));
        let is_ifunc = equal(
            byte(symbol + ST_INFO) & 0xf,
            i32::from(elf::STT_GNU_IFUNC.0),
        );
        r.unless(both(is_there, not(is_ifunc)), |r| r.ret(0));
        r.unless(below(int(symbol), strings_size), |r| r.ret(0));
        let name = table_of(map, elf::DT_STRTAB) + int(symbol);
        r.unless(same_string(name, name_in(record)), |r| r.ret(0));
        r.ret(word(map + L_ADDR) + int(record + VALUE));
    })
}

/// For `dl_iterate_phdr`. The query is the answer, a return address and a record. It is answered if the caller is the
/// library itself, which need not wait for its own constructors.
fn find_in_caller() -> Routine {
    Routine::new("find_in_caller", |r, [info, _size, query]| {
        let map = r.buffer(24);
        r.store(map + L_ADDR, word(info));
        r.store(map + L_LD, 0);
        let is_caller = r.var(0);
        each_segment(r, info, |r, segment| {
            let start = r.var(word(info) + word(segment + P_VADDR));
            let is = |kind: elf::ProgramType| equal(int(segment), i64::from(kind.0));
            r.when(is(elf::PT_DYNAMIC), |r| r.store(map + L_LD, start));
            let holds = below(word(query + 8) - start, word(segment + P_MEMSZ));
            r.when(both(is(elf::PT_LOAD), holds), |r| r.set(is_caller, 1));
        });
        r.when(both(is_caller, word(map + L_LD)), |r| {
            r.store(query, call!(own("recorded_address"), map, word(query + 16)));
        });
        r.ret(is_caller);
    })
}
