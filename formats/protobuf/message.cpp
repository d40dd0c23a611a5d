#include "formats/protobuf/message.h"

#include <array>
#include <functional>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "formats/io/output.h"

namespace regraft::protobuf {
namespace {

/// A shorter run is cheaper to copy than to keep track of.
constexpr std::size_t kShortestBorrowed = 4096;
/// Growing one string any further would move its bytes again and again.
constexpr std::size_t kLongestOwned = std::size_t{1} << 18U;

bool lies_in(std::string_view whole, std::string_view part) {
  const std::less_equal<> not_after;
  return not_after(whole.begin(), part.begin()) && not_after(part.end(), whole.end());
}

}  // namespace

void Message::add_integer(Tag tag, std::int64_t value) {
  protozero::pbf_writer(tail_).add_int64(tag, value);
}

void Message::add_float(Tag tag, float value) {
  protozero::pbf_writer(tail_).add_float(tag, value);
}

void Message::add_double(Tag tag, double value) {
  protozero::pbf_writer(tail_).add_double(tag, value);
}

void Message::add_string(Tag tag, std::string_view text) {
  add_length(tag, text.size());
  copy(text);
}

void Message::add_message(Tag tag, Message message) {
  add_length(tag, message.size());
  append(std::move(message));
}

void Message::add_borrowed(Tag tag, std::string_view bytes) {
  add_length(tag, bytes.size());
  borrow(bytes);
}

void Message::append(Message other) {
  if (!other.pieces_.empty()) {
    end_piece({});
    pieces_.insert(pieces_.end(), std::make_move_iterator(other.pieces_.begin()),
                   std::make_move_iterator(other.pieces_.end()));
    pieces_size_ += other.pieces_size_;
  }
  copy(other.tail_);
}

std::string Message::str() const {
  std::string bytes;
  bytes.reserve(size());
  for (const Piece& piece : pieces_) bytes.append(piece.owned).append(piece.borrowed);
  bytes += tail_;
  return bytes;
}

void Message::write(Output& output, const Input* input) const {
  for (const Piece& piece : pieces_) {
    output.write(piece.owned);
    if (input != nullptr && lies_in(input->bytes(), piece.borrowed)) {
      output.copy(*input, piece.borrowed);
      input->pass_over(piece.borrowed);
    } else if (!piece.borrowed.empty()) {
      output.write(piece.borrowed);
    }
  }
  output.write(tail_);
}

void Message::add_length(Tag tag, std::size_t length) {
  const Tag key = tag << kWireBits | static_cast<Tag>(Wire::Delimited);
  std::array<char, std::size_t{2} * protozero::max_varint_length> header{};
  int size = protozero::add_varint_to_buffer(header.data(), key);
  size += protozero::add_varint_to_buffer(header.data() + size, length);
  tail_.append(header.data(), size);
}

void Message::copy(std::string_view bytes) {
  if (tail_.size() + bytes.size() > kLongestOwned) end_piece({});
  tail_ += bytes;
}

void Message::borrow(std::string_view bytes) {
  if (bytes.size() < kShortestBorrowed) {
    copy(bytes);
  } else {
    end_piece(bytes);
  }
}

void Message::end_piece(std::string_view borrowed) {
  pieces_size_ += tail_.size() + borrowed.size();
  pieces_.push_back({std::exchange(tail_, {}), borrowed});
}

Message with_string(std::string_view message, Tag tag, std::string_view text) {
  Message result;
  result.add_string(tag, text);
  for (const Field& field : Fields(message)) {
    if (field.tag() != tag) result.add_field(field);
  }
  return result;
}

}  // namespace regraft::protobuf
