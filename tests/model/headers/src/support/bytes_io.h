// Streams over memory. Only reading is ever used.
#pragma once
#include <tvm/support/io.h>

#include <string_view>

namespace tvm::support {

class BytesInStream : public Stream {
 public:
  template <typename Bytes>
  explicit BytesInStream(const Bytes& bytes) : unread_(bytes.data(), bytes.size()) {}

  using Stream::Read;
  size_t Read(void* destination, size_t size) final {
    size_t copied = unread_.copy(static_cast<char*>(destination), size);
    unread_.remove_prefix(copied);
    return copied;
  }

 private:
  std::string_view unread_;
};

struct BytesOutStream : Stream {
  explicit BytesOutStream(std::string*) {}
};

}  // namespace tvm::support
