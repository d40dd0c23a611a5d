// Reads and writes single elements in a tensor's bytes. Callers check the index, and that the
// element type is numeric. Inline, since these are the inner loops of all tensor arithmetic.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "regraft/tensor.h"

namespace regraft::element {

static_assert(std::endian::native == std::endian::little, "tensors are read in place");

double from_f16(std::uint16_t bits);
std::uint16_t to_f16(double number);
double from_bf16(std::uint16_t bits);
std::uint16_t to_bf16(double number);
/// The bits of `number` without its fraction. Throws `Error` if the integer type cannot hold it.
std::int64_t truncate(DType dtype, double number);
/// Whether bool or an integer type can hold `number`.
bool fits(DType dtype, std::int64_t number);
/// Throws `Error` unless the element type is bool, an integer or a float.
void require_numeric(DType dtype);
/// The bytes that `count` elements take; 0 if they have no fixed size.
std::size_t byte_count(DType dtype, std::size_t count);
/// Throws `Error` past the limit on computed tensors.
void check_byte_size(std::size_t size);
/// Zeroed room for `count` elements, within that limit.
std::string allocate(DType dtype, std::size_t count);

template <class T>
T load(const char* bytes, std::size_t index) {
  T number;
  std::memcpy(&number, bytes + index * sizeof(T), sizeof(T));
  return number;
}

template <class T>
void store(char* bytes, std::size_t index, T number) {
  std::memcpy(bytes + index * sizeof(T), &number, sizeof(T));
}

inline std::int64_t load_packed(const char* bytes, std::size_t index, unsigned width) {
  const std::size_t bit = index * width;
  return (load<std::uint8_t>(bytes, bit / 8) >> (bit % 8)) & ((1U << width) - 1);
}

/// The element's bits must still be zero.
inline void store_packed(char* bytes, std::size_t index, unsigned width, std::uint64_t number) {
  const std::size_t bit = index * width;
  const std::uint64_t field = (number & ((1U << width) - 1)) << (bit % 8);
  store<std::uint8_t>(bytes, bit / 8, load<std::uint8_t>(bytes, bit / 8) | field);
}

/// For bool and the integer types. A u64 keeps its bits.
inline std::int64_t load_int(DType dtype, const char* bytes, std::size_t index) {
  switch (dtype) {
    case DType::Bool: return load<std::uint8_t>(bytes, index) != 0 ? 1 : 0;
    // Flipping the sign bit and subtracting it extends the sign.
    case DType::I2: return (load_packed(bytes, index, 2) ^ 2) - 2;
    case DType::I4: return (load_packed(bytes, index, 4) ^ 8) - 8;
    case DType::I8: return (load<std::uint8_t>(bytes, index) ^ 128) - 128;
    case DType::I16: return load<std::int16_t>(bytes, index);
    case DType::I32: return load<std::int32_t>(bytes, index);
    case DType::U2: return load_packed(bytes, index, 2);
    case DType::U4: return load_packed(bytes, index, 4);
    case DType::U8: return load<std::uint8_t>(bytes, index);
    case DType::U16: return load<std::uint16_t>(bytes, index);
    case DType::U32: return load<std::uint32_t>(bytes, index);
    default: return load<std::int64_t>(bytes, index);
  }
}

inline double load_double(DType dtype, const char* bytes, std::size_t index) {
  switch (dtype) {
    case DType::F16: return from_f16(load<std::uint16_t>(bytes, index));
    case DType::BF16: return from_bf16(load<std::uint16_t>(bytes, index));
    case DType::F32: return load<float>(bytes, index);
    case DType::F64: return load<double>(bytes, index);
    case DType::U64: return static_cast<double>(load<std::uint64_t>(bytes, index));
    default: return static_cast<double>(load_int(dtype, bytes, index));
  }
}

/// Narrower integer types wrap around.
inline void store_int(DType dtype, char* bytes, std::size_t index, std::int64_t number) {
  switch (dtype) {
    case DType::Bool: return store<std::uint8_t>(bytes, index, number != 0 ? 1 : 0);
    case DType::I2:
    case DType::U2: return store_packed(bytes, index, 2, number);
    case DType::I4:
    case DType::U4: return store_packed(bytes, index, 4, number);
    case DType::I8:
    case DType::U8: return store(bytes, index, static_cast<std::uint8_t>(number));
    case DType::I16:
    case DType::U16: return store(bytes, index, static_cast<std::uint16_t>(number));
    case DType::I32:
    case DType::U32: return store(bytes, index, static_cast<std::uint32_t>(number));
    case DType::F16: return store(bytes, index, to_f16(static_cast<double>(number)));
    case DType::BF16: return store(bytes, index, to_bf16(static_cast<double>(number)));
    case DType::F32: return store(bytes, index, static_cast<float>(number));
    case DType::F64: return store(bytes, index, static_cast<double>(number));
    default: return store(bytes, index, number);
  }
}

inline void store_double(DType dtype, char* bytes, std::size_t index, double number) {
  switch (dtype) {
    case DType::Bool: return store<std::uint8_t>(bytes, index, number != 0 ? 1 : 0);
    case DType::F16: return store(bytes, index, to_f16(number));
    case DType::BF16: return store(bytes, index, to_bf16(number));
    case DType::F32: return store(bytes, index, static_cast<float>(number));
    case DType::F64: return store(bytes, index, number);
    default: return store_int(dtype, bytes, index, truncate(dtype, number));
  }
}

}  // namespace regraft::element
