//! A proxy: a library in the namespace that has the name, the symbols and the versions of one of the program's, and
//! no code. Each symbol's value leads to the program's own copy.
//!
//! It is written at the first call, from the tables of the loaded library, so it has every name of whatever glibc the
//! user has. With libc's SONAME taken, the loader never brings a second libc, and a lookup through a handle or under
//! RTLD_DEEPBIND ends at the proxy too.
//!
//! A value counts from the proxy's load address, so the values are filled in after loading. Until then each function
//! does nothing, which is right for those that the loader calls to start a new libc.

use object::elf;

use super::blank::{Blank, SPARE_ENTRIES, TLS_SIZE, Word};
use super::common::*;
use super::resolve::is_entry;
use crate::write::stub::code::*;

/// How a proxy is filled. For glibc's libraries, each name is as the program binds it: a COPY of `stdout` or a
/// preloaded `malloc` comes before libc's.
pub const AS_BOUND: i32 = 0;
/// For the compiler's, that holds only for variables, `new` and `delete`. Other libraries export their own copies of
/// much else, and must stay out.
pub const OWN_CODE: i32 = 1;
/// For a libstdc++ that is too old. The namespace loads its own, and shares only the exceptions in flight.
pub const EXCEPTIONS_ONLY: i32 = 2;

pub const LM_ID_NEWLM: i32 = -1;

const HIDDEN: i32 = 0x8000;
/// Offsets in `Elf64_Verdef`.
const VD_NDX: i32 = 4;
const VD_AUX: i32 = 12;
const VD_NEXT: i32 = 16;

pub fn routines(plain: &Blank, with_tls: &Blank, functions: usize) -> Vec<Routine> {
    vec![
        count_symbols(),
        // Gives the name of a version, or 0.
        Routine::new("version_name", |r, [map, index]| {
            each_version(r, map, |r, version, name| {
                r.when(equal(half(version + VD_NDX), index), |r| r.ret(name));
            });
            r.ret(0);
        }),
        Routine::new("has_version", |r, [map, wanted]| {
            each_version(r, map, |r, _, name| {
                r.when(same_string(name, wanted), |r| r.ret(1))
            });
            r.ret(0);
        }),
        // Gives the proxy's handle. `depth` tells it from the namespace's others.
        Routine::new("add_proxy", |r, [head, namespace, map, manner, depth]| {
            let count = r.var(call!(own("count_symbols"), map));
            let has_tls = r.var(0);
            each_definition(r, map, count, |r, symbol| {
                r.when(is_kind(symbol, elf::STT_TLS), |r| r.set(has_tls, 1));
            });
            let writer = r.var(own("write_proxy"));
            r.when(has_tls, |r| r.set(writer, own("write_proxy_with_tls")));
            let proxy = r.var(call!(writer, namespace, map, count, manner, depth));
            r.run(call!(own("fill_proxy"), head, proxy, map, count, manner));
            r.ret(proxy);
        }),
        write_proxy("write_proxy", plain),
        write_proxy("write_proxy_with_tls", with_tls),
        load_bytes(),
        fill_proxy(plain, with_tls),
        program_address(functions),
        // Inline code sets `__once_call` in the proxy's TLS, where the program's libstdc++ would not look.
        Routine::new("once_proxy", |r, []| {
            let head = r.var(word(HEAD));
            r.run(call!(word(
                thread_pointer() + word(plain.word_in(head, Word::OnceCall))
            )));
        }),
    ]
}

fn is_kind(symbol: Local, kind: elf::SymbolType) -> Value {
    equal(byte(symbol + ST_INFO) & 0xf, i32::from(kind.0))
}

fn each_version(r: &mut Routine, map: Local, body: impl FnOnce(&mut Routine, Local, Local)) {
    let version = r.var(table_of(map, elf::DT_VERDEF));
    let strings = r.var(table_of(map, elf::DT_STRTAB));
    r.each(0, tag_of(map, elf::DT_VERDEFNUM), 1, |r, _| {
        let name = r.var(strings + int(version + int(version + VD_AUX)));
        body(r, version, name);
        r.set(version, version + int(version + VD_NEXT));
    });
}

/// The markers of versions are absolute, and are left as they are.
fn has_address(symbol: Local) -> Value {
    let section = || half(symbol + ST_SHNDX);
    both(section(), not(equal(section(), i32::from(elf::SHN_ABS.0))))
}

fn each_definition(
    r: &mut Routine,
    map: Local,
    count: Local,
    body: impl FnOnce(&mut Routine, Local),
) {
    r.each(
        table_of(map, elf::DT_SYMTAB),
        count * SYMBOL_SIZE,
        SYMBOL_SIZE,
        |r, symbol| {
            r.when(has_address(symbol), |r| body(r, symbol));
        },
    );
}

fn gnu_buckets(table: Local) -> Value {
    table + 16 + int(table + 8) * 8
}

/// The address of the hash of symbol `index`.
fn gnu_chain(table: Local, index: Local) -> Value {
    gnu_buckets(table) + (int(table) + index - int(table + 4)) * 4
}

fn count_symbols() -> Routine {
    Routine::new("count_symbols", |r, [map]| {
        let table = r.var(table_of(map, elf::DT_GNU_HASH));
        r.unless(table, |r| r.ret(int(table_of(map, elf::DT_HASH) + 4)));
        let last = r.var(0);
        r.each(gnu_buckets(table), int(table) * 4, 4, |r, bucket| {
            r.when(below(last, int(bucket)), |r| r.set(last, int(bucket)));
        });
        r.unless(last, |r| r.ret(int(table + 4)));
        r.repeat_while(not(int(gnu_chain(table, last)) & 1), |r| {
            r.set(last, last + 1)
        });
        r.ret(last + 1);
    })
}

/// Appends the library's tables to a blank, and loads that. Of two dynamic entries with one tag, the last counts.
fn write_proxy(name: &'static str, blank: &Blank) -> Routine {
    Routine::new(name, |r, [namespace, map, count, manner, depth]| {
        let gnu = r.var(table_of(map, elf::DT_GNU_HASH));
        let sysv = r.var(table_of(map, elf::DT_HASH));
        let [gnu_size, sysv_size, versym_size, verdef_size] = [0; 4].map(|zero| r.var(zero));
        r.when(gnu, |r| r.set(gnu_size, gnu_chain(gnu, count) - gnu));
        r.unless(gnu, |r| r.set(sysv_size, (int(sysv) + count + 2) * 4));
        let verdef = r.var(table_of(map, elf::DT_VERDEF));
        each_version(r, map, |r, version, _| {
            // The loader reads only the first of a version's names.
            let end = r.var(version + int(version + VD_AUX) + 8 - verdef);
            r.when(below(verdef_size, end), |r| r.set(verdef_size, end));
            r.set(versym_size, count * 2);
        });
        let tables = [
            (elf::DT_GNU_HASH, gnu_size),
            (elf::DT_HASH, sysv_size),
            (elf::DT_VERSYM, versym_size),
            (elf::DT_VERDEF, verdef_size),
            (elf::DT_STRTAB, r.var(tag_of(map, elf::DT_STRSZ))),
            (elf::DT_SYMTAB, r.var(count * SYMBOL_SIZE)),
        ];

        let padded = |size: Local| (size + 7) & -8;
        let end = r.var(blank.bytes.len());
        let size = r.var(
            tables
                .iter()
                .fold(end.into(), |sum: Value, table| sum + padded(table.1)),
        );
        let file = allocate(r, size);
        r.run(call!(libc("memcpy"), file, &blank.bytes[..], end));
        for field in blank.size_fields {
            r.store(file + field, size - blank.data_offset);
        }
        let entry = r.var(file + blank.spare_entry);
        let add_entry = |r: &mut Routine, tag: Value, value: Value| {
            r.store(entry, tag);
            r.store(entry + 8, value);
            r.set(entry, entry + 16);
        };
        let symbols = r.var(0);
        for (tag, size) in tables {
            r.when(size, |r| {
                r.set(
                    symbols,
                    call!(libc("memcpy"), file + end, table_of(map, tag), size),
                );
                add_entry(r, tag.0.into(), end + blank.data_shift);
                r.set(end, end + padded(size));
            });
        }
        r.each(symbols, count * SYMBOL_SIZE, SYMBOL_SIZE, |r, symbol| {
            r.when(has_address(symbol), |r| {
                r.store(symbol + ST_VALUE, blank.do_nothing)
            });
        });

        let old = r.var(word(map + L_LD));
        let full = r.var(file + (blank.spare_entry + 16 * SPARE_ENTRIES as u64));
        r.repeat_while(both(word(old), below(entry, full)), |r| {
            let is = |tag: elf::DynamicTag| equal(word(old), tag.0);
            let is_name = is(elf::DT_SONAME) | is(elf::DT_NEEDED);
            let is_wanted = both(is_name, not(equal(manner, EXCEPTIONS_ONLY)));
            r.when(is_wanted | is(elf::DT_STRSZ) | is(elf::DT_VERDEFNUM), |r| {
                add_entry(r, word(old), word(old + 8));
            });
            r.set(old, old + 16);
        });
        let proxy = r.var(call!(own("load_bytes"), namespace, file, size, depth));
        free(r, file);
        r.ret(proxy);
    })
}

/// Loads a library from memory. Without `memfd_create` or /proc, it goes through a file in /tmp.
fn load_bytes() -> Routine {
    const MFD_CLOEXEC: i32 = 1;
    Routine::new("load_bytes", |r, [namespace, bytes, size, depth]| {
        let (handle, path) = (r.var(0), r.var(0));
        let load = |r: &mut Routine, file: Local| {
            r.when(equal(syscall!(Pwrite, file, bytes, size, 0), size), |r| {
                r.set(handle, call!(libc("dlmopen"), namespace, path, RTLD_LAZY));
            });
        };
        let file = r.var(syscall!(MemfdCreate, "elfisolate", MFD_CLOEXEC));
        r.unless(is_negative(file), |r| {
            // A debugger would read /proc/self as its own.
            let process = allocate(r, PATH_MAX);
            r.when(call!(libc("realpath"), "/proc/self", process), |r| {
                // The loader knows a file by its path, and descriptors are reused. So each gets other leading
                // steps: the bits of `depth`, as "/." and "//".
                let steps = r.buffer(40);
                r.each(0, 16, 1, |r, bit| {
                    let second = ((depth >> bit) & 1) + i32::from(b'.');
                    r.store_as(
                        Width::Half,
                        steps + bit * 2,
                        (second * 256) | i32::from(b'/'),
                    );
                });
                r.store(steps + 32, 0);
                let name = format(
                    r,
                    "%s/fd%s/%d",
                    vec![process.into(), steps.into(), file.into()],
                );
                r.set(path, name);
                load(r, file);
                free(r, path);
            });
            free(r, process);
            r.run(syscall!(Close, file));
        });
        r.when(handle, |r| r.ret(handle));

        let name = format(r, "/tmp/elfisolate-XXXXXX", Vec::new());
        r.set(path, name);
        r.set(file, as_int(call!(libc("mkstemp"), path)));
        r.unless(file >> 31, |r| {
            load(r, file);
            r.run(syscall!(Unlinkat, AT_FDCWD, path, 0));
            r.run(syscall!(Close, file));
        });
        free(r, path);
        r.when(handle, |r| r.ret(handle));
        let reason = "a namespace needs memfd_create and /proc, or else room in /tmp";
        r.run(call!(own("fail"), either(call!(libc("dlerror")), reason)));
    })
}

fn fill_proxy(plain: &Blank, with_tls: &Blank) -> Routine {
    Routine::new("fill_proxy", |r, [head, proxy, map, count, manner]| {
        let first = r.var(table_of(map, elf::DT_SYMTAB));
        let copies = r.var(table_of(proxy, elf::DT_SYMTAB));
        let strings = r.var(table_of(map, elf::DT_STRTAB));
        let versyms = r.var(table_of(map, elf::DT_VERSYM));
        let tls_used = r.var(0);
        r.each(0, count, 1, |r, index| {
            let symbol = r.var(first + index * SYMBOL_SIZE);
            let copy = r.var(copies + index * SYMBOL_SIZE);
            let name = r.var(strings + int(symbol));
            let is_wanted = r.var(has_address(symbol));
            r.when(equal(manner, EXCEPTIONS_ONLY), |r| {
                r.unless(starts_with(name, "__cxa_get_globals"), |r| {
                    // No lookup takes a symbol of this type.
                    r.store_as(Width::Byte, copy + ST_INFO, i32::from(elf::STT_FILE.0));
                    r.set(is_wanted, 0);
                });
            });
            r.when(is_wanted, |r| {
                let versym = r.var(0);
                r.when(versyms, |r| r.set(versym, half(versyms + index * 2)));
                let address = r.var(call!(
                    own("program_address"),
                    map,
                    symbol,
                    name,
                    versym,
                    manner
                ));
                r.store(copy + ST_VALUE, address - word(proxy + L_ADDR));
                r.when(is_kind(symbol, elf::STT_GNU_IFUNC), |r| {
                    let function = (byte(symbol + ST_INFO) & 0xf0) | i32::from(elf::STT_FUNC.0);
                    r.store_as(Width::Byte, copy + ST_INFO, function);
                });
                r.when(is_kind(symbol, elf::STT_TLS), |r| {
                    let block = r.var(word(with_tls.word_in(proxy, Word::Tls)));
                    // libc's `errno` is as far from the proxy's block in every thread, so libm can reach it there.
                    r.store(copy + ST_VALUE, address - thread_pointer() - block);
                    // libstdc++'s two variables may be anywhere, so the namespace gets its own.
                    r.when(equal(manner, OWN_CODE), |r| {
                        r.store(copy + ST_VALUE, tls_used);
                        r.when(same_string(name, "_ZSt11__once_call"), |r| {
                            r.store(plain.word_in(head, Word::OnceCall), block + tls_used);
                        });
                        r.set(tls_used, tls_used + ((word(symbol + ST_SIZE) + 7) & -8));
                        r.when(below(TLS_SIZE, tls_used), |r| {
                            r.store_as(Width::Byte, copy + ST_INFO, i32::from(elf::STT_FILE.0));
                        });
                    });
                });
            });
        });
    })
}

/// The address that the namespace gets for a symbol of one of the program's libraries.
fn program_address(functions: usize) -> Routine {
    Routine::new(
        "program_address",
        |r, [map, symbol, name, versym, manner]| {
            let version = r.var(0);
            r.when(versym & HIDDEN, |r| {
                r.set(
                    version,
                    call!(own("version_name"), map, versym & (HIDDEN - 1)),
                );
            });
            let address = r.var(word(map + L_ADDR) + word(symbol + ST_VALUE));
            r.when(
                is_kind(symbol, elf::STT_GNU_IFUNC) | is_kind(symbol, elf::STT_TLS),
                |r| {
                    r.when(version, |r| {
                        r.set(address, call!(libc("dlvsym"), map, name, version))
                    });
                    r.unless(version, |r| r.set(address, call!(libc("dlsym"), map, name)));
                },
            );
            r.when(is_kind(symbol, elf::STT_TLS), |r| r.ret(address));
            r.when(starts_with(name, "dl"), |r| {
                r.when(same_string(name, "dl_iterate_phdr"), |r| {
                    r.ret(own("iterate_both"))
                });
                // `dlopen` and its kin go by their caller, which must not become a sanitizer's wrapper.
                r.ret(address);
            });
            r.unless(equal(manner, AS_BOUND), |r| {
                r.when(same_string(name, "__once_proxy"), |r| {
                    r.ret(own("once_proxy"))
                });
                let allocates = either(starts_with(name, "_Zn"), starts_with(name, "_Zd"));
                r.unless(either(is_kind(symbol, elf::STT_OBJECT), allocates), |r| {
                    r.ret(address)
                });
            });

            // `dlvsym` misses an override that has no version. So an old version that is only another name for the
            // newest, as `pthread_create@GLIBC_2.2.5` is, is asked for without one.
            r.when(
                both(version, equal(call!(libc("dlsym"), map, name), address)),
                |r| r.set(version, 0),
            );
            let bound = r.var(0);
            r.when(version, |r| {
                r.set(bound, call!(libc("dlvsym"), RTLD_DEFAULT, name, version))
            });
            r.unless(version, |r| {
                r.set(bound, call!(libc("dlsym"), RTLD_DEFAULT, name))
            });
            r.when(both(bound, not(is_entry(bound, functions))), |r| {
                r.ret(bound)
            });
            r.ret(address);
        },
    )
}
