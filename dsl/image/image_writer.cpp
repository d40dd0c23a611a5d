#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <map>
#include <optional>

#include "dsl/image/image.h"
#include "dsl/image/layout.h"
#include "engine/graph/op_table.h"
#include "engine/match/rule_index.h"
#include "engine/support/scoped.h"
#include "regraft/dict.h"
#include "regraft/plugin.h"

namespace regraft::dsl::image {
namespace {

class Writer {
 public:
  explicit Writer(const Registry& builtins) : builtins_(builtins) {}

  std::string write(std::span<const DialectTable> tables,
                    std::span<const std::shared_ptr<const Program>> programs) && {
    Listing table_entries;
    for (const auto& [dialect, ops] : tables) {
      table_entries.push_back({dialect, piece([&, &ops = *ops] { put_table(ops); })});
    }
    Listing program_entries;
    for (const auto& program : programs) {
      program_entries.push_back({program->name, piece([&] { put_program(*program); })});
    }
    put_all(table_entries, program_entries);

    std::string offsets;
    std::string contents;
    for (const std::string& bytes : pieces_) {
      const auto offset = static_cast<Piece>(pieces_.size() * sizeof(Piece) + contents.size());
      offsets.append(std::bit_cast<std::array<char, sizeof offset>>(offset).data(), sizeof offset);
      contents += bytes;
    }
    return offsets + contents;
  }

 private:
  /// What `fill` puts goes into a new piece.
  Piece piece(const auto& fill) {
    const auto number = static_cast<Piece>(pieces_.size());
    const Scoped within(out_, &pieces_.emplace_back());
    fill();
    return number;
  }

  /// The piece that holds `record`, which is written when its key is first met.
  template <class Key>
  Piece shared_piece(std::map<Key, Piece>& known, const Key& key, const auto& record) {
    const auto [entry, is_new] = known.emplace(key, pieces_.size());
    if (is_new) piece([&] { put(record); });
    return entry->second;
  }

  void put_table(const OpTable& table) {
    Listing ops;
    for (const std::string_view name : table.names()) {
      ops.push_back({name, piece([&] { put_range(table.versions(Symbol(name))); })});
    }
    put(ops);
  }

  void put_program(const Program& program) {
    std::vector<OpInfo> declared;
    std::vector<std::string_view> seen;
    for (const std::string_view name : program.ops->names()) {
      if (!program.ops->is_declared(Symbol(name)) || std::ranges::count(seen, name) > 0) continue;
      seen.push_back(name);
      std::ranges::copy(program.ops->versions(Symbol(name)), std::back_inserter(declared));
    }
    std::deque<RuleOutline> outlines;
    Strategy main = program.main;
    outline_rules(main, outlines);
    put_all(program.dialect, declared, program.params, main);
  }

  // The span goes too, since to read one is to read its whole file.
  static void outline_rules(Strategy& strategy, std::deque<RuleOutline>& outlines) {
    if (strategy.rule != nullptr) {
      strategy = {.kind = strategy.kind,
                  .outline = &outlines.emplace_back(outline_of(*strategy.rule))};
    }
    for (Strategy& step : strategy.steps) outline_rules(step, outlines);
  }

  void put_all(const auto&... values) { (put(values), ...); }
  void put_range(const auto& range) {
    put(range.size());
    for (const auto& element : range) put(element);
  }

  // Seven bits to a byte, of which the eighth says that more follow.
  void put(Number auto number) {
    auto bits = static_cast<std::uint64_t>(number);
    for (; bits >= 0x80; bits >>= 7U) out_->push_back(static_cast<char>(bits | 0x80U));
    out_->push_back(static_cast<char>(bits));
  }
  void put(double number) { put(std::bit_cast<std::uint64_t>(number)); }
  void put(std::string_view text) {
    put(text.size());
    *out_ += text;
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(Symbol symbol) { put(symbol.str()); }
  template <class T>
  void put(const std::vector<T>& elements) {
    put_range(elements);
  }
  template <class T, std::size_t Size>
  void put(const std::array<T, Size>& elements) {
    for (const T& element : elements) put(element);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  void put(const Dict::Entry& entry) { put_all(entry.first, entry.second); }
  void put(const Record auto& record) {
    std::apply([this](const auto&... members) { this->put_all(members...); }, members_of(record));
  }

  void put(const SourceFile* file) {
    put(file == nullptr ? kNoPiece : shared_piece(files_, {file->name, file->is_shipped}, *file));
  }
  void put(const Function* function) {
    put(function == nullptr ? kNoPiece : shared_piece(functions_, function, *function));
  }
  // Most facts are literals that many ops and versions repeat. Those cannot fail, so need no span.
  void put(const std::shared_ptr<const Function>& fact) {
    if (fact->body.kind != Expr::Kind::Literal) return put(fact.get());
    const auto is_same = [&](const Function& other) {
      return other.body.value == fact->body.value;
    };
    const auto found = std::ranges::find_if(literals_, is_same);
    put(found != literals_.end()
            ? &*found
            : &literals_.emplace_back(Function{.body = {.value = fact->body.value}}));
  }
  void put(const Rule* rule) {
    put(rule == nullptr ? kNoPiece : shared_piece(rules_, rule, *rule));
  }
  void put(const RuleOutline* outline) {
    if (outline == nullptr) return put(kNoPiece);
    put(piece([&] { put_all(outline->name, outline->keys, outline->depth, &outline->rule()); }));
  }
  /// Its place in the registry, counted from 1.
  void put(const detail::Builtin* builtin) {
    if (builtin == nullptr) return put(0);
    const auto& all = builtins_.all();
    put(std::ranges::find(all, builtin->name, &detail::Builtin::name) - all.begin() + 1);
  }

  void put(DType dtype) {
    put(dtype > kLastFixedDType);
    if (dtype > kLastFixedDType) return put(to_string(dtype));
    put(static_cast<int>(dtype));
  }

  void put(Dim dim) {
    put_all(dim.is_named(), dim.is_bounded());
    if (dim.is_named()) return put(dim.name());
    put(dim.is_unknown() ? -1 : dim.size());
  }

  void put(Type type) {
    if (type.is_unknown()) return put(TypeForm::Unknown);
    if (type.has_rank()) {
      put_all(TypeForm::Ranked, type.dtype(), type.layout());
      return put_range(type.dims());
    }
    if (type.is_tensor()) return put_all(TypeForm::Unranked, type.dtype());
    put_all(type.is_tuple() ? TypeForm::Tuple : TypeForm::Container, type.container_name());
    put_range(type.elements());
  }

  void put(const Datum& datum) {
    put(datum.kind());
    switch (datum.kind()) {
      case Datum::Kind::None:
      case Datum::Kind::Unknown: return;
      case Datum::Kind::Bool:
      case Datum::Kind::Int: return put(datum.as_int());
      case Datum::Kind::Float: return put_all(datum.is_single(), datum.as_float());
      case Datum::Kind::String: return put(datum.as_string());
      case Datum::Kind::List: return put(datum.as_list());
      case Datum::Kind::Dict: return put(datum.as_dict());
      case Datum::Kind::Map: return put(datum.as_map().entries());
      case Datum::Kind::DType: return put(datum.as_dtype());
      case Datum::Kind::Type: return put(datum.as_type());
      case Datum::Kind::Dim: return put(datum.as_dim());
      case Datum::Kind::Function: return put(datum.as_function());
      case Datum::Kind::Tensor: {
        const Tensor tensor = datum.as_tensor();
        return put_all(tensor.dtype(), tensor.shape(), tensor.bytes());
      }
      default: throw Error(fmt::format("an image cannot hold {}", describe(datum.kind())));
    }
  }

  const Registry& builtins_;
  std::deque<std::string> pieces_ = std::deque<std::string>(1);
  std::string* out_ = &pieces_[kDirectory];
  std::map<std::pair<std::string, bool>, Piece> files_;
  std::map<const Function*, Piece> functions_;
  std::deque<Function> literals_;
  std::map<const Rule*, Piece> rules_;
};

}  // namespace
}  // namespace regraft::dsl::image

std::string regraft::dsl::write_image(std::span<const DialectTable> tables,
                                      std::span<const std::shared_ptr<const Program>> programs,
                                      const Registry& builtins) {
  return image::Writer(builtins).write(tables, programs);
}
