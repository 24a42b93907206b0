#!/usr/bin/env bash
# A name belongs to its outermost scope, and a template's instantiation also to its arguments.
source "$(dirname "$0")/../prelude.sh"
source "$ROOT/tests/scenarios/classify/_names.sh"

cat > table <<'EOF'
llvm         owner          _ZN4llvm7msgpack6Reader4readEv
llvm         owner          _ZN5clang4Decl4dumpEv
llvm         owner          LLVMContextCreate
llvm         owner          isl_ctx_alloc
null         null           clang_createIndex
null         null           mlirContextCreate
null         null           LLVMPY_Link
llvm         instantiation  weak:_ZNSt6vectorIN4llvm5ValueESaIS1_EE5clearEv
llvm         instantiation  weak:_ZN5mylib3runIN4llvm6ModuleEEEvRT_
null         null           weak:_ZN5mylib3runIiEEvRN4llvm6ModuleE
null         null           _ZN5mylib3runERN4llvm6ModuleE
cxx-runtime  owner          weak:_ZNSt6vectorIiSaIiEE5clearEv
msgpack      owner          weak:_ZN7msgpack2v14zone5clearEv
msgpack      owner          msgpack_zone_new
ck           owner          weak:_ZN2ck6kernelINS_4GemmIDF16_DF16bDB8_NS_8SequenceIJLi4ELin1EEEELb1EEEEEvT_
ck           instantiation  weak:_ZNSt10unique_ptrIN7ck_tile4GemmIDF16_EESt14default_deleteIS2_EED2Ev
protobuf     owner          _ZN6google8protobuf7Message5ClearEv
null         null           _ZN6google10LogMessageD1Ev
abseil       owner          _ZN4absl12lts_202401165Mutex4LockEv
fmt          owner          _ZN3fmt3v107vformatEv
spdlog       owner          _ZN6spdlog3getEv
boost        owner          _ZN5boost6system1fEv
nlohmann     owner          _ZN8nlohmann4json1fEv
pybind11     owner          _ZN8pybind116detail1fEv
zstd         owner          ZSTD_compress
zlib         owner          inflate
null         null           inflate_balloon
openssl      owner          EVP_sha256
EOF
mapfile -t names < <(awk '{ print $3 }' table)
library_of "${names[@]}"

exits 0 elfisolate inspect --list --json libx.so
diff <(sed 's/weak://' table | tr -s ' ' | sort) \
    <(json '.files[0].symbols[] | "\(.origin) \(.evidence) \(.name)"' | sort)
