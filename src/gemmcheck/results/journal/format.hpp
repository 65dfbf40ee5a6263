// A journal has one JSON object per line: a header, then a record for each case, a record for each
// shrunk failure, and a termination record. Users store journals, so every release must read every
// earlier version. A new key that old readers can ignore needs no new version. docs/nightly.md
// specifies the format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "case/fields.hpp"
#include "case/target.hpp"
#include "plan/plan.hpp"
#include "results/result.hpp"

namespace gemmcheck {

inline constexpr int kJournalVersion = 1;

// The first bytes of every journal. They distinguish a truncated header from another file type.
inline constexpr std::string_view kJournalPrefix = R"({"format":"gemmcheck journal",)";

// An implementation on a device.
struct TestTarget {
  TargetIdentity target;
  std::string options;  // the flags, other than --impl and --device, that can change a verdict
  std::string command;  // from make_rerun_command()
  std::string strict_profile{};  // for a target of the strict pass, as for --device

  // Such a target reserves its index, since a resumed run may load the implementation there.
  bool is_unloaded_profile() const { return !strict_profile.empty() && target.driver.empty(); }
};

// The part of a Plan that a journal stores. The maps are those of Plan.
struct PlanSummary {
  std::string title;           // such as "tier full"
  std::string digest;          // of the cases of all shards
  Index total_case_count = 0;  // in all shards
  Shard shard{};
  Index case_count = 0;  // in this shard
  std::map<std::string, Index> dropped_counts{};
  std::map<std::string, Index> unsupported_counts{};
  std::map<std::string, Index> generated_counts{};
  std::map<std::string, Index> skipped_row_counts{};
  // The strict pass adds cases beyond `case_count`. Up to release 0.3, its cases were planned.
  bool has_strict_search = false;

  // "tier full, shard 1/4", or only the title if the plan is not sharded.
  std::string format_shard_title() const;
};

struct JournalHeader {
  std::string build{};  // of gemmcheck
  std::string host{};
  std::string start_time{};  // in UTC
  std::string seed{};
  std::vector<TestTarget> test_targets{};  // indexed by CaseResult::worker_index
  std::optional<PlanSummary> plan{};       // nullopt if the cases are generated during the run
  std::string kind = "run";                // the subcommand that wrote the journal
};

// Why a run ended. `budget` means that some cases of a plan did not run. A run without a plan is
// `finished` when it exhausts its budget, since that is its normal end.
enum class TerminationReason : std::uint8_t { finished, interrupted, fail_fast, budget };

constexpr std::string_view get_enum_names(TerminationReason termination_reason) {
  switch (termination_reason) {
    case TerminationReason::finished: return "finished";
    case TerminationReason::interrupted: return "interrupted";
    case TerminationReason::fail_fast: return "fail-fast";
    case TerminationReason::budget: return "budget";
  }
  return {};
}

struct TerminationRecord {
  TerminationReason reason;
  StrictGaps strict_gaps{};  // of the entire run, including the cases before a resume
};

using JournalRecord = std::variant<CaseResult, ShrunkFailure, TerminationRecord>;

// The CaseResult, or the failure that was shrunk. Null for a TerminationRecord.
CaseResult* get_record_result(JournalRecord& record);

// Each returns one text line of valid UTF-8, with its newline.
std::string encode_json_line(const JournalHeader& header);
std::string encode_json_line(const JournalRecord& record);

// Throws an InputError.
JournalHeader decode_header(std::string_view line);

// Decodes records, and caches the parsed flags: millions of case lines consist of the same few
// hundred flags.
class RecordDecoder {
 public:
  // Throws an InputError.
  JournalRecord decode_record(std::string_view line);

 private:
  Case decode_case(std::string_view line);

  // Maps a string such as "--m 7" to the field's index and value.
  std::unordered_map<std::string, std::pair<std::size_t, FieldValue>> flag_cache_;
};

}  // namespace gemmcheck
