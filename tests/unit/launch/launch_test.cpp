#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "base/error.hpp"
#include "launch/capture_folder.hpp"
#include "launch/program.hpp"
#include "launch/supervisor.hpp"
#include "sandbox.hpp"

namespace eaves::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class FindProgram : public Sandbox {
 protected:
  void install(const std::string& file, const std::string& text, mode_t mode) {
    write(file, text);
    chmod((root / file).c_str(), mode);
  }

  static Status refusal_of(const std::string& name) {
    try {
      find_program({name});
    } catch (const Error& error) {
      return error.status();
    }
    return Status::failed;
  }
};

TEST_F(FindProgram, PassesOverWhatCannotBeExecuted) {
  install("a/tool", "#!/bin/sh\n", 0644);
  install("b/tool", "#!/bin/sh\n", 0755);
  set("PATH", fmt::format("{0}/none:{0}/a:{0}/b", root.string()));
  EXPECT_EQ(find_program({"tool"}).executable.name, root / "b/tool");
  set("PATH", root / "a");
  EXPECT_EQ(refusal_of("tool"), Status::cannot_execute);
  EXPECT_EQ(refusal_of("other"), Status::not_found);
  EXPECT_EQ(refusal_of(root / "other"), Status::not_found);
}

TEST_F(FindProgram, GivesTextToTheShellButNotOtherFiles) {
  install("script", "echo hello\n", 0755);
  install("data", std::string(64, '\0'), 0755);
  EXPECT_THAT(find_program({root / "script", "x"}).executable.arguments,
              testing::ElementsAre("/bin/sh", root / "script", "x"));
  EXPECT_EQ(refusal_of(root / "data"), Status::cannot_execute);
}

// Runs a shell script under a supervisor in a process group of its own, and reads its output.
class Supervised {
 public:
  explicit Supervised(const std::string& script) {
    int ends[2];
    EXPECT_EQ(pipe2(ends, O_CLOEXEC), 0);
    pid = fork();
    if (pid == 0) {
      setpgid(0, 0);
      dup2(ends[1], STDOUT_FILENO);
      const int status = supervise(
          {"/bin/sh", {"sh", "-c", script}, {"PATH=/usr/bin:/bin"}},
          [] { dprintf(STDOUT_FILENO, "!"); }, [] {});
      _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
    close(ends[1]);
    output_ = Descriptor(ends[0]);
  }

  // 0 once no process has the pipe any more.
  char next() const {
    char c = 0;
    return read(output_.get(), &c, 1) == 1 ? c : '\0';
  }

  int wait() const {
    int status = 0;
    waitpid(pid, &status, 0);
    return WEXITSTATUS(status);
  }

  pid_t pid;

 private:
  Descriptor output_;
};

TEST(Supervisor, ReturnsTheStatus) {
  EXPECT_EQ(Supervised("exit 7").wait(), 7);
  EXPECT_EQ(Supervised("kill -KILL $$").wait(), 128 + SIGKILL);
}

TEST(Supervisor, PassesOnASignal) {
  const Supervised program("printf r; exec sleep 60");
  ASSERT_EQ(program.next(), 'r');
  kill(program.pid, SIGTERM);
  EXPECT_EQ(program.wait(), 128 + SIGTERM);
}

TEST(Supervisor, DoesNotRepeatASignalThatTheWholeGroupGot) {
  const Supervised program(
      "trap 'printf h' HUP; trap 'printf t; exit' TERM; printf r; while :; do :; done");
  ASSERT_EQ(program.next(), 'r');
  // Stopped, the supervisor hears of the signal only once the program has handled its own.
  kill(program.pid, SIGSTOP);
  waitpid(program.pid, nullptr, WUNTRACED);
  kill(-program.pid, SIGHUP);
  EXPECT_EQ(program.next(), 'h');
  kill(program.pid, SIGTERM);
  kill(program.pid, SIGCONT);
  EXPECT_EQ(program.next(), 't');
  program.wait();
}

TEST(Supervisor, TakesEvenDaemonsAlongWhenItIsKilled) {
  const Supervised program("(setsid sh -c 'printf r; sleep 20; printf x' &); sleep 20");
  ASSERT_EQ(program.next(), 'r');
  kill(program.pid, SIGKILL);
  EXPECT_EQ(program.next(), '!');
  EXPECT_EQ(program.next(), '\0');
  program.wait();
}

class Folders : public Sandbox {
 protected:
  Folders() { set("TMPDIR", root); }

  // As a killed `eaves` leaves one.
  fs::path abandoned(const std::string& link, fs::file_time_type::duration age = {}) {
    fs::path path = CaptureFolder::create(root / link).path();
    fs::last_write_time(path, fs::file_time_type::clock::now() - age);
    return path;
  }
};

TEST_F(Folders, AnAbandonedFolderCanBeTakenOverAndRemoved) {
  const fs::path path = abandoned("link");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
  CaptureFolder::take_over(root / "link").remove();
  EXPECT_FALSE(fs::exists(path));
  EXPECT_FALSE(fs::is_symlink(root / "link"));
}

TEST_F(Folders, ALinkToAnyOtherFolderIsRefused) {
  fs::create_directory(root / "precious");
  fs::permissions(root / "precious", fs::perms::owner_all);
  fs::create_symlink(root / "precious", root / "link");
  EXPECT_THROW(CaptureFolder::take_over(root / "link"), Error);

  const fs::path opened = abandoned("other");
  fs::permissions(opened, fs::perms::all);
  EXPECT_THROW(CaptureFolder::take_over(root / "other"), Error);
  fs::remove_all(opened);
}

TEST_F(Folders, OldFoldersAreSweptUnlessInUseOrAwaited) {
  CaptureFolder in_use = CaptureFolder::create({});
  fs::last_write_time(in_use.path(), fs::file_time_type::clock::now() - 30 * 24h);
  const fs::path awaited = abandoned("awaited", 24h);
  const fs::path deleted = abandoned("deleted", 24h);
  fs::remove(root / "deleted");
  const fs::path forgotten = abandoned("forgotten", 30 * 24h);

  CaptureFolder::create({}).remove();

  EXPECT_TRUE(fs::exists(in_use.path()));
  EXPECT_TRUE(fs::exists(awaited));
  EXPECT_FALSE(fs::exists(deleted));
  EXPECT_FALSE(fs::exists(forgotten));
  in_use.remove();
  fs::remove_all(awaited);
}

}  // namespace
}  // namespace eaves::launch
