#include "api/http/secrets.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

#include "api/http/text_file.h"

struct secrets {
    const struct secret_kind *kind;
    char *path;
    pthread_rwlock_t lock;
    GPtrArray *items;
};

static bool read_items(const struct secrets *secrets, GPtrArray *items, struct error *error)
{
    g_autofree char *text = text_file_read(secrets->path, error);
    if (!text)
        return false;

    struct text_lines lines = {.rest = text};
    for (const char *line; (line = text_next_line(&lines));) {
        void *item = secrets->kind->parse(line);
        if (!item)
            return error_set(error, ERROR_BAD_REQUEST, "%s, line %d: %s", secrets->path,
                             lines.number, secrets->kind->rule);
        g_ptr_array_add(items, item);
    }
    return items->len > 0 || error_set(error, ERROR_BAD_REQUEST, "%s holds no %s", secrets->path,
                                       secrets->kind->noun);
}

bool secrets_reload(struct secrets *secrets, struct error *error)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    if (!read_items(secrets, items, error))
        return error_prefix(error, "%s: ", secrets->kind->setting);

    pthread_rwlock_wrlock(&secrets->lock);
    g_ptr_array_unref(secrets->items);
    secrets->items = g_steal_pointer(&items);
    pthread_rwlock_unlock(&secrets->lock);
    return true;
}

struct secrets *secrets_open(const struct secret_kind *kind, const char *path, struct error *error)
{
    struct secrets *secrets = g_new(struct secrets, 1);
    *secrets = (struct secrets){.kind = kind,
                                .path = g_strdup(path),
                                .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                                .items = g_ptr_array_new()};
    if (secrets_reload(secrets, error))
        return secrets;
    secrets_close(secrets);
    return NULL;
}

bool secrets_match(struct secrets *secrets, bool (*matches)(const void *secret, void *argument),
                   void *argument)
{
    bool found = false;
    pthread_rwlock_rdlock(&secrets->lock);
    for (unsigned i = 0; i < secrets->items->len; i++)
        found |= matches(secrets->items->pdata[i], argument);
    pthread_rwlock_unlock(&secrets->lock);
    return found;
}

void secrets_close(struct secrets *secrets)
{
    if (!secrets)
        return;
    g_ptr_array_unref(secrets->items);
    g_free(secrets->path);
    g_free(secrets);
}
