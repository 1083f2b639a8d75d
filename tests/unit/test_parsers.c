/* The parsers of parameters, queries, forms, JSON and settings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

#include "api/json.h"
#include "api/request/chain.h"
#include "api/request/form.h"
#include "api/request/options.h"
#include "daemon/configuration.h"

static struct pool pool;
static struct error error;

static struct value parsed(struct param param, const char *text)
{
    struct value value;
    param.name = "it";
    if (!param_parse(&param, text, &pool, &value, &error))
        value.given = false;
    return value;
}

static void numbers_are_decimal_and_in_range(void **state)
{
    (void)state;
    const struct param number = {.type = PARAM_NUMBER, .min = -1, .max = 100};
    assert_true(parsed(number, " +.5e1 ").number == 5);
    assert_true(parsed(number, "-1").given && parsed(number, "100").given);

    const char *const wrong[] = {"",    " ",   "-1.01", "1e3", "nan", "inf",
                                 "0x1", "1,5", "1 2",   "1e",  "."};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parsed(number, wrong[i]).given);
}

static void colours_are_opaque_unless_they_say(void **state)
{
    (void)state;
    const struct param color = {.type = PARAM_COLOR};
    const struct rgba opaque = parsed(color, "#0A10ff").color,
                      clear = parsed(color, "01020300").color;
    assert_memory_equal(&opaque, "\x0a\x10\xff\xff", 4);
    assert_memory_equal(&clear, "\x01\x02\x03\x00", 4);
    assert_false(parsed(color, "0x1234").given);
    assert_false(parsed(color, "1234567").given);
}

static void lists_have_a_limit(void **state)
{
    (void)state;
    const struct param list = {.type = PARAM_NUMBERS, .min = -9, .max = 9, .max_count = 3};
    const struct value value = parsed(list, "1, -2 ,3");
    assert_int_equal(value.list.count, 3);
    assert_true(value.list.items[1] == -2);
    assert_false(parsed(list, "1,2,3,4").given);
    assert_false(parsed(list, "1,2,").given);
    assert_false(parsed(list, "1,10").given);
}

static void every_default_is_valid_and_is_json(void **state)
{
    (void)state;
    for (const struct operation *const *each = operations; *each; each++) {
        for (const struct param *param = (*each)->params; param->name; param++) {
            if (!param->fallback)
                continue;
            assert_true(parsed(*param, param->fallback).given);
            cJSON *literal = cJSON_Parse(param->fallback);
            assert_true(literal || param->type > PARAM_BOOLEAN);
            cJSON_Delete(literal);
        }
    }
}

static void a_query_is_decoded_once(void **state)
{
    (void)state;
    char query[] = "a=%2541+b%2B&&B%2dc=50%&d&e=x=y";
    struct fields fields = {0};
    assert_true(fields_add_query(&fields, query, &error));
    assert_string_equal(fields_take(&fields, "a"), "%41 b+");
    assert_string_equal(fields_take(&fields, "b_c"), "50%");
    assert_string_equal(fields_take(&fields, "d"), "");
    assert_string_equal(fields_take(&fields, "e"), "x=y");
    assert_int_equal(fields.count, 0);
}

static void ops_keep_their_order_and_their_quotes(void **state)
{
    (void)state;
    struct chain chain;
    assert_true(chain_from_text("convert, text:text='a:b,''c''' ,gray", &pool, &chain, &error));
    assert_int_equal(chain.count, 3);
    assert_string_equal(chain.calls[0].operation->name, "copy");
    assert_string_equal(chain.calls[1].values[0].text, "a:b,'c'");
    assert_string_equal(chain.calls[2].operation->name, "gray");
}

static void a_form_cut_anywhere_is_refused(void **state)
{
    (void)state;
    static const char body[] = "--b\r\nContent-Disposition: form-data; name=image\r\n\r\n"
                               "x\0--b\r\n-b\r\n--b--";
    for (size_t size = 0; size < sizeof body; size++) {
        const struct bytes cut = {pool_copy(&pool, body, size, &error), size};
        struct form form;
        struct fields fields = {0};
        const bool ok =
            form_read(cut, "multipart/form-data; boundary=b", &pool, &form, &fields, &error);
        assert_int_equal(ok, size == sizeof body - 1);
        if (ok)
            assert_int_equal(form.image.size, 9);
    }
}

static void json_is_printed_as_ascii(void **state)
{
    (void)state;
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "t", "\xc3\xa9\xf0\x9f\x98\x80\xff\x7f\n");
    json_add_decimal(json, "d", 1.9996);
    g_autoptr(GString) text = json_finish(json);
    assert_string_equal(text->str,
                        "{\"t\":\"\\u00e9\\ud83d\\ude00\\ufffd\\u007f\\n\",\"d\":2.000}\n");
}

static void settings_have_units(void **state)
{
    (void)state;
    struct settings settings;
    struct warnings warnings = {0};
    assert_true(settings_init(&settings, &error));
    assert_int_equal(settings.server.max_body_bytes, 128 << 20);
    assert_int_equal(settings.engine.max_pixels, 250000000);
    assert_null(settings.token_file);

    assert_true(
        configuration_read_text("max_body_bytes=1.5MB\ngpu_memory=6g\nupload_timeout=2 min\n"
                                "drain_delay=250ms\nmax_pixels=5e9\nfont=/a#b;c.ttf # d",
                                &settings, &warnings, &error));
    assert_int_equal(settings.server.max_body_bytes, 1500000);
    assert_int_equal(settings.engine.gpu_memory, 6ULL << 30);
    assert_true(settings.server.upload_timeout == 120 && settings.drain_delay == 0.25);
    assert_int_equal(settings.engine.max_pixels, 5000000000);
    assert_string_equal(settings.engine.font, "/a#b;c.ttf");
    assert_false(configuration_read_text("max_pixels = 250.000.000", &settings, &warnings, &error));
    assert_false(configuration_read_text("queue_size = 1.024", &settings, &warnings, &error));
    assert_false(configuration_read_text("queue_size = 1.000", &settings, &warnings, &error));
    assert_false(configuration_read_text("drain_delay = 1,500", &settings, &warnings, &error));
    settings_free(&settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_decimal_and_in_range),
        cmocka_unit_test(colours_are_opaque_unless_they_say),
        cmocka_unit_test(lists_have_a_limit),
        cmocka_unit_test(every_default_is_valid_and_is_json),
        cmocka_unit_test(a_query_is_decoded_once),
        cmocka_unit_test(ops_keep_their_order_and_their_quotes),
        cmocka_unit_test(a_form_cut_anywhere_is_refused),
        cmocka_unit_test(json_is_printed_as_ascii),
        cmocka_unit_test(settings_have_units),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pool_free(&pool);
    return failures;
}
