#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/protobuf/fields.h"

namespace regraft {
class Input;
class Output;
}  // namespace regraft

namespace regraft::protobuf {

/// A protobuf message being written. It refers to long runs of bytes without reading them, so
/// weights pass from the input to the output without entering memory.
class Message {
 public:
  void add_integer(Tag tag, std::int64_t value);
  void add_float(Tag tag, float value);
  void add_double(Tag tag, double value);
  void add_string(Tag tag, std::string_view text);
  void add_message(Tag tag, Message message);

  // These three may borrow the bytes, which must then outlive the message.
  void add_borrowed(Tag tag, std::string_view bytes);
  void add_field(const Field& field) { borrow(field.whole()); }
  void add_fields(std::string_view message) { borrow(message); }

  /// Adds all of another message's fields.
  void append(Message other);

  std::size_t size() const { return pieces_size_ + tail_.size(); }
  std::string str() const;
  /// Bytes that were borrowed from `input`, if there is one, are copied from its file.
  void write(Output& output, const Input* input) const;

 private:
  struct Piece {
    std::string owned;
    /// Follows the owned bytes.
    std::string_view borrowed;
  };

  void add_length(Tag tag, std::size_t length);
  void copy(std::string_view bytes);
  void borrow(std::string_view bytes);
  void end_piece(std::string_view borrowed);

  std::vector<Piece> pieces_;
  std::size_t pieces_size_ = 0;
  std::string tail_;
};

/// A copy of `message` in which the string field `tag` is `text`. It may borrow from `message`.
Message with_string(std::string_view message, Tag tag, std::string_view text);

}  // namespace regraft::protobuf
