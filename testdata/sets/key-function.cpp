#include "probe.h"

#include <typeinfo>

namespace dep {
struct Engine {
    Engine();
    virtual ~Engine();
    virtual int maker() const;
};
#ifdef DEFINES
Engine::Engine() {}
Engine::~Engine() {}
int Engine::maker() const { return member_id; }
#endif
}

static void *make() { return new dep::Engine; }
static long is_engine(Give *give) { return typeid(*static_cast<dep::Engine *>(give())) == typeid(dep::Engine); }
static Give *volatile opaque_make = make;

ENROL(engine, "callee engine", 0, 0, is_engine, make)
CALLEE(engine_maker, static_cast<dep::Engine *>(opaque_make())->maker())
ADDRESS(engine_type, &typeid(dep::Engine))
