#include "harness/cases.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

#include "case/io/text.hpp"

namespace gemmcheck {

std::ostream& operator<<(std::ostream& stream, const Case& test_case) {
  return stream << format_case_line(test_case);
}

namespace test {
namespace {

Index draw_index(Index max_value) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Index>(0, max_value + 1));
}

FieldValue draw_field_value(const FieldDescriptor& field, Index max_value, bool complex) {
  constexpr double kScalarComponents[] = {2, 0, -0.0, 1, -1, 0.5, -3, 0.1, 1e-3};
  constexpr std::string_view kOtherTypes[] = {"bf16", "h:s:s", "bf16:d:s", "i8:i8:i32", "i8:s:h"};
  const auto draw_component = [&] {
    return kScalarComponents[draw_index(std::size(kScalarComponents) - 1)];
  };
  if (field.kind != FieldDescriptor::ValueKind::size && field.name != "type" &&
      draw_index(2) == 0) {
    return DefaultValue{};
  }
  switch (field.kind) {
    case FieldDescriptor::ValueKind::type:
      return draw_index(3) == 0 ? parse_type(kOtherTypes[draw_index(std::size(kOtherTypes) - 1)])
                                : kBlasTypes[draw_index(kBlasTypes.size() - 1)];
    case FieldDescriptor::ValueKind::enumeration:
      return draw_index(std::ssize(field.enum_names) - 1);
    case FieldDescriptor::ValueKind::size: return draw_index(max_value);
    case FieldDescriptor::ValueKind::scalar:
      return Scalar{draw_component(), complex ? draw_component() : 0};
    case FieldDescriptor::ValueKind::path_name: return PathName("some-path-1");
    default:
      return field.get_padding_base                   ? FieldValue(RelativePadding{draw_index(17)})
             : field.name == "batch"                  ? 1 + draw_index(2)
             : field.name == "schedule"               ? 0  // others need the strict device
             : field.name == "experts"                ? std::max<Index>(0, draw_index(8) - 4)
             : field.column_set == ColumnSet::grouped ? 1 + draw_index(1)
                                                      : draw_index(17);
  }
}

Case draw_valid_case(Index max_value) {
  FieldValues settings;
  for (std::size_t field_index = 0; field_index < kFieldCount; ++field_index) {
    settings[field_index] = draw_field_value(get_fields()[field_index], max_value,
                                             is_complex(resolve_case(settings).type));
  }
  for (const auto& [count, share] :
       {std::pair{FieldId::batch, FieldId::share}, {FieldId::batch2, FieldId::share2}}) {
    const Case drawn = resolve_case(settings);
    settings[get_field_index(count)] =
        get_variable_value(drawn, count) * get_variable_value(drawn, share);
  }
  Case test_case = resolve_case(settings);
  if (test_case.experts > 0) {
    test_case.share = test_case.share2 = 1;
  }
  if (validate_case(test_case)) {
    test_case.data = DataKind::real;
    test_case.terms = 0;
    test_case.scenario = CallScenario::plain;
  }
  return test_case;
}

}  // namespace

void check_property(int count, Index max_value, const std::function<bool(const Case&)>& property) {
  const auto assert_property = [&] {
    const Case test_case = draw_valid_case(max_value);
    RC_PRE(!validate_case(test_case));
    RC_LOG() << test_case;
    RC_ASSERT(property(test_case));
  };
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = count;
  rc::detail::TestListenerAdapter silent;
  const auto result =
      rc::detail::checkProperty(rc::detail::toProperty(assert_property), {}, parameters, silent);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace test
}  // namespace gemmcheck
