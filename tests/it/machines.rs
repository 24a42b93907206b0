//! Every kind of symbol and every command, on each loader, linker and machine.

use crate::support::Sandbox;

/// Shows the capture, hides, and shows it gone in every scope, before and after strip.
const HIDE: &str = r#"
    [ "$($RUN ./opener global=./librival.so local=./libown.so probe)" -lt 0 ]
    elfisolate hide "$SELECT" libown.so > /dev/null
    [ "$(size isolated/libown.so)" = "$(size libown.so)" ]
    [ -z "$(exports isolated/libown.so | grep dep)" ]
    lint libown.so isolated/libown.so
    ${STRIP:-strip} -o stripped.so isolated/libown.so
    for own in isolated/libown.so stripped.so; do
        lazy_and_eager 1 $RUN ./opener global=./librival.so local=./$own probe
        lazy_and_eager '1 2' $RUN ./opener global=./$own probe local=./librival.so probe
    done
    lazy_and_eager 1 $RUN ./opener global=./librival.so deep=./isolated/libown.so probe
    echo 'int probe(void); int main(void) { return probe() != 1; }' | $CC -xc - -xnone $LINK isolated/libown.so -Wl,-rpath,"$PWD/isolated" -o linked
    $RUN ./linked"#;

/// Each editing command on a library and the programs that use it.
const EVERY_COMMAND: &str = r#"
    lib libkinds.so.1 -DID=1 $FLAGS $T/kinds/kinds.c
    $CC -o pie -fPIE -pie $T/kinds/program.c libkinds.so.1 -Wl,-rpath,'$ORIGIN'
    $CC -o fixed -fno-PIE -no-pie $T/kinds/program.c libkinds.so.1 -Wl,-rpath,'$ORIGIN'
    echo 'OLD { global: dep_d*; }; NEW { global: dep_function*; probe; local: *; } OLD;' > script
    while read -r command; do
        rm -rf out
        eval "elfisolate $command -o out/ libkinds.so.1 pie fixed" > /dev/null 2>&1
        lint libkinds.so.1 out/lib*
        for program in pie fixed; do lint $program out/$program; lazy_and_eager 1 $RUN out/$program; done
        ${STRIP:-strip} out/*
        for program in pie fixed; do lazy_and_eager 1 $RUN out/$program; done
    done <<'END'
hide --prefix dep_
hide --private 'libkinds*' --keep-names
rename --all --bind-self --version-node NODE_1 --soname-suffix x --runpath '$ORIGIN:/a/long/way/off'
add-version --node NODE_1 --all
apply-script script
set-soname --suffix other
set-runpath --add /nowhere/in/particular --rpath
set-needed --add $EXTRA
END"#;

fn toolchain(cc: &str, run: &str, strip: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let settings = [
        ("CC", cc),
        ("RUN", run),
        ("STRIP", strip),
        ("FLAGS", "-DGLIBC"),
        ("EXTRA", "libm.so.6"),
        ("LINK", ""),
    ];
    settings
        .iter()
        .for_each(|(name, value)| sandbox.set(name, value));
    sandbox
}

fn hide_c(sandbox: &Sandbox, flags: &str) {
    sandbox.sh(&format!(
        "SELECT=--prefix=dep_ LINK='{flags}'; opener
         lib librival.so -DID=2 $FLAGS $T/kinds/kinds.c; lib libown.so -DID=1 $FLAGS $T/kinds/kinds.c {flags}; {HIDE}"
    ));
}

fn hide_cxx(sandbox: &Sandbox, cxx: &str, flags: &str) {
    sandbox.sh(&format!(
        "SELECT=--prefix=dep:: CXX={cxx} LINK='{flags}'; opener
         cxxlib librival.so -DID=2 $T/kinds/kinds.cpp; cxxlib libown.so -DID=1 $T/kinds/kinds.cpp {flags}; {HIDE}"
    ));
}

const LINKERS: [&str; 4] = ["bfd", "gold", "lld", "mold"];

#[test]
fn glibc_with_each_linker() {
    need!("ld.gold", "ld.lld", "ld.mold", "eu-elflint");
    for linker in LINKERS {
        let sandbox = toolchain("gcc", "", "strip");
        hide_c(&sandbox, &format!("-fuse-ld={linker}"));
        hide_c(
            &sandbox,
            &format!("-fuse-ld={linker} -mtls-dialect=gnu2 -fno-plt"),
        );
        hide_cxx(&sandbox, "g++", &format!("-fuse-ld={linker}"));
        toolchain(&format!("gcc -fuse-ld={linker}"), "", "strip").sh(EVERY_COMMAND);
    }
}

#[test]
fn musl_with_each_linker() {
    need!("musl-gcc", "ld.gold", "ld.lld", "ld.mold", "eu-elflint");
    let mut sandbox = toolchain("musl-gcc", "", "strip");
    sandbox.set("FLAGS", "");
    sandbox.set("EXTRA", "libm.so");
    LINKERS
        .iter()
        .for_each(|linker| hide_c(&sandbox, &format!("-fuse-ld={linker}")));
    sandbox.sh(EVERY_COMMAND);
}

#[test]
fn cxx_on_musl_with_each_linker() {
    need!("musl-gcc", "ld.gold", "ld.lld", "ld.mold", "eu-elflint");
    let Some(runtime) = crate::support::fetch("musl-cxx") else {
        return;
    };
    let mut sandbox = toolchain("musl-gcc", "", "strip");
    // g++ compiles, and musl's driver links. The headers are newer than that libstdc++, by one function.
    sandbox.write(
        "musl-g++",
        r#"g++ -c -fPIC -D__throw_bad_array_new_length=__throw_bad_alloc $(printf '%s\n' "$@" | grep -E '^-D|cpp$') -o x.o
        musl-gcc x.o $(printf '%s\n' "$@" | grep -vE '^-D|cpp$') -Wl,--eh-frame-hdr $RUNTIME"#,
    );
    let libraries = sandbox.sh(&format!(
        "chmod +x musl-g++; echo {runtime}/lib* -Wl,-rpath,{runtime}"
    ));
    sandbox.set("RUNTIME", &libraries);
    for linker in LINKERS {
        let flags = format!("-fuse-ld={linker} {libraries} -Wl,--allow-shlib-undefined");
        hide_cxx(&sandbox, "./musl-g++", &flags);
    }
}

#[test]
fn old_glibcs() {
    need!("eu-elflint");
    for version in ["2.17", "2.28"] {
        let Some(root) = crate::support::fetch(&format!("glibc-{version}")) else {
            return;
        };
        let root = format!("{root}/env/x86_64-conda-linux-gnu/sysroot");
        let cc = format!(
            "gcc --sysroot={root} -B{root}/usr/lib64 -L{root}/usr/lib64 -L{root}/lib64 -Wl,-I,{root}/lib64/ld-linux-x86-64.so.2"
        );
        let sandbox = toolchain(&cc, &format!("env LD_LIBRARY_PATH={root}/lib64"), "strip");
        sandbox.says(
            "opener; LD_DEBUG=libs $RUN ./opener",
            0,
            &[&format!("calling init: {root}/lib64/libc.so.6")],
        );
        hide_c(&sandbox, "");
        sandbox.sh(EVERY_COMMAND);
    }
}

fn cross(triplet: &str, qemu: &str) -> Option<Sandbox> {
    let (cc, qemu) = (format!("{triplet}-gcc"), format!("qemu-{qemu}"));
    // Without the library path, the guest's loader would read this machine's ld.so.cache.
    let run = format!("{qemu} -L /usr/{triplet} -E LD_LIBRARY_PATH=/usr/{triplet}/lib");
    crate::support::has(&[&cc, &qemu, "eu-elflint"])
        .then(|| toolchain(&cc, &run, &format!("{triplet}-strip")))
}

#[test]
fn aarch64_with_each_linker() {
    need!("aarch64-linux-gnu-g++", "ld.lld", "ld.mold");
    let Some(sandbox) = cross("aarch64-linux-gnu", "aarch64") else {
        return;
    };
    // A cross compiler looks for these two only in its own folders.
    sandbox.sh("mkdir tools; ln -s $(command -v ld.lld ld.mold) tools");
    for linker in LINKERS {
        hide_c(&sandbox, &format!("-Btools -fuse-ld={linker}"));
        hide_cxx(
            &sandbox,
            "aarch64-linux-gnu-g++",
            &format!("-Btools -fuse-ld={linker}"),
        );
    }
    hide_c(&sandbox, "-mtls-dialect=trad");
    sandbox.sh(EVERY_COMMAND);
}

macro_rules! machines {
    ($($name:ident: $triplet:literal, $qemu:literal;)*) => {$(
        #[test]
        fn $name() {
            let Some(sandbox) = cross($triplet, $qemu) else { return };
            hide_c(&sandbox, "-Wl,--hash-style=both");
            hide_c(&sandbox, "-Wl,--hash-style=sysv");
            sandbox.sh(EVERY_COMMAND);
            sandbox.sh(concat!("elfisolate check --sysroot /usr/", $triplet, " fixed"));
        }
    )*};
}

machines! {
    i686: "i686-linux-gnu", "i386";
    armv7: "arm-linux-gnueabihf", "arm";
    ppc64le: "powerpc64le-linux-gnu", "ppc64le";
    riscv64: "riscv64-linux-gnu", "riscv64";
    s390x: "s390x-linux-gnu", "s390x";
}

#[test]
fn mips_is_refused_by_name() {
    need!("mips-linux-gnu-ld");
    let sandbox = Sandbox::new();
    sandbox
        .sh("printf '.globl f\\nf: nop\\n' | mips-linux-gnu-as -KPIC -o f.o; mips-linux-gnu-ld -shared f.o -o libf.so");
    sandbox.refuses(
        "elfisolate hide --all libf.so",
        2,
        &["libf.so", "MIPS", "not supported"],
    );
}
