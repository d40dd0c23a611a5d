#include "formats/hlo/syntax/literals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "regraft/characters.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::hlo {
namespace {

std::optional<std::int64_t> parse_integer(std::string_view token) {
  if (token == "true" || token == "false") return token == "true" ? 1 : 0;
  if (const auto bits = parse_whole<std::uint64_t>(token)) return static_cast<std::int64_t>(*bits);
  return parse_whole<std::int64_t>(token);
}

std::optional<double> parse_float(std::string_view token) {
  // XLA reads "-0" as an integer, which has no sign.
  return token == "-0" ? 0.0 : parse_whole<double>(token);
}

template <class Number>
class ElementReader {
 public:
  using Parse = std::optional<Number> (*)(std::string_view);

  ElementReader(const Scanner& scanner, Parse parse_element)
      : scanner_(scanner), parse_(parse_element) {}

  std::vector<Number> read(std::span<const std::int64_t> shape) && {
    read_array(shape);
    if (!scanner_.at_end()) scanner_.fail_expected("the end of the literal");
    return std::move(elements_);
  }

 private:
  // The reader has bounded the nesting of brackets, and so this recursion.
  void read_array(std::span<const std::int64_t> shape) {
    if (shape.empty()) {
      const std::string_view token = scanner_.chunk();
      const std::optional<Number> number = parse_(token);
      if (!number) scanner_.fail(token, "expected a number of the constant's element type");
      return elements_.push_back(*number);
    }
    const char* const start = scanner_.next();
    scanner_.expect('{');
    std::int64_t count = 0;
    for (; !scanner_.accept('}'); ++count) {
      read_array(shape.subspan(1));
      scanner_.accept(',');
    }
    if (count != shape.front()) {
      scanner_.fail({start, 1},
                    fmt::format("expected {} elements, found {}", shape.front(), count));
    }
  }

  Scanner scanner_;
  Parse parse_;
  std::vector<Number> elements_;
};

void print_element(std::string& out, const Tensor& tensor, std::size_t index) {
  if (is_float(tensor.dtype())) return print_float(out, tensor.double_at(index), tensor.dtype());
  const std::int64_t number = tensor.int_at(index);
  if (tensor.dtype() == DType::Bool) {
    out += number == 0 ? "false" : "true";
  } else {
    out += tensor.dtype() == DType::U64 ? std::to_string(static_cast<std::uint64_t>(number))
                                        : std::to_string(number);
  }
}

void print_array(std::string& out, const Tensor& tensor, std::size_t axis, std::size_t& index) {
  if (axis == tensor.shape().size()) return print_element(out, tensor, index++);
  out += '{';
  for (std::int64_t i = 0; i < tensor.shape()[axis]; ++i) {
    if (i > 0) out += ", ";
    print_array(out, tensor, axis + 1, index);
    // An empty tensor costs no memory, but its rows still take text.
    if (out.size() > limits::kTensorBytes) throw Error("a constant is too large to write as text");
  }
  out += '}';
}

}  // namespace

bool is_elided(std::string_view text) { return text.find("...") != std::string_view::npos; }

std::optional<Tensor> read_literal(const Scanner& scanner, std::string_view text, Type type) {
  const DType dtype = type.dtype();
  const bool is_numeric = dtype == DType::Bool || is_integer(dtype) || is_float(dtype);
  if (!type.is_static() || !is_numeric || is_elided(text) ||
      text.find('(') != std::string_view::npos) {
    return std::nullopt;
  }
  Tensor::Shape shape(type.dims().size());
  std::ranges::transform(type.dims(), shape.begin(), &Dim::size);
  return Tensor::deferred(dtype, shape, [scanner, dtype, shape] {
    if (is_float(dtype)) {
      return Tensor::from_doubles(dtype, shape, ElementReader(scanner, parse_float).read(shape));
    }
    return Tensor::from_ints(dtype, shape, ElementReader(scanner, parse_integer).read(shape));
  });
}

void print_literal(std::string& out, const Tensor& tensor) {
  if (!tensor.is_numeric() || tensor.shape().size() >= limits::kNesting) {
    throw Error(fmt::format("cannot write a constant of type {} as HLO", to_string(tensor.type())));
  }
  std::size_t index = 0;
  print_array(out, tensor, 0, index);
}

void print_float(std::string& out, double number, DType dtype) {
  if (number == 0 && std::signbit(number)) {
    out += "-0.0";
  } else if (dtype == DType::F64) {
    fmt::format_to(std::back_inserter(out), "{}", number);
  } else {
    fmt::format_to(std::back_inserter(out), "{}", static_cast<float>(number));
  }
}

}  // namespace regraft::hlo
