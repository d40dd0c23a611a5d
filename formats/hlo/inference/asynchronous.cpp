// The halves of asynchronous operations.

#include <array>
#include <string>

#include "formats/hlo/inference/site.h"
#include "formats/hlo/syntax/opcodes.h"

namespace regraft::hlo {
namespace {

Type element(Type tuple, std::size_t index) {
  return index < tuple.elements().size() ? tuple.elements()[index] : Type();
}

/// What the operation gives when it is done, given what is stated of that.
Type outcome(const Site& site, Type stated) {
  return find_rule(split_asynchronous(site.graph().op(site.node())).whole)(site.stating(stated));
}

/// A tuple that starts with these, and goes on with whatever context is stated.
Type in_flight(const Site& site, Type operands, Type result) {
  if (result.is_unknown()) return {};
  std::vector<Type> parts{operands, result};
  const std::span<const Type> stated = site.stated().elements();
  if (stated.size() > 2) parts.insert(parts.end(), stated.begin() + 2, stated.end());
  return Type::tuple(parts);
}

/// The context is the backend's, so these ops are checked against a stated type but infer none.
Type if_stated(const Site& site, Type type) { return site.stated().is_unknown() ? Type() : type; }

Type all_reduce_start(const Site& site) { return outcome(site, site.stated()); }

Type all_gather_start(const Site& site) {
  return in_flight(site, one_or_tuple(site.types()), outcome(site, element(site.stated(), 1)));
}

Type collective_permute_start(const Site& site) {
  const Type result = outcome(site, element(site.stated(), 1));
  const bool is_in_place = site.find("slice_sizes") != nullptr;
  return if_stated(site, in_flight(site, is_in_place ? site.type(0) : result, result));
}

Type copy_start(const Site& site) {
  return if_stated(site,
                   Type::tuple(std::array{site.type(0), site.type(0), Type::scalar(DType::U32)}));
}

Type async_start(const Site& site) {
  const std::vector<Type> operands = site.types();
  return if_stated(
      site, in_flight(site, Type::tuple(operands), site.call(site.attribute("calls"), operands)));
}

Type wrapped_start(const Site& site) {
  return if_stated(
      site, in_flight(site, Type::tuple(site.types()), outcome(site, element(site.stated(), 1))));
}

/// The operand's type. It must be the start of the same operation, or an update of that.
Type continued(const Site& site) {
  const Graph& graph = site.graph();
  const Type type = site.type(0);
  const Asynchronous own = split_asynchronous(graph.op(site.node()));
  const Asynchronous before =
      split_asynchronous(graph.op(graph.producer(graph.operand(site.node(), 0))));
  const bool is_same =
      before.whole == own.whole || before.whole.str() == "Async" || own.whole.str() == "Async";
  site.require(is_same && (before.half == Half::Start || before.half == Half::Update),
               "needs the start of its operation as its operand");
  return type;
}

template <std::size_t kIndex>
Type done(const Site& site) {
  return element(continued(site), kIndex);
}

Type transfer(Type data) {
  return Type::tuple(std::array{data, Type::scalar(DType::U32), token_type()});
}

Type send(const Site& site) {
  site.require_type(1, token_type());
  return transfer(site.type(0));
}

Type recv(const Site& site) {
  site.require_type(0, token_type());
  const Type data = element(site.stated(), 0);
  return if_stated(site, transfer(data.is_unknown() ? site.stated() : data));
}

/// What is sent or received. A pipelined transfer may reach its end through a loop's state.
Type transferred(const Site& site) {
  const Graph& graph = site.graph();
  const Type data = element(site.type(0), 0);
  site.require(!data.is_unknown(), "needs a transfer as its operand, not {}", site.type(0));
  site.require_type(0, transfer(data));
  const NodeId start = graph.producer(graph.operand(site.node(), 0));
  if (graph.op(start) == split_asynchronous(graph.op(site.node())).whole) {
    const Site other(graph, start, graph.attributes(start), {});
    site.require(other.integer("channel_id", -1) == site.integer("channel_id", -1) &&
                     other.flag("is_host_transfer") == site.flag("is_host_transfer"),
                 "needs the channel of its start");
  }
  return data;
}

Type send_done(const Site& site) {
  transferred(site);
  return token_type();
}

Type recv_done(const Site& site) {
  return Type::tuple(std::array{transferred(site), token_type()});
}

constexpr std::array kAsynchronousRules = std::to_array<ShapeRule>({
    {"AllReduceStart", all_reduce_start},
    {"AllGatherStart", all_gather_start},
    {"CollectivePermuteStart", collective_permute_start},
    {"CopyStart", copy_start},
    {"AsyncStart", async_start},
    {"AllReduceDone AsyncUpdate", continued},
    {"AllGatherDone AsyncDone CollectivePermuteDone", done<1>},
    {"CopyDone", done<0>},
    {"Send", send},
    {"Recv", recv},
    {"SendDone", send_done},
    {"RecvDone", recv_done},
});

}  // namespace

std::span<const ShapeRule> asynchronous_rules() { return kAsynchronousRules; }

Infer find_wrapper_rule(Symbol op) {
  const auto [whole, half] = split_asynchronous(op);
  if (half == Half::None || find_rule(whole) == nullptr) return nullptr;
  if (half == Half::Start) return wrapped_start;
  return half == Half::Update ? continued : done<1>;
}

}  // namespace regraft::hlo
