#include "engine/support/parallel.h"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

namespace regraft {
namespace {

/// More of them only wait for memory.
constexpr std::size_t kMostThreads = 8;
/// Fewer do not pay for starting a thread.
constexpr std::size_t kLeastTasksPerThread = 4;

// `hardware_concurrency` would count the cores that `taskset` or a container has ruled out.
std::size_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : kMostThreads;
}

/// Hands out indices in order, up to the first that has failed.
class TaskQueue {
 public:
  TaskQueue(std::size_t first, std::size_t end) : next_(first), end_(end) {}

  void work(Callback<void(std::size_t)> task) {
    while (const std::optional<std::size_t> index = take()) {
      try {
        task(*index);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (*index >= end_) return;
        end_ = *index;
        failure_ = std::current_exception();
      }
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::optional<std::size_t> take() {
    const std::scoped_lock lock(mutex_);
    return next_ < end_ ? std::optional(next_++) : std::nullopt;
  }

  std::mutex mutex_;
  std::size_t next_;
  std::size_t end_;
  std::exception_ptr failure_;
};

}  // namespace

void run_in_parallel(std::size_t first, std::size_t end, Callback<void(std::size_t)> task) {
  const std::size_t threads =
      std::min({usable_cores(), kMostThreads, (end - first) / kLeastTasksPerThread});
  TaskQueue queue(first, end);
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back([&] { queue.work(task); });
  } catch (const std::system_error&) {
    // The threads that could be started do all the work.
  }
  queue.work(task);
  helpers.clear();
  queue.rethrow_failure();
}

}  // namespace regraft
