#include "dsl/yaml/document.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "regraft/characters.h"
#include "regraft/limits.h"

namespace regraft::dsl {
namespace {

/// What aliases may add to a document, in nodes and bytes of text.
constexpr std::size_t kMostExpansion = 1'000'000;
constexpr std::string_view kSpaces = " \t\n";

Span span_at(const SourceFile& file, const YAML::Mark& mark) {
  const auto offset = static_cast<std::uint32_t>(
      std::min(static_cast<std::size_t>(std::max(mark.pos, 0)), file.text.size()));
  return {&file, offset, offset};
}

/// Finds where each byte of a scalar came from. yaml-cpp tells only where the scalar starts, but
/// decoding changes nothing except spaces, quotes and escapes.
class Aligner {
 public:
  Aligner(std::string_view source, std::size_t start) : source_(source), at_(start) {
    while (next() == '&' || next() == '!') {  // An anchor or a tag.
      at_ = source_.find_first_not_of(kSpaces, source_.find_first_of(kSpaces, at_));
    }
    style_ = next();
    if (style_ == '"' || style_ == '\'') ++at_;
    if (style_ == '|' || style_ == '>') at_ = source_.find('\n', at_);
    at_ = std::min(at_, source_.size());
  }

  std::vector<std::uint32_t> align(std::string_view text) {
    std::vector<std::uint32_t> offsets;
    offsets.reserve(text.size() + 1);
    bool in_escape = false;
    for (const char byte : text) {
      if (in_escape && !starts_character(byte)) {
        offsets.push_back(offsets.back());
      } else if (kSpaces.find(byte) != std::string_view::npos) {
        offsets.push_back(offset());
      } else {
        skip_spaces();
        offsets.push_back(offset());
        in_escape = at_escape();
        at_ += width();
      }
    }
    offsets.push_back(offset());
    return offsets;
  }

 private:
  char next(std::size_t ahead = 0) const {
    return at_ < source_.size() && ahead < source_.size() - at_ ? source_[at_ + ahead] : '\0';
  }
  std::uint32_t offset() const { return static_cast<std::uint32_t>(std::min(at_, source_.size())); }
  bool at_escape() const { return style_ == '"' && next() == '\\'; }

  /// How many bytes of the source spell the next character.
  std::size_t width() const {
    if (!at_escape()) return style_ == '\'' && next() == '\'' ? 2 : 1;
    switch (next(1)) {
      case 'x': return 4;
      case 'u': return 6;
      case 'U': return 10;
      default: return 2;
    }
  }

  void skip_spaces() {
    constexpr std::string_view kEscapedSpaces = "nt \t\n";
    while (kSpaces.find(next()) != std::string_view::npos ||
           (at_escape() && kEscapedSpaces.find(next(1)) != std::string_view::npos)) {
      at_ += width();
    }
  }

  std::string_view source_;
  std::size_t at_;
  char style_ = 0;
};

class TreeHandler final : public YAML::EventHandler {
 public:
  TreeHandler(const SourceFile& file, std::deque<YamlNode>& nodes) : file_(file), nodes_(nodes) {}

  const YamlNode* root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (root_ != nullptr) throw YAML::Exception(mark, "a rule file is one document");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish({&add(YamlNode::Kind::Null, mark), anchor, 1});
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode& node = add(YamlNode::Kind::Scalar, mark);
    node.plain = tag == "?";
    node.text = value;
    node.offsets = Aligner(file_.text, node.span.begin).align(value);
    node.span.end = node.offsets.back();
    finish({&node, anchor, 1 + value.size()});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::Exception(mark, "this alias stands inside its anchor");
    expansion_ += found->second.weight;
    if (expansion_ > kMostExpansion) {
      throw YAML::Exception(mark, fmt::format("aliases expand to over {} bytes", kMostExpansion));
    }
    finish({found->second.node, YAML::NullAnchor, found->second.weight});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::Sequence, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::Map, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Entry {
    YamlNode* node = nullptr;
    YAML::anchor_t anchor = YAML::NullAnchor;
    /// Its size with aliases expanded.
    std::size_t weight = 0;
  };

  YamlNode& add(YamlNode::Kind kind, const YAML::Mark& mark) {
    return nodes_.emplace_back(YamlNode{.kind = kind, .span = span_at(file_, mark)});
  }

  void open(YamlNode::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() >= limits::kNesting) {
      throw YAML::Exception(mark,
                            fmt::format("this is nested more than {} deep", limits::kNesting));
    }
    open_.push_back({&add(kind, mark), anchor, 1});
  }

  void close() {
    const Entry entry = open_.back();
    open_.pop_back();
    finish(entry);
  }

  void finish(const Entry& entry) {
    if (entry.anchor != YAML::NullAnchor) anchors_[entry.anchor] = entry;
    if (open_.empty()) {
      root_ = entry.node;
      return;
    }
    YamlNode& parent = *open_.back().node;
    // An empty value is marked at the next token, which may be lines away; its key is nearer.
    if (entry.node->is(YamlNode::Kind::Null) && parent.is(YamlNode::Kind::Map) &&
        parent.children.size() % 2 == 1) {
      entry.node->span = parent.children.back()->span;
    }
    parent.children.push_back(entry.node);
    open_.back().weight += entry.weight;
  }

  const SourceFile& file_;
  std::deque<YamlNode>& nodes_;
  std::vector<Entry> open_;
  std::unordered_map<YAML::anchor_t, Entry> anchors_;
  std::size_t expansion_ = 0;
  const YamlNode* root_ = nullptr;
};

/// Advice on what looks like a space but is none, for an error at `offset`.
std::string invisible_cause(std::string_view text, std::size_t offset) {
  std::string_view line = text.substr(text.substr(0, offset).rfind('\n') + 1);
  line = line.substr(0, line.find('\n'));
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return "; indent with spaces, not tabs";
  }
  const bool has_odd_space = text.find(":\u00A0") != std::string_view::npos ||
                             line.find("\u00A0") != std::string_view::npos;
  return has_odd_space ? "; the file has a no-break space, which YAML takes for a letter" : "";
}

}  // namespace

const YamlNode* parse_yaml(const SourceFile& file, std::deque<YamlNode>& nodes,
                           Diagnostics& diagnostics) {
  std::istringstream stream(file.text);
  TreeHandler handler(file, nodes);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(handler)) {
    }
  } catch (const YAML::Exception& error) {
    const Span span = span_at(file, error.mark);
    diagnostics.error(span, "invalid YAML: " + error.msg + invisible_cause(file.text, span.begin));
    return nullptr;
  }
  return handler.root() != nullptr ? handler.root() : &nodes.emplace_back();
}

bool starts_as_yaml(const SourceFile& file) {
  std::deque<YamlNode> nodes;
  Diagnostics ignored;
  parse_yaml(file, nodes, ignored);
  return nodes.size() > 1 && nodes[0].is(YamlNode::Kind::Map) &&
         std::ranges::none_of(nodes[1].text, is_space);
}

}  // namespace regraft::dsl
