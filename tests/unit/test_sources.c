/* The rules for addresses and prefixes, as functions. Nothing here opens a socket. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <arpa/inet.h>
#include <cmocka.h>

#include "api/fetch/address.h"
#include "api/fetch/sources.h"

static void expect_addresses(const char *list, bool public)
{
    g_auto(GStrv) texts = g_strsplit(list, " ", -1);
    for (char **text = texts; *text; text++) {
        struct sockaddr_in v4 = {.sin_family = AF_INET};
        struct sockaddr_in6 v6 = {.sin6_family = AF_INET6};
        const bool is_v4 = inet_pton(AF_INET, *text, &v4.sin_addr) == 1;
        assert_true(is_v4 || inet_pton(AF_INET6, *text, &v6.sin6_addr) == 1);
        const struct sockaddr *address = is_v4 ? (struct sockaddr *)&v4 : (struct sockaddr *)&v6;
        if (address_is_public(address) != public || address_text_is_public(*text) != public)
            fail_msg("%s is judged wrongly", *text);
    }
}

static void special_addresses_are_not_public(void **state)
{
    (void)state;
    expect_addresses("0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.100.100.200 "
                     "100.127.255.255 127.0.0.1 127.255.255.255 168.63.129.16 169.254.0.0 "
                     "169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192 192.0.2.1 192.88.99.1 "
                     "192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.1 "
                     "203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255",
                     false);
    expect_addresses(":: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:169.254.169.254 ::ffff:0:a00:1 "
                     "64:ff9b::a00:1 64:ff9b:1::1 100::1 2001::1 2001:1ff::1 2001:db8::1 "
                     "2002:7f00:1::1 3fff::1 5f00::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1",
                     false);
    assert_false(address_is_public(&(struct sockaddr){.sa_family = AF_UNIX}));
    assert_false(address_text_is_public(""));
}

static void their_neighbours_are_public(void **state)
{
    (void)state;
    expect_addresses("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
                     "128.0.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 "
                     "192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 "
                     "2001:200::1 2001:db9::1 2003::1 2600::1 2a00::1",
                     true);
}

/* `target` is what would be downloaded, or NULL if the source must be refused. */
static void expect_target(const char *prefixes, const char *source, const char *target,
                          bool public_only)
{
    const struct source_settings settings = {
        .prefixes = prefixes, .base_url = "https://a.test/photos/", .s3.region = "eu-west-1"};
    struct sources sources;
    struct pool pool = {0};
    struct location location;
    struct error error;
    assert_true(sources_open(&settings, &sources, &error));
    if (sources_locate(&sources, source, &pool, &location, &error) != (target != NULL))
        fail_msg("%s is judged wrongly", source);
    if (target) {
        assert_string_equal(location.target, target);
        assert_int_equal(location.public_only, public_only);
    }
    pool_free(&pool);
    sources_close(&sources);
}

static void a_prefix_matches_whole_hosts_and_segments(void **state)
{
    (void)state;
    const char *const refused[] = {"https://a.test.b.test/photos/x",
                                   "https://b.a.test/photos/x",
                                   "https://a.test:444/photos/x",
                                   "http://a.test/photos/x",
                                   "http://a.test:443/photos/x",
                                   "https://a.test@b.test/photos/x",
                                   "https://b.test\\@a.test/photos/x",
                                   "https://b.test#@a.test/photos/x",
                                   "https://b.test/https://a.test/photos/x",
                                   "https://a.test/photos2/x",
                                   "https://a.test/Photos/x",
                                   "https://a.test",
                                   "../x",
                                   "s3://a.test/photos/x"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        expect_target("https://a.test/photos", refused[i], NULL, false);
    expect_target("https://A.test:443/photos/", "/x y", "https://a.test/photos/x%20y", false);
    expect_target("https://a.test", "x\r\nA: b", "https://a.test/photos/x%0D%0AA:%20b", false);
}

static void a_star_allows_public_http_alone(void **state)
{
    (void)state;
    expect_target("*", "http://b.test/x", "http://b.test/x", true);
    expect_target("*, http://b.test/", "http://b.test/x", "http://b.test/x", false);
    expect_target("*", "s3://bucket/x", NULL, false);
    expect_target("*", "ftp://b.test/x", NULL, false);
    expect_target("*", "local:///x", NULL, false);
}

static void objects_at_amazon_have_their_urls(void **state)
{
    (void)state;
    expect_target("s3://shop", "s3://shop/a+b/c", "https://shop.s3.eu-west-1.amazonaws.com/a%2Bb/c",
                  false);
    expect_target("s3://a.b/", "s3://a.b/c", "https://s3.eu-west-1.amazonaws.com/a.b/c", false);
    expect_target("s3://shop", "s3://shop/", NULL, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(special_addresses_are_not_public),
        cmocka_unit_test(their_neighbours_are_public),
        cmocka_unit_test(a_prefix_matches_whole_hosts_and_segments),
        cmocka_unit_test(a_star_allows_public_http_alone),
        cmocka_unit_test(objects_at_amazon_have_their_urls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
