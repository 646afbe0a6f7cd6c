#include "parser/grammar/postgres_tree.h"

#include <pg_query.h>
#include <simdjson.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "types/error.h"

namespace freshet {
namespace {

constexpr size_t kMaxJsonDepth = 8192;

void Fill(simdjson::dom::element element, PostgresNode& node);

void FillFields(simdjson::dom::object object, PostgresNode& node) {
  // A node of any kind is wrapped as {"Kind": {fields}}; the names of fields start in lower case.
  if (object.size() == 1 && absl::ascii_isupper(object.begin().key().front())) {
    node.kind = object.begin().key();
    object = object.begin().value().get_object().value();
  }
  node.children.reserve(object.size());
  for (const auto [key, value] : object) {
    PostgresNode& child = node.children.emplace_back();
    child.key = key;
    Fill(value, child);
  }
}

void Fill(simdjson::dom::element element, PostgresNode& node) {
  node.present = true;
  if (element.is_object()) {
    FillFields(element.get_object().value(), node);
  } else if (element.is_array()) {
    const simdjson::dom::array array = element.get_array().value();
    node.children.reserve(array.size());
    for (const simdjson::dom::element item : array) Fill(item, node.children.emplace_back());
  } else if (element.is_string()) {
    node.text = element.get_string().value();
  } else if (element.is_int64()) {
    node.number = element.get_int64().value();
  }
}

}  // namespace

const PostgresNode& PostgresNode::operator[](std::string_view field) const {
  static const PostgresNode absent;
  for (const PostgresNode& child : children) {
    if (child.key == field) return child;
  }
  return absent;
}

PostgresResult RunPostgresGrammar(const std::string& text) {
  const PgQueryParseResult parsed = pg_query_parse(text.c_str());
  const absl::Cleanup release = [&] { pg_query_free_parse_result(parsed); };
  PostgresResult result;
  if (parsed.error != nullptr) {
    const std::string message = parsed.error->message;
    result.failure = {message, static_cast<size_t>(std::max(parsed.error->cursorpos - 1, 0)),
                      message.starts_with("memory exhausted")};
    return result;
  }
  const size_t size = std::strlen(parsed.parse_tree);
  simdjson::dom::parser parser;
  if (parser.allocate(size, kMaxJsonDepth) != simdjson::SUCCESS) throw std::bad_alloc();
  const auto document = parser.parse(parsed.parse_tree, size);
  if (document.error() == simdjson::DEPTH_ERROR) {
    result.failure = {.is_too_deep = true};
    return result;
  }
  FRESHET_CHECK(document.error() == simdjson::SUCCESS);
  Fill(document["stmts"].at(0)["stmt"].value(), result.statement);
  return result;
}

}  // namespace freshet
