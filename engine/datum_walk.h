// Keeps the work on a rule's data within engine/limits.h.
#pragma once

#include <cstddef>

#include "engine/limits.h"

namespace regraft {

/// Throws `Error` if a list may not have this many elements, or a string this many bytes.
void check_list_size(std::size_t size);

/// Bounds one recursive walk over a datum. Lists share their elements, so a few steps of a rule can
/// make one that is very deep, or exponentially large when walked.
class DatumWalk {
 public:
  /// Lasts while the walk is within a list or a dict of `size` elements.
  class Level {
   public:
    Level(DatumWalk& walk, std::size_t size) : walk_(walk) {
      walk.visited_ += size;
      if (++walk.depth_ > limits::kNesting || walk.visited_ > limits::kSteps) walk.refuse();
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --walk_.depth_; }

   private:
    DatumWalk& walk_;
  };

 private:
  [[noreturn]] void refuse() const;

  std::size_t depth_ = 0;
  std::size_t visited_ = 0;
};

}  // namespace regraft
