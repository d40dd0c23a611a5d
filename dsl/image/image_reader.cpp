#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>

#include "dsl/image/image.h"
#include "dsl/image/layout.h"
#include "engine/graph/op_table.h"
#include "regraft/dict.h"
#include "regraft/plugin.h"

namespace regraft::dsl {

using image::Listing;
using image::Piece;
using image::TypeForm;

/// Reads one piece, and those that it points to. Each `get` undoes the writer's `put` of that type,
/// into a variable that has its default value.
class Image::Reader {
 public:
  Reader(Image& image, Piece piece) : image_(image) {
    Piece offset = 0;
    std::memcpy(&offset, image.bytes_ + piece * sizeof piece, sizeof offset);
    next_ = image.bytes_ + offset;
  }

  template <class T>
  T take() {
    T value{};
    get(value);
    return value;
  }

  static Piece find(const Listing& listing, std::string_view name) {
    const auto found = std::ranges::find(listing, name, &image::Entry::name);
    return found == listing.end() ? image::kNoPiece : found->piece;
  }

  std::shared_ptr<const OpTable> take_table() {
    auto ops = take<Listing>();
    std::vector<std::string_view> names(ops.size());
    std::ranges::transform(ops, names.begin(), &image::Entry::name);
    return std::make_shared<OpTable>(std::move(names),
                                     [&image = image_, ops = std::move(ops)](Symbol op) {
                                       const Piece piece = find(ops, op.str());
                                       if (piece == image::kNoPiece) return std::vector<OpInfo>();
                                       const std::scoped_lock lock(image.mutex_);
                                       return Reader(image, piece).take<std::vector<OpInfo>>();
                                     });
  }

  std::shared_ptr<const Program> take_program(std::string_view name) {
    auto program = std::make_shared<Program>();
    program->name = name;
    get(program->dialect);
    program->ops = image_.op_table(program->dialect);
    if (auto declared = take<std::vector<OpInfo>>(); !declared.empty()) {
      auto table = std::make_shared<OpTable>(program->ops);
      for (OpInfo& op : declared) table->declare(std::move(op));
      program->ops = std::move(table);
    }
    get_all(program->params, program->main);
    return program;
  }

 private:
  /// A record is entered before it is read, so that a function may call itself.
  template <class Record>
  static const Record* shared(Image& image, ByPiece<Record>& known, Piece piece) {
    if (piece == image::kNoPiece) return nullptr;
    const auto [entry, is_new] = known.try_emplace(piece);
    Record& record = entry->second;
    if (is_new) Reader(image, piece).get(record);
    return &record;
  }

  void get_all(auto&... values) { (get(values), ...); }

  template <image::Number T>
  void get(T& number) {
    std::uint64_t bits = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next_++);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) break;
    }
    number = static_cast<T>(bits);
  }
  void get(double& number) { number = std::bit_cast<double>(take<std::uint64_t>()); }
  void get(std::string_view& text) {
    const auto size = take<std::size_t>();
    text = {next_, size};
    next_ += size;
  }
  void get(std::string& text) { text = take<std::string_view>(); }
  void get(Symbol& symbol) { symbol = Symbol(take<std::string_view>()); }
  template <class T>
  void get(std::vector<T>& elements) {
    elements.resize(take<std::size_t>());
    for (T& element : elements) get(element);
  }
  template <class T, std::size_t Size>
  void get(std::array<T, Size>& elements) {
    for (T& element : elements) get(element);
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (take<bool>()) value = take<T>();
  }
  void get(image::Record auto& record) {
    std::apply([this](auto&... members) { this->get_all(members...); }, image::members_of(record));
  }

  void get(const SourceFile*& file) { file = shared(image_, image_.files_, take<Piece>()); }
  void get(const Function*& function) {
    function = shared(image_, image_.functions_, take<Piece>());
  }
  // The image owns it.
  void get(std::shared_ptr<const Function>& function) {
    function = {std::shared_ptr<void>(), take<const Function*>()};
  }
  void get(const Rule*& rule) { rule = shared(image_, image_.rules_, take<Piece>()); }
  void get(const RuleOutline*& outline) {
    outline = shared(image_, image_.outlines_, take<Piece>());
  }
  void get(RuleOutline& outline) {
    get_all(outline.name, outline.keys, outline.depth);
    outline.rule = [&image = image_, piece = take<Piece>()]() -> const Rule& {
      const std::scoped_lock lock(image.mutex_);
      return *shared(image, image.rules_, piece);
    };
  }
  void get(const detail::Builtin*& builtin) {
    if (const auto place = take<std::size_t>()) builtin = &image_.builtins_.all()[place - 1];
  }

  void get(DType& dtype) {
    dtype = take<bool>() ? dtype_named(take<std::string_view>()) : static_cast<DType>(take<int>());
  }

  void get(Dim& dim) {
    const bool is_named = take<bool>();
    const bool is_bounded = take<bool>();
    if (is_named) {
      dim = Dim::named(take<Symbol>());
    } else {
      dim = is_bounded ? Dim::bounded(take<std::int64_t>()) : Dim(take<std::int64_t>());
    }
  }

  void get(Type& type) {
    const auto form = take<TypeForm>();
    if (form == TypeForm::Unranked) type = Type::unranked(take<DType>());
    if (form == TypeForm::Ranked) {
      const auto dtype = take<DType>();
      const auto layout = take<Symbol>();
      type = Type::tensor(dtype, take<std::vector<Dim>>(), layout);
    }
    if (form == TypeForm::Tuple || form == TypeForm::Container) {
      const auto name = take<Symbol>();
      const auto elements = take<std::vector<Type>>();
      type = form == TypeForm::Tuple ? Type::tuple(elements) : Type::container(name, elements);
    }
  }

  void get(Dict& dict) {
    for (auto count = take<std::size_t>(); count > 0; --count) {
      auto key = take<Datum>();
      dict.assign(nullptr, std::move(key), take<Datum>());
    }
  }

  void get(Datum& datum) {
    switch (take<Datum::Kind>()) {
      case Datum::Kind::Unknown: datum = Datum::unknown(); break;
      case Datum::Kind::Bool: datum = take<bool>(); break;
      case Datum::Kind::Int: datum = take<std::int64_t>(); break;
      case Datum::Kind::Float:
        datum = take<bool>() ? Datum::single(static_cast<float>(take<double>())) : take<double>();
        break;
      case Datum::Kind::String: datum = take<std::string>(); break;
      case Datum::Kind::List: datum = take<List>(); break;
      case Datum::Kind::Dict: datum = take<Attributes>(); break;
      case Datum::Kind::Map: datum = take<Dict>(); break;
      case Datum::Kind::DType: datum = take<DType>(); break;
      case Datum::Kind::Type: datum = take<Type>(); break;
      case Datum::Kind::Dim: datum = take<Dim>(); break;
      case Datum::Kind::Function: datum = take<FunctionRef>(); break;
      case Datum::Kind::Tensor: {
        const auto dtype = take<DType>();
        auto shape = take<Tensor::Shape>();
        datum = Tensor::from_bytes(dtype, std::move(shape), take<std::string>());
        break;
      }
      default: break;
    }
  }

  Image& image_;
  const char* next_ = nullptr;
};

Image::Image(const char* bytes, const Registry& builtins) : bytes_(bytes), builtins_(builtins) {}

std::shared_ptr<const OpTable> Image::op_table(std::string_view dialect) {
  const std::scoped_lock lock(mutex_);
  const Piece piece = Reader::find(Reader(*this, image::kDirectory).take<Listing>(), dialect);
  if (piece == image::kNoPiece) return nullptr;
  auto& table = tables_[piece];
  if (!table) table = Reader(*this, piece).take_table();
  return table;
}

std::shared_ptr<const Program> Image::program(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  Reader directory(*this, image::kDirectory);
  directory.take<Listing>();
  const Piece piece = Reader::find(directory.take<Listing>(), name);
  if (piece == image::kNoPiece) return nullptr;
  auto& program = programs_[piece];
  if (!program) program = Reader(*this, piece).take_program(name);
  return program;
}

}  // namespace regraft::dsl
