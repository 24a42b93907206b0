//! Kills, full disks and races. strace makes each system call in turn fail, or be the last.

use crate::support::Sandbox;

/// A set in two folders, where a commit renames, adds and removes.
const SET: &str = r#"shared_llvm x 1; shared_user x a; mkdir y; cxxlib y/libb.so -DNAME=b $T/clash/user.cpp x/libLLVM.so.1 -Wl,-rpath,'$ORIGIN/../x'
    mkdir old new; cp -a x y old; cp -a x y new; (cd new; $EDIT)"#;

fn set() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set(
        "EDIT",
        "elfisolate hide --origin llvm --in-place x/liba.so y/libb.so x/libLLVM.so.1",
    );
    sandbox.sh(SET);
    sandbox
}

/// Tampers with the first call of a kind, then the second, and so on until the command gets through.
fn at_each(sandbox: &Sandbox, calls: &str, what: &str, afterwards: impl Fn(i32)) {
    let mut hits = 0;
    for call in calls.split(' ') {
        for n in 1.. {
            let inject = format!(
                "RAYON_NUM_THREADS=1 strace -f -o /dev/null -e inject='?{call}:{what}:when={n}'"
            );
            let status = sandbox
                .run(&format!("rm -rf x y; cp -a old/* .; {inject} $EDIT"))
                .status;
            if status == 0 {
                break;
            }
            hits += 1;
            afterwards(status);
        }
    }
    assert!(hits >= 3, "only {hits} calls were hit");
}

#[test]
fn after_a_kill_every_name_is_whole_and_the_same_command_finishes() {
    need!("strace");
    let sandbox = set();
    at_each(
        &sandbox,
        "rename renameat linkat fsync pwrite64 copy_file_range",
        "signal=KILL",
        |_| {
            sandbox
                .sh("for file in x/* y/*; do cmp -s $file old/$file || cmp $file new/$file; done");
            sandbox.sh("$EDIT; diff -r x new/x; diff -r y new/y");
        },
    );
}

#[test]
fn a_failure_at_any_step_rolls_back() {
    need!("strace");
    let sandbox = set();
    at_each(
        &sandbox,
        "rename renameat pwrite64 copy_file_range ftruncate mkdir",
        "error=ENOSPC",
        |status| {
            assert_eq!(status, 2);
            sandbox.sh("diff -r x old/x; diff -r y old/y");
        },
    );
}

#[test]
fn in_place_syncs_before_it_renames() {
    need!("strace");
    let calls = set().sh("strace -f -y -o log -e fsync,/^rename $EDIT > /dev/null; grep 'new/y*/*libb.so' log | grep -o 'fsync\\|rename' | xargs");
    assert_eq!(calls, "fsync rename");
}

/// Holds the command at its first write of a patch, and waits until it has staged something.
const PAUSED: &str = r#"set -m; strace -D -f -o /dev/null -e inject=copy_file_range:delay_exit=700000:when=1 elfisolate hide --all libx.so & pid=$!
    until compgen -G '.elfisolate-*/spare-*' > /dev/null; do sleep 0.01; done; sleep 0.2"#;

#[test]
fn an_interrupt_removes_what_was_staged() {
    need!("strace");
    let sandbox = Sandbox::new();
    sandbox.sh("kinds libx.so 1");
    sandbox.refuses(&format!("{PAUSED}; kill -TERM $pid; wait $pid"), 143, &[]);
}

#[test]
fn an_input_that_shrinks_is_an_error() {
    need!("strace");
    let sandbox = Sandbox::new();
    sandbox.says(
        &format!("kinds libx.so 1; {PAUSED}; truncate -s 100 libx.so; wait $pid"),
        2,
        &["libx.so", "shrank"],
    );
    assert_eq!(sandbox.sh("ls -A"), "libx.so");
}

#[test]
fn a_full_disk_and_a_read_only_folder_leave_nothing() {
    need!("setpriv");
    let sandbox = Sandbox::new();
    sandbox
        .sh("kinds libx.so 1; cp $(command -v elfisolate) tool; mkdir -m 555 locked; chmod 755 .");
    sandbox.refuses(
        "ulimit -f 4; elfisolate hide --all libx.so",
        2,
        &["libx.so", "free some space"],
    );
    let unprivileged =
        "$([ $EUID != 0 ] || echo setpriv --reuid 65534 --regid 65534 --clear-groups)";
    sandbox.refuses(
        &format!("{unprivileged} ./tool hide --all libx.so -o locked"),
        2,
        &["locked", "permission"],
    );
}

#[test]
fn runs_on_one_output_take_turns() {
    Sandbox::new().sh(r#"shared_llvm x 1; shared_user x a; for tag in a b; do elfisolate hide --origin llvm --tag $tag x/liba.so -o $tag/; done
        for round in 1 2 3 4 5; do
            rm -rf out; pids=; for tag in a b a b; do elfisolate hide --origin llvm --tag $tag x/liba.so -o out/ & pids+=" $!"; done
            for pid in $pids; do wait $pid; done
            for file in $(ls -A out); do cmp -s out/$file a/$file || cmp out/$file b/$file; done
        done; [ -z "$(find . -name '.elfisolate*')" ]"#);
}

#[test]
fn an_output_is_never_an_input_or_a_device() {
    let sandbox = Sandbox::new();
    sandbox.sh("kinds d/libx.so 1; kinds e/libx.so 2; ln d/libx.so hard; ln -s d/libx.so soft; ln -s d alias; mkfifo pipe; tar cf d.tar d");
    for arguments in [
        "d/libx.so -o hard",
        "d/libx.so -o soft",
        "d/libx.so -o alias",
        "soft -o d/../d/libx.so",
        "d -o .",
        "d.tar -o d.tar",
    ] {
        sandbox.refuses(
            &format!("elfisolate hide --all {arguments}"),
            2,
            &["both an input and an output"],
        );
    }
    sandbox.refuses(
        "elfisolate hide --all d/libx.so -o pipe",
        2,
        &["not a regular file"],
    );
    sandbox.refuses(
        "elfisolate hide --all d/libx.so e/libx.so",
        2,
        &["two outputs"],
    );
}

#[test]
fn mode_owner_and_attributes_are_kept() {
    need!("setfattr");
    let sandbox = Sandbox::new();
    sandbox.sh(r#"kinds libx.so 1; chown 77:78 libx.so 2> /dev/null || true; chmod 2750 libx.so; setfattr -n user.mark -v kept libx.so
        facts() { stat -c '%a %u %g' $1; getfattr --only-values -n user.mark $1; }; before=$(facts libx.so)
        elfisolate hide --all libx.so; elfisolate hide --all --in-place libx.so
        [ "$(facts libx.so)" = "$before" ]; [ "$(facts isolated/libx.so)" = "$before" ]"#);
}
