#include "formats/onnx/write/tensor_writer.h"

#include <fmt/core.h>

#include "formats/io/output.h"
#include "formats/onnx/model.h"
#include "formats/onnx/proto/tensors.h"
#include "formats/onnx/proto/types.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

namespace fs = std::filesystem;

/// Smaller new tensors stay inline, as they do when the onnx package saves a model.
constexpr std::size_t kShortestSpilled = 1024;
/// Runtimes map large tensors straight from the file, which takes an offset on a page boundary.
constexpr std::uint64_t kShortestPageAligned = std::uint64_t{1} << 20U;
constexpr std::uint64_t kPageAlignment = 4096;
constexpr std::uint64_t kElementAlignment = 16;

void add_entry(Message& tensor, std::string_view key, std::string_view value) {
  Message entry;
  entry.add_string(MapEntry::kKey, key);
  entry.add_string(MapEntry::kValue, value);
  tensor.add_message(TensorField::ExternalData, std::move(entry));
}

bool says_where_data_is(const Field& field) {
  return field.tag() == TensorField::RawData || field.tag() == TensorField::ExternalData ||
         field.tag() == TensorField::DataLocation;
}

}  // namespace

TensorWriter::TensorWriter(const Graph& graph, const Model& model, Output& output, bool spills_all)
    : model_(model),
      output_(output),
      spills_all_(spills_all),
      moves_external_(!model.external.empty() && !keeps_data_files(model, output)) {
  const fs::path& path = output.path();
  if (path.empty() || (model.external.empty() && !spills_all)) return;
  data_file_ = choose_data_file(output);
  if (spills_all || graph.revision() > 0) kept_inline_ = LoadTimeOperands(graph);
}

void TensorWriter::copy(Message& into, std::uint32_t tag, Holder holder, std::string_view message) {
  if (moves_external_ || spills_all_ || !kept_inline_.empty()) {
    into.add_message(tag, placed(holder, message));
  } else {
    into.add_borrowed(tag, message);
  }
}

void TensorWriter::copy_field(Message& into, Holder outer, const Field& field) {
  if (const auto inner = inner_holder(outer, field.tag())) {
    copy(into, field.tag(), *inner, field.bytes());
  } else {
    into.add_field(field);
  }
}

Message TensorWriter::renamed(Holder holder, std::string_view message, std::string_view name) {
  if (holder == Holder::Tensor) return placed_tensor(message, name);
  Message sparse;
  for (const Field& field : Fields(message)) {
    if (field.tag() == SparseField::Values) {
      sparse.add_message(field.tag(), placed_tensor(field.bytes(), name));
    } else {
      copy_field(sparse, holder, field);
    }
  }
  return sparse;
}

Message TensorWriter::encode(const Tensor& tensor, std::string_view name) {
  Message message;
  for (const std::int64_t size : tensor.shape()) message.add_integer(TensorField::Dims, size);
  message.add_integer(TensorField::DataType, encode_dtype(tensor.dtype()));
  if (!name.empty()) message.add_string(TensorField::Name, name);
  if (tensor.dtype() == DType::String) {
    for (const std::string& text : tensor.strings()) {
      message.add_string(TensorField::StringData, text);
    }
  } else {
    const bool spills = spills_all_ || !model_.external.empty();
    add_data(message, tensor.bytes(), spills && !kept_inline_.contains(tensor.bytes()));
  }
  return message;
}

void TensorWriter::write_data_file() {
  if (extents_.empty()) return;
  Output& file = output_.companion(output_.path().parent_path() / data_file_.name);
  std::uint64_t written = 0;
  for (const Extent& extent : extents_) {
    file.write(std::string(extent.offset - written, '\0'));
    if (const auto* const span = std::get_if<FileSpan>(&extent.bytes)) {
      const std::shared_ptr<const Input> input = model_.external.open(*span);
      const std::string_view part = input->bytes().substr(span->offset, span->length);
      file.copy(*input, part);
      input->pass_over(part);
      written = extent.offset + span->length;
    } else {
      const auto bytes = std::get<std::string_view>(extent.bytes);
      file.write(bytes);
      written = extent.offset + bytes.size();
    }
  }
}

Message TensorWriter::placed(Holder holder, std::string_view message) {
  if (holder == Holder::Tensor) return placed_tensor(message, std::nullopt);
  Message result;
  for (const Field& field : Fields(message)) copy_field(result, holder, field);
  return result;
}

Message TensorWriter::placed_tensor(std::string_view tensor_proto,
                                    std::optional<std::string_view> name) {
  const StoredTensor stored(tensor_proto);
  const bool is_inline = kept_inline_.contains(tensor_proto);
  const bool moves =
      stored.external ? moves_external_ || is_inline : spills_all_ && stored.raw_data && !is_inline;
  Message tensor;
  for (const Field& field : Fields(tensor_proto)) {
    const bool is_replaced =
        (name && field.tag() == TensorField::Name) || (moves && says_where_data_is(field));
    if (!is_replaced) tensor.add_field(field);
  }
  if (name) tensor.add_string(TensorField::Name, *name);
  if (moves && stored.external) add_data(tensor, model_.external.locate(stored), !is_inline);
  if (moves && !stored.external) add_data(tensor, *stored.raw_data, true);
  return tensor;
}

void TensorWriter::add_data(Message& tensor, std::string_view bytes, bool spills) {
  if (!spills || data_file_.name.empty() || bytes.size() < kShortestSpilled) {
    tensor.add_borrowed(TensorField::RawData, bytes);
    return;
  }
  extents_.push_back({allocate(bytes.size()), bytes});
  add_reference(tensor, extents_.back().offset, bytes.size());
}

void TensorWriter::add_data(Message& tensor, const FileSpan& span, bool spills) {
  if (!spills || data_file_.name.empty() || span.length == 0) {
    tensor.add_borrowed(TensorField::RawData, model_.external.load(span));
    return;
  }
  // Tied weights share their bytes, and go on doing so.
  const auto [entry, is_first] = offsets_.try_emplace(span);
  if (is_first) {
    entry->second = allocate(span.length);
    extents_.push_back({entry->second, span});
  }
  add_reference(tensor, entry->second, span.length);
}

void TensorWriter::add_reference(Message& tensor, std::uint64_t offset,
                                 std::uint64_t length) const {
  add_entry(tensor, "location", data_file_.name);
  add_entry(tensor, "offset", std::to_string(offset));
  add_entry(tensor, "length", std::to_string(length));
  tensor.add_integer(TensorField::DataLocation, kExternalLocation);
}

std::uint64_t TensorWriter::allocate(std::uint64_t length) {
  const std::uint64_t alignment =
      length < kShortestPageAligned ? kElementAlignment : kPageAlignment;
  const std::uint64_t offset = (data_size_ + alignment - 1) / alignment * alignment;
  data_size_ = offset + length;
  return offset;
}

}  // namespace regraft::onnx
