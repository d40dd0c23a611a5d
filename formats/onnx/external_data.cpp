#include "formats/onnx/external_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "formats/onnx/schema.h"
#include "formats/onnx/tensors.h"
#include "formats/paths.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

namespace fs = std::filesystem;

/// A shorter tensor is copied, so that it does not hold its file open.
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
  const File& file = find_file(location);
  // onnxruntime reads a length of 0 as "not given".
  const std::uint64_t needed = length.value_or(0) != 0 ? *length : tensor.byte_size();
  if (offset > file.size || needed > file.size - offset) {
    throw Error(
        fmt::format("its data file '{}' is cut off: it has {} bytes, and {} are needed at "
                    "offset {}",
                    location, file.size, needed, offset));
  }
  const bool takes_the_rest = !length && bit_width(tensor.dtype) == 0;
  return {file.path, offset, takes_the_rest ? file.size - offset : needed};
} catch (const Error& error) {
  throw Error(fmt::format("tensor '{}': {}", tensor.name, error.what()));
}

const ExternalData::File& ExternalData::find_file(std::string_view location) {
  if (const auto known = files_.find(location); known != files_.end()) return known->second;

  const auto refusal = [&](std::string_view fault) {
    return Error(fmt::format("its data file '{}' {}", location, fault));
  };
  const fs::path relative(location);
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    throw Error("it is external, but names no data file");
  }
  if (relative.has_root_path() ||
      std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    throw refusal("is outside the model's folder");
  }
  if (model_.empty()) throw refusal("cannot be found, since the model was not read from a file");

  std::error_code error;
  const fs::path folder = fs::absolute(model_).parent_path();
  const fs::path path = fs::canonical(folder / relative, error);
  if (error) throw refusal(fmt::format("is missing: {}", error.message()));
  // In Hugging Face's cache the model and its weights are both links into one other folder.
  if (!is_within(fs::canonical(folder), path) &&
      !is_within(fs::canonical(model_).parent_path(), path)) {
    throw refusal("is a link that leads outside the model's folder");
  }
  const std::uint64_t size = fs::file_size(path, error);
  if (error) throw refusal("is not a regular file");
  if (size < kLongestLfsPointer && is_lfs_pointer(Input::open(path)->bytes())) {
    throw refusal("is a Git LFS pointer; fetch the weights with `git lfs pull`");
  }
  return files_.emplace(location, File{path, size}).first->second;
}

bool ExternalData::reads(const fs::path& path) const {
  std::error_code missing;
  const fs::path resolved = fs::canonical(path, missing);
  return std::ranges::any_of(files_,
                             [&](const auto& entry) { return entry.second.path == resolved; });
}

std::shared_ptr<const Input> ExternalData::open(const FileSpan& span) {
  if (!latest_ || latest_->path() != span.file) latest_ = Input::open(span.file);
  if (span.offset + span.length > latest_->bytes().size()) {
    throw Error(fmt::format("{} has shrunk since the model was read", latest_->name()));
  }
  return latest_;
}

std::string_view ExternalData::load(const FileSpan& span) {
  if (span.length < kShortestMapped) {
    return copies_.emplace_back(open(span)->bytes().substr(span.offset, span.length));
  }
  const auto& input = mapped_.try_emplace(span.file, open(span)).first->second;
  return input->bytes().substr(span.offset, span.length);
}

bool is_lfs_pointer(std::string_view bytes) { return bytes.starts_with("version https://git-lfs"); }

}  // namespace regraft::onnx
