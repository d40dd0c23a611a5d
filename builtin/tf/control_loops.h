// A device that takes part in another's loop must learn how often to run. It gets a control loop:
//
//   enter = Enter(start)   merge = Merge(enter, next)   next = NextIteration(Switch(merge, cond):1)
//
// `cond` is the real loop's LoopCond. `start` is a constant, or the merge of the control loop that
// is around this one.
#pragma once

#include <map>
#include <utility>

#include "builtin/tf/frames.h"
#include "regraft/rewriter.h"

namespace regraft::builtin {

/// Builds those that the edges between devices call for. Device names must be complete.
void add_control_loops(Pass& pass);

/// The control loops that a graph has.
class ControlLoops {
 public:
  explicit ControlLoops(Session& session);

  const Frames& frames() const { return frames_; }
  /// The `Merge` that runs once in each iteration; absent if there is no such control loop.
  NodeId merge(FrameId frame, Symbol device) const;
  void add(FrameId frame, Symbol device, NodeId merge) { merges_[{frame, device.id()}] = merge; }

 private:
  Frames frames_;
  std::map<std::pair<FrameId, std::uint32_t>, NodeId> merges_;
};

}  // namespace regraft::builtin
