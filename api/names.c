#include "api/names.h"

#include <glib.h>
#include <string.h>

#include "image/portable.h"

enum {
    COMPARED_LENGTH = 32
};

/* Each name is compared with hundreds, so this spares a call of g_ascii_tolower(). */
static int fold(char c)
{
    return c == '-' ? '_' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool names_equal(const char *a, const char *b)
{
    for (; fold(*a) == fold(*b); a++, b++)
        if (*a == '\0')
            return true;
    return false;
}

/* An edit or a swap of letters costs 2. Appending a letter costs 1, so that "w" finds "width". */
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

/* A name is close if it has about one slip in three letters, or is shortened or lengthened. */
static bool is_close(const char *typed, const char *name, int edits)
{
    const int typed_length = (int)strlen(typed), name_length = (int)strlen(name);
    const bool shortened = typed_length > 0 && g_ascii_strncasecmp(typed, name, typed_length) == 0;
    const bool lengthened = name_length >= 3 && g_ascii_strncasecmp(typed, name, name_length) == 0;
    return shortened || lengthened || edits <= 2 * min_int(typed_length / 3, 3);
}

bool suggestion_offer(struct suggestion *suggestion, const char *name)
{
    const int edits = edit_distance(suggestion->typed, name);
    if (!is_close(suggestion->typed, name, edits))
        return false;
    /* People mistype the end of a name, or shorten it, far more often than its first letter. */
    const int distance = edits + (fold(suggestion->typed[0]) == name[0] ? 0 : 4);
    if (suggestion->nearest && distance >= suggestion->distance)
        return false;
    suggestion->nearest = name;
    suggestion->distance = distance;
    return true;
}

bool suggestion_refuse(const struct suggestion *suggestion, const char *kind, const char *list,
                       struct error *error)
{
    if (suggestion->nearest)
        return error_set(error, ERROR_BAD_REQUEST, "unknown %s '%.40s'; did you mean '%s'?", kind,
                         suggestion->typed, suggestion->nearest);
    return error_set(error, ERROR_BAD_REQUEST, "unknown %s '%.40s'; %s lists the %ss", kind,
                     suggestion->typed, list, kind);
}
