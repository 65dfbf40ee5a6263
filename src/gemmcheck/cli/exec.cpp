// `gemmcheck exec`: runs a user's program with the strict device as its only OpenCL device.
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "cli/commands.hpp"
#include "device/device.hpp"
#include "device/only_device.hpp"
#include "device/strict.hpp"
#include "report/styled_text.hpp"
#include "support/errors.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"
#include "support/temporary_directory.hpp"

namespace gemmcheck {
namespace {

constexpr int kSignalStatusBase = 128;
constexpr off_t kReservedLogBytes = off_t{1} << 20;

// Blocks the signals that would end this process before it has reported and cleaned up. They remain
// blocked until it exits.
class ProgramSupervisor {
 public:
  ProgramSupervisor() {
    sigemptyset(&blocked_signals_);
    for (const int signal :
         {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE}) {
      sigaddset(&blocked_signals_, signal);
    }
    sigprocmask(SIG_BLOCK, &blocked_signals_, &original_mask_);
  }

  // Runs the program and forwards signals to it. Returns its wait status.
  int run_program(std::vector<std::string> words) const {
    const pid_t child = spawn_program(words);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
      siginfo_t info{};
      const int signal = sigwaitinfo(&blocked_signals_, &info);
      // A terminal sends Ctrl-C and Ctrl-\ to the whole process group, which includes the child.
      const bool is_from_keyboard =
          info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
      if (signal > 0 && signal != SIGCHLD && !is_from_keyboard) {
        kill(child, signal);
      }
    }
    return status;
  }

 private:
  pid_t spawn_program(std::vector<std::string>& words) const {
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original_mask_);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const int error = posix_spawnp(&child, argv[0], nullptr, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) {
      throw InputError(
          fmt::format("cannot run {}: {}", quote_text(words[0]), std::strerror(error)));
    }
    return child;
  }

  sigset_t blocked_signals_{};
  sigset_t original_mask_{};
};

struct ReportCounts {
  Index finding_count = 0;
  Index unchecked_count = 0;  // of the kernels that have source
};

// Prints each distinct report of the log. A test runner captures the output of the processes that
// made them.
ReportCounts print_reports(const std::string& log_path) {
  ReportCounts counts;
  std::set<std::string> printed_lines;
  std::ifstream log(log_path);
  for (std::string line; std::getline(log, line);) {
    if (!printed_lines.insert(line).second) {
      continue;
    }
    const std::vector<std::string_view> kind_and_message = split_string(line, '\t');
    fmt::print(stderr, "gemmcheck: {}\n", escape_unprintable(join_strings(kind_and_message, ": ")));
    if (!is_one_of(kind_and_message.front(), "cannot-run|too-large")) {
      ++counts.finding_count;
    } else if (!is_missing_source(line)) {
      ++counts.unchecked_count;
    }
  }
  return counts;
}

int execute_exec_command(const ParsedArguments& arguments) {
  if (!arguments.has_option("program")) {
    throw InputError("no program is given; write `gemmcheck exec -- PROGRAM ARGUMENT...`");
  }
  const ProgramSupervisor supervisor;
  const std::vector<ComputeDevice> devices = find_strict_devices();
  const std::string selector = normalize_name(arguments.get_value("device", "strict"));
  const auto selected = std::ranges::find(devices, selector, [](const ComputeDevice& device) {
    return normalize_name(device.strict_name);
  });
  if (selected == devices.end()) {
    std::vector<std::string> names;
    std::ranges::transform(devices, std::back_inserter(names), &ComputeDevice::strict_name);
    throw InputError(fmt::format("--device: {} is not one of {}", quote_text(selector),
                                 join_strings(names, ", ")));
  }
  const std::string& name = selected->strict_name;
  const TemporaryDirectory directory;
  const std::string log = directory.get_path() / "reports";
  const std::string launch_mark = directory.get_path() / "launched";
  // Reserves storage, so that a file system that fills up later loses no finding.
  fallocate(fileno(open_output(log).get()), FALLOC_FL_KEEP_SIZE, 0, kReservedLogBytes);
  expose_only_strict_device(name);
  setenv("CLSTRICT_LOG", log.c_str(), 1);
  setenv("CLSTRICT_LAUNCH_MARK", launch_mark.c_str(), 1);

  const int wait_status = supervisor.run_program(arguments.get_values("program"));
  const auto [finding_count, unchecked_count] = print_reports(log);
  // A program may load a vendor's library by its path, or silently fall back to the host.
  const bool has_launched = std::filesystem::exists(launch_mark);
  fmt::print(stderr, "gemmcheck: {} on {}{}{}\n", format_count(finding_count, "finding"), name,
             unchecked_count == 0 ? "" : fmt::format("; {} not checked", unchecked_count),
             has_launched ? "" : "; the program launched no kernel there, so nothing was checked");
  if (finding_count > 0) {
    return kExitFailed;
  }
  if (WIFSIGNALED(wait_status)) {
    return kSignalStatusBase + WTERMSIG(wait_status);  // as a shell does
  }
  // A launch that cannot run returns an error, so the program's own failure may follow from it.
  return unchecked_count > 0 || (!has_launched && WEXITSTATUS(wait_status) == 0)
             ? kExitCannotRun
             : WEXITSTATUS(wait_status);
}

}  // namespace

Subcommand make_exec_command() {
  const OptionGroup options{"Options",
                            {{"device", "NAME",
                              "strict (the default), or another strict device that `gemmcheck "
                              "devices` lists"}}};
  return {"exec",
          "run any OpenCL program on the strict device",
          "  gemmcheck exec -- ./my-program --size 64\n"
          "  gemmcheck exec --device strict:adreno -- ctest\n",
          {options},
          execute_exec_command,
          "program"};
}

}  // namespace gemmcheck
