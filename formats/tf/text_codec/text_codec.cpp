#include "formats/tf/text_codec/text_codec.h"

#include <fmt/core.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <cfloat>
#include <cmath>
#include <vector>

#include "regraft/limits.h"

namespace regraft::tf {
namespace {

namespace pb = google::protobuf;

constexpr const char* kSchema =
#include "formats/tf/text_codec/schema.inc"
    ;
constexpr const char* kAnySchema = R"(
    name: "any.proto" syntax: "proto3" package: "google.protobuf"
    message_type { name: "Any"
      field { name: "type_url" number: 1 type: TYPE_STRING }
      field { name: "value" number: 2 type: TYPE_BYTES }
    })";

/// Keeps the first error, with protobuf's idea of its place.
struct FirstError final : pb::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int at_line, int at_column, absl::string_view text) override {
#else
  void AddError(int at_line, int at_column, const std::string& text) override {
#endif
    if (!message.empty()) return;
    line = at_line;
    column = at_column;
    message = text;
  }

  int line = 0;
  int column = 0;
  std::string message;
};

class Tokens {
 public:
  explicit Tokens(std::string_view text)
      : stream_(text.data(), static_cast<int>(text.size())), tokenizer_(&stream_, &ignored_) {
    tokenizer_.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
    tokenizer_.set_allow_f_after_float(true);
  }

  /// Null at the end.
  const pb::io::Tokenizer::Token* next() {
    return tokenizer_.Next() ? &tokenizer_.current() : nullptr;
  }

 private:
  pb::io::ArrayInputStream stream_;
  FirstError ignored_;
  pb::io::Tokenizer tokenizer_;
};

/// Our messages, in a pool of their own, so that a process that also holds TensorFlow sees no
/// clash.
class Schema final : public pb::TextFormat::Finder {
 public:
  static Schema& get() {
    static Schema schema;
    return schema;
  }

  const pb::Descriptor* find(std::string_view name) const {
    return pool_.FindMessageTypeByName(fmt::format("regraft.tf.{}", name));
  }
  const pb::Message& prototype(std::string_view name) { return *factory_.GetPrototype(find(name)); }

  const pb::Descriptor* FindAnyType(const pb::Message& /*any*/, const std::string& /*prefix*/,
                                    const std::string& name) const override {
    constexpr std::string_view kPackage = "tensorflow.";
    return name.starts_with(kPackage) ? find(name.substr(kPackage.size())) : nullptr;
  }

 private:
  Schema() {
    for (const char* const text : {kAnySchema, kSchema}) {
      pb::FileDescriptorProto file;
      pb::TextFormat::ParseFromString(text, &file);
      pool_.BuildFile(file);
    }
  }

  pb::DescriptorPool pool_;
  pb::DynamicMessageFactory factory_;
};

/// Turns protobuf's lines and columns, in which a tab reaches the next multiple of eight, into
/// offsets. They must be asked for in order.
class Locator {
 public:
  explicit Locator(std::string_view text) : text_(text) {}

  std::size_t offset(int line, int column) {
    constexpr int kTab = 8;
    for (; offset_ < text_.size() && std::pair(line_, column_) < std::pair(line, column);
         ++offset_) {
      const char c = text_[offset_];
      line_ += c == '\n' ? 1 : 0;
      column_ = c == '\n' ? 0 : column_ + (c == '\t' ? kTab - column_ % kTab : 1);
    }
    return offset_;
  }

 private:
  std::string_view text_;
  std::size_t offset_ = 0;
  int line_ = 0;
  int column_ = 0;
};

class ProtobufCodec final : public TextCodec {
 public:
  bool starts_as(std::string_view text, std::string_view type) const override;
  std::optional<std::string> respell_greatest_float(std::string_view text) const override;
  std::string parse(std::string_view text, std::string_view type) const override;
  std::string print(const std::string& bytes, std::string_view type) const override;
};

bool ProtobufCodec::starts_as(std::string_view text, std::string_view type) const {
  Tokens tokens(text);
  const auto* const first = tokens.next();
  return first != nullptr && Schema::get().find(type)->FindFieldByName(first->text) != nullptr;
}

std::optional<std::string> ProtobufCodec::respell_greatest_float(std::string_view text) const {
  constexpr double kRoundsToInfinity = 0x1.ffffffp+127;
  if (text.find("402823") == std::string_view::npos) return std::nullopt;
  std::string respelt;
  std::size_t done = 0;
  Tokens tokens(text);
  Locator locator(text);
  bool is_double = false;
  while (const auto* const token = tokens.next()) {
    const std::string& word = token->text;
    if (token->type == pb::io::Tokenizer::TYPE_IDENTIFIER && word.find('_') != std::string::npos) {
      is_double = word == "double_val" || word == "dcomplex_val" || word == "float64_value";
    } else if (word == "}" || word == ">") {
      is_double = false;
    } else if (token->type == pb::io::Tokenizer::TYPE_FLOAT && !is_double) {
      const double value = pb::io::Tokenizer::ParseFloat(word);
      if (value <= FLT_MAX || value >= kRoundsToInfinity) continue;
      const std::size_t begin = locator.offset(token->line, token->column);
      respelt += text.substr(done, begin - done);
      respelt += "3.4028234e+38";
      done = begin + word.size();
    }
  }
  respelt += text.substr(done);
  return respelt;
}

/// Protobuf prints every NaN as "nan", but reads "-nan" too, which is what x86 makes of 0/0.
class SignedNanPrinter final : public pb::TextFormat::FastFieldValuePrinter {
 public:
  using Generator = pb::TextFormat::BaseTextGenerator;

  void PrintFloat(float value, Generator* out) const override {
    if (std::isnan(value) && std::signbit(value)) out->PrintLiteral("-");
    FastFieldValuePrinter::PrintFloat(value, out);
  }
  void PrintDouble(double value, Generator* out) const override {
    if (std::isnan(value) && std::signbit(value)) out->PrintLiteral("-");
    FastFieldValuePrinter::PrintDouble(value, out);
  }
};

void refuse_unknown_fields(const pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  if (const pb::UnknownFieldSet& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    throw Error(fmt::format(
        "text cannot hold the unknown field {} of a {}; write a binary file, which keeps it",
        unknown.field(0).number(), message.GetDescriptor()->name()));
  }
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* const field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      refuse_unknown_fields(reflection.GetMessage(message, field));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      refuse_unknown_fields(reflection.GetRepeatedMessage(message, field, i));
    }
  }
}

std::string ProtobufCodec::parse(std::string_view text, std::string_view type) const {
  pb::Arena arena;
  pb::Message* const message = Schema::get().prototype(type).New(&arena);
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetFinder(&Schema::get());
  parser.SetRecursionLimit(limits::kNesting);
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  if (!parser.Parse(&stream, message)) {
    throw TextError(Locator(text).offset(error.line, error.column), error.message);
  }
  return message->SerializeAsString();
}

std::string ProtobufCodec::print(const std::string& bytes, std::string_view type) const {
  pb::Arena arena;
  pb::Message* const message = Schema::get().prototype(type).New(&arena);
  // This also bounds the nesting, and so the recursion below.
  if (!message->ParseFromString(bytes)) {
    throw Error("cannot write text: the model holds data that is not valid protobuf");
  }
  refuse_unknown_fields(*message);
  pb::TextFormat::Printer printer;
  printer.SetDefaultFieldValuePrinter(new SignedNanPrinter);  // Takes ownership.
  std::string text;
  printer.PrintToString(*message, &text);
  return text;
}

}  // namespace

const TextCodec* regraft_text_codec() {
  static const ProtobufCodec codec;
  return &codec;
}

}  // namespace regraft::tf
