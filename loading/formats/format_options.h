// Snowflake's file format options.
#pragma once

#include <string>
#include <vector>

#include "loading/formats/file_format.h"
#include "parser/ast/statement.h"

namespace freshet {

// Whether a format of some type has an option of this lower-case name.
bool IsFormatOption(std::string_view name);
// Throws for an unknown option or a bad value. It lets pass a format that Freshet cannot read, so
// that a script may define one.
void CheckFormatOptions(const ast::Options& options);
// The same, but such a format is 0A000.
FileFormat FormatOf(const ast::Options& options);

// In upper case: CSV, JSON, PARQUET and so on.
std::string FormatTypeOf(const ast::Options& options);

struct FormatProperty {
  std::string name;
  std::string type;
  std::string value;
  std::string default_value;
};

// Every option that a format of this type has, for DESCRIBE.
std::vector<FormatProperty> FormatProperties(const ast::Options& options);

}  // namespace freshet
