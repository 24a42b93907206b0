//! Making room, on the layouts that other rewriters have got wrong.

use crate::support::Sandbox;

/// `grow IN OUT` needs more strings, all three version tables, and more dynamic entries than any linker spares.
const GROW: &str = r#"
    grow() {
        elfisolate rename --prefix dep_ --bind-self --version-node NODE --soname-suffix grown --runpath /a:/b "$1" -o step.so > /dev/null
        elfisolate set-needed --add=lib{m.so.6,dl.so.2,rt.so.1,util.so.1} step.so -o "$2" > /dev/null
    }
    works() { lazy_and_eager 1 ./opener global=./librival.so local="./$1" probe; }
    survives() {
        works "$1"
        for tool in strip eu-strip llvm-strip; do $tool -o stripped.so "$1"; works stripped.so; done
        objcopy "$1" stripped.so; works stripped.so
    }
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; kinds librival.so 2");
    sandbox
}

fn grown(sandbox: &Sandbox, script: &str) -> String {
    sandbox.sh(&format!("{GROW}\n{script}"))
}

#[test]
fn linker_options_are_kept_and_nothing_is_padded() {
    need!("ld.gold", "ld.lld", "ld.mold", "eu-strip", "llvm-strip");
    let sandbox = sandbox();
    sandbox.write(
        "bss.c",
        "char large[64 << 20]; char *end(void) { return large + sizeof large; }",
    );
    for linker in ["bfd", "gold", "lld", "mold"] {
        let packed = match linker {
            "bfd" | "mold" => "-Wl,-z,pack-relative-relocs",
            _ => "-Wl,-z,now",
        };
        for flags in [
            "-Wl,-z,max-page-size=0x4000 -Wl,--hash-style=sysv",
            "-Wl,-z,max-page-size=0x10000 -Wl,--hash-style=both -g",
            "-Wl,-z,max-page-size=0x200000 -Wl,--build-id=none -s",
            "-fcf-protection -nostartfiles -Wl,--build-id -Wl,--hash-style=gnu",
            "bss.c",
            packed,
        ] {
            grown(
                &sandbox,
                &format!(
                    r#"kinds in.so 1 -fuse-ld={linker} {flags}; grow in.so out.so; lint in.so out.so; survives out.so
                   [ $(($(size out.so) - $(size in.so))) -lt 4000 ]
                   [ "$(readelf -n in.so)" = "$(readelf -n out.so)" ]
                   [ "$(readelf -Wl out.so | awk '$1 == "LOAD" {{ print $NF }}' | sort -u | wc -l)" = 1 ]"#
                ),
            );
        }
    }
}

#[test]
fn programs_grow_and_survive_every_stripper() {
    need!("ld.gold", "ld.lld", "ld.mold", "eu-strip", "llvm-strip");
    let sandbox = Sandbox::new();
    sandbox.sh(r#"kinds far/libkinds.so 1
        for linker in bfd gold lld mold; do for kind in '-fPIE -pie' '-fno-PIE -no-pie'; do
            gcc -fuse-ld=$linker $kind $T/kinds/program.c far/libkinds.so -o in
            if ./in 2> /dev/null; then exit 1; fi
            elfisolate set-runpath --set '$ORIGIN/far' in -o out; lint in out
            for tool in cp 'strip -o' 'eu-strip -o' 'llvm-strip -o'; do
                if [ "$tool" = cp ]; then cp out final; else $tool final out; fi
                lazy_and_eager 1 ./final
            done
        done; done"#);
}

#[test]
fn a_shared_string_is_not_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; clib in.so 'int my_lib(void) { return 7; }' -Wl,-rpath,lib
        [ "$(readelf -p .dynstr in.so | grep -c ' lib$')" = 0 ]
        elfisolate set-runpath --set /x in.so -o a.so; elfisolate hide --match my_lib in.so -o b.so"#);
    assert_eq!(
        sandbox.sh("./opener local=./a.so my_lib; dynamic RUNPATH a.so; dynamic RUNPATH b.so"),
        "7\n/x\nlib"
    );
}

#[test]
fn code_after_the_headers_is_refused_only_when_room_is_needed() {
    let sandbox = Sandbox::new();
    sandbox.sh("opener; clib in.so 'int a(void) { return 5; } int b(void) { return a(); }' -Wl,--build-id=none -T $T/layout/init-first.ld");
    sandbox.refuses(
        "elfisolate set-soname --suffix longer in.so",
        2,
        &["in.so", "no room", ".init"],
    );
    assert_eq!(
        sandbox.sh("elfisolate hide --match a in.so > /dev/null; ./opener local=isolated/in.so b"),
        "5"
    );
}

#[test]
fn section_headers_may_follow_the_program_headers() {
    need!("python3", "eu-strip", "llvm-strip");
    grown(
        &sandbox(),
        r#"ld -shared --verbose | sed -n '/^=====/,/^=====/{/^=====/d;s/+ SIZEOF_HEADERS/+ 0xc00/;p}' > roomy.ld
        kinds in.so 1 -T roomy.ld; python3 $T/layout/headers-first.py in.so
        grow in.so out.so; lint in.so out.so; survives out.so"#,
    );
}

#[test]
fn program_headers_may_be_in_a_trailing_segment() {
    need!("python3", "llvm-objcopy");
    for first in ["true", "llvm-objcopy --strip-sections"] {
        let script = "python3 $T/layout/headers-last.py in.so; grow in.so out.so; lint in.so out.so; works out.so";
        grown(
            &sandbox(),
            &format!("kinds in.so 1; {first} in.so; {script}"),
        );
    }
}

#[test]
fn section_headers_may_be_absent() {
    need!("llvm-objcopy", "ld.lld");
    let sandbox = sandbox();
    for flags in [
        "-Wl,--hash-style=gnu",
        "-Wl,--hash-style=sysv",
        "-fuse-ld=lld",
    ] {
        grown(
            &sandbox,
            &format!(
                r#"kinds in.so 1 {flags}; llvm-objcopy --strip-sections in.so
               elfisolate hide --prefix dep_ in.so -o hidden.so; works hidden.so
               grow in.so out.so; works out.so; [ $(loads out.so) = $(($(loads in.so) + 1)) ]"#
            ),
        );
    }
    sandbox.says("elfisolate hide --all in.so", 0, &["cross-check skipped"]);
}

#[test]
fn appended_data_stays_last() {
    grown(
        &sandbox(),
        r#"kinds in.so 1; seq 5000 > payload; cat payload >> in.so
        grow in.so out.so; works out.so; tail -c $(size payload) out.so | cmp - payload
        [ $(grep -ac '^4999$' out.so) = 1 ]"#,
    );
}

#[test]
fn thirty_edits_leave_one_segment() {
    need!("ld.lld", "eu-strip", "llvm-strip");
    for linker in ["bfd", "lld"] {
        grown(
            &sandbox(),
            &format!(
                r#"kinds in.so 1 -fuse-ld={linker}; grow in.so out.so
               for n in $(seq 10); do
                   elfisolate set-runpath --add /folder/$n --in-place out.so
                   elfisolate add-version --node NODE_$n --all --in-place out.so
                   elfisolate patchelf --set-soname libname-$n.so --add-needed libm.so.6 out.so
               done
               [ $(loads out.so) = $(($(loads in.so) + 1)) ]; [ $(($(size out.so) - $(size in.so))) -lt 4000 ]
               lint in.so out.so; survives out.so"#
            ),
        );
    }
}

#[test]
fn edits_alternate_with_strip_and_patchelf() {
    need!("eu-strip", "llvm-strip");
    let sandbox = sandbox_with!(TOOLS = "tools");
    grown(
        &sandbox,
        r#"opener; kinds librival.so 2; kinds in.so 1 -g; patchelf=$TOOLS/env/bin/patchelf
        for tool in strip eu-strip llvm-strip "$patchelf --set-rpath /$(seq -s/ 40)"; do
            grow in.so out.so; $tool out.so; works out.so
            elfisolate set-runpath --set /$(seq -s/ 90) --in-place out.so; works out.so
            $tool out.so; works out.so
        done
        for edit in "--set-rpath /$(seq -s/ 40)" "--add-needed libm.so.6" "--set-soname lib$(seq -s- 30).so"; do
            $patchelf $edit in.so; grow in.so out.so; lint in.so out.so; works out.so
        done"#,
    );
}

#[test]
fn a_hard_linked_or_read_only_input_keeps_its_other_name() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "kinds in.so 1; cp in.so before; ln in.so cache.so; chmod 444 in.so; elfisolate hide --all --in-place in.so",
    );
    assert_eq!(
        sandbox.sh("cmp cache.so before; exports in.so; stat -c %a in.so"),
        "444"
    );
}

#[test]
fn an_edit_that_changes_nothing_gives_the_same_bytes() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"kinds libdep.so 2; echo 'V1 { global: *; };' > script
        kinds libin.so 1 -Wl,--no-as-needed libdep.so -Wl,-rpath,'$ORIGIN',--version-script=script
        for command in 'set-soname --name libin.so' 'set-runpath --add $ORIGIN' 'set-runpath --remove /x' 'set-needed --add libdep.so' \
            'add-version --node V1 --all' 'apply-script script' 'hide --prefix none_ --allow-empty'; do
            elfisolate $command libin.so; cmp libin.so isolated/libin.so; rm -r isolated
        done"#);
}

#[test]
fn what_relocates_itself_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.sh("cp /lib64/ld-linux-x86-64.so.2 ld.so; echo 'int main() {}' | gcc -xc - -static-pie -o static");
    sandbox.refuses(
        "elfisolate set-runpath --set /x ld.so",
        2,
        &["relocates itself"],
    );
    sandbox.refuses(
        "elfisolate set-runpath --set /x static",
        2,
        &["relocates itself"],
    );
}

#[test]
fn an_edit_after_patchelf_survives_each_stripper_that_its_input_does() {
    need!("eu-strip", "llvm-strip", "ld.lld", "ld.mold");
    let sandbox = sandbox_with!(TOOLS = "tools");
    sandbox.sh(r#"opener; run() { case $1 in *.so) ./opener local=./$1 probe ;; *) ./$1 ;; esac; }
        for linker in bfd lld mold; do
            kinds in.so 1 -fuse-ld=$linker -Wl,--build-id=none; gcc -DID=1 $T/kinds/{program,kinds}.c -no-pie -fuse-ld=$linker -o in
            for file in in in.so; do
                $TOOLS/env/bin/patchelf --add-rpath /$(seq -s/ 20) --add-needed libm.so.6 $file
                for edit in 'hide --bind-self --runpath /x' "set-needed $(echo --add=lib{dl.so.2,rt.so.1,util.so.1,pthread.so.0,resolv.so.2,anl.so.1})"; do
                    elfisolate $edit $file -o out-$file; [ "$(run out-$file)" = 1 ]
                    for tool in strip eu-strip llvm-strip; do
                        $tool -o s-$file $file && [ "$(run s-$file)" = 1 ] || continue
                        $tool -o s-$file out-$file; [ "$(run s-$file)" = 1 ] || { echo $linker $file $edit $tool; exit 1; }
                    done
                done
            done
        done"#);
}
