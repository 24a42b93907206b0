//! Finding the library's file, and opening it.
//!
//! A relative target is tried from the folder in which the loader found the stub, and then from the one that links
//! lead to. That name may be relative, and the program may change its folder before the first call, so the stub's
//! constructor notes the working folder.
//!
//! The stub of a driver has the driver's own SONAME, and `dlopen` of that would give the stub. Then the stub searches
//! as the loader does, and passes over every file that has a stub's note.

use super::common::*;
use super::resolve::{RECORD_SIZE, is_entry, name_in};
use crate::edit::{Location, Stub};
use crate::elf::Image;
use crate::write::stub::code::*;

pub const CONSTRUCTOR: &str = "note_folder";

/// What `kind_of_file` says, beside 0 for a file that is missing or made for another processor.
const LIBRARY: i32 = 1;
const STUB: i32 = 2;

const O_CLOEXEC: i32 = 0x80000;

pub fn routines(library: &Image, stub: &Stub, functions: usize) -> Vec<Routine> {
    let mut routines = vec![
        Routine::new(CONSTRUCTOR, |r, []| {
            r.run(syscall!(Getcwd, START_FOLDER, PATH_MAX))
        }),
        open_library(library, stub),
        own_folder(),
        kind_of_file(library),
        // Takes a path that it frees. Gives a handle, or 0 if no library is there.
        Routine::new("try_path", |r, [path]| {
            let handle = r.var(0);
            r.when(equal(call!(own("kind_of_file"), path), LIBRARY), |r| {
                r.set(handle, call!(own("open_path"), path));
            });
            free(r, path);
            r.ret(handle);
        }),
        Routine::new("open_path", |r, [path]| {
            let handle = r.var(call!(own("load_library"), path));
            r.when(handle, |r| r.ret(handle));
            give_up(r, stub, call!(libc("dlerror")));
        }),
    ];
    if is_own_name(library, stub) {
        routines.extend([search_folders(stub), search_cache(stub)]);
    }
    if !stub.namespace {
        routines.push(load_library(functions));
        routines.push(Routine::new("load_dependency", |r, [path, mode]| {
            r.ret(call!(libc("dlopen"), path, mode));
        }));
    }
    routines
}

fn is_own_name(library: &Image, stub: &Stub) -> bool {
    matches!(&stub.target, Location::Name(name) if name == library.name())
}

fn give_up(r: &mut Routine, stub: &Stub, reason: impl Into<Value>) {
    let reason = r.var(reason);
    match stub.if_missing {
        Some(_) => r.ret(MISSING),
        None => r.run(call!(own("fail"), reason)),
    }
}

/// Gives a handle, or `MISSING`.
fn open_library(library: &Image, stub: &Stub) -> Routine {
    Routine::new("open_library", |r, []| {
        let handle = r.var(0);
        let name = stub.target.text();
        match &stub.target {
            Location::Relative(path) => open_relative(r, stub, path, handle),
            Location::Absolute(_) => {
                let path = r.var(name);
                open_or_explain(r, stub, path, handle);
            }
            Location::Name(_) if is_own_name(library, stub) => {
                let triplet = library.machine.triplet;
                let usual = format!(
                    "/lib/{triplet}:/usr/lib/{triplet}:/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"
                );
                let given = either(call!(libc("secure_getenv"), "LD_LIBRARY_PATH"), "");
                r.set(handle, call!(own("search_folders"), given));
                r.unless(handle, |r| r.set(handle, call!(own("search_cache"))));
                r.unless(handle, |r| {
                    r.set(handle, call!(own("search_folders"), &usual[..]))
                });
                let reason = [
                    name,
                    b": no file of that name is installed, other than stubs",
                ]
                .concat();
                r.unless(handle, |r| give_up(r, stub, &reason[..]));
            }
            Location::Name(_) => r.set(handle, call!(own("open_path"), name)),
        }
        r.ret(handle);
    })
}

fn open_relative(r: &mut Routine, stub: &Stub, target: &[u8], handle: Local) {
    let folders = [0, 1].map(|follows_links| r.var(call!(own("own_folder"), follows_links)));
    let join =
        |r: &mut Routine, folder: Local, path: Value| format(r, "%s/%s", vec![folder.into(), path]);
    if let Some(original) = &stub.original {
        let path = join(r, folders[1], original[..].into());
        r.set(handle, call!(own("try_path"), path));
    }
    r.unless(handle, |r| {
        if !stub.opens_first.is_empty() {
            // One that fails may be found in another way. If not, the loader names it when the library is opened.
            let list = stub.opens_first.join(&0);
            r.each(&list[..], list.len(), 1, |r, item| {
                let path = join(r, folders[1], item.into());
                // As for any dependency, one of that name that is loaded already serves.
                let name = call!(libc("strrchr"), path, i32::from(b'/')) + 1;
                let loaded = call!(own("load_dependency"), name, RTLD_LAZY | RTLD_NOLOAD);
                r.run(either(
                    loaded,
                    call!(own("load_dependency"), path, RTLD_LAZY),
                ));
                free(r, path);
                r.set(item, item + call!(libc("strlen"), item));
            });
        }
        let path = join(r, folders[0], target.into());
        r.set(handle, call!(own("try_path"), path));
    });
    r.unless(handle, |r| {
        let path = join(r, folders[1], target.into());
        open_or_explain(r, stub, path, handle);
        free(r, path);
    });
    for folder in folders {
        free(r, folder);
    }
}

/// The last resort, where the loader is left to say what is wrong.
fn open_or_explain(r: &mut Routine, stub: &Stub, path: Local, handle: Local) {
    r.when(equal(call!(own("kind_of_file"), path), STUB), |r| {
        let reason = format(r, "%s is a stub too", vec![path.into()]);
        give_up(r, stub, reason);
    });
    r.set(handle, call!(own("open_path"), path));
}

/// The stub's folder, as a new string.
fn own_folder() -> Routine {
    Routine::new("own_folder", |r, [follows_links]| {
        let info = r.buffer(32);
        r.store(info, "");
        r.run(call!(libc("dladdr"), Place::Entries, info));
        let start = r.var("");
        let slash = r.var("");
        r.unless(starts_with(word(info), "/"), |r| {
            // Another library's constructor may call before the stub's has run.
            r.unless(byte(START_FOLDER), |r| r.run(call!(own(CONSTRUCTOR))));
            r.set(start, START_FOLDER);
            r.set(slash, "/");
        });
        let path = format(r, "%s%s%s", vec![start.into(), slash.into(), word(info)]);
        r.when(follows_links, |r| {
            let real = allocate(r, PATH_MAX);
            let unused = r.var(real);
            r.when(call!(libc("realpath"), path, real), |r| {
                r.set(unused, path);
                r.set(path, real);
            });
            free(r, unused);
        });
        r.store_as(
            Width::Byte,
            call!(libc("strrchr"), path, i32::from(b'/')),
            0,
        );
        r.ret(path);
    })
}

fn kind_of_file(library: &Image) -> Routine {
    const READ: i32 = 2048;
    let note = [&Stub::NOTE_TYPE.0.to_le_bytes(), Stub::NOTE_OWNER].concat();
    Routine::new("kind_of_file", |r, [path]| {
        let file = r.var(syscall!(Openat, AT_FDCWD, path, O_CLOEXEC));
        r.when(is_negative(file), |r| r.ret(0));
        let start = r.buffer(READ as u32);
        let size = r.var(syscall!(Pread, file, start, READ, 0));
        r.run(syscall!(Close, file));
        r.when(either(is_negative(size), below(size, 64)), |r| r.ret(0));
        let is_for_us = equal(half(start + 18), i32::from(library.machine.e_machine.0));
        r.unless(both(starts_with(start, "\x7fELF\x02"), is_for_us), |r| {
            r.ret(0)
        });
        r.when(
            call!(libc("memmem"), start, size, &note[..], note.len()),
            |r| r.ret(STUB),
        );
        r.ret(LIBRARY);
    })
}

/// Tries each folder of a list with colons.
fn search_folders(stub: &Stub) -> Routine {
    Routine::new("search_folders", |r, [list]| {
        let end = r.var(list + call!(libc("strlen"), list));
        r.repeat_while(below(list, end), |r| {
            let length = r.var(either(call!(libc("memmem"), list, end - list, ":", 1), end) - list);
            r.when(length, |r| {
                let parts = vec![length.into(), list.into(), stub.target.text().into()];
                let path = format(r, "%.*s/%s", parts);
                let handle = r.var(call!(own("try_path"), path));
                r.when(handle, |r| r.ret(handle));
            });
            r.set(list, list + length + 1);
        });
        r.ret(0);
    })
}

/// Each format of the loader's cache holds whole paths as C strings, so nothing else of it need be understood.
fn search_cache(stub: &Stub) -> Routine {
    const SEEK_END: i32 = 2;
    let ending = [b"/", stub.target.text(), b"\0"].concat();
    Routine::new("search_cache", |r, []| {
        let file = r.var(syscall!(Openat, AT_FDCWD, "/etc/ld.so.cache", O_CLOEXEC));
        r.when(is_negative(file), |r| r.ret(0));
        let size = r.var(syscall!(Lseek, file, 0, SEEK_END));
        r.when(is_negative(size), |r| r.set(size, 0));
        // A NUL stays before the content.
        let cache = allocate(r, size + 1);
        r.run(syscall!(Pread, file, cache + 1, size, 0));
        r.run(syscall!(Close, file));
        let (rest, handle) = (r.var(cache), r.var(0));
        r.repeat_while(both(rest, not(handle)), |r| {
            let left = cache + size + 1 - rest;
            r.set(
                rest,
                call!(libc("memmem"), rest, left, &ending[..], ending.len()),
            );
            r.when(rest, |r| {
                let start = r.var(rest);
                r.repeat_while(byte(start - 1), |r| r.set(start, start - 1));
                r.when(starts_with(start, "/"), |r| {
                    // musl ignores the cache, whose libraries are glibc's.
                    r.when(libc("dlmopen"), |r| {
                        let path = format(r, "%s", vec![start.into()]);
                        r.set(handle, call!(own("try_path"), path));
                    });
                });
                r.set(rest, rest + 1);
            });
        });
        free(r, cache);
        r.ret(handle);
    })
}

/// The library goes into the global scope if the stub is there, so that plugins see what they saw before.
/// Several names are asked for, because the program may override some.
fn load_library(functions: usize) -> Routine {
    Routine::new("load_library", |r, [path]| {
        let program = r.var(call!(libc("dlopen"), 0, RTLD_LAZY));
        let mode = r.var(RTLD_LAZY);
        let size = functions.min(16) * RECORD_SIZE;
        r.each(Place::Records, size, RECORD_SIZE as i64, |r, record| {
            let found = call!(libc("dlsym"), program, name_in(record));
            r.when(is_entry(found, functions), |r| {
                r.set(mode, RTLD_LAZY | RTLD_GLOBAL)
            });
        });
        r.run(call!(libc("dlerror")));
        r.ret(call!(libc("dlopen"), path, mode));
    })
}
