#include "case/type.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace gemmcheck {

GemmType parse_type(std::string_view text) {
  const std::vector<std::string_view> words = split_string(text, ':');
  if (words.size() != 1 && words.size() != kMatrices.size()) {
    throw InputError(fmt::format("type {} must be one format or A:B:C formats, such as h:s:s",
                                 quote_text(text)));
  }
  const GemmType type{parse_format(words.front()), parse_format(words[words.size() / 2]),
                      parse_format(words.back())};
  const auto make_error = [&](std::string_view reason) {
    return InputError(fmt::format("{} is not a valid type: {}", quote_text(text), reason));
  };
  if (!type.is_uniform() &&
      (is_complex(type.a_format) || is_complex(type.b_format) || is_complex(type))) {
    throw make_error("c and z cannot be combined with other formats");
  }
  if (has_blocks(type.c_format)) {
    throw make_error(
        fmt::format("only A or B can have a block format, as in {}:s:s", to_string(type.c_format)));
  }
  if (is_fp8(type.c_format)) {
    throw make_error(fmt::format("only A or B can be an 8-bit float, as in {0}:{0}:s",
                                 to_string(type.c_format)));
  }
  if (is_integer(type.c_format) && !(is_integer(type.a_format) && is_integer(type.b_format))) {
    throw make_error("an integer C requires an integer A and B, as in i8:i8:i32");
  }
  return type;
}

std::string to_string(GemmType type) {
  if (type.is_uniform()) {
    return std::string(to_string(type.c_format));
  }
  return fmt::format("{}:{}:{}", to_string(type.a_format), to_string(type.b_format),
                     to_string(type.c_format));
}

}  // namespace gemmcheck
