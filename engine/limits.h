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
/// A run may build `kNewNodes + kNewNodesPerNode * nodes` nodes.
inline constexpr std::size_t kNewNodes = 1'000'000;
inline constexpr std::size_t kNewNodesPerNode = 20;

/// Endpoints in the copies that buffer symbols make of a graph for its second and later calls.
inline constexpr std::size_t kCallSiteEndpoints = 5'000'000;
/// Bytes of memory for the endpoints that `regraft analyze buffer-symbols` lists.
inline constexpr std::size_t kReportBytes = std::size_t{1} << 30U;

}  // namespace regraft::limits
