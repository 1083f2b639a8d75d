#include "api/http/inbox.h"

#include <poll.h>
#include <stddef.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool inbox_init(struct inbox *inbox)
{
    *inbox = (struct inbox){.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    return inbox->bell >= 0;
}

void inbox_close(struct inbox *inbox)
{
    if (inbox->bell >= 0)
        close(inbox->bell);
}

void inbox_post(struct inbox *inbox, struct letter *letter)
{
    letter->next = atomic_load(&inbox->newest);
    while (!atomic_compare_exchange_weak(&inbox->newest, &letter->next, letter)) {
    }
    if (atomic_exchange(&inbox->asleep, false))
        eventfd_write(inbox->bell, 1);
}

void inbox_wait(struct inbox *inbox, int other, int timeout_ms)
{
    struct pollfd watched[] = {{inbox->bell, POLLIN, 0}, {other, POLLIN, 0}};
    /* In this order, either the poster sees that we sleep or we see its letter. */
    atomic_store(&inbox->asleep, true);
    if (!atomic_load(&inbox->newest))
        poll(watched, 2, timeout_ms);
    atomic_store(&inbox->asleep, false);

    eventfd_t rings;
    if (watched[0].revents)
        eventfd_read(inbox->bell, &rings);
}

void inbox_open_letters(struct inbox *inbox)
{
    struct letter *letter = atomic_exchange(&inbox->newest, NULL);
    while (letter) {
        struct letter *next = letter->next;
        letter->open(letter);
        letter = next;
    }
}
