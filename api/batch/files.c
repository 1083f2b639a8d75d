#include "api/batch/files.h"

#include <archive.h>
#include <archive_entry.h>
#include <glib.h>
#include <string.h>

#include "api/request/form.h"

enum {
    MAX_NAME_BYTES = 1024,
    /* With folders and links. It bounds the time for which a tar holds up an I/O thread. */
    MAX_TAR_ENTRIES = 8 * MAX_BATCH_FILES
};

struct file_reader {
    struct form_files base;
    struct pool *pool;
    struct batch_files *files;
};

static bool add_file(struct file_reader *reader, struct batch_file file, struct error *error)
{
    struct batch_files *files = reader->files;
    const size_t length = strlen(file.name);
    if (files->count == MAX_BATCH_FILES)
        return error_set(error, ERROR_TOO_LARGE,
                         "a batch holds at most %d files; send the rest in another",
                         MAX_BATCH_FILES);
    if (length == 0 || length > MAX_NAME_BYTES)
        file.fault = "its name must have 1 to 1024 bytes";
    file.name = pool_copy(reader->pool, file.name, MIN(length, MAX_NAME_BYTES), error);
    files->items[files->count++] = file;
    return file.name != NULL;
}

static bool add_form_file(struct form_files *base, const char *name, struct bytes content,
                          struct error *error)
{
    return add_file((struct file_reader *)base, (struct batch_file){name, content}, error);
}

static bool refuse_tar(struct archive *tar, struct error *error)
{
    const char *reason = archive_error_string(tar);
    return error_set(
        error, ERROR_BAD_REQUEST,
        "the body must be a form, or a whole tar without compression, and it is not: %.100s",
        reason ? reason : "it is cut off");
}

/* From memory, libarchive gives a file that has no holes as one block, where it lies. */
static bool add_tar_file(struct file_reader *reader, struct archive *tar,
                         struct archive_entry *entry, struct bytes body, struct error *error)
{
    const char *name = archive_entry_pathname(entry);
    struct batch_file file = {.name = name ? name : ""};
    const void *data = NULL;
    size_t size = 0;
    la_int64_t offset;
    if (archive_read_data_block(tar, &data, &size, &offset) < ARCHIVE_WARN)
        return refuse_tar(tar, error);
    const size_t start = (uintptr_t)data - (uintptr_t)body.data;
    if ((la_int64_t)size != archive_entry_size(entry) ||
        (size > 0 && (start > body.size || size > body.size - start)))
        file.fault = "the tar holds it as a sparse file; store it whole";
    else if (size > 0)
        file.content = (struct bytes){data, size};
    return add_file(reader, file, error);
}

/*
 * The daemon stays in the C locale. There libarchive warns that it cannot convert a name that is
 * not ASCII, and gives its bytes unchanged, which is what the reply needs.
 */
static bool read_entries(struct file_reader *reader, struct archive *tar, struct bytes body,
                         struct error *error)
{
    for (int count = 0; count <= MAX_TAR_ENTRIES; count++) {
        struct archive_entry *entry;
        const int status = archive_read_next_header(tar, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_tar(tar, error);
        if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry) &&
            !add_tar_file(reader, tar, entry, body, error))
            return false;
    }
    return error_set(error, ERROR_TOO_LARGE,
                     "a tar holds at most %d entries, with its folders and links", MAX_TAR_ENTRIES);
}

static bool read_tar(struct file_reader *reader, struct bytes body, struct error *error)
{
    struct archive *tar = archive_read_new();
    if (!tar)
        return error_no_memory(error);
    const bool opened = archive_read_support_format_tar(tar) == ARCHIVE_OK &&
                        archive_read_open_memory(tar, body.data, body.size) == ARCHIVE_OK;
    const bool ok = opened ? read_entries(reader, tar, body, error) : refuse_tar(tar, error);
    archive_read_free(tar);
    return ok;
}

bool batch_files_read(struct bytes body, const char *content_type, struct pool *pool,
                      struct batch_files *files, struct fields *fields, struct error *error)
{
    *files = (struct batch_files){
        .items = pool_alloc_raw(pool, MAX_BATCH_FILES * sizeof *files->items, error),
        .from_form = form_is_multipart(content_type)};
    if (!files->items)
        return false;
    struct file_reader reader = {{add_form_file, MAX_BATCH_FILES}, pool, files};
    if (body.size > 0 &&
        !(files->from_form ? form_read_files(body, content_type, pool, &reader.base, fields, error)
                           : read_tar(&reader, body, error)))
        return false;
    files->overlay = reader.base.overlay;
    return files->count > 0 || error_set(error, ERROR_BAD_REQUEST,
                                         "the body holds no file; send a tar (curl: --data-binary "
                                         "@FILE.tar), or a form with a part for each image");
}

/* By the rules of Windows too, where the reply may be unpacked. */
static bool leaves_folder(const char *name)
{
    static const char SEPARATORS[] = "/\\";
    if (strspn(name, SEPARATORS) > 0 ||
        (g_ascii_isalpha(name[0]) && name[1] == ':' && strspn(name + 2, SEPARATORS) > 0))
        return true;
    while (*name) {
        const size_t length = strcspn(name, SEPARATORS);
        if (length == 2 && g_str_has_prefix(name, ".."))
            return true;
        name += length + strspn(name + length, SEPARATORS);
    }
    return false;
}

void batch_files_check_names(struct batch_files *files)
{
    for (int i = 0; i < files->count; i++)
        if (leaves_folder(files->items[i].name))
            files->items[i].fault = "its name must be a relative path without '..'";
}

void batch_files_check_repeats(struct batch_files *files)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < files->count; i++)
        if (!g_hash_table_add(names, (char *)files->items[i].name))
            files->items[i].fault =
                "an earlier file has the same name, and a tar can hold only one's result";
}
