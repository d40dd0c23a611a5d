#include "engine/support/paging.h"

#include <sys/mman.h>

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace regraft {
namespace {

constexpr std::size_t kShortestNoted = 4096;
constexpr std::size_t kMostResident = std::size_t{16} << 20U;

class Pager {
 public:
  void add(std::string_view mapping) {
    const std::scoped_lock lock(mutex_);
    sizes_.emplace(mapping.data(), mapping.size());
  }

  void remove(const char* begin) {
    const std::scoped_lock lock(mutex_);
    sizes_.erase(begin);
    read_.erase(begin);
    read_before_.erase(begin);
  }

  void note(std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    const auto later = sizes_.upper_bound(bytes.data());
    if (later == sizes_.begin()) return;
    const auto [begin, size] = *std::prev(later);
    if (!std::less<const char*>()(bytes.data(), begin + size)) return;
    const bool is_repeat = bytes.data() == latest_.data() && bytes.size() == latest_.size();
    if (!is_repeat && resident_ + bytes.size() > kMostResident) evict();
    if (!is_repeat) resident_ += bytes.size();
    latest_ = bytes;
    read_.insert(begin);
  }

 private:
  // Whole mappings, since touching one byte can bring in megabytes around it. And each of them
  // twice, since an operation notes all its operands before it reads the first.
  void evict() {
    read_before_.insert(read_.begin(), read_.end());
    for (const char* const begin : read_before_) {
      ::madvise(const_cast<char*>(begin), sizes_.at(begin), MADV_DONTNEED);
    }
    read_before_ = std::exchange(read_, {});
    resident_ = 0;
  }

  std::mutex mutex_;
  /// Every mapping, by its start.
  std::map<const char*, std::size_t> sizes_;
  /// The mappings that were read since the last eviction, and between that and the one before.
  std::set<const char*> read_;
  std::set<const char*> read_before_;
  std::string_view latest_;
  std::size_t resident_ = 0;
};

// Never destroyed, so that a model may outlive other statics.
Pager& pager() {
  static auto* const instance = new Pager;
  return *instance;
}

}  // namespace

Pageable::Pageable(std::string_view mapping) : begin_(mapping.data()) { pager().add(mapping); }
Pageable::~Pageable() { pager().remove(begin_); }

void note_reading(std::string_view bytes) {
  if (bytes.size() >= kShortestNoted) pager().note(bytes);
}

}  // namespace regraft
