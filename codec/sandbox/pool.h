/* The helpers that the daemon keeps, and lends to its workers. */
#pragma once

#include "codec/sandbox/process.h"

/* Starts one rasterd-decoder, to prove that it can be confined. All others start when needed. */
bool helpers_start(int cores, struct error *error);
/* None may be borrowed. */
void helpers_stop(void);

/*
 * A helper for the format, or rasterd-decoder for NULL. It never waits for one, but starts one if
 * none is idle. So of each program there are at most as many as borrowers.
 */
struct helper *helper_borrow(const struct format *format, struct error *error);
/* Also one that has been killed. A document's helper ends here, and the next one starts. */
void helper_give_back(struct helper *helper);

/* Has the idle ones free what they keep for reuse, and ends those that wait for a document. */
void helpers_trim(void);

/* Fails if the format has a program of its own, and that is not in its place. */
bool helpers_check_program(const struct format *format, struct error *error);

/* Whether rasterd-decoder is in its place, and the last start of it succeeded. */
bool helpers_can_start(void);
/* After a failed start, tries another to see whether the cause has gone. */
void helpers_retry(void);
