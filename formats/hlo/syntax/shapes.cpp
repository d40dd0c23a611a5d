#include "formats/hlo/syntax/shapes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <utility>
#include <vector>

#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::hlo {
namespace {

/// Whether this is `prefix` and then a number of bits.
bool is_sized(std::string_view name, char prefix) {
  return name.size() > 1 && name[0] == prefix && std::ranges::all_of(name.substr(1), is_digit);
}

DType element_type(std::string_view name) {
  if (name == "pred") return DType::Bool;
  return is_sized(name, 's') ? dtype_named(std::string(name).replace(0, 1, "i"))
                             : dtype_named(name);
}

void print_element_type(std::string& out, DType dtype) {
  const std::string_view name = dtype == DType::Bool ? "pred" : to_string(dtype);
  out += is_sized(name, 'i') ? 's' : name.front();
  out += name.substr(1);
}

Dim read_dim(Scanner& scanner) {
  if (is_digit(scanner.peek())) return scanner.count("a size");
  if (scanner.accept('?')) return {};
  if (!scanner.accept("<=")) scanner.fail_expected("a dimension's size");
  return Dim::bounded(scanner.count("a bound"));
}

/// After a signature's result shape, a brace may open the body instead.
bool at_layout(Scanner scanner) {
  if (!scanner.accept('{')) return false;
  const char first = scanner.peek();
  return is_digit(first) || first == ':' || first == '}';
}

Symbol read_layout(Scanner& scanner, std::size_t rank) {
  const char* const start = scanner.next();
  scanner.expect('{');
  boost::container::small_vector<std::size_t, 8> order;
  if (is_digit(scanner.peek())) {
    do {
      order.push_back(scanner.count("a dimension's number"));
    } while (scanner.accept(','));
  }
  std::string details;
  if (scanner.peek() == ':') {
    for (std::string_view part; !(part = scanner.chunk()).empty();) details += part;
    std::erase_if(details, is_space);
    if (details == ":") details.clear();
  }
  scanner.expect('}');

  if (order.size() != rank) {
    scanner.fail(scanner.since(start),
                 fmt::format("the layout must list each of the {} dimensions once", rank));
  }
  std::size_t expected = rank;
  const auto is_default = [&](std::size_t axis) { return axis == --expected; };
  if (details.empty() && std::ranges::all_of(order, is_default)) return {};
  return Symbol(fmt::format("{{{}{}}}", fmt::join(order, ","), details));
}

Type read_nested_shape(Scanner& scanner, std::size_t depth) {
  if (depth > limits::kNesting) {
    scanner.fail({scanner.next(), scanner.next()},
                 fmt::format("tuples nest more than {} deep", limits::kNesting));
  }
  if (scanner.accept('(')) {
    std::vector<Type> elements;
    if (scanner.peek() != ')') {
      do {
        elements.push_back(read_nested_shape(scanner, depth + 1));
      } while (scanner.accept(','));
    }
    scanner.expect(')');
    return Type::tuple(elements);
  }

  const std::string_view name = scanner.word();
  if (name.empty()) scanner.fail_expected("a shape");
  if (name == kBuffer && scanner.accept('(')) {
    const Type element = read_nested_shape(scanner, depth + 1);
    scanner.expect(')');
    return Type::container(Symbol(kBuffer), {&element, 1});
  }
  if (!scanner.accept('[')) scanner.fail(name, "expected a shape, such as f32[2,3]");
  boost::container::small_vector<Dim, 8> dims;
  if (scanner.peek() != ']') {
    do {
      dims.push_back(read_dim(scanner));
    } while (scanner.accept(','));
  }
  scanner.expect(']');
  const Symbol layout = at_layout(scanner) ? read_layout(scanner, dims.size()) : Symbol();
  return Type::tensor(element_type(name), {dims.data(), dims.size()}, layout);
}

void print_array(std::string& out, Type type, Layouts layouts) {
  print_element_type(out, type.dtype());
  out += '[';
  const std::span<const Dim> dims = type.dims();
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (i > 0) out += ',';
    if (dims[i].is_bounded()) out += "<=";
    out += dims[i].is_static() || dims[i].is_bounded() ? std::to_string(dims[i].size()) : "?";
  }
  out += ']';
  if (layouts == Layouts::Omit) return;
  out += type.layout().str();
  if (!type.layout().empty() || dims.empty()) return;
  out += '{';
  for (std::size_t axis = dims.size(); axis-- > 0;) {
    out += std::to_string(axis);
    out += axis > 0 ? ',' : '}';
  }
}

}  // namespace

bool at_shape(Scanner scanner) {
  if (scanner.peek() == '(') return true;
  const std::string_view name = scanner.word();
  return !name.empty() && (scanner.accept('[') || (name == kBuffer && scanner.accept('(')));
}

Type read_shape(Scanner& scanner) { return read_nested_shape(scanner, 0); }

Type ShapeCache::read(Scanner& scanner) {
  constexpr std::size_t kLongest = 100;
  const char* const start = scanner.next();
  const std::string_view ahead = scanner.rest().substr(0, kLongest);
  const std::string_view spelling = ahead.substr(0, ahead.find(' '));
  if (const auto number = spellings_.find(spelling)) {
    scanner.seek(start + spelling.size());
    if (scanner.peek() != '{') return types_[*number];
    scanner.seek(start);
  }
  const Type type = read_shape(scanner);
  if (scanner.since(start) == spelling && spellings_.insert(spelling)) types_.push_back(type);
  return type;
}

bool are_compatible(Type a, Type b) {
  const auto agree = [](Dim x, Dim y) {
    return x.is_unknown() || y.is_unknown() || x.size() == y.size();
  };
  return a.is_tuple() == b.is_tuple() && a.dtype() == b.dtype() &&
         std::ranges::equal(a.dims(), b.dims(), agree) &&
         std::ranges::equal(a.elements(), b.elements(), are_compatible);
}

void print_shape(std::string& out, Type type, Layouts layouts) {
  if (type.has_rank() && type.dtype() != DType::Unknown && type.dtype() != DType::String) {
    return print_array(out, type, layouts);
  }
  if (!type.is_tuple() && type.container_name().str() != kBuffer) {
    throw Error(fmt::format("HLO needs a full shape, but the type is {}; give the node an @type",
                            to_string(type)));
  }
  out += type.container_name().str();
  out += '(';
  std::string_view separator;
  for (const Type element : type.elements()) {
    out += std::exchange(separator, ", ");
    print_shape(out, element, layouts);
  }
  out += ')';
}

std::string shape_text(Type type, Layouts layouts) {
  std::string text;
  print_shape(text, type, layouts);
  return text;
}

}  // namespace regraft::hlo
