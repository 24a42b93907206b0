// Exceptions in both directions, and the rest of what C++ shares. The first call is the one that throws.
#include <exception>
#include <functional>
#include <iostream>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <thread>

void fail();
void call_back(const std::function<void()> &callback);
int in_thread();
void greet();

#ifdef LIBRARY
static int caught_at_start = [] {
    try { throw 1; } catch (int one) { return one; }
}();

void fail() { throw std::runtime_error("outward"); }

void call_back(const std::function<void()> &callback) {
    struct Guard { ~Guard() { std::cout << "unwinding" << std::uncaught_exceptions() << ' '; } } guard;
    callback();
}

int in_thread() {
    static std::once_flag once;
    int result = 0;
    std::thread([&] { std::call_once(once, [&] { result = caught_at_start; }); }).join();
    return result;
}

void greet() { std::cout << "greeting"; }
#else
int main() {
    try { fail(); } catch (const std::exception &error) { std::cout << error.what() << ' '; }
    try { call_back([] { throw std::logic_error("through"); }); } catch (const std::logic_error &error) { std::cout << error.what() << ' '; }
    std::ostringstream text;
    auto *old = std::cout.rdbuf(text.rdbuf());
    greet();
    std::cout.rdbuf(old);
    std::cout << std::uncaught_exceptions() << ' ' << in_thread() << " <" << text.str() << ">\n";
}
#endif
