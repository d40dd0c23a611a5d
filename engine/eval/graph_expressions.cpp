// The part of `Evaluator` for `graph(...) { ... }` and `cached(f(...))`.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "engine/eval/evaluator.h"
#include "engine/support/scoped.h"
#include "regraft/dict.h"
#include "regraft/hash.h"

namespace regraft {
namespace {

/// What `cached` calls have given. As an analysis, it is dropped when the graph changes.
struct CallCache {
  using Key = std::pair<const Function*, Datum>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return mix(std::hash<const Function*>()(key.first), key.second.hash());
    }
  };

  explicit CallCache(Session& /*session*/) {}

  mutable std::unordered_map<Key, Datum, Hash> results;
};

/// Whether it names a node or a graph that is not live. A new one's id may yet go to another.
bool names_draft(const Graph& graph, const Datum& datum, DatumWalk& walk) {
  using enum Datum::Kind;
  switch (datum.kind()) {
    case Node: return !graph.is_live(datum.as_node());
    case Value: return !graph.is_live(graph.producer(datum.as_value()));
    case Use: return !graph.is_live(graph.user(datum.as_use()));
    case Control: return !graph.is_live(graph.target(datum.as_control()));
    case Region: return !graph.is_live(datum.as_region());
    case List: {
      const DatumWalk::Level level(walk, datum.as_list().size());
      return std::ranges::any_of(datum.as_list(),
                                 [&](const Datum& part) { return names_draft(graph, part, walk); });
    }
    case Dict:
    case Map: {
      const auto entries = entries_of(datum);
      const DatumWalk::Level level(walk, entries.size());
      return std::ranges::any_of(entries, [&](const auto& entry) {
        return names_draft(graph, entry.first, walk) || names_draft(graph, entry.second, walk);
      });
    }
    default: return false;
  }
}

}  // namespace

Datum Evaluator::cached(const Expr& expr) {
  const Expr& inner = expr.operands[0];
  Datum given = list(inner);
  if (given.is_unknown()) return given;
  List arguments = given.as_list();
  // Its result must outlast the application, so it can build nothing.
  const Scoped read_only(caller_.rewriter, static_cast<Rewriter*>(nullptr));
  DatumWalk walk;
  if (graph_ == nullptr || names_draft(*graph_, given, walk)) {
    return call(*inner.function, arguments);
  }

  auto& results = caller_.session->analysis<CallCache>().results;
  CallCache::Key key{inner.function, std::move(given)};
  if (const auto found = results.find(key); found != results.end()) return found->second;
  // It may look at the whole model, and is not the work of the one attempt that asks first.
  const std::size_t before = steps_;
  Datum result;
  {
    const Scoped budget(step_limit_,
                        steps_ + limits::kSteps + limits::kWorkPerNode * graph_->node_count());
    result = call(*inner.function, arguments);
  }
  step_limit_ += steps_ - before;
  // It may be read after edits, and so must be made now.
  if (result.is_lazy()) result.as_list();
  return results.emplace(std::move(key), std::move(result)).first->second;
}

Datum Evaluator::new_graph(const Expr& expr) {
  const auto is_parameter = [](const Expr& part) { return part.kind == Expr::Kind::Parameter; };
  const auto body = std::ranges::find_if_not(expr.operands, is_parameter);
  std::vector<Type> types;
  std::vector<std::size_t> ends;
  for (const Expr& parameter : std::span(expr.operands.begin(), body)) {
    const Expr& stated = parameter.operands[0];
    const bool is_starred = stated.kind == Expr::Kind::Splice;
    const Datum given =
        is_starred ? elements(graph_, evaluate(stated.operands[0])) : Datum(List{evaluate(stated)});
    if (given.is_unknown()) throw Skip(fmt::format("{} is unknown", stated.span.text()));
    at_place(parameter.span, [&] {
      for (const Datum& type : given.as_list()) types.push_back(detail::to_type(caller_, type));
    });
    ends.push_back(types.size());
  }

  const auto store = [this](Slot slot, const Datum& piece) { frame_[slot] = piece; };
  const auto build = [&](std::span<const ValueId> arguments) {
    for (std::size_t i = 0, first = 0; i < ends.size(); first = ends[i++]) {
      const bool is_starred = expr.operands[i].operands[0].kind == Expr::Kind::Splice;
      store(expr.operands[i].target.slot,
            is_starred ? Datum::list_of(arguments.subspan(first, ends[i] - first))
                       : Datum(arguments[first]));
    }
    for (const Expr& let : std::span(body, expr.operands.end() - 1)) {
      unpack(let.target, evaluate(let.operands[0]), store);
    }
    return graph_results(expr.operands.back());
  };
  const LocalsReset reset{expr.operands, frame_};
  return detail::rewriter_of(caller_).build_graph(types, build, {});
}

std::vector<ValueId> Evaluator::graph_results(const Expr& expr) {
  const Datum given = evaluate(expr);
  List all = {given};
  if (given.is(Datum::Kind::List) || given.is(Datum::Kind::Node)) {
    all = elements(graph_, given).as_list();
  }
  std::vector<ValueId> values;
  values.reserve(all.size());
  for (const Datum& result : all) {
    if (result.is_unknown()) throw Skip(fmt::format("{} is unknown", expr.span.text()));
    values.push_back(at_place(expr.span, [&] { return detail::to_value(caller_, result); }));
  }
  return values;
}

}  // namespace regraft
