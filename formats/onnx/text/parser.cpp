// model     = [header] graph function*
// header    = "<" (key ":" value),* ">"
// graph     = name "(" value,* ")" "=>" "(" value,* ")" ["<" value,* ">"] "{" node* "}"
// function  = [header] name ["<" attribute,* ">"] "(" value,* ")" "=>" "(" value,* ")"
//             ["<" value,* ">"] "{" node* "}"
// value     = [type] name ["=" elements]
// type      = element ["[" dim,* "]"] | ("seq" | "optional" | "sparse_tensor") "(" type ")"
//           | "map" "(" element "," type ")"
// node      = ["[" name "]"] name,* "=" op [attributes] "(" name,* ")" [attributes]
// attribute = name [":" kind] "=" (item | "[" item,* "]" | "@" name)
// item      = number | string | type [name] ["="] elements | type | graph
#include "formats/onnx/text/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/onnx/proto/attributes.h"
#include "formats/onnx/proto/tensors.h"
#include "formats/onnx/text/lexer.h"
#include "ops/onnx/element_types.h"
#include "regraft/limits.h"

namespace regraft::onnx::text {
namespace {

using Kind = Lexer::Kind;

enum class HeaderValue : std::uint8_t { Integer, String, Imports, Entries };

struct HeaderKey {
  std::string_view name;
  std::uint32_t tag;
  HeaderValue value;
};

constexpr std::array kModelKeys = std::to_array<HeaderKey>({
    {"ir_version", ModelField::IrVersion, HeaderValue::Integer},
    {"opset_import", ModelField::OpsetImport, HeaderValue::Imports},
    {"producer_name", ModelField::ProducerName, HeaderValue::String},
    {"producer_version", ModelField::ProducerVersion, HeaderValue::String},
    {"domain", ModelField::Domain, HeaderValue::String},
    {"model_version", ModelField::ModelVersion, HeaderValue::Integer},
    {"doc_string", ModelField::DocString, HeaderValue::String},
    {"metadata_props", ModelField::Metadata, HeaderValue::Entries},
});

constexpr std::array kFunctionKeys = std::to_array<HeaderKey>({
    {"opset_import", FunctionField::OpsetImport, HeaderValue::Imports},
    {"domain", FunctionField::Domain, HeaderValue::String},
    {"overload", FunctionField::Overload, HeaderValue::String},
    {"doc_string", FunctionField::DocString, HeaderValue::String},
});

struct Value {
  std::string name;
  std::optional<Message> type;
  std::optional<Message> tensor;

  Message info() const {
    Message message;
    message.add_string(ValueInfoField::Name, name);
    if (type) message.add_message(ValueInfoField::Type, *type);
    return message;
  }
};

class Parser {
 public:
  Parser(std::string_view file, std::string_view text) : lexer_(file, text) {}

  std::string model() {
    Message message = header(kModelKeys);
    Opsets opsets;
    bool has_ir_version = false;
    const std::string given = message.str();
    for (const Field& field : Fields(given)) {
      if (field.tag() == ModelField::OpsetImport) add_import(opsets, field.bytes());
      has_ir_version |= field.tag() == ModelField::IrVersion;
    }
    if (opsets.empty()) {
      message.add_message(ModelField::OpsetImport, encode_import("", kRunnableOpset));
    }
    if (!has_ir_version) {
      const int opset = opsets.contains("") ? opsets[""] : kRunnableOpset;
      message.add_integer(ModelField::IrVersion, ir_version_for(opset));
    }
    message.add_message(ModelField::Graph, graph());
    while (lexer_.kind() != Kind::End) message.add_message(ModelField::Function, function());
    return message.str();
  }

 private:
  /// Parses items between brackets, with commas between them.
  template <class Item>
  void list(std::string_view open, std::string_view close, const Item& item) {
    lexer_.expect(open);
    if (lexer_.accept(close)) return;
    do {
      item();
    } while (lexer_.accept(","));
    lexer_.expect(close);
  }

  template <class Parse>
  Message nested(const Parse& parse) {
    if (++depth_ > limits::kNesting) {
      lexer_.fail(fmt::format("nested more than {} deep", limits::kNesting));
    }
    Message message = parse();
    --depth_;
    return message;
  }

  Message header(std::span<const HeaderKey> keys) {
    Message message;
    if (lexer_.peek() != "<") return message;
    list("<", ">", [&] {
      const auto key = std::ranges::find(keys, lexer_.peek(), &HeaderKey::name);
      if (key == keys.end()) lexer_.expected("a key such as 'opset_import'");
      lexer_.advance();
      lexer_.expect(":");
      switch (key->value) {
        case HeaderValue::Integer: message.add_integer(key->tag, lexer_.integer()); break;
        case HeaderValue::String: message.add_string(key->tag, lexer_.string()); break;
        default: pairs(message, key->tag, key->value);
      }
    });
    return message;
  }

  /// Imports and string entries have the same field numbers.
  void pairs(Message& message, std::uint32_t tag, HeaderValue kind) {
    list("[", "]", [&] {
      Message pair;
      pair.add_string(MapEntry::kKey, lexer_.string());
      lexer_.expect(":");
      if (kind == HeaderValue::Imports) {
        pair.add_integer(OpsetField::Version, lexer_.integer());
      } else {
        pair.add_string(MapEntry::kValue, lexer_.string());
      }
      message.add_message(tag, std::move(pair));
    });
  }

  Message graph() {
    Message message;
    message.add_string(GraphField::Name, lexer_.peek() == "(" ? "" : lexer_.name());
    list("(", ")", [&] {
      const Value input = value();
      message.add_message(GraphField::Input, input.info());
      if (input.tensor) message.add_message(GraphField::Initializer, *input.tensor);
    });
    lexer_.expect("=>");
    list("(", ")", [&] { message.add_message(GraphField::Output, value().info()); });
    if (lexer_.peek() == "<") {
      list("<", ">", [&] {
        const Value local = value();
        message.add_message(local.tensor ? GraphField::Initializer : GraphField::ValueInfo,
                            local.tensor ? *local.tensor : local.info());
      });
    }
    nodes(message, GraphField::Node);
    return message;
  }

  Message function() {
    Message message = header(kFunctionKeys);
    message.add_string(FunctionField::Name, lexer_.name());
    if (lexer_.peek() == "<") {
      list("<", ">", [&] {
        const std::string_view next = lexer_.ahead().peek();
        if (next == ":" || next == "=") {
          message.add_message(FunctionField::AttributeDefault, attribute());
        } else {
          message.add_string(FunctionField::AttributeName, lexer_.name());
        }
      });
    }
    const auto port = [&](std::uint32_t tag) {
      const Value named = value();
      message.add_string(tag, named.name);
      if (named.type) message.add_message(FunctionField::ValueInfo, named.info());
    };
    list("(", ")", [&] { port(FunctionField::Input); });
    lexer_.expect("=>");
    list("(", ")", [&] { port(FunctionField::Output); });
    if (lexer_.peek() == "<") {
      list("<", ">", [&] { message.add_message(FunctionField::ValueInfo, value().info()); });
    }
    nodes(message, FunctionField::Node);
    return message;
  }

  Value value() {
    Value parsed;
    if (at_type()) parsed.type = type();
    parsed.name = lexer_.name();
    if (parsed.type && lexer_.accept("=")) parsed.tensor = tensor(*parsed.type, parsed.name);
    return parsed;
  }

  bool at_type() const {
    const std::string_view word = lexer_.peek();
    const bool is_container =
        word == "seq" || word == "optional" || word == "map" || word == "sparse_tensor";
    return is_container ? lexer_.ahead().peek() == "(" : dtype_from_text(word).has_value();
  }

  Message type() {
    const auto inner_type = [&] { return nested([&] { return type(); }); };
    Message message;
    if (dtype_from_text(lexer_.peek())) {
      message.add_message(TypeField::Tensor, tensor_type());
      return message;
    }
    if (!at_type()) lexer_.expected("a type");
    const std::string container = lexer_.name();
    lexer_.expect("(");
    Message part;
    if (container == "sparse_tensor") {
      message.add_message(TypeField::SparseTensor, tensor_type());
    } else if (container == "map") {
      part.add_integer(TypePartField::Key, element_type());
      lexer_.expect(",");
      part.add_message(TypePartField::Value, inner_type());
      message.add_message(TypeField::Map, std::move(part));
    } else {
      part.add_message(TypePartField::Element, inner_type());
      message.add_message(container == "seq" ? TypeField::Sequence : TypeField::Optional,
                          std::move(part));
    }
    lexer_.expect(")");
    return message;
  }

  std::int32_t element_type() {
    const auto dtype = dtype_from_text(lexer_.peek());
    if (!dtype || dtype == DType::Unknown) lexer_.expected("an element type");
    lexer_.advance();
    return encode_dtype(*dtype);
  }

  /// `float` is a scalar, and `float[]` has an unknown rank.
  Message tensor_type() {
    Message message;
    message.add_integer(TypePartField::Element, element_type());
    Message shape;
    if (lexer_.peek() == "[") {
      list("[", "]", [&] {
        Message dim;
        if (lexer_.kind() == Kind::Integer) {
          dim.add_integer(DimField::Size, lexer_.integer());
        } else if (!lexer_.accept("?")) {
          dim.add_string(DimField::Name, lexer_.name());
        }
        shape.add_message(ShapeField::Dim, std::move(dim));
      });
      if (shape.size() == 0) return message;
    }
    message.add_message(TypePartField::Shape, std::move(shape));
    return message;
  }

  Message tensor(const Message& type_proto, std::string_view name) {
    const Type stated = decode_type(type_proto.str());
    if (!stated.is_static()) lexer_.fail("a tensor needs a type with fixed dims");
    const DType dtype = stated.dtype();
    Message message;
    for (const Dim dim : stated.dims()) message.add_integer(TensorField::Dims, dim.size());
    message.add_integer(TensorField::DataType, encode_dtype(dtype));
    message.add_string(TensorField::Name, name);
    if (lexer_.peek() == "[") lexer_.fail("external data needs the binary form");
    const std::uint32_t tag = list_field(dtype);
    list("{", "}", [&] {
      switch (tag) {
        case TensorField::FloatData: message.add_float(tag, real()); break;
        case TensorField::DoubleData: message.add_double(tag, lexer_.real()); break;
        case TensorField::StringData: message.add_string(tag, lexer_.string()); break;
        default: message.add_integer(tag, lexer_.integer());
      }
    });
    return message;
  }

  float real() { return static_cast<float>(lexer_.real()); }

  void nodes(Message& body, std::uint32_t tag) {
    lexer_.expect("{");
    while (!lexer_.accept("}")) body.add_message(tag, node());
  }

  Message node() {
    Message message;
    if (lexer_.peek() == "[") {
      list("[", "]", [&] { message.add_string(NodeField::Name, lexer_.name()); });
    }
    const auto edge = [&](std::uint32_t tag) {
      const bool is_omitted = lexer_.peek() == "," || lexer_.peek() == ")" || lexer_.peek() == "=";
      message.add_string(tag, is_omitted ? "" : lexer_.name());
    };
    if (!lexer_.accept("=")) {
      do {
        edge(NodeField::Output);
      } while (lexer_.accept(","));
      lexer_.expect("=");
    }
    op(message);
    const auto attributes = [&] {
      if (lexer_.peek() != "<") return;
      list("<", ">", [&] { message.add_message(NodeField::Attribute, attribute()); });
    };
    attributes();
    list("(", ")", [&] { edge(NodeField::Input); });
    attributes();
    return message;
  }

  void op(Message& node_proto) {
    std::string domain;
    std::string op_type = lexer_.name();
    while (lexer_.accept(".")) {
      domain.append(domain.empty() ? "" : ".").append(op_type);
      op_type = lexer_.name();
    }
    node_proto.add_string(NodeField::OpType, op_type);
    node_proto.add_string(NodeField::Domain, domain);
    if (lexer_.accept(":")) node_proto.add_string(NodeField::Overload, lexer_.name());
  }

  Message attribute() {
    Message message;
    message.add_string(AttributeField::Name, lexer_.name());
    const AttributeKind* kind = nullptr;
    if (lexer_.accept(":")) {
      kind = AttributeKind::named(lexer_.peek());
      if (kind == nullptr) lexer_.expected("an attribute type such as 'int' or 'floats'");
      lexer_.advance();
    }
    lexer_.expect("=");
    if (lexer_.accept("@")) {
      message.add_string(AttributeField::Reference, lexer_.name());
    } else {
      if (kind == nullptr) kind = &evident_kind();
      if (kind->is_list()) {
        list("[", "]", [&] { item(message, *kind); });
      } else {
        item(message, *kind);
      }
    }
    if (kind != nullptr) message.add_integer(AttributeField::Kind, kind->number);
    return message;
  }

  /// The kind of the value that comes next, judged by its first item.
  const AttributeKind& evident_kind() const {
    Parser ahead = *this;
    const bool is_list = ahead.lexer_.accept("[");
    if (is_list && ahead.lexer_.peek() == "]") lexer_.fail("an empty list needs a type");
    const AttributeKind& kind = *AttributeKind::held_in(ahead.item_field());
    return is_list ? *AttributeKind::list_of(kind) : kind;
  }

  std::uint32_t item_field() {
    if (lexer_.kind() == Kind::Integer) return AttributeField::Int;
    if (lexer_.kind() == Kind::Float || lexer_.peek() == "inf" || lexer_.peek() == "nan") {
      return AttributeField::Float;
    }
    if (at_type()) {
      type();
      const bool ends = lexer_.peek() == "," || lexer_.peek() == ">" || lexer_.peek() == "]";
      return ends ? AttributeField::Type : AttributeField::Tensor;
    }
    const bool is_string = lexer_.kind() == Kind::String && lexer_.ahead().peek() != "(";
    return is_string ? AttributeField::String : AttributeField::Graph;
  }

  void item(Message& message, const AttributeKind& kind) {
    switch (kind.element_field) {
      case AttributeField::Int: message.add_integer(kind.field, lexer_.integer()); break;
      case AttributeField::Float: message.add_float(kind.field, real()); break;
      case AttributeField::String: message.add_string(kind.field, lexer_.string()); break;
      case AttributeField::Type: message.add_message(kind.field, type()); break;
      case AttributeField::Graph:
        message.add_message(kind.field, nested([&] { return graph(); }));
        break;
      case AttributeField::Tensor: {
        const Message type_proto = type();
        const std::string name = lexer_.kind() == Kind::Punctuation ? "" : lexer_.name();
        lexer_.accept("=");
        message.add_message(kind.field, tensor(type_proto, name));
        break;
      }
      default: lexer_.fail("sparse tensors need the binary form");
    }
  }

  Lexer lexer_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string parse_model(std::string_view file, std::string_view text) {
  return Parser(file, text).model();
}

}  // namespace regraft::onnx::text
