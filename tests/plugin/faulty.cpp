// A plugin whose builtins throw.

#include <regraft/plugin.h>

namespace {

struct NoException {};

}  // namespace

REGRAFT_PLUGIN(registry) {
  using namespace regraft;
  registry.function("throw_anything(node)", "Throws what is no std::exception.",
                    [](NodeId /*node*/) -> bool { throw NoException(); });
  registry.action("edit_then_skip(node)", "Abandons its own edit.",
                  [](Rewriter& rewriter, NodeId node) {
                    rewriter.set_device(node, Symbol("/cpu:7"));
                    throw Skip("changed its mind");
                  });
  registry.pass("failing_pass()", "Throws.",
                [](Pass& /*pass*/) { throw std::out_of_range("the pass broke"); });
  registry.analysis("failing", "Throws.",
                    [](Session& /*session*/) -> Datum { throw NoException(); });
}
