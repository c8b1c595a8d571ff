// The C interface gives no sizes of buffers, so each is as large as the array's own numbers say,
// and no larger. All else may be wrong.
#include <cstring>
#include <deque>

#include "targets.hpp"

namespace fuzz {
namespace {

struct known_format {
  const char* text;
  /// Of a value, or of an offset.
  int bits;
};

constexpr std::array<known_format, 22> formats{
    {{"c", 8},    {"C", 8},       {"s", 16},        {"I", 32},   {"l", 64},    {"L", 64},
     {"b", 1},    {"n", 0},       {"f", 32},        {"g", 64},   {"u", 32},    {"Z", 64},
     {"vu", 128}, {"vz", 128},    {"tdD", 32},      {"tdm", 64}, {"tss:", 64}, {"tsn:UTC", 64},
     {"tDu", 64}, {"d:5,2", 128}, {"d:38,38", 128}, {"+l", 32}}};

class array_maker {
 public:
  explicit array_maker(std::string_view bytes) : bytes_(bytes) {}

  int next(int choices) {
    if (bytes_.empty()) return 0;
    const auto byte = static_cast<std::uint8_t>(bytes_[at_++ % bytes_.size()]);
    return byte % choices;
  }

  void make(ArrowSchema& schema, ArrowArray& array, std::int64_t length) {
    const known_format& format = formats.at(next(formats.size()));
    schema = {format.text, "x", nullptr, 0, 0, nullptr, nullptr, release<ArrowSchema>, nullptr};
    const std::int64_t offset = next(4) == 0 ? next(70) : 0;
    const std::int64_t rows = offset + length;
    std::vector<const void*>& buffers = lists_.emplace_back();
    buffers.push_back(next(2) == 0 ? nullptr : buffer((rows + 7) / 8));
    const char kind = format.text[0];
    if (kind == 'u') {
      add_strings<std::int32_t>(rows, buffers);
    } else if (kind == 'Z') {
      add_strings<std::int64_t>(rows, buffers);
    } else {
      buffers.push_back(
          buffer(((rows * format.bits) + 7) / 8, next(2) == 0 ? std::max(format.bits / 8, 1) : 1));
      if (kind == 'v') add_heaps(buffers);
    }
    if (next(64) == 63) buffers[next(static_cast<int>(buffers.size()))] = nullptr;
    array = {length,
             next(3) - 1,
             offset,
             std::ssize(buffers) - (next(64) == 63 && kind != 'v' ? 1 : 0),
             0,
             buffers.data(),
             nullptr,
             nullptr,
             release<ArrowArray>,
             nullptr};
  }

  template <class T>
  static void release(T* one) {
    one->release = nullptr;
  }

 private:
  /// Only one byte in `spacing` isn't 0, which makes numbers small. It may be misaligned.
  char* buffer(std::int64_t size, int spacing = 1) {
    const int skew = next(8) == 7 ? 1 : 0;
    char* const made = buffers_.emplace_back(std::max<std::int64_t>(size + skew, 1)).data() + skew;
    const int choices = 1 << (1 + next(8));
    for (std::int64_t k = 0; k < size; k += spacing) made[k] = static_cast<char>(next(choices));
    return made;
  }

  template <class Offset>
  void add_strings(std::int64_t rows, std::vector<const void*>& buffers) {
    char* const offsets = buffer((rows + 1) * sizeof(Offset));
    const int longest = 1 + next(40);
    Offset end = 0;
    for (std::int64_t k = 0; k <= rows; ++k)
      std::memcpy(offsets + (k * sizeof end), &(end += next(longest)), sizeof end);
    for (int damages = rows > 0 ? next(4) - 1 : 0; damages > 0; --damages)
      offsets[((next(256) * 256) + next(256)) % (rows * sizeof end)] = static_cast<char>(next(256));
    buffers.insert(buffers.end(), {offsets, buffer(end)});
  }

  void add_heaps(std::vector<const void*>& buffers) {
    const int count = next(3);
    char* const sizes = buffer(std::int64_t{8} * count);
    for (int k = 0; k < count; ++k) {
      const std::int64_t size = next(256);
      std::memcpy(sizes + (k * sizeof size), &size, sizeof size);
      buffers.push_back(buffer(size));
    }
    buffers.push_back(sizes);
  }

  std::string_view bytes_;
  std::size_t at_ = 0;
  std::deque<std::vector<char>> buffers_;
  std::deque<std::vector<const void*>> lists_;
};

sheaf::query query_number(int number) {
  const sheaf::expr x = sheaf::col("x");
  switch (number) {
    case 0:
      return {{{"rows", sheaf::count_rows()}}, {"x"}};
    case 1:
      return {{{"min", x.min()}, {"max", x.max()}, {"distinct", x.n_unique()}}, {}, x == x};
    case 2:
      return {{{"mean", x.mean()}, {"var", x.var()}, {"sum", (x * x).sum()}}, {{"sign", x < 0}}};
    case 3:
      return {{}, {{"year", x.year()}, {"month", x.month()}, {"day", x.cast("date")}}};
    default:
      return {{{"count", x.count()}}, {{"small", x.cast("int8")}}, ~x.is_null()};
  }
}

}  // namespace

bool read_arrow(std::string_view bytes) {
  array_maker maker(bytes);
  const sheaf::query asked = query_number(maker.next(5));
  const std::int64_t length = maker.next(4) == 3 ? 1000 + (8 * maker.next(256)) : maker.next(80);
  std::array<ArrowSchema, 2> fields{};
  std::array<ArrowArray, 2> arrays{};
  maker.make(fields[0], arrays[0], length);
  if (maker.next(4) == 3) {
    maker.make(fields[1], arrays[1], maker.next(256));
    fields[0].dictionary = &fields[1];
    arrays[0].dictionary = maker.next(32) == 31 ? nullptr : &arrays[1];
  }

  ArrowSchema* field = fields.data();
  ArrowArray* column = arrays.data();
  ArrowSchema schema{"+s",   "", nullptr, 0, 1, &field, nullptr, array_maker::release<ArrowSchema>,
                     nullptr};
  const std::int64_t skipped = maker.next(4) == 3 ? maker.next(20) : 0;
  ArrowArray batch{length - skipped + (maker.next(32) == 31 ? 1 : 0),
                   0,
                   skipped,
                   0,
                   1,
                   nullptr,
                   &column,
                   nullptr,
                   array_maker::release<ArrowArray>,
                   nullptr};
  return succeeds([&] { use(aggregate(sheaf::cpu{{.threads = 1}}, {&schema, &batch}, asked)); });
}

}  // namespace fuzz
