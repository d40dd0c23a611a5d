#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/io/input.h"
#include "regraft/tensor.h"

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
  explicit ExternalData(const Input& model) : model_(model) {}

  /// Throws `Error` if the data is missing, cut off, or outside the model's folder.
  FileSpan locate(const StoredTensor& tensor);
  /// Whether no tensor has been located.
  bool empty() const { return files_.empty(); }

  /// Only the latest file is kept open: a model may have one for each of thousands of tensors.
  std::shared_ptr<const Input> open(const FileSpan& span);
  /// The bytes, which last as long as this object.
  std::string_view load(const FileSpan& span);
  /// Throws `Error` if a file that `open` gave has changed since.
  void verify() const;
  /// Lets the model go on reading a file that is about to be removed. False if it cannot.
  bool keep_open(const std::filesystem::path& file);

 private:
  const FileStamp& find_file(std::string_view location);
  const Input& hold(const std::filesystem::path& file);

  const Input& model_;
  /// By resolved path.
  std::map<std::filesystem::path, FileStamp> files_;
  std::map<std::string, const FileStamp*, std::less<>> locations_;
  std::shared_ptr<const Input> latest_;
  std::map<std::filesystem::path, std::shared_ptr<const Input>> held_;
  std::vector<Tensor> copies_;
};

/// Whether a file holds Git LFS's stand-in, and not its real content.
bool is_lfs_pointer(std::string_view bytes);

}  // namespace regraft::onnx
