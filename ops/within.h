/* For formats that are made from a small image, as BlurHash and ThumbHash are. */
#pragma once

#include "ops/operation.h"

/* Ends the chain with a step that shrinks an image whose sides are longer than `side`. */
bool chain_end_within(struct chain *chain, int side, struct pool *pool, struct error *error);
