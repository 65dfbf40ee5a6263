#include "report/sweep/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "case/io/text.hpp"
#include "report/console.hpp"
#include "report/failure_text.hpp"
#include "report/sweep/html_figures.hpp"
#include "report/sweep/text.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr std::size_t kMaxShownGroups = 50;
constexpr std::size_t kMaxShownRows = 500;
constexpr std::size_t kMaxShownBytes = 20'000;  // of one block of text

constexpr const char* kStyle =
#include "sweep/report.css.inc"
    ;

std::string format_duration(double seconds) {
  return seconds < 1      ? fmt::format("{:.0f} ms", seconds * 1e3)
         : seconds < 120  ? fmt::format("{:.1f} s", seconds)
         : seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60)
                          : fmt::format("{:.1f} h", seconds / 3600);
}

void add_text_block(MarkupNode parent, std::string_view text) {
  if (!text.empty()) {
    parent.add_child("pre", std::string(text.substr(0, kMaxShownBytes)) +
                                (text.size() > kMaxShownBytes ? "\n(truncated)" : ""));
  }
}

void add_status_header(MarkupNode body, const SweepResults& sweep) {
  const char* const color = sweep.get_exit_status() != kExitPassed  ? "bad"
                            : sweep.result_summary.failed_count > 0 ? "old"
                                                                    : "good";
  const MarkupNode header = body.add_child("header").set_attribute("class", color);
  header.add_child("h1", describe_status(sweep).to_plain_text());
  header.add_child("p", trim_whitespace(describe_counts(sweep.result_summary).to_plain_text()));
  if (sweep.baseline_diff) {
    header.add_child("p", describe_baseline_diff(*sweep.baseline_diff));
  }
  for (std::size_t index = 0; index < std::min(sweep.gaps.size(), kMaxShownRows); ++index) {
    header.add_child("p").add_child("strong", sweep.gaps[index]);
  }
  const std::string gaps = describe_strict_gaps(sweep.result_summary.strict_gaps).to_plain_text();
  for (const std::string_view line : split_string(gaps, '\n')) {
    if (!line.empty()) {
      header.add_child("p").add_child("strong", line);
    }
  }
  for (const std::string& target : describe_targets(sweep)) {
    header.add_child("p", target).set_attribute("class", "note");
  }
}

void add_group(MarkupNode body, const FailureGroup& group, const SweepResults& sweep) {
  const CaseResult& example = group.example;
  const TriageResult smallest = group.get_smallest_failure();
  const MarkupNode section = body.add_child("section");
  const MarkupNode heading = section.add_child("h3", example.verdict.summary);
  heading.add_child("span", to_string(example.verdict.outcome));
  heading.add_child("span", format_count(group.profile.get_case_count(), "case"));
  if (group.new_failure_count > 0) {
    heading.add_child("span", fmt::format("{} new", group.new_failure_count))
        .set_attribute("class", "new");
  }
  section
      .add_child("pre", make_group_command(group, sweep.test_targets[example.worker_index].command))
      .set_attribute("class", "command");
  const MarkupNode flex_row = section.add_child("div").set_attribute("class", "beside");
  if (smallest.test_case != example.test_case) {
    draw_mismatch_map(flex_row, "found", example.test_case, example.verdict);
  }
  draw_mismatch_map(flex_row, group.triage_result ? "shrunk" : "found", smallest.test_case,
                    smallest.verdict);
  Verdict text_verdict = smallest.verdict;
  text_verdict.mismatch_map.clear();
  add_text_block(flex_row,
                 describe_group_origin(group, sweep.result_summary.profile).to_plain_text() +
                     std::string(describe_reproducibility(smallest.reproducibility)) +
                     describe_verdict(text_verdict).to_plain_text());
}

void add_failures(MarkupNode body, const SweepResults& sweep) {
  const std::vector<std::size_t> ranking = sweep.result_summary.rank_groups();
  if (!ranking.empty()) {
    body.add_child("h2", "Failures");
  }
  for (std::size_t rank = 0; rank < std::min(ranking.size(), kMaxShownGroups); ++rank) {
    add_group(body, sweep.result_summary.groups[ranking[rank]], sweep);
  }
  if (ranking.size() > kMaxShownGroups) {
    body.add_child("p", "and " + format_count(static_cast<Index>(ranking.size() - kMaxShownGroups),
                                              "more group"));
  }
}

void add_baseline_diff(MarkupNode body, const BaselineDiff& changes) {
  body.add_child("h2", "Against the baseline");
  for (const auto& [label, list] : {std::pair{"new", &changes.new_failures},
                                    {"fixed", &changes.fixed_failures},
                                    {"unchanged", &changes.unchanged_failures}}) {
    const MarkupNode details = body.add_child("details");
    const bool is_truncated = list->failure_count > std::ssize(list->listed_failures);
    details.add_child(
        "summary",
        fmt::format(
            "{} {}{}", list->failure_count, label,
            is_truncated ? fmt::format(" (the first {})", list->listed_failures.size()) : ""));
    const MarkupNode table = details.add_child("table");
    for (const auto& [summary, command] : list->listed_failures) {
      const MarkupNode row = table.add_child("tr");
      row.add_child("td", summary);
      row.add_child("td").add_child("code", command);
    }
  }
}

void add_results(MarkupNode body, const SweepResults& sweep) {
  body.add_child("h2", "Results by type, transposes and size");
  body.add_child(
          "p",
          "Columns: upper limit of max(m, n, k); 0 if min(m, n, k) is 0. "
          "Red cells count failures, and darken with the failure rate. Yellow cells have only "
          "known failures.")
      .set_attribute("class", "note");
  draw_heat_map(body.add_child("div").set_attribute("class", "beside"), sweep.statistics);
  add_text_block(body, describe_results(sweep.result_summary) +
                           describe_kernels_and_error_ratio(sweep.result_summary));
}

void add_plans(MarkupNode body, const SweepResults& sweep) {
  std::set<std::string> digests;
  for (const JournalSummary& journal : sweep.journals) {
    if (!journal.header || !journal.header->plan ||
        !digests.insert(journal.header->plan->digest).second) {
      continue;
    }
    const PlanSummary& plan = *journal.header->plan;
    body.add_child("h2", fmt::format("The plan: {}, {}", plan.title,
                                     format_count(plan.total_case_count, "case")));
    const MarkupNode flex_row = body.add_child("div").set_attribute("class", "beside");
    for (const auto& [title, counts] : {std::pair{"Dropped by filters", &plan.dropped_counts},
                                        {"Generated cases", &plan.generated_counts},
                                        {"Excluded as unsupported", &plan.unsupported_counts}}) {
      std::vector<ChartBar> bars;
      double total = 0;
      for (const auto& [name, count] : *counts) {
        bars.push_back({name, to_double(count), std::to_string(count)});
        total += bars.back().length;
      }
      if (bars.empty()) {
        bars.push_back({"none", 0, "0"});
      }
      draw_bars(flex_row, title, bars, total);
    }
  }
}

void add_error_ratios(MarkupNode body, const SweepStatistics& statistics) {
  body.add_child("h2", "Maximum error relative to its bound");
  std::vector<ChartBar> bars;
  for (const auto& [type, result] : statistics.worst_errors) {
    const double ratio = result.verdict.error_ratio;
    bars.push_back({fmt::format("type {}", to_string(type)), ratio, fmt::format("{:.3g}", ratio),
                    format_case_line(result.test_case)});
  }
  draw_bars(body, "Among the cases that passed; above 1 a case fails", bars, 1);
  if (bars.empty()) {
    body.add_child("p", "No case passed with a rounding error.");
  }
}

void add_timings(MarkupNode body, const SweepStatistics& statistics) {
  std::vector<ChartBar> types;
  std::vector<ChartBar> bands;
  std::vector<ChartBar> cases;
  std::array<double, kBandCount> band_seconds{};
  double total = 0;
  for (const auto& [type, rows] : statistics.cells) {
    double seconds = 0;
    for (const auto& [transposes, cells] : rows) {
      for (std::size_t band = 0; band < kBandCount; ++band) {
        seconds += cells[band].seconds;
        band_seconds[band] += cells[band].seconds;
      }
    }
    types.push_back({fmt::format("type {}", to_string(type)), seconds, format_duration(seconds)});
    total += seconds;
  }
  bands.reserve(kBandCount);
  for (std::size_t band = 0; band < kBandCount; ++band) {
    bands.push_back(
        {format_band_name(band), band_seconds[band], format_duration(band_seconds[band])});
  }
  cases.reserve(statistics.slowest_results.size());
  for (const CaseResult& result : statistics.slowest_results) {
    cases.push_back(
        {"", result.seconds, format_duration(result.seconds), format_case_line(result.test_case)});
  }
  body.add_child("h2", fmt::format("Run time: {} in total", format_duration(total)));
  const MarkupNode flex_row = body.add_child("div").set_attribute("class", "beside");
  draw_bars(flex_row, "By type", types, total);
  draw_bars(flex_row, "By size", bands, total);
  draw_bars(body, "The slowest cases, including compile time", cases, total);
}

void add_journals(MarkupNode body, std::span<const JournalSummary> journals) {
  body.add_child("h2", "Journals");
  const MarkupNode table = body.add_child("table");
  const auto add_row = [&](const char* cell, std::initializer_list<std::string> texts) {
    const MarkupNode row = table.add_child("tr");
    for (const std::string& text : texts) {
      row.add_child(cell, text);
    }
  };
  add_row("th", {"file", "run", "seed", "cases", "time", "started", "host", "build"});
  for (const JournalSummary& journal : journals.first(std::min(journals.size(), kMaxShownRows))) {
    if (const auto& header = journal.header) {
      add_row("td", {journal.path, journal.format_title(), header->seed,
                     std::to_string(journal.result_count), format_duration(journal.seconds),
                     header->start_time, header->host, header->build});
    }
  }
}

}  // namespace

std::string to_html(const SweepResults& sweep) {
  pugi::xml_document document;
  const MarkupNode body = MarkupNode(document).add_child("body");
  add_status_header(body, sweep);
  add_failures(body, sweep);
  if (sweep.baseline_diff) {
    add_baseline_diff(body, *sweep.baseline_diff);
  }
  add_results(body, sweep);
  add_plans(body, sweep);
  add_error_ratios(body, sweep.statistics);
  add_timings(body, sweep.statistics);
  add_journals(body, sweep.journals);
  // The head is not built as a tree, because HTML does not escape a style sheet as XML would.
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/>
<meta name="viewport" content="width=device-width"/>
<title>gemmcheck: {}</title><style>{}</style></head>
{}</html>
)",
                     describe_status(sweep).to_plain_text(), kStyle,
                     serialize_document(document, pugi::format_raw | pugi::format_no_declaration |
                                                      pugi::format_no_empty_element_tags));
}

}  // namespace gemmcheck
