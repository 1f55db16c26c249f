// The operations that move cells about, with a thread for each cell. `../cpu/moves.rs` has their twins.
// Every argument is eight bytes wide.

typedef long long wide;

#define EACH_CELL(at, cells)                                  \
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;        \
  if (at >= (unsigned)(cells)) return

__device__ unsigned row_named(float code, bool is_bits) {
  return is_bits ? __float_as_uint(code) : code >= 0.0f ? __float2uint_rz(code) : 0xFFFFFFFFu;
}

extern "C" __global__ void gather(wide cells, float* to, const float* codes, wide codes_are_bits,
                                  const void* from, wide from_bytes, wide rows, wide columns, wide stride) {
  EACH_CELL(at, cells);
  unsigned named = row_named(codes[at / (unsigned)columns], codes_are_bits);
  wide place = named * stride + at % (unsigned)columns;
  to[at] = named >= rows ? 0.0f
           : from_bytes  ? ((const unsigned char*)from)[place] / 255.0f
                         : ((const float*)from)[place];
}

extern "C" __global__ void scatter(wide cells, float* to, const float* codes, const float* from,
                                   wide rows, wide columns) {
  EACH_CELL(at, cells);
  unsigned named = row_named(codes[at / (unsigned)columns], false);
  if (named < rows) atomicAdd(to + named * columns + at % (unsigned)columns, from[at]);
}

enum Reduction { NONE, SUM, LARGEST, WON };

extern "C" __global__ void taps(wide cells, float* to, const float* from, wide pixels, wide channels,
                                const unsigned* table, wide table_rows, wide table_columns,
                                wide reduction, float* winners, wide factor_bits) {
  EACH_CELL(at, cells);
  unsigned width = channels, count = table_columns;
  unsigned made = reduction == NONE ? table_rows * count : table_rows;
  unsigned pixel = at / width % made, read = at / width / made * (unsigned)pixels * width + at % width;
  if (reduction == NONE) {
    unsigned tap = table[pixel];
    to[at] = tap < pixels ? from[read + tap * width] : 0.0f;
    return;
  }
  float total = reduction == LARGEST ? -3.4028235e38f : 0.0f, winner = -1.0f;
  for (unsigned k = 0; k < count; k++) {
    unsigned tap = table[pixel * count + k];
    if (tap >= pixels) continue;
    float value = from[read + tap * width];
    if (reduction == LARGEST) {
      if (value > total) total = value, winner = tap;
    } else if (reduction == SUM || winners[read + tap * width] == (float)pixel) {
      total += value;
    }
  }
  if (reduction == LARGEST) winners[at] = winner;
  to[at] = reduction == SUM ? total * __uint_as_float(factor_bits) : total;
}

extern "C" __global__ void swap(wide cells, float* to, const float* from, wide first_, wide second_, wide cell_) {
  EACH_CELL(at, cells);
  unsigned first = first_, second = second_, cell = cell_;
  unsigned down = at / cell % first, across = at / cell / first % second, whole = at / cell / first / second;
  to[at] = from[((whole * first + down) * second + across) * cell + at % cell];
}

extern "C" __global__ void noise(wide cells, float* to, const unsigned* seed, wide salt) {
  EACH_CELL(at, cells);
  unsigned x = at * 0x9E3779B1u ^ *seed ^ (unsigned)salt;
  x = (x ^ x >> 16) * 0x85EBCA6Bu;
  x = (x ^ x >> 13) * 0xC2B2AE35u;
  to[at] = (((x ^ x >> 16) >> 9) + 0.5f) / 8388608.0f;
}
