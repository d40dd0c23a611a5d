// What a long-lived host needs: rules and models that outlast their files, and other threads.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "regraft/regraft.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kModule =
    "HloModule m\nENTRY e { x = f32[2] parameter(0) ROOT y = f32[2] abs(x) }";

class Embedding : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "regraft-XXXXXX";
    folder_ = ::mkdtemp(pattern.data());
  }
  void TearDown() override { fs::remove_all(folder_); }

  fs::path write(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ / name) << text;
    return folder_ / name;
  }

  /// Long enough to be mapped.
  fs::path large_module() const {
    return write("m.hlo", "//" + std::string(2U << 20U, ' ') + '\n' + kModule);
  }

 private:
  fs::path folder_;
};

TEST_F(Embedding, RulesAreReadOnce) {
  const fs::path imported = write("more.graft", "dialect any fn smooth(x) = Tanh(x)");
  const fs::path file = write(
      "main.graft", "dialect any import \"more.graft\" rule r { match Abs(x) rewrite smooth(x) }");
  const Rules rules = Rules::load(file);
  fs::remove(imported);
  write("main.graft", "broken");
  Model model = Model::from_bytes(kModule, {.format = "hlo"});
  model.apply(rules);
  EXPECT_EQ(model.find("Tanh(_)").size(), 1U);
  EXPECT_THAT([&] { model.write(file); }, ThrowsMessage<Error>(HasSubstr("holds rules")));
}

TEST_F(Embedding, DeclaredOpsLastForTheModel) {
  for (const std::string again : {"", "op my::Twice"}) {
    Model model = Model::read("examples/onnx/block.onnxtxt");
    model.apply(Rules::parse(
        "dialect onnx op my::Twice(x: T) -> (y: T) { pure attr k: int = 2 result = type(x) }"
        "rule r { match Erf(x) rewrite my::Twice(x) }"));
    model.apply(Rules::parse("dialect onnx " + again +
                             " rule r { match my::Twice(x, k=2) as n"
                             " where not has_side_effects(n) rewrite my::Twice(x, k=3) }"));
    EXPECT_EQ(model.find("my::Twice(_, k=3) as n", "rank(n) == 2").size(), 1U);
  }
}

TEST_F(Embedding, AFileThatChangesIsAnError) {
  Model model = Model::read(large_module());
  write("m.hlo", "");
  const auto has_changed = ThrowsMessage<Error>(HasSubstr("m.hlo has changed"));
  EXPECT_THAT([&] { model.to_bytes(); }, has_changed);
  EXPECT_THAT([&] { model.find("Abs(_)"); }, has_changed);
}

std::atomic<int> host_signals;

TEST_F(Embedding, TheHostKeepsItsSignalHandler) {
  const auto handler = +[](int /*number*/) { ++host_signals; };
  const auto original = std::signal(SIGBUS, handler);
  Model model = Model::read(large_module());
  const Rules rules = Rules::parse(
      "dialect hlo rule r { match Abs(x) rewrite Sign(x) }"
      "rule reads_the_file { match Sign(x) where len(name(x).upper()) > 9 rewrite x }");
  const auto cut_off = [&](std::string_view /*line*/) {
    std::raise(SIGBUS);
    write("m.hlo", "");
  };
  EXPECT_THROW(model.apply(rules, {.trace = cut_off}), Error);
  EXPECT_EQ(host_signals, 1);
  EXPECT_EQ(std::signal(SIGBUS, original), handler);
}

TEST_F(Embedding, APluginLoadsWhileOtherThreadsWork) {
  std::atomic<bool> is_loaded = false;
  std::thread worker([&] {
    do {
      Model model = Model::from_bytes(kModule, {.format = "hlo"});
      EXPECT_EQ(model.find("Abs(x)", "rank(x) == 1").size(), 1U);
    } while (!is_loaded);
  });
  const auto load = [] { load_plugin(FAULTY_PLUGIN); };
  std::thread rival(load);
  load();
  rival.join();
  is_loaded = true;
  worker.join();
  EXPECT_NO_THROW(Rules::parse("dialect hlo pass main = failing_pass()"));
}

}  // namespace
}  // namespace regraft
