#include "functions/scalar/hash.h"

#include <openssl/evp.h>

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "functions/arguments.h"
#include "functions/families.h"
#include "functions/vectorize.h"
#include "types/keys.h"
#include "types/strings.h"

namespace freshet {
namespace {

std::string AlgorithmOf(const CallSite& call) {
  if (!call.name.starts_with("sha2")) return call.name.starts_with("md5") ? "MD5" : "SHA1";
  if (call.arguments.size() == 1) return "SHA256";
  const auto bits =
      ConstantArgument(call, call.arguments[1], Type::Integer(9), "digest size").Get<int64_t>();
  if (bits != 224 && bits != 256 && bits != 384 && bits != 512) {
    throw InvalidArgument(Concat("a SHA-2 digest has 224, 256, 384 or 512 bits, not ", bits));
  }
  return Concat("SHA", bits);
}

ExprPtr BindDigest(const CallSite& call) {
  RequireArguments(call, 1, call.name.starts_with("sha2") ? 2 : 1);
  const std::string algorithm = AlgorithmOf(call);
  const bool gives_binary = call.name.ends_with("_binary");
  ExprPtr input = call.arguments[0];
  if (input->type.id != TypeId::kBinary) input = AsText(std::move(input));
  return MakeRowCall({.name = call.name, .detail = algorithm},
                     gives_binary ? TypeId::kBinary : TypeId::kText, {std::move(input)},
                     [=](Text bytes) {
                       const std::string digest = Digest(algorithm, bytes);
                       return gives_binary ? digest : absl::BytesToHexString(digest);
                     });
}

Vector HashRows(const KernelCall& call) {
  const Vector hashes = StableHash(call.arguments, call.rows);
  Vector result = Vector::Allocate(call.result_type, call.rows);
  std::transform(hashes.data<Int128>(), hashes.data<Int128>() + call.rows,
                 result.mutable_data<int64_t>(), HighHalf);
  return result;
}

// As VARIANTs, equal numbers hash alike whatever their scales.
ExprPtr BindHash(const CallSite& call) {
  RequireArguments(call, 1, kAnyNumber);
  std::vector<ExprPtr> values = call.arguments;
  std::ranges::transform(values, values.begin(), AsVariant);
  return MakeCall({.name = "hash", .is_strict = false, .kernel = HashRows}, Type::Integer(19),
                  std::move(values));
}

}  // namespace

std::string Digest(const std::string& algorithm, Text bytes) {
  std::string digest(EVP_MAX_MD_SIZE, '\0');
  size_t size = 0;
  FRESHET_CHECK(EVP_Q_digest(nullptr, algorithm.c_str(), nullptr, bytes.data(), bytes.size(),
                             reinterpret_cast<unsigned char*>(digest.data()), &size) == 1);
  digest.resize(size);
  return digest;
}

void RegisterHashFunctions(FunctionRegistry& registry) {
  for (const char* name : {"md5", "sha1", "sha2"}) {
    registry.AddScalar(name, BindDigest);
    registry.AddScalar(Concat(name, "_binary"), BindDigest);
    registry.AddAliases(name, {Concat(name, "_hex")});
  }
  registry.AddScalar("hash", BindHash);
}

}  // namespace freshet
