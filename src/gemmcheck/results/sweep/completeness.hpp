// Checks that a sweep is complete. A journal's header identifies its plan and shard, and has the
// shard's case count, so the journals suffice to find the missing shards and cases.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/journal/format.hpp"

namespace gemmcheck {

// One journal of a sweep, without its records.
struct JournalSummary {
  std::string path;
  std::optional<JournalHeader> header;  // nullopt if the run never started
  Index result_count = 0;
  Index planned_result_count = 0;  // excludes those of the strict pass's search
  double seconds = 0;              // the sum over its cases
  std::optional<TerminationReason>
      termination_reason{};  // set if the last record is a termination record

  // "tier full, shard 1/4", or the kind of a run without a plan. Requires a header.
  std::string format_title() const;
  // Whether both journals record the same run on the same host and device. Requires a header.
  bool is_duplicate_of(const JournalSummary& other) const;
};

// One message for each unfinished journal, and for each plan with missing shards.
std::vector<std::string> find_incomplete_runs(std::span<const JournalSummary> journals);

}  // namespace gemmcheck
