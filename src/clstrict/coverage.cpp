#include "coverage.hpp"

#include <algorithm>
#include <utility>

namespace clstrict {
namespace {

// For a host that never drains the records. clstrict.h documents this value.
constexpr std::size_t kMaxCoverageRecords = 256;

// The instrumenter's cost counter is in tenths of a nanosecond.
constexpr std::uint64_t kCostUnitsPerNanosecond = 10;
constexpr std::uint64_t kNanosecondsPerWorkItem = 120;

struct CoverageRecord {
  clstrict_coverage coverage;  // its pointers are set when it is drained
  std::vector<clstrict_condition> conditions{};
  std::vector<clstrict_loop> loops{};
};

clstrict_condition read_condition(const ConditionMetadata& condition,
                                  std::span<const std::uint64_t> counters) {
  const auto get_counter = [&](bool outcome, OutcomeCounter counter) {
    return static_cast<cl_long>(
        counters[condition.first_counter_index + (outcome ? kCountersPerOutcome : 0) +
                 std::to_underlying(counter)]);
  };
  const bool was_false = get_counter(false, OutcomeCounter::is_reached) != 0;
  return {.was_false = was_false,
          .was_true = get_counter(true, OutcomeCounter::is_reached) != 0,
          .left = get_counter(!was_false, OutcomeCounter::left_operand),
          .right = get_counter(!was_false, OutcomeCounter::right_operand),
          .modulus = condition.modulus};
}

CoverageRecord read_counters(const KernelExecutable& executable, const NdRange& range) {
  const CoverageMetadata& metadata = executable.get_metadata().coverage;
  const std::span<const std::uint64_t> counters = executable.get_coverage_counters();
  CoverageRecord record{};
  record.coverage.code_digest = executable.get_code_digest();
  record.coverage.sub_group_size = metadata.uses_sub_groups ? range.sub_group_size : 0;
  std::ranges::copy(range.global, record.coverage.global_size);
  std::ranges::copy(range.local, record.coverage.local_size);
  record.coverage.cost =
      counters[kCostCounterIndex] / kCostUnitsPerNanosecond +
      kNanosecondsPerWorkItem * range.global[0] * range.global[1] * range.global[2];
  record.conditions.reserve(metadata.conditions.size());
  for (const ConditionMetadata& condition : metadata.conditions) {
    record.conditions.push_back(read_condition(condition, counters));
  }
  record.loops.reserve(metadata.loops.size());
  for (const LoopMetadata& loop : metadata.loops) {
    record.loops.push_back(
        {.trip_count = static_cast<cl_long>(counters[loop.trip_counter_index]) - 1,
         .condition_index = loop.condition_index ? static_cast<cl_long>(*loop.condition_index) : -1,
         .is_cooperative = loop.is_cooperative});
  }
  return record;
}

}  // namespace

void record_launch_coverage(const KernelExecutable& executable, const NdRange& range,
                            cl_ulong source_digest) {
  if (auto& records = get_singleton<std::vector<CoverageRecord>>();
      records.size() < kMaxCoverageRecords) {
    records.push_back(read_counters(executable, range));
    records.back().coverage.source_digest = source_digest;
  }
  std::ranges::fill(executable.get_coverage_counters(), 0);
}

void drain_coverage(void (*callback)(const clstrict_coverage*, void*), void* user_data) {
  for (auto& [coverage, conditions, loops] :
       std::exchange(get_singleton<std::vector<CoverageRecord>>(), {})) {
    coverage.conditions = conditions.data();
    coverage.condition_count = conditions.size();
    coverage.loops = loops.data();
    coverage.loop_count = loops.size();
    callback(&coverage, user_data);
  }
}

}  // namespace clstrict
