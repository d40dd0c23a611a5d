#include "formats/hlo/other_forms.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/hlo/syntax/scanner.h"
#include "formats/protobuf/fields.h"
#include "regraft/characters.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

using protobuf::Field;
using protobuf::Fields;

constexpr std::string_view kBytecodeMark = "ML\xEFR";

bool is_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, continues_name);
}

/// An instruction, like a computation, starts with its name; then comes its opcode.
bool is_computation_proto(std::string_view bytes) {
  const auto after_name = [](std::string_view message) {
    const Field name(message);
    return name.is(1) ? Field(message.substr(name.whole().size())) : Field();
  };
  const Field instruction = after_name(bytes);
  if (!instruction.is(2)) return false;
  const Field opcode = after_name(instruction.bytes());
  return opcode.is(2) && is_name(opcode.bytes());
}

/// A module starts with its name and its entry's, then its computations. An HloProto starts with
/// its module, and an HloSnapshot with its HloProto.
bool is_module_proto(std::string_view bytes, int wrappers) {
  try {
    protobuf::Tag previous = 0;
    for (const Field& field : Fields(bytes)) {
      if (field.is(3) && is_computation_proto(field.bytes())) return true;
      if (field.tag() <= previous || (!field.is(1) && !field.is(2))) break;
      previous = field.tag();
    }
    const Field first(bytes);
    return wrappers > 0 && first.is(1) && is_module_proto(first.bytes(), wrappers - 1);
  } catch (const Error&) {
    return false;
  }
}

bool is_text_proto(Scanner scanner) {
  if (scanner.accept_word("hlo_module")) return scanner.accept('{') && scanner.accept("name:");
  if (!scanner.accept("name:") || !is_quote(scanner.peek())) return false;
  scanner.string();
  return scanner.accept("entry_computation_name:");
}

/// Whether an operation such as `func.func @f` or `"builtin.module"(` is next.
bool at_operation(Scanner scanner) {
  if (scanner.accept('"')) return scanner.word().find('.') != std::string_view::npos;
  const std::string_view name = scanner.word();
  return name.find('.') != std::string_view::npos &&
         (scanner.peek() == '@' || scanner.accept_word("public") || scanner.accept_word("private"));
}

bool is_mlir_text(Scanner scanner) {
  // Aliases come first: `#loc1 = loc("x")`. A comment in a text proto may start alike.
  if (scanner.accept('#') || scanner.accept('!')) {
    const bool is_alias = starts_name(scanner.adjacent()) && !scanner.word().empty();
    return is_alias && scanner.accept('=') &&
           (scanner.peek() == '#' || scanner.accept("loc(") || scanner.accept("affine_map<") ||
            scanner.accept("tensor<"));
  }
  if (!scanner.accept_word("module")) return at_operation(scanner);
  return scanner.peek() == '@' || scanner.accept_word("attributes") ||
         (scanner.accept('{') && at_operation(scanner));
}

struct Form {
  std::string_view name;
  std::string_view remedy;
};

constexpr std::string_view kAsMlir = "name it *.mlir, or give the format mlir";
constexpr std::string_view kAsProto = "name it *.hlo.pb, or give the format hlo.pb";
constexpr std::string_view kUnread = "XLA dumps text that can be read with --xla_dump_hlo_as_text";

Form form_of(std::string_view bytes) {
  if (bytes.starts_with(kBytecodeMark)) return {"StableHLO or other MLIR bytecode", kAsMlir};
  if (is_module_proto(bytes, 2)) return {"a binary HloModuleProto or HloProto", kAsProto};
  bytes = without_byte_order_mark(bytes);
  try {
    if (is_mlir_text(Scanner(bytes))) return {"StableHLO or other MLIR text", kAsMlir};
    if (is_text_proto(Scanner(bytes))) return {"an HloModuleProto or HloProto as text", kUnread};
  } catch (const Error&) {
    return {};
  }
  return {};
}

}  // namespace

void refuse_other_forms(const Input& input) {
  const Form form = form_of(input.bytes());
  if (form.name.empty()) return;
  throw Error(fmt::format("{} is {}; {}", input.name(), form.name, form.remedy));
}

}  // namespace regraft::hlo
