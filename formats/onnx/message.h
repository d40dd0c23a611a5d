#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/onnx/fields.h"

namespace regraft {
class Input;
class Output;
}  // namespace regraft

namespace regraft::onnx {

/// A protobuf message being written. It refers to long runs of bytes without reading them, so
/// weights pass from the input to the output without entering memory.
class Message {
 public:
  void add_integer(std::uint32_t tag, std::int64_t value);
  void add_float(std::uint32_t tag, float value);
  void add_double(std::uint32_t tag, double value);
  void add_string(std::uint32_t tag, std::string_view text);
  void add_message(std::uint32_t tag, Message message);

  // These two may borrow the bytes, which must then outlive the message.
  void add_borrowed(std::uint32_t tag, std::string_view bytes);
  void add_field(const Field& field) { borrow(field.whole()); }

  /// Adds all of another message's fields.
  void append(Message other);

  std::size_t size() const { return pieces_size_ + tail_.size(); }
  std::string str() const;
  /// Bytes that were borrowed from `input` are copied from its file.
  void write(Output& output, const Input& input) const;

 private:
  struct Piece {
    std::string owned;
    /// Follows the owned bytes.
    std::string_view borrowed;
  };

  void add_length(std::uint32_t tag, std::size_t length);
  void copy(std::string_view bytes);
  void borrow(std::string_view bytes);
  void end_piece(std::string_view borrowed);

  std::vector<Piece> pieces_;
  std::size_t pieces_size_ = 0;
  std::string tail_;
};

/// A copy of `message` in which the string field `tag` is `text`. It may borrow from `message`.
Message with_string(std::string_view message, std::uint32_t tag, std::string_view text);

}  // namespace regraft::onnx
