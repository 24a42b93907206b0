// Build with -DNAME=word against the real msgpack headers. It returns the size of a fresh buffer's allocation, which
// an inline function takes from the macro MSGPACK_SBUFFER_INIT_SIZE: two builds give one name two meanings.
#define MSGPACK_NO_BOOST
#include <malloc.h>
#include <msgpack.hpp>

extern "C" int NAME() {
    msgpack::sbuffer buffer(0);
    msgpack::pack(buffer, std::vector<int>{1, 2, 3});
    msgpack::object_handle copy = msgpack::unpack(buffer.data(), buffer.size());
    return copy.get().as<std::vector<int>>().size() == 3 ? malloc_usable_size(buffer.data()) / 1000 : -1;
}
