// word2vec on a GPU. Compile it as C++17, with -DDIMENSION=the length of a vector.
//
// A block is one warp. It takes a stretch of the corpus, subsamples it, and trains its windows in
// order. Each lane holds its own columns of every row. No branch that holds a warp operation
// depends on the lane, so all lanes come to each one.
//
// Warps work on copies of rows and add their changes atomically, so no update is lost. They are
// late, though: `Matrix::damping` scales them down on the rows that many warps hold at once.

#ifndef LANES
#define LANES 32
#endif
#define DEVICE __device__ __forceinline__

using i64 = long long;
using u64 = unsigned long long;

constexpr unsigned ALL_LANES = 0xFFFFFFFF;
constexpr int BREAK = -1;  // the id that ends a sentence
constexpr int NONE = -1;
constexpr int TILE = DIMENSION <= 320 ? 6 : DIMENSION <= 640 ? 3 : 1;  // output rows in registers
constexpr int MAX_BATCH = 16;    // skip-gram inputs that share their noise words
constexpr int MAX_REPEATS = 16;  // of a word in a CBOW window, before its error is scaled down
constexpr int PROBES = 32;       // words whose repeats are counted
constexpr float MAX_LOGIT = 15;  // beyond this, a float rounds the sigmoid to 1

extern __shared__ __align__(16) char shared_memory[];

// The warp

DEVICE int lane() { return threadIdx.x; }

template <class Number> DEVICE Number sum_lanes(Number x) {
#pragma unroll
  for (int distance = LANES / 2; distance; distance /= 2)
    x += __shfl_xor_sync(ALL_LANES, x, distance);
  return x;
}

// The first i below n that passes the test, or else n.
template <class Test> DEVICE int find_first(int n, Test test) {
#pragma unroll 1
  for (int first = 0; first < n; first += LANES) {
    unsigned passed = __ballot_sync(ALL_LANES, first + lane() < n && test(first + lane()));
    if (passed) return first + __ffs(passed) - 1;
  }
  return n;
}

// Rows

constexpr int PER_LANE = (DIMENSION + LANES - 1) / LANES;
constexpr int UNROLLED = PER_LANE <= 32 ? PER_LANE : 4;  // longer rows live in local memory
#define EACH(j) _Pragma("unroll UNROLLED") for (int j = 0; j < PER_LANE; ++j)

// Value j is column j * LANES + lane, or 0 past the row's end. Aligned for wide shared loads.
struct alignas(PER_LANE % 4 == 0 ? 16 : PER_LANE % 2 == 0 ? 8 : 4) Row {
  float values[PER_LANE];
};
struct Multiple {
  float factor;
  const Row& row;
};

DEVICE Multiple operator*(float factor, const Row& row) { return {factor, row}; }
DEVICE void operator+=(Row& sum, Multiple x) {
  EACH(j) sum.values[j] += x.factor * x.row.values[j];
}

DEVICE float dot(const Row& a, const Row& b) {
  float sum = 0;
  EACH(j) sum += a.values[j] * b.values[j];
  return sum_lanes(sum);
}

struct Matrix {
  float* values;
  const float* paces;  // multiply each row's rate: 0 freezes it
  int* holders;  // of each row: how many copies of it are being trained
  float max_in_flight;

  // One lane calls these three. `hold` returns the number of holders, this one included.
  DEVICE int hold(int row) const { return atomicAdd(holders + row, 1) + 1; }
  DEVICE void release(int row) const { atomicAdd(holders + row, -1); }

  // A holder does not see the others' steps. A few such steps do no harm. But thousands of warps
  // hold the root of the Huffman tree, all make much the same move, and the sum would overshoot.
  // So a change is scaled until the rates of all steps in flight add up to `max_in_flight`, though
  // never below the mean of the changes. `rates` is the sum over this holder's steps.
  DEVICE float damping(int row, int holders_at_first, float rates) const {
    float copies = fmaxf(holders_at_first, __ldcg(holders + row));
    float allowed = fmaxf(1, __fdividef(max_in_flight, rates));
    return copies > allowed ? __fdividef(allowed, copies) : 1;
  }

  DEVICE float* columns(int row) const { return values + i64(row) * DIMENSION + lane(); }
  DEVICE static bool has(int j) { return j < DIMENSION / LANES || lane() < DIMENSION % LANES; }

  DEVICE Row read(int row) const {  // past the L1 cache, which other warps' updates never reach
    Row copy;
    EACH(j) copy.values[j] = has(j) ? __ldcg(columns(row) + j * LANES) : 0;
    return copy;
  }

  DEVICE void add(int row, float factor, const Row& now, const Row& before) const {
    EACH(j) if (has(j))
      atomicAdd(columns(row) + j * LANES, factor * (now.values[j] - before.values[j]));
  }
};

// An input row that a warp holds. Only lane 0 writes to it.
struct Loan {
  int word, holders_at_first;
  float rates;
};

// The input vectors as one warp sees them. The last few words' rows stay in shared memory, so a row
// is read and written once while the window passes over it. With no slots, nothing is kept, and
// each `read` must be followed by one `add`.
struct Inputs {
  Matrix matrix;
  int slots, oldest;

  DEVICE Row& now(int slot) const { return ((Row*)shared_memory)[2 * slot * LANES + lane()]; }
  DEVICE Row& before(int slot) const { return (&now(slot))[LANES]; }
  DEVICE Loan* loans() const { return (Loan*)((Row*)shared_memory + 2 * slots * LANES); }

  DEVICE void begin() {
    for (int slot = lane(); slot < slots; slot += LANES) loans()[slot] = {NONE, 0, 0};
    __syncwarp();
  }

  DEVICE void give_back(Loan loan, float share, const Row& now, const Row& before) const {
    if (loan.word == NONE) return;
    float damping = lane() == 0 ? matrix.damping(loan.word, loan.holders_at_first, loan.rates) : 0;
    matrix.add(loan.word, share * __shfl_sync(ALL_LANES, damping, 0), now, before);
    if (lane() == 0) matrix.release(loan.word);
  }

  DEVICE void vacate(int slot) const {
    __syncwarp();
    give_back(loans()[slot], 1, now(slot), before(slot));
    __syncwarp();
  }

  DEVICE void end() const {
    for (int slot = 0; slot < slots; ++slot) vacate(slot);
  }

  DEVICE int slot_of(int word) {
    int slot = find_first(slots, [&](int slot) { return loans()[slot].word == word; });
    if (slot == slots) {
      slot = oldest;
      oldest = slot + 1 < slots ? slot + 1 : 0;
      vacate(slot);
      if (lane() == 0) loans()[slot] = {word, matrix.hold(word), 0};
      now(slot) = before(slot) = matrix.read(word);
      __syncwarp();
    }
    return slot;
  }

  DEVICE Row read(int word) {
    if (slots) return now(slot_of(word));
    if (lane() == 0) matrix.hold(word);
    return matrix.read(word);
  }

  DEVICE void add(int word, float share, const Row& error, float rate) {
    float factor = share * matrix.paces[word];
    if (!slots) return give_back({word, 1, factor * rate}, factor, error, Row{});
    int slot = slot_of(word);
    now(slot) += factor * error;
    if (lane() == 0) loans()[slot].rates += factor * rate;
  }
};

// Random numbers without state: number i of a stream is a hash of i, by SplitMix64.

DEVICE u64 random_bits(u64 stream, u64 index) {
  u64 z = stream + index * 0x9E3779B97F4A7C15ull;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
  return z ^ (z >> 31);
}

DEVICE unsigned below(u64 bits, unsigned limit) { return (bits >> 32) * limit >> 32; }
DEVICE bool happens(u64 bits, unsigned threshold) { return unsigned(bits) <= threshold; }

// The two objectives. Each only chooses output rows, with their labels, for a target word. A choice
// is one integer, a decision: 2 * row + bit, where the label is y = 1 - bit.

struct alignas(16) NoiseSlot {
  unsigned threshold, alias, first_word, words;
};

struct Objective {
  const i64* path_starts;  // word w's Huffman path is paths[path_starts[w] : path_starts[w + 1]]
  const int* paths;
  const NoiseSlot* noise;
  int noise_slots, negative;

  DEVICE int draw_noise(u64 bits) const {
    NoiseSlot slot = noise[below(bits, noise_slots)];
    if (!happens(bits, slot.threshold)) slot = noise[slot.alias];
    return slot.first_word + below(bits * 0xD6E8FEB86659FD93ull, slot.words);
  }
};

// A word's decisions: its path, then itself with y = 1, then noise words with y = 0.
struct Target {
  const Objective& objective;
  int word;
  u64 stream;
  const int* path;
  int depth, decisions;

  DEVICE Target(const Objective& objective, int word, u64 stream)
      : objective(objective), word(word), stream(stream) {
    path = objective.paths + objective.path_starts[word];
    depth = objective.path_starts[word + 1] - objective.path_starts[word];
    decisions = depth + (objective.negative ? 1 + objective.negative : 0);
  }

  DEVICE int decision(int k) const {
    if (k >= decisions) return NONE;
    if (k < depth) return path[k];
    if (k == depth) return 2 * word;
    int noise = objective.draw_noise(random_bits(stream, k));
    return noise == word ? NONE : 2 * noise + 1;
  }
};

// Some of a target's output rows, in registers. Lane k chooses row k, and counts as its holder.
struct Tile {
  static constexpr int OWN = (TILE + LANES - 1) / LANES;
  int own[OWN], holders_at_first[OWN];
  int decisions[TILE];
  Row u[TILE], before[TILE];

  DEVICE Tile(const Matrix& outputs, const Target& target, int first) {
#pragma unroll
    for (int j = 0; j < OWN; ++j) {
      own[j] = lane() < TILE ? target.decision(first + j * LANES + lane()) : NONE;
      holders_at_first[j] = own[j] == NONE ? 0 : outputs.hold(own[j] >> 1);
    }
#pragma unroll
    for (int k = 0; k < TILE; ++k) {
      decisions[k] = __shfl_sync(ALL_LANES, own[k / LANES], k % LANES);
      u[k] = before[k] = decisions[k] == NONE ? Row{} : outputs.read(decisions[k] >> 1);
    }
  }

  DEVICE void give_back(const Matrix& outputs, float rates) const {
    float dampings[OWN];
#pragma unroll
    for (int j = 0; j < OWN; ++j)
      dampings[j] = own[j] == NONE ? 0 : outputs.damping(own[j] >> 1, holders_at_first[j],
                                                         rates * outputs.paces[own[j] >> 1]);
#pragma unroll
    for (int k = 0; k < TILE; ++k) {
      float damping = __shfl_sync(ALL_LANES, dampings[k / LANES], k % LANES);
      if (decisions[k] != NONE) outputs.add(decisions[k] >> 1, damping, u[k], before[k]);
    }
#pragma unroll
    for (int j = 0; j < OWN; ++j)
      if (own[j] != NONE) outputs.release(own[j] >> 1);
  }
};

// The one logistic step, of an input h against each output u of a tile. Returns the loss.
//
//     g = rate * (y - sigmoid(h . u));   error += g * u;   u += g * h

DEVICE float sigmoid(float x) {
  return __fdividef(1, 1 + __expf(-fminf(fmaxf(x, -MAX_LOGIT), MAX_LOGIT)));
}

DEVICE float logistic_step(const Row& h, Tile& tile, Row& error, float rate, const float* paces) {
  float logits[TILE], loss = 0;
#pragma unroll
  for (int k = 0; k < TILE; ++k) logits[k] = dot(h, tile.u[k]);
#pragma unroll
  for (int k = 0; k < TILE; ++k) {
    float y = 1 - (tile.decisions[k] & 1), is_live = tile.decisions[k] != NONE;
    float residual = is_live * (y - sigmoid(logits[k])), g = rate * residual;
    error += g * tile.u[k];
    tile.u[k] += (is_live ? paces[tile.decisions[k] >> 1] : 0) * g * h;
    loss -= __logf(1 - fabsf(residual));
  }
  return loss;
}

// From the corpus to windows

struct Corpus {
  const int* ids;
  i64 length;
  const unsigned* keep;  // thresholds of the first words; the last, a certainty, serves all others
  unsigned last_keep;
  u64 stream;

  // Subsample up to `span` ids, from `from` on, in the direction `step`, until `wanted` are in
  // out[0], out[step]... Returns how many. A margin also ends with its sentence. A word's fate
  // depends on its position alone, so neighbouring stretches agree on it.
  DEVICE int gather(i64 from, int step, i64 span, int wanted, bool is_margin, int* out) const {
    int found = 0;
    for (i64 first = 0; first < span && found < wanted; first += LANES) {
      i64 position = from + step * (first + lane());
      int id = 0 <= position && position < length ? ids[position] : BREAK;
      unsigned threshold = keep[unsigned(id) < last_keep ? id : last_keep];
      bool is_kept = first + lane() < span && happens(random_bits(stream, position), threshold);
      unsigned kept = __ballot_sync(ALL_LANES, is_kept);
      int place = found + __popc(kept & ((1u << lane()) - 1));
      if (is_kept && place < wanted) out[step * place] = id;
      found += __popc(kept);
      if (is_margin && __ballot_sync(ALL_LANES, id == BREAK)) break;
    }
    return found;
  }
};

struct Window {
  const int* centre;
  int left, size;

  DEVICE Window(const int* centre, int radius) : centre(centre) {
    left = find_first(radius, [&](int i) { return centre[-1 - i] == BREAK; });
    size = left + find_first(radius, [&](int i) { return centre[1 + i] == BREAK; });
  }

  DEVICE int operator[](int i) const { return centre[i - left + (i >= left)]; }

  // How often a context word is in the window, on average.
  DEVICE float mean_repeats() const {
    int probes = size < PROBES ? size : PROBES, repeats = 0;
    for (int probe = lane(); probe < probes; probe += LANES) {
      int word = (*this)[probe * size / probes];
      for (int i = 0; i < size; ++i) repeats += (*this)[i] == word;
    }
    return float(sum_lanes(repeats)) / probes;
  }
};

// The two architectures. Each only chooses the input vectors, and where their error goes.

struct Model {
  Inputs inputs;
  Matrix outputs;
  Objective objective;

  // Each context word is an input, and takes its own error. It sees the outputs as the inputs
  // before it left them, which draws the words of a window together: graph walks need that.
  DEVICE float skipgram(const Window& window, u64 stream, float rate) {
    float loss = 0;
    for (int first = 0; first < window.size; first += MAX_BATCH) {
      int stop = first + MAX_BATCH < window.size ? first + MAX_BATCH : window.size;
      Target target(objective, *window.centre, random_bits(stream, first));
      for (int k = 0; k < target.decisions; k += TILE) {
        Tile tile(outputs, target, k);
#pragma unroll 1
        for (int i = first; i < stop; ++i) {
          int word = window[i];
          Row error{};
          loss += logistic_step(inputs.read(word), tile, error, rate, outputs.paces);
          inputs.add(word, 1, error, rate);
        }
        tile.give_back(outputs, rate * (stop - first));
      }
    }
    return loss;
  }

  // The one input is their mean or sum, and they all take its error.
  DEVICE float cbow(const Window& window, u64 stream, float rate, bool mean) {
    float loss = 0, fraction = __fdividef(1, window.size);
    float weight = mean ? fraction : 1, share = mean ? 1 : fraction;
    Target target(objective, *window.centre, random_bits(stream, 0));
    Row h{}, error{};
    for (int i = 0; i < window.size; ++i) h += weight * inputs.read(window[i]);
    for (int k = 0; k < target.decisions; k += TILE) {
      Tile tile(outputs, target, k);
      loss += logistic_step(h, tile, error, rate, outputs.paces);
      tile.give_back(outputs, rate * weight * window.size);  // a sum is longer than a mean
    }
    if (window.size > MAX_REPEATS) share *= fminf(1, MAX_REPEATS / window.mean_repeats());
    for (int i = 0; i < window.size; ++i) inputs.add(window[i], share, error, rate);
    return loss;
  }
};

// Train ids[start:stop]. `totals` must start as zeros, and ends as the loss, the predictions, the
// words kept, and the stretches asked for. `scratch` has stretch + 2 * reach ids for each warp.
extern "C" __global__ void __launch_bounds__(LANES) train(
    i64 start, i64 stop, float first_rate, float last_rate, u64 seed, int only_counts,
    float* inputs, float* outputs, const float* input_paces, const float* output_paces,
    int* input_holders, int* output_holders, float max_in_flight,
    const int* ids, i64 length, const unsigned* keep, int keeps,
    const i64* path_starts, const int* paths, const NoiseSlot* noise, int noise_slots, int negative,
    int skipgram, int mean, int reach, unsigned widest, int stretch, int slots,
    int* scratch, double* totals) {
  Corpus corpus{ids, length, keep, unsigned(keeps - 1), seed};
  Model model{{{inputs, input_paces, input_holders, max_in_flight}, slots, 0},
              {outputs, output_paces, output_holders, max_in_flight},
              {path_starts, paths, noise, noise_slots, negative}};
  int* words = scratch + i64(blockIdx.x) * (stretch + 2 * reach) + reach;
  float slope = (last_rate - first_rate) / (stop - start);
  double loss = 0;
  i64 predictions = 0, words_kept = 0;

  for (;;) {
    int turn = lane() == 0 ? atomicAdd(totals + 3, 1.0) : 0;
    i64 from = start + i64(__shfl_sync(ALL_LANES, turn, 0)) * stretch;
    if (from >= stop) break;
    int span = stop - from < stretch ? stop - from : stretch;

    // The margins serve as context only, so a sentence loses no pair where a stretch cuts it.
    int count = corpus.gather(from, 1, span, span, false, words);
    corpus.gather(from - 1, -1, length + reach, reach, true, words - 1);
    corpus.gather(from + span, 1, length + reach, reach, true, words + count);
    model.inputs.begin();  // its barrier also lets each lane see the words that the others wrote

    float pace = count ? float(span) / count : 0;
    for (int i = 0; i < count; ++i) {
      if (words[i] == BREAK) continue;
      u64 stream = random_bits(~seed, from + i);
      unsigned radius = widest ? 1 + below(stream, widest) : reach;
      Window window(words + i, radius < unsigned(reach) ? radius : reach);
      words_kept += 1;
      predictions += skipgram ? window.size : window.size > 0;
      if (only_counts || window.size == 0) continue;
      float rate = first_rate + slope * (from - start + pace * i);
      loss += skipgram ? model.skipgram(window, stream, rate)
                       : model.cbow(window, stream, rate, mean);
    }
    model.inputs.end();
    __syncwarp();  // no lane still reads these words
  }

  if (lane() == 0) {
    atomicAdd(totals, loss);
    atomicAdd(totals + 1, double(predictions));
    atomicAdd(totals + 2, double(words_kept));
  }
}

// Raise `most` to the bits of the greatest magnitude. As integers, NaN's are above all others.
extern "C" __global__ void largest(const float* values, i64 count, unsigned* most) {
  unsigned mine = 0;
  for (i64 i = i64(blockIdx.x) * LANES + lane(); i < count; i += i64(gridDim.x) * LANES) {
    unsigned bits = __float_as_uint(values[i]) & 0x7FFFFFFF;
    mine = bits > mine ? bits : mine;
  }
  if (mine) atomicMax(most, mine);
}
