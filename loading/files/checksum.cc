#include "loading/files/checksum.h"

#include <openssl/evp.h>
#include <openssl/md5.h>

#include <memory>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "absl/strings/escaping.h"
#include "types/error.h"

namespace freshet {

Pieces WithChecksum(Pieces bytes, uint64_t& checksum) {
  // On the heap, since a coroutine's frame lacks the alignment that the state needs.
  const auto state = std::make_unique<XXH3_state_t>();
  XXH3_64bits_reset(state.get());
  while (std::optional<std::string> piece = bytes.Next()) {
    XXH3_64bits_update(state.get(), piece->data(), piece->size());
    co_yield std::move(*piece);
  }
  checksum = XXH3_64bits_digest(state.get());
}

uint64_t ChecksumOf(Pieces bytes) {
  uint64_t checksum = 0;
  for (Pieces summed = WithChecksum(std::move(bytes), checksum); summed.Next();) {
  }
  return checksum;
}

std::string Md5Of(Pieces bytes) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  FRESHET_CHECK(EVP_DigestInit(context.get(), EVP_md5()) == 1);
  while (const std::optional<std::string> piece = bytes.Next()) {
    EVP_DigestUpdate(context.get(), piece->data(), piece->size());
  }
  std::string digest(MD5_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(context.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

}  // namespace freshet
