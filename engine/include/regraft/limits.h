// Bounds that turn runaway input into a clear refusal. docs/limits.md lists them for users.
#pragma once

#include <cstddef>

namespace regraft::limits {

/// Brackets and blocks in a rule file; tuples in a shape; subgraphs in a model.
inline constexpr std::size_t kNesting = 100;
/// Calls of a rule's functions, one inside another.
inline constexpr std::size_t kRecursion = 200;
/// Expressions being evaluated, or parts of a pattern being matched, at one time.
inline constexpr std::size_t kDepth = 1'000;
/// Evaluation and backtracking steps in trying one rule at one node.
inline constexpr std::size_t kSteps = 20'000'000;
/// Elements of a list, or bytes of a string, that a rule makes.
inline constexpr std::size_t kListSize = 4'000'000;
/// Bytes of a tensor that is computed or expanded in memory. One that lies in a file has no limit.
inline constexpr std::size_t kTensorBytes = std::size_t{512} << 20U;

/// A fixpoint may make `kApplications + kApplicationsPerNode * nodes` applications.
inline constexpr std::size_t kApplications = 100'000;
inline constexpr std::size_t kApplicationsPerNode = 8;
/// It may also take `kWork + kWorkPerNode * nodes` steps, which bounds rules that get ever slower.
inline constexpr std::size_t kWork = 50'000'000;
inline constexpr std::size_t kWorkPerNode = 10'000;
/// And this many more for each element of the model's constants.
inline constexpr std::size_t kWorkPerElement = 2;
/// A run may build `kNewNodes + kNewNodesPerNode * nodes` nodes.
inline constexpr std::size_t kNewNodes = 1'000'000;
inline constexpr std::size_t kNewNodesPerNode = 20;
/// Beyond that, the calls of a model may be inlined to this many nodes.
inline constexpr std::size_t kInlinedNodes = 10'000'000;

/// Endpoints in the copies that buffer symbols make of a graph for its second and later calls.
inline constexpr std::size_t kCallSiteEndpoints = 5'000'000;
/// Bytes of memory for the endpoints that `regraft analyze buffer-symbols` lists.
inline constexpr std::size_t kReportBytes = std::size_t{1} << 30U;

}  // namespace regraft::limits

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
