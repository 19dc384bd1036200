// The flags that commands share, and their readers. Readers throw BadInput, before any long work.
#pragma once

#include <initializer_list>

#include "filters/design.h"
#include "keys/source.h"
#include "tools/cli/command.h"

namespace lb {

struct Plan;
struct Schedule;

// The shared flags of these names, then `own`. "--isa=best" gives one another default. There are
// --filter --plugin --isa --size --keys --bits-per-key --seed --pages --cpu --repetitions --hash
// --key-file --query-file --format --out. A file's flag, shared or own, brings those of its format and
// column, and --repetitions brings --trials, and the shared --out brings --config.
std::vector<Flag> Flags(std::initializer_list<std::string_view> shared, std::vector<Flag> own = {});

// For commands that take these without the flags that Flags would bring: --hash; and --column, --separator,
// --quotes and --comment.
Flag HashFlag(const std::string& summary);
std::vector<Flag> TextFlags();

// Loads every --plugin, and returns their designs' names.
std::vector<std::string> LoadPlugins(const Arguments& arguments);
// --filter, after LoadPlugins. Without it: `fallback`, and the designs that --plugin added. Then `also`.
std::vector<FilterSpec> ReadFilters(const Arguments& arguments, const std::vector<std::string>& fallback,
                                    const std::vector<std::string>& also = {});

// --baseline, or "". An engine's own filter is called as its engine calls it, unless the flag says otherwise.
std::string ReadBaseline(const Arguments& arguments);

// --isa, the best last. With no default of the command's: AVX2 and the best AVX-512, or else scalar
// and the best that the CPU has.
std::vector<Isa> ReadIsas(const Arguments& arguments, const std::vector<std::string>& fallback = {});

// --isa, for a command that takes one.
Isa ReadOneIsa(const Arguments& arguments);

// --key-file and --query-file with their formats, --hash and --seed. Reads and hashes the files, once.
KeySource ReadKeySource(const Arguments& arguments, bool ranges = false);

// --size or --keys, by --bits-per-key; `fallback_bytes` stands in for --size if neither has a value. A key
// file fixes the keys. Refuses what cannot fit in this machine's memory.
std::vector<Scale> ReadScales(const Arguments& arguments, const KeySource& source,
                              const std::vector<uint64_t>& fallback_bytes = {});

uint64_t ReadSeed(const Arguments& arguments);
Pages ReadPages(const Arguments& arguments);
// --trials, --repetitions and --seed; for a plan, those of the first two that were given.
Schedule ReadSchedule(const Arguments& arguments);
void ReadSchedule(const Arguments& arguments, Plan& plan);

// Refuses a wrong --cpu, but leaves this thread, and those that it starts, free to move.
void CheckCpu(const Arguments& arguments);
// Pins this thread to --cpu, or else to the CPU that it is on, and returns that CPU.
int PinToCpu(const Arguments& arguments);

}  // namespace lb
