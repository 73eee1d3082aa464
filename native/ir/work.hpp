// How much an anytime kernel may do. It counts work, so that its result depends on no clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace qutuner {

class Work {
public:
    using Clock = std::chrono::steady_clock;

    // `effort` is in nominal milliseconds. Giving a run's `stop()` back repeats that run with no deadline.
    explicit Work(double effort, int64_t stop = 0, std::optional<double> seconds = std::nullopt)
        : allowance(1000 * effort), planned_stop(stop) {
        if (seconds) deadline = Clock::now() + std::chrono::microseconds(int64_t(1e6 * *seconds));
    }

    const double allowance;  // In nominal microseconds, as is `done`.
    double done = 0;
    int64_t rewrites = 0;  // That a walk has made, sideways and uphill too.

    bool has_deadline() const { return deadline.has_value(); }
    double left() const { return allowance - done; }
    // A checkpoint. Once it says yes, the kernel ends as soon as it has a result.
    bool is_cut_short() {
        if (!stopped) stopped = ++checkpoints == planned_stop || (deadline && Clock::now() >= *deadline);
        return stopped;
    }
    bool goes_on(double share = 1) { return done < share * allowance && !is_cut_short(); }
    // The checkpoint at which it was cut short, or 0.
    int64_t stop() const { return stopped ? checkpoints : 0; }

private:
    int64_t planned_stop, checkpoints = 0;
    bool stopped = false;
    std::optional<Clock::time_point> deadline;
};

}  // namespace qutuner
