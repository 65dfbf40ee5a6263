#include "json/bindings.hpp"

#include "case/fields.hpp"
#include "formats/blocks/registry.hpp"

namespace gemmcheck {
namespace {

template <typename AnyVerdict, typename Visit>
void for_each_optional_member(AnyVerdict& verdict, Visit visit) {
  auto& [outcome, summary, detail, cause, samples, map, error_ratio, kernels, wrong_count,
         judgement, sparse_terms, has_peaks, is_cut_short, output] = verdict;
  visit("summary", summary);
  visit("detail", detail);
  visit("cause", cause);
  visit("samples", samples);
  visit("map", map);
  visit("error_ratio", error_ratio);
  visit("kernels", kernels);
  visit("wrong_count", wrong_count);
  visit("judgement", judgement);
  visit("terms", sparse_terms);
  visit("peaks", has_peaks);
  visit("cut_short", is_cut_short);
  visit("output", output);
}

}  // namespace

using nlohmann::json;

void to_json(json& output, GemmType type) {
  output = to_string(type);
}

void from_json(const json& input, GemmType& type) {
  type = parse_type(input.get_ref<const std::string&>());
}

void to_json(json& output, Scalar scalar) {
  output = format_scalar(scalar);
}

void from_json(const json& input, Scalar& scalar) {
  scalar = parse_scalar(input.get_ref<const std::string&>());
}

void to_json(json& output, const Expression& expression) {
  output = {{"text", expression.get_text()},
            {"line", expression.get_location().prefix},
            {"column", expression.get_location().column},
            {"constants", expression.get_constants()}};
}

void from_json(const json& input, Expression& expression) {
  expression =
      Expression(input.at("text").get<std::string>(), {input.at("line"), input.at("column")},
                 input.at("constants").get<ConstantMap>());
}

GEMMCHECK_JSON(Shape, m, n, k)
GEMMCHECK_JSON(KernelPath, type, name, is_automatic, kernels, weight)
GEMMCHECK_JSON(DispatchThreshold, type, below, above, path)
GEMMCHECK_JSON(TunableParameter, name, value, default_value, choices, type, path)
GEMMCHECK_JSON(ScratchSpec, name, pixel, width, height, backing_name)
GEMMCHECK_JSON(ValueRange, role, field, min_value, max_value)
GEMMCHECK_JSON(NumericTraits, half_accumulator, accumulator, input_rounding, scalar_formats,
               zero_scalars, non_finite, flushes_subnormals, flushes_float_subnormals, rounding,
               ranges)
GEMMCHECK_JSON(SizeLimits, max_arguments, max_matrix_length, max_matrix_bytes, max_buffer_length,
               max_buffer_bytes, max_image_width, max_image_height, max_view_pixels, launch_notices)
GEMMCHECK_JSON(GemmInterface, types, unavailable_types, batched_types, supports_grouped_batches,
               layouts, transa, transb, supports_empty_sizes, fixed_fields, conditions, fixed_alpha,
               fixed_beta, biases, activations, buffers, scenarios, supports_out_of_order, scratch,
               tail_padding)
GEMMCHECK_JSON(PlannerHints, paths, thresholds, parameters, target_profiles, sub_group_size,
               build_options, variants, global_sizes)
GEMMCHECK_JSON(Capabilities, interface, numerics, limits, hints)

void to_json(json& output, const TargetIdentity& identity) {
  const auto& [implementation, device, platform, driver, simulator, content, formats] = identity;
  output = {{"implementation", implementation},
            {"device", device},
            {"platform", platform},
            {"driver", driver},
            {"simulator", simulator},
            {"content", content}};
  if (!formats.empty()) {
    output["formats"] = formats;
  }
}

void from_json(const json& input, TargetIdentity& identity) {
  identity = {input.at("implementation"),
              input.at("device"),
              input.at("platform"),
              input.at("driver"),
              input.value("simulator", ""),
              input.value("content", ""),
              input.value("formats", FormatDefinitions())};
  for (const auto& [name, text] : identity.formats) {
    define_format(name, text);  // since subsequent cases reference the format
  }
}

void to_json(json& output, const LoadedTarget& target) {
  output = json::array({static_cast<const TargetIdentity&>(target), target.capabilities,
                        target.is_strict, target.is_cpu, target.is_host_function});
}

void from_json(const json& input, LoadedTarget& target) {
  target = {input.at(0).get<TargetIdentity>(), input.at(1), input.at(2), input.at(3), input.at(4)};
}

// A launch has hundreds of conditions and loops, so each is an array without keys.
void to_json(json& output, const ConditionCoverage& condition) {
  const auto& [was_false, was_true, left, right, modulus] = condition;
  output = {was_false, was_true, left, right, modulus};
}

void from_json(const json& input, ConditionCoverage& condition) {
  auto& [was_false, was_true, left, right, modulus] = condition;
  std::tie(was_false, was_true, left, right, modulus) =
      input.get<std::tuple<bool, bool, Index, Index, Index>>();
}

void to_json(json& output, const LoopCoverage& loop) {
  const auto& [trip_count, condition_index, is_cooperative] = loop;
  output = {trip_count, condition_index, is_cooperative};
}

void from_json(const json& input, LoopCoverage& loop) {
  auto& [trip_count, condition_index, is_cooperative] = loop;
  std::tie(trip_count, condition_index, is_cooperative) =
      input.get<std::tuple<Index, Index, bool>>();
}

void to_json(json& output, const LaunchCoverage& launch) {
  const auto& [code_digest, sub_group_size, range, seconds, conditions, loops, source_digest] =
      launch;
  output = {code_digest, sub_group_size, range, seconds, conditions, loops, source_digest};
}

void from_json(const json& input, LaunchCoverage& launch) {
  launch = {.code_digest = input.at(0),
            .sub_group_size = input.at(1),
            .range = input.at(2),
            .seconds = input.at(3),
            .conditions = input.at(4),
            .loops = input.at(5),
            .source_digest = input.at(6)};
}

void to_json(json& output, const Case& test_case) {
  for (const FieldDescriptor& field : get_fields()) {
    const FieldValue value = field.get(test_case);
    const auto* const number = std::get_if<Index>(&value);
    output.push_back(number != nullptr ? json(*number) : json(field.format_value(test_case)));
  }
}

void from_json(const json& input, Case& test_case) {
  for (std::size_t index = 0; index < kFieldCount; ++index) {
    const FieldDescriptor& field = get_fields()[index];
    const json& value = input.at(index);
    field.set(test_case, value.is_number() ? FieldValue(value.get<Index>())
                                           : field.parse(value.get_ref<const std::string&>()));
  }
}

void to_json(nlohmann::json& output, const Verdict& verdict) {
  output["outcome"] = verdict.outcome;
  if (verdict.comparison_mode == ComparisonMode::needs_sparse) {
    output["sparse"] = true;  // the only comparison mode that release 0.2 journals record
  }
  for_each_optional_member(verdict, [&]<typename Member>(const char* name, const Member& member) {
    if (member != Member{}) {
      output[name] = member;
    }
  });
}

void from_json(const nlohmann::json& input, Verdict& verdict) {
  verdict = {.outcome = input.at("outcome"),
             .comparison_mode = input.value("sparse", false) ? ComparisonMode::needs_sparse
                                                             : ComparisonMode::exact};
  for_each_optional_member(verdict, [&](const char* name, auto& member) {
    if (const auto found = input.find(name); found != input.end()) {
      found->get_to(member);
    }
  });
}

}  // namespace gemmcheck
