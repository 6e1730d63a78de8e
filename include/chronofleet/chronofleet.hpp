#pragma once

#include <chronofleet/inspect.hpp>
#include <chronofleet/report.hpp>
#include <chronofleet/run.hpp>
#include <chronofleet/text.hpp>
