#pragma once

#include <chronofleet/inspect.hpp>
#include <chronofleet/run.hpp>
#include <chronofleet/text.hpp>
