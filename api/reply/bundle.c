#include "api/reply/bundle.h"

#include <stdio.h>
#include <string.h>
#include <tar.h>

#include "api/json.h"

enum {
    TAR_BLOCK = 512,
    FILE_OVERHEAD = 2 * TAR_BLOCK /* Bounds the headers and padding around one file. */
};

struct file {
    const char *name;
    const char *extension;
    const char *media_type;
    struct bytes content;
};

/* POSIX's ustar header. Numbers are octal text. */
struct tar_header {
    char name[100], mode[8], owner[8], group[8], size[12], modified[12], checksum[8], type;
    char link[100], magic[TMAGLEN], version[TVERSLEN], unused[247];
};

static bool append_text(struct buffer *out, const char *text, struct error *error)
{
    return buffer_append(out, text, strlen(text), error);
}

static bool append_base64(struct buffer *out, struct bytes content, struct error *error)
{
    if (!buffer_reserve(out, content.size / 3 * 4 + 12, error))
        return false;
    int state = 0, carry = 0;
    char *text = (char *)out->data + out->size;
    size_t length = g_base64_encode_step(content.data, content.size, false, text, &state, &carry);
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
static bool write_json(struct buffer *out, const cJSON *meta, const struct file *files,
                       struct error *error)
{
    cJSON *rest = cJSON_Duplicate(meta, true);
    cJSON_DeleteItemFromObject(rest, "outputs");
    bool ok = append_open_object(out, rest, error) && append_text(out, ",\"outputs\":[", error);
    cJSON_Delete(rest);

    const cJSON *entry = cJSON_GetObjectItem(meta, "outputs")->child;
    for (; ok && entry; entry = entry->next, files++)
        ok = append_open_object(out, entry, error) && append_text(out, ",\"data\":\"", error) &&
             append_base64(out, files->content, error) &&
             append_text(out, entry->next ? "\"}," : "\"}]}\n", error);
    return ok;
}

/* The first file is the metadata, which is a plain field so that clients read it as text. */
static bool write_multipart(struct buffer *out, const char *boundary, const struct file *files,
                            int count, struct error *error)
{
    g_autoptr(GString) head = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        const struct file *file = &files[i];
        g_string_printf(head, "--%s\r\nContent-Disposition: form-data; name=\"%s\"", boundary,
                        file->name);
        if (i > 0)
            g_string_append_printf(head, "; filename=\"%s.%s\"", file->name, file->extension);
        g_string_append_printf(head, "\r\nContent-Type: %s\r\n\r\n", file->media_type);
        if (!append_text(out, head->str, error) ||
            !buffer_append(out, file->content.data, file->content.size, error) ||
            !append_text(out, "\r\n", error))
            return false;
    }
    g_string_printf(head, "--%s--\r\n", boundary);
    return append_text(out, head->str, error);
}

static struct tar_header tar_header_for(const struct file *file)
{
    struct tar_header header = {.mode = "0000644",
                                .owner = "0000000",
                                .group = "0000000",
                                .type = REGTYPE,
                                .magic = TMAGIC,
                                .version = {'0', '0'}};
    g_snprintf(header.name, sizeof header.name, "%s.%s", file->name, file->extension);
    g_snprintf(header.size, sizeof header.size, "%011zo", file->content.size);
    g_snprintf(header.modified, sizeof header.modified, "%011lo", (unsigned long)time(NULL));

    unsigned sum = 0;
    memset(header.checksum, ' ', sizeof header.checksum);
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const uint8_t *)&header)[i];
    g_snprintf(header.checksum, sizeof header.checksum, "%06o", sum);
    return header;
}

static bool write_tar(struct buffer *out, const struct file *files, int count, struct error *error)
{
    static const uint8_t zeros[2 * TAR_BLOCK];
    for (const struct file *file = files; file < files + count; file++) {
        const size_t size = file->content.size;
        const struct tar_header header = tar_header_for(file);
        if (!buffer_append(out, &header, sizeof header, error) ||
            !buffer_append(out, file->content.data, size, error) ||
            !buffer_append(out, zeros, align_up(size, TAR_BLOCK) - size, error))
            return false;
    }
    return buffer_append(out, zeros, sizeof zeros, error);
}

bool bundle_make(const struct job *job, const cJSON *meta, enum reply_form form,
                 struct reply *reply, struct error *error)
{
    g_autoptr(GString) meta_text = json_print(meta);
    struct file files[1 + MAX_OUTPUTS] = {
        {"meta", "json", "application/json", {(const uint8_t *)meta_text->str, meta_text->len}}};
    const int count = 1 + job->request.output_count;
    size_t size = meta_text->len + 2 * FILE_OVERHEAD;
    for (int i = 1; i < count; i++) {
        const struct output *output = &job->result.outputs[i - 1];
        const struct format *format = output->format;
        files[i] = (struct file){job->request.outputs[i - 1].name,
                                 format->extension,
                                 format->media_type,
                                 {output->file.data, output->file.size}};
        size += output->file.size + FILE_OVERHEAD;
    }

    struct buffer body = {0};
    char media_type[100] = "application/json";
    bool ok = buffer_reserve(&body, form == REPLY_JSON ? size / 3 * 4 : size, error);
    if (form == REPLY_JSON) {
        ok = ok && write_json(&body, meta, files + 1, error);
    } else if (form == REPLY_TAR) {
        snprintf(media_type, sizeof media_type, "application/x-tar");
        ok = ok && write_tar(&body, files, count, error);
    } else {
        g_autofree char *boundary = g_uuid_string_random();
        snprintf(media_type, sizeof media_type, "multipart/form-data; boundary=%s", boundary);
        ok = ok && write_multipart(&body, boundary, files, count, error);
    }

    if (ok)
        *reply = reply_buffer(media_type, body);
    else
        buffer_free(&body);
    return ok;
}
