/* linebench's filters for C. Each function is the member of linebench::Filter that its name suggests, and
 * linebench/filter.h says what it does. `pkg-config --cflags --libs linebench`.
 *
 * A function that fails returns NULL or -1, and linebench_error says why. */
#ifndef LINEBENCH_C_H_
#define LINEBENCH_C_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* NOLINTBEGIN(modernize-use-using) */

/* A filter, to be freed with linebench_free. Any number of threads may use a const one at once. */
typedef struct linebench_handle linebench_handle;

typedef enum { LINEBENCH_INTEGERS, LINEBENCH_HASHES, LINEBENCH_FOLDED_INTEGERS } linebench_key_kind;
typedef enum {
  LINEBENCH_UNKNOWN_HASH,
  LINEBENCH_NO_HASH,
  LINEBENCH_XXH3,
  LINEBENCH_XXH64,
  LINEBENCH_XXPH3
} linebench_key_hash;
typedef enum { LINEBENCH_VERIFY_CHECKSUM, LINEBENCH_SKIP_CHECKSUM } linebench_checksum;

/* Both ends are included. */
typedef struct {
  uint64_t low;
  uint64_t high;
} linebench_range;

/* NOLINTEND(modernize-use-using) */

#define LINEBENCH_VIEW_ALIGNMENT 64

/* One line, about this thread's last failure. It lasts until the next. */
const char* linebench_error(void);

uint64_t linebench_hash(const void* key, size_t size);
uint64_t linebench_parquet_hash(const void* value, size_t size);
uint64_t linebench_rocksdb_hash(const void* key, size_t size);

linebench_handle* linebench_build(const char* design, const uint64_t* keys, size_t count, size_t bytes,
                                  linebench_key_kind kind);
linebench_handle* linebench_build_for_rate(const char* design, const uint64_t* keys, size_t count,
                                           double rate, linebench_key_kind kind);
linebench_handle* linebench_build_for_ranges(const char* design, const uint64_t* keys, size_t count,
                                             double rate, uint64_t length);
linebench_handle* linebench_empty(const char* design, uint64_t expected_keys, size_t bytes,
                                  linebench_key_kind kind);
linebench_handle* linebench_empty_for_rate(const char* design, uint64_t expected_keys, double rate,
                                           linebench_key_kind kind);
linebench_handle* linebench_load(const char* path);
linebench_handle* linebench_load_bytes(const void* saved, size_t size);
linebench_handle* linebench_view(const void* saved, size_t size, linebench_checksum checksum);
linebench_handle* linebench_from_parquet(const void* bitset, size_t size);
linebench_handle* linebench_from_parquet_bytes(const void* stored, size_t size);
linebench_handle* linebench_from_rocksdb(const void* stored, size_t size);
/* Takes NULL too. */
void linebench_free(linebench_handle* filter);

bool linebench_may_contain(const linebench_handle* filter, uint64_t key);
/* `answers` and `places` have room for `count`. linebench_select returns how many places it found. */
int linebench_may_contain_batch(const linebench_handle* filter, const uint64_t* keys, size_t count,
                                uint8_t* answers);
int64_t linebench_select(const linebench_handle* filter, const uint64_t* keys, size_t count,
                         uint32_t* places);
int linebench_may_contain_batch32(const linebench_handle* filter, const uint32_t* keys, size_t count,
                                  uint8_t* answers);
int64_t linebench_select32(const linebench_handle* filter, const uint32_t* keys, size_t count,
                           uint32_t* places);
/* Asks filters[i] for keys[i]; or each of the filters for one key. */
int linebench_may_contain_each(const linebench_handle* const* filters, const uint64_t* keys, size_t count,
                               uint8_t* answers);
int linebench_may_contain_in_each(const linebench_handle* const* filters, size_t count, uint64_t key,
                                  uint8_t* answers);
int linebench_may_overlap(const linebench_handle* filter, const linebench_range* ranges, size_t count,
                          uint8_t* answers);

int linebench_insert(linebench_handle* filter, const uint64_t* keys, size_t count);
int linebench_insert32(linebench_handle* filter, const uint32_t* keys, size_t count);
int linebench_insert_concurrently(linebench_handle* filter, const uint64_t* keys, size_t count);
int linebench_delete(linebench_handle* filter, const uint64_t* keys, size_t count);
int linebench_merge(linebench_handle* filter, const linebench_handle* other);
double linebench_shrink_to_rate(linebench_handle* filter, double rate);

int linebench_record_hash(linebench_handle* filter, linebench_key_hash hash);
linebench_key_hash linebench_recorded_hash(const linebench_handle* filter);
int linebench_hash_of(const linebench_handle* filter, const void* key, size_t size, uint64_t* hash);

int linebench_save(const linebench_handle* filter, const char* path);
int64_t linebench_save_bytes(const linebench_handle* filter, void* buffer, size_t size);
int64_t linebench_saved_size(const linebench_handle* filter);
const void* linebench_parquet_bitset(const linebench_handle* filter, size_t* size);
/* These two return how many bytes there are, and write them only if `size` is room for all. */
int64_t linebench_parquet_bytes(const linebench_handle* filter, void* buffer, size_t size);
int64_t linebench_rocksdb_bytes(const linebench_handle* filter, void* buffer, size_t size);

/* Writes the design as snprintf would, and returns its whole length. */
int linebench_design_of(const linebench_handle* filter, char* text, size_t size);
linebench_key_kind linebench_kind(const linebench_handle* filter);
/* These five fail where the figure is not known. */
int64_t linebench_keys(const linebench_handle* filter);
double linebench_fill(const linebench_handle* filter);
double linebench_estimated_keys(const linebench_handle* filter);
double linebench_predicted_rate(const linebench_handle* filter);
double linebench_predicted_range_rate(const linebench_handle* filter, uint64_t length);
int64_t linebench_memory_bytes(const linebench_handle* filter);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
