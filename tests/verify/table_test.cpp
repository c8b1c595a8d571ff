// The table's references and inputs, against the specifications and against each other.
#include <set>
#include <sstream>

#include "../../src/verify/inputs/sampler.hpp"
#include "../../src/verify/judge/judge.hpp"
#include "../../src/verify/table/lookup.hpp"
#include "support.hpp"

namespace {

using namespace support;
using namespace sheaf::verify;

subject subject_of(const typed_row& listed) {
  const signature types = signature_of(*listed.row, listed.type);
  subject function{.name = listed.row->name,
                   .type = listed.type,
                   .widths = {1},
                   .results = types.results,
                   .formulas = listed.row->results};
  const std::span<const domain> domains = listed.row->domains;
  for (std::size_t k = 0; k < types.parameters.size(); ++k) {
    function.parameters.emplace_back(types.parameters[k],
                                     domains.size() > 1 ? domains.subspan(k, 1) : domains);
  }
  return function;
}

// A function, its type, its arguments and its results: from C's Annex F and OpenCL C.
constexpr const char* known_answers = R"(
acospi float 1 0          asinpi float -0 -0         atanpi float -inf -0.5
atan2pi float -0 -0 -1    atan2pi float inf -inf 0.75   atan2 float -0 5 -0
cospi float 1.5 0         cospi float -2.5 0         cospi float inf nan
sinpi float 3 0           sinpi float -3 -0          tanpi float 3 -0
tanpi float -3 0          tanpi float 2 0            tanpi float 0.5 inf     tanpi float 1.5 -inf
pow float -1 inf 1        pow float 1 nan 1          pow float -0 -3 -inf    pow float nan 0 1
pown float nan 0 1        pown float -0 -3 -inf      pown float -0 2 0
powr float -0 3 0         powr float 0 0 nan         powr float 1 inf nan    powr float inf 0 nan
powr float 1 nan nan      powr float -1 2 nan        powr float -0 -1 inf
rootn float -8 3 -2       rootn float -8 2 nan       rootn float 8 0 nan     rootn float -0 -3 -inf
rootn float -0 2 0        rsqrt float -0 -inf        sqrt float -0 -0        hypot float nan -inf inf
tgamma float -0 -inf      tgamma float -1 nan        tgamma double 5 24      lgamma float 2 0
lgamma_r float -1 inf 0   erfc float -inf 2          log1p float -1 -inf     expm1 float -inf -1
ceil float -0.5 -0        rint float -0.5 -0         rint float 2.5 2        round float 2.5 3
fdim float 1 2 0          fdim float inf inf 0       fmod float -4 2 -0      fmod float 1 inf 1
remainder float 5 2 1     remainder float 7 2 -1     remquo float -1001 2 -1 -116
remquo float 1 0 nan 0    modf float -inf -0 -inf    modf float -3 -0 -3
fract float -0 -0 -0      fract float -inf -0 -inf   fract float -3 0 -3
fract float -0x1p-100 0x1.fffffep-1 -1               frexp float 0x1p-149 0.5 -148
frexp float inf inf 0     ilogb float 0x1p-149 -149  logb float -0 -inf      logb float -inf inf
ldexp float 3 -150 0x1p-148     ldexp double 1 2147483647 inf                copysign float 1 -nan -1
nextafter float -0 1 0x1p-149   nextafter float -0x1p-149 1 -0               nextafter float 0 -0 -0
nextafter float inf 0 0x1.fffffep127   fmax float nan 1 1     maxmag float -3 2 -3   minmag float -2 2 -2
add double 1 0x1.0000000000001p-53 0x1.0000000000001p0      subtract float 1 1 0
fma double 0x1.00000004p0 0x1.00000004p0 -1 0x1.00000002p-29
sign float nan 0          sign float -0 -0           step float 1 1 1        smoothstep float 0 4 1 0.15625
mix float 0 1 0.25 0.25   clamp float nan 1 2 1      radians double 180 0x1.921fb54442d18p1
abs char -128 128         abs_diff long -0x8000000000000000 0x7fffffffffffffff 0xffffffffffffffff
add_sat char 100 100 127  sub_sat uint 1 2 0         hadd int -1 0 -1        rhadd uchar 255 254 255
clz short 0 16            clz short -1 0             ctz uchar 0 8           popcount char -1 8
mul_hi ulong 0xffffffffffffffff 0xffffffffffffffff 0xfffffffffffffffe        mul_hi long -1 1 -1
mad_hi uchar 255 255 3 1  mad_sat ulong 0xffffffffffffffff 0xffffffffffffffff 9 0xffffffffffffffff
mad_sat char -128 2 127 -128   rotate uchar 0x81 9 3      rotate char 1 -1 -128   upsample char -1 2 -254
mul24 int -0x800000 3 -0x1800000    mad24 uint 0xffffff 0xffffff 1 0xfe000002
isnotequal float nan nan 1     islessgreater float nan 1 0     isnormal float 0x1p-127 0
signbit float -nan 1      select int 1 2 1 2         bitselect uchar 0xf0 0x0f 0x3c 0xcc
bitselect float 1 -2 -0 -1     any int 5 2 0         all int 5 1 1
)";

TEST(References, GiveTheAnswersThatTheSpecificationsFix) {
  std::istringstream words(known_answers);
  const auto read = [&](scalar type) {
    std::string word;
    words >> word;
    return parse_value(type, word);
  };
  int count = 0;
  for (std::string name, type; words >> name >> type; ++count) {
    const subject function = subject_of(look_up({name}, {type}).at(0));
    point input{};
    for (std::size_t k = 0; k < function.parameters.size(); ++k)
      input[k] = read(function.parameters[k].type);
    const answers found = answers_to(function, function.call_of(input), reference::exact);
    for (std::size_t k = 0; k < function.results.size(); ++k) {
      const scalar own = function.results[k];
      EXPECT_EQ(std::isnan(found[k].value) ? "nan" : to_hex(own, bits_of(own, found[k].value)),
                to_hex(own, read(own)))
          << name << " of " << to_hex(function.type, input[0]);
    }
  }
  EXPECT_GT(count, 100);
}

/// Whether they are as near as `margin` of the exact one, or both out of a double's sight.
bool agree(wide estimate, wide exact, wide margin) {
  if (std::isunordered(estimate, exact)) return std::isnan(estimate) && std::isnan(exact);
  if (std::signbit(estimate) != std::signbit(exact)) return false;
  const wide unseen = margin < 0x1p-50 ? 0x1p1100L : 0x1p200L;
  const auto seen = [&](wide value) { return std::clamp(std::fabs(value), 1 / unseen, unseen); };
  return std::fabs(seen(estimate) - seen(exact)) <= margin * seen(exact);
}

void expect_agreement(const subject& function, const point& input) {
  const call at = function.call_of(input);
  for (const formula& result : function.formulas) {
    if (result.exact == nullptr) continue;
    const wide exact = result.exact(at).value;
    const std::string where = function.name + " of " + to_hex(function.type, input[0]) + ", " +
                              to_hex(function.parameters.back().type, input[1]);
    EXPECT_PRED3(agree, result.screen(at), exact, 0x1p-58) << where;
    if (result.sweep == nullptr || function.type != scalar::f32) continue;
    std::array<double, 8> swept{};
    result.sweep(std::vector(8, static_cast<float>(at.x())), swept);
    EXPECT_PRED3(agree, swept[0], exact, 0x1p-45) << where;
  }
}

TEST(Screens, AreWithinTheirMarginOfMpfr) {
  for (const typed_row& listed : look_up({}, {"float", "double"})) {
    // These have no limit in ulps, or only repeat a full function, or may give either zero.
    const verify::builtin& row = *listed.row;
    if (row.quirks.may_flush || row.quirks.either_zero || row.quirks.float_tolerance > 0) continue;
    const subject function = subject_of(listed);
    sampler inputs(function.parameters, 5, function.name);
    const std::uint64_t stride = (inputs.special_count() / 500) | 1;
    for (std::uint64_t k = 0; k < inputs.special_count(); k += stride)
      expect_agreement(function, inputs.special(k));
    for (int k = 0; k < 300; ++k) expect_agreement(function, inputs.sample());
    if (HasFailure()) return;
  }
}

TEST(Samples, ReachEveryExponentAndMantissaBit) {
  const std::vector sets(2, value_set(scalar::f64, {}));
  sampler inputs(sets, 1, "any");
  std::array<std::set<bits>, 2> exponents;
  std::array<int, 52> ones{};
  constexpr int count = 40'000;
  for (int k = 0; k < count; ++k) {
    const point input = inputs.sample();
    for (int a = 0; a < 2; ++a) exponents[a].insert(input[a] >> 52);
    for (int b = 0; b < 52; ++b) ones[b] += static_cast<int>((input[0] >> b) & 1);
  }
  EXPECT_EQ(exponents[0].size(), 4096U);
  EXPECT_EQ(exponents[1].size(), 4096U);
  EXPECT_THAT(
      ones, testing::Each(testing::AllOf(testing::Gt(count * 2 / 5), testing::Lt(count * 3 / 5))));
}

TEST(Samples, StayInTheirDomain) {
  for (const scalar type : {scalar::f32, scalar::f64, scalar::i8, scalar::u64}) {
    const std::vector sets(3, value_set(type, std::array{domain{-87.3L, 0.1L + 88}}));
    sampler inputs(sets, 1, "any");
    for (std::uint64_t k = 0; k < 3000; ++k) {
      for (const point& input :
           {inputs.sample(), inputs.near(inputs.sample()), inputs.special(k)}) {
        for (const bits raw : input)
          ASSERT_TRUE(value_of(type, raw) >= -87.3L && value_of(type, raw) <= 0.1L + 88);
      }
    }
  }
}

TEST(Values, SurviveTheirText) {
  for (int k = 0; k < static_cast<int>(all_scalars.size()); ++k) {
    const std::vector sets = {value_set(static_cast<scalar>(k), {})};
    sampler inputs(sets, 1, "any");
    for (std::uint64_t i = 0; i < inputs.special_count(); ++i) {
      for (const bits raw : {inputs.special(i)[0], inputs.sample()[0]}) {
        ASSERT_EQ(parse_value(sets[0].type, to_hex(sets[0].type, raw)), raw)
            << to_hex(sets[0].type, raw);
      }
    }
  }
}

}  // namespace
