// Profiler ranges mean nothing in wasm.
#pragma once

namespace tvm::support {
struct NVTXScopedRange {
  template <typename Name>
  explicit NVTXScopedRange(const Name&) {}
};
}  // namespace tvm::support
