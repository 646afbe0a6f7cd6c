#include "loading/copy_options.h"

#include <algorithm>

#include "loading/options.h"
#include "types/strings.h"

namespace freshet {
namespace {

constexpr std::string_view kSupported[] = {"file_format", "files", "force", "load_uncertain_files",
                                           "pattern"};

// These may only be given their default, if they have one.
struct FixedOption {
  std::string_view name;
  std::optional<std::string_view> default_value;
};

constexpr FixedOption kFixed[] = {
    {"credentials"},
    {"encryption"},
    {"enforce_length", "true"},
    {"include_metadata"},
    {"match_by_column_name", "none"},
    {"on_error", "abort_statement"},
    {"purge", "false"},
    {"return_failed_only", "false"},
    {"size_limit", "null"},
    {"storage_integration"},
    {"truncatecolumns", "false"},
    {"validation_mode"},
};

}  // namespace

void CheckCopyOptions(const ast::Options& options) {
  for (const ast::Option& option : options) {
    if (std::ranges::count(kSupported, option.name) > 0) continue;
    const auto* fixed = std::ranges::find(kFixed, option.name, &FixedOption::name);
    if (fixed == std::end(kFixed)) throw UnknownOption(option, "COPY INTO");
    // Such a value may be a secret, so it is not quoted.
    if (!fixed->default_value) throw Unsupported(ToUpper(option.name)).At(option.offset);
    if (!EqualsIgnoreCase(option.AsText(), *fixed->default_value)) throw UnsupportedValue(option);
  }
}

}  // namespace freshet
