/* SPDX-License-Identifier: MIT */
#pragma once

#include "model/hash.h"
