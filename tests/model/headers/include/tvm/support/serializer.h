// Serialization is part of Stream.
#include "io.h"
