// What passes and what fails, for results that the tests choose.
#include <cfloat>
#include <numbers>

#include "support.hpp"

namespace {

using namespace support;

constexpr const char* too_far = "the error is over the limit";
constexpr const char* wrong_zero = "a zero has the wrong sign";

struct one_call {
  const char* like;
  const char* input;
  std::optional<double> ulp{};
  const char* device = "cpu";
  bool strict_edges = true;

  template <class T>
  verify::result giving(T answer) const {
    verify::description own = on_host<T>(like, [answer](T) { return answer; });
    own.ulp = ulp;
    own.strict_edges = strict_edges;
    return run(own, {.device = device, .inputs = {input}}).results.at(0);
  }
  std::string verdict(auto answer) const { return verdict_of(giving(answer)); }
  double error(auto answer) const { return giving(answer).max_ulp.value_or(-1); }
};

// e is 11401300.346 units of a float, and 6121026514868073.3255 of a double.
constexpr float e = std::numbers::e_v<float>;

TEST(Ulps, AreFractionsFromTheExactValue) {
  const one_call exp{"exp", "1"};
  EXPECT_NEAR(exp.error(e), 0.346233, 1e-6);
  EXPECT_NEAR(exp.error(std::numbers::e), 0.325531, 1e-6);
  EXPECT_EQ(exp.verdict(stepped(e, 3)), "pass");
  EXPECT_EQ(exp.verdict(stepped(e, 4)), too_far);
  EXPECT_EQ(exp.verdict(stepped(e, -2)), "pass");
  EXPECT_EQ(exp.verdict(stepped(e, -3)), too_far);
}

TEST(Ulps, AreWholeStepsFromTheRoundedValueOnCuda) {
  const one_call exp{.like = "exp", .input = "1", .device = "cuda"};
  EXPECT_EQ(exp.error(stepped(e, -2)), 2);
  EXPECT_EQ(exp.verdict(stepped(e, -2)), "pass");
  EXPECT_EQ(exp.verdict(stepped(e, 3)), too_far);
  EXPECT_EQ((one_call{"exp", "1", 2}.verdict(stepped(e, -2))), too_far);
}

TEST(Ulps, AreTheSmallerGapAtAPowerOfTwoAndNoSmallerThanSubnormals) {
  EXPECT_EQ((one_call{"exp2", "3"}.error(stepped(8, 1))), 2);
  EXPECT_EQ((one_call{"exp2", "3"}.error(stepped(8, -1))), 1);
  EXPECT_EQ((one_call{"exp2", "-126"}.error(stepped(FLT_MIN, 1))), 1);
  EXPECT_EQ((one_call{"exp2", "-140"}.error(0x1.01p-140F)), 2);
  // The exact value is a hair over 1, where no wider type can see it.
  EXPECT_EQ((one_call{"exp", "0x1p-1000"}.error(1 + DBL_EPSILON)), 1);
}

TEST(Limits, HoldToTheLastBit) {
  EXPECT_EQ((one_call{"exp2", "3", 3}.verdict(stepped(8, -3))), "pass");
  // 3 ulps below 1, and the exact value is a hair below that 1 too, or a hair above it.
  const double low = 1 - (1.5 * DBL_EPSILON);
  EXPECT_EQ((one_call{"exp", "-0x1p-1000", 3}.verdict(low)), "pass");
  EXPECT_EQ((one_call{"exp", "0x1p-1000", 1.5}.verdict(low)), too_far);
}

TEST(CorrectRounding, BreaksTiesToEven) {
  const one_call tie{"exp2", "-150", 0};
  EXPECT_EQ(tie.verdict(0.0F), "pass");
  EXPECT_EQ(tie.verdict(FLT_TRUE_MIN), too_far);
}

TEST(Overflow, IsAllowedWithinTheLimit) {
  EXPECT_EQ((one_call{"exp", "1000"}.error(INFINITY)), 0);
  EXPECT_EQ((one_call{"exp", "1000"}.verdict(FLT_MAX)), too_far);
  EXPECT_EQ((one_call{"fabs", "0x1.fffffep127", 1}.verdict(INFINITY)), "pass");
  EXPECT_EQ((one_call{"fabs", "0x1.fffffcp127", 1}.verdict(INFINITY)), too_far);
  EXPECT_EQ((one_call{"fabs", "0x1.fffffffffffffp1023", 1}.error(HUGE_VAL)), 1);
}

TEST(Edges, GetNoAllowance) {
  constexpr const char* fixed = "the specification fixes this result";
  EXPECT_EQ((one_call{"exp", "0"}.verdict(stepped(1, -1))), fixed);
  EXPECT_EQ((one_call{"exp", "-inf"}.verdict(FLT_TRUE_MIN)), fixed);
  EXPECT_EQ((one_call{"lgamma", "1"}.verdict(FLT_TRUE_MIN)), fixed);
  EXPECT_EQ((one_call{"lgamma", "3"}.verdict(100.0F)), "no-limit");
  EXPECT_EQ((one_call{"exp", "-1000"}.verdict(FLT_TRUE_MIN)), "pass");
  EXPECT_EQ((one_call{.like = "exp", .input = "0", .ulp = 3, .strict_edges = false}.verdict(
                stepped(1, -1))),
            "pass");
}

TEST(Zeros, NeedTheRightSign) {
  EXPECT_EQ((one_call{"sin", "-0"}.verdict(0.0F)), wrong_zero);
  EXPECT_EQ((one_call{"ceil", "-0.5"}.verdict(0.0)), wrong_zero);
  EXPECT_EQ((one_call{"exp", "-1e30"}.verdict(-0.0F)), wrong_zero);
  EXPECT_EQ((one_call{"sin", "-0x1p-149"}.verdict(0.0F)), wrong_zero);
  EXPECT_EQ((one_call{"sin", "-0x1p-149"}.verdict(-0.0F)), "pass");
}

TEST(Nans, AnswerOnlyNans) {
  EXPECT_EQ((one_call{"log", "-1"}.verdict(std::bit_cast<float>(0xFFC12345))), "pass");
  EXPECT_EQ((one_call{"log", "-1"}.verdict(0.0F)), "a number stands for a NaN");
  EXPECT_EQ((one_call{"log", "2"}.verdict(NAN)), "a NaN stands for a number");
}

TEST(Flushing, IsAllowedOnlyWhereSubnormalsAreOptional) {
  EXPECT_EQ((one_call{"exp2", "-127"}.verdict(0.0F)), too_far);
  EXPECT_EQ((one_call{"half_exp2", "-127"}.verdict(-0.0F)), "pass");
  EXPECT_EQ((one_call{"half_exp2", "-125"}.verdict(0.0F)), too_far);
  EXPECT_EQ((one_call{"half_exp2", "-127"}.verdict(0x1p-130F)), too_far);
  EXPECT_EQ((one_call{"half_recip", "0x1p-127"}.verdict(-INFINITY)), "pass");
  EXPECT_EQ((one_call{"half_recip", "0x1p-126"}.verdict(INFINITY)), too_far);
}

float rounded_exp(float x) { return static_cast<float>(std::exp(static_cast<wide>(x))); }

TEST(Exhaustive, FindsASingleWrongInputThatSamplesMiss) {
  for (const char* device : {"cpu", "cuda"}) {
    verify::description own = on_host<float>(
        "exp", [](float x) { return stepped(rounded_exp(x), x == 0x1.234566p0F ? 4 : 0); });
    own.domains = {{.min = 1, .max = 1.25}};
    EXPECT_TRUE(run(own, {.device = device, .samples = 1000}).passed());

    const verify::result all =
        run(own, {.device = device, .samples = 1000, .exhaustive = true}).results.at(0);
    EXPECT_TRUE(all.exhaustive);
    EXPECT_EQ(all.inputs, (1 << 21) + 1);
    EXPECT_EQ(all.failed, 1);
    EXPECT_THAT(all.worst_input, ElementsAre("0x1.234566p+0"));
    EXPECT_EQ(all.failures.at(0).stage, "exhaustive");
  }
}

TEST(Exhaustive, AgreesWithAPlainLoop) {
  const auto rough = [](float x) { return 1 + (x * (1 + (x * (0.5F + (x / 6))))); };
  verify::description own = on_host<float>("exp", rough);
  own.domains = {{.min = 0x1p-4, .max = 0x1.1p-4}};
  own.ulp = 100;
  wide most = 0;
  for (int k = 0; k <= 1 << 19; ++k) {
    const float x = stepped(0x1p-4F, k);
    most = std::max(most, std::fabs(rough(x) - std::exp(static_cast<wide>(x))) * 0x1p23L);
  }
  const verify::report found = run(own, {.device = "cpu", .samples = 0, .exhaustive = true});
  EXPECT_NEAR(found.results.at(0).max_ulp.value_or(0), static_cast<double>(most), 1e-9);
}

TEST(Exhaustive, CountsAFloodOfFailuresWithoutConfirmingEach) {
  verify::description own = on_host<float>("exp", [](float x) { return x; });
  own.domains = {{.min = 1, .max = 1.25}};
  const verify::result all =
      run(own, {.device = "cpu", .samples = 0, .exhaustive = true}).results.at(0);
  EXPECT_EQ(all.status, status::fail);
  EXPECT_GT(all.suspected, all.failed);
  EXPECT_NEAR(all.failed + all.suspected, all.inputs, 1000);
}

TEST(Search, ClimbsAPeakThatSamplesOnlyTouch) {
  // The error rises by one with each float, up to the one at the top.
  const float top = 0x1.456788p0F;
  verify::description own = on_host<float>("fabs", [&](float x) {
    return stepped(x,
                   std::max(0, 50'000 - std::abs(std::bit_cast<int>(x) - std::bit_cast<int>(top))));
  });
  own.domains = {{.min = 1, .max = 2}};
  own.ulp = INFINITY;
  EXPECT_EQ(run(own, {.device = "cpu", .samples = 20'000}).results.at(0).max_ulp, 50'000);
}

TEST(Samples, CatchARoundingThatIsDoneTwice) {
  verify::description own =
      on_host<float>("rint", [](float x) { return std::rint(std::rint(x * 0x1p17F) / 0x1p17F); });
  own.domains = {{.min = 1.25, .max = 1.75}};
  const verify::result found = run(own, {.device = "cpu", .samples = 5000}).results.at(0);
  EXPECT_GT(std::ranges::count(found.failures, "sample", &verify::failure::stage), 0);
}

TEST(Seeds, DecideTheResult) {
  const auto worst = [](std::uint64_t seed) {
    return run(verify::builtins{{"tanh"}, {"double"}},
               {.device = "cpu", .samples = 20'000, .seed = seed})
        .results.at(0)
        .worst_input;
  };
  EXPECT_EQ(worst(7), worst(7));
  EXPECT_NE(worst(7), worst(8));
}

TEST(Requests, ThatAreBadNameTheCause) {
  const auto with = [](verify::builtins chosen, verify::options how = {}) {
    how.device = "cpu";
    return [=] { run(chosen, how); };
  };
  EXPECT_THAT(with({{"exq"}}), rejects("unknown function 'exq'. The functions are: abs, "));
  EXPECT_THAT(with({{"exp"}, {"real"}}), rejects("unknown type 'real'"));
  EXPECT_THAT(with({{"exp"}, {"int"}}), rejects("exp has no type int"));
  EXPECT_THAT(with({{"exp"}, {}, {{2, 1}}}), rejects("the domain 2:1 is empty"));
  EXPECT_THAT(with({{"exp"}, {}, {{0.1L, 0.1L}}}), rejects("it holds no float"));
  EXPECT_THAT(with({{"exp"}, {}, {{NAN, 1}}}), rejects("is empty"));
  EXPECT_THAT(with({{"abs"}, {"uchar"}, {{256, 300}}}), rejects("it holds no uchar"));
  EXPECT_THAT(with({{"half_sin"}, {}, {{1e6, 1e7}}}), rejects("that the function is defined for"));
  EXPECT_THAT(with({{"exp"}, {}, {{}, {}}}), rejects("can't have 2 domains"));
  EXPECT_THAT(with({}, {.widths = {5}}), rejects("no vector width 5"));
  EXPECT_THAT(with({}, {.samples = -1}), rejects("-1 samples"));
  EXPECT_THAT(with({{"pow"}}, {.inputs = {"1"}}), rejects("pow takes 2 arguments"));
  EXPECT_THAT(with({{"ldexp"}}, {.inputs = {"1,0.5"}}), rejects("'0.5' is no int"));
  EXPECT_THAT([] { (one_call{"exp", "1", -1}.giving(e)); }, rejects("the ulp limit -1"));
}

TEST(Skips, GiveTheirReasonAndAreNoPass) {
  const verify::report found = run(verify::builtins{{"fabs", "rootn"}, {"float"}},
                                   {.device = "cpu", .widths = {1, 4}, .samples = 0});
  EXPECT_EQ(found.count(status::pass), 1);
  EXPECT_EQ(found.results.at(1).reason, "only OpenCL has vector functions");
  EXPECT_EQ(found.results.at(2).reason, "the C library has no such function");
  EXPECT_FALSE(found.passed());
}

TEST(Reports, KeepNamesAsText) {
  verify::description own = on_host<float>("exp", [](float) { return NAN; });
  own.name = "<script>\"&\xFF";
  verify::report found = run(own, {.device = "cpu", .samples = 100});
  found.device_name = "</title><img src=x>";
  const std::string page = to_html(found);
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;&#34;&#38;"));
  EXPECT_THAT(page, testing::Not(testing::ContainsRegex("<script|<img")));
  EXPECT_THAT(to_json(found), HasSubstr("\"<script>\\\"&\xEF\xBF\xBD\""));
}

}  // namespace
