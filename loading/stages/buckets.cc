#include "loading/stages/buckets.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "loading/files/aws_environment.h"
#include "loading/options.h"
#include "types/strings.h"

namespace freshet {
namespace {

std::string EndpointUrl(std::string_view text) {
  std::string_view scheme = "https://";
  for (const std::string_view each : {"https://", "http://"}) {
    if (!ToLower(text).starts_with(each)) continue;
    scheme = each;
    text.remove_prefix(each.size());
  }
  if (text.ends_with('/')) text.remove_suffix(1);
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-._:[]/").find(c) != std::string_view::npos;
  };
  if (text.empty() || !std::ranges::all_of(text, is_plain)) {
    throw SqlError(SqlState::kInvalidParameter,
                   "an ENDPOINT is a host and perhaps a port, as in 'http://localhost:9000'");
  }
  return Concat(scheme, text);
}

}  // namespace

S3Keys KeysIn(const ast::Option& credentials) {
  const auto invalid = [&] {
    return SqlError(SqlState::kInvalidParameter,
                    "CREDENTIALS takes (AWS_KEY_ID = '...' AWS_SECRET_KEY = '...'), "
                    "without spaces or line ends in the keys")
        .At(credentials.offset);
  };
  const ast::OptionValue& given = credentials.value;
  if (given.options.empty() &&
      (given.kind != ast::OptionValue::Kind::kList || !given.list.empty())) {
    throw invalid();
  }
  S3Keys keys;
  for (const ast::Option& option : given.options) {
    const std::string& text = option.value.text;
    if (option.value.kind != ast::OptionValue::Kind::kString ||
        !std::ranges::all_of(text, absl::ascii_isgraph)) {
      throw invalid();
    }
    if (option.name == "aws_key_id") {
      keys.key_id = text;
    } else if (option.name == "aws_secret_key") {
      keys.secret_key = text;
    } else if (option.name == "aws_token") {
      keys.token = text;
    } else if (option.name == "aws_role" || option.name == "azure_sas_token") {
      throw Unsupported(ToUpper(option.name)).At(option.offset);
    } else {
      throw UnknownOption(option, "CREDENTIALS");
    }
  }
  if (keys.key_id.empty() != keys.secret_key.empty()) throw invalid();
  return keys;
}

S3Address AddressOfBucket(const std::string& bucket, const ast::Options& access) {
  if (!IsPlainS3Name(bucket)) {
    throw SqlError(SqlState::kInvalidParameter,
                   "the bucket's name in an s3:// URL may have only letters, digits, dots, "
                   "hyphens and underscores");
  }
  S3Address address{.bucket = bucket, .region = AwsRegion()};
  if (int most = 0; absl::SimpleAtoi(EnvironmentVariable("AWS_MAX_ATTEMPTS"), &most)) {
    address.most_tries = most;
  }

  const ast::Option* own_endpoint = ast::FindOption(access, "endpoint");
  if (own_endpoint != nullptr) {
    address.endpoint = EndpointUrl(own_endpoint->AsText());
  } else {
    for (const char* name : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"}) {
      const std::string shared = EnvironmentVariable(name);
      if (!shared.empty()) address.endpoint = EndpointUrl(shared);
    }
  }

  if (const ast::Option* credentials = ast::FindOption(access, "credentials")) {
    address.keys = [keys = KeysIn(*credentials)](const auto& /*check_canceled*/) { return keys; };
  } else if (own_endpoint == nullptr &&
             (ast::FindOption(access, "storage_integration") != nullptr ||
              ast::FindOption(access, "storage_aws_role_arn") != nullptr)) {
    address.keys = ServerKeys;
  }
  return address;
}

}  // namespace freshet
