#include "parser/type_names.h"

#include "types/collation.h"
#include "types/error.h"
#include "types/strings.h"

namespace freshet {
namespace {

// What may follow a name in parentheses.
enum class Arguments : uint8_t { kNone, kIgnored, kLength, kFractionDigits, kPrecisionAndScale };

struct TypeFamily {
  std::string_view names;  // Each between spaces.
  Type type;
  Arguments arguments = Arguments::kNone;
};

constexpr TypeFamily kFamilies[] = {
    {" int integer bigint smallint tinyint byteint int2 int4 int8 oid ", Type::Integer()},
    {" long ", Type::Integer(19)},
    {" number decimal numeric dec ", Type::Integer(), Arguments::kPrecisionAndScale},
    {" varchar string text nvarchar varchar2 nvarchar2 bpchar ", TypeId::kText, Arguments::kLength},
    {" char character nchar ", Type::Varchar(1), Arguments::kLength},
    {" name ", TypeId::kText},
    {" uuid ", Type::Varchar(36)},
    {" float float4 float8 real double ", TypeId::kFloat, Arguments::kIgnored},
    {" boolean bool ", TypeId::kBoolean},
    {" binary varbinary bytea ", TypeId::kBinary, Arguments::kLength},
    {" date ", TypeId::kDate},
    {" time ", TypeId::kTime, Arguments::kFractionDigits},
    {" timestamp timestamp_ntz timestampntz datetime ", TypeId::kTimestampNtz,
     Arguments::kFractionDigits},
    {" timestamp_ltz timestampltz ", TypeId::kTimestampLtz, Arguments::kFractionDigits},
    {" timestamp_tz timestamptz ", TypeId::kTimestampTz, Arguments::kFractionDigits},
    {" interval ", TypeId::kInterval},
    {" variant json jsonb ", TypeId::kVariant},
    {" object ", TypeId::kObject},
    {" array ", TypeId::kArray},
};

constexpr std::pair<std::string_view, Flavor> kCatalogTypes[] = {
    {"name", Flavor::kName},         {"oid", Flavor::kOid},
    {"regclass", Flavor::kRegClass}, {"regnamespace", Flavor::kRegNamespace},
    {"regproc", Flavor::kRegProc},   {"regprocedure", Flavor::kRegProc},
    {"regtype", Flavor::kRegType},
};

constexpr std::string_view kUnsupportedNames =
    " geography geometry vector map file time_tz timetz regclass regtype regproc regnamespace ";

// The most digits that always fit a client's int8.
constexpr int kMaxIntegerPrecision = 18;

// PostgreSQL's NUMERIC has no fixed scale. A column needs one, so it gets this generous one.
constexpr int kUnconstrainedScale = 12;

SqlError InvalidArguments(const ast::TypeName& name, std::string_view rule) {
  return SqlError(SqlState::kInvalidParameter, Concat("type ", ToUpper(name.name), " ", rule))
      .At(name.offset);
}

Type NumberType(const ast::TypeName& name, Dialect dialect) {
  if (name.arguments.empty()) {
    if (!IsBareDecimal(name) || dialect == Dialect::kSnowflake) return Type::Integer();
    return Type::Number(kMaxPrecision, kUnconstrainedScale);
  }
  const int precision = name.arguments[0];
  const int scale = name.arguments.size() > 1 ? name.arguments[1] : 0;
  if (name.arguments.size() > 2 || precision < 1 || precision > kMaxPrecision || scale < 0 ||
      scale > precision) {
    throw InvalidArguments(name, "takes a precision from 1 to 38, and a scale no larger");
  }
  const bool is_integer =
      scale == 0 && precision <= kMaxIntegerPrecision && dialect == Dialect::kSnowflake;
  return is_integer ? Type::Integer(precision) : Type::Number(precision, scale);
}

Type ApplyArguments(const TypeFamily& family, const ast::TypeName& name, Dialect dialect) {
  Type type = family.type;
  switch (family.arguments) {
    case Arguments::kNone:
      if (!name.arguments.empty()) throw InvalidArguments(name, "takes no arguments");
      break;
    case Arguments::kIgnored:
      if (name.arguments.size() > 1) throw InvalidArguments(name, "takes one precision");
      break;
    case Arguments::kLength:
      if (name.arguments.empty()) break;
      if (name.arguments.size() > 1 || name.arguments[0] < 1) {
        throw InvalidArguments(name, "takes one length of at least 1");
      }
      type.length = name.arguments[0];
      break;
    case Arguments::kFractionDigits:
      if (name.arguments.empty()) break;
      if (name.arguments.size() > 1 || name.arguments[0] < 0 ||
          name.arguments[0] > kMaxFractionDigits) {
        throw InvalidArguments(name, "takes one precision from 0 to 9");
      }
      return Type::Time(type.id, name.arguments[0]);
    case Arguments::kPrecisionAndScale:
      return NumberType(name, dialect);
  }
  return type;
}

Type ApplyCollation(Type type, const ast::TypeName& name) {
  if (!name.collation) return type;
  if (type.id != TypeId::kText) throw InvalidArguments(name, "takes no collation");
  type.collation = Collation::Intern(*name.collation);
  return type;
}

}  // namespace

Type ResolveCastType(ast::TypeName name, Dialect dialect) {
  if (std::exchange(name.is_array, false)) return Type::ArrayOf(ResolveCastType(name, dialect));
  for (const auto& [word, flavor] : kCatalogTypes) {
    if (word == name.name && name.arguments.empty() && !name.collation) return Type::Of(flavor);
  }
  return ResolveType(name, dialect);
}

Type ResolveType(const ast::TypeName& name, Dialect dialect) {
  if (name.is_array) {
    throw Unsupported("a PostgreSQL array outside a query").Hint("Use ARRAY.").At(name.offset);
  }
  const std::string key = Concat(" ", name.name, " ");
  const bool is_one_word = name.name.find(' ') == std::string::npos;
  for (const TypeFamily& family : kFamilies) {
    if (is_one_word && family.names.find(key) != std::string_view::npos) {
      return ApplyCollation(ApplyArguments(family, name, dialect), name);
    }
  }
  if (kUnsupportedNames.find(key) != std::string_view::npos) {
    throw Unsupported(Concat("the type ", ToUpper(name.name))).At(name.offset);
  }
  throw SqlError(SqlState::kUndefinedObject, Concat("type ", Quoted(name.name), " does not exist"))
      .At(name.offset);
}

bool IsBareDecimal(const ast::TypeName& name) {
  return name.arguments.empty() &&
         (name.name == "numeric" || name.name == "decimal" || name.name == "dec");
}

}  // namespace freshet
