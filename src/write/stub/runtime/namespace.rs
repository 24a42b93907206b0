//! A namespace that shares the program's C library, heap and unwinder.
//!
//! Its first object, the head, defines nothing. Then comes a proxy for each library in `SHARED`, and then the real
//! library, which is opened from within the head with RTLD_GLOBAL. So its scope has the order that it would have in a
//! program of its own, and its plugins see it.
//!
//! glibc leaves two things undone for a namespace:
//! - It never says which list is the global scope, and so crashes on RTLD_GLOBAL. `open_global_scope` says it.
//! - `dl_iterate_phdr` lists only its caller's namespace. A libgcc_s that finds frames that way, as all do that were
//!   built for a glibc before 2.35, would abort at the first `throw`. `teach_unwinder` has it list both.

use object::elf;

use super::blank::{Blank, Word};
use super::common::*;
use super::proxy::{AS_BOUND, EXCEPTIONS_ONLY, LM_ID_NEWLM, OWN_CODE};
use crate::edit::{Location, Stub};
use crate::write::stub::code::*;

const LM_ID_BASE: i32 = 0;
const RTLD_DI_LMID: i32 = 1;

const UNWINDER: &str = Stub::SHARED_RUNTIMES[0];
const CXX: &str = Stub::SHARED_RUNTIMES[1];

/// Each comes after those that it needs. Those with RTLD_NOLOAD are shared only if the program has them: a libm of the
/// namespace's own sets the right `errno`, and a C program has no use for libstdc++.
const SHARED: [(&str, i32, i32); 6] = [
    ("libc.so.6", 0, AS_BOUND),
    ("libdl.so.2", 0, AS_BOUND),
    ("libpthread.so.0", 0, AS_BOUND),
    ("libm.so.6", RTLD_NOLOAD, AS_BOUND),
    (UNWINDER, 0, OWN_CODE),
    (CXX, RTLD_NOLOAD, OWN_CODE),
];

pub fn routines(stub: &Stub, head: &Blank) -> Vec<Routine> {
    vec![
        Routine::new("load_library", |r, [path]| {
            if let Location::Name(_) = stub.target {
                // A name is searched for along the stub's search path, which the head lacks.
                r.unless(call!(libc("strrchr"), path, i32::from(b'/')), |r| {
                    r.unless(call!(own("load_dependency"), path, RTLD_LAZY), |r| r.ret(0));
                });
            }
            let map = r.var(call!(own("namespace_head")));
            let mode = word(head.word_in(map, Word::Scope)) | RTLD_LAZY;
            r.ret(head.relay_in(map, Word::Dlopen, path, mode));
        }),
        Routine::new("load_dependency", |r, [path, mode]| {
            let namespace = namespace_of(r, call!(own("namespace_head")));
            r.ret(call!(libc("dlmopen"), namespace, path, mode));
        }),
        // A thread that tires of waiting makes a namespace too. None holds a library yet, so the first to be done serves.
        Routine::new("namespace_head", |r, []| {
            r.run(call!(own("wait_for"), IS_BRIDGED));
            r.unless(word(HEAD), |r| {
                r.unless(claim(HEAD, call!(own("make_namespace"))), |r| {
                    r.run(call!(own("teach_unwinder")));
                    r.run(call!(libc("dlerror")));
                    r.store(IS_BRIDGED, 1);
                });
            });
            r.ret(word(HEAD));
        }),
        make_namespace(stub, head),
        open_global_scope(),
        teach_unwinder(),
        redirect_iterator(),
        Routine::new("iterate_both", |r, [callback, data]| {
            let map = r.var(word(HEAD));
            let earlier = either(word(EARLIER_ITERATOR), libc("dl_iterate_phdr"));
            let result = r.var(call!(earlier, callback, data));
            r.when(as_int(result.into()), |r| r.ret(result));
            r.ret(head.relay_in(map, Word::Iterator, callback, data));
        }),
    ]
}

fn namespace_of(r: &mut Routine, map: impl Into<Value>) -> Local {
    let namespace = r.var(0);
    r.run(call!(
        libc("dlinfo"),
        map,
        RTLD_DI_LMID,
        namespace.address()
    ));
    namespace
}

/// The stub may itself be in a namespace.
fn programs_copy(name: impl Into<Value>, mode: i32) -> Value {
    call!(libc("dlmopen"), LM_ID_BASE, name, RTLD_LAZY | mode)
}

fn make_namespace(stub: &Stub, head: &Blank) -> Routine {
    Routine::new("make_namespace", |r, []| {
        r.unless(libc("dlmopen"), |r| {
            r.run(call!(own("fail"), "a namespace needs glibc"))
        });
        let map = r.var(call!(
            own("load_bytes"),
            LM_ID_NEWLM,
            &head.bytes[..],
            head.bytes.len(),
            0
        ));
        let namespace = namespace_of(r, map);
        let loader = r.var(either(
            programs_copy("libdl.so.2", 0),
            programs_copy("libc.so.6", 0),
        ));
        for (which, name) in [
            (Word::Dlopen, "dlopen"),
            (Word::Iterator, "dl_iterate_phdr"),
        ] {
            r.store(head.word_in(map, which), call!(libc("dlsym"), loader, name));
        }
        r.store(
            head.word_in(map, Word::Scope),
            call!(own("open_global_scope"), map, namespace),
        );

        let runtimes = SHARED.map(|(name, mode, manner)| (name.as_bytes(), mode, manner));
        let others = stub.shared.iter().map(|name| (&name[..], 0, OWN_CODE));
        let [depth, original] = [0; 2].map(|zero| r.var(zero));
        for (name, mode, manner) in runtimes.into_iter().chain(others) {
            r.set(depth, depth + 1);
            r.set(original, programs_copy(name, mode));
            r.when(original, |r| {
                let manner = r.var(manner);
                let needs = stub.runtime_versions.iter().filter(|need| need.0 == name);
                let nodes: Vec<_> = needs.map(|need| &need.1[..]).collect();
                let nodes = nodes.join(&0);
                r.each(&nodes[..], nodes.len(), 1, |r, node| {
                    let is_there = call!(own("has_version"), original, node);
                    r.unless(is_there, |r| r.set(manner, EXCEPTIONS_ONLY));
                    r.set(node, node + call!(libc("strlen"), node));
                });
                let proxy = r.var(call!(
                    own("add_proxy"),
                    map,
                    namespace,
                    original,
                    manner,
                    depth
                ));
                // Nothing needs a proxy that has no name, so it is put into the scope.
                r.when(equal(manner, EXCEPTIONS_ONLY), |r| {
                    let path = r.var(word(proxy + 8));
                    let mode = word(head.word_in(map, Word::Scope)) | RTLD_LAZY;
                    r.run(head.relay_in(map, Word::Dlopen, path, mode));
                });
            });
        }
        r.ret(map);
    })
}

/// The loader's state begins with a record for each namespace: its first object, a count, and its global scope, which
/// is a list within that object. This is not public, so it is checked against the program's own record, which also
/// tells where in an object the list lies. Gives RTLD_GLOBAL, or 0 if this loader is laid out in another way.
fn open_global_scope() -> Routine {
    const SCOPE: i32 = 16;
    const LARGEST_RECORD: i32 = 512;
    const LARGEST_OBJECT: i32 = 4096;
    Routine::new("open_global_scope", |r, [head, namespace]| {
        let state = r.var(call!(libc("dlsym"), RTLD_DEFAULT, "_rtld_global"));
        let program = r.var(call!(libc("dlopen"), 0, RTLD_LAZY));
        r.unless(both(state, equal(word(state), program)), |r| r.ret(0));
        let list = r.var(word(state + SCOPE) - program);
        r.unless(below(list, LARGEST_OBJECT), |r| r.ret(0));
        r.each(state, namespace * LARGEST_RECORD, 8, |r, record| {
            r.when(equal(word(record), head), |r| {
                r.run(claim(record + SCOPE, head + list));
                r.ret(equal(word(record + SCOPE), head + list) * RTLD_GLOBAL);
            });
        });
        r.ret(0);
    })
}

fn teach_unwinder() -> Routine {
    const RELOCATION_SIZE: i64 = 24;
    Routine::new("teach_unwinder", |r, []| {
        let map = r.var(programs_copy(UNWINDER, RTLD_NOLOAD));
        r.unless(map, |r| r.ret(0));
        // One search has the loader bind the word, which it would otherwise do later, over ours.
        let find = r.var(call!(libc("dlsym"), map, "_Unwind_Find_FDE"));
        let bases = r.buffer(24);
        r.when(find, |r| r.run(call!(find, Place::Entries + 1, bases)));

        let symbols = r.var(table_of(map, elf::DT_SYMTAB));
        let strings = r.var(table_of(map, elf::DT_STRTAB));
        for (table, size) in [
            (elf::DT_JMPREL, elf::DT_PLTRELSZ),
            (elf::DT_RELA, elf::DT_RELASZ),
        ] {
            r.each(
                table_of(map, table),
                tag_of(map, size),
                RELOCATION_SIZE,
                |r, relocation| {
                    let name = strings + int(symbols + int(relocation + 12) * SYMBOL_SIZE);
                    r.when(same_string(name, "dl_iterate_phdr"), |r| {
                        let slot = word(map + L_ADDR) + word(relocation);
                        r.ret(call!(word(slot.clone()), own("redirect_iterator"), slot));
                    });
                },
            );
        }
    })
}

/// For `dl_iterate_phdr`, whose lock keeps two stubs from doing this at once. Each calls the one before it.
fn redirect_iterator() -> Routine {
    const PROT_READ: i32 = 1;
    const PROT_WRITE: i32 = 2;
    Routine::new("redirect_iterator", |r, [info, _size, slot]| {
        let [is_here, relro_end] = [0; 2].map(|zero| r.var(zero));
        each_segment(r, info, |r, segment| {
            let start = r.var(word(info) + word(segment + P_VADDR));
            r.when(below(slot - start, word(segment + P_MEMSZ)), |r| {
                let is = |kind: elf::ProgramType| equal(int(segment), i64::from(kind.0));
                r.when(is(elf::PT_LOAD), |r| r.set(is_here, 1));
                r.when(is(elf::PT_GNU_RELRO), |r| {
                    r.set(relro_end, start + word(segment + P_MEMSZ))
                });
            });
        });
        r.unless(is_here, |r| r.ret(0));
        // `mprotect` of no bytes fails unless the address starts a page.
        let size = r.var(4096);
        r.repeat_while(
            both(
                syscall!(Mprotect, size, 0, PROT_READ),
                below(size, 64 << 10),
            ),
            |r| {
                r.set(size, size * 2);
            },
        );
        let page = r.var(slot & (Value::from(0) - size));
        r.when(
            syscall!(Mprotect, page, size, PROT_READ | PROT_WRITE),
            |r| {
                r.run(call!(
                    own("fail"),
                    "libgcc_s cannot be told of the namespace"
                ));
            },
        );
        r.store(EARLIER_ITERATOR, word(slot));
        r.store(slot, own("iterate_both"));
        r.unless(below(relro_end, page + size), |r| {
            r.run(syscall!(Mprotect, page, size, PROT_READ))
        });
        r.ret(1);
    })
}
