#include "formats/hlo/channels.h"

#include <algorithm>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"

namespace regraft::hlo {
namespace {

/// Where in the file the collective's channel is written; null if it has none or a rule chose it.
/// The number would not tell a copy, since JAX gives all of its collectives the same.
const char* channel_source(const Graph& graph, NodeId node) {
  static const Symbol kChannel("channel");
  const Datum channel = graph.fact(node, kChannel);
  if (!channel.spelling()) return nullptr;
  return GraphInternals(graph).spelling(channel.spelling()).bytes.data();
}

bool is_uncalled(const Graph& graph, RegionId region) {
  return region != graph.main_region() && graph.callers(region).empty();
}

class ChannelSeparator {
 public:
  explicit ChannelSeparator(Graph& graph) : graph_(graph), internals_(graph), editor_(graph) {}

  void run() {
    find_copies();
    if (copies_.empty()) return;
    for (const RegionId region : graph_.regions()) find_originals(region);
    std::ranges::sort(copies_);
    for (const NodeId copy : copies_) {
      if (graph_.is_live(copy) && !held_.insert(channel_source(graph_, copy)).second) {
        give_free_channel(copy);
      }
    }
  }

 private:
  void find_copies() {
    for (const RegionId region : graph_.regions()) {
      if (!internals_.is_changed(region)) continue;
      for (const NodeId node : graph_.nodes(region)) {
        const char* const source = internals_.is_new(node) ? channel_source(graph_, node) : nullptr;
        if (source == nullptr) continue;
        copies_.push_back(node);
        if (!is_uncalled(graph_, region)) copied_.insert(source);
      }
    }
  }

  void find_originals(RegionId region) {
    const auto is_copied = [&](NodeId node) {
      return copied_.contains(channel_source(graph_, node));
    };
    if (is_uncalled(graph_, region) && std::ranges::any_of(graph_.nodes(region), is_copied)) {
      for (const NodeId node : graph_.nodes(region).to_vector()) editor_.set_live(node, false);
      return editor_.set_live(region, false);
    }
    for (const NodeId node : graph_.nodes(region)) {
      if (!internals_.is_new(node) && is_copied(node)) held_.insert(channel_source(graph_, node));
    }
  }

  /// Transfers and unknown opcodes have channels too.
  void find_taken() {
    for (const RegionId region : graph_.regions()) {
      for (const NodeId node : graph_.nodes(region)) {
        const Datum channel = graph_.attribute(node, channel_id_);
        if (channel.is(Datum::Kind::Int)) taken_.insert(channel.as_int());
      }
    }
  }

  void give_free_channel(NodeId node) {
    if (taken_.empty()) find_taken();
    while (!taken_.insert(next_).second) ++next_;
    Attributes attributes = graph_.attributes(node);
    assign(attributes, channel_id_, next_);
    editor_.set_attributes(node, std::move(attributes));
  }

  const Symbol channel_id_{"channel_id"};
  Graph& graph_;
  GraphInternals internals_;
  GraphEditor editor_;
  std::vector<NodeId> copies_;
  std::unordered_set<const char*> copied_;
  std::unordered_set<const char*> held_;
  std::unordered_set<std::int64_t> taken_;
  std::int64_t next_ = 1;
};

}  // namespace

void separate_channels(Graph& graph) { ChannelSeparator(graph).run(); }

}  // namespace regraft::hlo
