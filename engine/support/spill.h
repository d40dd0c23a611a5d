// Moves bytes out of memory, into temporary files that have no name and so vanish with the process.
#pragma once

#include <memory>
#include <stdexcept>
#include <string_view>

namespace regraft {

/// Like any want of memory it is no `Error`, which would only make a pass leave a node alone.
class NoRoomToSpill : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Spilled {
  /// The copy, mapped and `Pageable`.
  std::string_view bytes;
  /// The copy lasts as long as this.
  std::shared_ptr<const void> file;
};

/// Copies the bytes into the folder that `TMPDIR` names, by default /tmp.
Spilled spill(std::string_view bytes);

}  // namespace regraft
