/* A whole plug-in: a Bloom filter that sets four bits in one 64-bit word. From the project's root:
 *
 *   cc -O3 -march=native -shared -fPIC -Isrc bench/peers/example.c -o example.so
 *   tools/run run --plugin example.so --filter example --filter sectored
 */
#include <linebench/plugin.h>

typedef struct {
  uint64_t* words;
  size_t count;
} Filter;

static uint64_t* WordOf(const Filter* filter, uint64_t hash) {
  return filter->words + (size_t)(((__uint128_t)hash * filter->count) >> 64);
}

static uint64_t BitsOf(uint64_t hash) {
  uint64_t bits = 0;
  for (int i = 0; i < 4; ++i) bits |= UINT64_C(1) << ((hash >> (6 * i)) & 63);
  return bits;
}

static const char* Add(void* self, const uint64_t* hashes, size_t count) {
  for (size_t i = 0; i < count; ++i) *WordOf(self, hashes[i]) |= BitsOf(hashes[i]);
  return NULL;
}

static bool Lookup(const void* self, uint64_t hash) { return (BitsOf(hash) & ~*WordOf(self, hash)) == 0; }

static void LookupBatch(const void* self, const uint64_t* hashes, size_t count, uint8_t* answers) {
  const Filter filter = *(const Filter*)self; /* a copy, which stores to `answers` cannot alias */
  for (size_t i = 0; i < count; ++i) answers[i] = Lookup(&filter, hashes[i]);
}

static size_t Bytes(const void* self) { return ((const Filter*)self)->count * sizeof(uint64_t); }

static const char* Create(void* self, const linebench_request* request, linebench_filter* calls) {
  Filter* filter = self;
  filter->count = request->budget_bytes / sizeof(uint64_t);
  if (filter->count == 0) return "needs at least 8 bytes";
  filter->words = request->allocate(request->host, Bytes(filter));
  if (filter->words == NULL) return "out of memory";
  *calls = (linebench_filter){
      .add = Add, .lookup = Lookup, .batches = {{"loop", LookupBatch}}, .bytes = Bytes, .k = 4};
  return NULL;
}

static const linebench_design kDesign = {.name = "example",
                                         .summary = "four bits in one word",
                                         .flags = LINEBENCH_HASHED_KEYS | LINEBENCH_THREAD_SAFE,
                                         .create = Create};

const linebench_plugin_info linebench_plugin = {LINEBENCH_PLUGIN_VERSION, LINEBENCH_ISA, &kDesign, 1};
