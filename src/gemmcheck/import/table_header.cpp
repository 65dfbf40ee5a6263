#include <fmt/core.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <cstdlib>
#include <utility>

#include "import/table.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

constexpr std::string_view kSizeHeaders[] = {"m", "n", "k"};

// Each tool is identified by columns that no other tool's table has.
constexpr std::pair<std::string_view, TableTool> kTableTools[] = {
    {"ms_1|min_ms_1", TableTool::clblast},
    {"time(s)", TableTool::blaspp},
    {"OperationKind", TableTool::cutlass},
    {"rocblas-Gflops|hipblas-Gflops|hipblaslt-Gflops", TableTool::rocm}};

RowCells split_delimited_row(std::string_view row, char separator) {
  const boost::escaped_list_separator<char> syntax("", std::string(1, separator), "\"");
  const std::string text(row);
  RowCells cells;
  for (const std::string& cell : boost::tokenizer(text, syntax)) {
    cells.emplace_back(trim_whitespace(cell));
  }
  return cells;
}

// The cells of a Markdown row, without the outer '|' characters or bold and code markup.
RowCells split_markdown_row(std::string_view row) {
  row = trim_whitespace(row);
  row.remove_prefix(row.starts_with('|') ? 1 : 0);
  row.remove_suffix(row.ends_with('|') ? 1 : 0);
  RowCells cells;
  for (std::string_view cell : split_string(row, '|')) {
    cell.remove_prefix(std::min(cell.find_first_not_of("*`"), cell.size()));
    cells.emplace_back(cell.substr(0, cell.find_last_not_of("*`") + 1));
  }
  return cells;
}

// A single space does not separate cells, unless `splits_at_every_space`.
RowCells split_aligned_row(std::string_view row, bool splits_at_every_space) {
  RowCells cells;
  const char* previous_end = row.data();
  for (const std::string_view word : split_words(row)) {
    if (splits_at_every_space || cells.empty() || word.data() - previous_end > 1 ||
        *previous_end != ' ') {
      cells.emplace_back(word);
    } else {
      cells.back().append(" ").append(word);
    }
    previous_end = word.data() + word.size();
  }
  return cells;
}

// The offsets of a cell in its line.
struct CellExtent {
  std::size_t begin;
  std::size_t end;
};

std::vector<CellExtent> find_cell_extents(std::string_view line, const RowCells& cells) {
  std::vector<CellExtent> extents;
  extents.reserve(cells.size());
  for (const std::string& cell : cells) {
    const std::size_t begin = line.find(cell, extents.empty() ? 0 : extents.back().end);
    extents.push_back({.begin = begin, .end = begin + cell.size()});
  }
  return extents;
}

std::string_view resolve_column_key(std::size_t column, const TableHeader& header,
                                    const ColumnMappings& mappings) {
  const std::string& name = header.names[column];
  // An exact match takes precedence, since a table may have both "b" and "B".
  for (const auto& [mapped_name, key] : mappings) {
    if (mapped_name == name || (!std::ranges::contains(header.names, mapped_name) &&
                                (normalize_name(mapped_name) == normalize_name(name) ||
                                 mapped_name == std::to_string(column + 1)))) {
      return key;
    }
  }
  // Without a batch column, "share" has another meaning, such as an operator's fraction of the
  // time.
  const auto is_batch = [](const std::string& other) { return find_key(other) == "batch"; };
  if (find_key(name) == "share" && std::ranges::none_of(header.names, is_batch)) {
    return "";
  }
  return header.tool == TableTool::cutlass ? find_cutlass_key(name) : find_key(name);
}

TableHeader make_header(const NumberedLine& line, char separator, RowCells names,
                        const ColumnMappings& mappings) {
  TableHeader header{line, separator, std::move(names)};
  // hipblaslt-bench numbers its tables: "[0]:transA,transB,...", at times without the colon.
  if (!header.names.empty() && header.names[0].starts_with('[')) {
    header.names[0].erase(0, header.names[0].find_last_of("]:") + 1);
  }
  for (const auto& [signature_columns, tool] : kTableTools) {
    for (const std::string& name : header.names) {
      header.tool = is_one_of(name, signature_columns) ? tool : header.tool;
    }
  }
  for (std::size_t column = 0; column < header.names.size(); ++column) {
    header.keys.push_back(resolve_column_key(column, header, mappings));
  }
  return header;
}

// Parses `line` as a header with each possible separator.
std::vector<TableHeader> make_header_candidates(const NumberedLine& line,
                                                const ColumnMappings& mappings) {
  const std::string_view text =
      line.text.substr(line.is_blank_or_comment() ? line.text.find('#') + 1 : 0);
  std::vector<std::pair<char, RowCells>> splits{{',', split_delimited_row(text, ',')},
                                                {';', split_delimited_row(text, ';')},
                                                {'\t', split_delimited_row(text, '\t')},
                                                {'|', split_markdown_row(text)}};
  // A title such as "Sizes m n k, by model" has the three words too.
  if (text.find_first_of(",;|") == text.npos) {
    splits.emplace_back(' ', split_aligned_row(text, false));
    splits.emplace_back(' ', split_aligned_row(text, true));
  }
  std::vector<TableHeader> result;
  for (const auto& [separator, cells] : splits) {
    RowCells column_numbers;
    while (column_numbers.size() < cells.size()) {
      column_numbers.push_back(std::to_string(column_numbers.size() + 1));
    }
    TableHeader positional = make_header(line, separator, column_numbers, mappings);
    positional.is_data_row = true;
    if (!positional.get_missing_sizes().empty()) {
      result.push_back(make_header(line, separator, cells, mappings));
    } else if (!line.is_blank_or_comment() && positional.count_sizes(cells) > 0) {
      result.push_back(positional);
    }
  }
  return result;
}

}  // namespace

bool starts_with_digit(std::string_view cell) {
  return cell.find_first_of("0123456789") == 0;
}

RowCells TableHeader::split_row(std::string_view row) const {
  if (separator != ' ') {
    return separator == '|' ? split_markdown_row(row) : split_delimited_row(row, separator);
  }
  RowCells words = split_aligned_row(row, true);
  return words.size() > names.size() ? split_aligned_row(row, false) : words;
}

std::size_t TableHeader::find_column(std::string_view key) const {
  return std::ranges::find(keys, key) - keys.begin();
}

std::vector<std::string_view> TableHeader::get_missing_sizes() const {
  std::vector<std::string_view> missing;
  std::ranges::copy_if(kSizeHeaders, std::back_inserter(missing),
                       [&](std::string_view size) { return find_column(size) == keys.size(); });
  return missing;
}

int TableHeader::count_sizes(const RowCells& cells) const {
  return static_cast<int>(std::ranges::count_if(kSizeHeaders, [&](std::string_view size) {
    return find_column(size) < cells.size() && starts_with_digit(cells[find_column(size)]);
  }));
}

bool TableHeader::has_row(const NumberedLine& row) const {
  return (is_data_row || row.number > line.number) && split_row(row.text).size() == names.size();
}

bool TableHeader::has_shifted_sizes(std::string_view row) const {
  // Names that are one space apart need not stand above their cells.
  if (separator != ' ' || is_data_row || !line.text.contains("  ")) {
    return false;
  }
  const auto name_extents = find_cell_extents(line.text, names);
  const auto cell_extents = find_cell_extents(row, split_row(row));
  // With an extra cell, either a column has no name or a single space separates two names.
  const auto is_nearest_to_later_cell = [&](std::string_view size) {
    const std::size_t column = find_column(size);
    const auto get_distance = [name = name_extents[column]](const CellExtent& cell) {
      return std::abs(static_cast<Index>(cell.begin + cell.end) -
                      static_cast<Index>(name.begin + name.end));
    };
    return std::cmp_greater(
        std::ranges::min_element(cell_extents, {}, get_distance) - cell_extents.begin(), column);
  };
  if (cell_extents.size() > names.size() &&
      std::ranges::all_of(kSizeHeaders, is_nearest_to_later_cell)) {
    return true;
  }
  // Numbers are aligned with their names at the right edge or the left, unless a '#' offsets them.
  return !line.is_blank_or_comment() &&
         std::ranges::any_of(
             std::array{&CellExtent::begin, &CellExtent::end}, [&](std::size_t CellExtent::* edge) {
               return std::ranges::all_of(kSizeHeaders, [&](std::string_view size) {
                 const std::size_t column = find_column(size);
                 const auto cell =
                     std::ranges::find(cell_extents, name_extents[column].*edge, edge);
                 return cell != cell_extents.end() &&
                        std::cmp_not_equal(cell - cell_extents.begin(), column);
               });
             });
}

InputError TableHeader::make_error(std::size_t column, std::string_view message) const {
  const std::string name = column < names.size() ? " (" + names[column] + ")" : "";
  return InputError(fmt::format("column {}{}: {}", column + 1, name, message));
}

std::optional<TableHeader> parse_header(const NumberedLine& line, const ColumnMappings& mappings) {
  for (TableHeader& header : make_header_candidates(line, mappings)) {
    if (header.get_missing_sizes().empty() && !header.is_data_row) {
      return std::move(header);
    }
  }
  return std::nullopt;
}

HeaderSearchResult find_header(const TextFile& file, std::span<const NumberedLine> lines,
                               const ColumnMappings& mappings) {
  HeaderSearchResult search;
  bool has_rows = false;  // under a commented header
  for (const NumberedLine& line : lines.first(std::min(lines.size(), kMaxHeaderLine))) {
    // Spaces are weak evidence of a table, so a row must follow the header. That row also
    // determines whether a single space separates two names.
    const auto is_confirmed = [&](const TableHeader& header) {
      const auto below = lines.subspan(line.number - (header.is_data_row ? 1 : 0));
      const auto row = std::ranges::find_if(below, [](const NumberedLine& candidate) {
        return !candidate.is_blank_or_comment() &&
               candidate.text.find_first_of("0123456789") != candidate.text.npos;
      });
      // A shifted row is an error, which the table reader reports.
      return row != below.end() && (header.has_row(*row) || header.has_shifted_sizes(row->text));
    };
    has_rows = has_rows || (search.header && !line.is_blank_or_comment());
    for (const TableHeader& header : make_header_candidates(line, mappings)) {
      const std::vector<std::string_view> missing = header.get_missing_sizes();
      if (missing.empty() && (header.separator != ' ' || is_confirmed(header))) {
        if (!line.is_blank_or_comment()) {
          return {header, ""};
        }
        search.header = has_rows ? search.header : header;
        break;
      }
      if (missing.size() == 1 && !line.is_blank_or_comment() && header.separator != ' ') {
        search.partial_match_error = file.format_diagnostic(
            line,
            fmt::format("the header has no column {0}; --column HEADER={0} names one", missing[0]));
      }
    }
  }
  return search;
}

}  // namespace gemmcheck
