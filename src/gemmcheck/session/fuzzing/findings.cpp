#include "session/fuzzing/findings.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>

#include "case/io/text.hpp"
#include "fuzz/replay.hpp"
#include "report/console.hpp"
#include "results/command.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"

namespace gemmcheck::fuzz {
namespace {

constexpr std::size_t kMaxShownCalls = 6;

}  // namespace

std::string describe_trial(const FuzzTrial& trial) {
  std::string text = fmt::format("  base: {}\n", format_case_line(trial.base));
  for (std::size_t index = 0; index < trial.steps.size(); ++index) {
    text += fmt::format("  step {}: {}\n", index + 1, format_step(trial.steps[index]));
  }
  const std::vector<Case> calls = build_variant(trial).to_cases();
  for (std::size_t index = 0; index < std::min(calls.size(), kMaxShownCalls); ++index) {
    text += fmt::format("  call {} of {}: {}\n", index + 1, calls.size(),
                        format_case_line(calls[index]));
  }
  return text;
}

FindingStore::FindingStore(const std::string& program, const Worker& worker,
                           std::filesystem::path directory)
    : replay_command_(make_rerun_command(program, worker.get_setup(), worker.get_target(), "fuzz") +
                      " --replay "),
      target_(describe_target(worker.get_target())),
      directory_(std::move(directory)) {
  // The current directory may be read-only, which should not stop a run that has no findings.
  if (directory_.empty()) {
    return;
  }
  std::error_code error;
  std::filesystem::create_directories(directory_, error);
  if (!error && access(directory_.c_str(), W_OK | X_OK) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    throw InputError(fmt::format("cannot save findings in {}: {}", quote_text(directory_.string()),
                                 error.message()));
  }
}

std::string FindingStore::make_piped_command(const FuzzTrial& trial) const {
  return fmt::format("echo {} | {}-", quote_for_shell(format_replay_line(trial)), replay_command_);
}

void FindingStore::register_file(const FuzzTrial& trial, const std::string& path) {
  files_[format_replay_line(trial)] = path;
}

std::string FindingStore::write_replay_file(const TrialFailure& trial_failure) const {
  const std::string line = format_replay_line(trial_failure.trial);
  if (files_.contains(line)) {
    return files_.at(line);
  }
  std::string path =
      directory_ / fmt::format("fuzz-{:012x}.json", XXH3_64bits(line.data(), line.size()) >> 16);
  // An existing file may have a user's notes or edits. parse_replay() throws if it is no replay.
  if (std::error_code ignored_error; std::filesystem::is_regular_file(path, ignored_error) &&
                                     !std::filesystem::is_empty(path, ignored_error)) {
    if (format_replay_line(parse_replay(TextFile::read_from_path(path))) != line) {
      throw InputError(fmt::format("{} exists already, with another trial", quote_text(path)));
    }
    return path;
  }
  write_file(path, format_replay(trial_failure.trial,
                                 fmt::format("{}: {}", target_, trial_failure.verdict.summary)));
  return path;
}

ShrunkFailure FindingStore::save_finding(const CaseResult& failure,
                                         const TrialFailure& trial_failure) const {
  const auto& [trial, verdict, is_reproducible] = trial_failure;
  std::string command;
  std::string save_status;
  try {
    const std::string path = write_replay_file(trial_failure);
    command = replay_command_ + quote_for_shell(path);
    save_status = "saved as " + path;
  } catch (const std::runtime_error& error) {
    command = make_piped_command(trial);
    save_status = fmt::format("not saved: {}", error.what());
  }
  const std::string notes =
      fmt::format("{}  {}\n", trial.steps.empty() ? "" : describe_trial(trial), save_status);
  ShrunkFailure shrunk_failure{
      failure,
      {trial.base, verdict, is_reproducible ? Reproducibility::always : Reproducibility::flaky,
       notes}};
  shrunk_failure.failure.command = trial.steps.empty() ? "" : command;
  return shrunk_failure;
}

}  // namespace gemmcheck::fuzz
