// Table parsing: detection of the header, the separator and each column's key, and conversion of
// rows to cases. A line with a cell for each column is either a row or an error.
#pragma once

#include "case/io/case_file.hpp"
#include "import/external_call.hpp"

namespace gemmcheck {

// Header detection stops at this line, so that a long log stays fast to read. Titles and tool
// banners are shorter.
inline constexpr std::size_t kMaxHeaderLine = 1000;

using RowCells = std::vector<std::string>;

// The keys that --column assigns, by header name or column number as given.
using ColumnMappings = std::map<std::string, std::string_view>;

// A program whose tables need special handling.
enum class TableTool : std::uint8_t { none, clblast, blaspp, cutlass, rocm };

struct TableHeader {
  NumberedLine line;
  char separator;                        // ' ' for aligned columns
  RowCells names{};                      // "1", "2", ... in a table without a header
  std::vector<std::string_view> keys{};  // of each column; empty for an unknown column
  TableTool tool = TableTool::none;
  bool is_data_row = false;  // the table has no header, and `line` is its first row

  // Unquoted and trimmed.
  RowCells split_row(std::string_view row) const;
  // Returns the column count if no column has `key`.
  std::size_t find_column(std::string_view key) const;
  // Those of m, n and k that have no column.
  std::vector<std::string_view> get_missing_sizes() const;
  // The number of cells in the m, n and k columns that start with a digit.
  int count_sizes(const RowCells& cells) const;
  // Whether `row` is within the table, and has a cell for each column.
  bool has_row(const NumberedLine& row) const;
  // In an aligned table, whether the cells of `row` that stand under the names of m, n and k are
  // not those that counting the cells selects.
  bool has_shifted_sizes(std::string_view row) const;
  InputError make_error(std::size_t column, std::string_view message) const;
};

bool starts_with_digit(std::string_view cell);

// Parses `line` as a header, if it names m, n and k. It may be a comment.
std::optional<TableHeader> parse_header(const NumberedLine& line, const ColumnMappings& mappings);

struct HeaderSearchResult {
  std::optional<TableHeader> header;
  std::string
      partial_match_error;  // without a header: the error for a line that lacks only one size
};

// Finds the first line that is a header or, as a fallback, a commented header above the rows, as
// NumPy writes it. `lines` must be all lines of the file.
HeaderSearchResult find_header(const TextFile& file, std::span<const NumberedLine> lines,
                               const ColumnMappings& mappings);

CaseFile read_table(const TextFile& file, const TableHeader& header, const ColumnMappings& mappings,
                    std::optional<BiasMode> bias_flag);

}  // namespace gemmcheck
