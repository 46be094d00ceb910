/* Where this header was before Tracy 0.9. SPDX-License-Identifier: MIT */
#include "tracy/TracyC.h"
