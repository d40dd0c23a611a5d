#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>

#include "formats/io/input.h"
#include "formats/io/output.h"
#include "regraft/error.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

class Files : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "regraft-XXXXXX";
    folder_ = ::mkdtemp(pattern.data());
    std::ofstream(at("model")) << "old";
  }
  void TearDown() override { fs::remove_all(folder_); }

  fs::path at(const std::string& name) const { return folder_ / name; }
  std::string read(const std::string& name) const {
    return std::string(Input::open(at(name))->bytes());
  }
  Names listing() const {
    Names names;
    for (const auto& entry : fs::recursive_directory_iterator(folder_)) {
      names.push_back(entry.path().lexically_relative(folder_).string());
    }
    std::ranges::sort(names);
    return names;
  }
  Output half_written() const {
    Output output = Output::to_file(at("model"));
    output.write(std::string(1U << 20U, 'x'));
    output.companion(at("data/weights")).write(std::string(1U << 20U, 'w'));
    return output;
  }
  void expect_untouched() const {
    EXPECT_EQ(listing(), Names{"model"});
    EXPECT_EQ(read("model"), "old");
  }

 private:
  fs::path folder_;
};

TEST_F(Files, AnAbandonedOutputLeavesNothing) {
  half_written();
  expect_untouched();
}

TEST_F(Files, AKilledProcessLeavesNothing) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const auto die = [&] {
      std::signal(SIGINT, SIG_DFL);
      const Output output = half_written();
      std::raise(signal);
    };
    EXPECT_EXIT(die(), testing::KilledBySignal(signal), "");
    expect_untouched();
  }
}

TEST_F(Files, RunningOutOfRoomIsAnErrorThatLeavesNothing) {
  const auto overflow = [&] {
    const rlimit limit{4096, 4096};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, SIG_IGN);
    try {
      half_written().commit();
    } catch (const Error&) {
      ::_exit(2);
    }
  };
  EXPECT_EXIT(overflow(), testing::ExitedWithCode(2), "");
  expect_untouched();
}

TEST_F(Files, CompanionsAreCommittedWithTheOutput) {
  half_written().commit();
  EXPECT_EQ(listing(), (Names{"data", "data/weights", "model"}));
  EXPECT_EQ(read("data/weights"), std::string(1U << 20U, 'w'));
}

TEST_F(Files, AnOutputMayBeAFolder) {
  for (const std::string name : {"saved", "saved/"}) {
    Output output = Output::to_file(at(name));
    output.companion(at(name) / "graph").write(name);
    output.commit();
    EXPECT_EQ(read("saved/graph"), name);
  }
  EXPECT_THROW(Output::to_file(at("saved")).commit(), Error);
}

TEST_F(Files, CompanionsStayInTheOutputsFolder) {
  fs::create_directory(at("out"));
  fs::create_directory_symlink("..", at("out/up"));
  fs::create_symlink("../model", at("out/link"));
  Output output = Output::to_file(at("out/new"));
  EXPECT_THROW(output.companion(at("out/../model")), Error);
  EXPECT_THROW(output.companion(at("out/up/model")), Error);
  output.companion(at("out/link")).write("weights");
  output.commit();
  EXPECT_EQ(read("model"), "old");
  EXPECT_EQ(read("out/link"), "weights");
}

TEST_F(Files, CopyingInPlaceKeepsTheInputAndThePermissions) {
  const std::string body = std::string(1U << 20U, 'a') + "end";
  const auto permissions = fs::perms::owner_all | fs::perms::group_read;
  std::ofstream(at("model")) << "skip" << body;
  fs::permissions(at("model"), permissions);
  fs::create_symlink("model", at("link"));

  const auto input = Input::open(at("link"));
  Output output = Output::to_file(at("link"));
  output.write("<");
  output.copy(*input, input->bytes().substr(4));
  output.write(">");
  output.commit();

  EXPECT_EQ(read("model"), "<" + body + ">");
  EXPECT_EQ(input->bytes(), "skip" + body);
  EXPECT_EQ(fs::status(at("model")).permissions(), permissions);
  EXPECT_TRUE(fs::is_symlink(at("link")));
}

TEST_F(Files, PipesAreWrittenAndRead) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  {
    Output output = Output::to_file("/dev/fd/" + std::to_string(ends[1]));
    output.write("through");
    output.commit();
  }
  ::close(ends[1]);
  EXPECT_EQ(Input::open("/dev/fd/" + std::to_string(ends[0]))->bytes(), "through");
  ::close(ends[0]);
}

TEST_F(Files, AForkedChildDoesNotKeepTheLock) {
  pid_t child = -1;
  {
    Output output = Output::to_file(at("model"));
    output.lock();
    child = ::fork();
    if (child == 0) {
      ::pause();
      ::_exit(0);
    }
  }
  ASSERT_GT(child, 0);
  const int folder = ::open(at(".").c_str(), O_RDONLY | O_DIRECTORY);
  EXPECT_EQ(::flock(folder, LOCK_EX | LOCK_NB), 0);
  ::close(folder);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

TEST_F(Files, MissingFilesAndFoldersAreErrors) {
  EXPECT_THROW(Input::open(at("absent")), Error);
  EXPECT_THROW(Input::open(at(".")), Error);
  EXPECT_THROW(Output::to_file(at("absent/model")), Error);
}

TEST(Text, HasNoByteOrderMark) {
  EXPECT_EQ(Input::from_memory("a", "\xEF\xBB\xBFtext")->text(), "text");
  EXPECT_THROW(Input::from_memory("a", "\xFF\xFEt")->text(), Error);
}

}  // namespace
}  // namespace regraft
