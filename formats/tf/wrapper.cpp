#include "formats/tf/wrapper.h"

#include "formats/tf/wire.h"
#include "regraft/error.h"

namespace regraft::tf {
namespace {

// clang-format off
namespace meta_info { enum : FieldNumber { kOpList = 2, kOpOfList = 1 }; }
namespace saver_def { enum : FieldNumber { kFilename = 1, kSave = 2, kRestore = 3 }; }
namespace signature_def { enum : FieldNumber { kInputs = 1, kOutputs = 2 }; }
namespace tensor_info { enum : FieldNumber { kName = 1, kSparse = 4, kComposite = 5, kComponents = 2 }; }
namespace asset_def { enum : FieldNumber { kTensorInfo = 1 }; }
namespace collection_def { enum : FieldNumber { kNodes = 1, kBytes = 2, kAnys = 5, kValueOfList = 1 }; }
namespace any { enum : FieldNumber { kValue = 2 }; }
// clang-format on

using Names = std::vector<std::string_view>;

void append(Names& names, const Names& more) {
  names.insert(names.end(), more.begin(), more.end());
}

void add_tensor_names(std::string_view info, Names& names) {
  for (Names pending = {info}; !pending.empty();) {
    const std::string_view message = pending.back();
    pending.pop_back();
    for (const Field& field : Fields(message)) {
      if (field.is(tensor_info::kName)) names.push_back(field.bytes);
      if (field.is(tensor_info::kSparse)) {
        for (const Field& part : Fields(field.bytes)) names.push_back(part.bytes);
      }
      if (field.is(tensor_info::kComposite)) {
        append(pending, repeated_field(field.bytes, tensor_info::kComponents));
      }
    }
  }
}

/// A collection's bytes are messages that Python classes define: variables, loop contexts, queue
/// runners, or a user's own. Any string in them may be a name.
void add_embedded_strings(std::string_view bytes, int depth, Names& names) {
  constexpr int kDeepest = 16;
  Names parts;
  try {
    for (const Field& field : Fields(bytes)) {
      if (field.wire == Field::Wire::Delimited) parts.push_back(field.bytes);
    }
  } catch (const Error&) {
    return;  // Plain text, and no message.
  }
  append(names, parts);
  if (depth == kDeepest) return;
  for (const std::string_view part : parts) add_embedded_strings(part, depth + 1, names);
}

void read_collection(const MapEntry& collection, Wrapper& wrapper) {
  const auto values = [&](FieldNumber list) {
    return repeated_field(bytes_field(collection.value, list), collection_def::kValueOfList);
  };
  append(wrapper.mentioned, values(collection_def::kNodes));
  for (const std::string_view bytes : values(collection_def::kBytes)) {
    add_embedded_strings(bytes, 0, wrapper.mentioned);
  }
  Names& names = collection.key == "saved_model_assets" ? wrapper.fed : wrapper.mentioned;
  for (const std::string_view packed : values(collection_def::kAnys)) {
    add_embedded_strings(bytes_field(packed, any::kValue), 0, names);
  }
}

void read_signature(std::string_view signature, Wrapper& wrapper) {
  for (const Field& field : Fields(signature)) {
    if (!field.is(signature_def::kInputs) && !field.is(signature_def::kOutputs)) continue;
    add_tensor_names(read_entry(field.bytes).value,
                     field.is(signature_def::kInputs) ? wrapper.fed : wrapper.mentioned);
  }
}

}  // namespace

std::string_view node_name_in(std::string_view tensor) {
  if (tensor.starts_with('^')) tensor.remove_prefix(1);
  return tensor.substr(0, tensor.find(':'));
}

Wrapper read_wrapper(std::string_view meta_graph_def) {
  Wrapper wrapper;
  for (const Field& field : Fields(meta_graph_def)) {
    if (field.is(meta_graph::kInfo)) {
      wrapper.op_defs =
          repeated_field(bytes_field(field.bytes, meta_info::kOpList), meta_info::kOpOfList);
    } else if (field.is(meta_graph::kSaver)) {
      wrapper.fed.push_back(bytes_field(field.bytes, saver_def::kFilename));
      wrapper.mentioned.push_back(bytes_field(field.bytes, saver_def::kSave));
      wrapper.mentioned.push_back(bytes_field(field.bytes, saver_def::kRestore));
    } else if (field.is(meta_graph::kCollections)) {
      read_collection(read_entry(field.bytes), wrapper);
    } else if (field.is(meta_graph::kSignatures)) {
      read_signature(read_entry(field.bytes).value, wrapper);
    } else if (field.is(meta_graph::kAssets)) {
      add_tensor_names(bytes_field(field.bytes, asset_def::kTensorInfo), wrapper.fed);
    }
  }
  append(wrapper.mentioned, wrapper.fed);
  return wrapper;
}

}  // namespace regraft::tf
