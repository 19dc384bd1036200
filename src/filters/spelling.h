// A filter's name with every parameter written out, so that it means the same whatever the defaults become.
#pragma once

#include "filters/design.h"

namespace lb {

// "blocked:block=512,k=best", which ParseFilter reads back.
inline std::string FullSpelling(const FilterSpec& spec) {
  std::string text = spec.design->name;
  char separator = ':';
  for (const Parameter& parameter : spec.design->parameters) {
    text += separator + parameter.name + "=" + spec.settings.Text(parameter.name);
    separator = ',';
  }
  return text;
}

}  // namespace lb
