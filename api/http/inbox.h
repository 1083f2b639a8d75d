/* Messages from any thread to one that sleeps in poll(). Posting takes no lock. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* A message. Embed it as the first member of a struct, and `open` can cast it back. */
struct letter {
    struct letter *next;
    void (*open)(struct letter *letter); /* Runs on the receiving thread. */
};

struct inbox {
    _Atomic(struct letter *) newest;
    atomic_bool asleep;
    int bell; /* An eventfd that wakes the receiver. It is written only if `asleep`. */
};

bool inbox_init(struct inbox *inbox);
void inbox_close(struct inbox *inbox);

/* The inbox must outlive this call, though the letter may be opened before it returns. */
void inbox_post(struct inbox *inbox, struct letter *letter);

/* Sleeps until there is a letter, `other` is readable, or the time is up; -1 waits for ever. */
void inbox_wait(struct inbox *inbox, int other, int timeout_ms);
void inbox_open_letters(struct inbox *inbox);
