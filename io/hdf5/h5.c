/* Starting HDF5, its errors and its types. */
#include "io/hdf5/h5.h"

#include "core/text.h"
#include "io/hdf5/h5_decoders.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static_assert(_Generic((hid_t)0, h5_handle : true, default : false), "h5_handle must be hid_t");

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static char last_error[512];

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *unused) {
    (void)unused;
    if (depth > 0 || !error->desc)
        return 0;
    /* A failed system call is described at length, with the system's own words among the rest. */
    static const char marker[] = "error message = '";
    const char *quoted = strstr(error->desc, marker);
    const char *text = quoted ? quoted + strlen(marker) : error->desc;
    snprintf(last_error, sizeof last_error, "%.*s", (int)strcspn(text, quoted ? "'" : "\n"), text);
    if (strstr(last_error, "version number"))
        text_append(last_error, sizeof last_error,
                    ". The file is damaged, or needs a newer HDF5 than this program's %s",
                    h5_version());
    return 0;
}

/* HDF5 forgets an error at its next call, so note it when it happens. */
static herr_t note_error(hid_t stack, void *unused) {
    return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_innermost, unused);
}

/* HDF5 gives up its search for plugins at the first folder that does not exist, and Debian installs
 * some plugins only where the serial library looks. They work with this one too. */
static void mend_plugin_path(void) {
    static const char *const extra[] = {"/usr/lib/x86_64-linux-gnu/hdf5/serial/plugins",
                                        "/usr/lib/aarch64-linux-gnu/hdf5/serial/plugins"};
    unsigned count = 0;
    H5PLsize(&count);
    while (count-- > 0) {
        char folder[4096] = "";
        if (H5PLget(count, folder, sizeof folder) > 0 && access(folder, R_OK) != 0)
            H5PLremove(count);
    }
    for (size_t i = 0; i < COUNT_OF(extra) && !getenv("HDF5_PLUGIN_PATH"); i++)
        if (access(extra[i], R_OK) == 0)
            H5PLappend(extra[i]);
}

void h5_start(void) {
    /* An archive may be read-only or on a file system without locks, and we lock our own output. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    H5dont_atexit();
    H5open();
    H5Eset_auto2(H5E_DEFAULT, note_error, NULL);
    mend_plugin_path();
    h5_decoders_register();
}

const char *h5_version(void) {
    static char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
    return text;
}

void h5_lock(void) {
    pthread_mutex_lock(&library_lock);
    /* A thread-safe build of HDF5 keeps this setting for each thread. */
    H5Eset_auto2(H5E_DEFAULT, note_error, NULL);
}

void h5_unlock(void) {
    pthread_mutex_unlock(&library_lock);
}

const char *h5_error(void) {
    return last_error[0] ? last_error : "HDF5 gave no reason";
}

void h5_close(hid_t id) {
    if (id > 0)
        H5Idec_ref(id);
}

hid_t h5_type_of(enum sample_type sample) {
    const hid_t native[] = {H5T_NATIVE_UINT8, H5T_NATIVE_INT8,  H5T_NATIVE_UINT16,
                            H5T_NATIVE_INT16, H5T_NATIVE_FLOAT, H5T_NATIVE_UINT32,
                            H5T_NATIVE_INT32, H5T_NATIVE_FLOAT, H5T_NATIVE_UINT64,
                            H5T_NATIVE_INT64, H5T_NATIVE_DOUBLE};
    const hid_t type = H5Tcopy(native[sample]);
    if (sample == SAMPLE_FLOAT16) {
        H5Tset_fields(type, 15, 10, 5, 0, 10);
        H5Tset_size(type, 2);
        H5Tset_ebias(type, 15);
    }
    return type;
}

bool h5_sample_type(hid_t type, enum sample_type *sample, bool *swapped) {
    if (H5Tget_class(type) != H5T_INTEGER && H5Tget_class(type) != H5T_FLOAT)
        return false;
    for (int candidate = SAMPLE_UINT8; candidate <= SAMPLE_FLOAT64; candidate++) {
        const hid_t native = h5_type_of((enum sample_type)candidate);
        *swapped = H5Tget_size(type) > 1 && H5Tget_order(type) != H5Tget_order(native);
        H5Tset_order(native, H5Tget_order(type));
        const bool equal = H5Tequal(type, native) > 0;
        h5_close(native);
        if (equal) {
            *sample = (enum sample_type)candidate;
            return true;
        }
    }
    return false;
}
