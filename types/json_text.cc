#include "types/json_text.h"

#include "types/json.h"

namespace freshet {

Json::Json(std::string_view text) : text_() { AppendJsonString(text, text_); }

Json Json::Verbatim(std::string text) {
  Json json;
  json.text_ = std::move(text);
  return json;
}

Json Json::Object(std::initializer_list<Member> members) {
  Json object = Verbatim("{}");
  object.Add(members);
  return object;
}

Json Json::Array(const std::vector<Json>& elements) {
  std::string text = "[";
  for (const Json& element : elements)
    text.append(text.size() > 1 ? "," : "").append(element.text_);
  return Verbatim(text + "]");
}

void Json::Add(std::initializer_list<Member> members) {
  text_.pop_back();
  for (const auto& [key, value] : members) {
    if (text_.size() > 1) text_ += ',';
    AppendJsonString(key, text_);
    text_.append(":").append(value.text_);
  }
  text_ += '}';
}

}  // namespace freshet
