/* Huffman codes of limited length, and the order of their bits, as deflate has them (RFC 1951). */
#ifndef GPU_ENCODE_HUFFMAN_H
#define GPU_ENCODE_HUFFMAN_H

#include "core/numbers.h"

enum { MOST_SYMBOLS = 286 };

/* Fills each byte from its lowest bit, and stores it once it is full. */
struct bit_writer {
    uint8_t *next;
    uint32_t bits;
    int count; /* of `bits`; under 8 */
};

/* At most 24 bits. */
FORMULA void put_bits(struct bit_writer *writer, uint32_t bits, int count) {
    writer->bits |= bits << writer->count;
    for (writer->count += count; writer->count >= 8; writer->count -= 8) {
        *writer->next++ = (uint8_t)writer->bits;
        writer->bits >>= 8;
    }
}

FORMULA void fill_byte(struct bit_writer *writer) {
    put_bits(writer, 0, -writer->count & 7);
}

/* Nodes are numbered with the leaves first, from the rarest, and then the forks as they are made.
 */
struct huffman_tree {
    uint16_t leaves[MOST_SYMBOLS]; /* their symbols */
    uint32_t weights[2 * MOST_SYMBOLS];
    uint16_t links[2 * MOST_SYMBOLS]; /* a node's parent, and then its depth */
};

/* Gives a symbol its leaf, if it occurs. All symbols may do so at once. */
FORMULA void huffman_sort(struct huffman_tree *tree, const uint32_t *counts, int symbols,
                          int symbol) {
    const uint32_t own = counts[symbol];
    if (own == 0)
        return;
    int rarer = 0;
    for (int other = 0; other < symbols; other++)
        rarer += counts[other] > 0 && counts[other] < own + (other < symbol);
    tree->leaves[rarer] = (uint16_t)symbol;
}

/* Joins the two lightest nodes until one is left, and gives the greatest depth. The forks come in
 * order of weight, so the lightest node is the first free leaf or the first free fork. */
FORMULA int huffman_grow(struct huffman_tree *tree, int leaves) {
    const int root = 2 * leaves - 2;
    for (int made = leaves, leaf = 0, fork = leaves; made <= root; made++) {
        uint32_t weight = 0;
        for (int child = 0; child < 2; child++) {
            const bool takes_leaf =
                leaf < leaves && (fork == made || tree->weights[leaf] <= tree->weights[fork]);
            const int node = takes_leaf ? leaf++ : fork++;
            weight += tree->weights[node];
            tree->links[node] = (uint16_t)made;
        }
        tree->weights[made] = weight;
    }
    tree->links[root] = 0;
    for (int node = root - 1; node >= 0; node--)
        tree->links[node] = (uint16_t)(tree->links[tree->links[node]] + 1);
    return tree->links[0];
}

/* The length of each symbol's code, or 0. At least two occur, and all are sorted. While the tree is
 * too deep, the rarest are taken to be more frequent. */
FORMULA void huffman_fit(struct huffman_tree *tree, const uint32_t *counts, int symbols,
                         int longest, uint8_t *lengths) {
    int leaves = 0;
    for (int symbol = 0; symbol < symbols; symbol++) {
        leaves += counts[symbol] > 0;
        lengths[symbol] = 0;
    }
    int64_t least = 1;
    do {
        for (int leaf = 0; leaf < leaves; leaf++)
            tree->weights[leaf] = (uint32_t)larger(counts[tree->leaves[leaf]], least);
        least *= 2;
    } while (huffman_grow(tree, leaves) > longest);
    for (int leaf = 0; leaf < leaves; leaf++)
        lengths[tree->leaves[leaf]] = (uint8_t)tree->links[leaf];
}

/* The codes are numbered by length, and then by symbol. A code goes out from its highest bit, so
 * this gives it reversed. */
FORMULA uint32_t huffman_code(const uint8_t *lengths, int symbols, int symbol) {
    const int length = lengths[symbol];
    if (length == 0)
        return 0;
    uint32_t code = 0;
    for (int other = 0; other < symbols; other++)
        if (lengths[other] > 0 && lengths[other] < length + (other < symbol))
            code += 1U << (length - lengths[other]);
    uint32_t reversed = 0;
    for (int bit = 0; bit < length; bit++)
        reversed = reversed << 1 | (code >> bit & 1U);
    return reversed;
}

#endif
