#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/onnx/proto/external_data.h"
#include "formats/onnx/proto/schema.h"
#include "formats/onnx/write/data_file.h"
#include "formats/onnx/write/load_time_operands.h"
#include "regraft/tensor.h"

namespace regraft::onnx {

struct Model;

/// Decides where each tensor's bytes go, and writes the output's data file.
///
/// An output gets a data file of its own, so that it depends on no other model's files and harms
/// none. A model written over itself goes on using the files that it has.
class TensorWriter {
 public:
  /// With `spills_all`, large tensors that the input held inline go to the data file too.
  TensorWriter(const Graph& graph, const Model& model, Output& output, bool spills_all);

  /// Adds a message of the input as field `tag`, with the tensors in it placed.
  void copy(Message& into, std::uint32_t tag, Holder holder, std::string_view message);
  /// As `copy` for a field of a message of kind `outer`.
  void copy_field(Message& into, Holder outer, const Field& field);
  /// A `TensorProto` or `SparseTensorProto` of the input under another name.
  Message renamed(Holder holder, std::string_view message, std::string_view name);
  /// `tensor` must outlive the message and this object.
  Message encode(const Tensor& tensor, std::string_view name);

  /// Writes the data file, if any tensor was placed in it.
  void write_data_file();

 private:
  /// Bytes in the data file: part of an input file, or memory.
  struct Extent {
    std::uint64_t offset = 0;
    std::variant<FileSpan, std::string_view> bytes;
  };

  Message placed(Holder holder, std::string_view message);
  Message placed_tensor(std::string_view tensor_proto, std::optional<std::string_view> name);
  void add_data(Message& tensor, std::string_view bytes, bool spills);
  void add_data(Message& tensor, const FileSpan& span, bool spills);
  void add_reference(Message& tensor, std::uint64_t offset, std::uint64_t length) const;
  std::uint64_t allocate(std::uint64_t length);

  const Model& model_;
  Output& output_;
  /// Nameless if none is needed, or if the output is no file and so must hold all its tensors.
  DataFile data_file_;
  LoadTimeOperands kept_inline_;
  bool spills_all_;
  bool moves_external_;
  std::vector<Extent> extents_;
  std::map<FileSpan, std::uint64_t> offsets_;
  std::uint64_t data_size_ = 0;
};

}  // namespace regraft::onnx
