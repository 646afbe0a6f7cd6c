#include "parser/grammar/tree_reader.h"

#include "absl/strings/numbers.h"
#include "types/strings.h"

namespace freshet {

TreeReader::Descent::Descent(TreeReader& reader, size_t offset) : reader_(reader) {
  if (reader.depth_left_ == 0) throw NestedTooDeeply(offset);
  --reader.depth_left_;
}

size_t TreeReader::Offset(const Node& node) const {
  return text_.OriginAt(std::max<int64_t>(node["location"].number, 0)).offset;
}

SqlError TreeReader::Misplaced(const Node& node) const {
  return SqlError(SqlState::kSyntaxError, "syntax error: this cannot stand here").At(Offset(node));
}

std::optional<size_t> TreeReader::Index(char letter, const Node& word) {
  size_t index = 0;
  if (!word.text.starts_with(letter) || !absl::SimpleAtoi(word.text.substr(1), &index)) {
    return std::nullopt;
  }
  return index;
}

const PostgresNode& TreeReader::LastWord(const Node& list) {
  return list.children.empty() ? list["sval"] : list.children.back()["sval"];
}

bool TreeReader::IsMarker(const Node& node, std::string_view marker) {
  return LastWord(node[node.kind == "FuncCall" ? "funcname" : "fields"]).text == marker;
}

const ast::ObjectName& TreeReader::Name(const Node& word) const {
  const std::optional<size_t> index = Index('n', word);
  if (!index) {
    // The grammar takes most keywords for an alias, as in `SELECT a AND FROM t`.
    SqlError error(SqlState::kSyntaxError, Concat("syntax error at or near ", Quoted(word.text)));
    const Token* keyword = text_.FindDangling(word.text);
    throw keyword != nullptr ? error.At(keyword->offset) : error;
  }
  return text_.names[*index];
}

ast::Identifier TreeReader::Identifier(const Node& word) const {
  const ast::ObjectName& name = Name(word);
  if (name.parts.size() > 1) {
    throw SqlError(SqlState::kSyntaxError,
                   Concat("syntax error: the name ", Quoted(name.ToString()), " cannot have a dot"))
        .At(name.offset());
  }
  return name.last();
}

std::vector<ast::Identifier> TreeReader::Identifiers(const Node& list) const {
  std::vector<ast::Identifier> names;
  for (const Node& item : list.children) names.push_back(Identifier(item["sval"]));
  return names;
}

ast::ExprPtr NegateIf(bool negated, ast::ExprPtr expr) {
  if (!negated) return expr;
  const size_t offset = expr->offset;
  return ast::MakeExpr(ast::Logical{ast::Logical::Kind::kNot, {std::move(expr)}}, offset);
}

}  // namespace freshet
