#include "evaluation.hpp"

#include <algorithm>

#include "../driver/kernel_runner.hpp"
#include "vectorised.hpp"

namespace sheaf::verify {
namespace {

constexpr std::byte first_poison{0xA5};
constexpr std::byte second_poison = ~first_poison;

bits repeated(std::byte poison, scalar type) {
  return (static_cast<bits>(poison) * 0x0101'0101'0101'0101) & all_bits(type);
}

}  // namespace

void evaluation::run_into(const launcher& launch, storage& results, std::byte poison) const {
  batch calls = last_;
  calls.poison = poison;
  for (std::size_t k = 0; k < function_->results.size(); ++k) {
    results[k].resize(calls.count * about(function_->results[k]).bytes);
    calls.results[k] = results[k];
  }
  try {
    launch(calls);
  } catch (const device_lost& lost) {
    run_one_by_one(launch, calls);
    // A device that was only slow has now given every result.
    if (!lost.hung) throw;
  }
}

void evaluation::run_one_by_one(const launcher& launch, const batch& calls) const {
  for (std::size_t first = 0; first < calls.count; first += lanes()) {
    const auto part = [&](auto array) {
      const std::size_t bytes = array.size() / calls.count;
      return array.subspan(first * bytes, lanes() * bytes);
    };
    batch one = calls;
    one.count = lanes();
    std::ranges::transform(calls.arguments, one.arguments.begin(), part);
    std::ranges::transform(calls.results, one.results.begin(), part);
    try {
      launch(one);
    } catch (const device_lost& lost) {
      const verdict found{lost.hung ? fault::hang : fault::crash, {infinity, infinity}};
      throw breakdown(calls.width, {stage::given, input_at(first), {}, found, 0, vector_at(first)});
    }
  }
}

bool evaluation::holds(std::byte poison) const {
  bool found = false;
  for (std::size_t k = 0; k < function_->results.size(); ++k) {
    const scalar type = function_->results[k];
    const std::span<const std::byte> written = column(k);
    with_word(type, [&]<class Word>(Word) {
      vectorised([&, values = written, n = last_.count] {
        const auto pattern = static_cast<Word>(repeated(poison, type));
        Word seen = 0;
        for (std::size_t i = 0; i < n; ++i) seen |= word_at<Word>(values, i) == pattern ? 1 : 0;
        found = found || seen != 0;
      });
    });
  }
  return found;
}

void evaluation::run(const launcher& launch, const columns& arguments, std::size_t count,
                     int width) {
  last_ = {.count = count, .width = width, .arguments = arguments};
  unwritten_.clear();
  run_into(launch, results_, first_poison);
  if (!holds(first_poison)) return;

  // Any poison may be some input's right answer, but no answer is both.
  storage again;
  run_into(launch, again, second_poison);
  for (std::size_t k = 0; k < function_->results.size(); ++k) {
    const scalar type = function_->results[k];
    for (std::size_t i = 0; i < count; ++i) {
      if (load(results_[k], type, i) == repeated(first_poison, type) &&
          load(again[k], type, i) == repeated(second_poison, type)) {
        unwritten_.resize(count);
        unwritten_[i] = true;
      }
    }
  }
}

point evaluation::input_at(std::size_t i) const {
  point input{};
  for (std::size_t k = 0; k < function_->parameters.size(); ++k) {
    input[k] = load(last_.arguments[k], function_->parameters[k].type, i);
  }
  return input;
}

std::vector<point> evaluation::vector_at(std::size_t i) const {
  std::vector<point> inputs(lanes());
  for (std::size_t k = 0; k < lanes(); ++k) inputs[k] = input_at(i - (i % lanes()) + k);
  return inputs;
}

caught evaluation::capture(std::size_t i, stage when, const verdict& found) const {
  return {when, input_at(i), results_at(i), found, static_cast<int>(i % lanes()), vector_at(i)};
}

packed_inputs::packed_inputs(const subject& function, std::span<const point> inputs,
                             std::size_t count)
    : function_(function) {
  for (std::size_t k = 0; k < function.parameters.size(); ++k) {
    const scalar type = function.parameters[k].type;
    columns_[k].resize(count * about(type).bytes);
    for (std::size_t i = 0, from = 0; i < count;
         ++i, from = from + 1 < inputs.size() ? from + 1 : 0) {
      store(columns_[k], type, i, inputs[from][k]);
    }
  }
}

columns packed_inputs::view(std::size_t first, std::size_t count) const {
  columns parts;
  for (std::size_t k = 0; k < function_.parameters.size(); ++k) {
    const std::size_t bytes = about(function_.parameters[k].type).bytes;
    parts[k] = std::span(columns_[k]).subspan(first * bytes, count * bytes);
  }
  return parts;
}

}  // namespace sheaf::verify
