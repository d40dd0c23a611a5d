#include "tools/refute/vocabulary.h"

#include <algorithm>
#include <span>
#include <utility>

namespace regraft::refute {
namespace {

class VocabularyReader {
 public:
  Vocabulary take() { return std::move(words_); }

  void read(std::span<const Clause> clauses) {
    for (const Clause& clause : clauses) {
      read(clause.pattern);
      for (const Expr& operand : clause.operands) read(operand);
      read(clause.body);
      read(clause.otherwise);
    }
  }

 private:
  template <class Word>
  static void add(std::vector<Word>& words, Word word) {
    if (std::ranges::count(words, word) == 0) words.push_back(std::move(word));
  }

  void read(const Pattern& pattern) {
    if (pattern.kind == Pattern::Kind::Keyword) words_.attributes.insert(pattern.name);
    read(pattern.value);
    for (const Pattern& part : pattern.parts) read(part);
  }

  void read(const Expr& expr) {
    if (expr.kind == Expr::Kind::Attribute) words_.attributes.insert(expr.name);
    read(expr.value);
    for (const Expr& operand : expr.operands) read(operand);
    if (expr.function != nullptr && functions_.insert(expr.function).second) {
      read(expr.function->body);
    }
  }

  void read(const Datum& datum) {
    switch (datum.kind()) {
      case Datum::Kind::Int:
      case Datum::Kind::Float: return add(words_.numbers, datum.as_float());
      case Datum::Kind::DType: return add(words_.dtypes, datum.as_dtype());
      case Datum::Kind::Type: return add(words_.dtypes, datum.as_type().dtype());
      case Datum::Kind::String: return add(words_.strings, datum.as_string());
      case Datum::Kind::List:
        for (const Datum& element : datum.as_list()) read(element);
        return;
      default: return;
    }
  }

  Vocabulary words_;
  std::unordered_set<const Function*> functions_;
};

}  // namespace

Vocabulary vocabulary_of(const Rule& rule) {
  VocabularyReader reader;
  reader.read(rule.clauses);
  return reader.take();
}

}  // namespace regraft::refute
