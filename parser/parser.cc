#include "parser/parser.h"

#include "absl/strings/str_replace.h"
#include "parser/front/front.h"
#include "parser/grammar/grammar.h"
#include "parser/tokens/lexer.h"
#include "parser/tokens/option_syntax.h"
#include "parser/tokens/type_syntax.h"
#include "types/strings.h"

namespace freshet {
namespace {

// The variables in IDENTIFIER($name) and TABLE($name).
std::vector<const Token*> NamingVariables(const StatementTokens& statement) {
  std::vector<const Token*> variables;
  const std::vector<Token>& tokens = statement.tokens;
  for (size_t i = 2; i < tokens.size(); ++i) {
    if (tokens[i].kind == TokenKind::kVariable && tokens[i - 1].Is("(") &&
        (tokens[i - 2].Is("identifier") || tokens[i - 2].Is("table"))) {
      variables.push_back(&tokens[i]);
    }
  }
  return variables;
}

ast::StatementPtr WithText(NewStatement statement, const Cursor& range) {
  statement->text = range.Text();
  statement->offset = range.offset();
  return statement;
}

SqlError BackslashWarning(size_t offset) {
  return SqlError(SqlState::kWarning, "a backslash in a string is an ordinary character")
      .Hint("For Snowflake's escapes, run SET standard_conforming_strings = off.")
      .At(offset);
}

// Applies `read` to a text that must hold one thing, and nothing after it.
template <typename Read>
auto ParseWhole(std::string_view text, const ParseOptions& options, Read read) {
  Lexer lexer(text, options);
  StatementTokens statement = lexer.NextStatement();
  Cursor cursor(statement);
  auto result = read(cursor);
  cursor.ExpectEnd();
  if (!lexer.AtEnd()) {
    StatementTokens rest = lexer.NextStatement();
    Cursor(rest).ExpectEnd();
  }
  return result;
}

}  // namespace

ParsedScript ParseScript(std::string_view text, const ParseOptions& options) {
  ParsedScript script;
  for (Lexer lexer(text, options); !lexer.AtEnd();) {
    StatementTokens tokens = lexer.NextStatement();
    const Cursor range(tokens);
    if (range.AtEnd()) continue;
    try {
      script.statements.push_back(NamingVariables(tokens).empty()
                                      ? ReadStatement(range)
                                      : WithText(std::make_shared<ast::NamedByVariable>(), range));
    } catch (const SqlError& error) {
      if (error.state() != SqlState::kFeatureNotSupported) throw;
      script.statements.push_back(
          WithText(std::make_shared<ast::UnsupportedStatement>(error), range));
      break;
    }
    script.parameter_count = std::max(script.parameter_count, tokens.parameter_count);
    if (tokens.suspect_backslash && !script.backslash_warning) {
      script.backslash_warning = BackslashWarning(*tokens.suspect_backslash);
    }
  }
  return script;
}

ast::StatementPtr ResolveVariableNames(const ast::NamedByVariable& statement,
                                       const VariableText& variable_text,
                                       const ParseOptions& options) {
  const StatementTokens tokens = Lexer(statement.text, options).NextStatement();
  // The blanks keep offsets near those of the script.
  std::string text(statement.offset, ' ');
  size_t copied = 0;
  for (const Token* variable : NamingVariables(tokens)) {
    const std::string name =
        absl::StrReplaceAll(variable_text(variable->text), {{"'", "''"}, {"\\", "\\\\"}});
    const char* prefix = name.find('\\') == std::string::npos ? "'" : "E'";
    absl::StrAppend(&text, statement.text.substr(copied, variable->offset - copied), prefix, name,
                    "'");
    copied = variable->end;
  }
  text += statement.text.substr(copied);
  return ParseWhole(text, options, [](Cursor& cursor) { return ReadStatement(cursor.ReadRest()); });
}

ast::QueryPtr ParseQuery(std::string_view text, const ParseOptions& options) {
  return ParseWhole(text, options, [](Cursor& cursor) { return ReadQuery(cursor.ReadRest()); });
}

ast::ExprPtr ParseExpression(std::string_view text, const ParseOptions& options) {
  return ParseWhole(text, options,
                    [](Cursor& cursor) { return ReadExpression(cursor.ReadRest()); });
}

ast::TypeName ParseTypeName(std::string_view text) { return ParseWhole(text, {}, ReadTypeName); }

ast::ObjectName ParseObjectName(std::string_view text) {
  try {
    return ParseWhole(text, {}, [](Cursor& cursor) {
      if (cursor.Peek(1).Is("(")) throw cursor.SyntaxError();
      return cursor.ReadObjectName();
    });
  } catch (const SqlError&) {
    throw SqlError(SqlState::kSyntaxError, Concat(Quoted(text), " is not a valid name"));
  }
}

ast::Options ParseOptionList(std::string_view text, const ParseOptions& options) {
  return ParseWhole(text, options, ReadOptions);
}

}  // namespace freshet
