//! Folders, wheels and tarballs, in and out.

use crate::support::Sandbox;

/// An install prefix with one of everything.
const PREFIX: &str = r#"opener; shared_llvm p/lib 1; shared_user p/lib a; static_user b 2
    mv p/lib/libLLVM.so.1 p/lib/libLLVM.so.1.0; ln -s libLLVM.so.1.0 p/lib/libLLVM.so.1; ln -s libLLVM.so.1 p/lib/libLLVM.so
    mkdir -p p/{bin,share/empty,debug} p/share/$(seq -s- 50); ln -s ../lib/libLLVM.so.1.0 p/share/llvm; ln -s missing p/share/dangling
    echo 'int a_version(), printf(const char *, ...); int main() { printf("%d", a_version()); }' | gcc -xc - -xnone p/lib/liba.so -Wl,-rpath,'$ORIGIN/../lib' -o p/bin/tool
    cp libb.so p/share/$(seq -s- 50)/no-extension; ln p/lib/liba.so p/lib/liba-again.so
    seq 9 > p/share/Tensile.dat; ln p/share/Tensile.dat p/share/linked.dat; echo 'INPUT(liba.so)' > p/lib/libscript.so
    gcc -c -DID=1 $T/kinds/kinds.c -o p/lib/object.o; objcopy --only-keep-debug libb.so p/debug/libb.debug
    cp libb.so p/lib/kernel.hsaco; printf '\xe0' | dd of=p/lib/kernel.hsaco bs=1 seek=18 conv=notrunc status=none
    chmod 640 p/share/Tensile.dat; chmod 555 p/lib/liba.so; chmod 750 p/share; find p -exec touch -hd '2001-02-03 04:05' {} +
    listing() { (cd $1; find . -printf '%p %y %m %n %T@ %l\n' | sed 's/-own//g' | LC_ALL=C sort); }"#;

#[test]
fn a_folder_comes_out_as_the_same_tree_and_can_move() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(r#"{PREFIX}
        elfisolate hide --origin llvm --tag own p; diff <(listing p) <(listing isolated/p)
        for file in lib/object.o lib/kernel.hsaco lib/libscript.so debug/libb.debug bin/tool; do cmp p/$file isolated/p/$file; done
        cp -a p q; elfisolate hide --origin llvm --tag own --in-place q; diff -r --no-dereference q isolated/p
        elfisolate hide --origin llvm --tag own p; mv isolated/p moved"#));
    sandbox.says(
        "./opener global=./libb.so local=p/lib/liba.so",
        134,
        &["registered more than once"],
    );
    let links = sandbox.sh(
        "rm -r p; readlink moved/lib/libLLVM.so moved/lib/libLLVM-own.so.1 moved/share/llvm | xargs; moved/bin/tool",
    );
    assert_eq!(
        links,
        "libLLVM-own.so.1 libLLVM-own.so.1.0 ../lib/libLLVM-own.so.1.0\n1"
    );
    assert_eq!(
        sandbox.sh(
            "./opener global=./libb.so local=moved/lib/liba.so local=$(echo moved/share/1*/no*) a_version b_version"
        ),
        "1 2"
    );
}

#[test]
fn globs_choose_the_members() {
    let sandbox = Sandbox::new();
    sandbox.sh(PREFIX);
    sandbox.refuses(
        "elfisolate hide --origin llvm --exclude 'liba*' p",
        1,
        &["liba", "stranded"],
    );
    sandbox.sh("elfisolate hide --origin llvm --include share p; cmp {isolated/,}p/lib/liba.so; [ -z \"$(exports isolated/p/share/1*/no* | grep 4llvm)\" ]");
    sandbox.sh("head -c 3000 libb.so > p/lib/cut.so; rm -r isolated");
    sandbox.refuses(
        "elfisolate hide --origin llvm p",
        2,
        &["p/lib/cut.so", "truncated", "--exclude"],
    );
    sandbox.sh("elfisolate hide --origin llvm --exclude cut.so p; cmp {isolated/,}p/lib/cut.so");
}

#[test]
fn a_private_copy_from_outside_is_brought_into_each_kind_of_package() {
    need!("zip", "unzip");
    let sandbox = Sandbox::new();
    sandbox.sh(r#"opener; shared_llvm system 1; mkdir -p p/x-1.dist-info; touch p/x-1.dist-info/RECORD
        for x in a d; do cxxlib p/$x/lib$x.so -DNAME=$x $T/clash/user.cpp system/libLLVM.so.1; done
        tar czf p.tar.gz p; (cd p; zip -qr ../p.whl .)
        for input in p p.tar.gz p.whl; do elfisolate hide --origin llvm --library-path system $input; done
        rm -r system p; mv isolated/p folder; tar xf isolated/p.tar.gz; unzip -q isolated/p.whl -d wheel"#);
    for tree in ["folder", "p", "wheel"] {
        assert_eq!(
            sandbox.sh(&format!(
                "./opener local={tree}/d/libd.so local={tree}/a/liba.so a_contexts d_contexts"
            )),
            "1 2"
        );
    }
}

#[test]
fn tarballs_keep_order_and_metadata_and_are_reproducible() {
    need!("zstd", "xz");
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        r#"{PREFIX}
        elfisolate hide --origin llvm --tag own p -o tree
        members() {{ tar tvf $1 | awk '{{ $3 = ""; print }}' | sed 's/-own//g'; }}
        for kind in 'tar gnu' 'tar.gz pax' 'tar.zst gnu' 'tar.xz pax'; do set -- $kind
            tar caf p.$1 --format=$2 --owner=packager:77 -C p .
            elfisolate hide --origin llvm --tag own p.$1; elfisolate hide --origin llvm --tag own p.$1 -o again.$1
            cmp isolated/p.$1 again.$1; diff <(members p.$1) <(members again.$1)
            mkdir $1; tar xf again.$1 -C $1; diff -r --no-dereference tree $1
            elfisolate hide --origin ck --allow-empty p.$1; cmp p.$1 isolated/p.$1
        done"#
    ));
    sandbox.says(
        "elfisolate inspect p.tar.zst",
        0,
        &["p.tar.zst/lib/liba", "hide --origin llvm p.tar.zst"],
    );
    sandbox.says(
        "elfisolate check p.tar.xz libb.so",
        1,
        &["p.tar.xz/lib/libLLVM"],
    );
    sandbox.sh("rm -r isolated; head -c -9 p.tar.gz > cut.tar.gz");
    sandbox.refuses(
        "elfisolate hide --origin llvm cut.tar.gz",
        2,
        &["cut.tar.gz", "tarball"],
    );
}

#[test]
fn archives_that_escape_or_explode_are_refused() {
    need!("python3", "zstd");
    let sandbox = Sandbox::new();
    sandbox.write(
        "make.py",
        r#"
import io, tarfile, zipfile
library = open("libx.so", "rb").read()
def tar(name, *members):
    with tarfile.open(name, "w") as archive:
        for path, kind, link in members:
            info = tarfile.TarInfo(path)
            info.type, info.linkname, info.size = kind, link, 0 if link else len(library)
            archive.addfile(info, io.BytesIO(library))
F, S, H = tarfile.REGTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE
tar("up.tar", ("a/../../libx.so", F, ""))
tar("absolute.tar", ("/nonexistent/libx.so", F, ""))
tar("through.tar", ("link", S, ".."), ("link/libx.so", F, ""))
tar("chained.tar", ("a/b", S, ".."), ("c", S, "a/b/.."), ("c/libx.so", F, ""))
tar("onto.tar", ("libx.so", S, "../victim"), ("libx.so", F, ""))
tar("hard.tar", ("libx.so", H, "../victim"))
with zipfile.ZipFile("up.whl", "w") as wheel:
    wheel.writestr("x-1.dist-info/RECORD", "")
    wheel.writestr("../libx.so", library)
"#,
    );
    sandbox.sh("kinds libx.so 1; python3 make.py; mkdir scratch; truncate -s 1200M zeros; tar cf - zeros | zstd -q > bomb.tar.zst; rm zeros");
    for name in [
        "up.tar",
        "absolute.tar",
        "through.tar",
        "chained.tar",
        "onto.tar",
        "hard.tar",
        "up.whl",
    ] {
        sandbox.refuses(
            &format!("TMPDIR=scratch elfisolate hide --all {name}"),
            2,
            &[name, "escape"],
        );
    }
    sandbox.refuses(
        "TMPDIR=scratch elfisolate hide --all bomb.tar.zst",
        2,
        &["past the limit"],
    );
}

/// A wheel with a module, its library three times over, data and a signature.
pub const WHEEL: &str = r#"mkdir -p w/sample w/sample-1.dist-info; touch w/sample/__init__.py; seq 20000 > w/sample/'data, 1.txt'
    printf 'Metadata-Version: 2.1\nName: sample\nVersion: 1\n' > w/sample-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: cp38-abi3-linux_x86_64\n' > w/sample-1.dist-info/WHEEL
    kinds outside/libkinds.so.1 1; lib w/sample/native.abi3.so $T/wheel/module.c outside/libkinds.so.1 -Wl,-rpath,'$ORIGIN'
    wheel=sample-1-cp38-abi3-linux_x86_64.whl; export PATH=$PATH:$TOOLS/env/bin
    answer() { rm -rf site; pip install -q --disable-pip-version-check --no-index --target site $1 2> /dev/null; PYTHONPATH=site python3 -c 'from sample import native; print(native.answer)'; }"#;

#[test]
fn a_wheel_comes_out_installable_with_a_right_record() {
    need!("zip", "unzip");
    let sandbox = sandbox_with!(TOOLS = "tools");
    let script = format!(
        r#"{WHEEL}
        for name in so so.1 so.1.2; do cp outside/libkinds.so.1 w/sample/libkinds.$name; done; rm -r outside
        wheel pack w > /dev/null; unzip -qo $wheel -d w; rm $wheel; touch w/sample-1.dist-info/RECORD.jws; (cd w; zip -q1r -fz ../$wheel .)
        elfisolate hide --private 'libkinds*' --tag own $wheel > /dev/null
        wheel unpack isolated/$wheel -d checked > /dev/null; answer isolated/$wheel
        [ $(wc -l < checked/*/*info/RECORD) = $(find checked -type f | wc -l) ]
        cmp site/sample/libkinds{{.so,-own.so.1}}; ls site/sample | grep '[.]so' | LC_ALL=C sort | xargs
        diff <(unzip -v $wheel | awk '/data,/ {{ print $3, $7 }}') <(unzip -v isolated/$wheel | awk '/data,/ {{ print $3, $7 }}')
        unzip -Z isolated/$wheel | awk '/native/ {{ print $1 }}'"#
    );
    let outcome = sandbox.run(&script);
    assert_eq!(
        outcome.out,
        "1\nlibkinds-own.so.1 libkinds-own.so.1.2 libkinds.so native.abi3.so\n-rwxr-xr-x",
        "{}",
        outcome.err
    );
    assert!(
        outcome.err.contains("RECORD.jws no longer holds"),
        "{}",
        outcome.err
    );
}

#[test]
fn a_wheel_with_more_members_than_plain_zip_holds() {
    need!("python3");
    let sandbox = Sandbox::new();
    sandbox.sh(r#"kinds libx.so 1; python3 -c '
import zipfile
with zipfile.ZipFile("x.whl", "w") as wheel:
    for name in [*map(str, range(66000)), "x-1.dist-info/RECORD"]: wheel.writestr(name, "")
    wheel.write("libx.so")'; elfisolate hide --all x.whl"#);
    assert_eq!(sandbox.sh("python3 -c 'import zipfile; z = zipfile.ZipFile(\"isolated/x.whl\"); print(len(z.namelist()), z.testzip())'"), "66002 None");
}

#[test]
fn colour_needs_a_terminal_and_follows_no_color() {
    need!("script");
    let sandbox = Sandbox::new();
    sandbox.sh("kinds libx.so 1");
    let has_colour = |command: &str| {
        sandbox
            .sh(&format!(
                "unset NO_COLOR CLICOLOR CLICOLOR_FORCE; export TERM=xterm; {command}"
            ))
            .contains('\x1b')
    };
    assert!(has_colour(
        "script -qec 'elfisolate hide --all libx.so' /dev/null"
    ));
    assert!(!has_colour(
        "NO_COLOR=1 script -qec 'elfisolate hide --all libx.so' /dev/null"
    ));
    assert!(!has_colour("elfisolate hide --all libx.so 2>&1"));
}

/// `chain DIR FLAG...`: libtop.so, whose `top` calls `dep_f` of libdep.so.1.2 through the link libdep.so.1.
const CHAIN: &str = r#"opener; chain() {
    clib $1/libdep.so.1 'int dep_f(void) { return 7; }'; mv $1/libdep.so.1{,.2}; ln -s libdep.so.1.2 $1/libdep.so.1
    clib $1/libtop.so 'int dep_f(void); int top(void) { return dep_f(); }' $1/libdep.so.1 "${@:2}" -Wl,-rpath,'$ORIGIN'; }"#;

#[test]
fn users_reach_the_edited_member_and_not_the_original() {
    for script in [
        "chain p -Wl,-rpath,$PWD/build; cp -r p build; elfisolate hide --match dep_f p -o out",
        "chain p; elfisolate hide --match dep_f p/libtop.so p/libdep.so.1.2 -o out",
        "chain p; ln -sf $PWD/p/libdep.so.1.2 p/libdep.so.1; elfisolate rename --match dep_f p -o out",
        "chain p; ln -sf $PWD/p/libdep.so.1.2 p/libdep.so.1; elfisolate set-soname --suffix r --only 'libdep*' p -o out",
        "chain p; elfisolate patchelf --replace-needed libdep.so.1 $PWD/p/libdep.so.1.2 p/libtop.so; elfisolate hide --match dep_f p -o out",
    ] {
        assert_eq!(
            Sandbox::new().sh(&format!(
                "{CHAIN}; {{ {script}; }} >&2; ./opener local=out/libtop.so top"
            )),
            "7",
            "{script}"
        );
    }
    let staged = "chain s/lib; ln -sf /lib/libdep.so.1.2 s/lib/libdep.so.1; elfisolate set-soname --suffix r --sysroot s --in-place s >&2";
    assert_eq!(
        Sandbox::new().sh(&format!("{CHAIN}; {staged}; readlink s/lib/libdep-r.so.1")),
        "/lib/libdep-r.so.1.2"
    );
}

#[test]
fn each_processors_build_is_edited_alike() {
    let sandbox = Sandbox::new();
    sandbox
        .sh(&format!("{CHAIN}; chain p; clib p/glibc-hwcaps/x86-64-v2/libdep.so.1 'int dep_f(void) {{ return 8; }}'"));
    for edit in [
        "hide --match dep_f",
        "hide --private 'libdep*'",
        "set-soname --suffix r --only 'libdep*'",
    ] {
        let run = "./opener local=out/libtop.so top";
        let script = format!(
            "rm -rf out; elfisolate {edit} p -o out >&2; dynamic RUNPATH out/libtop.so; {run}; rm -r out/glibc-hwcaps; {run}"
        );
        assert_eq!(sandbox.sh(&script), "$ORIGIN\n8\n7", "{edit}");
    }
}

#[test]
fn a_tarballs_hard_link_follows_a_renamed_symbolic_link() {
    let script = "giver t/libx.so.1.2 f 1 -Wl,-soname,libx.so.1; ln -s libx.so.1.2 t/libx.so.1; ln -P t/libx.so.1 t/z; tar --sort=name -cf t.tar t
        elfisolate set-soname --suffix y t.tar > /dev/null; tar -C isolated -xf isolated/t.tar; dynamic SONAME isolated/t/z";
    assert_eq!(Sandbox::new().sh(script), "libx-y.so.1");
}

#[test]
fn an_output_folder_within_the_input_is_said_to_be_left_out() {
    Sandbox::new().says(
        "giver t/lib/liba.so f 1; giver t/libb.so f 1; elfisolate hide --all t -o t/lib",
        0,
        &["t/lib: it is the output"],
    );
}
