#include "import/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// The maximum number of distinct values counted in an unknown column: many more than there are
// types, transposes or layouts.
constexpr std::size_t kMaxDistinctCells = 256;

bool is_comment(std::string_view cell) {
  // The error values that a spreadsheet writes for a failed formula.
  constexpr std::string_view kFormulaErrors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                                 "#NUM!",   "#REF!", "#VALUE!"};
  return cell.starts_with('#') && !std::ranges::contains(kFormulaErrors, cell);
}

// Whether the line is only a separator, such as a Markdown header underline or code fence.
bool is_separator_line(const NumberedLine& line) {
  return line.text.find_first_not_of("-=+:|` \t") == line.text.npos;
}

// Where commas do not separate cells, spreadsheets may write them for decimal points.
std::string normalize_decimal_separator(std::string cell, char separator) {
  const std::size_t comma = cell.find(',');
  if (separator == ',' || comma == std::string::npos || cell.starts_with('(')) {
    return cell;
  }
  const bool may_be_digit_grouping =
      cell.size() - comma == 4 && cell.find_first_not_of("+-0") < comma &&
      cell.find_first_not_of("0123456789", comma + 1) == std::string::npos;
  if (may_be_digit_grouping) {
    throw InputError(fmt::format("{0} could mean {1}.{2} or {1}{2}; write one of those",
                                 quote_text(cell), cell.substr(0, comma), cell.substr(comma + 1)));
  }
  std::ranges::replace(cell, ',', '.');
  return cell;
}

// To CLBlast's clients, 1K is 1024, and 1M is 1024 K.
std::string expand_size_suffix(const std::string& cell) {
  const std::size_t unit = cell.find_first_not_of("0123456789");
  if (unit == 0 || unit + 1 != cell.size() || (cell[unit] != 'K' && cell[unit] != 'M')) {
    return cell;
  }
  const int shift = cell[unit] == 'K' ? 10 : 20;
  return std::to_string(parse_integer(cell.substr(0, unit), kMaxIndex >> shift) << shift);
}

// Whether `name` matches the pattern of the m and n column names, which differ in one character, as
// SizeK matches SizeI and SizeJ. Such a column is another dimension or parameter of the product.
bool matches_size_name_pattern(std::string_view name, const TableHeader& header) {
  const std::string_view m = header.names[header.find_column("m")];
  const std::string_view n = header.names[header.find_column("n")];
  const std::size_t mismatch_offset = std::ranges::mismatch(m, n).in1 - m.begin();
  return m.size() > 2 && mismatch_offset < m.size() && m.size() == n.size() &&
         m.substr(mismatch_offset + 1) == n.substr(mismatch_offset + 1) &&
         name.starts_with(m.substr(0, mismatch_offset)) &&
         name.ends_with(m.substr(mismatch_offset + 1));
}

// In a space-separated header whose first column is a field, returns two adjacent names that could
// be one, such as "time ms", or an empty string. If they are one, the first column has no name.
std::string find_ambiguous_name(const TableHeader& header) {
  if (header.separator != ' ' || header.is_data_row || !find_field(header.keys.front())) {
    return "";
  }
  for (std::size_t column = 1; column < header.names.size(); ++column) {
    const std::array keys{header.keys[column - 1], header.keys[column]};
    std::string name = header.names[column - 1] + " " + header.names[column];
    if (std::ranges::contains(keys, "") && !is_one_of(keys[0], "m|n|k") &&
        !is_one_of(keys[1], "m|n|k") && header.line.text.contains(name)) {
      return name;
    }
  }
  return "";
}

// Whether the cells that follow those of m, n and k are valid sizes too.
bool has_sizes_after_index(const TableHeader& header, const RowCells& cells) {
  return std::ranges::all_of(std::array{"m", "n", "k"}, [&](std::string_view size) {
    const std::size_t column = header.find_column(size) + 1;
    return column < cells.size() &&
           cells[column].find_first_not_of("0123456789") == std::string::npos;
  });
}

class TableReader {
 public:
  TableReader(const TextFile& file, TableHeader header, const ColumnMappings& mappings,
              std::optional<BiasMode> bias_flag)
      : file_(file), mappings_(mappings), bias_flag_(bias_flag), header_(std::move(header)) {}

  void parse_line(const NumberedLine& line) {
    if (line.number == header_.line.number) {
      begin_table();
    }
    if (line.number >= header_.line.number + (header_.is_data_row ? 0 : 1)) {
      parse_table_line(line);
    } else if (line.number < header_.line.number && !line.is_blank_or_comment() &&
               !is_separator_line(line) &&
               line.text.find_first_not_of(",;\t \"") != line.text.npos) {
      const RowCells cells = header_.split_row(line.text);
      if (cells.size() == header_.names.size() && header_.count_sizes(cells) == 3) {
        throw InputError(
            fmt::format("this row precedes the header, which is on line {}", header_.line.number));
      }
      add_notice_once(line, "above",
                      fmt::format("ignoring {} and all else above the header",
                                  quote_text(trim_whitespace(line.text))));
    }
  }

  CaseFile finish_table() && {
    if (unterminated_row_) {
      throw InputError(file_.format_diagnostic(*unterminated_row_, "a double quote is not closed"));
    }
    for (const auto& [name, key] : mappings_) {
      if (!seen_names_.contains(normalize_name(name))) {
        throw InputError(fmt::format("--column: {} has no column {}{}", file_.get_name(),
                                     quote_text(name), format_suggestion(name, header_.names)));
      }
    }
    reject_unnamed_index();
    check_unknown_columns();
    return std::move(result_);
  }

 private:
  struct UnknownColumn {
    NumberedLine header;
    bool is_suspect;                             // regardless of its values
    std::map<std::string, long> value_counts{};  // of the first kMaxDistinctCells distinct values
  };

  void begin_table() {
    size_sums_ = {};
    row_count_ = 0;
    for (std::size_t column = 0; column < header_.keys.size(); ++column) {
      const std::string& name = header_.names[column];
      const std::string_view key = header_.keys[column];
      seen_names_.insert({normalize_name(name), std::to_string(column + 1)});
      if (key.empty()) {
        get_unknown_column(name);
      } else if (header_.find_column(key) != column &&
                 !is_one_of(key, "harmless|feature|cutlass_kind")) {
        throw header_.make_error(
            column, fmt::format("column {} specifies the same field; --column {} ignores this one",
                                header_.find_column(key) + 1, quote_for_shell(name + "=")));
      } else if (const auto field_index = find_field(key); field_index && !key.ends_with("_type")) {
        result_.column_labels[*field_index] = header_.make_error(column, "").what();
      }
    }
    reject_unpaired_abbreviation("transa", "transb");
    reject_unpaired_abbreviation("transb", "transa");
    report_aliased_columns();
  }

  // Whether the column's key follows from its name, and not from --column.
  bool has_inferred_key(std::size_t column) const {
    const std::string& name = header_.names[column];
    return header_.keys[column] == find_key(name) &&
           std::ranges::none_of(mappings_, [&](const auto& mapping) {
             return mapping.second == header_.keys[column] &&
                    (normalize_name(mapping.first) == normalize_name(name) ||
                     mapping.first == std::to_string(column + 1));
           });
  }

  // A short name such as TB means a transpose beside TA. Alone, it may be any switch.
  void reject_unpaired_abbreviation(std::string_view key, std::string_view other_key) const {
    const std::size_t column = header_.find_column(key);
    if (column == header_.keys.size() || header_.find_column(other_key) < header_.keys.size() ||
        !has_inferred_key(column)) {
      return;
    }
    if (const std::string& name = header_.names[column]; !normalize_name(name).contains("trans")) {
      throw header_.make_error(
          column, fmt::format("this could be {0}, but no column is {1}; --column {2} reads it as "
                              "{0}, and --column {3} ignores it",
                              key, other_key, quote_for_shell(fmt::format("{}={}", name, key)),
                              quote_for_shell(name + "=")));
    }
  }

  // R's write.table() prints an index without a name, and does not align the columns.
  void reject_unnamed_index() const {
    if (const std::string name = find_ambiguous_name(header_);
        row_count_ > 0 && may_have_index_ && !name.empty()) {
      throw InputError(file_.format_diagnostic(
          header_.line,
          fmt::format("the first column could be {} or, if {} is one name, an unnamed row index; "
                      "separate the cells with commas",
                      quote_text(header_.names.front()), quote_text(name))));
    }
  }

  void report_aliased_columns() {
    std::vector<std::string> readings;
    for (std::size_t column = 0; column < header_.keys.size(); ++column) {
      const std::string& name = header_.names[column];
      const std::string_view key = header_.keys[column];
      if ((find_field(key) || key.ends_with("_type")) && has_inferred_key(column) &&
          normalize_name(name) != normalize_name(key) && reported_aliases_.insert(name).second) {
        readings.push_back(fmt::format("{} as {}", quote_text(name), key));
      }
    }
    if (!readings.empty()) {
      add_notice(header_.line,
                 fmt::format("reading the column{} {}", readings.size() == 1 ? "" : "s",
                             join_strings(readings, ", ")));
    }
  }

  UnknownColumn& get_unknown_column(const std::string& name) {
    const bool is_suspect = header_.is_data_row || matches_size_name_pattern(name, header_);
    return unknown_columns_.try_emplace(name, UnknownColumn{header_.line, is_suspect})
        .first->second;
  }

  void check_unknown_columns() {
    std::vector<std::string> ignored;
    std::vector<std::string> suspects;
    std::string ignore_flags;
    NumberedLine header = header_.line;
    for (const auto& [name, column] : unknown_columns_) {
      if ((column.is_suspect && !column.value_counts.empty()) ||
          could_affect_gemm(name, column.value_counts)) {
        header = column.header;
        suspects.push_back(quote_text(name));
        ignore_flags.append(" --column ").append(quote_for_shell(name + "="));
      } else {
        ignored.push_back(quote_text(name));
      }
    }
    if (!suspects.empty()) {
      throw InputError(file_.format_diagnostic(
          header,
          fmt::format(
              "the column{} {} could change the product.\n"
              "  To read a column: --column HEADER=FIELD, with a field such as batch, type, "
              "a_type or transposes\n"
              "  If a flag specifies it, or the product does not depend on it:{}",
              suspects.size() == 1 ? "" : "s", join_strings(suspects, ", "), ignore_flags)));
    }
    if (!ignored.empty()) {
      add_notice(header_.line,
                 fmt::format("ignoring the column{} {}", ignored.size() == 1 ? "" : "s",
                             join_strings(ignored, ", ")));
    }
  }

  // Only CSV has quotes, and a quoted cell may continue on the next line.
  void parse_table_line(const NumberedLine& line) {
    const NumberedLine row = unterminated_row_
                                 ? NumberedLine{unterminated_row_->number,
                                                {unterminated_row_->text.begin(), line.text.end()}}
                                 : line;
    if (row.text.size() > kMaxLineBytes) {
      throw InputError(fmt::format("the double quote on line {} is not closed", row.number));
    }
    const bool is_unterminated = header_.separator != '|' && header_.separator != ' ' &&
                                 !row.is_blank_or_comment() &&
                                 std::ranges::count(row.text, '"') % 2 != 0;
    unterminated_row_ = is_unterminated ? std::optional(row) : std::nullopt;
    if (is_unterminated || is_separator_line(row)) {
      return;
    }
    // Two unintended quotes, such as ditto marks, would merge two rows.
    if (row.number != line.number) {
      add_notice(row, fmt::format("a quoted cell continues to line {}", line.number));
    }
    parse_row(row);
  }

  void parse_row(const NumberedLine& row) {
    const RowCells cells = header_.split_row(row.text);
    // Spreadsheets save an empty row as bare separators, and a comment in quotes.
    if (std::ranges::all_of(cells, &std::string::empty)) {
      return;
    }
    if (std::optional<TableHeader> next = parse_next_header(row, cells)) {
      reject_unnamed_index();
      header_ = std::move(*next);
      begin_table();
    } else if (is_comment(cells[0])) {
      if (cells.size() == header_.names.size() && !cells.back().empty()) {
        add_notice(row, "ignoring this row, since it starts with #");
      }
    } else if (is_dropped(cells)) {
      add_notice_once(row, "dropped",
                      "ignoring this row and any other whose decision is 'dropped'");
    } else if (is_summary_row(cells)) {
      add_notice(row, "ignoring this summary row");
    } else if (cells.size() != header_.names.size() && is_free_text(row, cells)) {
      add_notice_once(row, "prose",
                      fmt::format("ignoring {} and any other line that is not a row",
                                  quote_text(trim_whitespace(row.text))));
    } else {
      parse_call(row, cells);
    }
  }

  void parse_call(const NumberedLine& row, const RowCells& cells) {
    if (header_.has_shifted_sizes(row.text)) {
      throw InputError(
          "counting the cells does not give those under m, n and k: a column has no name, as the "
          "index that pandas prints, or a cell is empty; name every column, or separate the cells "
          "with commas");
    }
    if (header_.separator == ' ' && cells.size() != header_.names.size()) {
      throw InputError(
          fmt::format("the row has {} but the header has {}; space-separated cells cannot be empty",
                      format_count(std::ssize(cells), "cell"), header_.names.size()));
    }
    if (row_count_ == 0) {
      first_index_ = cells[0] == "0" ? 0 : 1;
    }
    may_have_index_ = (row_count_ == 0 || may_have_index_) &&
                      cells[0] == std::to_string(first_index_ + row_count_) &&
                      has_sizes_after_index(header_, cells);
    ++row_count_;
    ExternalCall call;
    for (std::size_t column = 0; column < std::max(cells.size(), header_.names.size()); ++column) {
      try {
        parse_cell(column, cells, call);
      } catch (const InputError& error) {
        if (call.get_skip_reason().empty()) {
          throw header_.make_error(column, error.what());
        }
      }
    }
    result_.has_used_bias_flag = result_.has_used_bias_flag || call.has_unresolved_bias();
    const FieldValues settings = call.resolve_fields(bias_flag_);
    if (!call.get_skip_reason().empty()) {
      result_.skipped[call.get_skip_reason()].push_back(row.number);
    } else if (header_.tool != TableTool::cutlass ||  // which has a row for each kernel
               seen_calls_.insert(hash_case(resolve_case(settings))).second) {
      result_.rows.emplace_back(row.number, settings);
    }
    std::ranges::transform(size_sums_, parse_sizes(cells), size_sums_.begin(), std::plus());
  }

  void parse_cell(std::size_t column, const RowCells& cells, ExternalCall& call) {
    const std::string cell = column < cells.size() ? cells[column] : "";
    if (column >= header_.names.size()) {
      if (!cell.empty()) {
        throw InputError(fmt::format("{} is beyond the header's {} columns", quote_text(cell),
                                     header_.names.size()));
      }
      return;
    }
    const std::string_view key = header_.keys[column];
    // Release 0.1 had no such fields, so a table's column of that name may mean something else.
    const bool is_unknown =
        key.empty() || ((key == "scale" || key == "buffers") &&
                        !find_enum_index(cell, get_field(parse_enum<FieldId>(key)).enum_names));
    if (cell.empty()) {
      if (is_one_of(key, "m|n|k") ||
          (column >= cells.size() && !is_unknown && !is_one_of(key, "harmless|bias|activation"))) {
        throw InputError(column < cells.size() ? "the cell is empty, and needs a size"
                                               : "the row ends before this column");
      }
    } else if (is_unknown) {
      auto& counts = get_unknown_column(header_.names[column]).value_counts;
      if (counts.size() < kMaxDistinctCells || counts.contains(cell)) {
        ++counts[cell];
      }
    } else if (key == "layout" && is_transpose_pair(cell)) {
      throw InputError(fmt::format("{} is not a layout; --column {} reads it as transposes",
                                   quote_text(cell),
                                   quote_for_shell(header_.names[column] + "=transposes")));
    } else if (key != kIgnoredKey) {
      call.set_key_value(key,
                         normalize_decimal_separator(
                             header_.tool == TableTool::clblast ? expand_size_suffix(cell) : cell,
                             header_.separator));
      // BLAS++ prints complex scalars for all types.
      if (header_.tool == TableTool::blaspp && is_one_of(key, "alpha|beta")) {
        call.set_key_value(fmt::format("{}i", key), fmt::format("{}", parse_scalar(cell).im));
      }
    }
  }

  // A comment is a header only in a file whose first header was one.
  std::optional<TableHeader> parse_next_header(const NumberedLine& row,
                                               const RowCells& cells) const {
    if (header_.count_sizes(cells) == 3 ||
        (row.is_blank_or_comment() && !header_.line.is_blank_or_comment())) {
      return std::nullopt;
    }
    const std::optional<TableHeader> next = parse_header(row, mappings_);
    return next && (!row.is_blank_or_comment() || next->names.size() == header_.names.size())
               ? next
               : std::nullopt;
  }

  std::array<double, 3> parse_sizes(const RowCells& cells) const {
    const auto parse_size = [&](std::string_view key) {
      const std::size_t column = header_.find_column(key);
      return column < cells.size() ? std::strtod(cells[column].c_str(), nullptr) : 0;
    };
    return {parse_size("m"), parse_size("n"), parse_size("k")};
  }

  // An operator may also be named "sum" or "mean". So a summary row must also not be a shape: it
  // has no sizes, or its label is in a size column, or its sizes are the totals of the rows above.
  bool is_summary_row(const RowCells& cells) const {
    const auto label = std::ranges::find_if_not(cells, &std::string::empty);
    const bool has_total_label =
        is_one_of(label->substr(0, label->find_first_of(":(")), "grand total") ||
        is_one_of(label->substr(0, label->find_first_of(" :(")), "total|totals|subtotal");
    if (!has_total_label &&
        !is_one_of(label->substr(0, label->find(':')), "sum|mean|average|geomean")) {
      return false;
    }
    const std::size_t column = label - cells.begin();
    return header_.count_sizes(cells) == 0 ||
           (has_total_label &&
            (cells.size() != header_.names.size() || parse_sizes(cells) == size_sums_)) ||
           (column < header_.keys.size() && is_one_of(header_.keys[column], "m|n|k"));
  }

  // A tool prints other output around its table, and a Markdown page has text.
  bool is_free_text(const NumberedLine& row, const RowCells& cells) const {
    if (header_.separator == ' ') {
      return std::ranges::count_if(cells, starts_with_digit) < std::min(2L, std::ssize(cells));
    }
    return header_.separator == '|'
               ? !row.text.contains('|')
               : header_.tool != TableTool::none && cells.size() < header_.names.size() / 2;
  }

  // `list --explain` prints such rows, but they are not part of its plan.
  bool is_dropped(const RowCells& cells) const {
    const auto column = std::ranges::find(header_.names, "decision") - header_.names.begin();
    return column < std::min(std::ssize(cells), std::ssize(header_.names)) &&
           cells[column] == "dropped";
  }

  void add_notice(const NumberedLine& row, std::string_view message) {
    result_.notices.push_back(file_.format_diagnostic(row, message));
  }

  void add_notice_once(const NumberedLine& row, std::string_view topic, std::string_view message) {
    if (reported_topics_.insert(topic).second) {
      add_notice(row, message);
    }
  }

  const TextFile& file_;
  const ColumnMappings& mappings_;
  std::optional<BiasMode> bias_flag_;
  TableHeader header_;                 // the latest, since a file may have several tables
  std::array<double, 3> size_sums_{};  // of m, n and k, over the rows under that header
  Index row_count_ = 0;                // under that header
  Index first_index_ = 0;
  bool may_have_index_ = false;  // the first cells of those rows count up from first_index_
  std::optional<NumberedLine> unterminated_row_;          // a row with a line break inside quotes
  std::map<std::string, UnknownColumn> unknown_columns_;  // by name
  std::set<std::string> seen_names_;                      // normalized names, and column numbers
  std::set<std::string> reported_aliases_;
  std::set<std::uint64_t> seen_calls_;
  std::set<std::string_view> reported_topics_;
  CaseFile result_{.is_external = true};
};

}  // namespace

CaseFile read_table(const TextFile& file, const TableHeader& header, const ColumnMappings& mappings,
                    std::optional<BiasMode> bias_flag) {
  TableReader reader(file, header, mappings, bias_flag);
  file.parse_all_lines([&](const NumberedLine& line) { reader.parse_line(line); });
  return std::move(reader).finish_table();
}

}  // namespace gemmcheck
