#include "cli/outputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <sstream>

#include "results/journal/format.hpp"
#include "support/file.hpp"
#include "support/strings.hpp"
#include "support/text_file.hpp"

namespace gemmcheck {
namespace {

namespace fs = std::filesystem;

// The bytes read to identify a file's format. A tuning file, whose end is also checked, fits.
constexpr std::size_t kMaxPrefixBytes = std::size_t{256} << 10;

std::string read_file_prefix(const fs::path& path) {
  std::string text(kMaxPrefixBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  return text;
}

// Each predicate below accepts the output of every release.

bool is_junit_report(std::string_view text) {
  return text.starts_with("<?xml version=\"1.0\"?>\n<testsuites name=\"gemmcheck\" tests=");
}

bool is_html_report(std::string_view text) {
  return text.starts_with("<!DOCTYPE html>\n<html lang=\"en\"><head>") &&
         text.find("/>\n<title>gemmcheck: ") < text.find("</title><style>");
}

bool is_benchmark_table(std::string_view text) {
  return text.starts_with("type,layout,") &&
         text.substr(0, text.find('\n'))
             .ends_with(",impl,outcome,seconds,gflops,spread,share_of_peak,ratio");
}

bool is_reproducer(std::string_view text) {
  const std::string_view comment = text.substr(0, text.find("\n#"));
  return text.starts_with("// ") && comment.contains("\n// --type ") &&
         comment.contains("\n// It exits with 1, or crashes, if the GEMM is wrong.");
}

// A tuning file is merged and not replaced, so its user may have edited it.
bool is_tuning_file(std::string_view text) {
  const TextFile file("", std::string(text));
  std::vector<NumberedLine> lines = file.split_lines();
  std::erase_if(lines, std::mem_fn(&NumberedLine::is_blank_or_comment));
  return !lines.empty() && split_string(lines.front().text, '#').front() == "clgemm tuning 1" &&
         split_string(lines.back().text, '#').front() == "end";
}

struct OutputFile {
  const char* flag;
  const char* kind;
  bool (*matches_format)(std::string_view prefix);
  bool is_report;  // a stale report is removed if the command cannot run
};

// A journal is never replaced; see JournalWriter.
constexpr OutputFile kOutputFiles[] = {
    {"junit", "a JUnit report", is_junit_report, true},
    {"html", "a web page", is_html_report, true},
    {"csv", "a table of timings", is_benchmark_table, true},
    {"reproducer", "a reproducer", is_reproducer, false},
    {"output", "a complete tuning file", is_tuning_file, false},
};

bool is_nonempty_file(const fs::path& path) {
  std::error_code ignored_error;
  return fs::is_regular_file(path, ignored_error) && !fs::is_empty(path, ignored_error) &&
         !is_standard_stream(path);
}

// Rejects an unwritable path before a long run. An existing file is checked with access(), since
// opening and closing a pipe would send EOF to its reader.
void require_writable(const std::string& path) {
  std::error_code ignored_error;
  if (!fs::exists(path, ignored_error)) {
    open_file(path, "a");
    fs::remove(fs::canonical(path));  // removes a symbolic link's target, not the link
  } else if (fs::is_directory(path)) {
    throw InputError(fmt::format("{} is a directory", quote_text(path)));
  } else if (!is_standard_stream(path) && access(path.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot open {}: {}", quote_text(path), std::strerror(errno)));
  }
}

void require_replaceable(const std::string& path, const OutputFile& output) {
  require_writable(path);
  const std::string prefix = is_nonempty_file(path) ? read_file_prefix(path) : "";
  if (prefix.starts_with(kJournalPrefix)) {
    throw InputError(fmt::format("{} is a journal; specify another output file", quote_text(path)));
  }
  if (is_nonempty_file(path) && !output.matches_format(prefix)) {
    throw InputError(
        fmt::format("{} exists already, and is not {} that gemmcheck wrote; remove it, or specify "
                    "another file",
                    quote_text(path), output.kind));
  }
}

constexpr const char* kSavedFiles[] = {"a.npy",     "b.npy",        "c.npy",
                                       "bias.npy",  "expected.npy", "actual.npy",
                                       "raw_a.npy", "raw_b.npy",    "expert_ids.npy"};
constexpr const char* kSavedDigests = ".gemmcheck-digests";

std::string format_digest_line(const fs::path& path) {
  return fmt::format("{} {}\n", hash_files(std::array{path.string()}), path.filename().string());
}

// Whether every line of `text` is one that format_digest_line() returns.
bool is_digest_list(std::string_view text) {
  return std::ranges::all_of(split_string(text, '\n'), [](std::string_view line) {
    const std::size_t digit_count = line.find_first_not_of("0123456789abcdef");
    return line.empty() || (digit_count == 16 && line.ends_with(".npy"));
  });
}

std::vector<std::string> list_saved_paths(const fs::path& directory) {
  std::vector<std::string> paths{directory / kSavedDigests};
  std::ranges::transform(kSavedFiles, std::back_inserter(paths),
                         [&](const char* name) { return directory / name; });
  return paths;
}

void validate_save_directory(const fs::path& directory) {
  if (!fs::exists(directory)) {
    return;
  }
  if (!fs::is_directory(directory)) {
    throw InputError(fmt::format("{} is not a directory", quote_text(directory.string())));
  }
  const fs::path digest_path = directory / kSavedDigests;
  const std::string digests = is_nonempty_file(digest_path) ? read_file_prefix(digest_path) : "";
  for (const std::string& path : list_saved_paths(directory)) {
    require_writable(path);
    if (is_nonempty_file(path) &&
        !(path == digest_path ? is_digest_list(digests)
                              : digests.contains(format_digest_line(path)))) {
      throw InputError(fmt::format(
          "{} exists already, and {} does not list it as saved by gemmcheck; remove it, "
          "or specify another directory",
          quote_text(path), kSavedDigests));
    }
  }
}

struct FlagPath {
  std::string flag;
  std::string path;
};

// The files and directories that the command may write.
std::vector<FlagPath> list_output_paths(const ParsedArguments& arguments) {
  std::vector<FlagPath> outputs;
  for (const char* flag : {"junit", "html", "csv", "reproducer", "output", "save", "findings"}) {
    if (const std::string path = arguments.get_value(flag); !path.empty()) {
      outputs.push_back({flag, path});
    }
  }
  if (const std::string directory = arguments.get_value("save"); !directory.empty()) {
    std::ranges::transform(list_saved_paths(directory), std::back_inserter(outputs),
                           [](const std::string& path) { return FlagPath{"save", path}; });
  }
  return outputs;
}

// The inputs that flags name. Other inputs, such as a kernel's sources, are protected by their
// content, which is not that of any output.
std::vector<FlagPath> list_input_paths(const ParsedArguments& arguments) {
  std::vector<FlagPath> inputs;
  for (const char* flag : {"cases", "known-failures", "baseline", "replay", "sources"}) {
    for (const std::string& path : arguments.get_values(flag)) {
      inputs.push_back({flag, path == "-" ? "/dev/stdin" : path});
    }
  }
  return inputs;
}

void require_distinct_paths(const ParsedArguments& arguments) {
  std::vector<FlagPath> claimed = list_input_paths(arguments);
  const auto reject_if_claimed = [&](const FlagPath& output) {
    for (const auto& [flag, path] : claimed) {
      if (!is_same_file(output.path, path)) {
        continue;
      }
      // The journals of `report` are positional arguments, so the message names no flag.
      const std::string role =
          flag == "journal" && is_nonempty_file(path)
              ? "a journal"
              : fmt::format("also {} of --{}", flag == "save" ? "an output" : "the value", flag);
      throw InputError(fmt::format("--{}: {} is {}; specify another output file", output.flag,
                                   quote_text(output.path), role));
    }
  };
  // `run` and `fuzz` write one journal. `report` reads several, which may also be its baseline.
  const std::vector<std::string> journals = arguments.get_values("journal");
  if (journals.size() == 1 && !arguments.has_option("baseline")) {
    reject_if_claimed({"journal", journals.front()});
  }
  std::ranges::transform(journals, std::back_inserter(claimed),
                         [](const std::string& path) { return FlagPath{"journal", path}; });
  for (const FlagPath& output : list_output_paths(arguments)) {
    reject_if_claimed(output);
    claimed.push_back(output);
  }
}

// The state of an output before the command. A description's error may show only when a case is
// launched or a variant is built, after the outputs have been opened.
class OutputSnapshot {
 public:
  explicit OutputSnapshot(const std::string& path) : path_(resolve_links(path)) {
    std::error_code ignored_error;
    if (fs::is_regular_file(path, ignored_error) && !is_standard_stream(path)) {
      std::ostringstream content;
      content << std::ifstream(path_, std::ios::binary).rdbuf();
      file_ = {std::move(content).str(), fs::status(path_).permissions(),
               fs::last_write_time(path_)};
    } else if (!fs::exists(path, ignored_error)) {
      for (fs::path missing = path_; missing.has_filename() && !fs::exists(missing, ignored_error);
           missing = missing.parent_path()) {
        missing_paths_.push_back(missing);
      }
    }
  }

  // A new directory is kept unless it is empty.
  void restore_state() const {
    std::error_code ignored_error;
    for (const fs::path& path : missing_paths_) {
      fs::remove(path, ignored_error);
    }
    if (file_ && fs::last_write_time(path_, ignored_error) != file_->write_time) {
      write_file(path_, file_->content);
      fs::permissions(path_, file_->permissions, ignored_error);
      fs::last_write_time(path_, file_->write_time, ignored_error);
    }
  }

 private:
  struct FileState {
    std::string content;
    fs::perms permissions;
    fs::file_time_type write_time;
  };

  fs::path path_;
  std::optional<FileState> file_;
  std::vector<fs::path> missing_paths_;  // `path_` and its ancestors, as far as they did not exist
};

}  // namespace

int run_with_outputs(const ParsedArguments& arguments, const std::function<int()>& command) {
  require_distinct_paths(arguments);
  std::map<std::string, fs::file_time_type> old_reports;
  for (const OutputFile& output : kOutputFiles) {
    const std::string path = arguments.get_value(output.flag);
    // Only `init` has sources. Its --output is a description, which it validates itself.
    if (path.empty() || arguments.has_option("sources")) {
      continue;
    }
    add_error_context([&] { require_replaceable(path, output); }, "--{}", output.flag);
    if (output.is_report && is_nonempty_file(path) && !arguments.has_option("dry-run")) {
      old_reports[path] = fs::last_write_time(path);
    }
  }
  if (!arguments.get_value("save").empty()) {
    add_error_context([&] { validate_save_directory(arguments.get_value("save")); }, "--save");
  }
  std::vector<OutputSnapshot> snapshots;
  for (const auto& [flag, path] : list_output_paths(arguments)) {
    // --output is written last, and another command may change it in the meantime.
    if (flag != "output") {
      snapshots.emplace_back(path);
    }
  }
  try {
    return command();
  } catch (const InputError&) {
    std::ranges::for_each(snapshots | std::views::reverse, &OutputSnapshot::restore_state);
    throw;
  } catch (...) {
    for (const auto& [path, write_time] : old_reports) {
      if (std::error_code ignored_error; fs::last_write_time(path, ignored_error) == write_time) {
        discard_file(path);
      }
    }
    throw;
  }
}

void require_absent_or_empty(const std::string& path) {
  require_writable(path);
  if (is_nonempty_file(path)) {
    throw InputError(
        fmt::format("{} exists already; remove it, or specify another --output", quote_text(path)));
  }
}

void remove_saved_case(const std::string& directory) {
  std::ranges::for_each(list_saved_paths(directory), discard_file);
}

void write_saved_case_digests(const std::string& directory) {
  std::string digests;
  for (const char* name : kSavedFiles) {
    const fs::path path = fs::path(directory) / name;
    digests += is_nonempty_file(path) ? format_digest_line(path) : "";
  }
  if (!digests.empty()) {
    write_file(fs::path(directory) / kSavedDigests, digests);
  }
}

}  // namespace gemmcheck
