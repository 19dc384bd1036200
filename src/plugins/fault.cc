// Little here is safe in a signal handler. But the process is lost anyway, and an alarm ends a deadlock.
#include "plugins/fault.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <span>

#include "base/progress.h"

namespace lb {
namespace {

constexpr int kLastWordsSeconds = 10;

struct Watched {
  std::map<const void*, std::string> files;  // by link map
  std::function<void()> last_words;
};

// Never destroyed, since it is needed during exit.
Watched& TheWatched() {
  static Watched& watched = *new Watched;
  return watched;
}

// The marked call, or else the innermost plug-in on the stack; empty if there is neither.
std::string Blame(const std::string& deed) {
  if (std::string marked = PluginCall::Describe(deed); !marked.empty()) return marked;
  void* frames[64];
  for (void* frame : std::span(frames, backtrace(frames, std::size(frames)))) {
    Dl_info symbol;
    void* map = nullptr;
    if (dladdr1(frame, &symbol, &map, RTLD_DL_LINKMAP) != 0 && TheWatched().files.contains(map)) {
      return fmt::format("plug-in {} {}", TheWatched().files[map], deed);
    }
  }
  return "";
}

// Only the first thread to fail goes on. A second fault in it ends the process at once.
void StartEnding() {
  static std::atomic<pid_t> first;
  if (pid_t earlier = 0; !first.compare_exchange_strong(earlier, gettid())) {
    if (earlier == gettid()) _exit(1);
    while (true) pause();
  }
  std::signal(SIGALRM, [](int /*signal*/) { _exit(1); });
  alarm(kLastWordsSeconds);
}

[[noreturn]] void EndWith(const std::string& blame) {
  Note(blame);
  if (TheWatched().last_words) TheWatched().last_words();
  _exit(1);
}

void AtCrash(int signal) {
  StartEnding();
  const std::string deed = fmt::format("crashed ({})", strsignal(signal));
  if (const std::string blame = Blame(deed); !blame.empty()) EndWith(blame);
  std::vector<std::string> files;
  for (const auto& [map, file] : TheWatched().files) files.push_back(file);
  EndWith(fmt::format("{} outside any plug-in's code, but one may have done the harm: {}", deed,
                      fmt::join(files, ", ")));
}

void AtExit() {
  const std::string blame = Blame("called exit");
  if (blame.empty()) return;
  StartEnding();
  EndWith(blame);
}

}  // namespace

void OnPluginFault(std::function<void()> last_words) { TheWatched().last_words = std::move(last_words); }

void WatchForPluginFaults() {
  // A stack of its own, for a plug-in that overflows this thread's.
  static char room[1 << 20];
  const stack_t stack = {.ss_sp = room, .ss_size = sizeof(room)};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = AtCrash;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);
  // exit destroys its thread's objects before any static that the last words may need. On other threads
  // the statics made since now are gone by then.
  thread_local const std::shared_ptr<void> first_at_exit(nullptr, [](void* /*none*/) { AtExit(); });
  std::atexit(AtExit);
  std::at_quick_exit(AtExit);
}

void WatchPlugin(const std::string& file, void* library) {
  void* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &map);
  TheWatched().files[map] = file;
  // A plug-in in a namespace of its own has its own C library, and so its own list of what to run at exit.
  using Register = int(void (*)(void*), void*, void*);
  if (auto* at_exit = reinterpret_cast<Register*>(dlsym(library, "__cxa_atexit"))) {
    at_exit([](void* /*argument*/) { AtExit(); }, nullptr, nullptr);
  }
}

std::string PluginCall::Describe(const std::string& deed) {
  return current == nullptr ? "" : fmt::format("{} {} in {}", current->who_, deed, current->call_);
}

}  // namespace lb
