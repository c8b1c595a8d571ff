// Columns that lie on the device already. PoCL's kernels read the host's memory, so there it plays
// the part of a GPU's.
#include <cmath>

#include "../../../src/columns/arrow_device_abi.hpp"
#include "support.hpp"

namespace {

using namespace on_device;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Resident : public DeviceTest {
 protected:
  static const sheaf::device& gpu() {
    const sheaf::device& on = kept("resident", {.group_size = 32, .launch_rows = 7000});
    on.workspaces().gpu = 0;
    return on;
  }

  const void* put(const void* bytes, std::size_t size) {
    const std::span given(static_cast<const std::byte*>(bytes), size);
    if (GetParam() != "cuda") return copies_.emplace_back(given.begin(), given.end()).data();
    if (!owner_) owner_ = sheaf::detail::jit::open("cuda");
    blocks_.push_back(owner_->allocate(size));
    blocks_.back()->write(given, 0);
    return blocks_.back()->handle();
  }

  sheaf::column put(sheaf::column one) {
    one.data = put(one.data, one.length * one.stride);
    if (one.validity != nullptr)
      one.validity = static_cast<const std::uint8_t*>(put(one.validity, (one.length / 8) + 1));
    one.gpu = 0;
    return one;
  }

 private:
  std::vector<std::vector<std::byte>> copies_;
  std::unique_ptr<sheaf::detail::jit::device> owner_;
  std::vector<std::unique_ptr<sheaf::detail::jit::memory>> blocks_;
};
ON_EACH_DEVICE(Resident);

constexpr int64_t count = 20'000;

TEST_P(Resident, PlainColumnsWithAnyStrideAndBesideTheHosts) {
  rows given;
  given.add(
           "k", 2 * count, [](int64_t i) { return static_cast<std::int16_t>(i % 37); }, 11)
      .add(
          "x", count, [](int64_t i) { return std::ldexp(std::sin(i), i % 4001 == 0 ? 600 : 0); }, 7)
      .add("keep", count, [](int64_t i) { return static_cast<std::uint8_t>(i % 3); })
      .add("name", count, [](int64_t i) { return std::to_string(i % 4); });
  given.columns[2].format = "bool";
  std::vector<sheaf::column> resident{put(given.columns[0]), put(given.columns[1]),
                                      put(given.columns[2]), given.columns[3]};
  for (std::vector<sheaf::column>* columns : {&given.columns, &resident}) {
    (*columns)[0].length = count;
    (*columns)[0].stride *= 2;
    (*columns)[1].data = static_cast<const double*>((*columns)[1].data) + (count - 1);
    (*columns)[1].stride = -8;
  }
  const sheaf::expr sign = sheaf::when(col("k") > 5).then("large").otherwise(col("name"));
  for (const std::vector<sheaf::named_expr>& by :
       {std::vector<sheaf::named_expr>{"k"}, {"k", "name"}, {{"sign", sign}}}) {
    const sheaf::device_report report =
        expect_same(gpu(), resident, given.columns, {{{"sum", col("x").sum()}}, by, col("keep")});
    EXPECT_GT(report.host_rows, 0);
    EXPECT_LE(report.host_rows, 5);
  }
  const sheaf::query sum{{{"sum", col("x").sum()}}};
  EXPECT_THAT([&] { aggregate(sheaf::cpu{}, resident, sum); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("'x' is on the device cuda:0")));
  resident[1].gpu = 7;
  EXPECT_THAT([&] { aggregate(gpu(), resident, sum); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("cuda:7")));
}

/// A result, as a record batch whose buffers can be moved.
struct exported {
  explicit exported(const sheaf::table& table, int64_t offset) {
    ArrowArrayStream stream;
    table.export_to(&stream);
    stream.get_schema(&stream, &schema);
    stream.get_next(&stream, &batch.array);
    stream.release(&stream);
    batch.array.offset = offset;
    batch.array.length -= offset;
  }

  ArrowSchema schema{};
  ArrowDeviceArray batch{{}, 0, ArrowDeviceArray::cpu, nullptr, {}};
};

std::size_t buffer_bytes(std::string_view format, const ArrowArray& array, int buffer) {
  const std::size_t length = array.length;
  if (buffer == 0 || format == "b") return (length + 7) / 8;
  if (format == "U")
    return buffer == 1 ? 8 * (length + 1) : static_cast<const int64_t*>(array.buffers[1])[length];
  return length * (format.starts_with("d:") ? 16 : 8);
}

TEST_P(Resident, ArrowDeviceArraysAtAnyOffset) {
  rows given;
  given.add("row", count, [](int64_t i) { return i; })
      .add(
          "v", count, [](int64_t i) { return i * i % 1009; }, 9)
      .add("t", count, [](int64_t i) { return std::string(i % 21, 't'); }, 9);
  const sheaf::table table =
      aggregate(sheaf::cpu{}, given.columns,
                {{},
                 {"row",
                  "t",
                  {"flag", col("v") > 500},
                  {"money", col("v").cast("decimal(15, 2)")},
                  {"x", sheaf::when(col("row") == 9001).then(1e-300).otherwise(col("v") / 7)}}});
  const sheaf::query asked{{{"money", col("money").sum()}, {"x", col("x").sum()}}, {"t", "flag"}};

  for (const int offset : {0, 1, 13, 64}) {
    exported on_host(table, offset);
    exported moved(table, offset);
    std::vector<std::array<const void*, 3>> buffers(moved.schema.n_children);
    for (std::size_t k = 0; k < buffers.size(); ++k) {
      ArrowArray& child = *moved.batch.array.children[k];
      for (int b = 0; b < child.n_buffers; ++b) {
        if (child.buffers[b] != nullptr)
          buffers[k].at(b) =
              put(child.buffers[b], buffer_bytes(moved.schema.children[k]->format, child, b));
      }
      child.buffers = buffers[k].data();
    }
    moved.batch.device_type = ArrowDeviceArray::cuda;
    EXPECT_EQ(
        expect_same(gpu(), {&moved.schema, &moved.batch}, {&on_host.schema, &on_host.batch}, asked)
            .host_rows,
        1);
  }

  exported elsewhere(table, 0);
  elsewhere.batch.device_type = 10;
  EXPECT_THAT([&] { aggregate(gpu(), {&elsewhere.schema, &elsewhere.batch}, asked); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("Arrow's type 10")));
}

}  // namespace
