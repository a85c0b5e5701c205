/* Lends our decoders to HDF5, so that it needs no plugin for what it reads itself: angles, keys,
 * and frames that are stored in unusual ways. */
#ifndef IO_HDF5_H5_DECODERS_H
#define IO_HDF5_H5_DECODERS_H

/* They take the place of any plugins for Blosc, LZ4, bitshuffle and Zstandard, and cannot write. */
void h5_decoders_register(void);

#endif
