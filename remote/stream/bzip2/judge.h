/* libbz2, which checks each block and encodes those that fail. */
#pragma once

#include "remote/stream/codec.h"

/* Whether the block's code, in a stream of its own, decodes to its raw bytes. */
bool judge_accepts(const Block *block);

/* Encodes the block's raw bytes. */
bool judge_encode(Block *block);
