// The index ranges alone: header-only, with no flags to pass and nothing to link.
#pragma once

#include <sheaf/index/md_range.hpp>
#include <sheaf/index/range.hpp>
#include <sheaf/index/stride_range.hpp>
