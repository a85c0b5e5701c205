/* libFuzzer's entry point for frames in files, their names, chunks and shards; tests/fuzz/run
 * builds it. */
#include "chunks.h"
#include "io/frames/files/frame_files.h"
#include "io/frames/files/series.h"
#include "io/frames/stack_read.h"
#include "io/scan/folder/frame_names.h"
#include "shards.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_PIXELS = 1 << 16 };

static const char *name_for(const uint8_t *data) {
    if (*data == 'I' || *data == 'M')
        return "input.tif";
    return *data == 'S' ? "input.fits" : "input.edf";
}

/* Plain frames that were accepted can all be read. */
static bool file_survives(const uint8_t *data, size_t length) {
    static double pixels[MOST_PIXELS];
    remove(name_for(data));
    FILE *file = fopen(name_for(data), "wb");
    if (!file || fwrite(data, 1, length, file) != length || fclose(file) != 0)
        return false;
    struct frame_files files = {0};
    struct stack stack = {0};
    struct reader reader = {0};
    bool good = true;
    if (!name_list_add(&files.names, name_for(data)) && !frame_files_describe(&files, true) &&
        !frame_files_stack(&files, true, &stack) &&
        box_size(box_of_shape(stack.shape)) <= MOST_PIXELS)
        good = !stack_read_box(&stack, box_of_shape(stack.shape), &reader, pixels) ||
               stack_codec(&stack) != CODEC_NONE;
    reader_free(&reader);
    stack_close(&stack);
    frame_files_free(&files);
    return good;
}

/* Each line is a name. An order that is found ascends. */
static bool names_survive(const uint8_t *data, size_t length) {
    char *text = strndup((const char *)data, length);
    struct name_list names = {0};
    char *rest = NULL;
    for (char *name = strtok_r(text, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
        path_meaning_of(name, text);
        if (series_is_same(name, text) && name_list_add(&names, name))
            break;
    }
    struct series_order order;
    bool good = true;
    if (!series_sort(&names, &order))
        for (int64_t i = 1; i < names.count; i++)
            good &= order.numbers[i] > order.numbers[i - 1];
    series_order_free(&order);
    name_list_free(&names);
    free(text);
    return good;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
    if (length > 0 && !(file_survives(data, length) && names_survive(data, length)))
        abort();
    if (!chunk_survives(data, length) || !shard_survives(data, length))
        abort();
    return 0;
}
