#include "case/io/text.hpp"

#include <gmock/gmock.h>

#include <map>

#include "case/exactness.hpp"
#include "harness/cases.hpp"
#include "harness/errors.hpp"
#include "harness/program.hpp"
#include "support/strings.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

TEST(CaseLine, AppliesDefaults) {
  EXPECT_EQ(format_csv_row(parse_case_line("--m 2 --n 3 --k 4")),
            "s,col,n,n,2,3,4,2,4,2,0,0,0,2,3,1,0,0,0,exact,guarded,plain,none,in-order,auto,0");
  const Case complex = parse_case_line("--type z --m 2 --n 3 --k 4");
  EXPECT_EQ(complex.alpha, (Scalar{2, 1}));
  EXPECT_EQ(complex.beta, (Scalar{3, -2}));
}

TEST(CaseLine, IsWrittenWithAbsoluteLds) {
  EXPECT_EQ(format_case_line(parse_case_line(
                "--seed 7 --type c --layout row --transa n --transb c --m 63 --n 64 --k 65 "
                "--lda 70 --ldb +3 --offc=5 --alpha 1+2i --beta 0  # a comment")),
            "--type c --layout row --transa n --transb c --m 63 --n 64 --k 65 --lda 70 --ldb 68 "
            "--offc 5 --alpha 1+2i --beta 0 --seed 7");
}

TEST(CaseLine, RoundTrips) {
  check_property(300, 70, [](const Case& test_case) {
    return parse_case_line(format_case_line(test_case)) == test_case &&
           resolve_case(get_relative_values(test_case)) == test_case;
  });
}

TEST(CaseLine, ReportsInvalidValues) {
  const std::pair<const char*, const char*> examples[] = {
      {"--m -1 --n 1 --k 1", "--m: '-1' is not an integer from 0 to"},
      {"--m 99999999999999999999 --n 1 --k 1", "'99999999999999999999' is not an integer"},
      {"--m 1 --n 1", "needs --m, --n and --k"},
      {"--m 1 --n 1 --k 1 --m 2", "--m is given twice"},
      {"--m 1 --n 1 --k", "'--k' has no value"},
      {"--m 1 --n 1 --k 1 --colour red", "unknown flag '--colour'"},
      {"--m 1 --n 1 --k 1 --type q", "'q' is not one of s, d, c, z, h"},
      {"--m 1 --n 1 --k 1 --transa -1", "'-1' is not one of n, t, c"},
      {"--m 9 --n 1 --k 1 --lda 8", "lda is 8, below the minimum of 9"},
      {"--m 1 --n 1 --k 1 --alpha 1+2i", "only types c and z"},
      {"--m 1 --n 1 --k 1 --alpha nan", "not a finite number"},
      {"--m 1 --n 1 --k 1 --alpha 1e60", "in this type it must be"},
      {"--m 1 --n 1 --k 9 --alpha 0.1 --data exact", "exact data is infeasible"},
      {"--m 2 --n 2 --k 2 --batch 2 --stridec 3", "the results of the batch may overlap"},
      {"--m 1 --n 1 --k 1 --batch 0", "at least 1"},
      {"--m 99999999999 --n 99999999999 --k 1 --batch 2", "the limit is 2^48"},
      {"--m 1.000 --n 1 --k 1", "could mean 1 or 1000"},
      {"--m 2.87e+04 --n 1 --k 1", "may be rounded"},
  };
  for (const auto& example : examples) {
    EXPECT_THAT(capture_error([&] { parse_case_line(example.first); }), HasSubstr(example.second));
  }
}

TEST(Scalars, ParseCommonNotations) {
  EXPECT_EQ(parse_scalar("-0"), (Scalar{-0.0, 0}));
  EXPECT_NE(parse_scalar("-0"), parse_scalar("0"));
  EXPECT_EQ(parse_scalar("+1e-3"), (Scalar{1e-3, 0}));
  EXPECT_EQ(parse_scalar("-i"), (Scalar{0, -1}));
  EXPECT_EQ(parse_scalar("1e+2-2.5j"), (Scalar{100, -2.5}));
  EXPECT_EQ(parse_scalar("1 + i"), (Scalar{1, 1}));
  EXPECT_EQ(parse_scalar("(1-2j)"), (Scalar{1, -2}));
  for (const char* text : {"", "()", "1+", "i1", "1 2i", "1+-2i", "0,5", "inf"}) {
    EXPECT_THROW(parse_scalar(text), InputError) << text;
  }
}

TEST(ExactData, MagnitudeDecreasesWithK) {
  const auto find_magnitude = [](const std::string& line) {
    return find_exact_magnitude(parse_case_line("--m 1 --n 1 " + line));
  };
  EXPECT_EQ(find_magnitude("--k 500000"), 4);
  EXPECT_EQ(find_magnitude("--k 600000"), 2);
  EXPECT_EQ(find_magnitude("--type h --k 1022"), 1);  // 2 * 1022 + 3 <= 2048
  EXPECT_EQ(find_magnitude("--type h --k 1023"), std::nullopt);
  EXPECT_EQ(find_magnitude("--k 0 --alpha 0.1"), 4);
  EXPECT_EQ(parse_case_line("--m 1 --n 1 --k 9 --beta 0.3").data, DataKind::real);
}

TEST(TestNames, AreIdentifiersAndDistinct) {
  EXPECT_EQ(format_test_name(parse_case_line("--transb t --m 1 --n 7 --k 1 --lda 4 --beta -0.5")),
            "s_col_nt_1x7x1_lda4_betam0_5");
  std::map<std::string, Case> cases_by_name;
  check_property(300, 3, [&](Case test_case) {
    test_case.seed = 0;
    const std::string name = format_test_name(test_case);
    return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
           cases_by_name.emplace(name, test_case).first->second == test_case;
  });
}

TEST(UserInput, IsEscapedForShellAndCsv) {
  const std::string metacharacters = "a b'$(touch x)\";\\";
  EXPECT_EQ(run_program("printf %s " + quote_for_shell(metacharacters)).out, metacharacters);
  EXPECT_EQ(escape_csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(escape_csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
}

TEST(Groups, StridesArePackedByDefault) {
  const std::string sizes = "--m 2 --n 3 --k 4 --batch 6 --share 2 --batch2 2 ";
  const Case packed = parse_case_line(sizes);
  EXPECT_EQ(std::tuple(packed.a.stride2, packed.b.stride2, packed.c.stride2),
            std::tuple(3 * 8, 6 * 12, 6 * 6));
  EXPECT_EQ(parse_case_line(sizes + "--stridec +1").c.stride2, 6 * 7);
  EXPECT_EQ(parse_case_line(sizes + "--strideb 0").b.stride2, 12);
  EXPECT_EQ(parse_case_line(sizes + "--ldc 12 --stridec 2").c.stride2, 3 * 12);
  // A kernel that flattens both batch dimensions still needs the first stride.
  EXPECT_EQ(parse_case_line("--m 2 --n 3 --k 4 --batch2 2").a.stride, 8);
}

TEST(Groups, ReportInvalidCounts) {
  for (const auto& [flags, message] :
       {std::pair{"--batch 6 --share 4", "share is 4; it must divide batch, which is 6"},
        {"--experts 3 --batch 2 --share 2", "share is 2; with experts"},
        {"--experts 3 --stridea 0", "stridea is 0, so the 3 experts may overlap"},
        {"--experts 3 --placement aliased", "B must not overlap the experts"},
        {"--share2 2", "share2 is 2; it must divide batch2, which is 1"},
        {"--batch 2 --share 0", "share is 0"},
        {"--batch2 0", "batch2 is 0"},
        {"--batch 281474976710656 --batch2 281474976710656", "limit of 2^48"},
        {"--batch 2 --batch2 2 --stridec2 6", "stridec2 is 6"}}) {
    EXPECT_THAT(capture_error(
                    [line = std::string("--m 2 --n 3 --k 4 ") + flags] { parse_case_line(line); }),
                testing::HasSubstr(message));
  }
}

TEST(Groups, AddCsvColumnsOnlyWhenRequired) {
  EXPECT_EQ(get_required_columns(parse_case_line("--m 2 --n 3 --k 4 --bias m --batch 2")),
            ColumnSet::extended);
  EXPECT_EQ(
      format_csv_header(ColumnSet::grouped),
      format_csv_header(ColumnSet::extended) + ",batch2,share,share2,stridea2,strideb2,stridec2");
}

TEST(Experts, HaveAStrideWithOneProductAndAddACsvColumn) {
  const Case test_case = parse_case_line("--m 2 --n 3 --k 4 --experts 5");
  EXPECT_EQ(test_case.a.stride, 8);
  EXPECT_EQ(test_case.b.stride, 0);
  EXPECT_THAT(format_case_line(test_case), testing::EndsWith(" --k 4 --experts 5"));
  EXPECT_EQ(format_csv_header(get_required_columns(test_case)),
            format_csv_header(ColumnSet::scheduled) + ",experts");
  const Case shared =
      parse_case_line("--m 2 --n 3 --k 4 --batch 4 --share 2 --batch2 2 --stridea 0");
  EXPECT_EQ(set_field(shared, FieldId::experts, Index{3}),
            parse_case_line("--m 2 --n 3 --k 4 --batch 4 --batch2 2 --experts 3"));
}

TEST(Schedules, AddTheLastCsvColumnOnlyWhenRequired) {
  const Case test_case = parse_case_line("--m 2 --n 3 --k 4 --schedule 5");
  EXPECT_THAT(format_case_line(test_case), testing::EndsWith(" --k 4 --schedule 5"));
  EXPECT_EQ(format_csv_header(get_required_columns(test_case)),
            format_csv_header(ColumnSet::grouped) + ",schedule");
}

}  // namespace
}  // namespace gemmcheck::test
