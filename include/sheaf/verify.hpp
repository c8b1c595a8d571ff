// Measures a device's arithmetic against a reference. Link sheaf::verify.
#pragma once

#include <sheaf/verify/function.hpp>
#include <sheaf/verify/functor.hpp>
#include <sheaf/verify/options.hpp>
#include <sheaf/verify/report.hpp>
#include <sheaf/verify/run.hpp>
