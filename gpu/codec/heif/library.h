/* NVDEC's library, which comes with the driver and is loaded at run time. */
#pragma once

/* A missing library is no fault, so the loader stays silent. */
#define FFNV_LOG_FUNC(context, ...)       (void)(context)
#define FFNV_DEBUG_LOG_FUNC(context, ...) (void)(context)
#include <ffnvcodec/dynlink_loader.h>

/* NULL if it is missing, or lacks a function that we call. It stays loaded. */
const CuvidFunctions *nvdec_library(void);
