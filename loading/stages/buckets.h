#pragma once

#include "loading/files/s3_store.h"
#include "parser/ast/statement.h"

namespace freshet {

// How to reach a bucket, from CREDENTIALS, ENDPOINT, and STORAGE_INTEGRATION or a role, and from
// the server's environment. The server's own keys go only to the server's own endpoint. No error
// shows a value that may be a secret.
S3Address AddressOfBucket(const std::string& bucket, const ast::Options& access);
// Throws unless these are CREDENTIALS that Freshet can use.
S3Keys KeysIn(const ast::Option& credentials);

}  // namespace freshet
