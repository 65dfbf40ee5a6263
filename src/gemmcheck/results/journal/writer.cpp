#include "results/journal/writer.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "results/command.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

std::string get_host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

// The properties that must match for a run to resume a journal, keyed by their names in messages.
std::map<std::string, std::string> get_run_identity(const JournalHeader& header) {
  std::map<std::string, std::string> properties{
      {"build", header.build}, {"seed", header.seed}, {"plan", header.kind}};
  if (const auto& plan = header.plan) {
    properties["plan"] = plan->title;
    properties["shard"] = fmt::format("{}/{}", plan->shard.index, plan->shard.count);
    properties["cases"] = fmt::format("{} with digest {}", plan->total_case_count, plan->digest);
  }
  std::set<std::string_view> strict_profiles;
  for (const auto& [target, options, command, strict_profile] : header.test_targets) {
    if (!strict_profile.empty()) {
      strict_profiles.insert(strict_profile);
      continue;
    }
    for (const auto& [name, value] : {std::pair{"implementation", target.implementation},
                                      {"content of the implementation", target.content_hash},
                                      {"device", target.device},
                                      {"driver", target.driver},
                                      {"options", options}}) {
      properties[name] += (properties[name].empty() ? "" : "; ") + value;
    }
  }
  properties["profiles of the strict pass"] = fmt::format("{}", fmt::join(strict_profiles, ", "));
  return properties;
}

std::string describe_differences(JournalHeader stored, const JournalHeader& requested) {
  // --no-strict may resume a run whose strict pass never started.
  if (requested.test_targets.back().strict_profile.empty()) {
    std::erase_if(stored.test_targets, std::mem_fn(&TestTarget::is_unloaded_profile));
  }
  std::string text;
  auto stored_identity = get_run_identity(stored);
  // Encoding replaces invalid UTF-8, so `requested` is also encoded and decoded before comparison.
  for (const auto& [name, requested_value] :
       get_run_identity(decode_header(encode_json_line(requested)))) {
    if (stored_identity[name] != requested_value) {
      text += fmt::format("\n  {}: {} in the journal, {} in this run", name,
                          quote_text(stored_identity[name]), quote_text(requested_value));
    }
  }
  return text;
}

}  // namespace

TestTarget make_test_target(const TargetConfig& setup, const LoadedTarget& target,
                            const std::string& program) {
  TargetConfig verdict_setup{.repeat_count = setup.repeat_count, .tolerance = setup.tolerance};
  verdict_setup.implementation.overrides = setup.implementation.overrides;
  verdict_setup.implementation.declarations = setup.implementation.declarations;
  TestTarget test_target{target, std::string(trim_whitespace(format_setup_flags(verdict_setup))),
                         make_rerun_command(program, setup, target)};
  // A tuning file selects the code that runs, so it is part of the implementation's content.
  if (const std::array file{get_tuning_file(setup)}; std::filesystem::is_regular_file(file[0])) {
    test_target.target.content_hash += ", with CLGEMM_TUNING " + hash_files(file);
  }
  return test_target;
}

JournalWriter::JournalWriter(std::string path, JournalHeader header, const ReplayCallback& replay)
    : path_(std::move(path)),
      has_existed_(access(path_.c_str(), F_OK) == 0),
      file_(open_file(path_, "a+e")) {
  header.build = GEMMCHECK_BUILD;
  header.host = get_host_name();
  header.start_time = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  for (const TestTarget& test_target : std::exchange(header.test_targets, {})) {
    if (header.test_targets.empty() || header.test_targets.back().command != test_target.command ||
        !test_target.strict_profile.empty()) {
      header.test_targets.push_back(test_target);
    }
    target_indices_.push_back(header.test_targets.size() - 1);
  }
  lock_file();
  struct stat status{};
  const bool is_empty = fstat(fileno(file_.get()), &status) == 0 && status.st_size == 0;
  if (!is_empty && !replay) {
    throw InputError(fmt::format("{} exists; {}remove it or specify another --journal",
                                 quote_text(path_),
                                 header.plan ? "continue with `run --resume`, " : ""));
  }
  if (is_empty || !resume_run(header, replay)) {
    append_line(encode_json_line(header));
  }
  has_only_new_header_ = is_empty && S_ISREG(status.st_mode) && !is_standard_stream(path_);
}

JournalWriter::~JournalWriter() {
  if (std::uncaught_exceptions() == 0 || !has_only_new_header_) {
    return;
  }
  std::error_code ignored_error;
  if (has_existed_) {
    std::filesystem::resize_file(path_, 0, ignored_error);
  } else {
    std::filesystem::remove(std::filesystem::canonical(path_, ignored_error), ignored_error);
  }
}

// A POSIX lock works over NFS, and forked workers do not inherit it, so it ends with this process.
// Closing any descriptor of the file would release the lock, so resume() does not open another.
void JournalWriter::lock_file() const {
  if (lockf(fileno(file_.get()), F_TLOCK, 0) == 0) {
    return;
  }
  if (errno == EACCES || errno == EAGAIN) {
    throw InputError(fmt::format("another run is writing to {}", quote_text(path_)));
  }
  fmt::print(stderr, "cannot lock {} against other runs: {}\n", quote_text(path_),
             std::strerror(errno));
}

// Returns whether the file has a header.
bool JournalWriter::resume_run(const JournalHeader& header, const ReplayCallback& replay) {
  JournalReader reader(file_.get(), path_);
  if (reader.get_header()) {
    if (const std::string text = describe_differences(*reader.get_header(), header);
        !text.empty()) {
      throw InputError(fmt::format("{} is the journal of another run:{}", quote_text(path_), text));
    }
    // The profiles that load the implementation come first, and may differ between the runs.
    const std::vector<TestTarget>& stored_targets = reader.get_header()->test_targets;
    for (std::size_t& index : target_indices_) {
      if (const std::string& profile = header.test_targets[index].strict_profile;
          !profile.empty()) {
        index = std::ranges::find(stored_targets, profile, &TestTarget::strict_profile) -
                stored_targets.begin();
      }
    }
  }
  while (std::optional<JournalRecord> record = reader.read_record()) {
    if (CaseResult* result = get_record_result(*record)) {
      result->worker_index =
          std::ranges::find(target_indices_, result->worker_index) - target_indices_.begin();
      if (result->worker_index == target_indices_.size()) {
        throw InputError(fmt::format(
            "{} has results of the strict pass; resume it without --no-strict", quote_text(path_)));
      }
    }
    replay(*record);
  }
  if (ftruncate(fileno(file_.get()), static_cast<off_t>(reader.get_complete_byte_count())) != 0) {
    throw make_write_error(path_);
  }
  return reader.get_header().has_value();
}

void JournalWriter::add_record(JournalRecord record) {
  if (CaseResult* result = get_record_result(record)) {
    result->worker_index = target_indices_.at(result->worker_index);
  }
  has_only_new_header_ = false;
  append_line(encode_json_line(record));
  // A network file system may report a full disk only at fsync(). Pipes fail it with EINVAL.
  if (std::holds_alternative<TerminationRecord>(record) && fsync(fileno(file_.get())) != 0 &&
      errno != EINVAL) {
    throw make_write_error(path_);
  }
}

void JournalWriter::append_line(std::string_view line) const {
  while (!line.empty()) {
    const ssize_t count = write(fileno(file_.get()), line.data(), line.size());
    if (count < 0) {
      throw make_write_error(path_);
    }
    line.remove_prefix(count);
  }
}

}  // namespace gemmcheck
