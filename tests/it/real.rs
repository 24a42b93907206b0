//! Real libraries, fetched by package name. comgr compiles a kernel, which needs no GPU.

use crate::support::Sandbox;

/// `kernel COMGR` builds `kernel.so`, which calls the comgr that is loaded before it.
const SETUP: &str = r#"L=usr/lib/x86_64-linux-gnu; export LD_LIBRARY_PATH=$COMGR/$L OURS='isolated/([.]/)?[^/]*$' OTHERS='(LLVM|llvm|clang|comgr|pocl|host)[^/]*$'
    [ -e opener ] || { opener; gcc -c -fPIC $T/real/kernel.c; }
    kernel() { gcc -shared kernel.o "$1" -o kernel.so -Wl,--allow-shlib-undefined; }
    # beside OURS THEIRS WORK: the kernel is the one that the original gives alone, and nothing crosses.
    beside() {
        for scope in 'local local' 'global local' 'global deep'; do set -- "$1" "$2" "$3" $scope
            [ "$(./opener $4=$1 $5=$2 local=./kernel.so $3)" = "$ALONE" ]
            [ "$(./opener $4=$2 $5=$1 local=./kernel.so $3)" = "$ALONE" ]
        done
        [ -z "$(crossings $OURS global=$1 global=$2)$(crossings $OURS global=$2 global=$1)" ]
        elfisolate check --strict $1 $2
    }"#;

fn real(sandbox: &Sandbox, script: &str) -> String {
    sandbox.sh(&format!("{SETUP}\n{script}"))
}

#[test]
fn comgr_and_a_static_llvm_with_either_one_cured() {
    let sandbox = sandbox_with!(COMGR = "comgr", HOST = "host");
    let said = real(
        &sandbox,
        r#"comgr=$COMGR/$L/libamd_comgr.so.2 host=$HOST/libhost.so; kernel $comgr
        ALONE="$(./opener local=./kernel.so kernel_checksum) $(./opener local=$host host_compile)"
        ./opener global=$host local=$comgr 2>&1 || true; elfisolate check $comgr $host || echo status $?
        elfisolate hide --prefix llvm:: $comgr; beside isolated/libamd_comgr.so.2 $host 'kernel_checksum host_compile'
        rm -r isolated; elfisolate hide --prefix llvm:: $host; beside isolated/libhost.so $comgr 'kernel_checksum host_compile'"#,
    );
    assert!(
        said.contains("registered more than once") && said.contains("status 1"),
        "{said}"
    );
}

#[test]
fn comgr_and_pocl_on_one_llvm() {
    let sandbox = sandbox_with!(COMGR = "comgr", POCL = "pocl");
    let said = real(
        &sandbox,
        r#"LD_LIBRARY_PATH+=:$POCL/$L comgr=$COMGR/$L/libamd_comgr.so.2 pocl=$POCL/$L/libpocl.so.2; kernel $comgr
        ALONE=$(./opener local=./kernel.so kernel_checksum)
        ./opener local=$pocl local=$comgr 2>&1 || true; elfisolate check $comgr $pocl; elfisolate check --strict $comgr $pocl || echo status $?
        elfisolate hide --against $pocl $comgr; beside isolated/libamd_comgr.so.2 $pocl kernel_checksum"#,
    );
    assert!(
        said.contains("registered more than once") && said.contains("status 1"),
        "{said}"
    );
}

#[test]
fn condas_comgr_as_a_file_a_folder_and_a_tarball() {
    let sandbox = sandbox_with!(COMGR = "llvm19", CONDA = "conda-comgr", AMD = "amd-llvm");
    real(
        &sandbox,
        r#"comgr=$CONDA/env/lib/libamd_comgr.so.2 twin=$COMGR/$L/libLLVM.so.19.1; kernel $comgr
        ALONE=$(./opener local=$comgr local=./kernel.so kernel_checksum)
        [ -n "$(crossings conda-comgr global=$twin local=$comgr)" ]
        for other in $twin $AMD/librocmllvm.so; do if elfisolate check $comgr $other; then exit 1; fi; done
        elfisolate hide --prefix llvm:: $comgr
        for other in $twin $AMD/librocmllvm.so; do beside isolated/libamd_comgr.so.2 $other kernel_checksum; done
        tar cf env.tar -C $CONDA env; elfisolate hide --origin llvm $CONDA/env -o tree; elfisolate hide --origin llvm --in-place env.tar
        mv tree moved; tar xf env.tar; diff -r --no-dereference env moved
        [ "$(./opener global=$twin local=moved/lib/libamd_comgr.so.2 local=./kernel.so kernel_checksum)" = $ALONE ]"#,
    );
}

#[test]
fn a_static_llvm_14_is_classified_as_a_relink_has_it() {
    let sandbox = sandbox_with!(HOST = "host");
    let left = sandbox.sh(r#"elfisolate hide --origin llvm $HOST/libhost.so > /dev/null; [ $(size isolated/libhost.so) = $(size $HOST/libhost.so) ]
        exports isolated/libhost.so | awk '!/^_Z(T[VTIS]|GV)?Z?(N[KRO]*)?(S[tabsiod]|9__gnu_cxx)/ || /4llvm/'
        elfisolate hide $(sed 's/^/--like=/' $HOST/archives.txt) $HOST/libhost.so > /dev/null
        diff <(exports $HOST/libhost-excluded.so) <(exports isolated/libhost.so)"#);
    assert_eq!(left, "host_compile");
}

#[test]
fn rocms_node_suffix_and_runpath_survive_strippers_and_linkers() {
    need!("eu-strip", "llvm-strip", "ld.gold", "ld.lld", "ld.mold");
    let sandbox = sandbox_with!(COMGR = "comgr");
    real(
        &sandbox,
        r#"kernel $COMGR/$L/libamd_comgr.so.2; ALONE=$(./opener local=./kernel.so kernel_checksum)
        elfisolate add-version --node ROCM_LLVM_15.0 --origin llvm $COMGR/$L/lib{LLVM-15.so.1,amd_comgr.so.2} -o out
        elfisolate set-soname --suffix rocm --only 'libLLVM*' --in-place out/*; elfisolate set-runpath --set '$ORIGIN' --in-place out/*
        lint $COMGR/$L/libamd_comgr.so.2 out/libamd_comgr.so.2
        for tools in 'true bfd' 'strip gold' 'eu-strip lld' 'llvm-strip mold'; do set -- $tools
            rm -rf final; cp -r out final; $1 final/*; readelf -V final/* > versions
            grep -q 'File: libLLVM-15-rocm.so.1' versions; [ $(grep -c 'Name: ROCM_LLVM_15.0' versions) = 2 ]
            echo 'void *LLVMContextCreate(void); void *(*use)(void) = LLVMContextCreate;' > use.c
            gcc -fuse-ld=$2 -DPROGRAM $T/real/kernel.c use.c final/* -Wl,--disable-new-dtags,-rpath,$PWD/final -o program
            [ "$(./program)" = $ALONE ]; readelf -V program | grep -c ROCM_LLVM_15.0
        done"#,
    );
}

#[test]
fn clang_on_a_private_llvm_compiles_to_the_same_bytes() {
    need!("clang");
    Sandbox::new().sh(r#"clang=$(realpath $(command -v clang)); elfisolate hide --origin llvm $clang -o bin/clang
        [ $(ldd bin/clang | grep -c "$PWD/bin/lib\(LLVM\|clang-cpp\)") = 2 ]; [ $(ldd bin/clang | grep -c 'LLVM\|clang-cpp') = 2 ]
        for tool in $clang bin/clang; do $tool -resource-dir $($clang -print-resource-dir) -O2 -DID=1 -c $T/kinds/kinds.cpp -o - | cksum; done | uniq -d | grep -c ."#);
}

#[test]
fn highspy_and_ortools_import_together() {
    let sandbox = sandbox_with!(HIGHS = "highs");
    sandbox.write("both.py", "import importlib, sys\n[importlib.import_module(name) for name in sys.argv[1:]]\nimport highspy\nh = highspy.Highs()\nh.silent()\nx = h.addVariable(ub=4)\nh.maximize(3 * x)\nprint(h.getObjectiveValue())");
    let (install, orders) = (
        "python3 -m pip install -q --no-index --no-compile --find-links $HIGHS --target site",
        [
            "highspy ortools.linear_solver.pywraplp",
            "ortools.linear_solver.pywraplp highspy",
        ],
    );
    sandbox.sh(&format!("{install} highspy ortools"));
    for order in orders {
        sandbox.says(
            &format!("PYTHONPATH=site python3 both.py {order}"),
            1,
            &["undefined symbol"],
        );
    }
    sandbox.says(
        "elfisolate check $HIGHS/{highspy,ortools}-*.whl",
        1,
        &["libhighs.so.1"],
    );
    sandbox.sh(&format!("elfisolate hide --private 'libhighs*' $HIGHS/highspy-1.15.1-*.whl; rm -r site/highspy*; {install} --no-deps isolated/*.whl"));
    for order in orders {
        assert_eq!(
            sandbox.sh(&format!("PYTHONPATH=site python3 both.py {order}")),
            "12.0"
        );
    }
    sandbox.sh("elfisolate check isolated/*.whl $HIGHS/ortools-*.whl");
}

#[test]
fn numpys_own_tests_give_the_same_results() {
    let sandbox = sandbox_with!(NUMPY = "numpy");
    let results = sandbox.sh(r#"elfisolate hide --all --private 'libscipy_openblas*' --private 'libgfortran*' --private 'libquadmath*' $NUMPY/numpy-*.whl >&2
        for wheel in $NUMPY/numpy-*.whl isolated/*.whl; do
            rm -rf site; python3 -m pip install -q --no-index --no-compile --find-links $NUMPY --target site $wheel pytest hypothesis
            PYTHONPATH=site python3 -m pytest -q -m 'not slow' --pyargs ${NUMPY_TESTS:-numpy.linalg numpy.fft} > log || true
            tail -1 log | sed 's/ in .*//'
        done"#);
    let (before, after) = results.split_once('\n').unwrap();
    assert!(before == after && before.contains(" passed"), "{results}");
}
