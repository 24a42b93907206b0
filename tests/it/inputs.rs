//! Wrong, damaged, huge and oddly named inputs.

use proptest::prelude::*;

use crate::support::{Sandbox, seeded};

#[test]
fn a_file_of_another_kind_is_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"kinds good.so 1; gcc -c -DID=1 $T/kinds/kinds.c -o object.o; ar rc archive.a object.o; : > empty.so; mkfifo pipe.so
        echo hello > text.so; printf '/* GNU ld script */\nGROUP ( libc.so.6 )\n' > script.so; head -c 40 good.so > stub.so; head -c 9000 good.so > cut.so
        printf 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n' > lfs.so; head -c -8 good.so > clipped.so
        objcopy --only-keep-debug good.so debug.so; echo 'int main() {}' | gcc -xc - -static -o static"#);
    for (file, kind) in [
        ("text.so", "not an ELF file"),
        ("empty.so", "empty"),
        ("script.so", "linker script"),
        ("archive.a", "static archive"),
        ("lfs.so", "Git LFS"),
        ("stub.so", "truncated"),
        ("cut.so", "truncated"),
        ("clipped.so", "truncated"),
        ("object.o", "relocatable"),
        ("debug.so", "debug file"),
        ("static", "statically linked"),
        ("absent.so", "No such file"),
        ("pipe.so", "not a regular file"),
    ] {
        sandbox.refuses(
            &format!("elfisolate hide --all good.so {file}"),
            2,
            &[file, kind, "next: "],
        );
    }
}

#[test]
fn damaged_tables_never_panic_or_hang() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo 'A { dep_d*; }; B { *; } A;' > script; kinds libx.so 1 -s -Wl,--version-script=script,--hash-style=both,-z,noseparate-code");
    let sound = std::fs::read(sandbox.path("libx.so")).unwrap();
    // The headers and tables are at the start, and .dynamic and the section headers at the end.
    let place = prop_oneof![0..2400usize, sound.len() - 2800..sound.len()];
    proptest!(seeded(150), |(damage in prop::collection::vec((place, prop_oneof![Just(0), Just(0xff), any::<u8>()]), 1..6))| {
        let mut bytes = sound.clone();
        damage.iter().for_each(|&(offset, byte)| bytes[offset] = byte);
        sandbox.write("bad.so", bytes);
        for command in ["rename --all --bind-self --version-node N --runpath /x", "hide --prefix dep_", "check libx.so", "inspect --list"] {
            let outcome = sandbox.run(&format!("timeout 20 elfisolate {command} bad.so"));
            prop_assert!((0..=2).contains(&outcome.status), "{command}: {}", outcome.err);
        }
    });
}

#[test]
fn a_looping_hash_chain_is_refused() {
    let sandbox = Sandbox::new();
    let offset = sandbox.sh(r"kinds libx.so 1 -Wl,--hash-style=sysv; readelf -SW libx.so | sed -n 's/.* HASH *[0-9a-f]* \([0-9a-f]*\) .*/\1/p'");
    let (mut bytes, offset) = (
        std::fs::read(sandbox.path("libx.so")).unwrap(),
        usize::from_str_radix(&offset, 16).unwrap(),
    );
    let [buckets, chains] = [0, 4].map(|at| usize::from(bytes[offset + at]));
    (0..chains).for_each(|index| bytes[offset + 4 * (2 + buckets + index)] = index as u8);
    sandbox.write("libx.so", bytes);
    sandbox.refuses(
        "timeout 20 elfisolate hide --all libx.so",
        2,
        &["malformed", "loops"],
    );
}

#[test]
fn past_a_limit_is_refused_under_a_cap_on_memory() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "long.s",
        format!(".globl {0}\n{0}: ret\n", "x".repeat((1 << 20) + 1)),
    );
    sandbox.write(
        "deep.s",
        format!(
            ".weak {0}\n{0}: ret\n",
            format!("_ZN1a1fI{}i{}Evv", "1bI".repeat(50_000), "E".repeat(50_001))
        ),
    );
    sandbox.write(
        "script",
        format!("V {{ {} }};", "extern \"C\" { ".repeat(100_000)),
    );
    sandbox.sh("for x in long deep; do lib $x.so $x.s -Wl,-z,noexecstack; done");
    let capped = "ulimit -d 300000; RAYON_NUM_THREADS=2 timeout 20 elfisolate";
    sandbox.refuses(
        &format!("{capped} hide --all long.so"),
        2,
        &["limit of 1048576 bytes in a name"],
    );
    sandbox.refuses(
        &format!("{capped} apply-script script deep.so"),
        2,
        &["limit of 256"],
    );
    sandbox.refuses(
        &format!("{capped} inspect --list --match '*::*' deep.so"),
        0,
        &["selected: 0 exports"],
    );
}

#[test]
fn a_file_over_four_gigabytes_grows_at_its_end() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; kinds libx.so 1");
    // The last section before the names moves far out, over a hole.
    let mut bytes = std::fs::read(sandbox.path("libx.so")).unwrap();
    let (headers, far) = (
        u64::from_le_bytes(bytes[40..48].try_into().unwrap()) as usize,
        5u64 << 30,
    );
    let field = headers + 64 * (usize::from(bytes[60]) - 2) + 24;
    let [offset, size] =
        [0, 8].map(|at| u64::from_le_bytes(bytes[field + at..][..8].try_into().unwrap()) as usize);
    bytes[field..][..8].copy_from_slice(&far.to_le_bytes());
    sandbox.write("libx.so", &bytes);
    let file = std::fs::File::options()
        .write(true)
        .open(sandbox.path("libx.so"))
        .unwrap();
    std::os::unix::fs::FileExt::write_all_at(&file, &bytes[offset..][..size], far).unwrap();
    sandbox.sh("elfisolate rename --prefix dep_ --version-node N libx.so; [ $(du -k isolated | cut -f1) -lt 1000 ]");
    sandbox.says(
        "readelf -lW isolated/libx.so; ./opener local=isolated/libx.so probe",
        0,
        &["LOAD           0x140000", "\n1"],
    );
}

#[test]
fn odd_names_work_and_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; odd=$'it\'s "a" \e[31m\xff'; mkdir "$odd"
        for n in 1 2; do printf '.globl "bad\033\377", f%s; .type "bad\033\377", @function; "bad\033\377": mov $%s, %%eax; ret; f%s: jmp "bad\033\377"@PLT\n' $n $n $n > x.s
            lib "$odd/-lib $n.so" x.s -Wl,-z,noexecstack; done"#);
    let said = sandbox.says(
        "elfisolate inspect --list it*/*1.so; elfisolate check it*/*",
        1,
        &[r"bad\x1b\xff", r"\x1b[31m\xff/"],
    );
    assert!(!said.contains(['\x1b', '\u{fffd}']), "{said}");
    assert_eq!(
        sandbox.json("elfisolate check it*/* --json")["findings"][0]["examples"][0],
        "bad\x1b\\xff"
    );
    sandbox.says(
        &sandbox.cures("elfisolate check it*/*")[0],
        0,
        &["1 symbol hidden"],
    );
    assert_eq!(
        sandbox.sh("cp -n it*/* isolated; ./opener global='isolated/-lib 1.so' local='isolated/-lib 2.so' f1 f2"),
        "1 2"
    );
}

#[test]
fn a_name_inside_a_file_steers_no_write() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; mkdir -p a/b/c; cd a/b/c; gcc -shared -fPIC -DID=1 $T/kinds/kinds.c -o ../../libk.so -Wl,-soname,../../libk.so
        clib libuser.so 'int probe(void); int use(void) { return probe(); }' ../../libk.so
        elfisolate hide --private '*libk*' --tag t libuser.so; elfisolate set-soname --suffix s ../../libk.so; rm ../../libk.so"#);
    assert_eq!(
        sandbox.sh(
            "find a -type f | LC_ALL=C sort | xargs; ./opener local=a/b/c/isolated/libuser.so use"
        ),
        "a/b/c/isolated/libk-s.so a/b/c/isolated/libk-t.so a/b/c/isolated/libuser.so a/b/c/libuser.so\n1"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let outcome = Sandbox::new()
        .run("elfisolate inspect --list $(g++ -print-file-name=libstdc++.so.6) | head -1");
    assert_eq!((outcome.status, &*outcome.err), (0, ""));
}

#[test]
fn a_section_header_that_misplaces_a_table_is_refused_though_dynsym_has_none() {
    let sandbox = Sandbox::new();
    let numbers = sandbox
        .sh(r"kinds libx.so 1; readelf -h libx.so | sed -n 's/.*Start of section headers: *\([0-9]*\).*/\1/p'
        readelf -SW libx.so | sed -n 's/.*\[ *\([0-9]*\)\] .dyns[yt].*/\1/p'");
    let [start, symbols, strings] = numbers
        .lines()
        .map(|line| line.parse().unwrap())
        .collect::<Vec<usize>>()[..]
    else {
        panic!("{numbers}")
    };
    let mut bytes = std::fs::read(sandbox.path("libx.so")).unwrap();
    bytes[start + 64 * symbols..][..64].fill(0);
    bytes[start + 64 * strings + 24..][..8].fill(0);
    sandbox.write("libx.so", bytes);
    sandbox.refuses(
        "elfisolate set-runpath --add /some/folder libx.so",
        2,
        &[".dynstr does not agree"],
    );
}

#[test]
fn a_dry_run_refuses_the_places_that_a_real_run_would() {
    let sandbox = Sandbox::new();
    sandbox.sh("giver a/libu.so f 1; giver b/libu.so g 1");
    for flag in ["", "--dry-run"] {
        sandbox.refuses(
            &format!("elfisolate hide --all a/libu.so b/libu.so {flag}"),
            2,
            &["two outputs"],
        );
        sandbox.refuses(
            &format!("elfisolate hide --all a/libu.so -o b/libu.so/x {flag}"),
            2,
            &["b/libu.so: is not a folder"],
        );
    }
    assert_eq!(
        sandbox.json("elfisolate hide --json --bogus a/libu.so")["status"],
        2
    );
}
