#include "api/request/form.h"

#include <glib.h>
#include <string.h>

#include "api/encoding.h"
#include "api/names.h"
#include "image/portable.h"

enum {
    MAX_BOUNDARY = 200, /* RFC 2046 says 70. */
    MAX_PART_HEAD = 8192,
    MAX_NAME = 80
};

struct part {
    char name[MAX_NAME];
    bool is_file;
    char filename[MAX_PART_HEAD];
    struct bytes content;
};

struct form_reader {
    struct pool *pool;
    struct form *form;
    struct form_files *files; /* If set, it gets the files in place of `form`. */
    struct fields *fields;
    struct bytes other_file; /* A file part that is named neither `image` nor `overlay`. */
    char other_name[MAX_NAME];
};

static bool has_prefix(const char *text, const char *prefix)
{
    return g_ascii_strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool skip(struct bytes *rest, const char *text)
{
    const size_t length = strlen(text);
    if (rest->size < length || memcmp(rest->data, text, length) != 0)
        return false;
    *rest = (struct bytes){rest->data + length, rest->size - length};
    return true;
}

/* Moves `rest` past the first `mark`, which must lie within `reach`. */
static bool split(struct bytes *rest, const char *mark, size_t reach, struct bytes *before)
{
    const uint8_t *found = memmem(rest->data, min_size(rest->size, reach), mark, strlen(mark));
    if (!found)
        return false;
    *before = (struct bytes){rest->data, (size_t)(found - rest->data)};
    *rest = (struct bytes){found, rest->size - before->size};
    return skip(rest, mark);
}

/*
 * Browsers write a quote in a name as %22, and leave a backslash as it is. Other clients write \".
 */
static bool is_escaped_quote(const char *at)
{
    return at[0] == '\\' && at[1] == '"' && strchr(at + 2, '"');
}

/* Copies an attribute's value, cut to fit, and returns where it ends in the header. */
static const char *copy_value(const char *at, char *value, size_t size)
{
    const bool quoted = *at == '"';
    size_t length = 0;
    for (at += quoted; !strchr(quoted ? "\"" : "; \t", *at); at++) {
        at += quoted && is_escaped_quote(at);
        if (length + 1 < size)
            value[length++] = *at;
    }
    value[length] = '\0';
    return at;
}

/* Copies the value of `; name=value` or `; name="value"` out of a header, cut to fit. */
static bool header_attribute(const char *header, const char *name, char *value, size_t size)
{
    for (const char *at = header; (at = strchr(at, ';'));) {
        at += strspn(at, "; \t");
        const bool wanted = has_prefix(at, name) && strcspn(at, "= \t") == strlen(name);
        at += strcspn(at, "=;");
        if (*at != '=')
            continue;
        at += 1 + strspn(at + 1, " \t");
        if (wanted) {
            copy_value(at, value, size);
            return true;
        }
        at = copy_value(at, &(char){0}, 1);
    }
    return false;
}

/* RFC 8187's form, such as filename*=utf-8''%C3%A9.jpg. A filename beside it is a fallback. */
static bool read_extended_filename(const char *line, struct part *part)
{
    if (!header_attribute(line, "filename*", part->filename, sizeof part->filename))
        return false;
    char *quote = strrchr(part->filename, '\'');
    if (quote && percent_decode(quote))
        memmove(part->filename, quote + 1, strlen(quote));
    return true;
}

static bool read_part_head(struct bytes head, struct part *part)
{
    char text[MAX_PART_HEAD + 1];
    memcpy(text, head.data, head.size);
    text[head.size] = '\0';

    char *rest = text;
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        if (!has_prefix(line, "content-disposition:"))
            continue;
        part->filename[0] = '\0';
        part->is_file = read_extended_filename(line, part) ||
                        header_attribute(line, "filename", part->filename, sizeof part->filename);
        return header_attribute(line, "name", part->name, sizeof part->name);
    }
    return false;
}

static bool take_field(struct form_reader *reader, const struct part *part, struct error *error)
{
    struct bytes content = part->content;
    skip(&content, "\ufeff"); /* The byte order mark of a file that was saved on Windows. */
    if (content.size > MAX_FIELD_BYTES || memchr(content.data, '\0', content.size))
        return error_set(error, ERROR_BAD_REQUEST,
                         "the form field '%s' must be UTF-8 text of up to %d bytes; send an image "
                         "as the part 'image'",
                         part->name, MAX_FIELD_BYTES);

    const char *name = pool_copy(reader->pool, part->name, strlen(part->name), error);
    const char *text = pool_copy(reader->pool, content.data, content.size, error);
    return name && text && fields_add(reader->fields, name, text, error);
}

static bool take_file(const struct part *part, struct bytes *file, struct error *error)
{
    if (part->content.size == 0)
        return error_set(error, ERROR_BAD_REQUEST, "the part '%s' is empty", part->name);
    if (file->size > 0)
        return error_set(error, ERROR_BAD_REQUEST,
                         "the part '%s' is one file too many; send one named 'image', and at most "
                         "one more named 'overlay'",
                         part->name);
    *file = part->content;
    return true;
}

static bool take_part(struct form_reader *reader, const struct part *part, struct error *error)
{
    /* This is what a browser sends for a file input that was left blank. */
    if (part->is_file && !part->filename[0] && part->content.size == 0)
        return true;
    struct form_files *files = reader->files;
    const bool is_image = names_equal(part->name, "image");
    if (names_equal(part->name, "overlay"))
        return take_file(part, files ? &files->overlay : &reader->form->overlay, error);
    if (!(part->is_file || is_image) || names_equal(part->name, "spec") ||
        names_equal(part->name, "ops"))
        return take_field(reader, part, error);
    if (files)
        return files->add(files, part->filename[0] ? part->filename : part->name, part->content,
                          error);
    if (is_image)
        return take_file(part, &reader->form->image, error);
    g_strlcpy(reader->other_name, part->name, sizeof reader->other_name);
    return take_file(part, &reader->other_file, error);
}

static bool malformed(const char *fault, struct error *error)
{
    return error_set(error, ERROR_BAD_REQUEST, "the multipart body is malformed: %s", fault);
}

/* `delimiter` is CRLF, two dashes and the boundary. */
static bool read_parts(struct form_reader *reader, struct bytes rest, const char *delimiter,
                       struct error *error)
{
    struct bytes preamble;
    if (!skip(&rest, delimiter + 2) && !split(&rest, delimiter, rest.size, &preamble))
        return malformed("it lacks the boundary that Content-Type names", error);

    for (int count = 0; !skip(&rest, "--"); count++) {
        struct bytes head;
        struct part part;
        if (count == MAX_FIELDS + (reader->files ? reader->files->most : 0))
            return malformed("it has too many parts", error);
        if (!split(&rest, "\r\n\r\n", MAX_PART_HEAD, &head))
            return malformed("a part's headers do not end in a blank line with CRLF", error);
        if (!read_part_head(head, &part))
            return malformed("a part has no Content-Disposition with a name", error);
        if (!split(&rest, delimiter, rest.size, &part.content))
            return malformed("it ends before its closing boundary", error);
        if (!take_part(reader, &part, error))
            return false;
    }
    return true;
}

static bool choose_image(const struct form_reader *reader, struct error *error)
{
    struct form *form = reader->form;
    if (form->image.size > 0 && reader->other_file.size > 0)
        return error_set(error, ERROR_BAD_REQUEST,
                         "unknown file part '%s'; a second image must be named 'overlay'",
                         reader->other_name);
    if (form->image.size == 0)
        form->image = reader->other_file;
    if (form->image.size == 0)
        *form = (struct form){.image = form->overlay};
    return form->image.size > 0 ||
           error_set(error, ERROR_BAD_REQUEST,
                     "the form holds no file; send one as the part 'image' (curl: -F image=@FILE)");
}

bool form_is_multipart(const char *content_type)
{
    return content_type && has_prefix(content_type, "multipart/form-data");
}

static bool read_multipart(struct form_reader *reader, struct bytes body, const char *content_type,
                           struct error *error)
{
    char delimiter[4 + MAX_BOUNDARY + 1] = "\r\n--";
    if (!header_attribute(content_type, "boundary", delimiter + 4, MAX_BOUNDARY + 1) ||
        delimiter[4] == '\0')
        return malformed("Content-Type names no boundary; let your HTTP library set it", error);
    return read_parts(reader, body, delimiter, error);
}

bool form_read_files(struct bytes body, const char *content_type, struct pool *pool,
                     struct form_files *files, struct fields *fields, struct error *error)
{
    struct form_reader reader = {.pool = pool, .files = files, .fields = fields};
    return read_multipart(&reader, body, content_type, error);
}

bool form_read(struct bytes body, const char *content_type, struct pool *pool, struct form *form,
               struct fields *fields, struct error *error)
{
    *form = (struct form){0};
    if (body.size == 0)
        return error_set(
            error, ERROR_BAD_REQUEST,
            "the body is empty; send the image as the body (curl: --data-binary @FILE)");
    if (!form_is_multipart(content_type)) {
        form->image = body;
        return true;
    }

    struct form_reader reader = {.pool = pool, .form = form, .fields = fields};
    return read_multipart(&reader, body, content_type, error) && choose_image(&reader, error);
}
