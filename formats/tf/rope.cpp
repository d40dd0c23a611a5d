#include "formats/tf/rope.h"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

namespace regraft::tf {

void Rope::clear() {
  text_.clear();
  loans_.clear();
  borrowed_size_ = 0;
}

void Rope::borrow(std::string_view bytes) {
  constexpr std::size_t kShortestLoan = 64;
  const bool continues = !loans_.empty() && loans_.back().offset == text_.size() &&
                         loans_.back().bytes.data() + loans_.back().bytes.size() == bytes.data();
  if (continues) {
    std::string_view& last = loans_.back().bytes;
    last = {last.data(), last.size() + bytes.size()};
  } else if (bytes.size() >= kShortestLoan) {
    loans_.push_back({text_.size(), bytes});
  } else {
    text_ += bytes;
    return;
  }
  borrowed_size_ += bytes.size();
}

void Rope::open_field(FieldNumber number, std::size_t size) {
  constexpr FieldNumber kDelimited = 2;
  protozero::add_varint_to_buffer(&text_, (number << 3U) | kDelimited);
  protozero::add_varint_to_buffer(&text_, size);
}

void Rope::add_field(FieldNumber number, std::string_view bytes) {
  open_field(number, bytes.size());
  text_ += bytes;
}

void Rope::add_field(FieldNumber number, const Rope& message) {
  open_field(number, message.size());
  for (const Loan& loan : message.loans_)
    loans_.push_back({text_.size() + loan.offset, loan.bytes});
  text_ += message.text_;
  borrowed_size_ += message.borrowed_size_;
}

void Rope::for_each(const std::function<void(std::string_view, bool)>& visit) const {
  const std::string_view text = text_;
  std::size_t done = 0;
  for (const Loan& loan : loans_) {
    visit(text.substr(done, loan.offset - done), false);
    visit(loan.bytes, true);
    done = loan.offset;
  }
  visit(text.substr(done), false);
}

std::string Rope::flatten() const {
  std::string all;
  all.reserve(size());
  for_each([&](std::string_view bytes, bool /*borrowed*/) { all += bytes; });
  return all;
}

}  // namespace regraft::tf
