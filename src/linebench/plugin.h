/* The plug-in interface: how a shared library puts its filters under `linebench run --plugin FILE`.
 * Plain C; docs/plugins.md is the manual and bench/peers/example.c a whole plug-in. */
#ifndef LINEBENCH_PLUGIN_H_
#define LINEBENCH_PLUGIN_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

#define LINEBENCH_PLUGIN_VERSION 1

/* Every call's `self` is this many bytes, zeroed and aligned to 64, for the filter's fields. */
#define LINEBENCH_SELF_BYTES 256

#define LINEBENCH_MAX_BATCHES 4

/* A design's flags. It takes one or more of the three kinds of key; all travel as uint64_t. */
enum {
  LINEBENCH_INTEGER_KEYS = 1, /* integers, which the filter hashes */
  LINEBENCH_HASHED_KEYS = 2,  /* 64-bit hashes, which linebench supplies */
  LINEBENCH_BYTE_KEYS = 4,    /* byte strings, which the filter hashes: see linebench_key_bytes */
  LINEBENCH_THREAD_SAFE = 8   /* several threads may look keys up at once */
};

typedef struct linebench_bytes {
  const char* data;
  size_t size;
} linebench_bytes;

/* The string that a byte key stands for. It lasts until the call that brought the key returns. */
static inline linebench_bytes linebench_key_bytes(uint64_t key) {
  return *(const linebench_bytes*)(uintptr_t)key;
}

/* Lasts until `destroy` returns. */
typedef struct linebench_request {
  size_t keys;         /* how many distinct keys `add` will bring; may be 0 */
  size_t budget_bytes; /* the most that the finished filter may use */
  uint32_t key_kind;   /* one of the design's LINEBENCH_*_KEYS, for all calls on this filter */
  uint32_t k;          /* the user's `k=`, or 0 for the design's own choice */

  /* Zeroed memory aligned to 128, on the pages that every other filter gets; NULL on failure. It counts
   * against the budget and is freed after `destroy`. Not for use after `finish`. */
  void* (*allocate)(void* host, size_t bytes);
  void* host;
} linebench_request;

typedef struct linebench_batch {
  const char* name; /* shown in the `kernel` column */
  /* Writes 1 for "maybe" or 0 for "no" to each of `count` answers. */
  void (*lookup)(const void* self, const uint64_t* keys, size_t count, uint8_t* answers);
} linebench_batch;

/* Starts zeroed, for `create` to fill in. Calls that can fail return NULL or a message. */
typedef struct linebench_filter {
  const char* (*add)(void* self, const uint64_t* keys, size_t count); /* called any number of times */
  const char* (*finish)(void* self); /* optional: after the last `add`, before the first lookup */
  bool (*lookup)(const void* self, uint64_t key);
  linebench_batch batches[LINEBENCH_MAX_BATCHES]; /* at least one; the fastest counts */
  size_t (*bytes)(const void* self);              /* all that the finished filter uses */
  void (*destroy)(void* self);                    /* optional; not called if `create` failed */

  uint32_t k;            /* optional: bits set a key */
  double predicted_rate; /* optional: the false-positive rate that the design's model gives */
} linebench_filter;

typedef struct linebench_design {
  const char* name; /* for --filter: letters, digits, '-', '_' and '.' */
  const char* summary;
  uint32_t flags;
  const char* (*create)(void* self, const linebench_request* request, linebench_filter* filter);
  uint32_t max_k; /* if not 0, the design takes `k=1` to `k=max_k` */
} linebench_design;

typedef struct linebench_plugin_info {
  uint32_t version; /* LINEBENCH_PLUGIN_VERSION; first in every version */
  const char* isa;  /* LINEBENCH_ISA */
  const linebench_design* designs;
  size_t design_count;
} linebench_plugin_info;

/* The one symbol that a plug-in defines. */
extern __attribute__((visibility("default"))) const linebench_plugin_info linebench_plugin;

/* The instruction set that the including file is compiled for, as `--isa` spells it. */
#if defined(__AVX512VPOPCNTDQ__)
#define LINEBENCH_ISA "avx512-vpopcnt"
#elif defined(__AVX512F__)
#define LINEBENCH_ISA "avx512"
#elif defined(__AVX2__)
#define LINEBENCH_ISA "avx2"
#elif defined(__SSE4_2__)
#define LINEBENCH_ISA "sse4"
#elif defined(__ARM_FEATURE_SVE2)
#define LINEBENCH_ISA "sve2"
#elif defined(__ARM_FEATURE_SVE)
#define LINEBENCH_ISA "sve"
#elif defined(__ARM_NEON)
#define LINEBENCH_ISA "neon"
#else
#define LINEBENCH_ISA "scalar"
#endif

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif

#endif
