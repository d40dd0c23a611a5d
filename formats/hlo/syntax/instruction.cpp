#include "formats/hlo/syntax/instruction.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/hlo/syntax/shapes.h"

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

bool at_opcode(Scanner scanner) {
  const std::string_view word = scanner.word();
  return !word.empty() && word != kBuffer && scanner.peek() == '(';
}

bool at_body(Scanner scanner) { return scanner.accept('{') && at_definition(scanner); }

bool value_goes_on(Scanner scanner) {
  const char* const start = scanner.position();
  scanner.next();
  const char c = scanner.adjacent();
  if (c == ',' || c == '}' || c == ')' || c == ']' || c == '%' || scanner.at_end()) return false;
  if (!starts_name(c)) return true;
  if (at_definition(scanner)) return false;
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
  const char* const start = scanner.next();
  if (at_shape(scanner)) {
    operand.type = read_shape(scanner);
    if (scanner.peek() == ',' || scanner.peek() == ')') {
      operand.name = {start, start};
      return operand;
    }
  }
  const bool has_percent = scanner.peek() == '%';
  operand.name = scanner.name("an operand's name");
  if (!has_percent && scanner.peek() == '(') {
    scanner.bracketed();
    return {.instruction = scanner.since(start)};
  }
  return operand;
}

}  // namespace

bool at_definition(Scanner scanner) {
  if (scanner.accept_word("ROOT")) return true;
  scanner.accept('%');
  if (scanner.word().empty()) return false;
  if (scanner.adjacent() == ':') scanner.accept(':');
  return scanner.accept('=');
}

void InstructionText::read(Scanner& scanner) {
  if (at_definition(scanner)) return read_definition(scanner, nullptr);
  const char* const start = scanner.next();
  is_root = false;
  name = {};
  read_operation(scanner, nullptr);
  text = scanner.since(start);
}

void InstructionText::read_definition(Scanner& scanner, ShapeCache* shapes) {
  const char* const start = scanner.next();
  is_root = scanner.accept_word("ROOT");
  const bool has_percent = scanner.peek() == '%';
  name = scanner.name("an instruction");
  if (!has_percent && scanner.adjacent() == '=' && scanner.position()[-1] != ':') {
    scanner.fail(name, "an attribute needs a ',' before it, and a definition a space before '='");
  }
  scanner.expect('=');
  read_operation(scanner, shapes);
  text = scanner.since(start);
}

void InstructionText::read_operation(Scanner& scanner, ShapeCache* shapes) {
  const char* const shape_start = scanner.next();
  type = {};
  if (!at_opcode(scanner)) type = shapes != nullptr ? shapes->read(scanner) : read_shape(scanner);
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
    while (scanner.peek() != ')') {
      operands.push_back(read_operand(scanner));
      if (!scanner.accept(',')) break;
    }
    if (!scanner.accept(')')) scanner.fail_expected("',' or ')'");
  }

  attributes.clear();
  read_pairs(scanner, attributes, read_value);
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

std::vector<std::string_view> read_references(Scanner scanner) {
  std::vector<std::string_view> references;
  const bool is_list = !at_body(scanner) && scanner.accept('{');
  if (scanner.peek() != '}') {
    do {
      references.push_back(at_body(scanner) ? scanner.bracketed() : scanner.name("a name"));
    } while (scanner.accept(','));
  }
  if (is_list) scanner.expect('}');
  if (!scanner.at_end()) scanner.fail_expected("',' or the next instruction");
  return references;
}

}  // namespace regraft::hlo
