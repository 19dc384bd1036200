// Memory for filters that allocate after their build, with an account of how much is held.
#pragma once

#include <algorithm>

#include "filters/memory.h"

namespace lb {

// Copies share one account, so that two tables that are alive at once are charged together.
class GrowingMemory {
 public:
  explicit GrowingMemory(Pages pages = Pages::kHuge) : account_(new Account{Allocator(pages)}) {}

  Buffer Allocate(size_t bytes) const {
    const Buffer buffer = account_->allocator.Allocate(bytes);
    account_->held += bytes;
    account_->peak = std::max(account_->peak, account_->held);
    return {
        {buffer.data(), [buffer, account = account_](uint8_t* /*data*/) { account->held -= buffer.size(); }},
        bytes};
  }

  size_t Held() const { return account_->held; }
  size_t Peak() const { return account_->peak; }

 private:
  struct Account {
    Allocator allocator;
    size_t held = 0;
    size_t peak = 0;
  };

  std::shared_ptr<Account> account_;
};

}  // namespace lb
