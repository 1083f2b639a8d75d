/* How the helper confines itself. */
#pragma once

#include <linux/filter.h>

#include "image/error.h"

/* Takes away files, the network, new processes and every other call that no coder needs. */
bool sandbox_enter(struct error *error);

/* A seccomp program. Compiling one takes longer than starting a document's helper. */
struct filter {
    unsigned short length;
    struct sock_filter code[256];
};

/* It also allows opening files to read them, so Landlock must already have narrowed that down. */
bool filter_for_documents(struct filter *filter, struct error *error);
bool sandbox_enter_with(const struct filter *filter, struct error *error);
