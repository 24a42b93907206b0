// As kinds.c, for what C++ adds: vtables, typeinfo, exceptions, guarded statics and thread_local initialisers.
#include <stdexcept>
#include <vector>

namespace dep {
struct Base {
    virtual ~Base() {}
    virtual int id() const { return 0; }
};
struct Other {
    virtual int other() const { return 0; }
};
struct Derived : Base, Other {
    int id() const override { return ID; }
    int other() const override { return ID; }
};
struct Failure : std::runtime_error {
    Failure() : runtime_error("expected") {}
    virtual int id() const { return ID; }
};

int compute() { return ID; }
Base *make() { return new Derived; }
void fail() { throw Failure(); }
inline int &once() {
    static int value = compute();
    return value;
}
thread_local int perThread = compute();
template <class T> struct Box { static int value; };
template <class T> int Box<T>::value = compute();
} // namespace dep

static int caught() {
    try {
        dep::fail();
    } catch (const dep::Failure &failure) {
        return failure.id();
    }
    return 0;
}

extern "C" int probe() {
    std::vector<dep::Base *> objects{dep::make()};
    int seen[] = {objects[0]->id(), dynamic_cast<dep::Other *>(objects[0])->other(), caught(), dep::once(),
                  dep::perThread, dep::Box<int>::value};
    delete objects[0];
    for (int i = 0; i < 6; i++)
        if (seen[i] != ID)
            return -(i + 1);
    return ID;
}
