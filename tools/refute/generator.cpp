#include "tools/refute/generator.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "regraft/tensor_math.h"
#include "tools/refute/node_sampler.h"

namespace regraft::refute {
namespace {

using Part = Pattern::Kind;
using Origin = Sketch::Node::Kind;

Tensor tensor_from(const Datum& data, DType dtype) {
  if (data.is(Datum::Kind::Tensor)) return cast(data.as_tensor(), dtype);
  return make_tensor(data, dtype);
}

/// What the graph leaves unsaid of its inputs' shapes.
enum class Hidden : std::uint8_t { OneDim, SomeDims, AllDims, Ranks };
constexpr std::array kHidings = {Hidden::OneDim, Hidden::SomeDims, Hidden::AllDims, Hidden::Ranks};
constexpr std::size_t kOddsOfHiding = 3;

Topic hiding() { return {.role = Symbol("dynamic dims")}; }

}  // namespace

Generator::Generator(const Materials& materials, const Plan& plan, Chooser& chooser)
    : materials_(materials),
      plan_(plan),
      chooser_(chooser),
      palette_(chooser, materials.words),
      sketch_{.opset = choose_opset(materials, plan, chooser)},
      assembly_(materials.format, materials.program, sketch_.opset),
      bindings_(plan.slot_count) {
  for (const Pattern& pattern : plan.patterns) find_definitions(pattern);
  chooser_.turn_to({.role = Symbol("manner")});
  odds_of_option_ = chooser_.pick(std::to_array<std::size_t>({2, 2, 4}));
  odds_of_sharing_ = chooser_.pick(std::to_array<std::size_t>({0, 0, 8, 2}));
  states_shapes_ = chooser_.chance(2);
  if (!plan.is_example) return;
  odds_of_departing_ = chooser_.pick(std::to_array<std::size_t>({0, 16, 8, 4}));
  changes_type_ = chooser_.chance(4);
}

std::optional<int> Generator::choose_opset(const Materials& materials, const Plan& plan,
                                           Chooser& chooser) {
  const Datum opsets = materials.table.setting("opsets");
  if (opsets.is_none()) return std::nullopt;
  const std::vector<std::int64_t> all = opsets.as_ints();
  chooser.turn_to({.role = Symbol("opset")});
  if (plan.opset && !chooser.chance(3)) return std::min(*plan.opset, static_cast<int>(all.front()));
  return static_cast<int>(chooser.pick(all));
}

void Generator::find_definitions(const Pattern& pattern) {
  if (pattern.kind == Part::As && pattern.parts[0].kind != Part::Any &&
      pattern.parts[0].kind != Part::Bind && bindings_[pattern.slot].definition == nullptr) {
    bindings_[pattern.slot].definition = &pattern.parts[0];
  }
  for (const Pattern& part : pattern.parts) find_definitions(part);
}

Sketch Generator::generate() {
  for (const Pattern& pattern : plan_.patterns) {
    chooser_.turn_to({&pattern, Symbol("root")});
    value(pattern, {Type::tensor(palette_.theme(), palette_.shape())}, false);
  }
  choose_outputs();
  hide_dims();
  return sketch_;
}

void Generator::choose_outputs() {
  constexpr std::size_t kOddsOfOtherUser = 6;
  const bool has_implicit_outputs =
      GraphInternals(assembly_.graph()).dialect().has_implicit_outputs();
  std::vector<Value> read;
  for (const Sketch::Node& node : sketch_.nodes) {
    for (const std::optional<Value>& operand : node.operands) {
      if (operand && sketch_.nodes[operand->node].kind == Origin::Op) read.push_back(*operand);
    }
  }
  chooser_.turn_to({.role = Symbol("other user")});
  if (!read.empty() && chooser_.chance(kOddsOfOtherUser)) {
    const Value inner = chooser_.pick(read);
    if (has_implicit_outputs) {
      add({.op = assembly_.graph().identity_op(), .operands = {inner}});
    } else {
      sketch_.outputs.push_back(inner);
    }
  }
  for (std::size_t node = 0; node < sketch_.nodes.size(); ++node) {
    if (sketch_.nodes[node].kind != Origin::Op) continue;
    const std::size_t count = sketch_.nodes[node].actual.size();
    // Some of a node's several outputs may go unused, but never all.
    chooser_.turn_to({.role = Symbol("unused outputs"), .index = node});
    const bool is_sparing = count > 1 && !has_implicit_outputs && chooser_.chance(2);
    const bool is_read = std::ranges::count(read, node, &Value::node) > 0;
    const std::size_t kept = is_sparing && !is_read ? chooser_.below(count) : count;
    for (std::size_t i = 0; i < count; ++i) {
      if (std::ranges::count(read, Value{node, i}) > 0) continue;
      if (!is_sparing || i == kept) sketch_.outputs.push_back({node, i});
    }
  }
}

void Generator::hide_dims() {
  if (materials_.table.setting("has_dynamic_dims").is_none() || input_count_ == 0) return;
  chooser_.turn_to(hiding());
  if (!chooser_.chance(kOddsOfHiding)) return;
  const Hidden hidden = chooser_.pick(kHidings);
  const bool has_names = chooser_.chance(2);
  std::vector<Sketch::Node*> inputs;
  for (Sketch::Node& node : sketch_.nodes) {
    if (node.kind == Origin::Input && node.actual[0].is_tensor()) inputs.push_back(&node);
  }
  if (!chooser_.chance(2)) inputs = {chooser_.pick(inputs)};
  for (Sketch::Node* const input : inputs) {
    const Type type = input->actual[0];
    std::vector<Dim> dims(type.dims().begin(), type.dims().end());
    const std::size_t one = chooser_.below(std::max<std::size_t>(dims.size(), 1));
    for (std::size_t i = 0; i < dims.size(); ++i) {
      if (hidden == Hidden::OneDim ? i != one : hidden == Hidden::SomeDims && !chooser_.chance(2)) {
        continue;
      }
      dims[i] = has_names ? Dim::named(Symbol(fmt::format("n{}", dims[i].size()))) : Dim();
    }
    input->stated = {hidden == Hidden::Ranks ? Type::unranked(type.dtype())
                                             : Type::tensor(type.dtype(), dims)};
  }
}

std::optional<Choices> Generator::vaguer(Choices choices) {
  const auto decision = std::ranges::find(choices, hiding(), &Decision::topic);
  if (decision == choices.end()) return std::nullopt;
  decision->draws = {kOddsOfHiding - 1};
  return choices;
}

std::optional<Sketch::Value> Generator::value(const Pattern& pattern, const Wish& wish,
                                              bool is_optional) {
  chooser_.turn_to({&pattern});
  switch (pattern.kind) {
    case Part::Any: return leaf({&pattern}, wish);
    case Part::Bind:
    case Part::As: return named_value(pattern, wish, is_optional);
    case Part::Optional:
      if (is_optional && !chooser_.chance(2)) return std::nullopt;
      return value(pattern.parts[0], wish, is_optional);
    case Part::Alternatives:
      return value(pattern.parts[chooser_.below(pattern.parts.size())], wish, is_optional);
    case Part::Op: return add(NodeSampler(*this, pattern, wish.type).sample());
    case Part::Output: {
      const std::size_t node = value(pattern.parts[0], wish, false).value().node;
      const auto count = std::ssize(sketch_.nodes[node].actual);
      chooser_.turn_to({&pattern});
      const std::int64_t index = fit(pattern.parts[1], chooser_.below(count)).as_int();
      if (index < -count || index >= count) throw Skip("a node has too few outputs");
      return Value{node, static_cast<std::size_t>((index + count) % count)};
    }
    default:
      if (pattern.kind == Part::Equal && pattern.value.is_none()) return std::nullopt;
      return constant(pattern, wish);
  }
}

std::optional<Sketch::Value> Generator::named_value(const Pattern& pattern, Wish wish,
                                                    bool is_optional) {
  Binding& binding = bindings_[pattern.slot];
  if (binding.values) return binding.values->at(0);
  const Type given = plan_.is_example ? plan_.input_types[pattern.slot] : Type();
  const bool is_kept = !given.is_unknown() && !departs();
  if (is_kept) wish = {adapted(given)};

  const Pattern* const definition = std::exchange(binding.definition, nullptr);
  std::optional<Value> made;
  if (pattern.kind == Part::As) {
    made = value(pattern.parts[0], wish, is_optional);
  } else if (definition != nullptr) {
    made = value(*definition, wish, is_optional);
  } else if (is_kept) {
    made = add_input(wish.type, {});
    if (given.has_rank() && !given.is_static()) {
      std::vector<Dim> dims(given.dims().begin(), given.dims().end());
      for (std::size_t i = 0; i < dims.size(); ++i) {
        if (dims[i].is_static()) dims[i] = wish.type.dims()[i];
      }
      sketch_.nodes.back().stated = {Type::tensor(wish.type.dtype(), dims)};
    }
  } else {
    made = leaf({&pattern}, wish);
  }
  binding.values = {made};
  return made;
}

Sketch::Value Generator::leaf(const Topic& topic, const Wish& wish) {
  constexpr std::size_t kOddsOfConstant = 8;
  if (!wish.maker.empty()) {
    return add(
        {.op = wish.maker, .operands = {add_input(wish.type, {}), add_input(wish.type, {})}});
  }
  chooser_.turn_to(topic);
  if (odds_of_sharing_ > 0 && chooser_.chance(odds_of_sharing_)) {
    std::vector<Value> twins;
    for (std::size_t node = 0; node < sketch_.nodes.size(); ++node) {
      const std::vector<Type>& types = sketch_.nodes[node].actual;
      if (!types.empty() && types[0] == wish.type) twins.push_back({node});
    }
    if (!twins.empty()) return chooser_.pick(twins);
  }
  if (wish.data) {
    if (chooser_.chance(4)) return add_input(wish.type, wish.data);
    return add({.kind = Origin::Constant, .data = wish.data});
  }
  if (!chooser_.chance(kOddsOfConstant)) return add_input(wish.type, {});
  return add({.kind = Origin::Constant, .data = palette_.tensor(wish.type)});
}

Sketch::Value Generator::constant(const Pattern& pattern, const Wish& wish) {
  const DType dtype = wish.type.dtype();
  const auto make = [&]() -> Tensor {
    if (pattern.kind == Part::Splat) {
      const Datum element = fit(pattern.parts[0], palette_.tensor(Type::scalar(dtype)));
      return broadcast_to(tensor_from(element, dtype), small_shape(wish.type));
    }
    const auto sample = [&] {
      return wish.data ? palette_.tinted(*wish.data) : palette_.tensor(wish.type);
    };
    if (pattern.kind != Part::Constant) return tensor_from(fit(pattern, sample()), dtype);
    if (plan_.is_example) {
      const Datum& given = pattern.parts[0].value;
      return given.is_none() || wish.data || departs() ? sample() : adapted(given.as_tensor());
    }
    const DType stated = pattern.parts.size() > 1 ? fit(pattern.parts[1], dtype).as_dtype() : dtype;
    return tensor_from(fit(pattern.parts[0], cast(sample(), stated)), stated);
  };
  return add({.kind = Origin::Constant, .data = make()});
}

Sketch::Value Generator::add_input(Type type, std::optional<Tensor> data) {
  small_shape(type);
  return add({.kind = Origin::Input,
              .stated = {type},
              .actual = {type},
              .data = std::move(data),
              .name = fmt::format("x{}", input_count_++)});
}

Sketch::Value Generator::add(Sketch::Node node) {
  // What a sampling fact has said of the shapes counts where the dialect infers none.
  std::vector<Type> types = assembly_.infer(node);
  for (std::size_t i = 0; i < types.size() && !node.actual.empty(); ++i) {
    const Type said = node.actual[std::min(i, node.actual.size() - 1)];
    if (!types[i].is_static() && said.is_static()) {
      types[i] = Type::tensor(types[i].dtype(), said.dims());
    }
  }
  List shapes;
  for (const Type type : types) {
    if (type.is_static()) shapes.push_back(Datum::list_of(small_shape(type)));
  }
  if (const Datum name = materials_.table.setting("shapes_attribute");
      states_shapes_ && !name.is_none() && node.kind == Origin::Op &&
      shapes.size() == types.size()) {
    node.attributes.push_back({Symbol(name.as_string()), shapes});
  }
  node.actual = std::move(types);
  sketch_.nodes.push_back(std::move(node));
  return {sketch_.nodes.size() - 1};
}

Datum Generator::fit(const Pattern& pattern, const Datum& sample) {
  switch (pattern.kind) {
    case Part::Bind:
    case Part::As: {
      std::optional<Datum>& bound = bindings_[pattern.slot].datum;
      if (!bound) bound = pattern.kind == Part::As ? fit(pattern.parts[0], sample) : sample;
      return *bound;
    }
    case Part::Optional: {
      const Pattern& part = pattern.parts[0];
      return sample.is_none() && part.kind != Part::Bind ? sample : fit(part, sample);
    }
    case Part::Alternatives:
      return fit(pattern.parts[chooser_.below(pattern.parts.size())], sample);
    case Part::Equal: return pattern.value;
    case Part::Near: {
      constexpr double kAlmost = 0.9;
      const double offset = chooser_.pick(std::array{0.0, 0.0, kAlmost, -kAlmost});
      return pattern.value.as_float() + offset * pattern.tolerance;
    }
    case Part::List: return fit_list(pattern, sample);
    case Part::Constant: return fit(pattern.parts[0], sample);
    default: return sample;
  }
}

Datum Generator::fit_list(const Pattern& pattern, const Datum& sample) {
  List samples;
  if (sample.is(Datum::Kind::List)) {
    samples = sample.as_list();
  } else if (sample.is(Datum::Kind::Tensor) && !sample.as_tensor().shape().empty()) {
    samples = elements(nullptr, sample).as_list();
  }
  const auto fixed =
      std::ssize(pattern.parts) - std::ranges::count(pattern.parts, Part::Run, &Pattern::kind);
  while (std::ssize(samples) < fixed) samples.emplace_back(chooser_.below(3));

  List list;
  auto next = samples.begin();
  auto spare = std::ssize(samples) - fixed;
  for (const Pattern& part : pattern.parts) {
    if (part.kind != Part::Run) {
      list.push_back(fit(part, *next++));
      continue;
    }
    const Datum run = fit(part.parts[0], List(next, next + spare));
    next += std::exchange(spare, 0);
    list.insert(list.end(), run.as_list().begin(), run.as_list().end());
  }
  return list;
}

bool Generator::departs() { return odds_of_departing_ > 0 && chooser_.chance(odds_of_departing_); }

std::int64_t Generator::adapted(Dim dim) {
  constexpr std::int64_t kLargestKept = 16;
  if (dim.is_unknown()) return palette_.dim();
  const auto [entry, is_new] = sizes_.emplace(to_string(dim), dim.size());
  if (is_new && (!dim.is_static() || dim.size() > kLargestKept || departs())) {
    entry->second = palette_.dim();
  }
  return entry->second;
}

Type Generator::adapted(Type type) {
  if (!type.is_tensor()) throw Skip("an input is not a tensor");
  const DType dtype = changes_type_ && is_float(type.dtype()) ? palette_.theme() : type.dtype();
  if (!type.has_rank()) return Type::tensor(dtype, palette_.shape());
  Tensor::Shape shape;
  for (const Dim dim : type.dims()) shape.push_back(adapted(dim));
  return Type::tensor(dtype, shape);
}

Tensor Generator::adapted(const Tensor& tensor) {
  constexpr std::int64_t kLargestAxis = 4;
  if (!is_float(tensor.dtype()) && tensor.shape().size() <= 1) {
    if (!is_integer(tensor.dtype())) return tensor;
    // It may well be a shape.
    std::vector<std::int64_t> numbers = tensor.ints();
    for (std::int64_t& number : numbers) {
      const auto size = sizes_.find(std::to_string(number));
      if (number > kLargestAxis && size != sizes_.end()) number = size->second;
    }
    return Tensor::from_ints(tensor.dtype(), tensor.shape(), numbers);
  }
  const Type type = adapted(tensor.type());
  return small_shape(type) == tensor.shape() ? cast(tensor, type.dtype()) : palette_.tensor(type);
}

}  // namespace regraft::refute
