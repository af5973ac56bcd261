// The runtime converts tensors to and from JSON with these. web-llm never asks it to.
#pragma once
#include <tvm/support/io.h>

namespace tvm::support {

struct Base64InStream : Stream {
  explicit Base64InStream(Stream*) {}
  void InitPosition() {}
};

struct Base64OutStream : Stream {
  explicit Base64OutStream(Stream*) {}
  void Finish() {}
};

}  // namespace tvm::support
