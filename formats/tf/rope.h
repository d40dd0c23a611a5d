#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/tf/wire.h"

namespace regraft::tf {

/// A message being written. It refers to long runs of the source instead of copying them, so
/// weights pass through any number of enclosing messages without being read.
class Rope {
 public:
  std::size_t size() const { return text_.size() + borrowed_size_; }
  void clear();

  /// `bytes` must outlive the rope, and any rope that this one is added to.
  void borrow(std::string_view bytes);
  void add_field(FieldNumber number, std::string_view bytes);
  void add_field(FieldNumber number, const Rope& message);
  /// The tag and length of a field whose contents follow.
  void open_field(FieldNumber number, std::size_t size);

  /// Visits the bytes in order, saying of each run whether it was borrowed.
  void for_each(const std::function<void(std::string_view, bool)>& visit) const;
  std::string flatten() const;

 private:
  struct Loan {
    /// Where in `text_` the bytes belong.
    std::size_t offset;
    std::string_view bytes;
  };

  std::string text_;
  std::vector<Loan> loans_;
  std::size_t borrowed_size_ = 0;
};

}  // namespace regraft::tf
