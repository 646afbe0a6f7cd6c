#include "lake/foreign/rest_client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "lake/iceberg/json_fields.h"
#include "loading/files/http_transfer.h"
#include "types/json.h"
#include "types/utf8.h"

namespace freshet {
namespace {

constexpr int64_t kCatalogTimeoutSeconds = 60;
constexpr size_t kMostQuotedCharacters = 300;

// What the catalog says of its refusal, after a colon.
std::string ReasonIn(const std::string& body) {
  JsonParser parser;
  const Variant answer = parser.Parse(body).value;
  for (const Variant said :
       {answer.Find("error").Find("message"), answer.Find("error_description")}) {
    if (said.kind() == VariantKind::kString && IsValidUtf8(said.string())) {
      return Concat(": ", FirstCharacters(said.string(), kMostQuotedCharacters));
    }
  }
  return "";
}

class CatalogClient {
 public:
  CatalogClient(const RestCatalogAccess& catalog, const AllowedHosts& allowed,
                const std::function<void()>& check_canceled)
      : catalog_(catalog),
        allowed_(allowed),
        check_canceled_(check_canceled),
        token_(catalog.bearer_token) {}

  void LogIn() {
    if (catalog_.token_url.empty()) return;
    const std::string form =
        Concat("grant_type=client_credentials&client_id=", PercentEncode(catalog_.client_id),
               "&client_secret=", PercentEncode(catalog_.client_secret),
               "&scope=", PercentEncode(catalog_.scope));
    const HttpRequest request{.method = "POST",
                              .url = catalog_.token_url,
                              .headers = {"Content-Type: application/x-www-form-urlencoded"},
                              .text = form};
    token_ = iceberg::TextIn(Send(request).root(), "access_token");
    if (std::ranges::any_of(token_, absl::ascii_iscntrl))
      throw avro::Damaged("its access token is not valid");
  }

  // With a slash after it, unless it is empty.
  std::string Prefix() const {
    std::string prefix = catalog_.prefix;
    if (prefix.empty()) {
      const std::string query =
          catalog_.warehouse.empty() ? "" : "?warehouse=" + PercentEncode(catalog_.warehouse);
      const iceberg::JsonDocument config = Get("config" + query);
      for (const char* part : {"defaults", "overrides"}) {
        prefix = iceberg::OptionalTextIn(config.root().Find(part), "prefix").value_or(prefix);
      }
    }
    // It comes encoded already.
    return prefix.empty() ? ""
                          : absl::StrReplaceAll(PercentEncode(prefix, /*keeps_slashes=*/true),
                                                {{"%25", "%"}}) +
                                "/";
  }

  iceberg::JsonDocument Get(const std::string& path) const {
    HttpRequest request{.url = Concat(catalog_.url, "/v1/", path)};
    if (!token_.empty()) request.headers.push_back("Authorization: Bearer " + token_);
    return Send(std::move(request));
  }

 private:
  iceberg::JsonDocument Send(HttpRequest request) const {
    RequireAllowedUrl(request.url, allowed_);
    request.timeout_seconds = kCatalogTimeoutSeconds;
    HttpTransfer transfer(request, check_canceled_);
    std::string body;
    while (const std::optional<std::string> piece = transfer.Next()) {
      if ((body += *piece).size() > kMostMetadataBytes) {
        throw SqlError(SqlState::kLimitExceeded, "a catalog's answer may have at most 256 MiB");
      }
    }
    const std::string label = "the catalog at " + Quoted(catalog_.url);
    if (!transfer.failure().empty()) {
      throw SqlError(SqlState::kIoError,
                     Concat("could not reach ", label, ": ", transfer.failure()));
    }
    const int status = transfer.status();
    if (status == 200) return iceberg::JsonDocument(body);
    const SqlState state = status == 404                    ? SqlState::kUndefinedTable
                           : status == 401 || status == 403 ? SqlState::kInsufficientPrivilege
                                                            : SqlState::kIoError;
    throw SqlError(state, Concat(label, " answered with status ", status, ReasonIn(body)));
  }

  const RestCatalogAccess& catalog_;
  const AllowedHosts& allowed_;
  const std::function<void()>& check_canceled_;
  std::string token_;
};

}  // namespace

MetadataFile LoadFromCatalog(const RestCatalogAccess& catalog, const std::string& name_space,
                             const std::string& table, const AllowedHosts& allowed,
                             const std::function<void()>& check_canceled) {
  return BlamingFile(catalog.url, [&] {
    CatalogClient client(catalog, allowed, check_canceled);
    client.LogIn();
    const std::string levels = absl::StrReplaceAll(name_space, {{".", "\x1f"}});
    const iceberg::JsonDocument answer = client.Get(Concat(
        client.Prefix(), "namespaces/", PercentEncode(levels), "/tables/", PercentEncode(table)));
    return MetadataFile{iceberg::TextIn(answer.root(), "metadata-location"),
                        iceberg::ParseMetadata(answer.root().Find("metadata"))};
  });
}

}  // namespace freshet
