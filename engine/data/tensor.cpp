#include "regraft/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "engine/support/paging.h"
#include "engine/support/spill.h"
#include "regraft/datum.h"
#include "regraft/error.h"
#include "regraft/tensor_blocks.h"
#include "regraft/tensor_elements.h"

namespace regraft {

struct Tensor::Storage {
  Storage(DType element_type, Shape sizes)
      : dtype(element_type),
        shape(std::move(sizes)),
        size(element_count(shape)),
        byte_size(element::byte_count(dtype, size)) {}

  DType dtype;
  Shape shape;
  std::size_t size;
  std::size_t byte_size;
  std::string owned;
  /// Whether the bytes are in memory that `stored` has not counted.
  bool is_fresh = false;
  // Only a deferred tensor changes these. It belongs to a graph, which serves one thread at a time.
  mutable std::function<Tensor()> load;
  /// Keeps `bytes` alive where they are another tensor's, or a file's.
  mutable std::shared_ptr<const void> lender;
  mutable std::string_view bytes;

  /// Reading one element should not count as reading them all.
  const char* bytes_for(std::size_t index, const Tensor& self) const {
    constexpr std::size_t kInterval = 1024;
    // A rule's work on single elements is slower than work in bulk.
    constexpr std::size_t kSlowness = 4;
    if (load) self.bytes();
    if (index % kInterval == kInterval - 1) count_tensor_work(kInterval * kSlowness);
    if (index % kBlockSize == kBlockSize - 1) {
      note_reading(bytes.substr(element::byte_count(dtype, index + 1 - kBlockSize),
                                element::byte_count(dtype, kBlockSize)));
    }
    return bytes.data();
  }
};

namespace {

using StringLength = std::uint32_t;

constexpr std::size_t kShortestStored = 4096;
constexpr std::size_t kMostStoredInMemory = std::size_t{32} << 20U;

/// Counts a stored tensor's bytes for as long as it keeps them in memory.
class Lease {
 public:
  static bool has_room(std::size_t size) { return total_ + size <= kMostStoredInMemory; }

  Lease(std::shared_ptr<const void> owner, std::size_t size)
      : owner_(std::move(owner)), size_(size) {
    total_ += size;
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { total_ -= size_; }

 private:
  static inline std::atomic<std::size_t> total_;
  std::shared_ptr<const void> owner_;
  std::size_t size_;
};

std::string spell(DType dtype, const Tensor::Shape& shape) {
  return fmt::format("{}[{}]", to_string(dtype), fmt::join(shape, ", "));
}

void check_count(DType dtype, const Tensor::Shape& shape, std::size_t count) {
  if (const std::size_t wanted = element_count(shape); wanted != count) {
    throw Error(fmt::format("{} has {} elements, not {}", spell(dtype, shape), wanted, count));
  }
}

std::vector<std::string_view> split_strings(std::string_view bytes) {
  std::vector<std::string_view> strings;
  while (!bytes.empty()) {
    if (bytes.size() < sizeof(StringLength)) throw Error("a tensor of strings is cut off");
    const auto length = element::load<StringLength>(bytes.data(), 0);
    bytes.remove_prefix(sizeof(StringLength));
    if (bytes.size() < length) throw Error("a tensor of strings is cut off");
    strings.push_back(bytes.substr(0, length));
    bytes.remove_prefix(length);
  }
  return strings;
}

void check_bytes(DType dtype, const Tensor::Shape& shape, std::string_view bytes) {
  if (dtype == DType::String) check_count(dtype, shape, split_strings(bytes).size());
  const std::size_t wanted = element::byte_count(dtype, element_count(shape));
  if (bit_width(dtype) != 0 && wanted != bytes.size()) {
    throw Error(
        fmt::format("{} takes {} bytes, not {}", spell(dtype, shape), wanted, bytes.size()));
  }
}

void check_index(const Tensor& tensor, std::size_t index) {
  element::require_numeric(tensor.dtype());
  if (index >= tensor.size()) {
    throw Error(fmt::format("{} has no element {}", spell(tensor.dtype(), tensor.shape()), index));
  }
}

std::int64_t load_as_int(DType dtype, const char* bytes, std::size_t index) {
  if (!is_float(dtype)) return element::load_int(dtype, bytes, index);
  return element::truncate(DType::I64, element::load_double(dtype, bytes, index));
}

}  // namespace

std::size_t element_count(std::span<const std::int64_t> shape) {
  // Zeros are left out of the product, so that no stride of an empty tensor can overflow either.
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) {
      throw Error(fmt::format("the shape [{}] has a negative dim", fmt::join(shape, ", ")));
    }
    empty |= size == 0;
    if (__builtin_mul_overflow(product, std::max<std::int64_t>(size, 1), &product)) {
      throw Error(fmt::format("the shape [{}] has too many elements", fmt::join(shape, ", ")));
    }
  }
  return empty ? 0 : product;
}

Tensor Tensor::from_bytes(DType dtype, Shape shape, std::string bytes) {
  check_bytes(dtype, shape, bytes);
  auto storage = std::make_shared<Storage>(dtype, std::move(shape));
  storage->owned = std::move(bytes);
  storage->bytes = storage->owned;
  storage->is_fresh = true;
  return Tensor(std::move(storage));
}

Tensor Tensor::from_doubles(DType dtype, Shape shape, std::span<const double> elements) {
  element::require_numeric(dtype);
  check_count(dtype, shape, elements.size());
  std::string bytes = element::allocate(dtype, elements.size());
  for (std::size_t i = 0; i < elements.size(); ++i) {
    element::store_double(dtype, bytes.data(), i, elements[i]);
  }
  return from_bytes(dtype, std::move(shape), std::move(bytes));
}

Tensor Tensor::from_ints(DType dtype, Shape shape, std::span<const std::int64_t> elements) {
  element::require_numeric(dtype);
  check_count(dtype, shape, elements.size());
  std::string bytes = element::allocate(dtype, elements.size());
  for (std::size_t i = 0; i < elements.size(); ++i) {
    element::store_int(dtype, bytes.data(), i, elements[i]);
  }
  return from_bytes(dtype, std::move(shape), std::move(bytes));
}

Tensor Tensor::from_strings(Shape shape, std::span<const std::string> elements) {
  std::size_t size = 0;
  for (const std::string& text : elements) size += sizeof(StringLength) + text.size();
  std::string bytes = element::allocate(DType::U8, size);
  char* end = bytes.data();
  for (const std::string& text : elements) {
    element::store(end, 0, static_cast<StringLength>(text.size()));
    end = std::ranges::copy(text, end + sizeof(StringLength)).out;
  }
  return from_bytes(DType::String, std::move(shape), std::move(bytes));
}

Tensor Tensor::borrowed(DType dtype, Shape shape, std::string_view bytes) {
  check_bytes(dtype, shape, bytes);
  auto storage = std::make_shared<Storage>(dtype, std::move(shape));
  storage->bytes = bytes;
  return Tensor(std::move(storage));
}

Tensor Tensor::deferred(DType dtype, Shape shape, std::function<Tensor()> load) {
  auto storage = std::make_shared<Storage>(dtype, std::move(shape));
  storage->load = std::move(load);
  return Tensor(std::move(storage));
}

DType Tensor::dtype() const { return storage_->dtype; }
const Tensor::Shape& Tensor::shape() const { return storage_->shape; }
Type Tensor::type() const { return Type::tensor(dtype(), shape()); }
std::size_t Tensor::size() const { return storage_->size; }
std::size_t Tensor::byte_size() const { return storage_->byte_size; }

std::string_view Tensor::bytes() const {
  if (storage_->load) {
    const Tensor loaded = storage_->load().stored();
    check_bytes(dtype(), shape(), loaded.bytes());
    storage_->bytes = loaded.bytes();
    storage_->lender = loaded.storage_;
    storage_->load = nullptr;
  }
  note_reading(storage_->bytes);
  return storage_->bytes;
}

bool Tensor::is_numeric() const {
  return dtype() == DType::Bool || is_integer(dtype()) || is_float(dtype());
}

double Tensor::double_at(std::size_t index) const {
  check_index(*this, index);
  return element::load_double(dtype(), storage_->bytes_for(index, *this), index);
}

std::int64_t Tensor::int_at(std::size_t index) const {
  check_index(*this, index);
  return load_as_int(dtype(), storage_->bytes_for(index, *this), index);
}

std::vector<double> Tensor::doubles() const {
  const DType from = dtype();
  element::require_numeric(from);
  const char* const data = bytes().data();
  count_tensor_work(size());
  std::vector<double> numbers(size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = element::load_double(from, data, i);
  return numbers;
}

std::vector<std::int64_t> Tensor::ints() const {
  const DType from = dtype();
  element::require_numeric(from);
  const char* const data = bytes().data();
  count_tensor_work(size());
  std::vector<std::int64_t> numbers(size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = load_as_int(from, data, i);
  return numbers;
}

std::vector<std::string> Tensor::strings() const {
  if (dtype() != DType::String) {
    throw Error(fmt::format("expected a tensor of strings, found {}", spell(dtype(), shape())));
  }
  const std::vector<std::string_view> views = split_strings(bytes());
  return {views.begin(), views.end()};
}

Tensor Tensor::reshaped(Shape new_shape) const {
  check_count(dtype(), new_shape, size());
  auto storage = std::make_shared<Storage>(dtype(), std::move(new_shape));
  storage->lender = storage_->lender ? storage_->lender : std::shared_ptr<const void>(storage_);
  storage->load = storage_->load;
  storage->bytes = storage_->bytes;
  storage->is_fresh = storage_->is_fresh;
  return Tensor(std::move(storage));
}

Tensor Tensor::stored() const {
  const std::string_view data = storage_->bytes;
  if (!storage_->is_fresh || data.size() < kShortestStored) return *this;
  auto storage = std::make_shared<Storage>(dtype(), shape());
  if (Lease::has_room(data.size())) {
    storage->lender = std::make_shared<const Lease>(storage_, data.size());
    storage->bytes = data;
  } else {
    Spilled copy = spill(data);
    storage->lender = std::move(copy.file);
    storage->bytes = copy.bytes;
  }
  return Tensor(std::move(storage));
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.storage_ == b.storage_) return true;
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  const std::string_view x = a.bytes();
  const std::string_view y = b.bytes();
  if (x.size() != y.size() || x.data() == y.data()) return x.size() == y.size();
  // Trained weights differ at once, so only what is compared counts.
  for (std::size_t at = 0; at < x.size(); at += kBlockSize) {
    if (x.substr(at, kBlockSize) != y.substr(at, kBlockSize)) return false;
    count_tensor_work(std::min(kBlockSize, x.size() - at) / sizeof(std::uint64_t));
  }
  return true;
}

Datum::Datum(Tensor tensor) : kind_(Kind::Tensor), object_(std::move(tensor.storage_)) {}

Tensor Datum::as_tensor() const {
  if (!is(Kind::Tensor)) refuse(Kind::Tensor);
  return Tensor(std::static_pointer_cast<const Tensor::Storage>(object_));
}

}  // namespace regraft
