/* libFuzzer's entry point; tests/fuzz/run builds it. */
#include "descriptions.h"
#include "parsers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
    if (!star_survives(data, length) || !mrc_survives(data, length) || !npy_survives(data, length))
        abort();
    if (!description_survives(data, length) || !angle_table_survives(data, length))
        abort();
    return 0;
}
