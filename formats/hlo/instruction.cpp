#include "formats/hlo/instruction.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/hlo/shapes.h"

namespace regraft::hlo {
namespace {

/// Keeps the search for a repeated key cheap.
constexpr std::size_t kMaxAttributes = 200;

std::size_t blob_depth(std::string_view key) {
  if (key == "backend_config") return 0;
  return key == "frontend_attributes" ? 1 : Scanner::kNoBlobs;
}

std::string_view read_chunk(Scanner& scanner, std::string_view key) {
  const std::string_view chunk = scanner.chunk(blob_depth(key));
  if (chunk.empty()) scanner.fail_expected(fmt::format("a value for '{}'", key));
  return chunk;
}

bool at_instruction(Scanner scanner) { return scanner.word() == "ROOT" || scanner.accept('='); }

bool value_goes_on(Scanner scanner) {
  const char* const start = scanner.position();
  scanner.next();
  const char c = scanner.adjacent();
  if (c == ',' || c == '}' || c == ')' || c == ']' || c == '%' || scanner.at_end()) return false;
  if (!starts_name(c)) return true;
  if (at_instruction(scanner)) return false;
  // At the start of a line, a word that values do not hold is more likely a broken instruction.
  constexpr std::array kInValues =
      std::to_array<std::string_view>({"T", "true", "false", "inf", "nan"});
  return scanner.since(start).find('\n') == std::string_view::npos ||
         std::ranges::find(kInValues, scanner.word()) != kInValues.end();
}

/// A mesh has a comma of its own: `mesh['a'=2], device_ids=(1,0) {'a'}`.
bool accept_device_ids(Scanner& scanner) {
  Scanner ahead = scanner;
  if (!ahead.accept(',') || !ahead.accept("device_ids=")) return false;
  scanner = ahead;
  return true;
}

template <class ReadValue>
void read_pairs(Scanner& scanner, std::vector<AttributeText>& attributes, ReadValue read) {
  while (scanner.accept(',')) {
    const std::string_view key = scanner.word();
    if (key.empty()) scanner.fail_expected("an attribute's name");
    if (scanner.adjacent() != '=')
      scanner.fail(key, fmt::format("expected '=' right after '{}'", key));
    scanner.expect('=');
    if (std::ranges::find(attributes, key, &AttributeText::key) != attributes.end()) {
      scanner.fail(key, fmt::format("attribute '{}' is given twice", key));
    }
    if (attributes.size() == kMaxAttributes) {
      scanner.fail(key, fmt::format("more than {} attributes", kMaxAttributes));
    }
    attributes.push_back({key, read(scanner, key)});
  }
}

OperandText read_operand(Scanner& scanner) {
  OperandText operand;
  if (at_shape(scanner)) operand.type = read_shape(scanner);
  operand.name = scanner.name("an operand's name");
  if (scanner.adjacent() == '(') {
    scanner.fail(operand.name,
                 "an instruction cannot stand as an operand; define it by name first");
  }
  return operand;
}

}  // namespace

void InstructionText::read(Scanner& scanner, ShapeCache* shapes) {
  const char* const start = scanner.next();
  is_root = scanner.accept_word("ROOT");
  const bool has_percent = scanner.peek() == '%';
  name = scanner.name("an instruction");
  if (!has_percent && scanner.adjacent() == '=') {
    scanner.fail(name, "an attribute needs a ',' before it, and a definition a space before '='");
  }
  scanner.expect('=');

  const char* const shape_start = scanner.next();
  type = shapes != nullptr ? shapes->read(scanner) : read_shape(scanner);
  shape = scanner.since(shape_start);
  opcode = scanner.word();
  if (opcode.empty()) scanner.fail_expected("an opcode");

  operands.clear();
  payload = {};
  if (scanner.peek() != '(') scanner.fail_expected("'('");
  if (opcode == "constant" || opcode == "parameter") {
    const std::string_view whole = scanner.bracketed();
    payload = whole.substr(1, whole.size() - 2);
  } else {
    scanner.expect('(');
    if (scanner.peek() != ')') {
      do {
        operands.push_back(read_operand(scanner));
      } while (scanner.accept(','));
    }
    if (!scanner.accept(')')) scanner.fail_expected("',' or ')'");
  }

  attributes.clear();
  read_pairs(scanner, attributes, read_value);
  text = scanner.since(start);
}

void read_settings(Scanner& scanner, std::vector<AttributeText>& attributes) {
  read_pairs(scanner, attributes, read_chunk);
}

std::string_view read_value(Scanner& scanner, std::string_view key) {
  const char* const start = read_chunk(scanner, key).data();
  while (value_goes_on(scanner) || (key == "replica_groups" && accept_device_ids(scanner))) {
    read_chunk(scanner, key);
  }
  return scanner.since(start);
}

std::vector<std::string_view> read_names(Scanner scanner) {
  std::vector<std::string_view> names;
  const bool is_list = scanner.accept('{');
  if (scanner.peek() == '{') scanner.fail_expected("a name");
  if (scanner.peek() != '}') {
    do {
      names.push_back(scanner.name("a name"));
    } while (scanner.accept(','));
  }
  if (is_list && scanner.peek() == '=') {
    scanner.fail(names.back(), "a computation cannot be defined here; define it by name first");
  }
  if (is_list) scanner.expect('}');
  if (!scanner.at_end()) scanner.fail_expected("',' or the next instruction");
  return names;
}

}  // namespace regraft::hlo
