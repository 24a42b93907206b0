// Constructs whose mangling is rare, or whose spelling demanglers disagree on.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

namespace rare {
struct A {
    int field;
    void method() const volatile & {}
    void moved() && noexcept {}
    static int plain(int) { return 0; }
    template <class T> operator T() const { return T(); }
    template <class T> bool operator<(T) const { return true; }
    void *operator new[](std::size_t size) { return ::operator new(size); }
    struct { void unnamed() {} } member;
};
struct B : virtual A { B(int) {} virtual ~B() {} };
struct C : B { using B::B; ~C() override {} };
enum class Colour { red, green };
template <class...> struct List {};
template <auto> struct Value {};

void declarators(void (*)(int), int (&)[3], int (*)[2][3], void (*const (&)[2])(), int A::*, void (A::*)() const &,
                 void (*(*)(int))(char), void (*)() noexcept, void (A::*)() const noexcept, const volatile char *__restrict *) {}
void builtins(__int128, char8_t, char16_t, wchar_t, long double, _Complex double, decltype(nullptr), ...) {}
void vectors(float __attribute__((vector_size(16)))) {}
void values(Value<-3>, Value<7ul>, Value<'x'>, Value<true>, Value<Colour::green>, Value<&A::field>, Value<&A::plain>,
            Value<&A::method>, Value<nullptr>, List<List<>, List<List<int>>>) {}
std::string tagged() { return {}; }
unsigned long long operator""_km(unsigned long long value) { return value; }
auto [first, second] = std::pair(1, 2);
inline thread_local std::string per_thread = tagged();

template <class T> void (*returns_function(T))(T) { return nullptr; }
template <class T> const T &reference(const T &value) { return value; }
template <class... T> void forward(T &&...) {}
template <class... T, class U> void empty_first(U, List<T...>, T...) {}
template <class... T> auto fold(T... t) -> decltype((t + ...) + (1 * ... * t) + sizeof...(T)) { return 0; }
template <class T> auto operators(T t) -> decltype(t > 1 ? -t : t++ + --t * (t << 2)) { return t; }
template <class T> auto casts(T t) -> decltype(static_cast<long>(t) + (int)t + T(t) + T{t} + sizeof(T) + sizeof t) { return 0; }
template <class T> auto members(T *t) -> decltype(t->field + t[0].field + T::plain(1), new T, new T(*t), delete t) {}
template <class T> std::enable_if_t<std::is_integral<T>::value && !std::is_same_v<T, bool>> enabled(T) {}
template <template <class...> class Of, int N> void nested(Of<int>, char (&)[N + 1]) {}
template <class T> inline int &local(T) {
    static int count = [](auto value, auto &&...) { return int(value); }(T(), 1);
    struct Inner { static int get() { return count; } };
    Inner::get();
    return count;
}

inline void containers() {
    std::vector<std::unique_ptr<A>> list(1);
    std::sort(list.begin(), list.end(), [](const auto &a, const auto &b) { return a < b; });
    std::map<std::string, std::function<int(int)>> table;
    table["a"] = [](int value) { return value; };
    std::visit([](auto &&) {}, std::variant<int, std::string>());
    std::apply([](auto...) {}, std::tuple_cat(std::tuple(1), std::tuple('c', 2.0)));
}

void use() {
    A a;
    char text[3];
    a.method(), A().moved(), int(a), a < 1, a.member.unnamed(), new A[1], C(1), per_thread.size(), (void)first;
    returns_function(1), reference("text"), reference<const int>(1), forward(), forward(a, 1, text), empty_first<>(1, List<>());
    fold(1, 2l), operators(1), casts(1), members(&a), enabled(1), nested<List, 2>(List<int>(), text), local(1.0);
    containers();
}
}
