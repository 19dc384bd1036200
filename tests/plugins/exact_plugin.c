/* Plug-ins for the tests, chosen by a macro: a sorted array that answers exactly, and ways to spoil it. */
#include <linebench/plugin.h>
#include <stdlib.h>

typedef struct {
  uint64_t* keys;
  size_t count;
  uint32_t key_kind;
  bool owns_keys;
} Set;

static uint64_t Digest(const Set* set, uint64_t key) {
  if (set->key_kind != LINEBENCH_BYTE_KEYS) return key;
  const linebench_bytes bytes = linebench_key_bytes(key);
  uint64_t digest = bytes.size;
  for (size_t i = 0; i < bytes.size; ++i) digest = (digest ^ (uint8_t)bytes.data[i]) * 0x9E3779B97F4A7C15;
  return digest;
}

static int Compare(const void* a, const void* b) {
  return (*(const uint64_t*)a > *(const uint64_t*)b) - (*(const uint64_t*)a < *(const uint64_t*)b);
}

static const char* Add(void* self, const uint64_t* keys, size_t count) {
  Set* set = self;
  for (size_t i = 0; i < count; ++i) set->keys[set->count++] = Digest(set, keys[i]);
  return NULL;
}

static const char* Finish(void* self) {
  Set* set = self;
  qsort(set->keys, set->count, sizeof(uint64_t), Compare);
  return NULL;
}

static bool Lookup(const void* self, uint64_t key) {
  const Set* set = self;
  const uint64_t digest = Digest(set, key);
  return bsearch(&digest, set->keys, set->count, sizeof(uint64_t), Compare) != NULL;
}

static void Batch(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
  for (size_t i = 0; i < count; ++i) answers[i] = Lookup(self, keys[i]);
}

static size_t Bytes(const void* self) { return ((const Set*)self)->count * sizeof(uint64_t); }

static void Destroy(void* self) {
  Set* set = self;
  if (set->owns_keys) free(set->keys);
}

/* With k=1 it takes its memory from malloc. */
static const char* Create(void* self, const linebench_request* request, linebench_filter* filter) {
  const size_t bytes = request->keys * sizeof(uint64_t);
  const bool owns = request->k == 1;
  *(Set*)self =
      (Set){owns ? malloc(bytes) : request->allocate(request->host, bytes), 0, request->key_kind, owns};
  *filter =
      (linebench_filter){Add, Finish, Lookup, {{"one", Batch}, {"two", Batch}}, Bytes, Destroy, request->k};
  return NULL;
}

static const char* LoseOne(void* self) {
  --((Set*)self)->count;
  return Finish(self);
}
static const char* GiveUp(void* self) { return self != NULL ? "no luck\nat all" : NULL; }
static bool Never(const void* self, uint64_t key) { return self == NULL && key == 0; }
static void NeverBatch(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
  for (size_t i = 0; i < count; ++i) answers[i] = Never(self, keys[i]);
}

#define SPOILED(Name, fault)                                                                        \
  static const char* Name(void* self, const linebench_request* request, linebench_filter* filter) { \
    const char* error = Create(self, request, filter);                                              \
    fault;                                                                                          \
    return error;                                                                                   \
  }
SPOILED(CreateForgetful, filter->finish = LoseOne)
SPOILED(CreateBadSingle, filter->lookup = Never)
SPOILED(CreateBadVariant, filter->batches[1].lookup = NeverBatch)
SPOILED(CreateUnfinished, filter->finish = GiveUp)
SPOILED(CreateIncomplete, filter->lookup = NULL)
SPOILED(CreateRefusing, error = "too small")

static const linebench_design kDesigns[] = {
#if defined(FAULTY)
    {"forgetful", "", LINEBENCH_INTEGER_KEYS, CreateForgetful},
    {"bad-single", "", LINEBENCH_INTEGER_KEYS, CreateBadSingle},
    {"bad-variant", "", LINEBENCH_INTEGER_KEYS, CreateBadVariant},
    {"unfinished", "", LINEBENCH_INTEGER_KEYS, CreateUnfinished},
    {"incomplete", "", LINEBENCH_INTEGER_KEYS, CreateIncomplete},
    {"refusing", "", LINEBENCH_INTEGER_KEYS, CreateRefusing},
#elif defined(TAKEN_NAME)
    {"innocent", "", LINEBENCH_INTEGER_KEYS, Create},
    {"floor", "", LINEBENCH_INTEGER_KEYS, Create},
#elif defined(BAD_NAME)
    {"a:b", "", LINEBENCH_INTEGER_KEYS, Create},
#elif defined(NO_KEYS)
    {"keyless", "", LINEBENCH_THREAD_SAFE, Create},
#else
    {"exact-integers", NULL, LINEBENCH_INTEGER_KEYS, Create, 2},
    {"exact-hashes", "", LINEBENCH_HASHED_KEYS | LINEBENCH_THREAD_SAFE, Create},
    {"exact-bytes", "", LINEBENCH_BYTE_KEYS, Create},
#endif
};

#ifndef NO_SYMBOL
const linebench_plugin_info linebench_plugin = {
#if defined(LAST_VERSION)
    LINEBENCH_PLUGIN_VERSION - 1,
#elif defined(NEXT_VERSION)
    LINEBENCH_PLUGIN_VERSION + 1,
#else
    LINEBENCH_PLUGIN_VERSION,
#endif
#if !defined(FOREIGN_ISA)
    LINEBENCH_ISA,
#elif defined(__x86_64__)
    "neon",
#else
    "avx2",
#endif
    kDesigns, sizeof(kDesigns) / sizeof(kDesigns[0])};
#endif
