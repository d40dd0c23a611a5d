#include "formats/tf/proto/wrapper.h"

#include <utility>

#include "formats/tf/proto/messages.h"
#include "regraft/error.h"

namespace regraft::tf {
namespace {

// clang-format off
namespace meta_info { enum : Tag { kOpList = 2, kOpOfList = 1 }; }
namespace saver_def { enum : Tag { kFilename = 1, kSave = 2, kRestore = 3 }; }
namespace signature_def { enum : Tag { kInputs = 1, kOutputs = 2 }; }
namespace tensor_info { enum : Tag { kName = 1, kSparse = 4, kComposite = 5, kComponents = 2 }; }
namespace asset_def { enum : Tag { kTensorInfo = 1 }; }
namespace collection_def { enum : Tag { kNodes = 1, kBytes = 2, kAnys = 5, kValueOfList = 1 }; }
namespace object_graph { enum : Tag { kNodes = 1 }; }
namespace saved_object { enum : Tag { kConstant = 9, kCapturedTensor = 12 }; }
namespace saved_constant { enum : Tag { kOperation = 1 }; }
namespace captured_tensor { enum : Tag { kName = 1, kFunction = 2 }; }
namespace any { enum : Tag { kValue = 2 }; }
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
      if (field.is(tensor_info::kName)) names.push_back(field.bytes());
      if (field.is(tensor_info::kSparse)) {
        for (const Field& part : Fields(field.bytes())) names.push_back(part.contents());
      }
      if (field.is(tensor_info::kComposite)) {
        append(pending, find_all_bytes(field.bytes(), tensor_info::kComponents));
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
      if (field.wire() == Wire::Delimited) parts.push_back(field.bytes());
    }
  } catch (const Error&) {
    return;  // Plain text, and no message.
  }
  append(names, parts);
  if (depth == kDeepest) return;
  for (const std::string_view part : parts) add_embedded_strings(part, depth + 1, names);
}

void read_collection(const MapEntry& collection, Wrapper& wrapper) {
  const auto values = [&](Tag list) {
    return find_all_bytes(find_bytes(collection.value, list), collection_def::kValueOfList);
  };
  append(wrapper.mentioned, values(collection_def::kNodes));
  if (collection.key == "saved_model_main_op" || collection.key == "legacy_init_op") {
    wrapper.signatures.push_back({.fed = {}, .fetched = values(collection_def::kNodes)});
  }
  for (const std::string_view bytes : values(collection_def::kBytes)) {
    add_embedded_strings(bytes, 0, wrapper.mentioned);
  }
  Names& names = collection.key == "saved_model_assets" ? wrapper.fed : wrapper.mentioned;
  for (const std::string_view packed : values(collection_def::kAnys)) {
    add_embedded_strings(find_bytes(packed, any::kValue), 0, names);
  }
}

void add_signature(Wrapper::Signature signature, Wrapper& wrapper) {
  append(wrapper.fed, signature.fed);
  append(wrapper.mentioned, signature.fetched);
  wrapper.signatures.push_back(std::move(signature));
}

Wrapper::Signature read_signature(std::string_view message) {
  Wrapper::Signature signature;
  for (const Field& field : Fields(message)) {
    if (!field.is(signature_def::kInputs) && !field.is(signature_def::kOutputs)) continue;
    add_tensor_names(MapEntry(field.bytes()).value,
                     field.is(signature_def::kInputs) ? signature.fed : signature.fetched);
  }
  return signature;
}

void read_object(std::string_view object, Wrapper& wrapper) {
  for (const Field& field : Fields(object)) {
    if (field.is(saved_object::kConstant)) {
      wrapper.constants.push_back(find_bytes(field.bytes(), saved_constant::kOperation));
    } else if (field.is(saved_object::kCapturedTensor)) {
      wrapper.captured[find_bytes(field.bytes(), captured_tensor::kFunction)].push_back(
          find_bytes(field.bytes(), captured_tensor::kName));
    }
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
          find_all_bytes(find_bytes(field.bytes(), meta_info::kOpList), meta_info::kOpOfList);
    } else if (field.is(meta_graph::kSaver)) {
      for (const Tag op : {saver_def::kSave, saver_def::kRestore}) {
        add_signature({.fed = {find_bytes(field.bytes(), saver_def::kFilename)},
                       .fetched = {find_bytes(field.bytes(), op)}},
                      wrapper);
      }
    } else if (field.is(meta_graph::kCollections)) {
      read_collection(MapEntry(field.bytes()), wrapper);
    } else if (field.is(meta_graph::kSignatures)) {
      add_signature(read_signature(MapEntry(field.bytes()).value), wrapper);
    } else if (field.is(meta_graph::kAssets)) {
      add_tensor_names(find_bytes(field.bytes(), asset_def::kTensorInfo), wrapper.fed);
    } else if (field.is(meta_graph::kObjects)) {
      for (const std::string_view object : find_all_bytes(field.bytes(), object_graph::kNodes)) {
        read_object(object, wrapper);
      }
    }
  }
  append(wrapper.mentioned, wrapper.constants);
  append(wrapper.mentioned, wrapper.fed);
  return wrapper;
}

}  // namespace regraft::tf
