/* The plug-in interface: how a shared library puts its filters under `linebench run --plugin FILE`.
 * Plain C; docs/plugins.md is the manual and bench/peers/example.c a whole plug-in.
 *
 * Zero means "none" in every optional field. */
#ifndef LINEBENCH_PLUGIN_H_
#define LINEBENCH_PLUGIN_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

#define LINEBENCH_PLUGIN_VERSION 2

/* Every call's `self` is this many bytes, zeroed and aligned to 64, for the filter's fields. */
#define LINEBENCH_SELF_BYTES 256

#define LINEBENCH_MAX_BATCHES 4

/* A design's flags. It takes one or more of the three kinds of key; all travel as uint64_t. */
enum {
  LINEBENCH_INTEGER_KEYS = 1,    /* integers, which the filter hashes */
  LINEBENCH_HASHED_KEYS = 2,     /* 64-bit hashes, which linebench supplies */
  LINEBENCH_BYTE_KEYS = 4,       /* byte strings, which the filter hashes: see linebench_key_bytes */
  LINEBENCH_THREAD_SAFE = 8,     /* several threads may look keys up at once */
  LINEBENCH_INSERTS = 16,        /* its filters have `insert` */
  LINEBENCH_DELETES = 32,        /* its filters have `remove` */
  LINEBENCH_RANGES = 64,         /* its filters have `lookup_ranges`; needs LINEBENCH_INTEGER_KEYS */
  LINEBENCH_PARALLEL_BUILD = 128 /* it heeds the request's `threads` */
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
   * against the budget until it is released, and else is freed after `destroy`. It and `release` are for the
   * thread that is in `create`, `add`, `finish`, `insert` or `remove`. */
  void* (*allocate)(void* host, size_t bytes);
  void* host;

  void (*release)(void* host,
                  void* memory); /* of working memory from `allocate`, which is then not charged */
  const char* const* values;     /* one for each of the design's `parameters`, in order, and checked */
  size_t expected_keys;          /* to size for: `keys` and those that `insert` will bring */
  size_t threads;                /* that the build may use */
} linebench_request;

typedef struct linebench_batch {
  const char* name; /* shown in the `kernel` column */
  /* Writes 1 for "maybe" or 0 for "no" to each of `count` answers. */
  void (*lookup)(const void* self, const uint64_t* keys, size_t count, uint8_t* answers);
} linebench_batch;

/* Tells linebench that a lookup reads these bytes. */
typedef void (*linebench_note_read)(void* context, const void* address, size_t bytes);

/* Starts zeroed, for `create` to fill in. Calls that can fail return NULL or a message. It lasts until
 * `destroy` returns, so a filter may keep its address and bring the numbers in it up to date. */
typedef struct linebench_filter {
  const char* (*add)(void* self, const uint64_t* keys, size_t count); /* called any number of times */
  const char* (*finish)(void* self); /* optional: after the last `add`, before the first lookup */
  bool (*lookup)(const void* self, uint64_t key);
  linebench_batch batches[LINEBENCH_MAX_BATCHES]; /* at least one; the fastest counts */
  size_t (*bytes)(const void* self);              /* all that the finished filter uses */
  void (*destroy)(void* self);                    /* optional; not called if `create` failed */

  uint32_t k;            /* optional: bits set per key */
  double predicted_rate; /* optional: the false-positive rate that the design's model gives */

  /* After `finish`. One that fails, say because it is full, must keep the keys that it held. */
  const char* (*insert)(void* self, const uint64_t* keys, size_t count);
  const char* (*remove)(void* self, const uint64_t* keys, size_t count); /* each key is held */
  uint64_t slots; /* optional: the keys that it holds at a load of 1 */
  /* Range i is from ends[2 * i] to ends[2 * i + 1], both included. The answer is 0 only if it holds no key.
   */
  void (*lookup_ranges)(const void* self, const uint64_t* ends, size_t count, uint8_t* answers);

  double lines; /* optional: the 64-byte lines that the design's model gives for an absent key's lookup */
  /* Optional: calls `note` for all that a lookup of `key` loads or prefetches, `self` aside. That must be
   * memory from `allocate`. */
  void (*reads)(const void* self, uint64_t key, linebench_note_read note, void* context);
  /* Optional: the value that the build chose for the design's parameter of that index, or NULL. */
  const char* (*chosen)(const void* self, size_t parameter);
} linebench_filter;

/* For `--filter NAME:name=value`. It takes one of `choices`, or a number from `least` to `most` if those
 * differ. */
typedef struct linebench_parameter {
  const char* name;     /* spelled as a design's is */
  const char* fallback; /* the default, as a user would write it */
  const char* summary;
  const char* choices; /* "small|large", or NULL */
  double least;
  double most;
  bool fractions; /* the number need not be whole */
} linebench_parameter;

typedef struct linebench_design {
  const char* name; /* for --filter: letters, digits, '-', '_' and '.' */
  const char* summary;
  uint32_t flags;
  const char* (*create)(void* self, const linebench_request* request, linebench_filter* filter);
  uint32_t max_k; /* if not 0, the design takes `k=1` to `k=max_k` */

  const linebench_parameter* parameters;
  size_t parameter_count;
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
