/* libFuzzer's entry point; tests/fuzz/run builds it. */
#include "parsers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
    if (!star_survives(data, length) || !mrc_survives(data, length))
        abort();
    return 0;
}
