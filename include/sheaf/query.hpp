// Grouped aggregates over Arrow data and plain arrays. Link sheaf::query.
#pragma once

#include <sheaf/query/device.hpp>
#include <sheaf/query/query.hpp>
