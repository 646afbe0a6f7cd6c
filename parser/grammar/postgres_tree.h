// The only door to libpg_query.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// A value of libpg_query's JSON output, whose fields are those of PostgreSQL's parsenodes.h.
struct PostgresNode {
  // The field of that name, or an absent node. libpg_query leaves out false, 0 and empty lists.
  const PostgresNode& operator[](std::string_view field) const;
  explicit operator bool() const { return present; }

  bool present = false;
  std::string key;   // Its name in the parent.
  std::string kind;  // Such as "FuncCall"; empty where the field's type settles it.
  std::string text;
  int64_t number = 0;
  std::vector<PostgresNode> children;  // Fields or elements.
};

struct PostgresResult {
  struct Failure {
    std::string message;
    size_t location = 0;
    bool is_too_deep = false;
  };

  PostgresNode statement;
  std::optional<Failure> failure;
};

// Requires: `text` is ASCII and holds exactly one statement.
PostgresResult RunPostgresGrammar(const std::string& text);

}  // namespace freshet
