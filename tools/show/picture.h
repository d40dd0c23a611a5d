// Drawings of graphs, as DOT or as SVG.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

namespace regraft {
class Model;
}

namespace regraft::tools {

/// Boxes and arrows, in clusters that nest. Any bytes will do as text.
struct Picture {
  enum class Tone { Plain, Faint, Focus, Removed, Added, Changed };

  /// An index into `clusters`, or this for what is in none.
  static constexpr std::size_t kTop = SIZE_MAX;

  struct Cluster {
    std::string title;
    std::size_t parent = kTop;
  };
  struct Box {
    std::vector<std::string> lines;
    Tone tone = Tone::Plain;
    /// Inputs, constants and outputs are drawn apart from ops.
    bool is_terminal = false;
    std::size_t cluster = kTop;
  };
  struct Arrow {
    enum class Kind { Data, Control, Call };
    std::size_t from = 0;
    std::size_t to = 0;
    Kind kind = Kind::Data;
    Tone tone = Tone::Plain;
    std::string label;
  };

  std::string caption;
  std::vector<Cluster> clusters;
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
};

/// Writes DOT, or SVG by way of Graphviz, as the extension says. "-" is DOT on standard output.
void write_picture(const Picture& picture, const std::filesystem::path& path,
                   std::initializer_list<const Model*> sources);

}  // namespace regraft::tools
