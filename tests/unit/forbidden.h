/* What no helper may do. Each returns whether it has succeeded. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

static inline bool make_a_socket(void)
{
    return socket(AF_INET, SOCK_STREAM, 0) >= 0;
}

static inline bool start_a_process(void)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child > 0;
}
