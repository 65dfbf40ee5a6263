#include "records.hpp"

#include <cstdio>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "string_utils.hpp"

namespace clstrict {
namespace {

// Limits for a host that never drains its records. clstrict.h and docs/strict.md document these
// values.
constexpr std::size_t kMaxPendingDiagnostics = 64;
constexpr std::size_t kMaxLoggedDiagnostics = 256;
constexpr std::size_t kMaxRecordedLaunches = 4096;

constexpr const char* kKindNames[] = {
    "race",        "divergence",   "out-of-bounds",  "misaligned", "read-only",
    "image-range", "endless-loop", "stack-overflow", "cannot-run", "too-large"};
static_assert(std::size(kKindNames) == CLSTRICT_TOO_LARGE + 1);

const char* get_kind_name(const Diagnostic& diagnostic) {
  return diagnostic.kind_name != nullptr ? diagnostic.kind_name : kKindNames[diagnostic.kind];
}

// Returns whether `key` was inserted. Diagnostics that are not findings may fill only half of
// `limit`, so that they never displace the first finding.
bool try_insert_key(std::set<std::string>& keys, const std::string& key, clstrict_kind kind,
                    std::size_t limit) {
  return keys.size() < (CLSTRICT_IS_FINDING(kind) ? limit : limit / 2) && keys.insert(key).second;
}

struct PendingDiagnostic {
  Diagnostic diagnostic;
  std::string kernel, formatted_message;
};

struct DiagnosticStore {
  std::vector<PendingDiagnostic> diagnostics;
  std::set<std::string> pending_keys, logged_keys;  // for deduplication
  std::vector<std::size_t> group_counts;            // by launch
  std::map<SourceLine, bool> line_coverage;
};

// Other processes append to the same file, so `line` is written with one system call.
void append_to_file(const std::string& path, const std::string& line) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "ae"), std::fclose);
  if (file) {
    std::fputs(line.c_str(), file.get());
  } else {
    std::perror(concat_strings({"clstrict: cannot write to ", path}).c_str());
  }
}

}  // namespace

void record_diagnostic(const Diagnostic& diagnostic, const std::string& kernel) {
  auto& records = get_singleton<DiagnosticStore>();
  const bool has_line = diagnostic.line.number > 0;
  const std::string prefix =
      (has_line ? concat_strings({diagnostic.line.file, ":", diagnostic.line.number, ": "}) : "") +
      (kernel.empty() ? "" : concat_strings({"in kernel ", kernel, ", "}));
  std::string formatted_message = prefix + diagnostic.message;
  for (char& character : formatted_message) {
    character = character == '\n' || character == '\t' ? ' ' : character;
  }
  const char* kind = get_kind_name(diagnostic);
  const std::string key = kind + (prefix.empty() ? formatted_message : prefix);
  if (try_insert_key(records.pending_keys, key, diagnostic.kind, kMaxPendingDiagnostics)) {
    records.diagnostics.push_back({diagnostic, kernel, formatted_message});
  }
  const std::string log_path = get_environment_variable("CLSTRICT_LOG");
  if (!log_path.empty() &&
      try_insert_key(records.logged_keys, key, diagnostic.kind, kMaxLoggedDiagnostics)) {
    std::fprintf(stderr, "clstrict: %s: %s\n", kind, formatted_message.c_str());
    append_to_file(log_path, concat_strings({kind, "\t", formatted_message, "\n"}));
  }
}

void record_launch(std::size_t group_count) {
  auto& group_counts = get_singleton<DiagnosticStore>().group_counts;
  if (const std::string marker_path =
          group_counts.empty() ? get_environment_variable("CLSTRICT_LAUNCH_MARK") : "";
      !marker_path.empty()) {
    append_to_file(marker_path, "");
  }
  if (group_counts.size() < kMaxRecordedLaunches) {
    group_counts.push_back(group_count);
  }
}

void record_line_coverage(const SourceLine& line, bool is_covered) {
  get_singleton<DiagnosticStore>().line_coverage[line] |= is_covered;
}

void drain_reports(void (*callback)(const clstrict_report*, void*), void* user_data) {
  auto& records = get_singleton<DiagnosticStore>();
  records.pending_keys.clear();
  for (const auto& [diagnostic, kernel, formatted_message] :
       std::exchange(records.diagnostics, {})) {
    const clstrict_report report_view{diagnostic.kind,        get_kind_name(diagnostic),
                                      kernel.c_str(),         diagnostic.line.file.c_str(),
                                      diagnostic.line.number, formatted_message.c_str()};
    callback(&report_view, user_data);
  }
}

void drain_launches(void (*callback)(const std::size_t*, void*), void* user_data) {
  for (const std::size_t group_count :
       std::exchange(get_singleton<DiagnosticStore>().group_counts, {})) {
    callback(&group_count, user_data);
  }
}

void list_lines(void (*callback)(const clstrict_line*, void*), void* user_data) {
  for (const auto& [line, is_covered] : get_singleton<DiagnosticStore>().line_coverage) {
    const clstrict_line line_view{line.file.c_str(), line.number, is_covered};
    callback(&line_view, user_data);
  }
}

}  // namespace clstrict
