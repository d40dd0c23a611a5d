// Mapped files that may be cut off by another program without ending this one.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "engine/support/paging.h"

namespace regraft {

/// A whole file, mapped for reading and `Pageable`.
class Mapping {
 public:
  struct Slot;

  /// Throws `std::system_error`.
  Mapping(int descriptor, std::size_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::string_view bytes() const { return bytes_; }
  /// Whether some of the bytes could not be had, and zeros stand in place of all.
  bool has_faulted() const;
  /// Gives the resident pages back to the kernel.
  void evict() const;

 private:
  std::string_view bytes_;
  Slot* slot_;
  std::optional<Pageable> pageable_;
};

/// While one exists, touching a lost page of a `Mapping` gives zeros and not SIGBUS. Any other
/// SIGBUS goes to the host's handler, which is put back when the last guard ends.
class FaultGuard {
 public:
  FaultGuard();
  FaultGuard(const FaultGuard&) = delete;
  FaultGuard& operator=(const FaultGuard&) = delete;
  ~FaultGuard();
};

}  // namespace regraft
