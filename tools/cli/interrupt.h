#pragma once

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <functional>
#include <thread>

namespace lb {

// On SIGINT or SIGTERM, runs `last_words` on a thread of its own, so that no long build delays it, and
// then lets the signal end the process.
class InterruptWatch {
 public:
  explicit InterruptWatch(std::function<void()> last_words) {
    sem_init(&wake, 0, 0);
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, Catch);
    watcher_ = std::thread([last_words = std::move(last_words)] {
      while (sem_wait(&wake) != 0) continue;
      if (caught == 0) return;
      last_words();
      std::signal(caught, SIG_DFL);
      std::raise(caught);
    });
  }
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch() {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
    sem_post(&wake);
    watcher_.join();
  }

 private:
  static void Catch(int signal) {
    caught = signal;
    sem_post(&wake);
  }

  static inline sem_t wake;
  static inline std::atomic<int> caught;
  std::thread watcher_;
};

}  // namespace lb
