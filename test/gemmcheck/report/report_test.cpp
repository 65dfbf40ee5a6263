// `gemmcheck report`, on synthetic journals, so that no device is needed.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <limits>
#include <pugixml.hpp>

#include "case/io/text.hpp"
#include "harness/program.hpp"
#include "report/junit.hpp"
#include "report/markup.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

CaseResult make_passing_result(Index m) {
  return {parse_case_line(fmt::format("--m {} --n 2 --k 3", m)), {}};
}

CaseResult make_failing_result(Index m, const std::string& summary = "wrong elements") {
  return {make_passing_result(m).test_case,
          {.outcome = TestOutcome::wrong, .summary = summary, .mismatch_map = {".X", "x."}}};
}

struct FakeJournal {
  std::vector<CaseResult> results;
  Shard shard{};
  std::string device = "gpu";
  std::string digest = "0";  // empty for a fuzz run
  Index seed = 0;
  std::vector<JournalRecord> tail{TerminationRecord{TerminationReason::finished}};
  std::string content{};

  std::string encode_journal() const {
    JournalHeader header{"build", "host", "today", std::to_string(seed)};
    header.test_targets = {{{"blas", device, "platform", "1.0", "", content}, "", "check"}};
    header.kind = digest.empty() ? "fuzz" : "run";
    if (!digest.empty()) {
      header.plan = {"tier full", digest, 100, shard, std::ssize(results), {{"big-lda", 77}}};
    }
    std::string lines = encode_json_line(header);
    for (CaseResult result : results) {
      result.test_case.seed = seed;
      lines += encode_json_line(result);
    }
    for (const JournalRecord& record : tail) {
      lines += encode_json_line(record);
    }
    return lines;
  }
};

class ReportTest : public testing::Test {
 protected:
  ProcessResult run_report(const std::vector<FakeJournal>& journals,
                           const std::string& flags = "") {
    std::string names;
    for (std::size_t index = 0; index < journals.size(); ++index) {
      directory.write_text_file(std::to_string(index), journals[index].encode_journal());
      names += fmt::format(" {}", index);
    }
    ProcessResult output =
        directory.run_shell_command("gemmcheck report --html html --junit xml " + flags + names);
    if (output.status != 2) {
      EXPECT_TRUE(html.load_string(directory.read_text_file("html").c_str()));
      EXPECT_TRUE(junit.load_string(directory.read_text_file("xml").c_str()));
    }
    return output;
  }

  static std::string evaluate_xpath(const pugi::xml_document& document, const char* path) {
    return pugi::xpath_query(path).evaluate_string(document);
  }

  void expect_incomplete(const std::vector<FakeJournal>& journals, const std::string& gap) {
    const ProcessResult output = run_report(journals);
    EXPECT_EQ(output.status, 1) << output;
    EXPECT_THAT(output.out, AllOf(StartsWith("INCOMPLETE"), HasSubstr(gap)));
    EXPECT_THAT(evaluate_xpath(html, "//body/*[1][@class='bad']"), HasSubstr(gap));
    EXPECT_THAT(evaluate_xpath(junit, "//error/@message"), HasSubstr(gap));
  }

  TemporaryDirectory directory;
  pugi::xml_document html;
  pugi::xml_document junit;
};

TEST_F(ReportTest, MergesShardsFromSeveralDevicesAndAFuzzRun) {
  const ProcessResult output = run_report({{{make_passing_result(1)}, {0, 2}, "first"},
                                           {{make_passing_result(2)}, {1, 2}, "second"},
                                           {.results = {make_passing_result(3)}, .digest = ""}});
  EXPECT_EQ(output.status, 0) << output;
  EXPECT_EQ(evaluate_xpath(html, "//header[@class='good']/h1"), "PASSED: 3 cases");
  EXPECT_THAT(evaluate_xpath(html, "//table[caption='Dropped by filters']"),
              HasSubstr("big-lda77"));
  EXPECT_EQ(evaluate_xpath(junit, "count(//testsuite[@tests=1])"), "3");
}

TEST_F(ReportTest, IncompleteSweepFails) {
  const std::vector single_result{make_passing_result(1)};
  expect_incomplete({{single_result, {1, 3}}}, "missing shards 0/3, 2/3");
  expect_incomplete({{single_result, {0, 2}}, {single_result, {1, 2}, "gpu", "another plan"}},
                    "missing shard 1/2");
  expect_incomplete(
      {{single_result, {0, 2}}, {single_result, {1, 2}}, {single_result, {0, 2}, "other"}},
      "one of its 2 runs");
  expect_incomplete({{.results = single_result, .tail = {}}}, "killed");
  expect_incomplete(
      {{.results = single_result,
        .tail = {make_passing_result(1), TerminationRecord{TerminationReason::finished}}}},
      "2 records for 1");
  expect_incomplete({{.results = single_result,
                      .digest = "",
                      .tail = {TerminationRecord{TerminationReason::interrupted}}}},
                    "fuzz is unfinished");
}

TEST_F(ReportTest, SweepWithOnlySkipsExitsWithStatus3) {
  EXPECT_EQ(run_report({{{{make_passing_result(1).test_case, {TestOutcome::skip, "no"}}}}}).status,
            3);
}

TEST_F(ReportTest, RejectsDuplicateJournal) {
  const ProcessResult output = run_report({{{make_passing_result(1)}}, {{make_passing_result(1)}}});
  EXPECT_EQ(output.status, 2);
  EXPECT_THAT(output.err, HasSubstr("twice"));
}

TEST_F(ReportTest, ComparesWithBaselineOfDifferentSeed) {
  directory.write_text_file("old",
                            FakeJournal{.results = {make_passing_result(1), make_failing_result(2),
                                                    make_failing_result(3), make_failing_result(4)},
                                        .seed = 7}
                                .encode_journal());
  const ProcessResult output =
      run_report({{{make_failing_result(1), make_passing_result(2), make_failing_result(3)}}},
                 "--baseline old");
  EXPECT_EQ(output.status, 1);
  EXPECT_THAT(output.out, HasSubstr("1 new, 1 fixed, 1 unchanged, 1 not run again"));
  EXPECT_THAT(evaluate_xpath(html, "//details[summary='1 new']"), HasSubstr("--m 1 "));
  EXPECT_THAT(evaluate_xpath(html, "//details[summary='1 fixed']"), HasSubstr("--m 2 "));
  EXPECT_THAT(evaluate_xpath(html, "//details[summary='1 unchanged']"), HasSubstr("--m 3 "));
  EXPECT_EQ(
      run_report({{{make_passing_result(1), make_failing_result(3)}}}, "--baseline old").status, 0);
}

TEST_F(ReportTest, DistinguishesDataDependentChangesFromRegressions) {
  // Cases m = 1 to 99, of which m = 1 and `first` to `last` have `wrong_count` wrong elements.
  const auto make_journal = [](Index seed, const char* content, Index first, Index last,
                               Index wrong_count) {
    FakeJournal journal{.results = {}, .seed = seed, .content = content};
    for (Index m = 1; m < 100; ++m) {
      journal.results.push_back(m == 1 || (m >= first && m <= last) ? make_failing_result(m)
                                                                    : make_passing_result(m));
      journal.results.back().verdict.mismatch_count = wrong_count;
    }
    return journal;
  };
  const auto compute_diff = [&](const FakeJournal& before, const FakeJournal& after) {
    directory.write_text_file("old", before.encode_journal());
    run_report({after}, "--baseline old");
    return evaluate_xpath(html, "concat(//details[1]/summary, ', ', //details[2]/summary)");
  };
  EXPECT_EQ(compute_diff(make_journal(1, "a", 2, 4, 1), make_journal(2, "b", 5, 8, 1)),
            "0 new, 0 fixed");
  EXPECT_EQ(compute_diff(make_journal(1, "a", 2, 4, 99), make_journal(2, "a", 5, 8, 99)),
            "0 new, 0 fixed");
  EXPECT_EQ(compute_diff(make_journal(1, "a", 2, 4, 99), make_journal(2, "b", 5, 8, 99)),
            "4 new, 3 fixed");
  EXPECT_EQ(compute_diff(make_journal(1, "a", 2, 4, 1), make_journal(1, "a", 5, 8, 1)),
            "4 new, 3 fixed");
  EXPECT_EQ(compute_diff(make_journal(1, "a", 2, 4, 1), make_journal(2, "a", 5, 44, 1)),
            "40 new, 0 fixed");
  EXPECT_EQ(compute_diff(make_journal(1, "a", 5, 44, 1), make_journal(2, "b", 2, 4, 1)),
            "0 new, 40 fixed");
}

TEST_F(ReportTest, FuzzFailureIsNewOnlyWithoutSimilarBaselineFailure) {
  directory.write_text_file("old", FakeJournal{{make_failing_result(1)}}.encode_journal());
  CaseResult found = make_failing_result(7);
  EXPECT_EQ(run_report({{.results = {found}, .digest = ""}}, "--baseline old").status, 0);
  found.verdict.outcome = TestOutcome::crash;
  EXPECT_EQ(run_report({{.results = {found}, .digest = ""}}, "--baseline old").status, 1);
}

TEST_F(ReportTest, SeedDependentFailureIsNewOnlyWithoutSimilarBaselineFailure) {
  directory.write_text_file("old", FakeJournal{{make_failing_result(1)}}.encode_journal());
  CaseResult found = make_failing_result(7);
  EXPECT_EQ(run_report({{{found}}}, "--baseline old").status, 1);
  found.is_seed_dependent = true;
  EXPECT_EQ(run_report({{{found}}}, "--baseline old").status, 0);
  found.verdict.outcome = TestOutcome::crash;
  EXPECT_EQ(run_report({{{found}}}, "--baseline old").status, 1);
}

TEST_F(ReportTest, RecheckRerunsOneSeedDependentFailurePerKind) {
  CaseResult found = make_failing_result(7);
  found.is_seed_dependent = true;
  CaseResult similar_failure = make_failing_result(8);
  similar_failure.is_seed_dependent = true;
  directory.write_text_file(
      "shard-0.jsonl",
      FakeJournal{{make_failing_result(6), found, similar_failure}}.encode_journal());
  directory.run_shell_command("gemmcheck fuzz --recheck . --iterations 1 --journal j");
  EXPECT_THAT(directory.read_text_file("j"), HasSubstr(format_case_line(found.test_case)));
  EXPECT_THAT(directory.read_text_file("j"),
              Not(HasSubstr(format_case_line(make_failing_result(6).test_case))));
  EXPECT_THAT(directory.read_text_file("j"),
              Not(HasSubstr(format_case_line(similar_failure.test_case))));
}

TEST_F(ReportTest, ShardsOfDifferentBuildsAreIncomplete) {
  expect_incomplete({{.results = {make_passing_result(1)}, .shard = {0, 2}, .content = "a"},
                     {.results = {make_passing_result(2)}, .shard = {1, 2}, .content = "b"}},
                    "missing shard");
}

TEST_F(ReportTest, JunitRootHasOnlyJenkinsSchemaAttributes) {
  run_report({{{make_passing_result(1), make_failing_result(2)}}});
  EXPECT_EQ(evaluate_xpath(junit, "count(/testsuites/@*)"), "5");
  EXPECT_EQ(evaluate_xpath(
                junit, "count(/testsuites[@name and @tests and @failures and @errors and @time])"),
            "1");
}

TEST_F(ReportTest, FailureOnPreviouslyPassingDeviceIsNew) {
  directory.write_text_file("first",
                            FakeJournal{{make_failing_result(1)}, {}, "first"}.encode_journal());
  directory.write_text_file("second",
                            FakeJournal{{make_passing_result(1)}, {}, "second"}.encode_journal());
  const std::string flags = "--baseline first --baseline second";
  EXPECT_EQ(run_report({{{make_failing_result(1)}, {}, "second"}}, flags).status, 1);
  EXPECT_EQ(run_report({{{make_failing_result(1)}, {}, "third"}}, flags).status, 0);
}

TEST_F(ReportTest, ShowsSmallestShrunkCommandAndErrorMap) {
  const auto make_shard = [](Index index, Index m, Index make_shrunk_failure) {
    const TriageResult finding{make_failing_result(make_shrunk_failure).test_case,
                               make_failing_result(make_shrunk_failure).verdict};
    return FakeJournal{.results = {make_failing_result(m)},
                       .shard = {index, 2},
                       .tail = {ShrunkFailure{make_failing_result(m), finding},
                                TerminationRecord{TerminationReason::finished}}};
  };
  run_report({make_shard(0, 900, 5), make_shard(1, 800, 300)});
  EXPECT_EQ(evaluate_xpath(html, "count(//section)"), "1");
  EXPECT_EQ(evaluate_xpath(html, "//pre[@class='command']"),
            "check " + format_case_line(make_failing_result(5).test_case));
  EXPECT_THAT(evaluate_xpath(html, "//path[@class='wrong']/@d"), StartsWith("M1 0"));
  EXPECT_EQ(evaluate_xpath(html, "//td[@class='hot']"), "2");
}

TEST_F(ReportTest, MergesGroupsThatShrinkToOneCommand) {
  const auto make_shrunk_failure = [](const CaseResult& failure, Index m) {
    return ShrunkFailure{failure,
                         {make_failing_result(m).test_case, make_failing_result(m).verdict}};
  };
  const std::vector results{make_failing_result(7, "first"), make_failing_result(8, "second"),
                            make_failing_result(9, "third")};
  const ProcessResult output =
      run_report({{.results = results,
                   .shard = {0, 2},
                   .tail = {make_shrunk_failure(results[0], 1), make_shrunk_failure(results[1], 1),
                            make_shrunk_failure(results[2], 2),
                            TerminationRecord{TerminationReason::finished}}},
                  {{make_failing_result(30, "second")}, {1, 2}}});
  EXPECT_EQ(evaluate_xpath(html, "count(//section)"), "2");
  EXPECT_THAT(output.out, HasSubstr("first, in 3 cases\n  in common: m 7..30, n 2, k 3\n"));
  EXPECT_THAT(output.out, HasSubstr("third, in 1 case\n"));
}

TEST_F(ReportTest, ShowsAFuzzFailureByItsReplayCommand) {
  CaseResult result = make_failing_result(1);
  result.command = "check fuzz --replay found.json";
  EXPECT_THAT(run_report({{.results = {result}, .digest = ""}}).out, HasSubstr(result.command));
  EXPECT_THAT(evaluate_xpath(junit, "//failure"), StartsWith(result.command));
}

TEST_F(ReportTest, EscapesMarkupAndControlBytes) {
  const std::string bytes("</pre><script>&\"]]>\x1b[2J\0\xff", 25);
  const std::string escaped = "</pre><script>&\"]]>\\x1b[2J\\x00\uFFFD";
  CaseResult result = make_failing_result(1, bytes);
  result.verdict.output = bytes;
  result.verdict.error_ratio = std::numeric_limits<double>::infinity();
  const ProcessResult output = run_report({{{result}, {}, bytes}});
  EXPECT_EQ(output.status, 1) << output;
  EXPECT_THAT(output.out, Not(HasSubstr("\x1b")));
  EXPECT_EQ(evaluate_xpath(html, "count(//script)"), "0");
  EXPECT_THAT(evaluate_xpath(html, "//h3"), StartsWith(escaped));
  EXPECT_EQ(evaluate_xpath(junit, "//failure/@message"), escaped);
  EXPECT_EQ(evaluate_xpath(junit, "//testsuite/@name"), "blas on " + escaped);
}

TEST(EscapeUnprintable, KeepsUnicodeAndEscapesInvalidAndControlBytes) {
  EXPECT_EQ(escape_unprintable("é\t𝔸\n"), "é\t𝔸\n");
  EXPECT_EQ(escape_unprintable("\xc3(\xed\xa0\x80\uFFFF\r\xe2\x82"),
            R"(\xc3(\xed\xa0\x80\xef\xbf\xbf\x0d\xe2\x82)");
}

TEST_F(ReportTest, ReportSizeIsBoundedWithManyDistinctFailures) {
  FakeJournal journal;
  for (Index m = 1; m <= JunitReport::kMaxListedFailures + 7; ++m) {
    journal.results.push_back(make_failing_result(m, fmt::format("failure {}", m)));
    journal.results.back().verdict.mismatch_map.assign(12, std::string(48, 'X'));
  }
  run_report({journal});
  EXPECT_LT(directory.read_text_file("html").size(), 1'000'000);
  EXPECT_EQ(evaluate_xpath(junit, "count(//testcase[@name='7 more cases (failure)']/failure)"),
            "1");
}

TEST_F(ReportTest, RejectsJournalOfLaterVersion) {
  const std::string stored = "\"$SOURCE\"/test/release/0.1/run.jsonl";
  EXPECT_THAT(directory
                  .run_shell_command(R"(sed 's/"version":1/"version":99/' )" + stored +
                                     " >j; gemmcheck report j")
                  .err,
              HasSubstr("j:1: the journal has version 99"));
}

}  // namespace
}  // namespace gemmcheck::test
