// `TEST(name) { EXPECT(condition); }`, in a file named `*.test.cpp` beside the code that it tests.
#pragma once

#include <stdexcept>
#include <string>

bool register_test(const char* name, void (*body)());

#define TEST(name)                                                    \
    static void name();                                               \
    static const bool name##_registered = register_test(#name, name); \
    static void name()

#define EXPECT(...)     \
    if (!(__VA_ARGS__)) \
    throw std::logic_error(__FILE__ ":" + std::to_string(__LINE__) + ": expected " #__VA_ARGS__)
