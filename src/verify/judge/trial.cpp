#include "trial.hpp"

namespace sheaf::verify {

trial::trial(const subject& function, const point& input)
    : function_(&function), at_(function.call_of(input)) {}

bool trial::is_defined() const {
  return function_->quirks.defined == nullptr || function_->quirks.defined(at_);
}

void trial::confirm() {
  from_ = reference::exact;
  expected_ = answers_to(*function_, at_, from_);
  verdict_ = judge(*function_, at_, expected_, judged_, from_);
}

std::optional<verdict> trial::examine(const outcome& actual, bool unwritten, stage when,
                                      tally& into, std::int64_t patience) {
  if (unwritten) {
    into.worst.raise({{infinity, infinity}, at_.raw});
    return verdict{fault::unwritten, {infinity, infinity}};
  }
  if (!screened_ || actual[0] != judged_[0] || actual[1] != judged_[1]) {
    judged_ = actual;
    if (!screened_) {
      if (when <= stage::special) from_ = reference::exact;
      expected_ = answers_to(*function_, at_, from_);
      screened_ = true;
    }
    verdict_ = judge(*function_, at_, expected_, actual, from_);
    sure_ =
        from_ == reference::exact || passes_for_sure(*function_, at_, expected_, actual, verdict_);
  }
  if (from_ == reference::screen &&
      (verdict_.size > into.worst.size || (!sure_ && into.failed < patience))) {
    confirm();
  }

  into.profile[stretch].raise({verdict_.size, at_.raw});
  if (from_ == reference::exact) {
    into.worst.raise({verdict_.size, at_.raw});
    if (verdict_.failed()) return verdict_;
  } else if (verdict_.failed()) {
    ++into.suspected;
  }
  return std::nullopt;
}

}  // namespace sheaf::verify
