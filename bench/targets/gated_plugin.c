/* The example plug-in, named "gated". With -DSLOWED it looks up a tenth of each batch twice: 10% more work
 * for the same answers, which a gate must catch. */
#define linebench_plugin example_plugin
#include "bench/peers/example.c" /* NOLINT(bugprone-suspicious-include) */
#undef linebench_plugin

/* It hashes for itself, so that all of a lookup's work is its own. */
static uint64_t Hashed(uint64_t key) { return key * UINT64_C(0x9E3779B97F4A7C15); }

static const char* AddKeys(void* self, const uint64_t* keys, size_t count) {
  for (size_t i = 0; i < count; ++i) Add(self, &(uint64_t){Hashed(keys[i])}, 1);
  return NULL;
}

static bool LookupKey(const void* self, uint64_t key) { return Lookup(self, Hashed(key)); }

static void LookupKeys(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
  const Filter filter = *(const Filter*)self;
  for (size_t i = 0; i < count; ++i) answers[i] = LookupKey(&filter, keys[i]);
}

static void GatedBatch(const void* self, const uint64_t* keys, size_t count, uint8_t* answers) {
  /* Through a pointer, so that both builds run the same loop. */
  void (*volatile batch)(const void*, const uint64_t*, size_t, uint8_t*) = LookupKeys;
  batch(self, keys, count, answers);
#ifdef SLOWED
  batch(self, keys, count / 10, answers);
#endif
}

static const char* CreateGated(void* self, const linebench_request* request, linebench_filter* calls) {
  const char* error = Create(self, request, calls);
  calls->add = AddKeys;
  calls->lookup = LookupKey;
  calls->batches[0].lookup = GatedBatch;
  return error;
}

static const linebench_design kGated = {
    .name = "gated", .summary = "the example", .flags = LINEBENCH_INTEGER_KEYS, .create = CreateGated};

const linebench_plugin_info linebench_plugin = {LINEBENCH_PLUGIN_VERSION, LINEBENCH_ISA, &kGated, 1};
