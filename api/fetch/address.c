#include "api/fetch/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <stdint.h>

#include "image/portable.h"

/* The addresses whose first `bits` are those of `start`. */
struct block {
    uint8_t start[16];
    int bits;
};

/* From IANA's registries of special-purpose addresses. */
static const struct block special_v4[] = {
    {{0}, 8},                 /* This network. */
    {{10}, 8},                /* Private. */
    {{100, 64}, 10},          /* Carrier-grade NAT. */
    {{127}, 8},               /* Loopback. */
    {{168, 63, 129, 16}, 32}, /* Not IANA's: Azure's host agent. */
    {{169, 254}, 16},         /* Link-local, with most clouds' metadata services. */
    {{172, 16}, 12},          /* Private. */
    {{192, 0, 0}, 24},        /* Protocol assignments. */
    {{192, 0, 2}, 24},        /* Documentation. */
    {{192, 88, 99}, 24},      /* 6to4 relays. */
    {{192, 168}, 16},         /* Private. */
    {{198, 18}, 15},          /* Benchmarking. */
    {{198, 51, 100}, 24},     /* Documentation. */
    {{203, 0, 113}, 24},      /* Documentation. */
    {{224}, 3},               /* Multicast, reserved and broadcast. */
};

/* Outside it lie loopback, local and multicast addresses, IPv4-mapped ones and NAT64. */
static const struct block global_v6 = {{0x20}, 3};

static const struct block special_v6[] = {
    {{0x20, 0x01}, 23},             /* Protocol assignments, with Teredo. */
    {{0x20, 0x01, 0x0d, 0xb8}, 32}, /* Documentation. */
    {{0x20, 0x02}, 16},             /* 6to4, which can wrap any IPv4 address. */
    {{0x3f, 0xff}, 20},             /* Documentation. */
};

static bool is_in(const uint8_t *address, const struct block *block)
{
    for (int bit = 0; bit < block->bits; bit++)
        if ((address[bit / 8] ^ block->start[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

static bool is_in_any(const uint8_t *address, const struct block *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_in(address, &blocks[i]))
            return true;
    return false;
}

static bool v4_is_public(const struct in_addr *address)
{
    return !is_in_any((const uint8_t *)address, special_v4, COUNT_OF(special_v4));
}

static bool v6_is_public(const struct in6_addr *address)
{
    return is_in(address->s6_addr, &global_v6) &&
           !is_in_any(address->s6_addr, special_v6, COUNT_OF(special_v6));
}

bool address_is_public(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return v4_is_public(&((const struct sockaddr_in *)address)->sin_addr);
    return address->sa_family == AF_INET6 &&
           v6_is_public(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

bool address_text_is_public(const char *text)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, text, &v4) == 1)
        return v4_is_public(&v4);
    return inet_pton(AF_INET6, text, &v6) == 1 && v6_is_public(&v6);
}
