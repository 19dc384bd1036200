// A plug-in that is built twice. Its filter passes every key, and reports in `k` which build it believes it
// is.
#include <linebench/plugin.h>

#include <algorithm>
#include <stdexcept>

#ifdef SECOND
constexpr uint32_t kBuild = 2;
#else
constexpr uint32_t kBuild = 1;
#endif

// The dynamic linker keeps one copy of an inline variable in a namespace, whatever dlopen's flags.
inline uint32_t rebuilt_number = kBuild;

namespace {

const char* CreateRebuilt(void* /*self*/, const linebench_request* request, linebench_filter* filter) {
  if (request->k == 2) throw std::runtime_error("no such k");
  filter->add = [](void*, const uint64_t*, size_t) -> const char* { return nullptr; };
  filter->lookup = [](const void*, uint64_t) { return true; };
  filter->batches[0].lookup = [](const void*, const uint64_t*, size_t count, uint8_t* answers) {
    std::fill_n(answers, count, 1);
  };
  filter->bytes = [](const void*) -> size_t { return 64; };
  filter->k = rebuilt_number;
  return nullptr;
}

const linebench_design kRebuilt = {"word", "", LINEBENCH_INTEGER_KEYS, CreateRebuilt, 2};

}  // namespace

const linebench_plugin_info linebench_plugin = {LINEBENCH_PLUGIN_VERSION, LINEBENCH_ISA, &kRebuilt, 1};
