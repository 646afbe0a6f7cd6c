// An object as a stored record: its fields in order of declaration, with SQL as text and the kind
// by its name.
#pragma once

#include <string>
#include <string_view>

#include "catalog/object.h"

namespace freshet {

std::string EncodeObject(const Object& object);
Object DecodeObject(std::string_view bytes);

}  // namespace freshet
