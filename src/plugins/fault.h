// Names the plug-in that ends the process, by a crash or by exit, and makes the exit status 1.
#pragma once

#include <functional>
#include <string>

namespace lb {

// Runs once the plug-in is named, on the thread that failed, with ten seconds to save what it can.
void OnPluginFault(std::function<void()> last_words);

// Starts to watch, before a plug-in is loaded. It takes over the signals of a crash.
void WatchForPluginFaults();
// For calls that are too hot to be marked, the plug-in is then known by its code on the stack. `library` is
// dlopen's handle.
void WatchPlugin(const std::string& file, void* library);

// Marks this thread, while it lasts, as being in a plug-in's call. Both texts must outlive it.
class PluginCall {
 public:
  PluginCall(const char* who, const char* call) : who_(who), call_(call) { current = this; }
  PluginCall(const PluginCall&) = delete;
  PluginCall& operator=(const PluginCall&) = delete;
  ~PluginCall() { current = nullptr; }

  // Empty outside any.
  static std::string Describe(const std::string& deed);

 private:
  static inline thread_local const PluginCall* current = nullptr;
  const char* who_;
  const char* call_;
};

}  // namespace lb
