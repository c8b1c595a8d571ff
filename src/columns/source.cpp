#include <sheaf/columns/source.hpp>

#include <climits>
#include <system_error>

#include "arrow_device_abi.hpp"
#include "batch_reader.hpp"
#include "reject.hpp"

namespace sheaf {
namespace detail {
namespace {

/// Owns one of Arrow's structs.
template <class T>
struct owned : T {
  owned() : T{} {}
  /// Moves it here, and leaves it marked as released.
  explicit owned(T* from) : T(from != nullptr ? *from : T{}) {
    if (from != nullptr) from->release = nullptr;
  }
  owned(const owned&) = delete;
  owned& operator=(const owned&) = delete;
  ~owned() {
    if (this->release != nullptr) this->release(this);
  }
};

/// An array, with its device. One of the plain interface is on the CPU.
struct owned_batch : ArrowDeviceArray {
  owned_batch() : ArrowDeviceArray{{}, 0, cpu, nullptr, {}} {}
  owned_batch(const owned_batch&) = delete;
  owned_batch& operator=(const owned_batch&) = delete;
  ~owned_batch() {
    if (array.release != nullptr) array.release(&array);
  }

  void take(ArrowArray* from) {
    if (from == nullptr) return;
    array = *from;
    from->release = nullptr;
  }
  void take(ArrowDeviceArray* from) {
    if (from == nullptr) return;
    static_cast<ArrowDeviceArray&>(*this) = *from;
    from->array.release = nullptr;
  }
  int fill_from(ArrowArrayStream& stream) { return stream.get_next(&stream, &array); }
  int fill_from(ArrowDeviceArrayStream& stream) { return stream.get_next(&stream, this); }

  int gpu() const {
    if (device_type == cpu || (device_type == cuda_host && sync_event == nullptr))
      return column_view::on_host;
    if ((device_type != cuda && device_type != cuda_managed) || device_id > INT_MAX) {
      reject(
          "a batch is on device {} of Arrow's type {}, but Sheaf reads only the CPU's and CUDA's "
          "memory",
          device_id, device_type);
    }
    return static_cast<int>(std::max<std::int64_t>(device_id, 0));
  }
};

template <class Stream>
class arrow_reader final : public batch_reader {
 public:
  explicit arrow_reader(Stream* stream) : stream_(stream) {
    if (stream_.release == nullptr) reject("the Arrow stream is null, or has been released");
    check(stream_.get_schema(&stream_, &schema_));
    read_names();
  }

  template <class Array>
  arrow_reader(ArrowSchema* schema, Array* only)
      : schema_(schema), only_(std::make_shared<owned_batch>()) {
    only_->take(only);
    if (only_->array.release == nullptr) reject("the Arrow array is null, or has been released");
    read_names();
  }

  std::optional<batch> next(std::span<const wanted_column> wanted) override {
    std::shared_ptr<owned_batch> held = std::exchange(only_, nullptr);
    if (stream_.release != nullptr) {
      held = std::make_shared<owned_batch>();
      check(held->fill_from(stream_));
    }
    if (!held || held->array.release == nullptr) return std::nullopt;
    const ArrowArray& array = held->array;
    const int gpu = held->gpu();
    check_batch(array, gpu);

    batch made{array.length, {}, held};
    if (gpu != column_view::on_host && held->sync_event != nullptr)
      made.ready = *static_cast<void**>(held->sync_event);
    for (const wanted_column& one : wanted) {
      const ArrowArray* const child = array.children[one.place];
      if (child == nullptr) reject("a batch lacks its column '{}'", one.described.name);
      made.columns.emplace_back(one.described, *child, array.offset, array.length, gpu);
    }
    return made;
  }

 private:
  field describe(std::size_t place) const override {
    return {names_[place], *schema_.children[place]};
  }

  void check(int status) {
    if (status == 0) return;
    const char* const words = stream_.get_last_error(&stream_);
    reject<std::runtime_error>("the input stream failed: {}",
                               words != nullptr ? words : std::generic_category().message(status));
  }

  void read_names() {
    if (schema_.release == nullptr || schema_.format == nullptr ||
        std::string_view(schema_.format) != "+s") {
      reject("the input must be a table of named columns, which Arrow gives the format '+s'");
    }
    for (std::int64_t k = 0; k < schema_.n_children; ++k) {
      const ArrowSchema* const child = schema_.children != nullptr ? schema_.children[k] : nullptr;
      if (child == nullptr) reject("the Arrow schema lacks its column {}", k);
      names_.emplace_back(child->name != nullptr ? child->name : "");
    }
  }

  void check_batch(const ArrowArray& array, int gpu) const {
    if (array.n_children != schema_.n_children ||
        (array.n_children > 0 && array.children == nullptr)) {
      reject("a batch has {} columns, but its schema has {}", array.n_children, schema_.n_children);
    }
    if (array.length < 0 || array.offset < 0 || array.length > INT64_MAX - array.offset) {
      reject("a batch has offset {} and length {}", array.offset, array.length);
    }
    const bool has_bits =
        array.n_buffers > 0 && array.buffers != nullptr && array.buffers[0] != nullptr;
    if (gpu != column_view::on_host) {
      if (has_bits && array.null_count != 0)
        reject("a batch on a GPU may have rows that are null as a whole, which a table's can't be");
      return;
    }
    for (std::int64_t row = 0; has_bits && array.null_count != 0 && row < array.length; ++row) {
      const std::int64_t at = array.offset + row;
      if (((static_cast<const std::uint8_t*>(array.buffers[0])[at / 8] >> (at % 8)) & 1) == 0) {
        reject("row {} of a batch is null as a whole, which a table's can't be", row);
      }
    }
  }

  owned<Stream> stream_;
  owned<ArrowSchema> schema_;
  std::shared_ptr<owned_batch> only_;
};

class memory_reader final : public batch_reader {
 public:
  explicit memory_reader(std::vector<std::vector<column>> batches) : batches_(std::move(batches)) {
    if (batches_.empty()) batches_.emplace_back();
    for (const column& one : batches_.front()) names_.push_back(one.name);
    for (const std::vector<column>& columns : batches_) {
      const auto alike = [](const column& a, const column& b) {
        return a.name == b.name && a.format == b.format;
      };
      if (!std::ranges::equal(columns, batches_.front(), alike)) {
        reject("all batches must have the same columns");
      }
      for (const column& one : columns) {
        if (one.length == columns.front().length) continue;
        reject("column '{}' has {} rows, but '{}' has {}", one.name, one.length,
               columns.front().name, columns.front().length);
      }
    }
  }

  std::optional<batch> next(std::span<const wanted_column> wanted) override {
    if (read_ == batches_.size()) return std::nullopt;
    const std::vector<column>& columns = batches_[read_++];
    batch made{columns.empty() ? 0 : columns.front().length, {}, nullptr};
    for (const wanted_column& one : wanted)
      made.columns.emplace_back(one.described, columns[one.place]);
    return made;
  }

 private:
  field describe(std::size_t place) const override {
    return {names_[place], batches_.front()[place].format};
  }

  std::vector<std::vector<column>> batches_;
  std::size_t read_ = 0;
};

}  // namespace

wanted_column batch_reader::find(std::string_view name) const {
  const std::size_t place = find_column(names_, name);
  return {place, describe(place)};
}

}  // namespace detail

template <class Reader, class... Arguments>
void source::open(Arguments... arguments) {
  try {
    reader_ = std::make_unique<Reader>(std::move(arguments)...);
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

detail::batch_reader& source::reader() const {
  if (failure_) std::rethrow_exception(failure_);
  return *reader_;
}

source::source(ArrowArrayStream* stream) { open<detail::arrow_reader<ArrowArrayStream>>(stream); }
source::source(ArrowSchema* schema, ArrowArray* batch) {
  open<detail::arrow_reader<ArrowArrayStream>>(schema, batch);
}
source::source(std::vector<column> columns)
    : source(std::vector<std::vector<column>>{std::move(columns)}) {}
source::source(std::vector<std::vector<column>> batches) {
  open<detail::memory_reader>(std::move(batches));
}
source::source() = default;
source::source(source&&) noexcept = default;
source& source::operator=(source&&) noexcept = default;
source::~source() = default;

source source::of_device_stream(ArrowDeviceArrayStream* stream) {
  source made;
  made.open<detail::arrow_reader<ArrowDeviceArrayStream>>(stream);
  return made;
}

source source::of_device_batch(ArrowSchema* schema, ArrowDeviceArray* batch) {
  source made;
  made.open<detail::arrow_reader<ArrowDeviceArrayStream>>(schema, batch);
  return made;
}

}  // namespace sheaf
