#include "io/scan/folder/frame_names.h"

#include "core/checksum.h"
#include "core/text.h"
#include "io/file/paths.h"
#include "io/frames/files/image.h"

#include <ctype.h>
#include <limits.h>

enum sense {
    SENSE_FLAT,
    SENSE_DARK,
    SENSE_LATE,
    SENSE_EARLY,
    SENSE_MEAN,
    SENSE_DERIVED,
    SENSE_PROJECTIONS,
    SENSE_SINOGRAMS,
    SENSE_CALIBRATION,
    SENSE_ANGLES,
    SENSE_SETTING,
    SENSE_FILLER,
    SENSE_NONE
};

/* Each may also have an s at its end. */
static const char *const vocabulary[SENSE_NONE] = {
    [SENSE_FLAT] = " flat ff ref reference white ob obeam open bright gain io bak blank empty ",
    [SENSE_DARK] = " dark dc di df dk drk black ",
    [SENSE_LATE] = " after post end final last late ",
    [SENSE_EARLY] = " before pre start begin initial first early ",
    [SENSE_MEAN] = " hst mean median avg average averaged master ",
    [SENSE_DERIVED] = " thumb thumbnail preview overview snapshot rec recon reconstruction "
                      "reconstructed slice mask corrected normalized normalised ",
    [SENSE_PROJECTIONS] = " proj projection prj tomo ct raw data sample radio radiograph image img "
                          "frame tif tiff edf fits ",
    [SENSE_SINOGRAMS] = " sino sinogram ",
    [SENSE_CALIBRATION] = " calib calibration ",
    [SENSE_ANGLES] = " angle ang theta omega tilt tlt rawtlt rotation ",
    [SENSE_SETTING] = " kev kv ms sec ",
    [SENSE_FILLER] = " field beam current and scan txt csv tsv log dat list deg degree rad radian "
                     "motor position um mm x bin "};

enum { MOST_WORDS = 64, WORD_SIZE = 32, SHORTEST_PART = 3 };

/* Runs of letters, in lower case, and of digits, with no zeros before them. */
struct words {
    char list[MOST_WORDS][WORD_SIZE];
    int count;
};

static bool is_number(const char *word) {
    return isdigit((unsigned char)*word);
}

static bool is_letter(char letter) {
    return isalpha((unsigned char)letter) || (unsigned char)letter >= 0x80;
}

static int word_length(const char *text) {
    if (is_number(text))
        return (int)strspn(text, "0123456789");
    int length = 1;
    while (is_letter(text[length]) &&
           !(isupper((unsigned char)text[length]) && islower((unsigned char)text[length - 1])))
        length++;
    return length;
}

static void add_word(struct words *words, const char *text, int length) {
    if (words->count == MOST_WORDS)
        return;
    char *word = words->list[words->count++];
    length = (int)smaller(length, WORD_SIZE - 1);
    for (int i = 0; i < length; i++)
        word[i] = (char)tolower((unsigned char)text[i]);
    word[length] = '\0';
}

/* I₀ is the open beam, but I0001 only counts frames. */
static bool is_i_zero(const char *text) {
    return text[0] == 'I' && text[1] == '0' && !is_number(text + 2);
}

static void split(const char *name, struct words *words) {
    words->count = 0;
    while (*name) {
        while (name[0] == '0' && is_number(name + 1))
            name++;
        if (is_i_zero(name)) {
            add_word(words, "io", 2);
            name += 2;
            continue;
        }
        const int length = is_number(name) || is_letter(*name) ? word_length(name) : 0;
        if (length > 0)
            add_word(words, name, length);
        name += larger(1, length);
    }
}

static enum sense sense_of(const char *word, int length) {
    char exact[WORD_SIZE + 2] = "";
    char singular[WORD_SIZE + 2] = "";
    text_append(exact, sizeof exact, " %.*s ", length, word);
    text_append(singular, sizeof singular, " %.*s ", length - (word[length - 1] == 's'), word);
    enum sense sense = SENSE_FLAT;
    while (sense < SENSE_NONE && !strstr(vocabulary[sense], exact) &&
           !strstr(vocabulary[sense], singular))
        sense++;
    return sense;
}

/* Where it is among the words; −1 if it is not. */
static int find_word(const struct words *words, const char *word, int length) {
    for (int i = 0; i < words->count; i++)
        if (strncmp(words->list[i], word, (size_t)length) == 0 && !words->list[i][length])
            return i;
    return -1;
}

static bool is_known(const struct words *own, const char *word, int length) {
    return sense_of(word, length) != SENSE_NONE || find_word(own, word, length) >= 0;
}

/* Parts such words as flatfield, darkend and postflat. */
static void split_compounds(const struct words *whole, const struct words *own,
                            struct words *parts) {
    parts->count = 0;
    for (int i = 0; i < whole->count; i++) {
        const char *word = whole->list[i];
        const int length = (int)strlen(word);
        int cut = is_known(own, word, length) || is_number(word) ? length : SHORTEST_PART;
        while (cut + SHORTEST_PART <= length &&
               !(is_known(own, word, cut) && sense_of(word + cut, length - cut) != SENSE_NONE))
            cut++;
        const bool is_compound = cut + SHORTEST_PART <= length;
        add_word(parts, word, is_compound ? cut : length);
        if (is_compound)
            add_word(parts, word + cut, length - cut);
    }
}

/* True if the number at `index` follows one of the projections' words, and theirs is another. A
 * name's first number is compared with their first. */
static bool numbers_other_scan(const struct words *words, int index, const struct words *own) {
    int place = 0;
    if (index > 0) {
        const char *before = words->list[index - 1];
        place = is_number(before) ? 0 : find_word(own, before, (int)strlen(before)) + 1;
        if (place == 0)
            return false;
    }
    return place < own->count && is_number(own->list[place]) &&
           strcmp(own->list[place], words->list[index]) != 0;
}

static bool is_other_number(const char *word, const struct words *own) {
    return is_number(word) && find_word(own, word, (int)strlen(word)) < 0;
}

/* As the second dark in dark_chocolate_dark does. */
static bool repeats_role(const struct words *words, int index, enum sense sense) {
    const char *word = words->list[index];
    return (sense == SENSE_FLAT || sense == SENSE_DARK) &&
           find_word(words, word, (int)strlen(word)) < index;
}

struct name_meaning name_meaning_of(const char *name, const char *own_name) {
    struct words whole;
    struct words own;
    struct words words;
    split(name, &whole);
    split(own_name, &own);
    split_compounds(&whole, &own, &words);
    struct name_meaning meaning = {0};
    bool has[SENSE_NONE + 1] = {false};
    bool shares[SENSE_NONE + 1] = {false}; /* with the projections */
    for (int i = 0; i < words.count; i++) {
        const char *word = words.list[i];
        const int length = (int)strlen(word);
        if (is_number(word)) {
            meaning.is_of_other_scan |= numbers_other_scan(&words, i, &own);
            continue;
        }
        const enum sense sense = sense_of(word, length);
        if (sense == SENSE_SETTING && i > 0 && is_other_number(words.list[i - 1], &own))
            meaning.settings =
                hash_bytes(meaning.settings, words.list[i - 1], strlen(words.list[i - 1]));
        if (find_word(&own, word, length) >= 0 && !repeats_role(&words, i, sense))
            shares[sense] = true;
        else if (sense == SENSE_NONE)
            meaning.other_words = hash_bytes(meaning.other_words, word, (size_t)length);
        else
            has[sense] = true;
    }
    /* dark_001 is a dark, even beside dark_chocolate_001. */
    const bool *roles = has[SENSE_FLAT] || has[SENSE_DARK] || shares[SENSE_NONE] ? has : shares;
    if (roles[SENSE_DARK])
        meaning.role = ROLE_DARK;
    else if (roles[SENSE_FLAT])
        meaning.role = ROLE_FLAT;
    meaning.is_late = has[SENSE_LATE];
    meaning.is_early = has[SENSE_EARLY];
    meaning.is_mean = has[SENSE_MEAN];
    meaning.is_derived = has[SENSE_DERIVED];
    meaning.says_projections = has[SENSE_PROJECTIONS] || has[SENSE_SINOGRAMS];
    meaning.says_sinograms = has[SENSE_SINOGRAMS];
    meaning.says_calibration = has[SENSE_CALIBRATION];
    meaning.says_angles = has[SENSE_ANGLES];
    return meaning;
}

struct name_meaning path_meaning_of(const char *path, const char *own) {
    const char *name = path_name(path);
    char stem[NAME_MAX + 1] = "";
    text_append(stem, sizeof stem, "%.*s", (int)image_stem_length(name), name);
    return name_meaning_of(stem, own);
}
