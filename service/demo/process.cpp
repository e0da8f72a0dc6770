#include "demo/process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <system_error>

namespace scanbound::demo {
namespace {

constexpr uid_t nobody = 65534;
constexpr int cannot_execute = 127;

[[noreturn]] void fail(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

bool redirect(int descriptor, const char* file, int flags) {
  const int opened = ::open(file, flags | O_CLOEXEC, 0600);
  return opened >= 0 && ::dup2(opened, descriptor) >= 0;
}

}  // namespace

Process::Process(std::vector<std::string> command, const Options& options) : stop_signal_(options.stop_signal) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (auto& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_ = ::fork();
  if (pid_ < 0) fail("cannot start " + command.front());
  if (pid_ > 0) return;
  constexpr int append = O_WRONLY | O_CREAT | O_APPEND;
  bool ready = ::setsid() >= 0 && redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
               redirect(STDOUT_FILENO, options.output.c_str(), append) &&
               redirect(STDERR_FILENO, options.errors.c_str(), append);
  if (options.unprivileged && ::geteuid() == 0) {
    ready =
        ready && ::chdir("/") == 0 && ::setgroups(0, nullptr) == 0 && ::setgid(nobody) == 0 && ::setuid(nobody) == 0;
  }
  // Changing the user clears the parent-death signal, so it is set last.
  if (ready && ::prctl(PR_SET_PDEATHSIG, stop_signal_) == 0) ::execvp(arguments[0], arguments.data());
  ::_exit(cannot_execute);
}

Process::~Process() {
  if (running()) ::kill(pid_, stop_signal_);
  wait();
}

void Process::reap(int flags) {
  int status = 0;
  if (exit_code_) return;
  rusage usage{};
  const auto reaped = ::wait4(pid_, &status, flags, &usage);
  peak_kib_ = usage.ru_maxrss;
  if (reaped == pid_) exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  if (reaped < 0 && errno != EINTR) exit_code_ = cannot_execute;
}

bool Process::running() {
  reap(WNOHANG);
  return !exit_code_;
}

int Process::wait() {
  while (!exit_code_) reap(0);
  return *exit_code_;
}

Scratch::Scratch(bool unprivileged) {
  auto name = (std::filesystem::temp_directory_path() / "scanbound-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) fail("cannot make a folder like " + name);
  path_ = std::filesystem::absolute(name);
  if (unprivileged && ::geteuid() == 0 && ::chown(name.c_str(), nobody, nobody) != 0) fail("cannot hand over " + name);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Scratch::write(const std::filesystem::path& name, std::string_view text) {
  auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << text << std::flush)) fail("cannot write " + file.string());
  return file;
}

}  // namespace scanbound::demo
