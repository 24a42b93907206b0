// One link of a chain of C++ libraries, built as link.c is. Exceptions, types and statics cross the links.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <typeinfo>

#define JOIN(a, b) a##_##b
#define NAMED(a, b) JOIN(a, b)

namespace chain {
struct Noisy {
    explicit Noisy(const char *what) : what(what) { std::printf("%d: made %s\n", id, what); }
    ~Noisy() { std::printf("%d: gone %s\n", id, what); }
    const char *what;
    int id = next_id();
    static int next_id() {
        static int count;
        return ++count;
    }
};
struct Shape {
    virtual ~Shape() {}
};
template <int N> struct Polygon : Shape {};
struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};
inline thread_local std::string trail = "start";

namespace SELF {
Noisy global("a global");
Shape *make() { return new Polygon<3>; }
void descend();
} // namespace SELF

#ifdef NEXT
namespace NEXT {
Shape *make();
void descend();
} // namespace NEXT
#endif

void SELF::descend() {
    Noisy guard("a frame");
    trail += std::to_string(ID);
#ifdef NEXT
    Shape *shape = NEXT::make();
    std::printf("%d: cast %d %d\n", ID, dynamic_cast<Polygon<3> *>(shape) != nullptr, typeid(*shape) == typeid(Polygon<3>));
    delete shape;
    try {
        NEXT::descend();
    } catch (const Failure &failure) {
        std::printf("%d: passing on %s\n", ID, failure.what());
        throw;
    }
#else
    throw Failure(trail);
#endif
}
} // namespace chain

extern "C" void NAMED(SELF, report)() {
    try {
        chain::SELF::descend();
    } catch (const std::exception &failure) {
        std::printf("%d: caught %s after %s\n", ID, failure.what(), chain::trail.c_str());
    }
}
