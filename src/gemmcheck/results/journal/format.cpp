#include "results/journal/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "case/io/text.hpp"
#include "json/bindings.hpp"
#include "json/stable_keys.hpp"
#include "plan/shard.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {

using nlohmann::json;

void to_json(json& output, Shard shard) {
  output = fmt::format("{}/{}", shard.index, shard.count);
}

void from_json(const json& input, Shard& shard) {
  shard = parse_shard(input.get<std::string>());
}

GEMMCHECK_STABLE_JSON(TestTarget, JsonKey{"target", &TestTarget::target},
                      JsonKey{"options", &TestTarget::options},
                      JsonKey{"command", &TestTarget::command},
                      JsonKey{"strict_profile", &TestTarget::strict_profile})
GEMMCHECK_STABLE_JSON(PlanSummary, JsonKey{"title", &PlanSummary::title},
                      JsonKey{"digest", &PlanSummary::digest},
                      JsonKey{"total", &PlanSummary::total_case_count},
                      JsonKey{"shard", &PlanSummary::shard},
                      JsonKey{"cases", &PlanSummary::case_count},
                      JsonKey{"dropped", &PlanSummary::dropped_counts},
                      JsonKey{"left_out", &PlanSummary::unsupported_counts},
                      JsonKey{"rescued", &PlanSummary::generated_counts},
                      JsonKey{"skipped_rows", &PlanSummary::skipped_row_counts},
                      JsonKey{"strict_search", &PlanSummary::has_strict_search})
GEMMCHECK_STABLE_JSON(JournalHeader, JsonKey{"build", &JournalHeader::build},
                      JsonKey{"host", &JournalHeader::host},
                      JsonKey{"started", &JournalHeader::start_time},
                      JsonKey{"seed", &JournalHeader::seed},
                      JsonKey{"subjects", &JournalHeader::test_targets},
                      JsonKey{"plan", &JournalHeader::plan}, JsonKey{"kind", &JournalHeader::kind})

namespace {

constexpr std::size_t kMaxCachedFlags = 100'000;

// Invalid UTF-8 is replaced, since a driver or a worker may have printed any bytes.
std::string to_json_line(const json& object) {
  return object.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

json encode_case_verdict(const Case& test_case, const Verdict& verdict) {
  json object = verdict;
  object["case"] = format_case_line(test_case);
  if (!std::isfinite(verdict.error_ratio)) {  // JSON cannot represent NaN or infinity
    object["error_ratio"] = std::numeric_limits<double>::max();
  }
  return object;
}

json to_json_object(const CaseResult& result) {
  // The structured binding makes a new member of CaseResult a compile error here.
  const auto& [test_case, verdict, seconds, known_reason, agreement, worker, unused_predecessors,
               unused_request, command, is_seed_dependent, is_strict, unused_response] = result;
  json object = encode_case_verdict(test_case, verdict);
  object["microseconds"] = std::llround(seconds * 1e6);
  const auto add_unless_default = [&]<typename Member>(const char* name, const Member& member) {
    if (member != Member{}) {
      object[name] = member;
    }
  };
  add_unless_default("subject", worker);
  add_unless_default("known", known_reason);
  add_unless_default("agreement", agreement);
  add_unless_default("replay", command);
  add_unless_default("tonight", is_seed_dependent);
  add_unless_default("strict", is_strict);
  return object;
}

json to_json_object(const ShrunkFailure& shrunk_failure) {
  const TriageResult& triage_result = shrunk_failure.triage_result;
  json object{{"shrunk", to_json_object(shrunk_failure.failure)},
              {"to", encode_case_verdict(triage_result.test_case, triage_result.verdict)},
              {"repeats", triage_result.reproducibility}};
  if (triage_result.condition) {
    object["fails_when"] = triage_result.condition->text;
    object["passes_when"] = triage_result.condition->negation;
  }
  return object;
}

json to_json_object(const TerminationRecord& termination) {
  json object{{"end", termination.reason}};
  if (!termination.strict_gaps.empty()) {
    object["not_checked"] = termination.strict_gaps;
  }
  return object;
}

const std::string& get_string_member(const json& object, const char* key) {
  return object.at(key).get_ref<const std::string&>();
}

template <typename Read>
auto parse_json_object(std::string_view line, Read read) {
  try {
    return read(json::parse(line));
  } catch (const json::exception& error) {
    throw InputError(fmt::format("malformed record: {}", quote_text(error.what())));
  }
}

}  // namespace

std::string PlanSummary::format_shard_title() const {
  return shard.count == 1 ? title : fmt::format("{}, shard {}/{}", title, shard.index, shard.count);
}

CaseResult* get_record_result(JournalRecord& record) {
  auto* shrunk_failure = std::get_if<ShrunkFailure>(&record);
  return shrunk_failure != nullptr ? &shrunk_failure->failure : std::get_if<CaseResult>(&record);
}

std::string encode_json_line(const JournalHeader& header) {
  json object = header;
  if (!header.plan) {
    object.erase("plan");
  }
  return fmt::format(R"({}"version":{},{})", kJournalPrefix, kJournalVersion,
                     to_json_line(object).substr(1));
}

std::string encode_json_line(const JournalRecord& record) {
  return to_json_line(
      std::visit([](const auto& content) { return to_json_object(content); }, record));
}

JournalHeader decode_header(std::string_view line) {
  return parse_json_object(line, [](const json& object) {
    if (const Index version = object.at("version"); version > kJournalVersion) {
      throw InputError(
          fmt::format("the journal has version {}; the maximum supported version is {}", version,
                      kJournalVersion));
    }
    auto header = object.get<JournalHeader>();
    if (header.test_targets.empty()) {
      throw InputError("the header's `subjects` is empty; at least 1 entry is required");
    }
    if (header.kind == JournalHeader().kind && !header.plan) {
      throw InputError("the header has kind=run but no `plan`");
    }
    return header;
  });
}

JournalRecord RecordDecoder::decode_record(std::string_view line) {
  const auto read_result = [&](const json& object) {
    return CaseResult{.test_case = decode_case(get_string_member(object, "case")),
                      .verdict = object.get<Verdict>(),
                      .seconds = object.value("microseconds", 0.0) / 1e6,
                      .known_reason = object.value("known", ""),
                      .agreement = object.value("agreement", ""),
                      .worker_index = object.value("subject", std::size_t{0}),
                      .command = object.value("replay", ""),
                      .is_seed_dependent = object.value("tonight", false),
                      .is_strict = object.value("strict", false)};
  };
  return parse_json_object(line, [&](const json& object) -> JournalRecord {
    if (object.contains("end")) {
      return TerminationRecord{object.at("end").get<TerminationReason>(),
                               object.value("not_checked", StrictGaps())};
    }
    if (object.contains("shrunk")) {
      const CaseResult smallest = read_result(object.at("to"));
      TriageResult triage_result{smallest.test_case, smallest.verdict, object.at("repeats")};
      if (object.contains("fails_when")) {
        triage_result.condition = {get_string_member(object, "fails_when"),
                                   get_string_member(object, "passes_when")};
      }
      return ShrunkFailure{read_result(object.at("shrunk")), triage_result};
    }
    return read_result(object);
  });
}

Case RecordDecoder::decode_case(std::string_view line) {
  if (flag_cache_.size() > kMaxCachedFlags) {
    flag_cache_.clear();
  }
  FieldValues settings;
  std::string text;
  while (!line.empty()) {
    text = line.substr(0, line.find(" --"));
    line.remove_prefix(std::min(text.size() + 1, line.size()));
    auto flag = flag_cache_.find(text);
    if (flag == flag_cache_.end()) {
      const std::vector<CommandLineFlag> parsed = parse_flags(text);
      if (parsed.size() != 1) {
        throw InputError(fmt::format("{} is not of the form --FLAG VALUE", quote_text(text)));
      }
      const std::size_t field_index = resolve_flag(parsed[0]);
      flag = flag_cache_
                 .try_emplace(text, field_index, get_fields()[field_index].parse(parsed[0].value))
                 .first;
    }
    settings[flag->second.first] = flag->second.second;
  }
  return resolve_case(settings);
}

}  // namespace gemmcheck
