// Walks protobuf messages field by field, keeping each field's bytes so that it can be copied.
#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

namespace regraft::tf {

using FieldNumber = std::uint32_t;

// clang-format off
namespace saved_model { enum : FieldNumber { kSchemaVersion = 1, kMetaGraphs = 2 }; }
namespace meta_graph {
enum : FieldNumber { kInfo = 1, kGraph = 2, kSaver = 3, kCollections = 4, kSignatures = 5, kAssets = 6 };
}
namespace graph_def { enum : FieldNumber { kNode = 1, kLibrary = 2, kVersions = 4 }; }
namespace version_def { enum : FieldNumber { kProducer = 1 }; }
namespace library { enum : FieldNumber { kFunction = 1 }; }
namespace function_def {
enum : FieldNumber { kSignature = 1, kNode = 3, kRet = 4, kControlRet = 6, kArgAttr = 7 };
}
namespace node_def {
enum : FieldNumber { kName = 1, kOp = 2, kInput = 3, kDevice = 4, kAttr = 5, kDebugInfo = 6 };
}
namespace map_entry { enum : FieldNumber { kKey = 1, kValue = 2 }; }
// clang-format on

/// A field whose wire type is not the schema's counts as unknown, as it does for protobuf.
struct Field {
  enum class Wire : std::uint8_t { Varint, Fixed, Delimited };

  FieldNumber number = 0;
  Wire wire = Wire::Varint;
  std::uint64_t varint = 0;
  /// The contents of a fixed or delimited field.
  std::string_view bytes;
  /// With the tag and the length.
  std::string_view whole;

  /// Whether this is the string or message of that number.
  bool is(FieldNumber wanted) const { return number == wanted && wire == Wire::Delimited; }
  bool is_varint(FieldNumber wanted) const { return number == wanted && wire == Wire::Varint; }
};

/// A message's fields, in order. Walking them throws `Error` if the bytes are malformed.
class Fields {
 public:
  class Iterator {
   public:
    explicit Iterator(std::string_view bytes) : rest_(bytes) { ++*this; }

    const Field& operator*() const { return field_; }
    Iterator& operator++();
    bool operator==(std::default_sentinel_t /*end*/) const { return field_.whole.empty(); }

   private:
    std::string_view rest_;
    Field field_;
  };

  explicit Fields(std::string_view message) : message_(message) {}

  Iterator begin() const { return Iterator(message_); }
  static std::default_sentinel_t end() { return {}; }

 private:
  std::string_view message_;
};

/// The last string or message of that number; empty if there is none.
std::string_view bytes_field(std::string_view message, FieldNumber number);
/// The last varint of that number; 0 if there is none.
std::uint64_t varint_field(std::string_view message, FieldNumber number);
/// Every string or message of that number.
std::vector<std::string_view> repeated_field(std::string_view message, FieldNumber number);
/// The values in one occurrence of a repeated varint field, packed or not.
std::vector<std::uint64_t> varints(const Field& field);
/// Removes a varint from the front of `bytes`.
std::uint64_t take_varint(std::string_view& bytes);

/// Throws `Error` if protobuf could not read a message of this size.
void check_message_size(std::size_t size);

struct MapEntry {
  std::string_view key;
  std::string_view value;
};
MapEntry read_entry(std::string_view entry);

}  // namespace regraft::tf
