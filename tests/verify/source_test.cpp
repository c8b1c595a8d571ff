// Users' source on a real compiler: right, and wrong on purpose.
#include <sheaf/device/discovery.hpp>

#include "support.hpp"

namespace {

using namespace support;

class Source : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && sheaf::cuda_devices().empty()) GTEST_SKIP() << "There is no GPU.";
  }

  static verify::report check(const std::string& like, const std::string& body,
                              std::optional<double> ulp = {}) {
    return run(
        verify::function<float(float)>{
            .name = "f", .source = "float f(float x) { " + body + " }", .like = like, .ulp = ulp},
        how());
  }
  static verify::options how() { return {.device = GetParam(), .samples = 3000}; }
};

TEST_P(Source, FailsOneUlpOverTheLimit) {
  const std::string body =
      "return sheaf_bits_float(sheaf_float_bits(fabs(x)) + (x > 5 && x < 6 ? 3 : 0));";
  EXPECT_TRUE(check("fabs", body, 3).passed());
  const verify::report over = check("fabs", body, 2);
  EXPECT_EQ(verdict_of(over), "the error is over the limit");
  EXPECT_EQ(over.results[0].max_ulp, 3);
}

TEST_P(Source, FailsWithTheWrongZero) {
  const verify::failure found =
      check("trunc", "return trunc(x) + 0.0f;").results.at(0).failures.at(0);
  EXPECT_EQ(found.cause, "a zero has the wrong sign");
  EXPECT_EQ(found.stage, "edge");
  EXPECT_THAT(found.expected, ElementsAre("-0x0p+0"));
  EXPECT_THAT(found.actual, ElementsAre("0x0p+0"));
}

TEST_P(Source, FailsIfItFlushesUnlessAskedTo) {
  const verify::function<float(float)> flushing{
      .name = "f",
      .source = "float f(float x) { return fabs(x) < 0x1p-126f ? 0 : fabs(x); }",
      .like = "fabs",
      .ulp = 4};
  EXPECT_EQ(verdict_of(run(flushing, how())), "the error is over the limit");
  verify::options asked = how();
  asked.flush_subnormals = true;
  EXPECT_TRUE(run(flushing, asked).passed());
}

TEST_P(Source, FailsIfItLeavesASecondResult) {
  const verify::function<std::pair<float, int>(float)> lazy{
      .name = "f",
      .source =
          "float f(float x, int* e) { int own; x = frexp(x, &own); if (x != 0) *e = own; return x; "
          "}",
      .like = "frexp",
      .domains = {{-9, 9}}};
  const verify::result found = run(lazy, how()).results.at(0);
  EXPECT_EQ(verdict_of(found), "a result was never written");
  ASSERT_EQ(found.failures.size(), 2U);
  EXPECT_THAT(found.failures[1].input, ElementsAre("-0x0p+0"));
}

TEST_P(Source, TakesMixedTypesHeadersOptionsAndSpecialCases) {
  verify::function<std::pair<std::int64_t, bool>(std::uint8_t, bool, double)> mixed{
      .name = "f",
      .source =
          "sheaf_i64 f(sheaf_u8 a, bool b, double c, bool* big) {"
          "  *big = c > 0; return c == 77.25 ? 0 : b ? a * SCALE : OFFSET; }",
      .headers = {"#define SCALE 3"},
      .reference = [](int a, bool b,
                      wide c) { return std::pair<std::int64_t, bool>(b ? 3 * a : -5, c > 0); },
      .domains = {{}, {}, {-1, 1}}};
  verify::options asked = how();
  asked.build_options = {"-DOFFSET=-5"};
  EXPECT_TRUE(run(mixed, asked).passed());
  mixed.domains[2].special = {77.25};
  EXPECT_EQ(run(mixed, asked).results.at(0).failures.at(0).input.at(2), "0x1.35p+6");
}

TEST_P(Source, TakesAToleranceFunction) {
  verify::function<double(double, float)> rough{
      .name = "f",
      .source = "double f(double x, float y) { return x * y * 1.001; }",
      .reference = [](wide x, wide y) { return x * y; },
      .domains = {{1, 100}}};
  for (const wide part : {0.0011L, 0.0009L}) {
    rough.tolerance = [part](wide, wide, wide expected) { return part * expected; };
    EXPECT_EQ(run(rough, how()).passed(), part > 0.001);
  }
}

TEST_P(Source, MayOnlyCompile) {
  verify::options asked = how();
  asked.compile_only = true;
  verify::function<float(float)> own{
      .name = "f", .source = "float f(float x) { return 1; }", .like = "exp"};
  const verify::report found = run(own, asked);
  EXPECT_EQ(found.compiled, 1);
  EXPECT_FALSE(found.passed());
  own.source = "float f(float x) { return y; }";
  EXPECT_THROW(run(own, asked), sheaf::compile_error);
}

INSTANTIATE_TEST_SUITE_P(On, Source, testing::Values("opencl", "cuda"),
                         [](const auto& test) { return test.param; });

const verify::options every_width{.widths = {1, 2, 3, 4, 8, 16}, .samples = 3000};

TEST(OpenCl, CatchesAKernelThatWritesNothingEvenIfThePoisonIsRight) {
  verify::function<std::uint8_t(std::uint8_t)> constant{
      .name = "f", .source = "#define f(x) ({ if (x > 0) return; 0xA5; })", .reference = [](int) {
        return 0xA5;
      }};
  const verify::result found = run(constant).results.at(0);
  EXPECT_EQ(verdict_of(found), "a result was never written");
  EXPECT_EQ(found.failed, 255);
  EXPECT_TRUE(found.exhaustive);
}

TEST(OpenCl, CatchesOneBadLaneOnOneValue) {
  const verify::function<float(float)> own{
      .name = "f",
      .source =
          "#define RIGHT(T) SHEAF_OVERLOAD T f(T x) { return fabs(x); }\n"
          "RIGHT(float) RIGHT(float2) RIGHT(float3) RIGHT(float4) RIGHT(float16)\n"
          "SHEAF_OVERLOAD float8 f(float8 x) { float8 y = fabs(x); if (x.s5 == -3) y.s5 = 4; "
          "return y; }",
      .like = "fabs"};
  const verify::report found = run(own, every_width);
  EXPECT_EQ(found.count(status::pass), 5);
  const verify::failure& wrong = found.results.at(4).failures.at(0);
  EXPECT_EQ(wrong.lane, 5);
  EXPECT_EQ(wrong.replay, R"({.widths = {8}, .inputs = {"-0x1.8p+1"}})");
  EXPECT_EQ(run(own, {.widths = {8}, .inputs = {"-0x1.8p+1"}}).count(status::fail), 1);
}

TEST(OpenCl, TakesBoolsInVectors) {
  const verify::function<bool(int, bool)> own{
      .name = "f", .source = "#define f(x, b) ((x) > 0 && (b))", .reference = [](int x, bool b) {
        return x > 0 && b;
      }};
  const verify::report found = run(own, every_width);
  EXPECT_EQ(found.count(status::pass), 6) << found;
}

TEST(OpenCl, PassesBuiltInsOfEachShape) {
  const verify::options few{.samples = 3000};
  for (const verify::builtins& chosen :
       {verify::builtins{{"upsample", "mad_sat", "ctz", "select", "all", "clamp_scalar"},
                         {"char", "uint"}},
        verify::builtins{{"isless", "nextafter"}, {"double"}},
        verify::builtins{{"exp", "modf"}, {"float"}}}) {
    const verify::report found = run(chosen, few);
    EXPECT_TRUE(found.passed()) << found;
  }
}

TEST(OpenCl, RefusesABadDescription) {
  using unary = verify::function<float(float)>;
  EXPECT_THAT([] { run(unary{.name = "f(x); g", .like = "exp"}); },
              rejects("is not the name of a function"));
  EXPECT_THAT([] { run(unary{.name = "f"}); }, rejects("needs one reference"));
  EXPECT_THAT([] { run(unary{.name = "f", .like = "pow"}); }, rejects("is none that pow has"));
  EXPECT_THAT([] { run(unary{.name = "f", .like = "exp"}, {.device = "cpu"}); },
              rejects("compiles no source"));
}

}  // namespace
