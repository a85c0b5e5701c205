#include "io/frames/files/fits.h"

#include "core/text.h"
#include "io/file/files.h"

#include <fitsio.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_AXES = 8, BLOCK_BYTES = 2880 };

/* CFITSIO can be built without its locks. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

struct fits {
    fitsfile *file;
    int error; /* CFITSIO's calls do nothing once it is set */
    const char *path;
    int64_t bytes;
};

static status fail_fits(const struct fits *fits) {
    char text[FLEN_STATUS];
    fits_get_errstatus(fits->error, text);
    return fail_input("cannot read %s as FITS; is it truncated? (%s)", fits->path, text);
}

/* CFITSIO would unpack a gzipped file in memory, where no offset in the file holds. */
static status check_beginning(struct fits *fits) {
    int descriptor = -1;
    char start[6] = "";
    const status result = file_open_regular(fits->path, &descriptor, &fits->bytes);
    if (result)
        return result;
    file_read_at(descriptor, fits->path, start, sizeof start, 0);
    close(descriptor);
    if (memcmp(start, "SIMPLE", sizeof start) != 0)
        return fail_input("%s is not a FITS file: it does not begin with SIMPLE", fits->path);
    return STATUS_OK;
}

/* Close it even after failure. */
static status open_fits(const char *path, struct fits *fits) {
    if (!fits_is_reentrant())
        pthread_mutex_lock(&library_lock);
    *fits = (struct fits){.path = path};
    const status result = check_beginning(fits);
    if (result)
        return result;
    /* Unlike fits_open_file, this takes no part of the name for a filter or an address. */
    return fits_open_diskfile(&fits->file, path, READONLY, &fits->error) ? fail_fits(fits)
                                                                         : STATUS_OK;
}

static void close_fits(struct fits *fits) {
    int error = 0;
    if (fits->file)
        fits_close_file(fits->file, &error);
    if (!fits_is_reentrant())
        pthread_mutex_unlock(&library_lock);
}

static double read_number(const struct fits *fits, const char *key, double fallback) {
    int error = 0;
    double value = 0;
    return fits_read_key(fits->file, TDOUBLE, key, &value, NULL, &error) ? fallback : value;
}

/* NICOS writes a device's reading as `name/value`, in quotes. */
static void note_keys(const struct fits *fits, struct image *image) {
    int error = 0;
    int count = 0;
    fits_get_hdrspace(fits->file, &count, NULL, &error);
    for (int i = 1; i <= count; i++) {
        char key[FLEN_CARD] = "";
        char value[FLEN_CARD] = "";
        error = 0;
        if (fits_read_keyn(fits->file, i, key, value, NULL, &error))
            continue;
        if (text_ends_with(key, "/value"))
            *strrchr(key, '/') = '\0';
        char *start = value + (*value == '\'');
        start[strcspn(start, "'")] = '\0';
        double number = 0;
        if (text_to_real(text_trim(start), &number))
            image_note(image, key, number);
    }
}

/* A value is BZERO + BSCALE · stored. FITS has only one type of integer for each width, and gets
 * the other by a BZERO of half the range, which toggles the top bit. */
static const struct storage {
    int bitpix;
    double zero;
    enum sample_type type;
    int code; /* CFITSIO's for that type */
} storages[] = {{.bitpix = BYTE_IMG, .type = SAMPLE_UINT8, .code = TBYTE},
                {.bitpix = BYTE_IMG, .zero = -0x1p7, .type = SAMPLE_INT8, .code = TSBYTE},
                {.bitpix = SHORT_IMG, .type = SAMPLE_INT16, .code = TSHORT},
                {.bitpix = SHORT_IMG, .zero = 0x1p15, .type = SAMPLE_UINT16, .code = TUSHORT},
                {.bitpix = LONG_IMG, .type = SAMPLE_INT32, .code = TINT},
                {.bitpix = LONG_IMG, .zero = 0x1p31, .type = SAMPLE_UINT32, .code = TUINT},
                {.bitpix = LONGLONG_IMG, .type = SAMPLE_INT64, .code = TLONGLONG},
                {.bitpix = LONGLONG_IMG, .zero = 0x1p63, .type = SAMPLE_UINT64, .code = TULONGLONG},
                {.bitpix = FLOAT_IMG, .type = SAMPLE_FLOAT32, .code = TFLOAT},
                {.bitpix = DOUBLE_IMG, .type = SAMPLE_FLOAT64, .code = TDOUBLE}};

/* NULL if the values must be scaled, or some are marked as missing. */
static const struct storage *find_storage(const struct fits *fits, int bitpix) {
    const double zero = read_number(fits, "BZERO", 0);
    if (read_number(fits, "BSCALE", 1) != 1 ||
        (bitpix > 0 && !isnan(read_number(fits, "BLANK", NAN))))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(storages); i++)
        if (storages[i].bitpix == bitpix && storages[i].zero == zero)
            return &storages[i];
    return NULL;
}

static void choose_reading(struct fits *fits, int bitpix, struct image *image) {
    const struct storage *storage = find_storage(fits, bitpix);
    image->layout.type = storage ? storage->type : SAMPLE_FLOAT32;
    if (!storage || fits_is_compressed_image(fits->file, &fits->error)) {
        image->codec = CODEC_FITS;
        return;
    }
    image->layout.swapped = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__;
    if (storage->zero != 0)
        image->layout.toggled_bits = UINT64_C(1) << (bitpix - 1);
}

/* Adds the current unit, if it is an image. `primary` has the keys that hold for all units. */
static status describe_unit(struct fits *fits, const struct image *primary, struct images *images) {
    int kind = 0;
    int bitpix = 0;
    int axes = 0;
    LONGLONG lengths[MOST_AXES] = {1, 1, 1, 1, 1, 1, 1, 1};
    LONGLONG start = 0;
    LONGLONG end = 0;
    fits_get_hdu_type(fits->file, &kind, &fits->error);
    if (kind == IMAGE_HDU)
        fits_get_img_paramll(fits->file, MOST_AXES, &bitpix, &axes, lengths, &fits->error);
    fits_get_hduaddrll(fits->file, NULL, &start, &end, &fits->error);
    if (fits->error)
        return fail_fits(fits);
    /* Some cameras leave out the padding of the last block. */
    if (end - BLOCK_BYTES >= fits->bytes)
        return fail_input("%s is truncated: it has %lld bytes of %lld. Was its copy cut short?",
                          fits->path, (long long)fits->bytes, end);
    if (axes < 2)
        return STATUS_OK;
    for (int axis = 3; axis < axes; axis++)
        if (axis >= MOST_AXES || lengths[axis] != 1)
            return fail_input("%s has an image of %d axes; frames have 2, and cubes 3", fits->path,
                              axes);
    int number = 0;
    struct image image = *primary;
    image.place = fits_get_hdu_num(fits->file, &number);
    image.layout =
        (struct raw_layout){.offset = start, .shape = {lengths[2], lengths[1], lengths[0]}};
    choose_reading(fits, bitpix, &image);
    if (number > 1)
        note_keys(fits, &image);
    return images_add(images, &image, fits->path, fits->bytes);
}

/* To CFITSIO, a file that is cut off within a header just ends before it. */
static bool has_extension_at(const struct fits *fits, int64_t offset) {
    char first = 0;
    return offset < fits->bytes && !file_read_part(fits->path, &first, 1, offset) && first == 'X';
}

static status describe_units(struct fits *fits, struct images *images) {
    struct image primary = image_blank();
    note_keys(fits, &primary);
    for (;;) {
        const status result = describe_unit(fits, &primary, images);
        if (result)
            return result;
        LONGLONG end = 0;
        fits_get_hduaddrll(fits->file, NULL, NULL, &end, &fits->error);
        if (!has_extension_at(fits, end))
            break;
        fits_movrel_hdu(fits->file, 1, NULL, &fits->error);
    }
    return images->count > 0 ? STATUS_OK : fail_input("%s holds no image", fits->path);
}

static status describe(const char *path, bool turns, struct images *images) {
    (void)turns;
    struct fits fits;
    status result = open_fits(path, &fits);
    if (!result)
        result = describe_units(&fits, images);
    close_fits(&fits);
    return result;
}

static int code_of(enum sample_type type) {
    size_t i = 0;
    while (storages[i].type != type)
        i++;
    return storages[i].code;
}

static status decode(const char *path, const struct image *image, int64_t frame, void *pixels) {
    const int64_t count = image->layout.shape[1] * image->layout.shape[2];
    float missing = NAN;
    int has_missing = 0;
    struct fits fits;
    status result = open_fits(path, &fits);
    if (!result) {
        fits_movabs_hdu(fits.file, (int)image->place, NULL, &fits.error);
        if (fits_read_img(fits.file, code_of(image->layout.type), frame * count + 1, count,
                          image->layout.type == SAMPLE_FLOAT32 ? &missing : NULL, pixels,
                          &has_missing, &fits.error))
            result = fail_fits(&fits);
    }
    close_fits(&fits);
    return result;
}

const struct image_format fits_format = {.name = "FITS",
                                         .endings = {".fits", ".fit", ".fts", ".fits.fz", ".fz"},
                                         .describe = describe,
                                         .decode = decode};
