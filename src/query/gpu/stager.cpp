#include "stager.hpp"

#include "../cpu/evaluator.hpp"
#include "step_text.hpp"

namespace sheaf::detail {
namespace {

/// Arrays start at multiples of this. The first such piece is all ones: the validity, with a stride
/// of 0, of inputs that have no nulls.
constexpr std::size_t alignment = 128;

template <class T, class From>
void convert(const vec& values, int count, std::byte* to) {
  values.compute([count, x = values.values<From>(), out = reinterpret_cast<T*>(to)] {
    SHEAF_INDEPENDENT
    for (int j = 0; j < count; ++j) out[j] = static_cast<T>(x[j]);
  });
}

template <class From>
void store_whole(const vec& values, int count, std::size_t bytes, std::byte* to) {
  if (bytes == 1) convert<std::int8_t, From>(values, count, to);
  if (bytes == 2) convert<std::int16_t, From>(values, count, to);
  if (bytes == 4) convert<std::int32_t, From>(values, count, to);
  if (bytes == 8) convert<std::int64_t, From>(values, count, to);
  if (bytes == 16) convert<wide, From>(values, count, to);
}

/// As narrow as its type, since the copy is what takes the time.
void store(const device_input& input, const vec& values, int count, std::byte* to) {
  if (input.type.is == kind::real) {
    input.type.bytes == 4 ? convert<float, double>(values, count, to)
                          : convert<double, double>(values, count, to);
  } else {
    values.is_broad() ? store_whole<wide>(values, count, input.staged_bytes(), to)
                      : store_whole<std::int64_t>(values, count, input.staged_bytes(), to);
  }
}

}  // namespace

/// An input's values and its bytes of validity, or nothing if it is read in place.
struct stager::region {
  std::size_t values = 0;
  std::size_t validity = 0;
  /// For each vector of the chunk, whether it has written its validity, which it does only for
  /// nulls.
  std::vector<std::uint8_t> written;
};

class stager::worker {
 public:
  worker(const device_plan& planned, numbered_texts& texts, isa set)
      : planned_(planned),
        steps_(planned.host, set),
        loaded_(set),
        spare_(set),
        numberers_(planned.inputs.size()) {
    for (std::size_t k = 0; k < numberers_.size(); ++k) {
      if (planned.inputs[k].numbered != no_step)
        numberers_[k] = std::make_unique<text_numberer>(texts, planned.inputs[k].numbered);
    }
  }

  void take(const batch& from, const row_set& rows, std::int64_t position, std::size_t vector,
            std::byte* host, std::span<region> regions) {
    const bool doubted = !run_steps(from, rows);
    for (std::size_t k = 0; k < regions.size(); ++k) {
      if (regions[k].values == 0) continue;
      const device_input& input = planned_.inputs[k];
      std::byte* const to = host + regions[k].values + (position * input.staged_bytes());
      if (doubted || (input.column == no_step && input.host_step == no_step)) {
        std::memset(to, doubted ? 1 : 0, rows.count * input.staged_bytes());
        continue;
      }
      if (input.column != no_step) from.columns[input.column].load(rows, loaded_, spare_);
      const vec& values = input.column != no_step ? loaded_ : steps_[input.host_step];
      if (numberers_[k]) {
        numberers_[k]->number(values, rows.count, reinterpret_cast<group_id*>(to));
      } else if (input.host_step != no_step &&
                 planned_.host[input.host_step].type.held() == held_as::text) {
        std::memset(to, 0, rows.count);
      } else {
        store(input, values, rows.count, to);
      }
      if (values.valid == nullptr) continue;
      std::memcpy(host + regions[k].validity + position, values.valid, rows.count);
      regions[k].written[vector] = 1;
    }
  }

 private:
  /// False if one overflowed.
  bool run_steps(const batch& from, const row_set& rows) {
    try {
      steps_.run(rows.count,
                 [&](int place, vec& out) { from.columns[place].load(rows, out, spare_); });
      return true;
    } catch (const std::overflow_error&) {
      return false;
    }
  }

  const device_plan& planned_;
  evaluator steps_;
  vec loaded_;
  vec spare_;
  std::vector<std::unique_ptr<text_numberer>> numberers_;
};

stager::stager(const cpu& host, const device_plan& planned, workspace& on, budget& account)
    : texts(planned.of, account, host.instructions()),
      host_(host),
      planned_(planned),
      on_(on),
      workers_(host) {}

stager::~stager() = default;

void stager::fill(const chunk& rows, std::byte* host, std::span<region> regions) {
  struct piece {
    const batch* from;
    row_set rows;
    std::int64_t position;
  };
  std::vector<piece> pieces;
  for (const segment& one : rows.segments) {
    for (std::int64_t done = 0; done < one.count; done += vector_rows) {
      const auto count = static_cast<int>(std::min<std::int64_t>(vector_rows, one.count - done));
      pieces.push_back({&one.from, {one.first + done, count}, one.position + done});
    }
  }
  for (region& one : regions) one.written.resize(pieces.size());
  share_out(host_, std::ssize(pieces), [&](std::size_t begin, std::size_t end) {
    workers_.use([this] { return std::make_unique<worker>(planned_, texts, host_.instructions()); },
                 [&](worker& own) {
                   for (std::size_t k = begin; k < end; ++k)
                     own.take(*pieces[k].from, pieces[k].rows, pieces[k].position, k, host,
                              regions);
                 });
  });
  for (region& one : regions) {
    if (std::ranges::count(one.written, 1) == 0) one.validity = 0;
    for (std::size_t k = 0; k < pieces.size() && one.validity != 0; ++k) {
      if (one.written[k] == 0)
        std::memset(host + one.validity + pieces[k].position, 1, pieces[k].rows.count);
    }
  }
}

void stager::place_resident(const column_view& view, std::int64_t first, bool is_flag,
                            std::uint64_t* words) {
  const column_place place = view.place_for_kernels().value_or(column_place{});
  const std::uint64_t base = 8 * on_.staging_address(turn_);
  const auto values = static_cast<std::int64_t>(place.values + (first * place.stride) - base);
  words[0] = is_flag ? values : values / 8;
  words[1] = is_flag ? place.stride : place.stride / 8;
  if (place.validity == 0) return;
  words[2] = place.validity + first - base;
  words[3] = 1;
}

staged_chunk stager::stage(chunk rows) {
  turn_ = 1 - turn_;
  const std::vector<device_input>& inputs = planned_.inputs;
  std::vector<region> regions(inputs.size());
  std::size_t bytes = alignment;
  const auto reserve = [&](std::size_t row_bytes) {
    return std::exchange(bytes,
                         bytes + ((rows.rows * row_bytes + alignment - 1) / alignment * alignment));
  };
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (!rows.is_in_place(inputs[k]))
      regions[k] = {reserve(inputs[k].staged_bytes()), reserve(1), {}};
  }
  jit::staging& memory = on_.staging(turn_, bytes);
  std::memset(memory.host(), 0xFF, alignment);
  memory.send(0, alignment);
  if (bytes > alignment) fill(rows, memory.host(), regions);

  staged_chunk made{std::move(rows), &memory,
                    std::vector<std::uint64_t>(inputs.size() * word_list::per_input)};
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    std::uint64_t* const words = &made.places[k * word_list::per_input];
    const region& one = regions[k];
    if (one.values == 0) {
      const segment& only = made.rows.segments[0];
      place_resident(only.from.columns[inputs[k].column], only.first, inputs[k].is_flag(), words);
    } else {
      // Flags have addresses of bits.
      const std::size_t scale = inputs[k].is_flag() ? 8 : 1;
      std::ranges::copy(
          std::array<std::uint64_t, 4>{scale * one.values, scale * inputs[k].staged_bytes(),
                                       8 * one.validity, one.validity != 0 ? 8U : 0U},
          words);
      memory.send(one.values, made.rows.rows * inputs[k].staged_bytes());
      if (one.validity != 0) memory.send(one.validity, made.rows.rows);
    }
    made.form.nullable.push_back(words[3] != 0);
    made.form.strided |= !inputs[k].is_flag() && words[1] != inputs[k].staged_bytes();
  }
  return made;
}

}  // namespace sheaf::detail
