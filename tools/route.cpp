#include "api/known_formats.h"
#include "tools/tools.h"

namespace regraft::tools {

Route route(const std::filesystem::path& input, const std::filesystem::path& output,
            std::string_view format) {
  const Format& stated = api::input_format(input, format);
  Route result{std::string(stated.dialect), std::string(stated.name)};
  const auto is_telling = [&](const Format* by_name) {
    return by_name != nullptr && by_name->dialect == stated.dialect;
  };
  if (format.empty() || output.empty() || is_telling(api::format_of(output))) return result;

  result.output_format = stated.name;
  if (const Format* by_name = api::format_of(input); output == "-" && is_telling(by_name)) {
    result.input_format = by_name->name;
  }
  return result;
}

}  // namespace regraft::tools
