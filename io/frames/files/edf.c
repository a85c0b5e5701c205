#include "io/frames/files/edf.h"

#include "core/text.h"
#include "io/file/files.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { USUAL_HEADER_BYTES = 4096, MOST_HEADER_BYTES = 1 << 20 };
static const char blanks[] = " \t\r\n";

/* The values of the keys that matter; NULL where a key is absent. */
struct header {
    char *dimensions[3], *type, *byte_order, *size, *binary_size, *compression, *other_file;
    char *motor_names, *motor_positions, *block;
};

static void take_entry(struct header *header, struct image *image, const char *key, char *value) {
    const struct {
        const char *key;
        char **value;
    } fields[] = {
        {"Dim_1", &header->dimensions[2]},           {"Dim_2", &header->dimensions[1]},
        {"Dim_3", &header->dimensions[0]},           {"DataType", &header->type},
        {"ByteOrder", &header->byte_order},          {"Size", &header->size},
        {"EDF_BinarySize", &header->binary_size},    {"Compression", &header->compression},
        {"EDF_BinaryFileName", &header->other_file}, {"motor_mne", &header->motor_names},
        {"motor_pos", &header->motor_positions},     {"EDF_DataBlockID", &header->block}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (strcasecmp(key, fields[i].key) == 0)
            *fields[i].value = value;
    double number = 0;
    if (text_to_real(value, &number))
        image_note(image, key, number);
}

static void read_entries(char *text, struct header *header, struct image *image) {
    char *rest = NULL;
    for (char *entry = strtok_r(text, ";\n", &rest); entry; entry = strtok_r(NULL, ";\n", &rest)) {
        char *equals = strchr(entry, '=');
        if (!equals)
            continue;
        *equals = '\0';
        take_entry(header, image, text_trim(entry), text_trim(equals + 1));
    }
}

/* The motors' names are one list, and their positions another. */
static void read_motors(const struct header *header, struct image *image) {
    if (!header->motor_names || !header->motor_positions)
        return;
    char *names = NULL;
    char *positions = NULL;
    const char *name = strtok_r(header->motor_names, blanks, &names);
    const char *position = strtok_r(header->motor_positions, blanks, &positions);
    while (name && position) {
        double number = 0;
        if (text_to_real(position, &number))
            image_note(image, name, number);
        name = strtok_r(NULL, blanks, &names);
        position = strtok_r(NULL, blanks, &positions);
    }
}

static bool find_type(const char *name, enum sample_type *type) {
    static const char *const names[][5] = {
        [SAMPLE_UINT8] = {"UnsignedByte", "Unsigned8", "UnsignedChar"},
        [SAMPLE_INT8] = {"SignedByte", "Signed8", "SignedChar"},
        [SAMPLE_UINT16] = {"UnsignedShort", "Unsigned16", "UnsignedShortInteger"},
        [SAMPLE_INT16] = {"SignedShort", "Signed16", "SignedShortInteger"},
        [SAMPLE_UINT32] = {"UnsignedInteger", "Unsigned32", "UnsignedLong", "UnsignedInt"},
        [SAMPLE_INT32] = {"SignedInteger", "Signed32", "SignedLong", "SignedInt"},
        [SAMPLE_FLOAT32] = {"FloatValue", "Float", "FloatIEEE32", "Float32", "Real"},
        [SAMPLE_UINT64] = {"Unsigned64"},
        [SAMPLE_INT64] = {"Signed64"},
        [SAMPLE_FLOAT64] = {"DoubleValue", "Double", "FloatIEEE64", "DoubleIEEE64"}};
    for (size_t candidate = 0; candidate < COUNT_OF(names); candidate++) {
        *type = (enum sample_type)candidate;
        for (size_t i = 0; i < COUNT_OF(*names) && names[candidate][i]; i++)
            if (strcasecmp(name, names[candidate][i]) == 0)
                return true;
    }
    return false;
}

static status read_storage(const struct header *header, const char *path,
                           struct raw_layout *layout) {
    if (header->compression && strncasecmp(header->compression, "No", 2) != 0)
        return fail_input("%s has the Compression %.40s; only uncompressed EDF is read", path,
                          header->compression);
    if (header->other_file)
        return fail_input("%s keeps its pixels in another file, which is not read", path);
    if (!header->type || !find_type(header->type, &layout->type))
        return fail_input("%s has the DataType '%.40s', which is none of EDF's", path,
                          header->type ? header->type : "");
    const char *order = header->byte_order ? header->byte_order : "";
    const bool is_big = strcasecmp(order, "HighByteFirst") == 0;
    if (!is_big && strcasecmp(order, "LowByteFirst") != 0 && sample_bytes(layout->type) > 1)
        return fail_input("%s has the ByteOrder '%.40s', and not LowByteFirst or HighByteFirst",
                          path, order);
    layout->swapped = is_big != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return STATUS_OK;
}

static status read_sizes(const struct header *header, const char *path, struct raw_layout *layout,
                         int64_t *block_bytes) {
    layout->shape[0] = 1;
    for (int axis = header->dimensions[0] ? 0 : 1; axis < 3; axis++) {
        const char *text = header->dimensions[axis];
        if (!text || !text_to_integer(text, &layout->shape[axis]) || layout->shape[axis] < 1 ||
            layout->shape[axis] > 1 << 19)
            return fail_input("%s has no usable Dim_%d in its header", path, 3 - axis);
    }
    const int64_t count = box_size(box_of_shape(layout->shape));
    const char *size = header->binary_size ? header->binary_size : header->size;
    *block_bytes = count * sample_bytes(layout->type);
    if (size && !text_to_integer(size, block_bytes))
        return fail_input("%s has the Size '%.40s', which is no number", path, size);
    /* A long has the width of the machine that wrote it. */
    if (text_ends_with(header->type, "Long") && *block_bytes == 8 * count)
        layout->type = layout->type == SAMPLE_INT32 ? SAMPLE_INT64 : SAMPLE_UINT64;
    const int64_t needed = count * sample_bytes(layout->type);
    if (*block_bytes < needed || *block_bytes - needed >= larger(needed, USUAL_HEADER_BYTES))
        return fail_input("%s has the Size %lld, but %lld x %lld %s take %lld bytes", path,
                          (long long)*block_bytes, (long long)layout->shape[1],
                          (long long)layout->shape[2], sample_name(layout->type),
                          (long long)needed);
    return STATUS_OK;
}

/* Just past the closing brace and its line's end; NULL if the text has none. */
static char *header_end(char *text) {
    for (char *brace = strchr(text, '}'); brace; brace = strchr(brace + 1, '}')) {
        if (brace[1] == '\n')
            return brace + 2;
        if (brace[1] == '\r' && brace[2] == '\n')
            return brace + 3;
    }
    return NULL;
}

status edf_parse(char *text, const char *path, struct image *image, int64_t *block_bytes) {
    char *start = text + strspn(text, blanks);
    if (*start != '{')
        return fail_input("%s is not an EDF file, or is damaged: a header does not begin with {",
                          path);
    char *end = header_end(start);
    if (!end)
        return fail_input("%s is truncated or damaged: a header does not end with }", path);
    end[-1] = '\0';
    struct header header = {0};
    *image = image_blank();
    image->layout.offset = end - text;
    read_entries(start + 1, &header, image);
    read_motors(&header, image);
    *block_bytes = 0;
    const bool is_general = !header.dimensions[2] && !header.size && !header.binary_size;
    if (is_general)
        return STATUS_OK;
    status result = read_storage(&header, path, &image->layout);
    if (!result)
        result = read_sizes(&header, path, &image->layout, block_bytes);
    /* Such a block has the variance of the image before it. */
    if (header.block && strstr(header.block, ".Error"))
        image->layout.shape[0] = 0;
    return result;
}

/* Reads from `start` on, until the text holds the end of a header or nothing more can be had. */
static status fetch_header(int descriptor, const char *path, struct range rest,
                           struct scratch *text) {
    for (int64_t wanted = USUAL_HEADER_BYTES;; wanted *= 4) {
        const int64_t bytes = smaller(wanted, range_length(rest));
        status result = scratch_reserve(text, bytes + 1);
        if (!result)
            result = file_read_at(descriptor, path, text->data, bytes, rest.start);
        if (result)
            return result;
        text->data[bytes] = '\0';
        if (header_end(text->data) || bytes < wanted || wanted >= MOST_HEADER_BYTES)
            return STATUS_OK;
    }
}

static status describe_blocks(int descriptor, const char *path, int64_t file_bytes,
                              struct scratch *text, struct images *images) {
    for (struct range rest = {.stop = file_bytes}; rest.start < rest.stop;) {
        status result = fetch_header(descriptor, path, rest, text);
        if (result)
            return result;
        const bool is_padding = !text->data[strspn(text->data, blanks)];
        if (is_padding && range_length(rest) < USUAL_HEADER_BYTES)
            break;
        struct image image;
        int64_t block_bytes = 0;
        result = edf_parse(text->data, path, &image, &block_bytes);
        if (result)
            return result;
        image.layout.offset += rest.start;
        if (image.layout.shape[0] > 0)
            result = images_add(images, &image, path, file_bytes);
        if (result)
            return result;
        rest.start = image.layout.offset + block_bytes;
    }
    return images->count > 0 ? STATUS_OK : fail_input("%s holds no image; is it truncated?", path);
}

static status describe(const char *path, bool turns, struct images *images) {
    (void)turns;
    int descriptor = -1;
    int64_t file_bytes = 0;
    status result = file_open_regular(path, &descriptor, &file_bytes);
    if (result)
        return result;
    struct scratch text = {0};
    result = describe_blocks(descriptor, path, file_bytes, &text, images);
    scratch_free(&text);
    close(descriptor);
    return result;
}

const struct image_format edf_format = {.name = "EDF", .endings = {".edf"}, .describe = describe};
