#include "api/names.h"

#include <glib.h>
#include <string.h>

#include "image/portable.h"

enum {
    COMPARED_LENGTH = 32
};

static int fold(char c)
{
    return c == '-' ? '_' : g_ascii_tolower(c);
}

bool names_equal(const char *a, const char *b)
{
    for (; fold(*a) == fold(*b); a++, b++)
        if (*a == '\0')
            return true;
    return false;
}

/* Changing or adding a letter costs 2; adding one at the end 1, so that "w" finds "width". */
static int edit_distance(const char *typed, const char *name)
{
    const int typed_length = (int)strnlen(typed, COMPARED_LENGTH);
    const int name_length = (int)strnlen(name, COMPARED_LENGTH);
    int cost[COMPARED_LENGTH + 1][COMPARED_LENGTH + 1];

    for (int j = 0; j <= name_length; j++)
        cost[0][j] = 2 * j;
    for (int i = 1; i <= typed_length; i++) {
        cost[i][0] = 2 * i;
        for (int j = 1; j <= name_length; j++) {
            const int change = cost[i - 1][j - 1] + (fold(typed[i - 1]) == name[j - 1] ? 0 : 2);
            const int add = cost[i][j - 1] + (i == typed_length ? 1 : 2);
            cost[i][j] = min_int(change, min_int(add, cost[i - 1][j] + 2));
            if (i > 1 && j > 1 && fold(typed[i - 1]) == name[j - 2] &&
                fold(typed[i - 2]) == name[j - 1])
                cost[i][j] = min_int(cost[i][j], cost[i - 2][j - 2] + 2);
        }
    }
    return cost[typed_length][name_length];
}

bool suggestion_offer(struct suggestion *suggestion, const char *name)
{
    /* People mistype the end of a name, or shorten it, far more often than its first letter. */
    const int distance =
        edit_distance(suggestion->typed, name) + (fold(suggestion->typed[0]) == name[0] ? 0 : 4);
    if (suggestion->nearest && distance >= suggestion->distance)
        return false;
    suggestion->nearest = name;
    suggestion->distance = distance;
    return true;
}
