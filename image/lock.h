/*
 * A mutex for locks that every request takes briefly. It spins a little first, as sleeping costs
 * far more.
 */
#pragma once

#include <pthread.h>

#define BRIEF_LOCK PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
