#include "ops/font.h"

#include <pango/pangofc-fontmap.h>
#include <pango/pangoft2.h>
#include <string.h>

#include "image/portable.h"
#include "ops/typesetter.h"

/* A second name for the daemon's own font, which no installed copy of its family can take. */
#define OWN_FAMILY "rasterd's own"

/* A typesetter that exceeds either limit is replaced, which takes some milliseconds. */
enum {
    MAX_FONTS_USED = 24,
    MAX_GLYPHS_SET = 200000
};

struct font {
    PangoFontDescription *own;
    char *own_family;     /* Its real name, under which its other styles may be installed. */
    GHashTable *families; /* The names that a request may give, in lower case. */
    GAsyncQueue *idle;    /* Typesetters, the last used first. */
};

/* Pango's warnings can quote the text of a request, which must stay out of the log. */
static GLogWriterOutput drop_pango_warnings(GLogLevelFlags level, const GLogField *fields,
                                            gsize count, void *data)
{
    for (gsize i = 0; i < count; i++)
        if (strcmp(fields[i].key, "GLIB_DOMAIN") == 0 && strcmp(fields[i].value, "Pango") == 0)
            return G_LOG_WRITER_HANDLED;
    return g_log_writer_default(level, fields, count, data);
}

static void *quiet_pango(void *unused)
{
    g_log_set_writer_func(drop_pango_warnings, NULL, NULL);
    return unused;
}

static void free_typesetter(void *data)
{
    struct typesetter *typesetter = data;
    g_hash_table_unref(typesetter->fonts_used);
    g_object_unref(typesetter->context);
    g_free(typesetter);
}

static bool add_own_font(struct font *font, FcConfig *config, const char *path, struct error *error)
{
    const bool added = g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                       FcConfigAppFontAddFile(config, (const FcChar8 *)path);
    const FcFontSet *faces = added ? FcConfigGetFonts(config, FcSetApplication) : NULL;
    FcChar8 *format = NULL;
    if (faces && faces->nfont > 0)
        FcPatternGetString(faces->fonts[0], FC_FONTFORMAT, 0, &format);
    if (!format || !(g_str_equal(format, "TrueType") || g_str_equal(format, "CFF")))
        return error_set(error, ERROR_INTERNAL, "cannot read %s as a TrueType or OpenType font",
                         path);

    font->own = pango_fc_font_description_from_pattern(faces->fonts[0], false);
    font->own_family = g_strdup(pango_font_description_get_family(font->own));
    FcPatternAddString(faces->fonts[0], FC_FAMILY, (const FcChar8 *)OWN_FAMILY);
    pango_font_description_set_family(font->own, OWN_FAMILY);
    return true;
}

static void list_families(struct font *font, const FcFontSet *faces)
{
    for (int i = 0; faces && i < faces->nfont; i++) {
        FcChar8 *name;
        for (int k = 0; FcPatternGetString(faces->fonts[i], FC_FAMILY, k, &name) == FcResultMatch;
             k++)
            g_hash_table_add(font->families, g_ascii_strdown((char *)name, -1));
    }
}

static bool load(struct font *font, FcConfig *config, const char *path, struct error *error)
{
    /* A machine without fontconfig's configuration still has the daemon's own font. */
    FcConfigParseAndLoad(config, NULL, FcFalse);
    if (!FcConfigSetCurrent(config))
        return error_no_memory(error);
    if (!add_own_font(font, config, path, error))
        return false;

    static const char *const generic[] = {"sans", "sans-serif", "serif", "monospace"};
    for (size_t i = 0; i < COUNT_OF(generic); i++)
        g_hash_table_add(font->families, g_strdup(generic[i]));
    list_families(font, FcConfigGetFonts(config, FcSetSystem));
    list_families(font, FcConfigGetFonts(config, FcSetApplication));
    return true;
}

struct font *font_open(const char *path, struct error *error)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, quiet_pango, NULL);

    struct font *font = g_new0(struct font, 1);
    font->families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    font->idle = g_async_queue_new_full(free_typesetter);
    FcConfig *config = FcConfigCreate();
    const bool loaded = config ? load(font, config, path, error) : error_no_memory(error);
    if (config)
        FcConfigDestroy(config);
    if (loaded)
        return font;
    font_close(font);
    return NULL;
}

void font_close(struct font *font)
{
    if (!font)
        return;
    g_async_queue_unref(font->idle);
    g_hash_table_unref(font->families);
    pango_font_description_free(font->own);
    g_free(font->own_family);
    g_free(font);
}

/* FreeType's font maps share nothing. Cairo's share caches, in which threads can deadlock. */
struct typesetter *font_take_typesetter(struct font *font)
{
    struct typesetter *typesetter = g_async_queue_try_pop(font->idle);
    if (typesetter)
        return typesetter;
    g_autoptr(PangoFontMap) map = pango_ft2_font_map_new();
    typesetter = g_new0(struct typesetter, 1);
    typesetter->context = pango_font_map_create_context(map);
    pango_context_set_round_glyph_positions(typesetter->context, false);
    typesetter->fonts_used = g_hash_table_new_full(NULL, NULL, g_object_unref, NULL);
    return typesetter;
}

void font_return_typesetter(struct font *font, struct typesetter *typesetter)
{
    if (g_hash_table_size(typesetter->fonts_used) > MAX_FONTS_USED ||
        typesetter->glyphs_set > MAX_GLYPHS_SET)
        free_typesetter(typesetter);
    else
        g_async_queue_push_front(font->idle, typesetter);
}

/* The length of the longest family that `name` starts with. "Times New Roman" ends like a style. */
static size_t family_length(const struct font *font, const char *name)
{
    g_autofree char *start = g_ascii_strdown(name, -1);
    while (!g_hash_table_contains(font->families, start)) {
        char *space = strrchr(start, ' ');
        if (!space)
            return 0;
        *space = '\0';
    }
    return strlen(start);
}

PangoFontDescription *font_describe(const struct font *font, const char *name, struct error *error)
{
    if (!name)
        return pango_font_description_copy(font->own);
    const size_t length = family_length(font, name);
    g_autoptr(PangoFontDescription) style = pango_font_description_from_string(name + length);
    const PangoFontMask others = PANGO_FONT_MASK_FAMILY | PANGO_FONT_MASK_SIZE |
                                 PANGO_FONT_MASK_VARIATIONS | PANGO_FONT_MASK_GRAVITY;
    if (pango_font_description_get_set_fields(style) & others || strpbrk(name, "=,")) {
        error_set(error, ERROR_BAD_REQUEST,
                  "font must be an installed family, a style or both, such as '%s Bold', not '%s'",
                  font->own_family, name);
        return NULL;
    }
    g_autofree char *family =
        length ? g_ascii_strdown(name, (gssize)length) : g_strdup(font->own_family);
    pango_font_description_set_family(style, family);
    return g_steal_pointer(&style);
}
