#include "tools/show/picture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>

#include "tools/show/graphviz.h"
#include "tools/text.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace {

/// Graphviz takes minutes to lay out more.
constexpr std::size_t kMostBoxesInSvg = 2000;
constexpr std::size_t kMostArrowsInSvg = 5000;
constexpr std::size_t kLongestLine = 80;

struct Colours {
  std::string_view line;
  std::string_view fill;
};

/// By `Picture::Tone`.
constexpr auto kColours = std::to_array<Colours>({{"#44546a", "#e8effa"},
                                                  {"#999999", "#f6f6f6"},
                                                  {"#1f5fbf", "#b9d3fb"},
                                                  {"#c62828", "#ffdcdc"},
                                                  {"#2e7d32", "#d5f5d5"},
                                                  {"#b8860b", "#fff2bf"}});

const Colours& colours(Picture::Tone tone) { return kColours[static_cast<std::size_t>(tone)]; }

/// For a quoted label, in which Graphviz would expand both `\N` and `&amp;`.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
    if (c == '&') result += "amp;";
  }
  return result;
}

class DotWriter {
 public:
  explicit DotWriter(const Picture& picture) : picture_(picture) {
    for (std::size_t i = 0; i < picture.boxes.size(); ++i) {
      boxes_[picture.boxes[i].cluster].push_back(i);
    }
    for (std::size_t i = 0; i < picture.clusters.size(); ++i) {
      clusters_[picture.clusters[i].parent].push_back(i);
    }
  }

  std::string write() {
    append(text_,
           "digraph regraft {{\n"
           "graph [fontname=Helvetica, fontsize=11, ranksep=0.35, label=\"{}\"]\n"
           "node [fontname=Helvetica, fontsize=10, shape=box]\n"
           "edge [fontname=Helvetica, fontsize=9, arrowsize=0.7]\n",
           escaped(picture_.caption));
    write_contents(Picture::kTop);
    for (const Picture::Arrow& arrow : picture_.arrows) {
      constexpr auto kStyles = std::to_array<std::string_view>({"solid", "dashed", "dotted"});
      append(text_, "n{} -> n{} [style={}, color=\"{}\", label=\"{}\"]\n", arrow.from, arrow.to,
             kStyles[static_cast<std::size_t>(arrow.kind)], colours(arrow.tone).line,
             escaped(shortened(arrow.label, kLongestLine)));
    }
    return text_ + "}\n";
  }

 private:
  void write_contents(std::size_t cluster) {
    for (const std::size_t index : boxes_[cluster]) {
      const Picture::Box& box = picture_.boxes[index];
      std::vector<std::string> lines = box.lines;
      for (std::string& line : lines) line = escaped(shortened(line, kLongestLine));
      append(text_, "n{} [label=\"{}\", style=\"{}\", color=\"{}\", fillcolor=\"{}\"]\n", index,
             fmt::join(lines, "\\n"), box.is_terminal ? "filled" : "filled,rounded",
             colours(box.tone).line, colours(box.tone).fill);
    }
    for (const std::size_t index : clusters_[cluster]) {
      append(text_, "subgraph cluster_{} {{\nlabel=\"{}\"; color=\"#999999\"; style=rounded\n",
             index, escaped(shortened(picture_.clusters[index].title, kLongestLine)));
      write_contents(index);
      text_ += "}\n";
    }
  }

  const Picture& picture_;
  /// What each cluster holds.
  std::map<std::size_t, std::vector<std::size_t>> boxes_;
  std::map<std::size_t, std::vector<std::size_t>> clusters_;
  std::string text_;
};

}  // namespace

void write_picture(const Picture& picture, const std::filesystem::path& path,
                   std::initializer_list<const Model*> sources) {
  const std::string extension = boost::to_lower_copy(path.extension().string());
  const bool is_svg = extension == ".svg";
  if (!is_svg && extension != ".dot" && path != "-") {
    throw Error(fmt::format("cannot draw {}: a picture ends in .dot or .svg", path.string()));
  }
  if (is_svg &&
      (picture.boxes.size() > kMostBoxesInSvg || picture.arrows.size() > kMostArrowsInSvg)) {
    throw Error(fmt::format(
        "cannot draw {}: it has {} nodes and {} edges, and the limits for .svg are {} and {}; "
        "draw a part with `show --around`, or write a .dot file",
        path.string(), picture.boxes.size(), picture.arrows.size(), kMostBoxesInSvg,
        kMostArrowsInSvg));
  }
  for (const Model* source : sources) {
    refuse_overwrite(path, *source);
    api::verify_input(*source);
  }
  TextFile file(path);
  const std::string dot = DotWriter(picture).write();
  file.commit(is_svg ? to_svg(dot) : dot);
}

}  // namespace regraft::tools
