/* A mutex that every request takes for a moment. It spins a little, as sleeping costs far more. */
#pragma once

#include <pthread.h>

#define BRIEF_LOCK PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
