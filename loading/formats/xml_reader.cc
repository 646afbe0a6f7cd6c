#include "loading/formats/xml_reader.h"

#include <utility>

#include "functions/scalar/xml.h"
#include "loading/formats/text_decoding.h"
#include "types/value_size.h"
#include "types/vector_builder.h"

namespace freshet {
namespace {

class XmlFileReader final : public RecordReader {
 public:
  XmlFileReader(Pieces text, const FileFormat& format) : text_(std::move(text)), format_(format) {}

  Records Next() override {
    if (!elements_) {
      elements_ =
          ReadXmlElements(WholeText(), !format_.disable_auto_convert, format_.strip_outer_element);
    }
    Records records;
    VectorBuilder values(TypeId::kVariant);
    while (!records.is_full()) {
      const std::optional<std::string> element = elements_->Next();
      records.is_last = !element;
      if (records.is_last) break;
      values.AppendValue(Value::Of(TypeId::kVariant, Text(*element)));
      ++count_;
      records.origins.push_back(
          {.line = count_, .byte_offset = count_, .index = records.count(), .is_row = true});
      records.bytes += element->size();
    }
    records.fields = {{values.View()}, values.size()};
    return records;
  }

  RecordReaderPtr SplitOff(size_t /*share_bytes*/) override { return nullptr; }
  int64_t line() const override { return 0; }

 private:
  std::string WholeText() {
    std::string whole;
    while (const std::optional<std::string> piece = text_.Next()) {
      if (piece->find(kNotText) != std::string::npos) throw NotText(format_);
      whole += *piece;
      if (whole.size() > kMaxValueBytes) {
        throw SqlError(SqlState::kLimitExceeded, "an XML file may have at most 128 MB; split it");
      }
    }
    return whole;
  }

  Pieces text_;
  const FileFormat& format_;
  std::optional<Generator<std::string>> elements_;
  int64_t count_ = 0;
};

}  // namespace

RecordReaderPtr OpenXmlReader(Pieces text, const FileFormat& format) {
  return std::make_unique<XmlFileReader>(std::move(text), format);
}

}  // namespace freshet
