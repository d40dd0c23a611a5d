// The grammar of rule files, in Spirit X3. syntax.h describes the trees that it builds.
//
// Keywords are tried only where their construct can start, so elsewhere they are ordinary names.
#include <algorithm>
#include <array>

#include "dsl/parse/comments.h"
#include "dsl/parse/directives.h"
#include "dsl/parse/parser.h"

namespace regraft::dsl {
namespace {
namespace grammar {

using namespace directives;
using Kind = Syntax::Kind;
using x3::char_;
using x3::eps;
using x3::lit;

template <class... Words>
constexpr auto words(Words... spellings) {
  return std::array{std::string_view(spellings)...};
}

constexpr auto kDeclarations =
    words("dialect", "import", "param", "fn", "pattern", "op", "rule", "pass", "test");
constexpr auto kClauses = words("match", "where", "let", "rewrite", "replace", "set", "order",
                                "erase", "for", "if", "do", "fail");
constexpr auto kTestClauses = words("input", "let", "given", "expect", "set", "opset", "run");
constexpr auto kOpParts = words("since", "pure", "commutative", "removed", "open", "type", "attr");

// Recursive productions are rules, and so are those used often, to keep their users' types small.
const x3::rule<class Word> word;
const x3::rule<class Name> name;
const x3::rule<class Number> number;
const x3::rule<class String> string;
const x3::rule<class FormatField> format_field;
const x3::rule<class Strings> strings;
const x3::rule<class QualifiedName> qualified_name;
const x3::rule<class Label> label;
const x3::rule<class Target> target;
const x3::rule<class Targets> targets;
const x3::rule<class Element> element;
const x3::rule<class Generators> generators;
const x3::rule<class Argument> argument;
const x3::rule<class Index> index;
const x3::rule<class Dict> dict;
const x3::rule<class NewGraph> new_graph;
const x3::rule<class Primary> primary;
const x3::rule<class Operand> operand;
const x3::rule<class Infix> infix;
const x3::rule<class Chain> chain;
const x3::rule<class Term> term;
const x3::rule<class Block> block;
const x3::rule<class IfClause> if_clause;
const x3::rule<class Branches> branches;
const x3::rule<class Clause> clause;
const x3::rule<class Expectation> expectation;
const x3::rule<class TestClause> test_clause;
const x3::rule<class Ports> ports;
const x3::rule<class OpPart> op_part;
const x3::rule<class Op> op;
const x3::rule<class Head> head;
const x3::rule<class AnyDeclaration> declaration;

// Tokens.

constexpr auto digit = char_('0', '9');
constexpr auto letter = char_('a', 'z') | char_('A', 'Z') | '_';
constexpr auto word_end = !(letter | digit);

constexpr auto sign(char character) { return token(lit(character)); }
constexpr auto bare(const char* spelling) { return lit(spelling) >> word_end; }
constexpr auto keyword(const char* spelling) { return token(bare(spelling)); }
constexpr auto flag(auto spelling) { return token(leaf(Kind::Flag, spelling)); }
/// Items with commas between them, and perhaps one after.
constexpr auto listed(auto item) { return -(item >> *(sign(',') >> item) >> -sign(',')); }

constexpr auto equals = token('=' >> !lit('='));
constexpr auto absent = leaf(Kind::Absent, eps);
constexpr auto end = token(x3::eoi);

const auto word_def = letter >> *(letter | digit);
const auto name_def = token(leaf(Kind::Name, word));

// This takes all that looks like a number, and leaves it to lowering to say if it is none.
const auto exponent = (lit('e') | 'E') >> (lit('+') | '-');
const auto number_def =
    token(leaf(Kind::Number, ("0x" >> *(letter | digit)) |
                                 (-lit('.') >> digit >> *(exponent | letter | digit | '.'))));

const auto escape = '\\' >> char_;
const auto string_body = *in_string(escape | ~char_('\\'));
const auto string_def = spanned(
    token(quoted(decoded(string_body, false)) | ('r' >> quoted(leaf(Kind::String, string_body)))));

const auto format_text = +in_string(lit("{{") | "}}" | escape | (char_ - '{' - '}' - '\\'));
// A field's `!r` and `:spec` are Binary operators, the loosest there are.
const auto conversion = token(leaf(Kind::Operator, lit('!'))) >>
                        must(leaf(Kind::String, lit('r') | 's'), "'r' or 's'");
const auto specifier = token(leaf(Kind::Operator, lit(':'))) >>
                       nested(node(Kind::Format,
                                   *(decoded(+in_string(char_ - '{' - '}' - '\\'), false) |
                                     format_field)));
const auto format_field_def = '{' >> must(term, "an expression") >>
                              -suffix(Kind::Binary, conversion) >>
                              -suffix(Kind::Binary, specifier) >> must(sign('}'), "'}'");
const auto format_string =
    node(Kind::Format, token('f' >> quoted(*(decoded(format_text, true) | format_field))));
const auto strings_def = (string | format_string) >>
                         -suffix(Kind::Format, +(string | format_string));

const auto qualified_name_def =
    token(leaf(Kind::QualifiedName, word >> *('.' >> +(letter | digit)) >> "::" >> word)) |
    qualified(string >> "::" >> string);

const auto label_def =
    name | spanned(sign('@') >> must(leaf(Kind::Property, word), "a property")) | string;

// Terms: expressions and patterns.

const auto a_name = must(name, "a name");
const auto an_expression = must(term, "an expression");
const auto a_pattern = must(term, "a pattern");
const auto a_value = must(equals, "'='") >> an_expression;
const auto close_round = must(sign(')'), "',' or ')'");
const auto close_square = must(sign(']'), "',' or ']'");

const auto target_def = (!keyword("in") >> name) | node(Kind::Splice, sign('*') >> a_name) |
                        nested(spanned(sign('(') >> targets >> close_round) |
                               node(Kind::List, sign('[') >> listed(target) >> close_square));
const auto targets_def = must(target, "a name") >> -suffix(Kind::List, sign(',') >> listed(target));

const auto element_def = node(Kind::Splice, sign('*') >> an_expression) | term;
const auto more_elements = sign(',') >> listed(element);

const auto generator =
    node(Kind::Generator,
         keyword("for") >> targets >> must(keyword("in"), "'in'") >> must(chain, "an expression"));
const auto filter = node(Kind::Filter, keyword("if") >> must(chain, "a condition"));
const auto generators_def = suffix(Kind::Comprehension, generator >> *(generator | filter));

const auto list = sign('[') >> ((element >> (generators | suffix(Kind::List, -more_elements))) |
                                node(Kind::List, eps)) >>
                  close_square;
const auto parentheses = sign('(') >>
                         ((element >> -(generators | suffix(Kind::List, more_elements))) |
                          node(Kind::List, eps)) >>
                         close_round;

const auto argument_def = node(Kind::KeywordSplice, token(lit("**")) >> an_expression) |
                          node(Kind::Keyword, label >> equals >> an_expression) |
                          (element >> -generators);

const auto slice_rest = sign(':') >> (term | absent) >> -(sign(':') >> (term | absent));
const auto index_def = token(leaf(Kind::Ellipsis, lit("..."))) |
                       (element >> -suffix(Kind::Slice, slice_rest)) |
                       node(Kind::Slice, absent >> slice_rest);

const auto pair = node(Kind::List, term >> must(sign(':'), "':'") >> an_expression);
const auto dict_splice = node(Kind::KeywordSplice, token(lit("**")) >> an_expression);
const auto more_entries = -(sign(',') >> listed(dict_splice | pair));
const auto dict_def = node(Kind::Dict, sign('{') >> -((dict_splice >> more_entries) |
                                                      (pair >> (generators | more_entries))) >>
                                           must(sign('}'), "',' or '}'"));

const auto let_clause = node(Kind::Let, keyword("let") >> targets >> a_value);
const auto graph_lets = node(Kind::Block, *let_clause);
const auto graph_results = -keyword("return") >> must(term, "the graph's results") >>
                           must(sign('}'), "'}'");
const auto graph_parameter = node(Kind::Parameter, (node(Kind::Splice, sign('*') >> name) | name) >>
                                                       sign(':') >> must(term, "a type"));
// `graph` may name a function, so `if graph() { ... }` is a call and a block of clauses.
const auto block_goes_on = sign('}') | token((lit("where") | "rewrite" | "replace" | "set" |
                                              "order" | "erase" | "for" | "if" | "do" | "fail") >>
                                             word_end);
const auto new_graph_def =
    node(Kind::Graph,
         keyword("graph") >> sign('(') >>
             ((node(Kind::List, graph_parameter >> -(sign(',') >> listed(graph_parameter))) >>
               must(sign(')'), "'name: type' or ')'") >> must(sign('{'), "'{'") >> graph_lets) |
              (node(Kind::List, eps) >> sign(')') >> sign('{') >> graph_lets >> !block_goes_on)) >>
             graph_results);

const auto primary_def = unless_in_subscript(qualified_name) | strings |
                         in_subscript(false, new_graph) | name | number |
                         spanned(in_subscript(false, list | parentheses | dict));

const auto call = sign('(') >> in_subscript(false, listed(argument)) >> close_round;
const auto subscript = sign('[') >> in_subscript(true, listed(index)) >> close_square;
const auto optional_mark = suffix(Kind::Optional, sign('?'));
const auto operand_def = primary >>
                         *(suffix(Kind::Call, call) | suffix(Kind::Subscript, subscript) |
                           suffix(Kind::Attribute, sign('.') >> must(label, "an attribute")) |
                           optional_mark);

const auto prefix = token(leaf(Kind::Prefix, lit('-') | '+' | bare("not")));
const auto infix_def =
    token(leaf(Kind::Operator, bare("not") >> keyword("in"), "not in") |
          leaf(Kind::Operator, bare("is") >> keyword("not"), "is not") |
          leaf(Kind::Operator, lit("**") | "//" | "==" | "!=" | "<=" | ">=" | '<' | '>' | '+' |
                                   '-' | '*' | '/' | '%' | '|' |
                                   ((lit("and") | "or" | "in" | "is") >> word_end)));
const auto prefixed = (+prefix >> must(operand, "an expression")) | operand;
const auto chain_def = nested(by_precedence(prefixed >> *(infix >> must(prefixed, "an operand"))));

// An `if` whose condition goes on to a block, or to a conditional of its own, starts a clause.
const auto conditional = keyword("if") >> must(chain, "a condition") >>
                         !(sign('{') | keyword("if")) >> must(keyword("else"), "'else' or '{'") >>
                         nested(an_expression);
const auto term_def = chain >> -suffix(Kind::Conditional, conditional) >>
                      *(suffix(Kind::As, keyword("as") >> a_name) >> -optional_mark);

// Rules.

const auto open_block = must(sign('{'), "'{'");
const auto block_def = nested(
    node(Kind::Block, open_block >> *clause >> must(sign('}'), "a clause or '}'", kClauses)));

const auto if_clause_def = spanned(keyword("if") >> branches);
const auto branches_def =
    node(Kind::If, must(term, "a condition") >> block >>
                       -((keyword("elif") >> nested(node(Kind::Block, branches))) |
                         (keyword("else") >> (nested(node(Kind::Block, if_clause)) | block))));
const auto clause_def =
    node(Kind::Match, keyword("match") >> a_pattern) |
    node(Kind::Where, keyword("where") >> must(term, "a condition")) | let_clause |
    node(Kind::Rewrite, keyword("rewrite") >> an_expression) |
    node(Kind::Replace,
         keyword("replace") >> an_expression >> must(keyword("with"), "'with'") >> an_expression) |
    node(Kind::Set, keyword("set") >> an_expression >> a_value) |
    node(Kind::Order, keyword("order") >> an_expression >> must(keyword("before"), "'before'") >>
                          an_expression) |
    node(Kind::Erase, keyword("erase") >> an_expression) |
    node(Kind::For,
         keyword("for") >> targets >> must(keyword("in"), "'in'") >> an_expression >> block) |
    if_clause | node(Kind::Do, keyword("do") >> an_expression) |
    node(Kind::Fail, keyword("fail") >> an_expression);

// Tests.

const auto graph = attempt(flag(bare("text") | bare("file")) >> string) | an_expression;
const auto expectation_def =
    node(Kind::Expect, flag(bare("unchanged")) | attempt(flag(bare("error")) >> string) | graph);
const auto test_clause_def = node(Kind::Input, keyword("input") >> a_name >> a_value) | let_clause |
                             node(Kind::Given, keyword("given") >> graph) |
                             spanned(keyword("expect") >> expectation) |
                             node(Kind::Set, keyword("set") >> a_name >> a_value) |
                             node(Kind::Opset, keyword("opset") >> must(number, "a number")) |
                             node(Kind::Run, keyword("run") >> must(term, "a rule or a pass"));
const auto test_block =
    node(Kind::Block,
         open_block >> *test_clause >> must(sign('}'), "a clause of a test or '}'", kTestClauses));

// Ops.

const auto port_type = -attempt(flag(bare("ref")) >> &token(word)) >>
                       node(Kind::PortType, must(name, "a type") >>
                                                -(sign('[') >> a_name >> must(sign(']'), "']'")));
const auto port = node(Kind::Port, ((flag(lit('*')) >> a_name) | name) >> -flag(lit('?')) >>
                                       -(sign(':') >> port_type));
const auto ports_def = node(Kind::Ports, sign('(') >> listed(port) >> close_round);

const auto op_part_def =
    node(Kind::Fact, name >> equals >> an_expression) |
    node(Kind::Attr, keyword("attr") >> must(name | string, "a name") >>
                         (flag(lit('?')) | absent) >> must(sign(':'), "':'") >>
                         must(name, "a kind of attribute") >> -(equals >> an_expression)) |
    node(Kind::Constraint, keyword("type") >> a_name >> must(keyword("in"), "'in'") >>
                               must(sign('['), "'['") >> listed(name) >> close_square) |
    node(Kind::Since, keyword("since") >> must(number, "a number")) |
    flag(bare("pure") | bare("commutative") | bare("removed") | bare("open"));

const auto op_def =
    node(Kind::Op, must(qualified_name | name, "an op's name") >> (ports | absent) >>
                       ((token(lit("->")) >> must(ports, "'('")) | absent) >>
                       -(sign('{') >> *op_part >> must(sign('}'), "a fact or '}'", kOpParts)));

// Declarations.

const auto parameter = name >> -suffix(Kind::Keyword, equals >> an_expression);
const auto head_def = a_name >>
                      node(Kind::List, must(sign('('), "'('") >> listed(parameter) >> close_round);

const auto declaration_def =
    node(Kind::Rule, keyword("rule") >> a_name >> block) |
    node(Kind::Test, keyword("test") >> must(string, "the test's name in quotes") >> test_block) |
    spanned(keyword("op") >> op) | node(Kind::Function, keyword("fn") >> head >> a_value) |
    node(Kind::Pattern, keyword("pattern") >> head >> must(equals, "'='") >> a_pattern) |
    node(Kind::Pass, keyword("pass") >> a_name >> a_value) |
    node(Kind::Param, keyword("param") >> a_name >> a_value) |
    node(Kind::Import, keyword("import") >> must(string, "a file's name in quotes") >>
                           -(keyword("as") >> a_name)) |
    node(Kind::Dialect, keyword("dialect") >> a_name);

BOOST_SPIRIT_DEFINE(word, name, number, string, format_field, strings, qualified_name, label,
                    target, targets, element, generators, argument, index, dict, new_graph, primary,
                    operand, infix, chain, term, block, if_clause, branches, clause, expectation,
                    test_clause, ports, op_part, op, head, declaration)

void run(const auto& parser, TreeBuilder& builder, Cursor& at) {
  x3::parse(at, builder.end(), x3::with<TreeBuilder>(builder)[parser]);
}

void run_whole(Production production, TreeBuilder& builder) {
  Cursor at = builder.begin();
  switch (production) {
    case Production::Term: run(an_expression, builder, at); break;
    case Production::Name: run(a_name, builder, at); break;
    case Production::Target: run(targets, builder, at); break;
    case Production::Head: run(node(Kind::List, head), builder, at); break;
    case Production::Op: run(op, builder, at); break;

    case Production::Clauses:
      run(node(Kind::Block, *clause) >> must(end, "a clause", kClauses), builder, at);
      break;
  }
  run(must(end, "nothing more"), builder, at);
}

}  // namespace grammar

/// The first line that starts with a declaration's keyword, after `failed` and not before `error`.
Cursor next_declaration(Cursor failed, Cursor error, Cursor end) {
  for (Cursor at = std::max(failed + 1, error); at < end; ++at) {
    if (at[-1] != '\n') continue;
    const std::string_view line(at, std::find(at, end, '\n'));
    const std::string_view first_word = line.substr(0, line.find_first_of(" \t"));
    if (std::ranges::count(grammar::kDeclarations, first_word) != 0) return at;
  }
  return end;
}

}  // namespace

std::optional<Syntax> parse(Production production, const Fragment& fragment,
                            Diagnostics& diagnostics) {
  TreeBuilder builder(fragment);
  try {
    grammar::run_whole(production, builder);
    return builder.pop();
  } catch (const SyntaxError& error) {
    diagnostics.error(error.span, error.message);
    return std::nullopt;
  }
}

SyntaxFile parse_declarations(const Fragment& fragment, Diagnostics& diagnostics) {
  SyntaxFile file;
  TreeBuilder builder(fragment);
  for (Cursor at = builder.begin(); builder.skip(at) != builder.end();) {
    const Cursor start = builder.skip(at);
    try {
      grammar::run(grammar::must(grammar::declaration, "a declaration", grammar::kDeclarations),
                   builder, at);
      file.declarations.push_back({builder.pop(), comment_above({builder.begin(), start})});
    } catch (const SyntaxError& error) {
      diagnostics.error(error.span, error.message);
      std::vector<Syntax> parts = builder.abandon();
      if (!parts.empty()) {
        parts.resize(1);
        file.declarations.push_back({{.kind = Syntax::Kind::Broken, .children = std::move(parts)}});
      }
      at = next_declaration(start, error.at != nullptr ? error.at : start, builder.end());
    }
  }
  return file;
}

}  // namespace regraft::dsl
