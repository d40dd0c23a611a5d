// `find` and `explain`: where a rule matches, and how near it comes elsewhere.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "api/access.h"
#include "engine/run/runner.h"
#include "tools/show/listing.h"
#include "tools/text.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace {

constexpr std::size_t kPlacesShown = 6;
constexpr std::size_t kReasonsShown = 4;
constexpr std::size_t kNodesShown = 3;

/// The attempts that ended at one place in a rule for one reason.
struct Reason {
  std::string text;
  std::vector<NodeId> roots;
  /// Where the first of them failed.
  NodeId node;
};

/// The attempts that ended at one place in a rule.
struct Place {
  Span span;
  std::size_t progress = 0;
  std::vector<Reason> reasons;
  std::map<std::string, std::size_t> reason_index;

  void add(NodeId root, const Miss& miss) {
    progress = std::max(progress, miss.progress);
    const auto [entry, is_new] = reason_index.emplace(miss.reason, reasons.size());
    if (is_new) reasons.push_back({miss.reason, {}, miss.node ? miss.node : root});
    reasons[entry->second].roots.push_back(root);
  }
};

std::string some_labels(const Graph& graph, const std::vector<NodeId>& nodes) {
  std::string text;
  for (std::size_t i = 0; i < std::min(nodes.size(), kNodesShown); ++i) {
    append(text, "{}{}", i == 0 ? "" : ", ", printable(graph.label(nodes[i])));
  }
  if (nodes.size() > kNodesShown) append(text, " and {} more", nodes.size() - kNodesShown);
  return text;
}

std::string describe_bindings(const Graph& graph, const Attributes& bindings) {
  std::string text;
  for (const auto& [name, value] : bindings) {
    append(text, "  {} = {}", name.str(), abridged(graph, value));
    if (value.is(Datum::Kind::Value)) {
      append(text, "  # {}", printable(shown_type(graph, value.as_value())));
    }
    text += '\n';
  }
  return text;
}

class Explanation {
 public:
  Explanation(Graph& graph, const Listing& listing, const Program& program, const Rule& rule,
              NodeId only)
      : graph_(graph), listing_(listing), rule_(rule) {
    std::map<std::tuple<const SourceFile*, std::uint32_t, std::uint32_t>, std::size_t> index;
    probe(program, rule, graph, only, /*explain=*/true, [&](const Probe& attempt) {
      if (attempt.matches) {
        if (only) bindings_ = describe_bindings(graph, attempt.bindings);
        return matches_.push_back(attempt.root);
      }
      ++misses_;
      const Span span = attempt.miss.span.file != nullptr ? attempt.miss.span : rule.span;
      const auto [entry, is_new] =
          index.emplace(std::tuple(span.file, span.begin, span.end), places_.size());
      if (is_new) places_.push_back({span});
      places_[entry->second].add(attempt.root, attempt.miss);
    });
    std::ranges::stable_sort(places_, std::greater(), &Place::progress);
    for (Place& place : places_) {
      std::ranges::stable_sort(place.reasons, std::greater(),
                               [](const Reason& reason) { return reason.roots.size(); });
    }
  }

  bool matches() const { return !matches_.empty(); }
  /// Whether any node that was tried has the op at the rule's root.
  bool has_candidates() const {
    return matches() || (!places_.empty() && places_.front().progress > 0);
  }

  std::string text() const {
    std::string text = fmt::format("rule {}: {}, {}\n", rule_.name,
                                   counted(matches_.size(), "match"), counted(misses_, "miss"));
    if (matches()) {
      append(text, "  matches at {}\n{}", some_labels(graph_, matches_), indented(bindings_, "  "));
    }
    if (!matches() && misses_ == 0) {
      text += indented(point_at(rule_.clauses.front().pattern.span,
                                "the graph has no node with the op at this pattern's root"),
                       "  ");
    }
    for (std::size_t i = 0; i < std::min(places_.size(), kPlacesShown); ++i) {
      append(text, "\n{}", indented(describe(places_[i]), "  "));
    }
    if (places_.size() > kPlacesShown) {
      append(text, "\n  the rest ended sooner, at {}; --at NODE tells of one node\n",
             counted(places_.size() - kPlacesShown, "other place"));
    }
    return text;
  }

 private:
  std::string describe(const Place& place) const {
    std::size_t count = 0;
    for (const Reason& reason : place.reasons) count += reason.roots.size();
    std::string text = point_at(place.span, counted(count, "miss") + " here") + '\n';
    for (std::size_t i = 0; i < std::min(place.reasons.size(), kReasonsShown); ++i) {
      const Reason& reason = place.reasons[i];
      append(text, "  {} ({})\n    at {}\n    {}\n", reason.text,
             counted(reason.roots.size(), "node"), some_labels(graph_, reason.roots),
             listing_.line(reason.node));
      count -= reason.roots.size();
    }
    if (count > 0) append(text, "  and {} more, for other reasons\n", count);
    return text;
  }

  const Graph& graph_;
  const Listing& listing_;
  const Rule& rule_;
  std::vector<NodeId> matches_;
  /// Of the match, if one node was asked about.
  std::string bindings_;
  std::size_t misses_ = 0;
  /// The nearest misses first.
  std::vector<Place> places_;
};

}  // namespace

Answer list_matches(Model& model, const std::string& pattern, const std::string& where) {
  const Program& program = api::pattern_for(model, pattern, where);
  const Rule& rule = program.rules.front();
  Graph& graph = api::Access::graph(model);
  std::string text;
  std::size_t count = 0;
  probe(program, rule, graph, NodeId(), /*explain=*/false, [&](const Probe& attempt) {
    if (!attempt.matches) return;
    ++count;
    append(text, "{}\n{}", printable(graph.label(attempt.root)),
           describe_bindings(graph, attempt.bindings));
  });
  append(text, "{}\n", counted(count, "match"));
  if (count == 0) text += "`regraft explain -e 'match PATTERN' INPUT` gives the nearest misses\n";
  return {text, count > 0};
}

Answer explain(Model& model, const Rules& rules, std::string_view rule, std::string_view node) {
  const std::vector<api::SharedProgram> programs = api::programs_for(model, rules);
  Graph& graph = api::Access::graph(model);
  const Listing listing(graph, Listing::Style::Pattern);
  const NodeId only = node.empty() ? NodeId() : listing.find(node);

  Answer answer{.positive = false};
  std::vector<std::string> paragraphs;
  std::vector<std::string_view> names;
  std::vector<std::string_view> idle;
  std::string last_idle_text;
  auto set = api::Access::sets(rules).all.begin();
  for (const api::SharedProgram& program : programs) {
    const std::set<std::string>& silenced = (*set++)->steps().silenced;
    for (const Rule& candidate : program->rules) {
      if (silenced.contains(candidate.name)) continue;
      names.push_back(candidate.name);
      if (!rule.empty() && candidate.name != rule) continue;
      const Explanation explanation(graph, listing, *program, candidate, only);
      answer.positive |= explanation.matches();
      if (explanation.has_candidates()) {
        paragraphs.push_back(explanation.text());
      } else {
        idle.push_back(candidate.name);
        last_idle_text = explanation.text();
      }
    }
  }
  // Most rules of a large set have nothing to do with a given graph.
  if (idle.size() == 1) paragraphs.push_back(last_idle_text);
  if (idle.size() > 1) {
    paragraphs.push_back(fmt::format("{} have another op at their root than {}: {}\n",
                                     counted(idle.size(), "rule"), only ? "this node" : "any node",
                                     fmt::join(idle, ", ")));
  }
  answer.text = fmt::to_string(fmt::join(paragraphs, "\n"));
  if (!rule.empty() && answer.text.empty()) {
    throw Error(fmt::format("no rule is named '{}'{}", rule, suggest(rule, names)));
  }
  if (names.empty()) answer.text = "there are no rules to explain\n";
  return answer;
}

}  // namespace regraft::tools
