#include "parser/lowering/lowered_text.h"

#include <algorithm>

#include "types/strings.h"

namespace freshet {
namespace {

// libpg_query survives 10,000 levels on a stack of 8 MB. This is more than kMaxNestingDepth since
// a chain of UNIONs is deep in its tree but flat in ours.
constexpr int kMaxGrammarDepth = 5000;

// An upper bound on the height of the tree between one pair of brackets.
struct Height {
  int chained = 0;    // Operators that may each add a level across the whole range.
  int operators = 0;  // Operators in the present list item.
  int longest_item = 0;
  int highest_child = 0;

  int Total() const { return 1 + chained + std::max(longest_item, operators) + highest_child; }
};

bool SeparatesItems(std::string_view piece) {
  return piece == "," || piece == "and" || piece == "or" || piece == "when" || piece == "select";
}

bool ChainsItems(std::string_view piece) {
  return piece.starts_with("union") || piece.starts_with("except") ||
         piece.starts_with("intersect") || piece.ends_with("join") || piece.ends_with("between");
}

}  // namespace

void LoweredText::Add(std::string_view text, const Token& origin) {
  pieces_.push_back({text, &origin});
}

void LoweredText::Insert(size_t position, std::string_view text, const Token& origin) {
  pieces_.insert(pieces_.begin() + static_cast<ptrdiff_t>(position), {text, &origin});
}

void LoweredText::AddIndexed(std::string_view letter, size_t index, const Token& origin) {
  pieces_.push_back({letter, &origin, static_cast<int64_t>(index)});
}

void LoweredText::AddName(ast::ObjectName name, const Token& origin) {
  AddIndexed("n", names.size(), origin);
  names.push_back(std::move(name));
}

void LoweredText::AddLeaf(ast::ExprPtr leaf, const Token& origin) {
  leaves.push_back(std::move(leaf));
  AddIndexed("$", leaves.size(), origin);
}

void LoweredText::AddCast(ast::Cast cast, const Token& origin) {
  Add("::", origin);
  AddIndexed("c", casts.size(), origin);
  casts.push_back(std::move(cast));
}

void LoweredText::AddRows(ast::Values rows, const Token& origin) {
  AddIndexed("r", literal_rows.size(), origin);
  literal_rows.push_back(std::move(rows));
}

void LoweredText::AddTable(ast::FromItem table, const Token& origin) {
  AddIndexed("t", tables.size(), origin);
  tables.push_back(std::move(table));
}

void LoweredText::AddTableClause(TableClause clause, const Token& origin) {
  Add("cross join", origin);
  AddIndexed("p", clauses.size(), origin);
  clauses.push_back(std::move(clause));
}

void LoweredText::CheckDepth() const {
  if (pieces_.size() < kMaxGrammarDepth) return;
  std::vector<Height> open(1);
  for (const Piece& piece : pieces_) {
    if (piece.index >= 0) continue;
    if (piece.text == "(" || piece.text == "case") {
      open.emplace_back();
    } else if ((piece.text == ")" || piece.text == "end") && open.size() > 1) {
      const int child = open.back().Total();
      open.pop_back();
      open.back().highest_child = std::max(open.back().highest_child, child);
    } else if (SeparatesItems(piece.text)) {
      open.back().longest_item = std::max(open.back().longest_item, open.back().operators);
      open.back().operators = 0;
    } else {
      ++(ChainsItems(piece.text) ? open.back().chained : open.back().operators);
    }
    if (open.back().Total() + std::ssize(open) > kMaxGrammarDepth) {
      throw NestedTooDeeply(piece.origin->offset);
    }
  }
}

std::string LoweredText::Render() {
  CheckDepth();
  std::string text;
  for (Piece& piece : pieces_) {
    piece.location = text.size();
    text += piece.text;
    if (piece.index >= 0) absl::StrAppend(&text, piece.index);
    text += ' ';
  }
  return text;
}

const Token* LoweredText::FindDangling(std::string_view keyword) const {
  const auto found =
      std::ranges::adjacent_find(pieces_, [&](const Piece& piece, const Piece& next) {
        return piece.text == keyword &&
               (next.text.empty() || next.text == "," || next.text == ")" || next.text == "from");
      });
  return found == pieces_.end() ? nullptr : found->origin;
}

const Token& LoweredText::OriginAt(size_t location) const {
  return *std::prev(std::ranges::upper_bound(pieces_, location, {}, &Piece::location))->origin;
}

}  // namespace freshet
