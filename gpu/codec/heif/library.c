#include "gpu/codec/heif/library.h"

const CuvidFunctions *nvdec_library(void)
{
    static CuvidFunctions *library;
    if (!library && cuvid_load_functions(&library, NULL) != 0)
        return NULL;
    return library->cuvidGetDecoderCaps && library->cuvidGetDecodeStatus &&
                   library->cuvidReconfigureDecoder
               ? library
               : NULL;
}
