#pragma once

#include "client/display/console.hpp"
#include "common/json.hpp"

/// The reports of dashboards/reports, for a person.
namespace weft::client {

void print_costs(const Console& console, const Json& report);
void print_misses(const Console& console, const Json& report);
void print_comparison(const Console& console, const Json& comparison);
void print_parallel(const Console& console, const Json& advice);
void print_overhead(const Console& console, const Json& advice);

void print_arch_advice(const Console& console, const Json& advice);
void print_arch_list(const Console& console, const Json& description);

/// The report's `warnings`, on standard error.
void print_report_warnings(const Json& report);

}  // namespace weft::client
