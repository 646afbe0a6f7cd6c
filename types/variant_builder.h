#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "types/byte_buffer.h"
#include "types/decimal.h"
#include "types/memory_claim.h"
#include "types/variant.h"

namespace freshet {

class Vector;

// Encodes one value, given in the order of its JSON text. Reuse a builder to spare allocations.
//
//   builder.BeginObject();
//   builder.AddKey("depth");
//   builder.AddNumber({125, 1});
//   builder.EndObject();
//   Variant reading = builder.Finish();
class VariantBuilder {
 public:
  // An object's member whose value is a hole is left out.
  void Add(Variant value);
  void AddNull();
  void AddBoolean(bool value);
  void AddNumber(Decimal value);
  void AddDouble(double value);
  [[gnu::always_inline]] void AddString(Text value) { AddItem(VariantKind::kString, value); }
  // A SQL value of any type; NULL is a hole, and an interval is its text.
  void AddValue(const Vector& values, size_t row);

  // Ending a container throws 54000 if it is nested too deeply or is too large.
  void BeginArray() { Begin(); }
  void EndArray();
  void BeginObject() { Begin(); }
  // Each member is a key and then a value.
  [[gnu::always_inline]] void AddKey(Text key) { CopyText(key, NewItem(key.size())); }
  // Of members with one key the last stays. Returns such a key, if there was one.
  std::optional<std::string> EndObject();

  // The value, which lasts until the next call. The builder then starts anew.
  Variant Finish();
  // Drops an unfinished value.
  void Clear();

 private:
  struct Item {
    size_t begin;
    size_t size;
  };
  struct Member {
    uint64_t start_of_key;  // Its first bytes, as a number that sorts as they do.
    size_t key;             // Among the items. The value is the next.
  };

  void Begin() { open_.push_back({items_.size(), buffer_.size()}); }
  [[gnu::always_inline]] char* NewItem(size_t size) {
    ScratchScope::Note(buffer_.size() + size + items_.size() * sizeof(Item));
    Item& item = items_.emplace_back();
    item.begin = buffer_.size();
    item.size = size;
    return buffer_.Extend(size);
  }
  [[gnu::always_inline]] void AddItem(VariantKind kind, Text body) {
    char* item = NewItem(1 + body.size());
    *item = static_cast<char>(kind);
    CopyText(body, item + 1);
  }
  Text BytesOf(Item item) const { return {buffer_.view().data() + item.begin, item.size}; }
  // Puts the innermost object's members into `members_`, as EndObject() says.
  std::optional<std::string> SortMembers();
  // Replaces the innermost open container's items by a container of `parts`, the last `count` of
  // which are values.
  void End(VariantKind kind, size_t count, std::span<const Item> parts);

  struct OpenContainer {
    size_t first_item;
    size_t first_byte;
  };

  // The finished keys and values of all open containers, one after another.
  ByteBuffer buffer_;
  std::vector<Item> items_;
  std::vector<OpenContainer> open_;
  // Scratch space.
  std::vector<Member> members_;
  std::vector<Item> parts_;
  ByteBuffer encoded_;
};

}  // namespace freshet
