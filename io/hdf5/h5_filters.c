#include "io/hdf5/h5_filters.h"

#include "core/numbers.h"
#include "io/frames/blocks.h"
#include "io/frames/shuffle.h"

#include <string.h>

/* The places of bitshuffle's parameters, and the values of the last. */
enum { BITSHUFFLE_ELEMENT_BYTES = 2, BITSHUFFLE_BLOCK_ELEMENTS = 3, BITSHUFFLE_COMPRESSOR = 4 };
enum { WITH_NOTHING = 0, WITH_LZ4 = 2, WITH_ZSTANDARD = 3 };

enum { CHECKSUM_BYTES = 4, FLETCHER_MODULUS = 65535 };

static enum codec bitshuffle_codec(const struct h5_filter *filter) {
    switch (filter->values[BITSHUFFLE_COMPRESSOR]) {
    case WITH_NOTHING:
        return CODEC_NONE;
    case WITH_LZ4:
        return CODEC_BITSHUFFLE_LZ4;
    case WITH_ZSTANDARD:
        return CODEC_BITSHUFFLE_ZSTD;
    default:
        return CODEC_LIBRARY;
    }
}

enum codec h5_filter_codec(const struct h5_filter *filter) {
    switch (filter->number) {
    case H5Z_FILTER_SHUFFLE:
    case H5Z_FILTER_FLETCHER32:
        return CODEC_NONE;
    case H5Z_FILTER_DEFLATE:
        return CODEC_DEFLATE;
    case FILTER_BLOSC:
        return CODEC_BLOSC;
    case FILTER_LZ4:
        return CODEC_LZ4;
    case FILTER_BITSHUFFLE:
        return bitshuffle_codec(filter);
    case FILTER_ZSTANDARD:
        return CODEC_ZSTD;
    default:
        return CODEC_LIBRARY;
    }
}

int64_t h5_filter_element_bytes(const struct h5_filter *filter) {
    return filter->values[BITSHUFFLE_ELEMENT_BYTES];
}

int64_t h5_filter_block_bytes(const struct h5_filter *filter) {
    const int64_t elements = filter->values[BITSHUFFLE_BLOCK_ELEMENTS];
    const int64_t element_bytes = h5_filter_element_bytes(filter);
    return elements > 0 ? elements * element_bytes : blocks_default_bytes(element_bytes);
}

/* Beyond the last filter, its number is H5Z_FILTER_NONE. */
static struct h5_filter filter_at(hid_t properties, int place) {
    struct h5_filter filter = {.number = H5Z_FILTER_NONE};
    size_t count = COUNT_OF(filter.values);
    if (place < H5Pget_nfilters(properties))
        filter.number =
            H5Pget_filter2(properties, (unsigned)place, NULL, &count, filter.values, 0, NULL, NULL);
    return filter;
}

static bool is_own_compressor(const struct h5_filter *filter) {
    const enum codec codec = h5_filter_codec(filter);
    return codec != CODEC_NONE && codec != CODEC_LIBRARY;
}

static bool any_shrinks_zeros(hid_t properties) {
    for (int i = 0; i < H5Pget_nfilters(properties); i++) {
        const struct h5_filter filter = filter_at(properties, i);
        if (is_own_compressor(&filter) || filter.number == FILTER_BZIP2 ||
            filter.number == FILTER_LZF)
            return true;
    }
    return false;
}

struct h5_filters h5_filters_of(hid_t properties, int64_t element_bytes) {
    const int count = H5Pget_nfilters(properties);
    if (count == 0)
        return (struct h5_filters){.compressor = CODEC_NONE};
    struct h5_filters filters = {.compressor = CODEC_LIBRARY,
                                 .element_bytes = element_bytes,
                                 .shrink_zeros = any_shrinks_zeros(properties)};
    const struct h5_filter first = filter_at(properties, 0);
    filters.has_shuffle = first.number == H5Z_FILTER_SHUFFLE && first.values[0] == element_bytes;
    const struct h5_filter middle = filter_at(properties, filters.has_shuffle);
    filters.has_checksum =
        filter_at(properties, filters.has_shuffle + 1).number == H5Z_FILTER_FLETCHER32;
    const bool is_bitshuffle = middle.number == FILTER_BITSHUFFLE;
    if (count != filters.has_shuffle + 1 + filters.has_checksum || !is_own_compressor(&middle) ||
        (is_bitshuffle && h5_filter_element_bytes(&middle) != element_bytes))
        return filters;
    filters.compressor = h5_filter_codec(&middle);
    if (is_bitshuffle && count == 1)
        filters.block_bytes = h5_filter_block_bytes(&middle);
    return filters;
}

static const char *plugin_advice(H5Z_filter_t filter) {
    switch (filter) {
    case FILTER_BZIP2:
        return "bzip2; Debian's package is hdf5-filter-plugin";
    case FILTER_LZF:
        return "LZF, from h5py; Debian's package is hdf5-plugin-lzf";
    default:
        return "Python's hdf5plugin package has most filters";
    }
}

status h5_filters_check(hid_t properties, const char *path, const char *name) {
    for (int i = 0; i < H5Pget_nfilters(properties); i++) {
        const H5Z_filter_t number = filter_at(properties, i).number;
        if (H5Zfilter_avail(number) <= 0)
            return fail_input(
                "%s: %s is compressed with HDF5 filter %d, whose plugin was not found "
                "(%s). Install it, or set HDF5_PLUGIN_PATH to its folder",
                path, name, (int)number, plugin_advice(number));
    }
    return STATUS_OK;
}

/* Fletcher's two sums of the big-endian 16-bit words must be those that follow the data. HDF5 has
 * no public call for this. */
static bool checksum_holds(const uint8_t *data, int64_t bytes) {
    uint64_t sum = 0;
    uint64_t sum_of_sums = 0;
    const int64_t stretch = 1 << 20; /* in which the sums cannot overflow */
    for (int64_t first = 0; first < bytes; first += stretch) {
        const int64_t stop = smaller(first + stretch, bytes);
        for (int64_t i = first; i < stop; i += 2) {
            sum += 256U * data[i] + (i + 1 < stop ? data[i + 1] : 0U);
            sum_of_sums += sum;
        }
        sum %= FLETCHER_MODULUS;
        sum_of_sums %= FLETCHER_MODULUS;
    }
    const uint8_t *stored = data + bytes;
    return sum == (stored[0] + 256U * stored[1]) % FLETCHER_MODULUS &&
           sum_of_sums == (stored[2] + 256U * stored[3]) % FLETCHER_MODULUS;
}

static bool was_applied(struct filtered_chunk chunk, int place) {
    return (chunk.skipped >> place & 1) == 0;
}

status h5_filters_undo(const struct h5_filters *filters, struct filtered_chunk chunk, void *spare,
                       void *decoded, int64_t bytes) {
    const int compressor_place = filters->has_shuffle;
    if (filters->has_checksum && was_applied(chunk, compressor_place + 1)) {
        chunk.bytes -= CHECKSUM_BYTES;
        if (chunk.bytes < 0 || !checksum_holds((const uint8_t *)chunk.data, chunk.bytes))
            return fail_input("its checksum is wrong");
    }
    const bool is_shuffled = filters->has_shuffle && was_applied(chunk, 0);
    void *unpacked = is_shuffled ? spare : decoded;
    if (was_applied(chunk, compressor_place)) {
        if (!codec_decode(filters->compressor, chunk.data, chunk.bytes, filters->element_bytes,
                          is_shuffled ? decoded : spare, unpacked, bytes))
            return fail_input("it does not decompress");
    } else if (chunk.bytes == bytes) {
        memcpy(unpacked, chunk.data, (size_t)bytes);
    } else {
        return fail_input("it has %lld bytes instead of %lld", (long long)chunk.bytes,
                          (long long)bytes);
    }
    if (is_shuffled)
        unshuffle_bytes(spare, bytes / filters->element_bytes, filters->element_bytes, decoded);
    return STATUS_OK;
}
