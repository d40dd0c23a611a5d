// The half of `refute` that makes graphs. python/regraft/_refute asks for them and runs them.
#include <fmt/core.h>

#include <algorithm>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>

#include "api/access.h"
#include "api/known_formats.h"
#include "tools/refute/counterexample.h"
#include "tools/refute/search.h"
#include "tools/tools.h"

namespace regraft::refute {
namespace {

using Message = nlohmann::json;

std::string hexadecimal(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '\0');
  char* next = text.data();
  for (const unsigned char byte : bytes) {
    *next++ = kDigits[byte / kDigits.size()];
    *next++ = kDigits[byte % kDigits.size()];
  }
  return text;
}

void add_rules(const Strategy& strategy, std::set<const Rule*>& rules) {
  if (strategy.rule != nullptr) rules.insert(strategy.rule);
  for (const Strategy& step : strategy.steps) add_rules(step, rules);
}

class Server {
 public:
  Server(const std::vector<std::string>& rules, const tools::RefuteOptions& options) {
    for (const std::string& path : options.models) {
      models_.push_back(Model::read(path, options.model));
    }
    dsl::Options loading{
        .settings = options.settings, .skipped = options.skipped, .thorough = true};
    if (!options.model.format.empty()) {
      loading.dialect = api::format_named(options.model.format).dialect;
    }
    api::RuleSets sets;
    for (const std::string& name : rules) {
      add_set(*sets.all.emplace_back(
          std::make_unique<api::RuleSet>(dsl::Source{.name = name}, loading)));
    }
    api::refuse_unknown_settings(sets, options.settings);
    api::refuse_unknown_steps(sets, options.skipped);
    select(options.rule);
    for (std::size_t i = 0; i < models_.size(); ++i) {
      const std::string_view dialect = api::Access::graph(models_[i]).dialect_name();
      if (std::ranges::count(subjects_, dialect, &Subject::dialect) > 0) continue;
      throw Error(fmt::format("{} is a graph of dialect {}, and no rule is for that",
                              options.models[i], dialect));
    }
  }

  Message greeting() const {
    Message rules = Message::array();
    for (const Subject& subject : subjects_) {
      rules.push_back({{"name", subject.rule->name},
                       {"place", subject.rule->span.place()},
                       {"dialect", subject.dialect}});
    }
    return {{"rules", rules}};
  }

  Message answer(const Message& request) {
    const std::string verb = request.at("verb");
    if (verb == "begin") {
      begin(subjects_.at(request.at("rule")), request.at("seed"));
      return {{"numbers", search_->words().numbers}};
    }
    Search& search = search_.value();
    if (verb == "next") {
      for (const std::size_t number : request.at("approved")) search.approve(number);
      return trials(search.next(request.at("count"), request.at("attempts")));
    }
    if (verb == "simpler") return trials(search.simpler(request.at("trial"), request.at("count")));
    if (verb == "describe") {
      const Trial& trial = search.trial(request.at("trial"));
      return {{"test", test_block(search, trial, settings_)},
              {"notes", peculiarities(search, trial)}};
    }
    return {{"miss", search.obstacles().miss}, {"error", search.obstacles().error}};
  }

 private:
  struct Subject {
    api::SharedProgram program;
    const Rule* rule = nullptr;
    std::string dialect;
    dsl::Source source;
    dsl::Options loading;
  };

  /// The file's own rules, and those that it imports and runs.
  void add_set(const api::RuleSet& set) {
    api::SharedProgram program = set.program();
    dsl::Options loading = set.options();
    if (program->dialect != "any") {
      loading.dialect = program->dialect;
    } else if (loading.dialect.empty()) {
      loading.dialect = models_.empty() ? "onnx" : api::Access::graph(models_[0]).dialect_name();
      program = api::load_program(set.source(), loading);
    }
    std::set<const Rule*> run;
    add_rules(program->main, run);
    for (const Rule& rule : program->rules) {
      if (set.steps().silenced.contains(rule.name)) continue;
      const bool is_wanted = rule.span.file == &program->files.front() || run.contains(&rule);
      if (is_wanted && places_.insert(rule.span.place()).second) {
        subjects_.push_back({program, &rule, loading.dialect, set.source(), loading});
      }
    }
  }

  void select(const std::string& name) {
    std::vector<std::string_view> names;
    for (const Subject& subject : subjects_) names.push_back(subject.rule->name);
    if (names.empty()) throw Error("there are no rules to refute");
    if (name.empty()) return;
    if (std::ranges::count(names, name) == 0) {
      throw Error(fmt::format("no rule is named '{}'{}", name, suggest(name, names)));
    }
    std::erase_if(subjects_, [&](const Subject& subject) { return subject.rule->name != name; });
  }

  /// A program has only the tests of its own file, so an imported rule is taken from its own.
  const Rule& load_own_file(const Subject& subject, const Attributes& settings) {
    program_ = subject.program;
    const SourceFile& file = *subject.rule->span.file;
    const bool is_own = &file == &program_->files.front();
    if (is_own && settings.empty()) return *subject.rule;
    dsl::Options loading = subject.loading;
    loading.overrides = settings;
    for (const Param& param : program_->params) {
      const Symbol name(param.name);
      if (!is_own && find(settings, name) == nullptr)
        loading.overrides.push_back({name, param.value});
    }
    program_ = api::load_program(is_own ? subject.source : dsl::Source{.name = file.name}, loading);
    return *std::ranges::find_if(program_->rules, [&](const Rule& own) {
      return own.name == subject.rule->name && own.span.file == &program_->files.front();
    });
  }

  Search& start_search(const Subject& subject, const Attributes& settings, std::uint64_t seed) {
    search_.reset();
    settings_ = settings;
    const Rule& rule = load_own_file(subject, settings);
    SamplingTable& table = tables_.try_emplace(subject.dialect, subject.dialect).first->second;
    Search& search = search_.emplace(*program_, rule, table, seed);
    for (const Test& test : program_->tests) search.learn_from(test);
    return search;
  }

  /// None, unless the rule gives no trial as the params are, and does as a test sets them.
  Attributes settings_for(const Subject& subject, std::uint64_t seed) {
    constexpr std::size_t kAttempts = 500;
    search_.reset();
    load_own_file(subject, {});
    std::vector<Attributes> candidates;
    for (const Test& test : program_->tests) {
      Attributes settings = test.settings;
      std::erase_if(settings, [&](const Attribute& setting) {
        return std::ranges::any_of(subject.loading.settings, [&](const auto& given) {
          return given.first == setting.name.str();
        });
      });
      if (!settings.empty()) candidates.push_back(std::move(settings));
    }
    if (candidates.empty() || !start_search(subject, {}, seed).next(1, kAttempts).empty())
      return {};
    for (const Attributes& settings : candidates) {
      if (!start_search(subject, settings, seed).next(1, 0).empty()) return settings;
    }
    return {};
  }

  void begin(const Subject& subject, std::uint64_t seed) {
    Search& search = start_search(subject, settings_for(subject, seed), seed);
    for (const Model& model : models_) {
      if (api::Access::graph(model).dialect_name() != subject.dialect) continue;
      api::Access::document(model).programs.push_back(program_);
      search.learn_from(model);
      api::verify_input(model);
    }
  }

  Message trials(const std::vector<std::size_t>& numbers) const {
    Message all = Message::array();
    for (const std::size_t number : numbers) {
      const Trial& trial = search_.value().trial(number);
      Message feeds = Message::array();
      for (const Feed& feed : trial.feeds) {
        feeds.push_back(
            {{"name", feed.name},
             {"dtype", to_string(feed.type.dtype())},
             {"shape", small_shape(feed.type)},
             {"data", feed.data ? Message(hexadecimal(feed.data->bytes())) : Message()}});
      }
      all.push_back({{"number", number},
                     {"before", hexadecimal(trial.before)},
                     {"after", hexadecimal(trial.after)},
                     {"orders_values", trial.orders_values},
                     {"assumed_finite", trial.assumed_finite},
                     {"feeds", feeds}});
    }
    return {{"trials", all}};
  }

  std::vector<Subject> subjects_;
  std::set<std::string> places_;
  std::vector<Model> models_;
  std::map<std::string, SamplingTable> tables_;
  api::SharedProgram program_;
  /// The params that the search has from a test.
  Attributes settings_;
  std::optional<Search> search_;
};

}  // namespace
}  // namespace regraft::refute

void regraft::tools::serve_trials(const std::vector<std::string>& rules,
                                  const RefuteOptions& options, std::istream& requests,
                                  std::ostream& answers) {
  using refute::Message;
  const auto send = [&](const Message& message) {
    answers << message.dump(-1, ' ', false, Message::error_handler_t::replace) << '\n'
            << std::flush;
  };
  refute::Server server(rules, options);
  send(server.greeting());
  for (std::string line; std::getline(requests, line);) send(server.answer(Message::parse(line)));
}
