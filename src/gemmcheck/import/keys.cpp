#include "import/keys.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cctype>
#include <cmath>

#include "case/fields.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

// Each entry is a key, followed by its aliases.
// clang-format off
constexpr std::string_view kExtraKeys[] = {
    "a_type|type_a|a_dtype|dtype_a",
    "b_type|type_b|b_dtype|dtype_b",
    "c_type|type_c|c_dtype|dtype_c",
    "d_type|out_type|type_d|d_dtype|out_dtype|output_type|output_dtype",
    "a_tensor", "b_tensor", "c_tensor", "d_tensor", "cutlass_kind", "cutlass_kernel",
    "transposes", "alphai", "betai", "ldd", "stride_d", "bias_vector", "bias_type",
    ("harmless|compute_type|compute_type_gemm|compute_input_typeA|compute_input_typeB|accum|"
     "acc_type|scale_type|aux_type|any_stride|lde|stride_e|stride_x|stride_y|batch_mode|"
     "flush_batch_count|api_method|bias_source"),
    // No case has these features, so they must be disabled.
    "feature", "scaleA", "scaleB", "scaleC", "scaleD", "scaleE", "scaleAB", "scaleAlpha_vector",
    "amaxD", "gradient", "use_e", "grouped_gemm", "bpreshuffle", "swizzleA", "swizzleB",
    "bias_stride"};
// clang-format on

bool has_word(std::string_view text, bool (*predicate)(std::string_view)) {
  std::vector<std::string> words;
  return std::ranges::any_of(boost::split(words, text, !boost::is_alnum()), predicate);
}

bool is_epilogue(std::string_view word) {
  return is_one_of(word, "bias|relu|relu6|gelu|silu|swish|swiglu|sigmoid|tanh");
}

// Whether `value`, for a column or flag with the normalized `name`, differs from the default.
// Returns nullopt if the value does not look like a GEMM argument.
std::optional<bool> is_non_default(std::string_view name, const std::string& value) {
  const auto name_contains = [&](std::string_view words) {
    return std::ranges::any_of(split_string(words, '|'),
                               [&](std::string_view word) { return name.contains(word); });
  };
  char* end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  const bool is_number = *end == '\0' && std::isfinite(number);
  const bool is_integral = is_number && number == std::trunc(number);

  if (is_disabled_value(value) || is_one_of(value, "1|true|yes|y|on")) {
    if (name_contains("trans|conj|bias|relu|gelu|silu|quant|scale|major")) {
      return !is_disabled_value(value) || name_contains("major");
    }
  } else if (!is_number &&
             (find_enum_index(value, kEnumNames<TransposeMode>) || is_transpose_pair(value) ||
              find_enum_index(value, kEnumNames<MatrixLayout>) || is_epilogue(value) ||
              std::ranges::any_of(split_string(value, ':'), is_format_name))) {
    return !is_one_of(value, "n|nn|no-trans");
  }
  if (is_integral && (name_contains("batch") ||
                      is_one_of(name, "b|bs|bsz|nb|g|l|groups|num_groups|group_count"))) {
    return number != 1;
  }
  const bool is_storage_parameter =
      name_contains("stride|offset|leading") || (name.starts_with("ld") && name.size() <= 3);
  if ((is_storage_parameter && (is_integral || value.find_first_of("([") == 0)) ||
      (name_contains("bias") && is_integral) ||
      (is_number && (name_contains("alpha|beta") || (name == "scale" && number != 1))) ||
      (name_contains("type|prec") && has_word(value, is_format_name)) ||
      (name_contains("act|epilog|post|fus") && has_word(value, is_epilogue))) {
    return true;
  }
  return std::nullopt;
}

}  // namespace

std::string_view find_key(std::string_view name) {
  static const auto extras = [] {
    std::map<std::string, std::string_view> result;
    for (const std::string_view aliases : kExtraKeys) {
      for (const std::string_view alias : split_string(aliases, '|')) {
        result.emplace(normalize_name(alias), aliases.substr(0, aliases.find('|')));
      }
    }
    return result;
  }();
  // "dtype" is the type of all operands, but "d_type" and "D Type" are that of D.
  if (const auto field_index = find_field(name);
      field_index && !(name.find_first_of("_ -") == 1 && is_one_of(name, "d_type"))) {
    return get_fields()[*field_index].name;
  }
  const auto found = extras.find(normalize_name(name));
  return found == extras.end() ? "" : found->second;
}

std::vector<std::string> get_all_keys() {
  std::vector<std::string> keys = get_canonical_names(kExtraKeys);
  std::ranges::transform(get_fields(), std::back_inserter(keys),
                         [](const FieldDescriptor& field) { return std::string(field.name); });
  return keys;
}

std::string_view find_cutlass_key(std::string_view name) {
  return is_one_of(name, "a|b|c|d")                   ? find_key(std::string(name) + "_tensor")
         : is_one_of(name, "OperationKind|gemm_kind") ? "cutlass_kind"
         : name == "Operation"                        ? "cutlass_kernel"
                                                      : find_key(name);
}

bool is_flag(std::string_view word) {
  const std::size_t name = word.find_first_not_of('-');
  return name > 0 && name < word.size() &&
         std::isalpha(static_cast<unsigned char>(word[name])) != 0;
}

bool is_disabled_value(std::string_view word) {
  return is_one_of(word, "0|0.0|false|no|none|off");
}

bool is_transpose_pair(std::string_view word) {
  return word.size() == 2 && word.find_first_not_of("ntcNTC") == word.npos;
}

std::string_view strip_namespace(std::string_view word) {
  for (const std::string_view prefix : {"torch.", "np.", "numpy.", "rocblas_", "cblas_"}) {
    word.remove_prefix(word.starts_with(prefix) ? prefix.size() : 0);
  }
  return word;
}

// An unsupported format's name is a numeric kind and a bit width, as in f8_r, u8 and
// float8_e4m3fnuz; or one of ggml's, as in q5_K and q4_1.
bool is_format_name(std::string_view word) {
  const std::string normalized = normalize_name(strip_namespace(word));
  const std::size_t digits_begin =
      std::min(normalized.find_first_of("0123456789"), normalized.size());
  const std::size_t digits_end =
      std::min(normalized.find_first_not_of("0123456789", digits_begin), normalized.size());
  const std::string kind = normalized.substr(0, digits_begin);
  if (find_format(normalized)) {
    return true;
  }
  if (is_one_of(kind, "q|iq|tq|e|fe")) {
    return (digits_end == digits_begin + 1 && digits_end < normalized.size()) ||
           (digits_end == digits_begin + 2 && word.contains('_'));
  }
  return is_one_of(kind, "f|bf|fp|float|tf|xf|cf|mxfp|nvfp|i|s|u|int|uint") &&
         is_one_of(normalized.substr(digits_begin, digits_end - digits_begin), "4|6|8|16|32|64") &&
         boost::all(normalized, boost::is_alnum());
}

// A name such as "c" or "t" may look like a format or a transpose, so a column counts only if most
// of its values look like GEMM arguments.
bool could_affect_gemm(std::string_view name, const std::map<std::string, long>& values) {
  long majority = 0;
  bool differs = false;
  for (const auto& [value, count] : values) {
    const std::optional<bool> non_default = is_non_default(normalize_name(name), value);
    majority += non_default ? count : -count;
    differs = differs || non_default.value_or(false);
  }
  return majority > 0 && differs;
}

}  // namespace gemmcheck
