#include "api/reply/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>

#include "api/json.h"
#include "image/pages.h"

enum {
    TAR_BLOCK = 512
};

/* A tar stores a long name as an entry of its own. A form has it twice, percent-encoded. */
size_t bundle_overhead(const char *name)
{
    return (size_t)4 * TAR_BLOCK + 6 * strlen(name);
}

static bool append_text(struct buffer *out, const char *text, struct error *error)
{
    return buffer_append(out, text, strlen(text), error);
}

static bool append_base64(struct buffer *out, const struct buffer *file, struct error *error)
{
    if (!buffer_reserve(out, file->size / 3 * 4 + 12, error))
        return false;
    int state = 0, carry = 0;
    char *text = (char *)out->data + out->size;
    size_t length = g_base64_encode_step(file->data, file->size, false, text, &state, &carry);
    length += g_base64_encode_close(false, text + length, &state, &carry);
    out->size += length;
    return true;
}

/* Prints an object without its closing brace. */
static bool append_open_object(struct buffer *out, const cJSON *object, struct error *error)
{
    g_autoptr(GString) text = json_print(object);
    return buffer_append(out, text->str, text->len - 1, error);
}

/* The base64 is appended to printed JSON, since cJSON would copy it twice more. */
bool bundle_append_json(struct buffer *out, const cJSON *meta, const struct output *outputs,
                        struct error *error)
{
    const cJSON *entries = cJSON_GetObjectItem(meta, "outputs");
    size_t size = 0;
    for (int i = 0; i < cJSON_GetArraySize(entries); i++)
        size += outputs[i].file.size / 3 * 4 + bundle_overhead("");

    cJSON *rest = cJSON_Duplicate(meta, true);
    cJSON_DeleteItemFromObject(rest, "outputs");
    bool ok = append_open_object(out, rest, error) && buffer_reserve(out, size, error) &&
              append_text(out, ",\"outputs\":[", error);
    cJSON_Delete(rest);

    for (const cJSON *entry = entries->child; ok && entry; entry = entry->next, outputs++)
        ok = append_open_object(out, entry, error) && append_text(out, ",\"data\":\"", error) &&
             append_base64(out, &outputs->file, error) &&
             append_text(out, entry->next ? "\"}," : "\"}]}", error);
    return ok;
}

/* Escapes as browsers do, so that a name cannot end its quotes or its header. */
static void append_attribute(GString *head, const char *attribute, const char *value)
{
    g_string_append_printf(head, "; %s=\"", attribute);
    for (const char *at = value; *at; at++) {
        if (*at == '"' || g_ascii_iscntrl(*at))
            g_string_append_printf(head, "%%%02X", *at);
        else
            g_string_append_c(head, *at);
    }
    g_string_append_c(head, '"');
}

/* The metadata is a plain field, so that clients read it as text. */
static bool write_multipart(struct buffer *out, const char *boundary,
                            const struct bundle_file *meta, const struct bundle_file *files,
                            int count, struct error *error)
{
    g_autoptr(GString) head = g_string_new(NULL);
    for (int i = 0; i <= count; i++) {
        const struct bundle_file *file = i == 0 ? meta : &files[i - 1];
        g_string_printf(head, "--%s\r\nContent-Disposition: form-data", boundary);
        append_attribute(head, "name", file->field);
        if (file != meta)
            append_attribute(head, "filename", file->name);
        g_string_append_printf(head, "\r\nContent-Type: %s\r\n\r\n", file->media_type);
        if (!append_text(out, head->str, error) ||
            !buffer_append(out, file->content.data, file->content.size, error) ||
            !append_text(out, "\r\n", error))
            return false;
    }
    g_string_printf(head, "--%s--\r\n", boundary);
    return append_text(out, head->str, error);
}

static la_ssize_t append_to_tar(struct archive *tar, void *out, const void *data, size_t size)
{
    if (buffer_append(out, data, size, &(struct error){0}))
        return (la_ssize_t)size;
    archive_set_error(tar, ENOMEM, "out of memory");
    return -1;
}

static bool write_tar_entry(struct archive *tar, struct archive_entry *entry,
                            const struct bundle_file *file)
{
    archive_entry_copy_pathname(entry, file->name);
    archive_entry_set_size(entry, (la_int64_t)file->content.size);
    if (archive_write_header(tar, entry) != ARCHIVE_OK)
        return false;
    /* One call takes at most INT_MAX bytes. */
    for (size_t done = 0; done < file->content.size;) {
        const la_ssize_t size =
            archive_write_data(tar, file->content.data + done, file->content.size - done);
        if (size <= 0)
            return false;
        done += (size_t)size;
    }
    return true;
}

/* GNU's format holds a name of any length, and any bytes in it, without naming an encoding. */
static bool write_tar(struct buffer *out, const struct bundle_file *meta,
                      const struct bundle_file *files, int count, struct error *error)
{
    struct archive *tar = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    bool ok = tar && entry && archive_write_set_format_gnutar(tar) == ARCHIVE_OK &&
              archive_write_set_bytes_per_block(tar, 0) == ARCHIVE_OK &&
              archive_write_open(tar, out, NULL, append_to_tar, NULL) == ARCHIVE_OK;
    if (ok) {
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_mtime(entry, time(NULL), 0);
    }
    for (int i = 0; ok && i <= count; i++)
        ok = write_tar_entry(tar, entry, i == 0 ? meta : &files[i - 1]);
    ok = ok && archive_write_close(tar) == ARCHIVE_OK;
    archive_entry_free(entry);
    archive_write_free(tar);
    return ok || error_no_memory(error);
}

static bool reply_with(bool ok, const char *media_type, struct buffer *body, struct reply *reply)
{
    if (ok)
        *reply = reply_buffer(media_type, *body);
    else
        buffer_free(body);
    return ok;
}

bool bundle_files(struct bytes meta, const struct bundle_file *files, int count,
                  enum reply_form form, struct reply *reply, struct error *error)
{
    const struct bundle_file meta_file = {"meta", "meta.json", "application/json", meta};
    size_t size = meta.size + bundle_overhead(meta_file.name);
    for (int i = 0; i < count; i++)
        size += files[i].content.size + bundle_overhead(files[i].name);
    struct buffer body = {0};
    if (!buffer_reserve(&body, size, error))
        return false;
    prefer_huge_pages(body.data, size);

    if (form == REPLY_TAR)
        return reply_with(write_tar(&body, &meta_file, files, count, error), "application/x-tar",
                          &body, reply);
    g_autofree char *boundary = g_uuid_string_random();
    g_autofree char *media_type = g_strconcat("multipart/form-data; boundary=", boundary, NULL);
    return reply_with(write_multipart(&body, boundary, &meta_file, files, count, error), media_type,
                      &body, reply);
}

bool bundle_make(const struct job *job, const cJSON *meta, enum reply_form form,
                 struct reply *reply, struct error *error)
{
    if (form == REPLY_JSON) {
        struct buffer body = {0};
        const bool ok = bundle_append_json(&body, meta, job->result.outputs, error) &&
                        append_text(&body, "\n", error);
        return reply_with(ok, "application/json", &body, reply);
    }

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct bundle_file files[MAX_OUTPUTS] = {0};
    for (int i = 0; i < job->request.output_count; i++) {
        const struct output *output = &job->result.outputs[i];
        const char *field = job->request.outputs[i].name;
        g_ptr_array_add(names, g_strjoin(".", field, output->format->extension, NULL));
        files[i] = (struct bundle_file){field,
                                        names->pdata[i],
                                        output->format->media_type,
                                        {output->file.data, output->file.size}};
    }
    g_autoptr(GString) text = json_print(meta);
    return bundle_files((struct bytes){(const uint8_t *)text->str, text->len}, files,
                        job->request.output_count, form, reply, error);
}
