#include "tools/refute/node_sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <string>
#include <utility>

#include "engine/match/matcher.h"
#include "regraft/tensor_math.h"

namespace regraft::refute {
namespace {

constexpr std::string_view kFactPrefix = "sample_";

template <class Item>
std::size_t index_by_name(const std::vector<Item>& items, std::string_view name) {
  return std::ranges::find_if(items, [&](const Item& item) { return item.name.str() == name; }) -
         items.begin();
}

bool is_run(const Pattern& part) { return part.kind == Pattern::Kind::Run; }

bool accepts_absence(const Pattern& pattern) {
  if (pattern.kind == Pattern::Kind::As) return accepts_absence(pattern.parts[0]);
  return pattern.kind == Pattern::Kind::Optional;
}

}  // namespace

NodeSampler::NodeSampler(Generator& generator, const Pattern& pattern, Type wanted)
    : generator_(generator),
      chooser_(generator.chooser_),
      pattern_(pattern),
      op_(choose_op()),
      info_(find_info()),
      variadic_(std::ranges::find_if(info_.operands, &Port::variadic) - info_.operands.begin()),
      arguments_(1 + info_.operands.size() + info_.attributes.size()),
      operands_(info_.operands.size()),
      is_port_done_(info_.operands.size()),
      is_attribute_done_(info_.attributes.size()) {
  arguments_[0] = wanted;
}

Symbol NodeSampler::choose_op() {
  if (!pattern_.name.empty()) return pattern_.name;
  const Materials& materials = generator_.materials_;
  List names;
  for (const std::string& word : materials.words.strings) {
    std::ranges::copy(materials.table.ops_tagged(word), std::back_inserter(names));
    if (!materials.program.ops->versions(Symbol(word)).empty()) names.emplace_back(word);
  }
  turn_to(Symbol("op"));
  if (names.empty() || chooser_.chance(4)) names = materials.table.setting("common_ops").as_list();
  return Symbol(chooser_.pick(names).as_string());
}

const OpInfo& NodeSampler::find_info() {
  const Graph& graph = generator_.assembly_.graph();
  const int version = GraphInternals(graph).dialect().version(op_);
  const OpInfo* info = generator_.materials_.table.ops().find(op_, version);
  if (info == nullptr) info = graph.op_info(op_);
  if (info != nullptr && info->has_signature) return *info;
  if (info == nullptr && !generator_.materials_.program.ops->versions(op_).empty()) {
    throw Skip(fmt::format("there is no {} in opset {}", op_.str(), version));
  }
  undeclared_.operands = {{.name = Symbol("operands"), .variadic = true}};
  return undeclared_;
}

Sketch::Node NodeSampler::sample() {
  read_keywords();
  lay_out_for(info_.operands.size());

  // Most facts describe the rest of a node by its first operand and its plain attributes.
  if (!info_.operands.empty()) {
    if (variadic_ == 0) {
      sample_first_of_many();
    } else if (own_fact(info_.operands[0].name.str()) == nullptr) {
      sample_port(0);
    }
  }
  for (const Fact& fact : info_.facts) {
    if (!fact.name.str().starts_with(kFactPrefix)) continue;
    if (!operands_.empty() && !operands_[0].empty()) sample_plain_attributes();
    const std::string_view name = fact.name.str().substr(kFactPrefix.size());
    if (const auto port = index_by_name(info_.operands, name); port < operands_.size()) {
      sample_port(port);
    } else if (const auto i = index_by_name(info_.attributes, name); i < info_.attributes.size()) {
      sample_attribute(i);
    }
  }
  sample_plain_attributes();
  for (std::size_t port = 0; port < operands_.size(); ++port) sample_port(port);

  Sketch::Node node{.op = op_, .attributes = std::move(attributes_)};
  collect_operands(node);
  sample_results(node);
  return node;
}

/// Takes what the op's own attributes do not cover: types, and attributes that it does not declare.
void NodeSampler::read_keywords() {
  turn_to(Symbol("keywords"));
  const bool is_example = generator_.plan_.is_example;
  for (const Pattern& part : pattern_.parts) {
    if (part.kind != Pattern::Kind::Keyword) continue;
    if (part.property == Property::Type) {
      const Datum type = generator_.fit(part.parts[0], arguments_[0]);
      const List types = type.is(Datum::Kind::List) ? type.as_list() : List{type};
      if (types.size() > 1) output_count_ = types.size();
      if (!types.empty() && types[0].as_type().has_rank()) {
        arguments_[0] = is_example ? generator_.adapted(types[0].as_type()) : types[0].as_type();
      }
    } else if (part.property != Property::None) {
      continue;
    } else if (is_derived(part.name)) {
      if (is_example || part.parts[0].kind == Pattern::Kind::Bind) continue;
      const Datum dtype = generator_.fit(part.parts[0], Datum());
      if (dtype.is(Datum::Kind::DType)) variables_[part.name] = dtype.as_dtype();
    } else if (info_.find_attribute(part.name) == nullptr) {
      const Datum value = generator_.fit(part.parts[0], Datum());
      if (!value.is_none()) attributes_.push_back({part.name, value});
    }
  }
}

void NodeSampler::lay_out(std::size_t last_run_length) {
  if (!run_lengths_.empty()) run_lengths_.back() = last_run_length;
  places_.clear();
  auto length = run_lengths_.begin();
  for (const Pattern& part : operand_patterns(pattern_)) {
    if (!is_run(part)) {
      places_.push_back({&part});
      continue;
    }
    const Pattern& name = part.parts[0];
    if (name.kind == Pattern::Kind::Bind && generator_.bindings_[name.slot].values) {
      for (const auto& value : *generator_.bindings_[name.slot].values) {
        places_.push_back({&part, value});
      }
    } else {
      places_.insert(places_.end(), *length, {&part});
    }
    ++length;
  }
}

/// The last run takes up what the other parts leave of so many operands.
void NodeSampler::lay_out_for(std::size_t operand_count) {
  if (run_lengths_.empty()) {
    turn_to(Symbol("runs"));
    run_lengths_.resize(std::ranges::count_if(pattern_.parts, is_run));
    for (std::size_t& length : run_lengths_) length = chooser_.below(3);
  }
  lay_out(0);
  lay_out(operand_count - std::min(operand_count, places_.size()));
}

void NodeSampler::sample_first_of_many() {
  arguments_[1] = List();
  if (places_.size() < operands_.size()) return;
  turn_to(info_.operands[0].name);
  sample_operand(0, 0, default_first());
}

void NodeSampler::sample_port(std::size_t port) {
  if (is_port_done_[port]) return;
  is_port_done_[port] = true;
  const Symbol name = info_.operands[port].name;
  const auto sample_at = [&](std::size_t position) {
    turn_to(name, position);
    const bool is_first = port == 0 && operands_[0].empty() && own_fact(name.str()) == nullptr;
    std::optional<Datum> sample = is_first ? Datum(default_first()) : ask(name.str());
    if (!sample) sample = arguments_[1].is_none() ? default_first() : ask("operand").value();
    sample_operand(port, position, *sample);
  };

  const std::size_t after = operands_.size() - 1 - port;
  if (port == variadic_) {
    if (port > 0) arguments_[1 + port] = List();
    turn_to(Symbol("count"));
    lay_out_for(operands_.size() - 1 + ask("count").value().as_int());
    for (std::size_t i = port + operands_[port].size(); i + after < places_.size(); ++i) {
      sample_at(i);
    }
  } else if (port < variadic_ ? port < places_.size() : after < places_.size()) {
    sample_at(port < variadic_ ? port : places_.size() - 1 - after);
  }
}

void NodeSampler::sample_operand(std::size_t index, std::size_t position, const Datum& sample) {
  const Port& port = info_.operands[index];
  const Place place = places_[position];
  std::optional<Sketch::Value> value = place.given;
  Wish wish = wish_for(port, sample.is_none() ? Datum(default_first()) : sample);
  if (const auto maker = index == 0 ? ask("maker") : std::nullopt) {
    wish.maker = Symbol(maker->as_string());
  }
  if (!is_run(*place.part)) {
    if (!sample.is_none() || !accepts_absence(*place.part)) {
      value = generator_.value(*place.part, wish, port.optional);
    }
  } else if (!value && !sample.is_none() && (!port.optional || chooser_.chance(2))) {
    value = generator_.leaf({place.part, port.name, position}, wish);
  }
  operands_[index].push_back(value);
  if (!value) return;

  const Type type = generator_.sketch_.type(*value);
  if (!port.type_variable.empty()) variables_.emplace(port.type_variable, type.dtype());
  const std::optional<Tensor>& data = generator_.sketch_.nodes[value->node].data;
  const Datum seen = wish.data && data ? Datum(*data) : Datum(type);
  if (port.variadic) {
    List all = arguments_[1 + index].as_list();
    all.push_back(seen);
    arguments_[1 + index] = std::move(all);
  } else {
    arguments_[1 + index] = seen;
  }
}

Type NodeSampler::default_first() const {
  const Type wanted = arguments_[0].as_type();
  const bool keeps_dtype =
      info_.outputs.empty() || info_.outputs[0].type_variable == info_.operands[0].type_variable;
  return keeps_dtype ? wanted : Type::tensor(generator_.palette_.theme(), wanted.dims());
}

std::vector<DType> NodeSampler::allowed(Symbol variable) const {
  const auto found = std::ranges::find(info_.constraints, variable, &TypeConstraint::variable);
  return found == info_.constraints.end() ? std::vector<DType>() : found->allowed;
}

Wish NodeSampler::wish_for(const Port& port, const Datum& sample) {
  std::optional<Tensor> data;
  DType dtype = DType::Unknown;
  if (sample.is(Datum::Kind::Type)) {
    dtype = sample.as_type().dtype();
  } else if (sample.is(Datum::Kind::Tensor)) {
    dtype = data.emplace(sample.as_tensor()).dtype();
  } else {
    dtype = data.emplace(make_tensor(sample)).dtype();
    if (!is_float(dtype) || data->size() == 0) {
      dtype = chooser_.pick(std::array{DType::I32, DType::I32, DType::I64});
    }
  }
  if (port.dtype != DType::Unknown) {
    dtype = port.dtype;
  } else if (const auto bound = variables_.find(port.type_variable);
             bound != variables_.end() && !(port.variadic && data)) {
    // A variadic operand may hold indices among its arrays.
    dtype = bound->second;
  } else if (const auto dtypes = allowed(port.type_variable);
             !dtypes.empty() && std::ranges::count(dtypes, dtype) == 0) {
    dtype = generator_.palette_.dtype(dtypes);
  }
  if (data) return {Type::tensor(dtype, data->shape()), cast(*data, dtype)};
  if (!sample.as_type().is_tensor()) return {sample.as_type()};
  return {Type::tensor(dtype, sample.as_type().dims())};
}

void NodeSampler::collect_operands(Sketch::Node& node) {
  for (const Generator::Values& values : operands_) {
    std::ranges::copy(values, std::back_inserter(node.operands));
  }
  for (std::size_t i = node.operands.size(); i < places_.size(); ++i) {
    if (!is_run(*places_[i].part) && !accepts_absence(*places_[i].part)) {
      throw Skip(fmt::format("{} takes fewer operands than the pattern has", op_.str()));
    }
  }
  for (const Pattern& part : operand_patterns(pattern_)) {
    if (!is_run(part) || part.parts[0].kind != Pattern::Kind::Bind) continue;
    Generator::Values run;
    for (std::size_t i = 0; i < std::min(places_.size(), node.operands.size()); ++i) {
      if (places_[i].part == &part) run.push_back(node.operands[i]);
    }
    generator_.bindings_[part.parts[0].slot].values = std::move(run);
  }
  while (!node.operands.empty() && !node.operands.back()) node.operands.pop_back();
}

bool NodeSampler::is_derived(Symbol attribute) const {
  return std::ranges::any_of(info_.operands, [&](const Port& port) {
    return port.type_variable == attribute || port.count == attribute;
  });
}

const Pattern* NodeSampler::keyword(Symbol attribute) const {
  const auto found = std::ranges::find_if(pattern_.parts, [&](const Pattern& part) {
    return part.kind == Pattern::Kind::Keyword && part.name == attribute;
  });
  return found == pattern_.parts.end() ? nullptr : &found->parts[0];
}

void NodeSampler::sample_plain_attributes() {
  for (std::size_t i = 0; i < info_.attributes.size(); ++i) {
    if (own_fact(info_.attributes[i].name.str()) == nullptr) sample_attribute(i);
  }
}

void NodeSampler::sample_attribute(std::size_t index) {
  const AttributeInfo& attribute = info_.attributes[index];
  if (is_attribute_done_[index] || is_derived(attribute.name)) return;
  is_attribute_done_[index] = true;
  turn_to(attribute.name);

  const Pattern* pattern = keyword(attribute.name);
  bool is_given = chooser_.chance(generator_.odds_of_option_);
  if (generator_.plan_.is_example) {
    if (generator_.departs())
      pattern = nullptr;
    else
      is_given = pattern != nullptr;
  }
  const bool is_needed =
      attribute.required ||
      (pattern != nullptr && attribute.default_value.is_none() && !accepts_absence(*pattern)) ||
      contains(nullptr, ask("always").value(), attribute.name.str()) == Truth::True;

  Datum value = attribute.default_value;
  const bool is_literal = pattern != nullptr && pattern->kind == Pattern::Kind::Equal;
  if ((is_given || is_needed) && !is_literal) {
    std::optional<Datum> sample = ask(attribute.name.str());
    if (const auto dtypes = allowed(attribute.name); !sample && !dtypes.empty()) {
      sample = generator_.palette_.dtype(dtypes);
    }
    if (!sample) sample = ask(fmt::format("any_{}", attribute.kind.str()));
    if (sample && !sample->is_none()) value = *sample;
  }
  if (pattern != nullptr) value = generator_.fit(*pattern, value);
  arguments_[1 + operands_.size() + index] = value;
  const bool is_default = equal(nullptr, value, attribute.default_value) == Truth::True;
  if (!value.is_none() && (is_given || !is_default)) attributes_.push_back({attribute.name, value});
}

void NodeSampler::sample_results(Sketch::Node& node) {
  constexpr std::size_t kOddsOfOptionalOutputs = 5;
  turn_to(Symbol("results"));
  if (const std::optional<Datum> type = ask("result_type")) node.stated = {type->as_type()};
  if (const std::optional<Datum> shape = ask("result_shape"); shape && is_known(*shape)) {
    if (!shape->is_none()) node.actual = {Type::tensor(DType::F32, shape->as_ints())};
    // For any other op the usual shape is a guess: fit to sample by, but not to tell the rule.
    const List& elementwise = generator_.materials_.table.ops_tagged("elementwise");
    if (own_fact("result_shape") == nullptr && info_.find_fact(Symbol("result")) == nullptr &&
        std::ranges::count(elementwise, Datum(op_.str())) == 0) {
      generator_.states_shapes_ = false;
    }
  }
  if (output_count_ == 0) {
    if (const std::optional<Datum> count = ask("result_count")) {
      output_count_ = count->as_int();
    } else if (std::ranges::any_of(info_.outputs, &Port::optional) &&
               !generator_.plan_.is_example && chooser_.chance(kOddsOfOptionalOutputs)) {
      output_count_ = info_.outputs.size();
    }
  }
  if (output_count_ > 0) node.stated.resize(output_count_);
}

const Fact* NodeSampler::own_fact(std::string_view name) const {
  return info_.find_fact(Symbol(std::string(kFactPrefix).append(name)));
}

std::optional<Datum> NodeSampler::ask(std::string_view name) {
  SamplingTable& table = generator_.materials_.table;
  const auto evaluate = [&](const Fact& fact, List arguments) {
    return table.evaluate(fact, std::move(arguments), generator_.assembly_.session(),
                          generator_.palette_);
  };
  if (const Fact* const own = own_fact(name)) return evaluate(*own, arguments_);
  const Fact* const usual =
      table.defaults().find_fact(Symbol(std::string(kFactPrefix).append(name)));
  if (usual == nullptr) return std::nullopt;
  List types;
  for (const Generator::Values& values : operands_) {
    for (const auto& value : values) {
      if (value) types.emplace_back(generator_.sketch_.type(*value));
    }
  }
  return evaluate(*usual, {arguments_[0], types.empty() ? arguments_[0] : types[0], types});
}

}  // namespace regraft::refute
