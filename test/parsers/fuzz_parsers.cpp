// A libFuzzer target for the parsers of all user input. A parser must return or throw an
// InputError, and the cases that it returns must round-trip through their text form.
#include <algorithm>
#include <cstdlib>

#include "case/io/text.hpp"
#include "formats/blocks/encoder.hpp"
#include "impl/kernel/description.hpp"
#include "impl/kernel/source_text.hpp"
#include "import/import.hpp"
#include "plan/grid.hpp"
#include "triage/known_failures.hpp"

namespace gemmcheck {
namespace {

void assert_round_trip(const Case& test_case) {
  const TextFile table("table", format_csv_header(ColumnSet::experts) + "\n" +
                                    format_csv_row(test_case, ColumnSet::experts));
  [&]() noexcept {
    if (parse_case_line(format_case_line(test_case)) != test_case ||
        read_cases(table).get_cases() != std::vector{test_case}) {
      std::abort();
    }
  }();
}

void parse_as_cases(const TextFile& file) {
  std::ranges::for_each(read_cases(file).get_cases(), assert_round_trip);
}

void parse_as_grid(const TextFile& file) {
  const ParameterGrid grid(parse_axes(parse_flags(file.get_content()), 64));
  if (const Case last = resolve_case(grid.get_point(grid.size() - 1)); !validate_case(last)) {
    assert_round_trip(last);
  }
}

void parse_as_known_failures(const TextFile& file) {
  KnownFailures(file).match_verdict(Case(), {.outcome = TestOutcome::wrong});
}

void parse_as_kernel_file(const TextFile& file) {
  read_description(file).options.expand_for_case(Gemm{.m = 3, .k = 1});
}

// A format that is accepted must decode any bytes, and encode any numbers.
void parse_as_block_format(const TextFile& file) {
  constexpr Index kMaxEncodedBytes = 16;  // constructing an encoder tests every bit
  const BlockFormat format(file.get_content(), {});
  std::vector<std::byte> block(format.get_byte_count());
  std::vector<double> numbers(format.get_element_count());
  fill_random_bytes(block, 0);
  format.decode_values(block.data(), numbers);
  if (format.get_byte_count() <= kMaxEncodedBytes &&
      format.get_element_count() <= 2 * kMaxEncodedBytes) {
    BlockEncoder(format).encode_values(numbers, block.data());
  }
}

void parse_as_source(const TextFile& file) {
  unwrap_raw_strings(file);
}

void parse_as_expression(const TextFile& file) {
  for (const Expression& part : Expression(file.get_content()).get_conjuncts()) {
    part.evaluate_integer(Gemm{.m = 3, .k = 1});
  }
}

}  // namespace
}  // namespace gemmcheck

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gemmcheck;
  const TextFile file("input", {data, data + size});
  for (const auto parse :
       {parse_as_cases, parse_as_grid, parse_as_known_failures, parse_as_kernel_file,
        parse_as_block_format, parse_as_source, parse_as_expression}) {
    try {
      parse(file);
    } catch (const InputError&) {
      continue;  // rejecting the input is valid
    }
  }
  return 0;
}
