// The byte stream that TVM's runtime reads compiled modules from.
// Scalars are raw and little-endian; a string or container is a u64 count and then its items.
#pragma once
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/endian.h>
#include <tvm/ffi/string.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <unordered_map>
#include <vector>

namespace tvm::support {

class Stream;

// The runtime specializes this for its own types. Others load themselves, or are plain bytes.
template <typename T, typename = void>
struct Serializer;

class Stream {
 public:
  virtual ~Stream() = default;
  virtual size_t Read(void*, size_t) { abort(); }
  virtual size_t Write(const void*, size_t) { abort(); }

  template <typename T>
  bool Read(T* value) { return Serializer<T>::Read(this, value); }

  template <typename T>
  bool ReadArray(T* values, size_t count) {
    for (size_t index = 0; index < count; ++index) {
      if (!Read(values + index)) return false;
    }
    return true;
  }

  // web-llm never saves a module or a tensor.
  template <typename T>
  void Write(const T&) { abort(); }
  template <typename T>
  void WriteArray(const T*, size_t) { abort(); }
};

struct ReadOnly {
  template <typename T>
  static void Write(Stream*, const T&) { abort(); }
};

template <typename T, typename>
struct Serializer : ReadOnly {
  static bool Read(Stream* stream, T* value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      return stream->Read(value, sizeof(T)) == sizeof(T);
    } else {
      return value->Load(stream);
    }
  }
};

// Reads a count, and then calls `read_item` that many times.
template <typename ReadItem>
bool ReadCounted(Stream* stream, ReadItem read_item) {
  uint64_t count = 0;
  bool ok = stream->Read(&count);
  for (uint64_t index = 0; ok && index < count; ++index) ok = read_item();
  return ok;
}

template <typename T>
T Unset() {
  if constexpr (std::is_default_constructible_v<T>) {
    return T();
  } else {
    return T(ffi::UnsafeInit{});
  }
}

template <typename List, typename Item>
struct ListSerializer : ReadOnly {
  static bool Read(Stream* stream, List* list) {
    list->clear();
    return ReadCounted(stream, [&] {
      Item item = Unset<Item>();
      if (!stream->Read(&item)) return false;
      list->push_back(item);
      return true;
    });
  }
};

template <>
struct Serializer<std::string> : ListSerializer<std::string, char> {};
template <typename Item>
struct Serializer<std::vector<Item>> : ListSerializer<std::vector<Item>, Item> {};
template <typename Item>
struct Serializer<ffi::Array<Item>> : ListSerializer<ffi::Array<Item>, Item> {};

template <>
struct Serializer<ffi::String> : ReadOnly {
  static bool Read(Stream* stream, ffi::String* value) {
    std::string text;
    if (!stream->Read(&text)) return false;
    *value = std::move(text);
    return true;
  }
};

template <typename Key, typename Value>
struct Serializer<std::unordered_map<Key, Value>> : ReadOnly {
  static bool Read(Stream* stream, std::unordered_map<Key, Value>* map) {
    return ReadCounted(stream, [&] {
      Key key;
      return stream->Read(&key) && stream->Read(&(*map)[key]);
    });
  }
};

template <typename Key, typename Value>
struct Serializer<ffi::Map<Key, Value>> : ReadOnly {
  static bool Read(Stream* stream, ffi::Map<Key, Value>* map) {
    return ReadCounted(stream, [&] {
      Key key;
      Value value = Unset<Value>();
      if (!stream->Read(&key) || !stream->Read(&value)) return false;
      map->Set(key, value);
      return true;
    });
  }
};

}  // namespace tvm::support
