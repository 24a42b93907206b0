#!/usr/bin/env bash
# OpenCL's .icd files and Vulkan's JSON name a driver's file.
source "$(dirname "$0")/_fixtures.sh"

giver t/lib/libcl.so.2 api 7
giver t/lib/libvk.so api 8
giver t/lib/libother.so api 9
mkdir -p t/etc/OpenCL/vendors t/share/vulkan/icd.d
echo libcl.so.2 > t/etc/OpenCL/vendors/cl.icd
echo '{"ICD": {"library_path": "../../../lib/libvk.so"}}' > t/share/vulkan/icd.d/vk.json
printer main 'call_in(argv[1], "api")'
exits 0 elfisolate set-soname --suffix jl --only 'lib*' t -o out
prints 7 ./main out/lib/libcl.so.2
prints 8 ./main out/lib/libvk.so
prints -2 ./main out/lib/libother.so
