// Keeps mapped files from piling up in memory. The kernel leaves each page that was touched in the
// process until memory runs short, so reading every weight once would take as much as the model.
#pragma once

#include <cstddef>
#include <string_view>

namespace regraft {

/// While this exists, the pages of a read-only mapping of a file may be given back to the kernel.
/// The bytes stay valid, and are fetched again when they are next touched.
class Pageable {
 public:
  explicit Pageable(std::string_view mapping);
  Pageable(const Pageable&) = delete;
  Pageable& operator=(const Pageable&) = delete;
  ~Pageable();

 private:
  const char* begin_;
};

/// Says that these bytes are being read. Each time that some megabytes of `Pageable` ones have
/// been, the earlier ones are given back. Bytes that lie anywhere else are ignored.
void note_reading(std::string_view bytes);

}  // namespace regraft
