// Changes of case for all of Unicode, one character to one.
#pragma once

#include <string>

#include "types/type.h"

namespace freshet {

std::string UpperCase(Text text);
std::string LowerCase(Text text);
// Upper case for the first character and each that follows a delimiter; lower case for the rest.
std::string TitleCase(Text text, Text delimiters);

}  // namespace freshet
