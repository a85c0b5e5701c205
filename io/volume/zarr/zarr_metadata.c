#include "io/volume/zarr/zarr_metadata.h"

#include "io/volume/record.h"
#include "io/volume/zarr/ome_image.h"
#include "io/volume/zarr/zarr_folder.h"

#include <stdlib.h>
#include <unistd.h>

#define RECORD_KEY "recon_mpi"

static json_t *describe_lengths(const struct volume *volume, int64_t time,
                                struct chunk_shape rest) {
    return ome_axis_list(volume, json_integer(time), json_integer(rest.frames),
                         json_integer(rest.rows), json_integer(rest.columns));
}

static json_t *describe_shape(const struct volume *volume) {
    const struct chunk_shape whole = {
        .frames = volume->slices, .rows = volume->rows, .columns = volume->columns};
    return describe_lengths(volume, volume->times, whole);
}

/* The level of compression matters only to a program that writes more chunks. */
static json_t *describe_blosc(const struct zarr_array *array) {
    const int64_t block = chunk_bytes(array->level.chunk, array->level.volume.type);
    return json_pack("{s:s, s:i, s:I}", "cname", "zlib", "clevel", 1, "blocksize",
                     (json_int_t)block);
}

static json_t *describe_zarr2(const struct zarr_array *array) {
    const struct volume *volume = &array->level.volume;
    const int bytes = (int)sample_bytes(volume->type);
    json_t *type = json_sprintf("%c%c%d", bytes > 1 ? '<' : '|', *sample_name(volume->type), bytes);
    json_t *compressor = NULL;
    if (array->coding == CODING_DEFLATE)
        compressor = json_merged(json_pack("{s:s, s:i}", "id", "blosc", "shuffle", 1),
                                 describe_blosc(array));
    return json_pack("{s:i, s:o, s:o, s:o, s:o?, s:i, s:s, s:n, s:s}", "zarr_format", 2, "shape",
                     describe_shape(volume), "chunks",
                     describe_lengths(volume, 1, array->level.chunk), "dtype", type, "compressor",
                     compressor, "fill_value", 0, "order", "C", "filters", "dimension_separator",
                     "/");
}

/* One of Zarr 3's codecs, grids and the like. */
static json_t *named(const char *name, json_t *configuration) {
    return json_pack("{s:s, s:o*}", "name", name, "configuration", configuration);
}

static json_t *little_endian(void) {
    return named("bytes", json_pack("{s:s}", "endian", "little"));
}

static json_t *describe_sharding(const struct zarr_array *array) {
    const struct volume *volume = &array->level.volume;
    const bool has_byte_order = sample_bytes(volume->type) > 1;
    json_t *codecs = json_pack("[o]", has_byte_order ? little_endian() : named("bytes", NULL));
    if (array->coding == CODING_DEFLATE) {
        json_t *shuffle = json_pack("{s:s, s:i}", "shuffle", "shuffle", "typesize",
                                    (int)sample_bytes(volume->type));
        json_array_append_new(codecs, named("blosc", json_merged(describe_blosc(array), shuffle)));
    }
    return named("sharding_indexed", json_pack("{s:o, s:o, s:[o,o], s:s}", "chunk_shape",
                                               describe_lengths(volume, 1, array->level.chunk),
                                               "codecs", codecs, "index_codecs", little_endian(),
                                               named("crc32c", NULL), "index_location", "end"));
}

static json_t *describe_zarr3(const struct zarr_array *array) {
    const struct volume_level *level = &array->level;
    const struct volume *volume = &level->volume;
    const struct chunk_shape shard = {.frames = level->chunk.frames,
                                      .rows = level->chunk.rows * level->shard_down,
                                      .columns = level->chunk.columns * level->across};
    json_t *grid =
        named("regular", json_pack("{s:o}", "chunk_shape", describe_lengths(volume, 1, shard)));
    json_t *names = ome_axis_list(volume, json_string("t"), json_string("z"), json_string("y"),
                                  json_string("x"));
    return json_pack("{s:i, s:s, s:o, s:s, s:o, s:o, s:i, s:[o], s:o}", "zarr_format", 3,
                     "node_type", "array", "shape", describe_shape(volume), "data_type",
                     sample_name(volume->type), "chunk_grid", grid, "chunk_key_encoding",
                     named("default", json_pack("{s:s}", "separator", "/")), "fill_value", 0,
                     "codecs", describe_sharding(array), "dimension_names", names);
}

/* All but its attributes. */
static json_t *describe_array(const struct zarr_array *array) {
    return array->version == ZARR_0_5 ? describe_zarr3(array) : describe_zarr2(array);
}

/* A group or an array, as its files name it. */
struct node {
    const char *store;
    enum zarr_version version;
    struct phrase description, attributes; /* keys; in 0.5 they are the same */
    bool is_array;
};

/* `level` is −1 for the group. */
static struct node node_of(const char *store, enum zarr_version version, int level) {
    struct node node = {.store = store, .version = version, .is_array = level >= 0};
    const char *description = level < 0 ? ".zgroup" : ".zarray";
    if (level >= 0)
        text_append(node.description.text, sizeof node.description.text, "%d/", level);
    node.attributes = node.description;
    text_append(node.description.text, sizeof node.description.text, "%s",
                version == ZARR_0_5 ? "zarr.json" : description);
    text_append(node.attributes.text, sizeof node.attributes.text, "%s",
                version == ZARR_0_5 ? "zarr.json" : ".zattrs");
    return node;
}

/* An array's scale and offset get all their digits, so that zero comes back as zero. */
static status save_file(const struct node *node, int folder, const char *key, const json_t *value,
                        bool sync) {
    const char *store = node->store;
    char *text = node->is_array ? json_dumps(value, JSON_INDENT(2)) : json_to_text(value);
    if (!text)
        return fail_memory("the store's description");
    struct zarr_file file = {.store = store, .folder = folder};
    status result = zarr_file_open(&file, key);
    if (!result)
        result = zarr_file_write(&file, text, (int64_t)strlen(text), 0);
    if (!result)
        result = zarr_file_end(&file, (int64_t)strlen(text));
    result = zarr_file_close(&file, result);
    free(text);
    return !result && sync ? zarr_folder_sync(store, key) : result;
}

/* It takes over both values. */
static status save_node(const struct node *node, int folder, json_t *description,
                        json_t *attributes, bool sync) {
    status result = STATUS_OK;
    if (node->version == ZARR_0_5)
        json_object_set(description, "attributes", attributes);
    else
        result = save_file(node, folder, node->attributes.text, attributes, sync);
    if (!result)
        result = save_file(node, folder, node->description.text, description, sync);
    json_decref(description);
    json_decref(attributes);
    return result;
}

static status load_file(const char *store, const char *key, json_t **value) {
    const struct path path = zarr_path(store, key);
    *value = json_from_file(path.text);
    return *value ? STATUS_OK : fail_input("cannot read %s: %s", path.text, status_message());
}

/* Both are new references, or NULL, even after failure. */
static status load_node(const struct node *node, json_t **description, json_t **attributes) {
    *attributes = NULL;
    const status result = load_file(node->store, node->description.text, description);
    if (!result && node->version == ZARR_0_4)
        return load_file(node->store, node->attributes.text, attributes);
    *attributes = json_incref(json_object_get(*description, "attributes"));
    json_object_del(*description, "attributes");
    return result;
}

status zarr_array_save(const struct zarr_array *array, int folder, const uint64_t *checksums,
                       bool sync) {
    const struct volume *volume = &array->level.volume;
    const struct node node = node_of(array->store, array->version, array->level.number);
    json_t *attributes = json_pack("{s:s}", "units", volume_units(volume));
    if (volume_top_level(volume->type) > 0)
        json_merged(attributes, json_pack("{s:f, s:f}", "scale_factor", volume_scale(volume),
                                          "add_offset", volume_offset(volume)));
    if (array->level.number > 0)
        json_object_set_new(attributes, "checksums",
                            record_describe_checksums(checksums, volume_count(volume)));
    return save_node(&node, folder, describe_array(array), attributes, sync);
}

/* zarr-python writes the whole description again when it adds an attribute, and spells two things
 * its own way. */
static void undo_respelling(json_t *description) {
    const json_t *fill = json_object_get(description, "fill_value");
    if (json_is_real(fill) && json_real_value(fill) == 0)
        json_object_set_new(description, "fill_value", json_integer(0));
    if (json_array_size(json_object_get(description, "storage_transformers")) == 0)
        json_object_del(description, "storage_transformers");
}

status zarr_array_load(const struct zarr_array *array, uint64_t *checksums) {
    const struct node node = node_of(array->store, array->version, array->level.number);
    json_t *expected = describe_array(array);
    json_t *description = NULL;
    json_t *attributes = NULL;
    status result = load_node(&node, &description, &attributes);
    undo_respelling(description);
    if (!result && !json_equal(description, expected))
        result = fail_run("%s does not describe the array that was written",
                          zarr_path(array->store, node.description.text).text);
    if (!result && checksums)
        record_take_checksums(json_object_get(attributes, "checksums"), checksums,
                              volume_count(&array->level.volume));
    json_decref(expected);
    json_decref(description);
    json_decref(attributes);
    return result;
}

status zarr_group_save(const struct zarr_array *full, int folder, const double window[2],
                       json_t *record, bool sync) {
    const struct node node = node_of(full->store, full->version, -1);
    json_t *attributes = ome_image_describe(&full->level.volume, full->version, window);
    json_object_set_new(record, "compressed", json_boolean(full->coding == CODING_DEFLATE));
    json_object_set_new(attributes, RECORD_KEY, record);
    json_t *description = full->version == ZARR_0_4
                              ? json_pack("{s:i}", "zarr_format", 2)
                              : json_pack("{s:i, s:s}", "zarr_format", 3, "node_type", "group");
    return save_node(&node, folder, description, attributes, sync);
}

static enum zarr_version version_of(const char *store) {
    const bool is_older = access(zarr_path(store, ".zgroup").text, F_OK) == 0 ||
                          access(zarr_path(store, ".zattrs").text, F_OK) == 0;
    return is_older ? ZARR_0_4 : ZARR_0_5;
}

/* A new reference, or NULL, even after failure. */
static status load_group(const char *store, json_t **attributes) {
    const struct node node = node_of(store, version_of(store), -1);
    json_t *description = NULL;
    const status result = load_node(&node, &description, attributes);
    json_decref(description);
    if (result || json_is_object(json_object_get(*attributes, RECORD_KEY)))
        return result;
    return fail_input("%s is a Zarr store that recon_mpi did not write", store);
}

status zarr_group_load_record(const char *store, json_t **record) {
    json_t *attributes = NULL;
    const status result = load_group(store, &attributes);
    *record = result ? NULL : json_incref(json_object_get(attributes, RECORD_KEY));
    json_decref(attributes);
    return result;
}

status zarr_group_load(struct zarr_array *full, int *levels) {
    json_t *attributes = NULL;
    const status result = load_group(full->store, &attributes);
    full->version = version_of(full->store);
    const json_t *record = json_object_get(attributes, RECORD_KEY);
    full->coding =
        json_is_true(json_object_get(record, "compressed")) ? CODING_DEFLATE : CODING_PLAIN;
    const size_t count = ome_image_count_levels(attributes, full->version);
    json_decref(attributes);
    if (result)
        return result;
    if (count < 1 || count > MOST_LEVELS)
        return fail_input("%s has lost the list of its levels", full->store);
    *levels = (int)count;
    return STATUS_OK;
}
