/* The layouts are those of the HDF5 File Format Specification: superblock version 0, object header
 * version 1, data layout message version 3 and B-tree version 1. Every release of HDF5 reads them,
 * and none of them has a checksum. Numbers are little-endian, as on all our hosts. */
#include "io/hdf5/chunk_tree.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "io/file/bulk_file.h"
#include "io/hdf5/h5_write.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { SUPERBLOCK_END_FIELD = 40 };
enum { MESSAGE_LAYOUT = 0x08, MESSAGE_CONTINUATION = 0x10 };
enum { MOST_CHILDREN = 64 }; /* of a node, in a file with that superblock */
static const int64_t no_address = -1;

struct object_header {
    uint8_t version, reserved;
    uint16_t messages;
    uint32_t references, bytes, padding;
};

struct message_head {
    uint16_t type, bytes;
    uint8_t flags, reserved[3];
};

struct layout_head {
    uint8_t version, layout_class, dimensions; /* the address of the index follows */
};

struct node_head {
    char signature[4];
    uint8_t type, level;
    uint16_t children;
    int64_t left, right;
};

/* Only the dataset's axes are stored, and one more that is always 0. */
struct node_key {
    uint32_t bytes, skipped_filters;
    int64_t start[5];
};

hid_t chunk_tree_create_dataset(hid_t file, const char *name, const struct chunked_shape *shape) {
    hsize_t chunk[4] = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        chunk[axis] = (hsize_t)shape->chunk[axis];
    const hid_t space = h5_space_of(shape->rank, shape->lengths);
    const hid_t type = h5_type_of(shape->type);
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    const bool good = H5Pset_chunk(properties, shape->rank, chunk) >= 0 &&
                      H5Pset_shuffle(properties) >= 0 && H5Pset_deflate(properties, 1) >= 0;
    const hid_t dataset =
        good ? h5_create_dataset(file, name, type, space, properties) : H5I_INVALID_HID;
    h5_close(properties);
    h5_close(type);
    h5_close(space);
    return dataset;
}

static int64_t find_header(const char *path, const char *name) {
    int64_t address = no_address;
    H5L_info_t link;
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = file >= 0 ? H5Dopen2(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
    /* Later releases call it a token, which begins with the address. */
    if (dataset >= 0 && H5Lget_info(file, name, &link, H5P_DEFAULT) >= 0)
        memcpy(&address, &link.u, sizeof address);
    h5_close(dataset);
    h5_close(file);
    return address;
}

/* Searches a block of messages, and those that it leads on to. HDF5 has just read them, so they do
 * not lead in a circle. */
static int64_t find_root_field(const char *path, struct chunk_place block) {
    struct message_head message = {0};
    int64_t field = no_address;
    for (int64_t at = block.offset; at < block.offset + block.bytes && field == no_address;
         at += message.bytes) {
        struct layout_head layout = {0};
        struct chunk_place next = {0};
        if (file_read_part(path, &message, sizeof message, at))
            break;
        at += sizeof message;
        if (message.type == MESSAGE_CONTINUATION && !file_read_part(path, &next, sizeof next, at))
            field = find_root_field(path, next);
        if (message.type == MESSAGE_LAYOUT && !file_read_part(path, &layout, sizeof layout, at) &&
            layout.version == 3 && layout.layout_class == H5D_CHUNKED)
            field = at + (int64_t)sizeof layout;
    }
    return field;
}

status chunk_tree_inspect(const char *path, const char *name, struct chunked_file *file) {
    const int64_t address = find_header(path, name);
    if (address == no_address)
        return fail_run("cannot read %s: %s", path, h5_error());
    struct object_header header = {0};
    status result = file_read_part(path, &header, sizeof header, address);
    if (!result)
        result = file_read_part(path, &file->end, sizeof file->end, SUPERBLOCK_END_FIELD);
    if (result)
        return result;
    const struct chunk_place messages = {.offset = address + (int64_t)sizeof header,
                                         .bytes = header.version == 1 ? header.bytes : 0};
    file->root_field = find_root_field(path, messages);
    if (file->root_field == no_address)
        return fail_run("%s in %s is not laid out in chunks as expected", name, path);
    return STATUS_OK;
}

/* An index in the making. The leaves come first, then each level above them, and the root last. */
struct tree {
    const struct chunked_shape *shape;
    const struct chunk_place *places;
    int64_t chunks;
    int64_t address;
    size_t key_bytes;
    int64_t node_bytes;
    char *nodes;
};

static int64_t chunks_along(const struct chunked_shape *shape, int axis) {
    return divide_up(shape->lengths[axis], shape->chunk[axis]);
}

/* The chunk after the last begins just outside the dataset. */
static struct node_key key_of(const struct tree *tree, int64_t chunk) {
    const struct chunked_shape *shape = tree->shape;
    struct node_key key = {.bytes = chunk < tree->chunks ? (uint32_t)tree->places[chunk].bytes : 0};
    for (int axis = shape->rank - 1; axis > 0; axis--) {
        key.start[axis] = chunk % chunks_along(shape, axis) * shape->chunk[axis];
        chunk /= chunks_along(shape, axis);
    }
    key.start[0] = chunk * shape->chunk[0];
    return key;
}

struct level {
    int number;          /* 0 for the leaves, whose children are the chunks */
    int64_t first_node;  /* among all of the tree's */
    int64_t children;    /* of all its nodes; above the leaves, the nodes just before the first */
    int64_t chunks_each; /* under one child */
};

static int64_t nodes_in(struct level level) {
    return divide_up(level.children, MOST_CHILDREN);
}

static struct level leaves_of(const struct tree *tree) {
    return (struct level){.children = tree->chunks, .chunks_each = 1};
}

static struct level level_above(struct level level) {
    return (struct level){.number = level.number + 1,
                          .first_node = level.first_node + nodes_in(level),
                          .children = nodes_in(level),
                          .chunks_each = level.chunks_each * MOST_CHILDREN};
}

static int64_t address_of(const struct tree *tree, int64_t node) {
    return tree->address + node * tree->node_bytes;
}

/* Each child stands between the key of its first chunk and that of the chunk after its last. */
static void fill_node(const struct tree *tree, struct level level, int64_t in_level) {
    const int64_t node = level.first_node + in_level;
    const struct range children = {in_level * MOST_CHILDREN,
                                   smaller((in_level + 1) * MOST_CHILDREN, level.children)};
    const struct node_head head = {
        .signature = {'T', 'R', 'E', 'E'},
        .type = 1,
        .level = (uint8_t)level.number,
        .children = (uint16_t)range_length(children),
        .left = in_level > 0 ? address_of(tree, node - 1) : no_address,
        .right = children.stop < level.children ? address_of(tree, node + 1) : no_address};
    char *next = mempcpy(tree->nodes + node * tree->node_bytes, &head, sizeof head);
    for (int64_t child = children.start; child < children.stop; child++) {
        const struct node_key key = key_of(tree, child * level.chunks_each);
        const int64_t address = level.number == 0
                                    ? tree->places[child].offset
                                    : address_of(tree, level.first_node - level.children + child);
        next = mempcpy(next, &key, tree->key_bytes);
        next = mempcpy(next, &address, sizeof address);
    }
    const struct node_key last =
        key_of(tree, smaller(children.stop * level.chunks_each, tree->chunks));
    memcpy(next, &last, tree->key_bytes);
}

static int64_t count_nodes(const struct tree *tree) {
    struct level level = leaves_of(tree);
    while (nodes_in(level) > 1)
        level = level_above(level);
    return level.first_node + 1;
}

/* In an order that leaves a file which HDF5 can open, wherever it stops. */
static status store_tree(int descriptor, const char *path, const struct tree *tree, int64_t nodes,
                         int64_t root_field) {
    const int64_t root = address_of(tree, nodes - 1);
    const int64_t end = address_of(tree, nodes);
    status result =
        file_write_at(descriptor, path, tree->nodes, end - tree->address, tree->address);
    if (!result)
        result = file_write_at(descriptor, path, &end, sizeof end, SUPERBLOCK_END_FIELD);
    if (!result)
        result = file_write_at(descriptor, path, &root, sizeof root, root_field);
    if (!result && ftruncate(descriptor, end) != 0)
        result = fail_run("cannot write %s: %s", path, strerror(errno));
    return result;
}

status chunk_tree_write(const char *path, struct chunked_file file,
                        const struct chunked_shape *shape, const struct chunk_place *places,
                        bool sync) {
    struct tree tree = {.shape = shape,
                        .places = places,
                        .chunks = 1,
                        .address = file.end,
                        .key_bytes = offsetof(struct node_key, start) +
                                     (size_t)(shape->rank + 1) * sizeof(int64_t)};
    tree.node_bytes = (int64_t)(sizeof(struct node_head) + tree.key_bytes +
                                MOST_CHILDREN * (tree.key_bytes + sizeof(int64_t)));
    for (int axis = 0; axis < shape->rank; axis++)
        tree.chunks *= chunks_along(shape, axis);
    const int64_t nodes = count_nodes(&tree);
    tree.nodes = memory_zeroed(nodes, (size_t)tree.node_bytes);
    if (!tree.nodes)
        return fail_memory("the index of the chunks");
    for (struct level level = leaves_of(&tree); level.first_node < nodes;
         level = level_above(level))
        for (int64_t node = 0; node < nodes_in(level); node++)
            fill_node(&tree, level, node);
    struct bulk_file target;
    status result = bulk_open(path, 0, 0, false, sync, &target);
    if (!result)
        result = store_tree(target.descriptor, path, &tree, nodes, file.root_field);
    const status closed = bulk_close(&target, !result);
    free(tree.nodes);
    return result ? result : closed;
}
