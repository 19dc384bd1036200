#include "keys/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "kernels/xxph3.h"

namespace lb {

uint64_t HashBytes(Hash hash, std::string_view bytes) {
  if (hash == Hash::kXxph3) return Xxph3(bytes);
  return hash == Hash::kXxh64 ? XXH64(bytes.data(), bytes.size(), 0)
                              : XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace lb
