#include "impl/kernel/description.hpp"

#include <gmock/gmock.h>

#include "case/io/text.hpp"
#include "case/support_checks.hpp"
#include "harness/errors.hpp"
#include "impl/kernel/source_text.hpp"

namespace gemmcheck::test {
namespace {

using testing::HasSubstr;

KernelDescription parse_description(const std::string& content) {
  return read_description(TextFile("k.ini", content));
}

const std::string kMinimalDescription =
    "source = k.cl\nkernel = gemm\narguments = m, n, k, a, b, c\n";

TEST(KernelDescription, DerivesCapabilitiesFromArguments) {
  const Capabilities minimal = parse_description(kMinimalDescription).capabilities;
  const auto get_unsupported_reason = [](const Capabilities& capabilities,
                                         const std::string& flags) {
    return check_support(parse_case_line("--m 2 --n 2 --k 2 " + flags), capabilities).value_or("");
  };
  EXPECT_EQ(get_unsupported_reason(minimal, "--alpha 1 --beta 0"), "");
  EXPECT_EQ(get_unsupported_reason(minimal, "--beta 0"), "alpha is fixed at 1");
  EXPECT_EQ(get_unsupported_reason(minimal, "--alpha 1 --beta 0 --lda +1"),
            "it cannot be told lda");
  EXPECT_EQ(get_unsupported_reason(minimal, "--alpha 1 --beta 0 --transb t"),
            "transb t is not supported");
  const Capabilities full =
      parse_description(
          "source=k.cl\nkernel=gemm\ntransa=n t\n"
          "arguments=transa m n k alpha a offa lda b offb ldb beta c offc ldc local:64")
          .capabilities;
  EXPECT_EQ(get_unsupported_reason(full, "--transa t --lda +1 --offc 3"), "");
}

TEST(KernelDescription, AcceptsIniSyntaxVariants) {
  const KernelDescription file = parse_description(
      "\xEF\xBB\xBF; mine\r\n[Kernel]\r\nSource: \"my k.cl\"\r\n  KERNEL=gemm # the fast one\r\n"
      "Options = -DA=1 -DB=2\r\nargs = M N K A B C\r\nwork_group = 16x8\r\nType = FP64");
  EXPECT_EQ(file.launches.at(0).sources.text, "my k.cl");
  EXPECT_EQ(file.launches.at(0).kernel.text, "gemm");
  EXPECT_EQ(file.options.expand_for_case({}), "-DA=1 -DB=2");
  EXPECT_EQ(file.launches.at(0).global.at(1).evaluate_integer({.n = 9}), 16);
  EXPECT_EQ(file.capabilities.interface.types, std::vector{GemmType::d});
}

TEST(KernelDescription, AllowsAVectorTypeNameAsAFormatName) {
  const KernelDescription file = parse_description(
      "source = k.cl\nformat int4 = block(2) fields(d: s, q: u8) value(d * (q >> 4 * i & 15))\n"
      "type = int4:s:s\ntransa = t\nlaunch = k(a, b, c, (int4)(m, n, k, 1)) global(m)");
  EXPECT_EQ(to_string(file.capabilities.interface.types.at(0)), "int4:s:s");
}

const std::string kLaunch = "source = k.cl\nlaunch = gemm(a, b, c, 4 * lda, offc) global(m, n)\n";

TEST(KernelDescription, FixesFieldsThatAreNotPassed) {
  using enum FieldId;
  const Capabilities capabilities =
      parse_description(kLaunch + "require = ldb % 4 == 0").capabilities;
  EXPECT_EQ(capabilities.interface.fixed_fields,
            (std::vector{ldb, ldc, offa, offb, stridea, strideb, stridec}));
  EXPECT_TRUE(capabilities.interface.batched_types.empty());
}

TEST(KernelDescription, VariesPassedFieldsUnlessAKeyFixesThem) {
  using enum TransposeMode;
  const std::string text =
      "source = k.cl\noptions = -DTB={transb}\nlaunch = k(layout, transa, a, b, c) global(m, n)\n";
  const Capabilities unconstrained = parse_description(text).capabilities;
  EXPECT_EQ(unconstrained.interface.layouts.size(), 2);
  EXPECT_EQ(unconstrained.interface.transa, (std::vector{n, t}));
  EXPECT_EQ(unconstrained.interface.transb, (std::vector{n, t}));
  EXPECT_EQ(parse_description(text + "type = c").capabilities.interface.transb,
            (std::vector{n, t, c}));
  EXPECT_EQ(parse_description(text + "transa = t").capabilities.interface.transa, std::vector{t});
  EXPECT_EQ(parse_description(text + "type = q4_0:s:s").capabilities.interface.transa,
            (std::vector{n, t}));
}

TEST(KernelDescription, ConvertsMultiplesToConditions) {
  const Capabilities capabilities =
      parse_description(kLaunch + "multiples = 8, 1, 4\nrequire = k % 6 == 0").capabilities;
  EXPECT_EQ(capabilities.interface.conditions.size(), 3);
  EXPECT_EQ(capabilities.interface.get_size_multiples().m, 8);
  EXPECT_EQ(capabilities.interface.get_size_multiples().k, 12);
}

TEST(KernelDescription, RejectsASemicolonCommentThatTruncatesAList) {
  for (const char* line : {"transa = n ; t", "type = s ; d", "parameter t = 4 ; 8 ; 16",
                           "plain = lda ; offc", "require = m > 1 ; k % 4 == 0",
                           "options = -DA ; -DB", "launch = f(c) global(m) ; g(c) global(n)"}) {
    EXPECT_THAT(capture_error([&] { parse_description(kLaunch + line); }),
                HasSubstr("';' starts a comment"))
        << line;
  }
  for (const char* line :
       {"layout = row ; row-major", "transa = n ; no transpose", "type = s ; float",
        "parameter t = 4 ; the tile", "require = m > 1 ; since m = 1 has its own kernel",
        "options = -DA ; for speed", "transa = n # t"}) {
    EXPECT_NO_THROW(parse_description(kLaunch + line)) << line;
  }
}

TEST(KernelDescription, RequiresLaunchesInOneSection) {
  const std::string launch = "launch = k(a, b, c) global(m, n)\n";
  EXPECT_EQ(parse_description("[files]\nsource = k.cl\n[gemm]\n" + launch + launch).launches.size(),
            2);
  EXPECT_THAT(capture_error([&] {
                parse_description("source = k.cl\n[fast]\n" + launch + "[slow]\n" + launch);
              }),
              HasSubstr("k.ini:5:1: launches appear in several [sections]"));
}

TEST(KernelDescription, ExpandsOptionsFromTheCaseAndParameters) {
  const std::string text = kLaunch +
                           "options = -DT={2 * t} {if k % t: -DR={k % t}} -DZ={{0}}\n"
                           "parameter t = 4, 8";
  EXPECT_EQ(parse_description(text).options.expand_for_case({.k = 4}), "-DT=8  -DZ={0}");
  EXPECT_EQ(read_description({"k.ini", text}, std::vector<std::string>{"t=8"})
                .options.expand_for_case({.k = 4}),
            "-DT=16 -DR=4 -DZ={0}");
  EXPECT_THAT(
      capture_error([&] { read_description({"k.ini", text}, std::vector<std::string>{"t=5"}); }),
      HasSubstr("valid values are t = 4, 8"));
}

TEST(KernelDescription, ShortFormKeepsLiteralBraces) {
  EXPECT_EQ(parse_description(kMinimalDescription + "options = -DA={0} -DB={{1,2},{x}} -DC={k}")
                .options.expand_for_case({.k = 3}),
            "-DA={0} -DB={{1,2},{x}} -DC=3");
}

TEST(KernelDescription, ShortFormAcceptsAlternativeSpellings) {
  const KernelDescription file =
      parse_description("source = k.cl\nkernel = k\nargs = a LD_A b off-b c Local:0512");
  EXPECT_TRUE(file.capabilities.interface.can_vary_field(FieldId::lda) &&
              file.capabilities.interface.can_vary_field(FieldId::offb));
  EXPECT_EQ(std::get<Expression>(file.launches.at(0).arguments.back().components.at(0))
                .evaluate_integer({}),
            512);
}

TEST(Declarations, ApplyOnlyToCompatibleTypes) {
  const DescriptionEntries entries =
      read_entries({"text", "type = c, i8:i8:i32\nactivation = none, relu\naccumulate = i32"});
  const Capabilities capabilities = read_declarations(entries, {}, {}).capabilities;
  EXPECT_EQ(capabilities.get_arithmetic(GemmType::c).accumulator, ElementFormat::c);
  EXPECT_EQ(capabilities.get_arithmetic(capabilities.interface.types.back()).accumulator,
            ElementFormat::i32);
}

TEST(KernelDescription, ReportsErrorsWithSourceLocations) {
  const std::pair<std::string, const char*> examples[] = {
      {kMinimalDescription + "tiles = 4, 4", "k.ini:4:1: 'tiles' is not one of source, launch,"},
      {kMinimalDescription + "tile = 4", "k.ini:4:8: '4' is not 2 positive integers"},
      {kMinimalDescription + "kernel = other", "k.ini:4:1: `kernel` is given twice"},
      {kMinimalDescription + "layout = col, row",
       "k.ini:4:10: layout has several values, so the arguments"},
      {kMinimalDescription + "layout = col, rho", "k.ini:4:15: 'rho' is not one of"},
      {kMinimalDescription + "alpha = 1+2i", "k.ini:4:9: alpha is 1+2i, but only types c and z"},
      {kMinimalDescription + "type = h\nbeta = 1e9", "k.ini:5:8: beta is 1000000000; in this type"},
      {kMinimalDescription + "just words", "k.ini:4:1: expected KEY = VALUE"},
      {"source = k.cl\nkernel = k\narguments = a, b, d", "k.ini:3:19: 'd' is not one of a, b, c"},
      {"source = k.cl\nkernel = k\narguments = a, b", "k.ini:3:13: no argument passes c"},
      {kMinimalDescription + "type = s, d", "k.ini:4:8: a kernel has a single type"},
      {"source = k.cl\narguments = a, b, c", "k.ini: the key `kernel` is missing"},
      {"source = k.cl", "k.ini: the key `launch` is missing"},
      {kLaunch + "tile = 4, 4", "k.ini:3:1: `launch` and `tile` are mutually exclusive"},
      {kLaunch + "launch = k(a)", "k.ini:3:14: expected global(SIZES)"},
      {kLaunch + "launch = k(a) global(1, 2, 3, 4)",
       "k.ini:3:31: the launch has 4 dimensions; the maximum is 3"},
      {kLaunch + "launch = k(a) global(m, n) group(4)", "k.ini:3:34: global has 2 sizes"},
      {kLaunch + "launch = k(a + offa) global(m)",
       "k.ini:3:14: a buffer argument cannot have an offset"},
      {kLaunch + "launch = k((float) 1 / k) global(m)", "k.ini:3:20: expressions divide integers"},
      {kLaunch + "parameter m = 4", "k.ini:3:11: 'm' is reserved or already defined"},
      {kLaunch + "buffer = 4", "k.ini:3:7: expected `buffer NAME = ...`"},
      {kLaunch + "  buffer p = 4 / 0", "k.ini:3:16: in '4 / 0', division by zero"},
      {kLaunch + "image p = int, m, n", "k.ini:3:11: 'int' is not one of float, float4"},
      {kLaunch + "options = -DT={tile}", "k.ini:3:16: 'tile' is not one of the names"},
      {kLaunch + "options = -DT={m", "k.ini:3:17: expected an operator or '}'"},
      {kLaunch + "bias = n", "k.ini:3:8: no launch has `bias`"},
      {kLaunch + "format Q4_K = block(2) fields(q: u8) value(q)",
       "k.ini:3:8: format 'Q4_K' is already defined"},
      {kLaunch + "format x = block(2) fields(q: u8[2]) value(q)",
       "k.ini:3:44: q is an array, so it needs an index"},
      {kLaunch + "type = nibles:s:s\nformat nibbles = block(2) fields(q: u8) value(q)",
       "(did you mean nibbles?)"},
      {kLaunch + "launch = k(a.qs) global(m)",
       "k.ini:3:12: a plane is a field of blocks, and `type` says that A is s"},
      {kLaunch + "type = q4_0:s:s\nlaunch = k(a.q) global(m)",
       "k.ini:4:14: q4_0 has no field 'q'; it has d, qs"},
      {kLaunch + "view v = a", "k.ini:3:10: expected MEMORY, PIXEL"},
      {kLaunch + "view v = a, float3", "k.ini:3:13: 'float3' is not one of float, float2"},
      {kLaunch + "view v = v, float", "k.ini:3:10: 'v' is not one of a, b, c, nor a plane"},
      {kLaunch + "slack bias = 4", "k.ini:3:7: 'bias' is not one of a, b, c"},
      {kLaunch + "slack b = -4", "k.ini:3:11: the slack of b is -4"},
      {kLaunch + "slack b = 4\nslack B = 8", "k.ini:4:7: the slack of b is given twice"},
      {kLaunch + "launch = : k(a) global(m)", "k.ini:3:10: expected a file before the ':'"},
      {"launch = x.cl: k(a, b) global(m)\nlaunch = k(c) global(m)",
       "k.ini: the key `source` is missing"},
      {kLaunch + "type = i8:i8:s\ninputs = q8_1",
       "k.ini:4:10: only real floating point of 16 or more bits can be quantised"},
      {kLaunch + "type = q8_0:s:s", "k.ini:3:8: A is q8_0, so k must be contiguous"},
  };
  for (const auto& example : examples) {
    EXPECT_THAT(capture_error([&] { parse_description(example.first); }),
                HasSubstr(example.second));
  }
}

TEST(RawStrings, AreUnwrappedPreservingLineNumbers) {
  const auto unwrap_source = [](const std::string& text) {
    return unwrap_raw_strings({"k.cl", text});
  };
  EXPECT_EQ(unwrap_source("// R\"(\nstring x = R\"%%(a\n)\"b)%%\"\n\"R\" R\"(c)\";\n"),
            "\na\n)\"b\nc");
  const std::string ordinary_source = "/* R\"(x)\" */ printf(\"R\"); printf(\"ERROR\" \"(x)\");\n";
  EXPECT_EQ(unwrap_source(ordinary_source), ordinary_source);
  EXPECT_THAT(capture_error([&] { unwrap_source("\nR\"x(a)\""); }),
              HasSubstr("k.cl:2: this raw string has no closing )x\""));
}

}  // namespace
}  // namespace gemmcheck::test
