#include "api/request/accept.h"

#include <glib.h>
#include <string.h>

static bool names_type(const char *header, const char *media_type)
{
    const char *entry = strcasestr(header, media_type);
    if (!entry || !strchr(",; \t", entry[strlen(media_type)]))
        return false;
    const char *weight = strcasestr(entry, "q=");
    return !weight || weight > entry + strcspn(entry, ",") || g_ascii_strtod(weight + 2, NULL) > 0;
}

struct format_list accept_filter(const char *header, const struct format_list *offered)
{
    struct format_list accepted = {0};
    for (int i = 0; header && i < offered->count; i++)
        if (format_is_writable(offered->items[i]) &&
            names_type(header, offered->items[i]->media_type))
            format_list_add(&accepted, offered->items[i]);
    return accepted;
}
