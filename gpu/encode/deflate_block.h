/* The parts of a deflate block (RFC 1951) whose only matches are runs: those at a distance of 1. */
#ifndef GPU_ENCODE_DEFLATE_BLOCK_H
#define GPU_ENCODE_DEFLATE_BLOCK_H

#include "gpu/encode/huffman.h"

/* The symbols below END_OF_BLOCK are bytes, and those above it are runs. */
enum { END_OF_BLOCK = 256, LONGEST_RUN_SYMBOL = 285, LONGEST_CODE = 15 };
enum { SHORTEST_RUN = 3, LONGEST_RUN = 258 };
/* The distances 1 and 2 get a bit each, as strict readers want a complete code. */
enum { DISTANCES = 2 };
/* A header lists the codes' lengths, in symbols of its own: those below 16 are lengths. */
enum { REPEAT_LENGTH = 16, FEW_ZEROS, MANY_ZEROS, HEADER_SYMBOLS, LONGEST_HEADER_CODE = 7 };
enum { MOST_HEADER_BYTES = 264, STORED_HEADER_BYTES = 5 };

/* A symbol, and the plain bits that follow its code. */
struct token {
    int symbol;
    uint32_t extra;
    int extra_bits;
    int covers; /* so many bytes, or lengths */
};

FORMULA struct token token_of(int symbol, int extra, int extra_bits, int covers) {
    const struct token token = {
        .symbol = symbol, .extra = (uint32_t)extra, .extra_bits = extra_bits, .covers = covers};
    return token;
}

/* How many bytes from `at` to `stop` repeat the one before them. */
FORMULA int repeats_at(const uint8_t *bytes, int at, int stop) {
    if (at == 0)
        return 0;
    int end = at;
    while (end < stop && bytes[end] == bytes[at - 1])
        end++;
    return end - at;
}

/* A run's last extra bit is its distance. */
FORMULA int extra_bits_of(int symbol) {
    if (symbol <= END_OF_BLOCK)
        return 0;
    return symbol < 265 || symbol == LONGEST_RUN_SYMBOL ? 1 : (symbol - 261) / 4 + 1;
}

/* `stop` is at most LONGEST_RUN ahead. */
FORMULA struct token token_at(const uint8_t *bytes, int at, int stop) {
    const int run = repeats_at(bytes, at, stop);
    if (run < SHORTEST_RUN)
        return token_of(bytes[at], 0, 0, 1);
    if (run == LONGEST_RUN)
        return token_of(LONGEST_RUN_SYMBOL, 0, 1, run);
    int shift = 0;
    while ((run - 3) >> shift >= 8)
        shift++;
    const int symbol = END_OF_BLOCK + 1 + 4 * shift + ((run - 3) >> shift);
    return token_of(symbol, (run - 3) & ((1 << shift) - 1), shift + 1, run);
}

FORMULA void put_token(struct bit_writer *writer, struct token token, uint32_t code, int length) {
    put_bits(writer, code | token.extra << length, length + token.extra_bits);
}

/* A block's codes, and the header that announces them. */
struct block_codes {
    uint8_t lengths[MOST_SYMBOLS + DISTANCES];
    uint8_t header[MOST_HEADER_BYTES];
    int header_bits;
};

/* What making a header takes. */
struct header_codes {
    uint32_t counts[HEADER_SYMBOLS];
    uint8_t lengths[HEADER_SYMBOLS], codes[HEADER_SYMBOLS];
};

FORMULA struct token header_token_at(const struct block_codes *block, int at) {
    const int length = block->lengths[at];
    const int stop = (int)smaller(at + (length == 0 ? 138 : 6), MOST_SYMBOLS + DISTANCES);
    const int run = length == 0 ? 1 + repeats_at(block->lengths, at + 1, stop)
                                : repeats_at(block->lengths, at, stop);
    if (run < 3)
        return token_of(length, 0, 0, 1);
    if (length > 0)
        return token_of(REPEAT_LENGTH, run - 3, 2, run);
    return run < 11 ? token_of(FEW_ZEROS, run - 3, 3, run) : token_of(MANY_ZEROS, run - 11, 7, run);
}

FORMULA void fit_header_codes(const struct block_codes *block, struct huffman_tree *tree,
                              struct header_codes *header) {
    for (int symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
        header->counts[symbol] = 0;
    for (int at = 0; at < MOST_SYMBOLS + DISTANCES;) {
        const struct token token = header_token_at(block, at);
        header->counts[token.symbol]++;
        at += token.covers;
    }
    for (int symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
        huffman_sort(tree, header->counts, HEADER_SYMBOLS, symbol);
    huffman_fit(tree, header->counts, HEADER_SYMBOLS, LONGEST_HEADER_CODE, header->lengths);
    for (int symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
        header->codes[symbol] = (uint8_t)huffman_code(header->lengths, HEADER_SYMBOLS, symbol);
}

/* Gives a block that is not the last its codes and its header. The tree holds the sorted symbols.
 */
FORMULA void block_fit(const uint32_t *counts, struct huffman_tree *tree,
                       struct header_codes *header, struct block_codes *block) {
    const uint8_t order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                           11, 4,  12, 3, 13, 2, 14, 1, 15};
    huffman_fit(tree, counts, MOST_SYMBOLS, LONGEST_CODE, block->lengths);
    for (int distance = 0; distance < DISTANCES; distance++)
        block->lengths[MOST_SYMBOLS + distance] = 1;
    fit_header_codes(block, tree, header);

    struct bit_writer writer = {.next = block->header, .bits = 0, .count = 0};
    put_bits(&writer, 0, 1); /* not the last */
    put_bits(&writer, 2, 2); /* with codes of its own */
    put_bits(&writer, MOST_SYMBOLS - 257, 5);
    put_bits(&writer, DISTANCES - 1, 5);
    put_bits(&writer, HEADER_SYMBOLS - 4, 4);
    for (int i = 0; i < HEADER_SYMBOLS; i++)
        put_bits(&writer, header->lengths[order[i]], 3);
    for (int at = 0; at < MOST_SYMBOLS + DISTANCES;) {
        const struct token token = header_token_at(block, at);
        put_token(&writer, token, header->codes[token.symbol], header->lengths[token.symbol]);
        at += token.covers;
    }
    block->header_bits = 8 * (int)(writer.next - block->header) + writer.count;
    fill_byte(&writer);
}

FORMULA void put_header(struct bit_writer *writer, const struct block_codes *block) {
    for (int bit = 0; bit < block->header_bits; bit += 8)
        put_bits(writer, block->header[bit / 8], (int)smaller(8, block->header_bits - bit));
}

/* Begins a block of so many plain bytes, and ends on a whole byte. */
FORMULA void put_stored_header(struct bit_writer *writer, int bytes, bool is_last) {
    put_bits(writer, is_last, 3);
    fill_byte(writer);
    put_bits(writer, (uint32_t)bytes, 16);
    put_bits(writer, (uint32_t)bytes ^ 0xffffU, 16);
}

/* The bytes of a block of so many bits, with an empty stored block after it. */
FORMULA int closed_block_bytes(int bits) {
    return (bits + 3 + 7) / 8 + 4;
}

#endif
