#include "formats/onnx/proto/external_data.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>

#include "formats/io/paths.h"
#include "formats/onnx/proto/schema.h"
#include "formats/onnx/proto/tensors.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

namespace fs = std::filesystem;

/// The tensors of a shorter file are copied, so that they do not hold it open.
constexpr std::uint64_t kShortestMapped = std::uint64_t{4} << 20U;
/// Git LFS's pointers are shorter than this, by its specification.
constexpr std::uint64_t kLongestLfsPointer = 1024;

std::uint64_t parse_size(std::string_view key, std::string_view text) {
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  if (error != std::errc() || end != text.end()) {
    throw Error(fmt::format("its external {} '{}' is not a number of bytes", key, text));
  }
  return size;
}

}  // namespace

FileSpan ExternalData::locate(const StoredTensor& tensor) try {
  std::string_view location;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;
  for (const Field& field : Fields(tensor.source)) {
    if (field.tag() != TensorField::ExternalData) continue;
    const auto [key, value] = MapEntry(field.bytes());
    if (key == "location") location = value;
    if (key == "offset") offset = parse_size(key, value);
    if (key == "length") length = parse_size(key, value);
  }
  const FileStamp& file = find_file(location);
  const std::uint64_t size = file.state.size;
  // onnxruntime reads a length of 0 as "not given".
  const std::uint64_t needed = length.value_or(0) != 0 ? *length : tensor.byte_size();
  if (offset > size || needed > size - offset) {
    throw Error(
        fmt::format("its data file '{}' is cut off: it has {} bytes, and {} are needed at "
                    "offset {}",
                    location, size, needed, offset));
  }
  const bool takes_the_rest = !length && bit_width(tensor.dtype) == 0;
  return {file.path, offset, takes_the_rest ? size - offset : needed};
} catch (const Error& error) {
  throw Error(fmt::format("tensor '{}': {}", tensor.name, error.what()));
}

const FileStamp& ExternalData::find_file(std::string_view location) {
  if (const auto known = locations_.find(location); known != locations_.end())
    return *known->second;

  const auto refusal = [&](std::string_view fault) {
    return Error(fmt::format("its data file '{}' {}", location, fault));
  };
  const fs::path relative(location);
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    throw Error("it is external, but names no data file");
  }
  if (relative.has_root_path() || *relative.lexically_normal().begin() == "..") {
    throw refusal("is outside the model's folder");
  }
  if (model_.path().empty())
    throw refusal("cannot be found, since the model was not read from a file");

  std::error_code error;
  const fs::path folder = model_.path().parent_path();
  const fs::path path = fs::canonical(folder / relative, error);
  if (error) throw refusal(fmt::format("is missing: {}", error.message()));
  // In Hugging Face's cache the model and its weights are both links into one other folder.
  const auto lies_in = [&](const fs::path& home) { return !home.empty() && is_within(home, path); };
  if (!lies_in(fs::canonical(folder, error)) &&
      !lies_in(fs::canonical(model_.path(), error).parent_path())) {
    throw refusal("is a link that leads outside the model's folder");
  }
  const std::uint64_t size = fs::file_size(path, error);
  if (error) throw refusal("is not a regular file");
  if (size < kLongestLfsPointer && is_lfs_pointer(Input::open(path)->bytes())) {
    throw refusal("is a Git LFS pointer; fetch the weights with `git lfs pull`");
  }
  const auto [entry, is_new] = files_.try_emplace(path, FileStamp::of(path));
  if (is_new) model_.add_part(entry->second);
  return *locations_.emplace(location, &entry->second).first->second;
}

std::shared_ptr<const Input> ExternalData::open(const FileSpan& span) {
  if (const auto held = held_.find(span.file); held != held_.end()) return held->second;
  if (!latest_ || latest_->path() != span.file) {
    verify();
    latest_ = Input::reopen(files_.at(span.file));
  }
  return latest_;
}

std::string_view ExternalData::load(const FileSpan& span) {
  if (files_.at(span.file).state.size >= kShortestMapped) {
    return hold(span.file).bytes().substr(span.offset, span.length);
  }
  const std::shared_ptr<const Input> input = open(span);
  std::string bytes(input->bytes().substr(span.offset, span.length));
  input->verify();
  const Tensor::Shape shape = {std::ssize(bytes)};
  copies_.push_back(Tensor::from_bytes(DType::U8, shape, std::move(bytes)).stored());
  return copies_.back().bytes();
}

void ExternalData::verify() const {
  if (latest_) latest_->verify();
}

bool ExternalData::keep_open(const fs::path& file) try {
  if (files_.contains(file)) hold(file);
  return true;
} catch (const Error&) {
  return false;
}

const Input& ExternalData::hold(const fs::path& file) {
  const auto [entry, is_new] = held_.try_emplace(file, open({file}));
  if (is_new) model_.hold(entry->second);
  return *entry->second;
}

bool is_lfs_pointer(std::string_view bytes) { return bytes.starts_with("version https://git-lfs"); }

}  // namespace regraft::onnx
