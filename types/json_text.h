#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// JSON text, made from whatever C++ value a writer has at hand.
class Json {
 public:
  struct Member;

  Json() = default;  // null
  Json(bool flag) : text_(flag ? "true" : "false") {}
  Json(std::integral auto number) : text_(std::to_string(number)) {}
  Json(std::string_view text);
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  template <typename T>
  Json(const std::optional<T>& maybe) : Json(maybe ? Json(*maybe) : Json()) {}

  static Json Object(std::initializer_list<Member> members);
  static Json Array(const std::vector<Json>& elements);
  // Requires: it is JSON.
  static Json Verbatim(std::string text);

  // Requires: this is an object.
  void Add(std::initializer_list<Member> members);

  std::string ToText() && { return std::move(text_); }

 private:
  std::string text_ = "null";
};

struct Json::Member {
  std::string_view key;
  Json value;
};

}  // namespace freshet
