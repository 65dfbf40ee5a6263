#include "import/external_call.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {
namespace {

bool is_set(const FieldValue& value) {
  return !std::holds_alternative<DefaultValue>(value);
}

// CUTLASS prints "1+i2" and "1+i-2", and rocblas-bench "(1: 2)".
Scalar parse_external_scalar(std::string_view text) {
  if (const std::size_t offset = text.find("+i");
      offset != text.npos && text.find_first_of("-0123456789", offset) == offset + 2) {
    return {parse_scalar(text.substr(0, offset)).re, parse_scalar(text.substr(offset + 2)).re};
  }
  if (text.starts_with('(') && text.ends_with(')') && text.find_first_of("ijIJ") == text.npos) {
    const std::vector<std::string_view> parts = split_string(text.substr(1, text.size() - 2), ':');
    const double real = parse_scalar(parts[0]).re;
    if (parts.size() != 2) {  // a spreadsheet may print a negative number in parentheses
      throw InputError(fmt::format("{0} could mean {1} or {2}; write one of those",
                                   quote_text(text), real, -real));
    }
    return {real, parse_scalar(parts[1]).re};
  }
  return parse_scalar(text);
}

// Part of a kernel's name in CUTLASS, such as "cn": c and h are conjugated layouts.
bool is_conjugated_layout(std::string_view word) {
  return word.size() == 2 && word.find_first_not_of("ntch") == word.npos &&
         word.find_first_of("ch") != word.npos;
}

}  // namespace

FieldValue& ExternalCall::get_value(std::string_view key) {
  const auto* const field = std::ranges::find(get_fields(), key, &FieldDescriptor::name);
  return field == get_fields().end() ? extra_values_[std::string(key)]
                                     : field_values_[field - get_fields().begin()];
}

void ExternalCall::set_key_value(std::string_view key, std::string_view text) {
  assignment_log_.append("\n").append(key).append("=").append(text);
  if (key == "alpha" || key == "beta" || key == "alphai" || key == "betai") {
    get_value(key) = parse_external_scalar(text);
  } else if (key.starts_with("bias") && key != "bias_stride") {
    set_bias(key, text);
  } else if (key.ends_with("type")) {
    set_type(key, text);
  } else if (key == "activation" && !find_enum_index(text, kEnumNames<ActivationFunction>)) {
    mark_skipped(fmt::format("activation is {}, and not one of {}", quote_text(text),
                             join_enum_names(kEnumNames<ActivationFunction>)));
  } else if (const auto field_index = find_field(key)) {
    field_values_[*field_index] = get_fields()[*field_index].parse(text);
  } else if (key == "ldd" || key == "stride_d") {
    get_value(key) = parse_integer(text);
  } else if (key == "transposes") {
    if (!is_transpose_pair(text)) {
      throw InputError(fmt::format("{} is not a pair of transposes, such as NT", quote_text(text)));
    }
    set_key_value("transa", text.substr(0, 1));
    set_key_value("transb", text.substr(1));
  } else if (key.ends_with("_tensor")) {
    set_tensor(key.front(), text);
  } else if (key == "cutlass_kind") {
    mark_skipped(is_one_of(text, "gemm|universal|batched|array")
                     ? ""
                     : quote_text(text) + " is not a standard GEMM");
  } else if (key == "cutlass_kernel") {
    if (std::ranges::any_of(split_string(text, '_'), is_conjugated_layout)) {
      mark_skipped("conjugation is specified only by the kernel name");
    }
  } else if (key != kIgnoredKey && !is_disabled_value(text)) {
    mark_skipped(fmt::format("gemmcheck cannot test {}", key));
  }
}

// One operand's format is stored as a uniform GemmType.
void ExternalCall::set_type(std::string_view key, std::string_view text) {
  const std::vector<std::string_view> words = split_string(text, ':');
  for (const std::string_view word : words) {
    if (!find_format(strip_namespace(word)) && is_format_name(word)) {
      mark_skipped(fmt::format("unsupported format {}", quote_text(word)));
      return;
    }
  }
  if (key != "type") {
    get_value(key) = GemmType{parse_format(strip_namespace(text))};
  } else if (!is_fp8(find_format(strip_namespace(words.back())).value_or(ElementFormat::s))) {
    get_value(key) = parse_type(strip_namespace(text));
  } else if (words.size() > 1) {
    mark_skipped(fmt::format("unsupported format {} for C", quote_text(words.back())));
  } else {
    // Another key may give C a valid format. resolve_type() checks that, once an operand has one.
    get_value(key) = GemmType{parse_format(strip_namespace(text))};
    get_value("a_type") = is_set(get_value("a_type")) ? get_value("a_type") : get_value(key);
  }
}

// "f16:row". A C that is not read is "void:row".
void ExternalCall::set_tensor(char operand, std::string_view text) {
  const std::vector<std::string_view> parts = split_string(text, ':');
  const auto layout = find_enum_index(parts.back(), kEnumNames<MatrixLayout>);
  if (parts.size() != 2 || !layout || !(is_format_name(parts[0]) || parts[0] == "void")) {
    mark_skipped(fmt::format("{} is not TYPE:row or TYPE:column", quote_text(text)));
  } else if (parts[0] != "void") {
    set_type(fmt::format("{}_type", operand), parts[0]);
    get_value(fmt::format("{}_layout", operand)) = static_cast<Index>(*layout);
  }
}

// The key "bias" gives the bias dimension, a boolean, or the bias length.
void ExternalCall::set_bias(std::string_view key, std::string_view text) {
  if (key == "bias_type") {
    bias_format_ = text;
  } else if (is_disabled_value(text) || key == "bias_vector") {
    get_value("bias") = static_cast<Index>(is_disabled_value(text) ? BiasMode::none : BiasMode::m);
  } else if (find_enum_index(text, kEnumNames<BiasMode>)) {
    get_value("bias") = static_cast<Index>(parse_enum<BiasMode>(text));
  } else if (is_one_of(text, "1|true|yes|on")) {
    get_value("bias_length") = DefaultValue();
  } else {
    get_value("bias_length") = add_error_context([&] { return parse_integer(text); },
                                                 "a bias is m, n, none, true, false or its length");
  }
}

// A case has one matrix for C and D. They may differ if C is not read.
void ExternalCall::resolve_output() {
  const auto* const beta = std::get_if<Scalar>(&get_value("beta"));
  const auto* const batch = std::get_if<Index>(&get_value("batch"));
  const auto merge_output_values = [&](FieldValue& c_value, const FieldValue& d_value,
                                       std::string_view property) {
    if ((beta == nullptr || !beta->is_zero()) && is_set(c_value) && is_set(d_value) &&
        c_value != d_value) {
      mark_skipped(fmt::format("C and D differ in their {}", property));
    }
    c_value = is_set(d_value) ? d_value : c_value;
  };
  merge_output_values(get_value("c_type"), get_value("d_type"), "type");
  merge_output_values(get_value("c_layout"), get_value("d_layout"), "layout");
  merge_output_values(get_value("ldc"), get_value("ldd"), "ld");
  merge_output_values(get_value("stridec"),
                      batch != nullptr && *batch > 1 ? get_value("stride_d") : FieldValue(),
                      "stride");
}

// An operand without an explicit format has the call's type, or else that of another operand.
// With i8 inputs, C defaults to i32.
void ExternalCall::resolve_type() {
  const std::array operand_types{get_value("a_type"), get_value("b_type"), get_value("c_type")};
  const auto* const first = std::ranges::find_if(operand_types, is_set);
  if (first == operand_types.end()) {
    return;
  }
  GemmType default_type =
      std::get<GemmType>(is_set(get_value("type")) ? get_value("type") : *first);
  default_type.c_format = !is_set(get_value("type")) && default_type.c_format == ElementFormat::i8
                              ? ElementFormat::i32
                              : default_type.c_format;
  const auto get_format_name = [&](OperandRole role) {
    const FieldValue& given = operand_types[std::to_underlying(role)];
    return to_string((is_set(given) ? std::get<GemmType>(given) : default_type).get_format(role));
  };
  try {
    get_value("type") =
        parse_type(fmt::format("{}:{}:{}", get_format_name(OperandRole::a),
                               get_format_name(OperandRole::b), get_format_name(OperandRole::c)));
  } catch (const InputError& error) {  // incompatible formats
    mark_skipped(error.what());
  }
}

void ExternalCall::resolve_bias(std::optional<BiasMode> bias_flag) {
  if (has_unresolved_bias()) {
    const FieldValue length = get_value("bias_length");
    if (is_set(length) && length != get_value("m") && length != get_value("n")) {
      throw InputError("the length of the bias is neither m nor n");
    }
    if (is_set(length) && get_value("m") != get_value("n")) {
      bias_flag = length == get_value("m") ? BiasMode::m : BiasMode::n;
    } else if (!bias_flag) {
      throw InputError("the row has a bias of unspecified dimension; give --bias m or --bias n");
    }
    get_value("bias") = static_cast<Index>(*bias_flag);
  }
  const auto* const type = std::get_if<GemmType>(&get_value("type"));
  if (is_set(get_value("bias")) &&
      get_value("bias") != FieldValue(static_cast<Index>(BiasMode::none)) && type != nullptr &&
      is_format_name(bias_format_) &&
      !is_one_of(strip_namespace(bias_format_), get_enum_names(type->c_format))) {
    mark_skipped("the bias format differs from that of C");
  }
}

// The case has C's layout, and an operand with the other layout is transposed.
void ExternalCall::resolve_layouts() {
  const FieldValue layout =
      is_set(get_value("c_layout")) ? get_value("c_layout") : static_cast<Index>(MatrixLayout::col);
  for (const auto& [layout_key, transpose] :
       {std::pair{"a_layout", "transa"}, {"b_layout", "transb"}}) {
    if (is_set(get_value(layout_key))) {
      get_value(transpose) =
          static_cast<Index>(get_value(layout_key) == layout ? TransposeMode::n : TransposeMode::t);
    }
    get_value("layout") = is_set(get_value(layout_key)) || is_set(get_value("c_layout"))
                              ? layout
                              : get_value("layout");
  }
}

// Some tools always print an imaginary part, and ignore it for the real types.
void ExternalCall::resolve_scalars() {
  const auto* const type =
      std::get_if<GemmType>(&get_value(is_set(get_value("type")) ? "type" : "a_type"));
  for (const auto& [real_key, imaginary_key] : {std::pair{"alpha", "alphai"}, {"beta", "betai"}}) {
    if (is_set(get_value(real_key)) && is_set(get_value(imaginary_key))) {
      std::get<Scalar>(get_value(real_key)).im =
          type != nullptr && !is_complex(*type) ? 0 : std::get<Scalar>(get_value(imaginary_key)).re;
    }
  }
}

FieldValues ExternalCall::resolve_fields(std::optional<BiasMode> bias_flag) {
  if (skip_reason_.empty() && !extra_values_.empty()) {
    resolve_scalars();
    resolve_output();
    resolve_type();
    resolve_layouts();
  }
  if (skip_reason_.empty()) {
    resolve_bias(bias_flag);
  }
  return field_values_;
}

}  // namespace gemmcheck
