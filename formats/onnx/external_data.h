#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "formats/input.h"

namespace regraft::onnx {

struct StoredTensor;

/// Where an external tensor's bytes lie.
struct FileSpan {
  /// With every link resolved.
  std::filesystem::path file;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): misfires
  friend auto operator<=>(const FileSpan&, const FileSpan&) = default;
};

/// The files beside a model that hold its weights. None is opened until its bytes are needed.
class ExternalData {
 public:
  /// `model` is empty if the model did not come from a file.
  explicit ExternalData(std::filesystem::path model) : model_(std::move(model)) {}

  /// Throws `Error` if the data is missing, cut off, or outside the model's folder.
  FileSpan locate(const StoredTensor& tensor);
  /// Whether no tensor has been located.
  bool empty() const { return files_.empty(); }
  /// Whether a located tensor lies in this file, by whatever name.
  bool reads(const std::filesystem::path& path) const;

  /// Only the latest file is kept open: a model may have one for each of thousands of tensors.
  std::shared_ptr<const Input> open(const FileSpan& span);
  /// The bytes, which last as long as this object.
  std::string_view load(const FileSpan& span);

 private:
  struct File {
    std::filesystem::path path;
    std::uint64_t size = 0;
  };

  const File& find_file(std::string_view location);

  std::filesystem::path model_;
  std::map<std::string, File, std::less<>> files_;
  std::shared_ptr<const Input> latest_;
  std::map<std::filesystem::path, std::shared_ptr<const Input>> mapped_;
  std::deque<std::string> copies_;
};

/// Whether a file holds Git LFS's stand-in, and not its real content.
bool is_lfs_pointer(std::string_view bytes);

}  // namespace regraft::onnx
