#include "loading/parquet/schema.h"

#include <set>
#include <utility>

#include "loading/parquet/bytes.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace freshet::parquet {
namespace {

constexpr int kMostFieldDepth = 100;
constexpr int64_t kUuidBytes = 16;

bool HoldsBytes(Storage storage) { return storage >= Storage::kBytes; }

Type DecimalType(const SchemaElement& element) {
  if (element.precision > kMaxPrecision) {
    throw Unsupported(Concat("column ", QuotedValue(element.name), ", a DECIMAL of ",
                             element.precision, " digits,"));
  }
  if (element.precision < 1 || element.scale < 0 || element.scale > element.precision) {
    throw Damaged(
        Concat("column ", QuotedValue(element.name), " has no valid precision and scale"));
  }
  return Type::Number(static_cast<int>(element.precision), static_cast<int>(element.scale));
}

// Nothing if the meaning does not suit the storage.
std::optional<Type> TypeByMeaning(const SchemaElement& element) {
  const Storage storage = *element.storage;
  const bool is_integer = storage == Storage::kInt32 || storage == Storage::kInt64;
  const int64_t width = storage == Storage::kFixedBytes ? element.fixed_bytes : 0;
  const auto given = [](bool suits, Type type) {
    return suits ? std::optional(type) : std::nullopt;
  };
  switch (element.meaning) {
    case Meaning::kString:
    case Meaning::kEnum:
      return given(HoldsBytes(storage), TypeId::kText);
    case Meaning::kJson:
      return given(HoldsBytes(storage), TypeId::kVariant);
    case Meaning::kUuid:
      return given(width == kUuidBytes, TypeId::kText);
    case Meaning::kFloat16:
      return given(width == 2, TypeId::kFloat);
    case Meaning::kDecimal:
      return given(is_integer || HoldsBytes(storage), DecimalType(element));
    case Meaning::kDate:
      return given(is_integer, TypeId::kDate);
    case Meaning::kTime:
      return given(is_integer, TypeId::kTime);
    case Meaning::kTimestamp:
      return given(is_integer, element.is_utc ? TypeId::kTimestampLtz : TypeId::kTimestampNtz);
    case Meaning::kUnsigned:
      return given(is_integer, Type::Integer());
    case Meaning::kOnlyNull:
      return TypeId::kText;
    case Meaning::kNone:
    case Meaning::kMap:
    case Meaning::kList:
    case Meaning::kVariant:
      break;
  }
  return std::nullopt;
}

Type TypeByStorage(Storage storage, bool binary_as_text) {
  if (storage == Storage::kBoolean) return TypeId::kBoolean;
  if (storage == Storage::kInt96) return TypeId::kTimestampNtz;
  if (storage == Storage::kFloat || storage == Storage::kDouble) return TypeId::kFloat;
  if (!HoldsBytes(storage)) return Type::Integer();
  return binary_as_text ? TypeId::kText : TypeId::kBinary;
}

class SchemaBuilder {
 public:
  SchemaBuilder(const std::vector<SchemaElement>& elements, bool binary_as_text)
      : elements_(elements), binary_as_text_(binary_as_text) {}

  Schema Build() {
    schema_.columns = ReadFields(Take().children, {});
    if (next_ < elements_.size()) throw Damaged("its schema has fields outside any group");
    return std::move(schema_);
  }

 private:
  struct Levels {
    int definition = 0;
    int repetition = 0;
    int depth = 0;

    Levels Inside(const SchemaElement& element) const {
      if (depth == kMostFieldDepth) throw Damaged("its schema is nested too deeply");
      return {definition + (element.repetition == Repetition::kRequired ? 0 : 1),
              repetition + (element.repetition == Repetition::kRepeated ? 1 : 0), depth + 1};
    }
  };

  const SchemaElement& Peek(size_t ahead = 0) const {
    if (next_ + ahead >= elements_.size()) throw Damaged("its schema ends early");
    return elements_[next_ + ahead];
  }

  const SchemaElement& Take() {
    const SchemaElement& element = Peek();
    ++next_;
    if (!IsValidUtf8(element.name) || element.name.find('\0') != Text::npos) {
      throw Damaged("the name of a field is not UTF-8");
    }
    if (element.meaning == Meaning::kVariant) throw Unsupported("Parquet's VARIANT type");
    return element;
  }

  std::vector<Node> ReadFields(int64_t count, Levels levels) {
    std::vector<Node> fields;
    std::set<std::string> names;
    for (; count > 0; --count) {
      if (names.insert(fields.emplace_back(ReadField(levels)).name).second) continue;
      throw SqlError(SqlState::kBadFileFormat,
                     Concat("the file has two fields named ", QuotedValue(fields.back().name)));
    }
    return fields;
  }

  // A repeated field outside a LIST or a MAP is a list too.
  Node ReadField(Levels outer) {
    const SchemaElement& element = Take();
    const Levels levels = outer.Inside(element);
    if (element.repetition != Repetition::kRepeated) return ReadContent(element, levels);
    return Around(Node::Kind::kList, element, outer, {ReadContent(element, levels)});
  }

  // What an element that has been taken holds, apart from its own repetition.
  Node ReadContent(const SchemaElement& element, Levels levels) {
    if (element.children == 0) return ReadLeaf(element, levels);
    const bool has_entries = element.children == 1 && Peek().repetition == Repetition::kRepeated;
    if (has_entries && element.meaning == Meaning::kList) return ReadList(element, levels);
    if (has_entries && element.meaning == Meaning::kMap && Peek().children > 0 &&
        Peek().children <= 2) {
      const SchemaElement& entry = Take();
      return Around(Node::Kind::kMap, element, levels,
                    ReadFields(entry.children, levels.Inside(entry)));
    }
    return Around(Node::Kind::kObject, element, levels, ReadFields(element.children, levels));
  }

  // Older writers make the repeated field itself the element.
  Node ReadList(const SchemaElement& list, Levels levels) {
    const SchemaElement& repeated = Take();
    const bool is_element = repeated.children != 1 || Peek().repetition == Repetition::kRepeated ||
                            repeated.name == "array" || repeated.name == list.name + "_tuple";
    const Levels inner = levels.Inside(repeated);
    return Around(Node::Kind::kList, list, levels,
                  {is_element ? ReadContent(repeated, inner) : ReadField(inner)});
  }

  static Node Around(Node::Kind kind, const SchemaElement& element, Levels levels,
                     std::vector<Node> children) {
    const size_t first_leaf = children.front().first_leaf;
    const size_t end_leaf = children.back().end_leaf;
    return {kind,       element.name, levels.definition, levels.repetition + 1, std::move(children),
            first_leaf, end_leaf,     element.field_id};
  }

  Node ReadLeaf(SchemaElement element, Levels levels) {
    if (!element.storage || (element.storage == Storage::kFixedBytes &&
                             (element.fixed_bytes <= 0 || element.fixed_bytes > INT32_MAX))) {
      throw Damaged(Concat("field ", QuotedValue(element.name), " has no type"));
    }
    const std::optional<Type> by_meaning = TypeByMeaning(element);
    if (!by_meaning) element.meaning = Meaning::kNone;
    const Type type = by_meaning.value_or(TypeByStorage(*element.storage, binary_as_text_));
    schema_.leaves.push_back({element, type, levels.definition, levels.repetition});
    return {.name = element.name,
            .definition = levels.definition,
            .first_leaf = schema_.leaves.size() - 1,
            .end_leaf = schema_.leaves.size(),
            .field_id = element.field_id};
  }

  const std::vector<SchemaElement>& elements_;
  bool binary_as_text_;
  size_t next_ = 0;
  Schema schema_;
};

}  // namespace

Schema BuildSchema(const std::vector<SchemaElement>& elements, bool binary_as_text) {
  return SchemaBuilder(elements, binary_as_text).Build();
}

}  // namespace freshet::parquet
