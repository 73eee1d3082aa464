#include <cstdio>
#include <vector>

#include "testing/test.hpp"

namespace {

auto& tests() {
    static std::vector<std::pair<const char*, void (*)()>> all;
    return all;
}

}  // namespace

bool register_test(const char* name, void (*body)()) {
    tests().emplace_back(name, body);
    return true;
}

int main() {
    size_t failed = 0;
    for (auto [name, body] : tests()) {
        try {
            body();
        } catch (const std::exception& error) {
            std::printf("%s failed: %s\n", name, error.what());
            ++failed;
        }
    }
    std::printf("%zu of %zu passed\n", tests().size() - failed, tests().size());
    return failed || tests().empty();
}
