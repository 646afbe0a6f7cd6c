#include "loading/formats/record_reader.h"

#include "loading/formats/csv_reader.h"
#include "loading/formats/json_reader.h"
#include "loading/formats/text_decoding.h"
#include "types/strings.h"

namespace freshet {

SqlError RecordFault::In(std::string_view file) const {
  std::string message = Concat(file, ", line ", origin.line, ": ", error.message());
  if (origin.has_quote_as_data) {
    message += "; if fields are quoted, set FIELD_OPTIONALLY_ENCLOSED_BY = '\"'";
  }
  if (origin.has_escaped_delimiter) {
    message += "; an escape swallowed a delimiter, which ESCAPE_UNENCLOSED_FIELD = NONE prevents";
  }
  if (origin.may_be_header) message += "; if this line is a title or a header, raise SKIP_HEADER";
  return SqlError(error.state(), std::move(message)).Detail(error.detail()).Hint(error.hint());
}

RecordReaderPtr OpenReader(Pieces bytes, const FileFormat& format,
                           const std::vector<Field>& columns) {
  Pieces text = DecodeText(std::move(bytes), format);
  switch (format.kind) {
    case FileFormat::Kind::kCsv:
      return OpenCsvReader(std::move(text), format, columns);
    case FileFormat::Kind::kJson:
      return OpenJsonReader(std::move(text), format);
  }
  FRESHET_UNREACHABLE();
}

}  // namespace freshet
