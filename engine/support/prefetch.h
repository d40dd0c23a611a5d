#pragma once

namespace regraft {

/// Asks for memory that will soon be read. Walks over a large graph or file otherwise spend most of
/// their time waiting, since each step learns from the last where to look.
inline void prefetch(const void* address) { __builtin_prefetch(address); }

}  // namespace regraft
