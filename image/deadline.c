#include "image/deadline.h"

#include "image/clock.h"

bool deadline_allows(const struct deadline *deadline, struct error *error)
{
    if (!deadline)
        return true;
    if (clock_ms() > deadline->at)
        return error_set(error, ERROR_TIMEOUT, "the request was not done within request_timeout");
    return !deadline->still_wanted || deadline->still_wanted(deadline, error);
}
