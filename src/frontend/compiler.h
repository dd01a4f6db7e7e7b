#include "frontend/ensue/compiler.h"
